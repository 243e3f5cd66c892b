package sigstoretest

import (
	"crypto/ecdsa"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// browserEmail is the identity of every browser login.
const browserEmail = "browser@acme.example"

// An Issuer serves several OIDC issuers, each at URL/NAME. Fulcio trusts those in issuerTypes.
type Issuer struct {
	URL string
	key *ecdsa.PrivateKey
}

var issuerTypes = map[string]string{
	"github": "ci-provider, ci-provider: github-workflow", "gitlab": "ci-provider, ci-provider: gitlab-pipeline", "mail": "email", "other": "email",
	"github-legacy": "github-workflow", // its certificates omit the environment
}

// Claims are the content of a token, apart from its issuer, audience and expiry.
type Claims map[string]any

func startIssuer(t testing.TB) *Issuer {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	i := &Issuer{server.URL, newKey()}
	mux.HandleFunc("/{name}/.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		base := i.URL + "/" + r.PathValue("name")
		writeJSON(w, Claims{
			"issuer": base, "jwks_uri": base + "/keys", "authorization_endpoint": base + "/login", "token_endpoint": base + "/token",
			"id_token_signing_alg_values_supported": []string{"ES256"}, "code_challenge_methods_supported": []string{"S256"},
		})
	})
	mux.HandleFunc("/{name}/keys", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: i.key.Public()}}})
	})
	// A login succeeds immediately. Its authorization code is the nonce that the token must contain.
	mux.HandleFunc("/{name}/login", func(w http.ResponseWriter, r *http.Request) {
		query := url.Values{"state": {r.FormValue("state")}, "code": {r.FormValue("nonce")}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+query.Encode(), http.StatusFound)
	})
	mux.HandleFunc("/{name}/token", func(w http.ResponseWriter, r *http.Request) {
		claims := NewEmailClaims(browserEmail)
		claims["nonce"] = r.FormValue("code")
		token := requireValue(i.IssueToken(r.PathValue("name"), claims))
		writeJSON(w, Claims{"id_token": token, "access_token": "unused", "token_type": "Bearer"})
	})
	return i
}

func writeJSON[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the client reports a truncated response
}

// IssueToken returns a token from the named issuer.
func (i *Issuer) IssueToken(name string, claims Claims) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: i.key}, nil)
	if err != nil {
		return "", err
	}
	return jwt.Signed(signer).Claims(map[string]any(claims)).Claims(jwt.Claims{
		Issuer: i.URL + "/" + name, Subject: "subject", Audience: jwt.Audience{"sigstore"}, Expiry: jwt.NewNumericDate(time.Now().Add(5 * time.Minute)),
	}).Serialize()
}

// NewEmailClaims returns the claims of an email identity.
func NewEmailClaims(address string) Claims { return Claims{"email": address, "email_verified": true} }

// NewGitHubClaims returns the claims of a run of workflow, whose job is defined in the workflow job. Each is
// OWNER/REPOSITORY/PATH@REF.
func NewGitHubClaims(workflow, job string) Claims {
	repository, _, _ := strings.Cut(workflow, "/.github/")
	_, ref, _ := strings.Cut(workflow, "@")
	return Claims{
		"workflow_ref": workflow, "job_workflow_ref": job, "repository": repository, "repository_owner": path.Dir(repository), "ref": ref,
		"workflow": "Release", "event_name": "push", "runner_environment": "github-hosted", "repository_visibility": "public",
		"sha": "0", "workflow_sha": "0", "job_workflow_sha": "0", "repository_id": "1", "repository_owner_id": "1", "run_id": "1", "run_attempt": "1",
	}
}

// NewGitLabClaims returns the claims of a project's pipeline for a tag.
func NewGitLabClaims(project, tag string) Claims {
	return Claims{
		"ci_config_ref_uri": "gitlab.com/" + project + "//.gitlab-ci.yml@refs/tags/" + tag, "project_path": project, "namespace_path": path.Dir(project),
		"ref": tag, "ref_type": "tag", "pipeline_source": "push", "runner_environment": "gitlab-hosted", "project_visibility": "public",
		"sha": "0", "ci_config_sha": "0", "project_id": "1", "namespace_id": "1", "pipeline_id": "1", "job_id": "1", "runner_id": 1,
	}
}
