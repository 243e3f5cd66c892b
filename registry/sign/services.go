package sign

import (
	"cmp"
	"fmt"
	"os"
	"time"

	prototrustroot "github.com/sigstore/protobuf-specs/gen/pb-go/trustroot/v1"
	"github.com/sigstore/sigstore-go/pkg/root"
	sigstore "github.com/sigstore/sigstore-go/pkg/sign"

	"github.com/promptspm/prompts/schema"
)

const (
	requestTimeout = 30 * time.Second
	maxRetries     = 2
)

// loadSigningConfig also loads the trusted root, so that an error in either is reported before anything is
// published.
func (v *Verifier) loadSigningConfig(file string) (*root.SigningConfig, error) {
	if file == "" && v.TrustedRoot == "" {
		client, err := v.fetchRoot()
		if err != nil {
			return nil, err
		}
		return root.GetSigningConfig(client)
	}
	// With only one of the files, a private identity would be sent to the public log or verified against the wrong
	// root.
	if file == "" || v.TrustedRoot == "" {
		return nil, schema.Errorf("signing with a private Sigstore needs both its trusted root and its signing config").
			WithHint("set PROMPTS_TRUSTED_ROOT and PROMPTS_SIGNING_CONFIG, or sigstore.trusted-root and sigstore.signing-config in your config")
	}
	if _, err := v.loadTrustedRoot(); err != nil {
		return nil, err
	}
	config, err := readSigningConfig(file)
	if err != nil {
		return nil, schema.Errorf("reading the signing config %s: %w", file, err).WithHint("`cosign signing-config create` writes one")
	}
	return config, nil
}

func readSigningConfig(file string) (*root.SigningConfig, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	config, err := root.NewSigningConfigProtobuf(text)
	if err != nil {
		return nil, err
	}
	// The library panics if either is nil.
	config.RekorTlogConfig = cmp.Or(config.RekorTlogConfig, new(prototrustroot.ServiceConfiguration))
	config.TsaConfig = cmp.Or(config.TsaConfig, new(prototrustroot.ServiceConfiguration))
	return root.NewSigningConfigFromProtobuf(config)
}

// services are the servers that one signature needs.
type services struct {
	fulcio               sigstore.CertificateProvider
	logs                 []sigstore.Transparency
	logURLs              []string
	timestampAuthorities []*sigstore.TimestampAuthority
}

func selectServices(config *root.SigningConfig) (s services, err error) {
	now := time.Now()
	fulcio, err := root.SelectService(config.FulcioCertificateAuthorityURLs(), sigstore.FulcioAPIVersions, now)
	if err != nil {
		return s, fmt.Errorf("the signing config has no usable Fulcio: %w", err)
	}
	s.fulcio = sigstore.NewFulcio(&sigstore.FulcioOptions{BaseURL: fulcio.URL, Timeout: requestTimeout, Retries: maxRetries})

	logs, err := root.SelectServices(config.RekorLogURLs(), config.RekorLogURLsConfig(), sigstore.RekorAPIVersions, now)
	if err != nil {
		return s, fmt.Errorf("the signing config has no usable Rekor: %w", err)
	}
	for _, log := range logs {
		options := &sigstore.RekorOptions{BaseURL: log.URL, Version: log.MajorAPIVersion, Timeout: requestTimeout, Retries: maxRetries}
		s.logs, s.logURLs = append(s.logs, sigstore.NewRekor(options)), append(s.logURLs, log.URL)
	}

	// Rekor v1 timestamps its own entries.
	if logs[0].MajorAPIVersion == 1 && len(config.TimestampAuthorityURLs()) == 0 {
		return s, nil
	}
	authorities, err := root.SelectServices(config.TimestampAuthorityURLs(), config.TimestampAuthorityURLsConfig(), sigstore.TimestampAuthorityAPIVersions, now)
	if err != nil {
		return s, fmt.Errorf("the signing config has no usable timestamp authority: %w", err)
	}
	for _, authority := range authorities {
		options := &sigstore.TimestampAuthorityOptions{URL: authority.URL, Timeout: requestTimeout, Retries: maxRetries}
		s.timestampAuthorities = append(s.timestampAuthorities, sigstore.NewTimestampAuthority(options))
	}
	return s, nil
}
