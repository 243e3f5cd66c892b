package command

import (
	"cmp"
	"context"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

// keyOptions are the options of key show and key export.
type keyOptions struct {
	commonOptions
	keyRef  string
	openSSH bool
}

type publicKeyInfo struct {
	Fingerprint schema.Signer `json:"fingerprint"`
	Source      string        `json:"source"`
	PEM         string        `json:"pem"`
	OpenSSH     string        `json:"openssh"`
}

func newPublicKeyInfo(key *sign.PublicKey, source string) publicKeyInfo {
	return publicKeyInfo{key.ID(), source, string(key.EncodePEM()), string(key.EncodeOpenSSH())}
}

func (info publicKeyInfo) String() string { return string(info.Fingerprint) + "\n  in " + info.Source }

// newKeyCommand returns a command that runs key show if it has no subcommand.
func newKeyCommand(term *terminal.Terminal) *cli.Command {
	command := newKeyShowCommand(term)
	command.Name, command.Usage = "key", "show, export or generate a signing key"
	command.Subcommands = []*cli.Command{newKeyShowCommand(term), newKeyExportCommand(term), newKeyGenerateCommand(term)}
	return command
}

func newKeyShowCommand(term *terminal.Terminal) *cli.Command {
	opts := &keyOptions{term: term}
	return bindAction(runKeyShow, opts, 0, 0, &cli.Command{
		Name:  "show",
		Usage: "show a key's fingerprint and location",
		Flags: []cli.Flag{newKeyFlag(&opts.keyRef), opts.newJSONFlag()},
	})
}

func runKeyShow(_ context.Context, opts *keyOptions, _ []string) error {
	info, err := readPublicKey(opts)
	return opts.printResult(info, err, func() { opts.term.PrintLine("%s", info) })
}

func newKeyExportCommand(term *terminal.Terminal) *cli.Command {
	opts := &keyOptions{term: term}
	return bindAction(runKeyExport, opts, 0, 0, &cli.Command{
		Name:  "export",
		Usage: "print a public key, as PEM for cosign",
		Flags: []cli.Flag{newKeyFlag(&opts.keyRef), newBoolFlag(&opts.openSSH, "openssh", "print it in the format of a .pub file", "ssh"), opts.newJSONFlag()},
	})
}

func runKeyExport(_ context.Context, opts *keyOptions, _ []string) error {
	info, err := readPublicKey(opts)
	text := info.PEM
	if opts.openSSH {
		text = info.OpenSSH
	}
	return opts.printResult(info, err, func() { opts.term.PrintLine("%s", strings.TrimSpace(text)) })
}

// readPublicKey describes the key that would sign with the same --key.
func readPublicKey(opts *keyOptions) (publicKeyInfo, error) {
	source, err := findSigningKey(&opts.commonOptions, opts.keyRef)
	if source == nil {
		return publicKeyInfo{}, cmp.Or[error](err, schema.Errorf("you have no signing key").WithHint("run `prompts key generate`, or pass --key"))
	}
	key, err := source.ReadPublicKey(getPassphraseFunc(opts.term))
	if err != nil {
		return publicKeyInfo{}, err
	}
	return newPublicKeyInfo(key, source.Name), nil
}

func newKeyGenerateCommand(term *terminal.Terminal) *cli.Command {
	opts := &commonOptions{term: term}
	return bindAction(runKeyGenerate, opts, 0, 1, &cli.Command{
		Name:        "generate",
		Usage:       "generate your default signing key, or another in FILE",
		ArgsUsage:   "[FILE]",
		Description: "It never overwrites a file. To set a passphrase, run ssh-keygen -p -f FILE.",
		Flags:       []cli.Flag{opts.newJSONFlag()},
	})
}

func runKeyGenerate(_ context.Context, opts *commonOptions, operands []string) error {
	manager, err := opts.newManager()
	if err != nil {
		return err
	}
	path := cmp.Or(append(operands, manager.GetKeyPath())...)
	existsErr := schema.Errorf("%s already exists", path).WithHint("`prompts key` shows your key; `prompts key generate FILE` generates another")
	if fsutil.HasEntry(path) {
		return existsErr
	}
	key, created, err := sign.EnsureKey(path)
	if err != nil || !created {
		return cmp.Or[error](err, existsErr)
	}
	info := newPublicKeyInfo(key.PublicKey, path)
	err = opts.printResult(info, nil, func() { opts.term.PrintLine("%s", info) })
	opts.term.PrintNotice(terminal.Note, schema.Notice{Message: "back up the key: a lost key cannot be recovered"})
	return err
}
