package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

func newSignerCommand(term *terminal.Terminal) *cli.Command {
	return newParentCommand("signer", "manage the signers that may publish to a scope",
		newSignerAddCommand(term), newSignerRevokeCommand(term), newSignerListCommand(term), newSignerRepinCommand(term))
}

type signerAddOptions struct {
	signingOptions
	admin, anyRef  bool
	refs, retained []string
	binding        schema.Binding
}

func newSignerAddCommand(term *terminal.Terminal) *cli.Command {
	opts := &signerAddOptions{term: term}
	return bindAction(runSignerAdd, opts, 1, 2, &cli.Command{
		Name:      "add",
		Usage:     "authorize a user or a workflow to publish",
		ArgsUsage: "[SCOPE] SIGNER",
		Description: `SIGNER is a fingerprint (as "prompts key" prints it), a public key file, or
ISSUER#IDENTITY. SCOPE defaults to this package's. Consumers need no change.

A GitHub Actions or GitLab workflow may sign only from the refs that it is bound
to: those of --ref, else the one in IDENTITY@REF, else ` + schema.DefaultRef + `.
For an existing signer, each flag replaces that part of its binding.`,
		Flags: opts.addSigningFlags(
			newBoolFlag(&opts.admin, "admin", "also authorize the signer to add and revoke signers"),
			newRepeatedFlag(&opts.refs, "ref", "bind a workflow to the refs that match `PATTERN`, such as 'refs/tags/v*'"),
			newBoolFlag(&opts.anyRef, "any-ref", "let a workflow sign from every branch, tag and pull request"),
			newParsedFlag(&opts.binding.Environment, schema.ParseEnvironment, "environment", "bind a workflow to the deployment environment `NAME`; '*' for any"),
			newParsedFlag(&opts.binding.RepositoryID, schema.ParseRepositoryID, "repository-id", "bind a workflow to the repository with this numeric `ID`; '*' for any"),
			newRepeatedFlag(&opts.retained, "keep", "the `RELEASES` that remain valid although the binding excludes them: all, none, or NAME[@RANGE]"),
		),
	})
}

func runSignerAdd(ctx context.Context, opts *signerAddOptions, operands []string) error {
	scope, signer, err := parseSignerOperands(operands)
	if err != nil {
		return err
	}
	change := pkgmgr.SignerChange{Signer: signer, Admin: opts.admin, Binding: opts.binding}
	if change.Binding.Ref, err = opts.parseRefFlags(); err != nil {
		return wrapUsageError(err)
	}
	if change.Retention, err = parseRetention(opts.retained); err != nil {
		return err
	}
	record, err := opts.updateSignerRecord(ctx, func(project *pkgmgr.Project, signing pkgmgr.SigningOptions) (*pkgmgr.SignerRecord, error) {
		return project.AddSigner(ctx, scope, change, signing)
	})
	return opts.printResult(record, err, func() {
		printSignerRecord(opts.term, record)
		id, _ := signer.SplitRef()
		if member, err := record.GetMember(id); err == nil && id.IsWorkflow() {
			printBinding(opts.term, member.Binding)
		}
	})
}

// parseRefFlags returns "" if neither --ref nor --any-ref is set.
func (o *signerAddOptions) parseRefFlags() (string, error) {
	if !o.anyRef {
		patterns, err := parseEach(o.refs, schema.ParseRefPattern)
		return strings.Join(patterns, " "), err
	}
	if len(o.refs) > 0 {
		return "", errors.New("--ref and --any-ref are mutually exclusive")
	}
	return schema.AnyValue, nil
}

func printBinding(term *terminal.Terminal, binding schema.Binding) {
	notice := schema.Notice{Message: "the workflow is bound to " + binding.Describe()}
	if binding.Ref != schema.AnyValue {
		notice.Hint = "restrict who can push a matching ref; `prompts signer add` with --ref changes the binding"
	}
	term.PrintNotice(terminal.Note, notice)
}

func parseRetention(values []string) (retention pkgmgr.Retention, err error) {
	retention = pkgmgr.Retention{All: slices.Equal(values, []string{"all"}), None: slices.Equal(values, []string{"none"})}
	if !retention.All && !retention.None {
		retention.Releases, err = parseEach(values, pkgmgr.ParsePackageSpec)
	}
	return retention, err
}

type signerRevokeOptions struct {
	signingOptions
	retained []string
}

func newSignerRevokeCommand(term *terminal.Terminal) *cli.Command {
	opts := &signerRevokeOptions{term: term}
	return bindAction(runSignerRevoke, opts, 1, 2, &cli.Command{
		Name:      "revoke",
		Usage:     "revoke a signer's authorization",
		ArgsUsage: "[SCOPE] SIGNER",
		Description: `A signature does not prove when it was made, so you select which of the signer's
releases remain valid. Without --keep they are listed, and nothing is changed.

   prompts signer revoke acme SHA256:… --keep all                   a retired key
   prompts signer revoke acme SHA256:… --keep "acme/a@<=1.4.0"      a compromised key`,
		Flags: opts.addSigningFlags(newRepeatedFlag(&opts.retained, "keep", "the `RELEASES` that remain valid: all, none, or NAME[@RANGE]")),
	})
}

