package sign

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/promptspm/prompts/schema"
)

func encodeToken(claims string, lifetime time.Duration) string {
	payload := fmt.Appendf(nil, `{"exp": %d, %s}`, time.Now().Add(lifetime).Unix(), claims)
	return "e30." + base64.RawURLEncoding.EncodeToString(payload) + ".c2ln"
}

func TestParseTokenDerivesSigner(t *testing.T) {
	t.Setenv("GITHUB_SERVER_URL", "")
	const ci = `"iss": "https://ci.example", "sub": "run:1", `
	for claims, expected := range map[string]string{
		ci + `"email": "dev@acme.example"`: "https://ci.example#dev@acme.example",
		ci + `"email": "dev@acme.example", "federated_claims": {"connector_id": "https://login.example"}`: "https://login.example#dev@acme.example",
		`"iss": "https://ci.example", "sub": "spiffe://acme.example/build"`:                               "https://ci.example#spiffe://acme.example/build",

		ci + `"repository": "acme/a", "workflow_ref": "acme/a/r.yml@refs/tags/a@1", "job_workflow_ref": "acme/ci/r.yml@v1"`: "https://ci.example#https://github.com/acme/a/r.yml",
		ci + `"repository": "acme/a", "workflow_ref": "acme/ab/r.yml@refs/heads/main"`:                                      "https://ci.example#https://github.com/acme/ab/r.yml?repository=acme/a",

		ci + `"project_path": "acme/a", "ci_config_ref_uri": "git.example/acme/a//ci.yml@refs/heads/main"`:  "https://ci.example#https://git.example/acme/a//ci.yml",
		ci + `"project_path": "other/a", "ci_config_ref_uri": "git.example/acme/a//ci.yml@refs/heads/main"`: "https://ci.example#https://git.example/acme/a//ci.yml?repository=other/a",
	} {
		if actual, err := parseToken(encodeToken(claims, time.Minute)); string(actual.signer) != expected {
			t.Errorf("%s names %q (%v), expected %s", claims, actual.signer, err, expected)
		}
	}
}

func TestParseTokenDerivesRun(t *testing.T) {
	const (
		github = `"repository": "acme/a", "workflow_ref": "acme/a/r.yml@refs/heads/main", "repository_id": "42", `
		gitlab = `"project_path": "acme/a", "ci_config_ref_uri": "git.example/acme/a//ci.yml@refs/heads/main", "project_id": "42", `
	)
	for claims, expected := range map[string]schema.WorkflowRun{
		github + `"ref": "refs/tags/v1", "ref_type": "tag", "environment": "release"`: {Ref: "refs/tags/v1", Environment: "release", RepositoryID: "42"},
		gitlab + `"ref": "main", "ref_type": "branch"`:                                {Ref: "refs/heads/main", RepositoryID: "42"},
		gitlab + `"ref": "main", "ref_type": "tag"`:                                   {Ref: "refs/tags/main", RepositoryID: "42"},
		`"email": "dev@acme.example", "ref": "main", "project_id": 42`:                {},
	} {
		if actual, err := parseToken(encodeToken(`"iss": "https://ci.example", `+claims, time.Minute)); err != nil || actual.run != expected {
			t.Errorf("%s has the run %+v (%v), expected %+v", claims, actual.run, err, expected)
		}
	}
}

func TestInvalidTokenErrorsOmitTokenText(t *testing.T) {
	for text, expected := range map[string]string{
		"opaque-secret": "not a JWT",
		encodeToken(`"iss": "https://ci.example", "sub": "dev"`, -time.Minute):    "expired",
		encodeToken(`"iss": "https://ci.example"`, time.Minute):                   "no usable issuer",
		encodeToken(`"iss": "https://ci.example#dev", "sub": "ops"`, time.Minute): "no usable issuer",
	} {
		t.Setenv("SIGSTORE_ID_TOKEN", text+"\n")
		if _, err := obtainToken(t.Context(), nil); err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), text) {
			t.Errorf("actual %v, expected %q", err, expected)
		}
	}
}
