package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pkg/browser"
	"github.com/sigstore/sigstore/pkg/oauthflow"
	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

// signingKeyVariable contains the private key that signs if --key is not set.
const signingKeyVariable = "PROMPTS_SIGNING_KEY"

// signingOptions are the options of every command that writes to a registry.
type signingOptions struct {
	commonOptions
	registryURL, keyRef string
	keyless             bool
}

// addSigningFlags returns flags together with the flags that set o.
func (o *signingOptions) addSigningFlags(flags ...cli.Flag) []cli.Flag {
	return slices.Concat([]cli.Flag{
		newStringFlag(&o.registryURL, "to", "write to this git `URL` or path instead of the scope's registry"),
		newKeyFlag(&o.keyRef),
		newBoolFlag(&o.keyless, "keyless", "sign as your CI workflow or e-mail address, which Sigstore's log publishes"),
	}, flags, []cli.Flag{o.newDirFlag(), o.newJSONFlag()})
}

func newKeyFlag(keyRef *string) cli.Flag {
	return newStringFlag(keyRef, "key", "use `KEY`: a file, env://NAME, or for ssh-agent a .pub file, a SHA256: fingerprint or agent")
}

// resolveSigner returns the destination and the signer that the flags select.
// Signer is nil if that is the user's default key and it does not exist yet.
func (o *signingOptions) resolveSigner(ctx context.Context) (signing pkgmgr.SigningOptions, err error) {
	signing.To = o.registryURL
	if o.keyless && o.keyRef != "" {
		return signing, usageError{errors.New("--key and --keyless are mutually exclusive")}
	} else if o.keyless {
		signing.Signer, err = o.newKeylessSigner(ctx)
		return signing, err
	}
	source, err := findSigningKey(&o.commonOptions, o.keyRef)
	if source != nil {
		signing.Signer, err = source.Open(getPassphraseFunc(o.term))
	}
	return signing, err
}

// findSigningKey returns the first that is set of keyRef, signingKeyVariable and
// the user's default key, or nil.
func findSigningKey(opts *commonOptions, keyRef string) (*sign.KeySource, error) {
	switch {
	case keyRef != "":
		return sign.FindKey(keyRef)
	case os.Getenv(signingKeyVariable) != "":
		return sign.FindKey("env://" + signingKeyVariable)
	}
	manager, err := opts.newManager()
	if err != nil {
		return nil, err
	}
	source, err := sign.FindKey(manager.GetKeyPath())
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, schema.Errorf("%w", err).WithHint("check %s", manager.GetKeyPath())
	}
	return source, nil
}

func getPassphraseFunc(term *terminal.Terminal) sign.PassphraseFunc {
	if !term.Interactive {
		return nil
	}
	return term.AskPassphrase
}

func (o *signingOptions) newKeylessSigner(ctx context.Context) (sign.Signer, error) {
	manager, err := o.newManager()
	if err != nil {
		return nil, err
	}
	keyless := sign.KeylessOptions{CacheDirectory: manager.Store.GetSigstoreDirectory()}
	if keyless.Sigstore, err = manager.ReadSigstoreConfig(); err != nil {
		return nil, err
	}
	keyless.Consent = func(identity schema.Signer, logURLs []string) error {
		logName := "the public log"
		if keyless.SigningConfig != "" {
			logName = "the log"
		}
		message := fmt.Sprintf("%s at %s publishes your identity, %s, and never removes it", logName, strings.Join(logURLs, " and "), identity)
		o.term.PrintNotice(terminal.Note, schema.Notice{Message: message})
		if o.term.Interactive && !o.term.AskConfirmation("Sign?") {
			return schema.Errorf("nothing was signed").WithHint("omit --keyless to sign with a key, which publishes no identity")
		}
		return nil
	}
	if o.term.Interactive {
		browser.Stdout = o.term.Stderr // stdout is reserved for the result
		keyless.Login = requestTokenInBrowser
	}
	return sign.NewKeyless(ctx, keyless)
}

func requestTokenInBrowser(issuer string) (string, error) {
	token, err := oauthflow.OIDConnect(issuer, sign.Audience, "", "", oauthflow.DefaultIDTokenGetter)
	if err != nil {
		return "", err
	}
	return token.RawString, nil
}

// updateSignerRecord calls applyUpdate with the project and the signer that the
// flags select, and prints the notices about its result.
func (o *signingOptions) updateSignerRecord(ctx context.Context, applyUpdate func(*pkgmgr.Project, pkgmgr.SigningOptions) (*pkgmgr.SignerRecord, error)) (*pkgmgr.SignerRecord, error) {
	project, err := o.openOptionalProject()
	if err != nil {
		return nil, err
	}
	signing, err := o.resolveSigner(ctx)
	if err != nil {
		return nil, err
	}
	record, err := applyUpdate(project, signing)
	if err == nil {
		if record.Changed && record.Number == 1 {
			o.term.PrintNotice(terminal.Note, schema.Notice{Message: "created the signer record of " + record.Scope})
		}
		printNewKeyNotice(o.term, record.NewKey, record.Scope)
	}
	return record, err
}

func printNewKeyNotice(term *terminal.Terminal, keyPath, scope string) {
	if keyPath != "" {
		term.PrintNotice(terminal.Note, schema.Notice{Message: "generated a signing key, " + keyPath, Hint: "back it up: without it you cannot publish to " + scope + " again"})
	}
}
