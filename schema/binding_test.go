package schema

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSplitRefRecognizesOnlyWorkflows(t *testing.T) {
	const github, gitlab = "https://ci.example#https://github.com/acme/a/.github/workflows/r.yml", "https://gitlab.com#https://gitlab.com/acme/a//ci.yml"
	for _, c := range []struct {
		text, id   Signer
		ref        string
		isWorkflow bool
	}{
		{github, github, "", true},
		{github + "@refs/tags/a@1", github, "refs/tags/a@1", true},
		{gitlab + "@refs/heads/main", gitlab, "refs/heads/main", true},
		{gitlab + "?repository=b/c@refs/heads/main", gitlab + "?repository=b/c", "refs/heads/main", true},
		{gitlab + "@refs/heads/main?repository=b/c", gitlab + "?repository=b/c", "refs/heads/main", true},
		{"https://login.example#dev@acme.example", "https://login.example#dev@acme.example", "", false},
		{"https://ci.example#https://ci.example/acme/a", "https://ci.example#https://ci.example/acme/a", "", false},
		{"SHA256:a//b", "SHA256:a//b", "", false},
	} {
		if id, ref := c.text.SplitRef(); id != c.id || ref != c.ref || id.IsWorkflow() != c.isWorkflow {
			t.Errorf("%s has ID %s and ref %q, and IsWorkflow returned %t", c.text, id, ref, id.IsWorkflow())
		}
	}
}

func TestDeriveBindingReplacesOnlyTagVersions(t *testing.T) {
	for ref, expected := range map[string]string{
		"refs/heads/release-1.2":   "refs/heads/release-1.2",
		"refs/pull/7/merge":        "refs/pull/7/merge",
		"refs/tags/v1.2.3-rc.1":    "refs/tags/v*",
		"refs/tags/v2":             "refs/tags/v*",
		"refs/tags/k8s/a2a@10.1.0": "refs/tags/k8s/a2a@*",
		"refs/tags/2027-01-07":     "refs/tags/*",
		"refs/tags/stable":         "refs/tags/stable",
	} {
		run := WorkflowRun{ref, "release", "42"}
		if actual := run.DeriveBinding(); actual != (Binding{Ref: expected, RepositoryID: "42"}) || actual.CheckRun(run) != nil {
			t.Errorf("%s has the binding %+v, expected ref %s", ref, actual, expected)
		}
	}
}

func TestCheckRunNamesTheMismatch(t *testing.T) {
	binding := Binding{"refs/heads/main refs/tags/v*", "release", "42"}
	for run, expected := range map[WorkflowRun]string{
		{"refs/heads/main", "release", "42"}:         "<nil>",
		{"refs/tags/v1/a", "release", "42"}:          "<nil>",
		{"refs/heads/main2", "release", "42"}:        "bound to ref refs/heads/main or refs/tags/v*, but the run has ref refs/heads/main2",
		{"refs/tags/main", "release", "42"}:          "has ref refs/tags/main",
		{"refs/heads/main", "staging", "42"}:         "has environment staging",
		{"refs/heads/main", "", "42"}:                "has no environment",
		{"refs/heads/main", "release", "421"}:        "has repository id 421",
		{"refs/heads/refs/tags/v1", "", "42"}:        "has ref refs/heads/refs/tags/v1",
		{Environment: "release", RepositoryID: "42"}: "has no ref",
	} {
		if err := binding.CheckRun(run); !strings.HasSuffix(fmt.Sprint(err), expected) {
			t.Errorf("%+v returned %v, expected %q", run, err, expected)
		}
	}
}

func TestMatchRefAgreesWithRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, ref := rapid.StringMatching(`[ab/*]{0,5}`).Draw(t, "pattern"), rapid.StringMatching(`[ab/]{0,5}`).Draw(t, "ref")
		if expected := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(ref); matchRef(pattern, ref) != expected {
			t.Fatalf("expected %t", expected)
		}
	})
}
