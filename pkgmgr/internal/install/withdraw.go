package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/export"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/schema"
)

// A withdrawal is the exported files of one target that have text of packages that must no longer be used.
type withdrawal struct {
	*export.Plan
	packages []string
}

// isRevokedOrDisallowed reports whether the locked release of a package is revoked, or policy forbids its origin.
func isRevokedOrDisallowed(ctx context.Context, client *source.Client, name schema.Name) bool {
	return slices.ContainsFunc(client.State.FindLockEntries(name), func(entry schema.LockEntry) bool {
		origin := graph.Origin{Registry: entry.Registry, Selection: entry.Unsigned, Pin: client.Verifier.FindLockedRootSigner(name)}
		packageSource, err := client.OpenSource(name, origin)
		if err != nil || origin.IsUnsigned() {
			return schema.IsRefusal(err)
		}
		p, err := packageSource.FetchPackage(ctx, source.Ref{Version: entry.Version})
		if err == nil {
			_, err = client.ReauthorizePackage(ctx, p)
		}
		return schema.FindRemedy(err).Code == schema.CodeUntrustedRelease
	})
}

// planWithdrawals skips a target that cannot be read: the caller is reporting another failure.
func planWithdrawals(ctx context.Context, client *source.Client) (withdrawals []withdrawal) {
	isWithdrawn := map[schema.Name]bool{}
	for _, target := range export.ListTargets(client.State.Project) {
		var packages []string
		plan, err := target.PlanWithdrawal(func(name schema.Name) bool {
			if _, isChecked := isWithdrawn[name]; !isChecked {
				isWithdrawn[name] = isRevokedOrDisallowed(ctx, client, name)
			}
			if isWithdrawn[name] && !slices.Contains(packages, string(name)) {
				packages = append(packages, string(name))
			}
			return isWithdrawn[name]
		})
		if err == nil && packages != nil {
			withdrawals = append(withdrawals, withdrawal{plan, packages})
		}
	}
	return withdrawals
}

// WithdrawExports removes the unedited exported files of revoked and barred packages, and their entries in the hosts' configs.
// A command that such a package makes fail would otherwise leave them to the host. It returns cause, with what it did appended.
func WithdrawExports(ctx context.Context, client *source.Client, cause error) error {
	withdrawals := planWithdrawals(ctx, client)
	if len(withdrawals) == 0 {
		return cause
	}
	hidden := export.ReadHiddenSkills(client.State.Project)
	for _, w := range withdrawals {
		packages := strings.Join(w.packages, ", ")
		if err := w.ApplyEdits(); err != nil {
			cause = fmt.Errorf("%w\n  removing the exported files of %s failed: %v", cause, packages, err) //nolint:errorlint // cause determines the exit code
		} else if len(w.Removed) > 0 {
			cause = fmt.Errorf("%w\n  removed %s of %s from %s", cause, schema.FormatCount(len(w.Removed), "exported file"), packages, strings.Join(w.Directories, " and "))
		}
		for _, preserved := range w.Preserved {
			cause = fmt.Errorf("%w\n  %s was edited, so the host still has it", cause, preserved.File)
		}
	}
	if err := hidden.UpdateConfigs(); err != nil {
		cause = fmt.Errorf("%w\n  updating the hidden skills failed: %v", cause, err) //nolint:errorlint // cause determines the exit code
	}
	return cause
}

// findWithdrawnFiles returns a finding for each file that [WithdrawExports] would remove or preserve.
func findWithdrawnFiles(ctx context.Context, client *source.Client) (findings []Finding) {
	for _, w := range planWithdrawals(ctx, client) {
		files := w.Removed
		for _, preserved := range w.Preserved {
			files = append(files, preserved.File)
		}
		for _, file := range files {
			findings = append(findings, newFileFinding(file, schema.Refusef("%s is exported from a refused package", file).WithCode(schema.CodeWithdrawnExport)))
		}
	}
	return findings
}
