package sign

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/promptspm/prompts/schema"
)

// Audience is the OIDC audience that Fulcio requires.
const Audience = "sigstore"

// A token is an OIDC token. Only Fulcio verifies it.
type token struct {
	text      string
	signer    schema.Signer
	run       schema.WorkflowRun
	expiresAt time.Time
}

// obtainToken gets a token from the CI environment, or else from requestLogin unless that is nil.
func obtainToken(ctx context.Context, requestLogin func() (string, error)) (token, error) {
	var err error
	text, requestURL := strings.TrimSpace(os.Getenv("SIGSTORE_ID_TOKEN")), os.Getenv("ACTIONS_ID_TOKEN_REQUEST_URL")
	switch {
	case text != "":
	case requestURL != "":
		text, err = fetchGitHubToken(ctx, requestURL, os.Getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN"))
	case requestLogin != nil:
		text, err = requestLogin()
	default:
		return token{}, schema.Errorf("there is no identity token, and no terminal to log in from").
			WithHint("in GitHub Actions grant `id-token: write`; elsewhere set SIGSTORE_ID_TOKEN, with the audience %s", Audience)
	}
	if err != nil {
		return token{}, fmt.Errorf("getting an identity token: %s", schema.CollapseWhitespace(err.Error()))
	}
	t, err := parseToken(text)
	if err != nil {
		return token{}, schema.Errorf("the identity token cannot be used: %w", err).
			WithHint("SIGSTORE_ID_TOKEN takes a fresh OIDC token with the audience %s", Audience)
	}
	return t, nil
}

func parseToken(text string) (token, error) {
	_, rest, _ := strings.Cut(text, ".")
	encodedPayload, _, _ := strings.Cut(rest, ".")
	var c tokenClaims
	if payload, err := base64.RawURLEncoding.DecodeString(encodedPayload); err != nil || json.Unmarshal(payload, &c) != nil {
		return token{}, errors.New("it is not a JWT")
	}
	expiresAt := time.Unix(int64(c.ExpiresAt), 0)
	if time.Now().After(expiresAt) {
		return token{}, errors.New("it has expired")
	}
	signer, err := c.predictIdentity(cmp.Or(os.Getenv("GITHUB_SERVER_URL"), "https://github.com")).computeSigner()
	return token{text, signer, c.predictRun(), expiresAt}, err
}

func fetchGitHubToken(ctx context.Context, url, bearerToken string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	query := request.URL.Query()
	query.Set("audience", Audience)
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", "Bearer "+bearerToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("GitHub Actions answered %s", response.Status)
	}
	var body struct{ Value string }
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&body)
	return body.Value, err
}
