package schema

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

const (
	// DefaultRef is the ref pattern of a workflow signer that is added without one. It includes no tags, because
	// whoever can push a branch can usually push a tag.
	DefaultRef = "refs/heads/main"
	// AnyValue matches every ref, environment or repository id.
	AnyValue = "*"
)

// A WorkflowRun is what a certificate states about the CI run that it was issued to. It is zero for other signers.
type WorkflowRun struct{ Ref, Environment, RepositoryID string }

// A Binding restricts a workflow signer to some of its runs. An empty field matches every run.
type Binding struct {
	// Ref is space-separated patterns, in which "*" matches any text. A git ref contains neither character.
	Ref          string `json:"ref,omitempty"`
	Environment  string `json:"environment,omitempty"`
	RepositoryID string `json:"repositoryId,omitempty"`
}

var (
	getWorkflowSignerPattern = CompileLazily(`^([^#]+#https?://[^@]+?(?:/\.github/workflows/|//)[^@]+)(?:@([^?]+)(\?.*)?)?$`)
	getRefSyntaxPattern      = CompileLazily(`^refs/[a-z-]+/[^\s\pC~^:?\[\\]+$`)
	// The version of a tag starts at its first number that precedes a second number or the end.
	getTagVersionPattern = CompileLazily(`[0-9]+([.-][0-9].*)?$`)
)

// SplitRef separates a workflow identity such as "…/release.yml@refs/heads/main" into its signer and its ref. It
// returns any other signer unchanged.
func (s Signer) SplitRef() (id Signer, ref string) {
	if match := getWorkflowSignerPattern().FindStringSubmatch(string(s)); match != nil {
		return Signer(match[1] + match[3]), match[2]
	}
	return s, ""
}

// IsWorkflow reports whether s is the ID of a GitHub Actions workflow or a GitLab pipeline. An ID has no ref.
func (s Signer) IsWorkflow() bool {
	match := getWorkflowSignerPattern().FindStringSubmatch(string(s))
	return match != nil && match[2] == ""
}

// FormatPin returns "ID@REF:REPOSITORY_ID", the pin of a record that workflow s created in run. A pin of only the ID
// also matches a record that was created from another branch.
func (s Signer) FormatPin(run WorkflowRun) Signer {
	return s + Signer("@"+(&url.URL{Path: run.Ref}).EscapedPath()+":"+url.PathEscape(run.RepositoryID))
}

// MatchesPin reports whether a record that s created in run satisfies pin.
func (s Signer) MatchesPin(pin Signer, run WorkflowRun) bool {
	return pin == s || s.IsWorkflow() && pin == s.FormatPin(run)
}

// IsShortFormOf reports whether s is the pin, or that workflow's pin without its ref and repository id.
func (s Signer) IsShortFormOf(pin Signer) bool {
	return s == pin || s.IsWorkflow() && strings.HasPrefix(string(pin), string(s)+"@")
}

// ParseRefPattern validates one pattern of [Binding.Ref].
func ParseRefPattern(text string) (string, error) {
	if !getRefSyntaxPattern().MatchString(text) {
		return "", Errorf("%q is not a ref pattern", text).WithCode(CodeInvalidRefPattern)
	}
	return text, nil
}

// ParseEnvironment validates the name of a deployment environment.
func ParseEnvironment(text string) (string, error) {
	if text != AnyValue && strings.Contains(text, AnyValue) || strings.TrimSpace(text) != text || strings.ContainsFunc(text, unicode.IsControl) {
		return "", Errorf("%q is not an environment name", text).WithHint("give the exact name, or * for any environment")
	}
	return text, nil
}

// ParseRepositoryID validates the numeric id of a GitHub repository or a GitLab project.
func ParseRepositoryID(text string) (string, error) {
	if text != AnyValue && strings.Trim(text, "0123456789") != "" {
		return "", Errorf("%q is not a repository id", text).WithHint("it is the number in GITHUB_REPOSITORY_ID or CI_PROJECT_ID")
	}
	return text, nil
}

// DeriveBinding returns the binding to the run's repository id and ref. A tag is pushed once, so its version
// becomes a wildcard.
func (r WorkflowRun) DeriveBinding() Binding {
	if strings.HasPrefix(r.Ref, "refs/tags/") {
		r.Ref = getTagVersionPattern().ReplaceAllLiteralString(r.Ref, AnyValue)
	}
	return Binding{Ref: r.Ref, RepositoryID: r.RepositoryID}
}

// ApplyChanges returns b with the non-empty fields of changes.
func (b Binding) ApplyChanges(changes Binding) Binding {
	// A Ref of AnyValue is stored, to distinguish that choice from a signer that was never bound.
	return Binding{
		Ref:          cmp.Or(changes.Ref, b.Ref),
		Environment:  strings.TrimPrefix(cmp.Or(changes.Environment, b.Environment), AnyValue),
		RepositoryID: strings.TrimPrefix(cmp.Or(changes.RepositoryID, b.RepositoryID), AnyValue),
	}
}

// CheckRun returns an error that names the first field of run that b excludes.
func (b Binding) CheckRun(run WorkflowRun) error {
	newMismatchError := func(field, expected, actual string) error {
		if actual == "" {
			return fmt.Errorf("bound to %s %s, but the run has no %[1]s", field, expected)
		}
		return fmt.Errorf("bound to %s %s, but the run has %[1]s %[3]s", field, expected, actual)
	}
	switch {
	case b.Ref != "" && !slices.ContainsFunc(strings.Fields(b.Ref), func(pattern string) bool { return matchRef(pattern, run.Ref) }):
		return newMismatchError("ref", b.formatRef(), run.Ref)
	case b.Environment != "" && b.Environment != run.Environment:
		return newMismatchError("environment", b.Environment, run.Environment)
	case b.RepositoryID != "" && b.RepositoryID != run.RepositoryID:
		return newMismatchError("repository id", b.RepositoryID, run.RepositoryID)
	}
	return nil
}

// matchRef differs from path.Match in that "*" also matches "/", and in that it never backtracks.
func matchRef(pattern, ref string) bool {
	literals := strings.Split(pattern, AnyValue)
	if len(literals) == 1 {
		return pattern == ref
	}
	rest, isMatch := strings.CutPrefix(ref, literals[0])
	for _, literal := range literals[1 : len(literals)-1] {
		if isMatch {
			_, rest, isMatch = strings.Cut(rest, literal)
		}
	}
	return isMatch && strings.HasSuffix(rest, literals[len(literals)-1])
}

func (b Binding) formatRef() string { return strings.ReplaceAll(b.Ref, " ", " or ") }

// Describe returns the restrictions of b as one line.
func (b Binding) Describe() string {
	description := "ref " + b.formatRef()
	if b.Ref == "" || b.Ref == AnyValue {
		description = "any ref"
	}
	if b.Environment != "" {
		description += ", environment " + b.Environment
	}
	if b.RepositoryID != "" {
		description += ", repository id " + b.RepositoryID
	}
	return description
}
