package sign

import (
	"cmp"
	"crypto/x509"
	"encoding/asn1"
	"encoding/json"
	"errors"
	"strings"

	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"

	"github.com/promptspm/prompts/schema"
)

// An identity describes a keyless signer, from a token or a certificate.
type identity struct {
	issuer  string
	subject string // an e-mail address or a URI
	// For GitHub Actions and GitLab: the URL@REF of the run's top-level workflow, and the path of its repository.
	workflow, repository string
}

// computeSigner identifies a CI run by its top-level workflow. Its subject may be a reusable workflow, which any
// repository can call.
func (i identity) computeSigner() (schema.Signer, error) {
	name := i.subject
	if workflow, _, ok := strings.Cut(i.workflow, "@"); ok {
		name = workflow
		if !strings.HasPrefix(extractURLPath(workflow), i.repository+"/") {
			// The workflow is defined in another repository, and may run for many.
			name += "?repository=" + i.repository
		}
	}
	id, err := schema.ParseSigner(i.issuer + "#" + name)
	if err != nil || strings.Contains(i.issuer, "#") {
		return "", errors.New("it names no usable issuer and identity")
	}
	return id, nil
}

func extractURLPath(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	_, path, _ := strings.Cut(rest, "/")
	return path
}

func parseCertificateIdentity(leaf *x509.Certificate) (*certificate.Summary, schema.Signer, error) {
	c, err := certificate.SummarizeCertificate(leaf)
	if err != nil {
		return nil, "", err
	}
	if c.GithubWorkflowRepository != "" && c.BuildConfigURI == "" {
		return nil, "", errors.New("its certificate does not name the calling workflow")
	}
	id, err := identity{c.Issuer, c.SubjectAlternativeName, c.BuildConfigURI, extractURLPath(c.SourceRepositoryURI)}.computeSigner()
	return &c, id, err
}

// oidDeploymentEnvironment is a Fulcio extension that sigstore-go does not parse.
var oidDeploymentEnvironment = asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 57264, 1, 23}

// parseCertificateRun takes the ref that triggered the run. The ref in the subject may be a reusable workflow's.
func parseCertificateRun(leaf *x509.Certificate, summary *certificate.Summary) (run schema.WorkflowRun, err error) {
	run = schema.WorkflowRun{Ref: summary.SourceRepositoryRef, RepositoryID: summary.SourceRepositoryIdentifier}
	for _, extension := range leaf.Extensions {
		if extension.Id.Equal(oidDeploymentEnvironment) {
			err = certificate.ParseDERString(extension.Value, &run.Environment)
		}
	}
	return run, err
}

// tokenClaims are the parts of an OIDC token that Fulcio puts in a certificate.
type tokenClaims struct {
	Issuer    string  `json:"iss"`
	Subject   string  `json:"sub"`
	Email     string  `json:"email"`
	ExpiresAt float64 `json:"exp"`
	// Sigstore's login page federates other issuers.
	Federated struct {
		Issuer string `json:"connector_id"`
	} `json:"federated_claims"`

	GitHubWorkflow   string `json:"workflow_ref"`
	GitHubRepository string `json:"repository"`
	GitLabPipeline   string `json:"ci_config_ref_uri"`
	GitLabProject    string `json:"project_path"`

	Ref         string `json:"ref"`
	RefType     string `json:"ref_type"`
	Environment string `json:"environment"`
	// Other issuers may use these names for numbers.
	GitHubRepositoryID json.RawMessage `json:"repository_id"`
	GitLabProjectID    json.RawMessage `json:"project_id"`
}

// predictRun returns the run that Fulcio would certify.
func (c tokenClaims) predictRun() schema.WorkflowRun {
	formatID := func(id json.RawMessage) string { return strings.Trim(string(id), `"`) }
	switch {
	case c.GitHubWorkflow != "":
		return schema.WorkflowRun{Ref: c.Ref, Environment: c.Environment, RepositoryID: formatID(c.GitHubRepositoryID)}
	case c.GitLabPipeline != "":
		prefix := "refs/tags/"
		if c.RefType == "branch" {
			prefix = "refs/heads/"
		}
		return schema.WorkflowRun{Ref: prefix + c.Ref, Environment: c.Environment, RepositoryID: formatID(c.GitLabProjectID)}
	}
	return schema.WorkflowRun{}
}

// predictIdentity returns the identity that Fulcio would certify. Requesting a certificate would publish it.
func (c tokenClaims) predictIdentity(githubURL string) identity {
	switch {
	case c.GitHubWorkflow != "":
		return identity{issuer: c.Issuer, workflow: githubURL + "/" + c.GitHubWorkflow, repository: c.GitHubRepository}
	case c.GitLabPipeline != "":
		return identity{issuer: c.Issuer, workflow: "https://" + c.GitLabPipeline, repository: c.GitLabProject}
	}
	return identity{issuer: cmp.Or(c.Federated.Issuer, c.Issuer), subject: cmp.Or(c.Email, c.Subject)}
}