func runSignerRevoke(ctx context.Context, opts *signerRevokeOptions, operands []string) error {
	scope, signer, err := parseSignerOperands(operands)
	if err != nil {
		return err
	}
	retention, err := parseRetention(opts.retained)
	if err != nil {
		return err
	}
	record, err := opts.updateSignerRecord(ctx, func(project *pkgmgr.Project, signing pkgmgr.SigningOptions) (*pkgmgr.SignerRecord, error) {
		return project.RevokeSigner(ctx, scope, signer, retention, signing)
	})
	return opts.printResult(record, err, func() { printSignerRecord(opts.term, record) })
}

const signerRegistryUsage = "read this git `URL` or path instead of the scope's registry"

func newSignerListCommand(term *terminal.Terminal) *cli.Command {
	opts := &registryReadOptions{term: term}
	return bindAction(runSignerList, opts, 0, 1, &cli.Command{
		Name:      "list",
		Usage:     "show a scope's signers, revocations and yanks",
		ArgsUsage: "[SCOPE]",
		Flags:     []cli.Flag{newStringFlag(&opts.registryURL, "from", signerRegistryUsage, "to"), opts.newDirFlag(), opts.newJSONFlag()},
	})
}

func runSignerList(ctx context.Context, opts *registryReadOptions, operands []string) (err error) {
	scope := cmp.Or(operands...)
	if scope != "" {
		if scope, err = schema.ParseKey(scope); err != nil {
			return usageError{err}
		}
	}
	project, err := opts.openOptionalProject()
	if err != nil {
		return err
	}
	record, err := project.ListSigners(ctx, scope, opts.registryURL)
	return opts.printResult(record, err, func() { printSignerRecord(opts.term, record) })
}

func newSignerRepinCommand(term *terminal.Terminal) *cli.Command {
	opts := &registryReadOptions{term: term}
	return bindAction(runSignerRepin, opts, 2, 2, &cli.Command{
		Name:      "repin",
		Usage:     "trust a signer record that was replaced",
		ArgsUsage: "SCOPE|NAME ROOT_SIGNER",
		Description: `Use it when a scope's owners have lost their keys and replaced its signer record.
Get ROOT_SIGNER from them, not from the registry. Locked versions keep their digests.`,
		Flags: opts.appendCommonFlags(newStringFlag(&opts.registryURL, "from", signerRegistryUsage, "to")),
	})
}

func runSignerRepin(ctx context.Context, opts *registryReadOptions, operands []string) error {
	scope, rootSigner, err := parseSignerOperands(operands)
	if err != nil {
		return err
	}
	project, err := opts.openOptionalProject()
	if err != nil {
		return err
	}
	result, err := project.Repin(ctx, scope, rootSigner, opts.registryURL)
	if err == nil && !opts.json {
		opts.term.PrintLine("Pinned %s to %s", scope, rootSigner)
	}
	return opts.printInstallResult(result, err)
}

// parseSignerOperands parses [SCOPE] SIGNER. SCOPE may be a full package name,
// and SIGNER the path of a public key.
func parseSignerOperands(operands []string) (scope string, signer schema.Signer, err error) {
	if len(operands) == 2 {
		if scope, err = schema.ParseKey(operands[0]); err != nil {
			return "", "", usageError{err}
		}
	}
	operand := operands[len(operands)-1]
	if signer, err = schema.ParseSigner(operand); err == nil {
		return scope, signer, nil
	}
	publicKey, readErr := os.ReadFile(operand)
	if errors.Is(readErr, os.ErrPermission) {
		return "", "", readErr
	} else if readErr != nil {
		return "", "", usageError{err}
	}
	if signer, err = sign.ParsePublicKeyID(publicKey); err != nil {
		err = fmt.Errorf("%s: %w", operand, err)
	}
	return scope, signer, err
}

func printSignerRecord(term *terminal.Terminal, record *pkgmgr.SignerRecord) {
	term.PrintStyled(terminal.Bold, "%s in %s, revision %d", record.Scope, record.Registry, record.Number)
	rows := [][]string{{"  root signer", string(record.RootSigner)}}
	for _, member := range record.Signers {
		role := "  signer"
		if member.Admin {
			role = "  admin"
		}
		rows = append(rows, []string{role, string(member.ID)})
		if member.ID.IsWorkflow() {
			rows = append(rows, []string{"    from", member.Describe()})
		}
		if count := member.Retained.CountStatements(); count > 0 {
			rows = append(rows, []string{"    kept", schema.FormatCount(count, "earlier release")})
		}
	}
	for _, revocation := range record.Revoked {
		rows = append(rows, []string{"  revoked", string(revocation.ID)})
		for _, release := range revocation.Retained {
			rows = append(rows, []string{"    kept", fmt.Sprint(release.Name, " ", release.Version)})
		}
	}
	for _, yank := range record.Yanks {
		rows = append(rows, []string{"  yanked", fmt.Sprintf("%s %s: %s", yank.Name, yank.Version, schema.CollapseWhitespace(yank.Reason))})
	}
	term.PrintTable(rows)
	for _, signer := range record.ListUnboundSigners() {
		term.PrintNotice(terminal.Warning, signer.NewNotice())
	}
}
