package command

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/schema"
)

// registryReadOptions are the options of a command whose only own flag is --from.
type registryReadOptions struct {
	commonOptions
	registryURL string
}

type searchOptions struct {
	registryReadOptions
	limit int
}

func newSearchCommand(term *terminal.Terminal) *cli.Command {
	opts := &searchOptions{term: term}
	return bindAction(runSearch, opts, 0, unlimitedOperands, &cli.Command{
		Name:      "search",
		Usage:     "find packages by name, description, keyword or prompt",
		ArgsUsage: "[WORD]...",
		Description: `Searches every mapped registry for packages that match all of the words.
Each release is downloaded once; --offline searches the cached index.`,
		Flags: opts.appendCommonFlags(
			newStringFlag(&opts.registryURL, "from", "search only the registry at this git `URL` or path"),
			&cli.IntFlag{Name: "limit", Usage: "show the top `N` results, or all if N is 0", Value: 20, Destination: &opts.limit},
		),
	})
}

func runSearch(ctx context.Context, opts *searchOptions, words []string) error {
	project, err := opts.openOptionalProject()
	if err != nil {
		return err
	}
	result, err := project.Search(ctx, words, opts.registryURL)
	if err != nil {
		return err
	}
	printWarnings(opts.term, result.Notices)
	for _, mapping := range result.Unlisted {
		opts.term.PrintNotice(terminal.Note, schema.Notice{
			Message: fmt.Sprintf("%s was not searched: %s has a repository for each name", mapping.Key, mapping.URL),
			Hint:    fmt.Sprintf("`prompts info %s/NAME` shows one package", mapping.Key),
		})
	}
	hitCount := len(result.Hits)
	if opts.limit > 0 {
		result.Hits = result.Hits[:min(hitCount, opts.limit)]
	}
	err = opts.printResult(result, nil, func() {
		for _, hit := range result.Hits {
			opts.term.PrintStyled(terminal.Bold, "%s %s", hit.Name, hit.Version)
			opts.term.PrintLine("  %s", schema.CollapseWhitespace(hit.Description))
			if len(hit.Prompts) > 5 {
				opts.term.PrintStyled(terminal.Faint, "  %s, …", strings.Join(hit.Prompts[:5], ", "))
			} else if len(hit.Prompts) > 0 {
				opts.term.PrintStyled(terminal.Faint, "  %s", strings.Join(hit.Prompts, ", "))
			}
			if !hit.Mapped {
				opts.term.PrintStyled(terminal.Faint, "  prompts install %s --from %s", hit.Name, quoteArgument(hit.Registry))
			}
		}
	})
	if hitCount == 0 {
		opts.term.PrintNotice(terminal.Note, schema.Notice{Message: "no package matches all of these words"})
	} else if hitCount > len(result.Hits) {
		opts.term.PrintNotice(terminal.Note, schema.Notice{Message: fmt.Sprintf("showing the top %d of %d results", opts.limit, hitCount), Hint: "add a word, or pass --limit 0"})
	}
	return err
}

func newInfoCommand(term *terminal.Terminal) *cli.Command {
	opts := &registryReadOptions{term: term}
	return bindAction(runInfo, opts, 1, 1, &cli.Command{
		Name:      "info",
		Usage:     "show a package's versions, signer and prompts, without installing it",
		ArgsUsage: "NAME[@VERSION]",
		Description: `Verifies every version, marks the refused ones, and describes the highest of the others.
If all that match are refused, it lists the versions and exits with 3.`,
		Flags: opts.appendCommonFlags(newStringFlag(&opts.registryURL, "from", "read the registry at this git `URL` or path")),
	})
}

func runInfo(ctx context.Context, opts *registryReadOptions, operands []string) error {
	spec, err := pkgmgr.ParsePackageSpec(operands[0])
	if err != nil || spec.Name == "" {
		return usageError{cmp.Or(err, fmt.Errorf("%q is not a package name", operands[0]))}
	}
	project, err := opts.openOptionalProject()
	if err != nil {
		return err
	}
	info, err := project.GetInfo(ctx, spec, opts.registryURL)
	if err := opts.printResult(info, err, func() { printPackageInfo(opts.term, info) }); err != nil || info.Version != "" {
		return err
	}
	return schema.Refusef("every version of %s is refused", strings.TrimSpace(fmt.Sprint(spec.Name, " ", spec.Range))).
		WithHint("use a version that is not marked as refused, or ask its owners for a new release")
}

func printPackageInfo(term *terminal.Terminal, info *pkgmgr.PackageInfo) {
	term.PrintStyled(terminal.Bold, "%s", strings.TrimSpace(fmt.Sprint(info.Name, " ", info.Version)))
	var versions, dependencies []string
	for _, release := range info.Versions {
		if versions = append(versions, release.Version.String()); release.Yanked != "" {
			versions[len(versions)-1] += " (yanked: " + release.Yanked + ")"
		}
		if release.Refused != "" {
			versions[len(versions)-1] += " (refused: " + release.Refused + ")"
		}
	}
	for _, dependency := range info.Dependencies {
		dependencies = append(dependencies, fmt.Sprint(dependency.Name, " ", dependency.Range))
	}
	rootSigner := string(info.RootSigner)
	if rootSigner != "" && !info.Pinned {
		rootSigner += " (not pinned)"
	}
	signer := string(info.Signer)
	if signer == "" && rootSigner == "" {
		signer = "none: it is unsigned"
	}
	var rows [][]string
	for _, row := range [][2]string{
		{"description", info.Description}, {"keywords", strings.Join(info.Keywords, ", ")}, {"license", info.License}, {"registry", info.Registry},
		{"signer", signer}, {"root signer", rootSigner}, {"digest", string(info.Digest)},
		{"dependencies", strings.Join(dependencies, ", ")}, {"versions", strings.Join(versions, ", ")},
	} {
		if row[1] != "" {
			rows = append(rows, []string{"  " + row[0], schema.CollapseWhitespace(row[1])})
		}
	}
	term.PrintTable(rows)
	for _, summary := range info.Prompts {
		term.PrintStyled(terminal.Bold, "\n%s", strings.TrimSpace(summary.Name+"  "+schema.CollapseWhitespace(summary.Description)))
		rows = nil
		for _, arg := range summary.Arguments {
			requirement := "optional"
			if arg.Required {
				requirement = "required"
			}
			rows = append(rows, []string{"  " + arg.Name, requirement, schema.CollapseWhitespace(arg.FormatDescription())})
		}
		term.PrintTable(rows)
	}
}

type siteOptions struct {
	commonOptions
	request pkgmgr.SiteOptions
}

func newSiteCommand(term *terminal.Terminal) *cli.Command {
	opts := &siteOptions{term: term}
	return bindAction(runSite, opts, 1, 1, &cli.Command{
		Name:      "site",
		Usage:     "write a registry's catalog as static web pages",
		ArgsUsage: "OUTDIR",
		Description: `The pages work on any web host, under any path, and from the local file system.
Run it again to update them. Files that it did not write are preserved.`,
		Flags: opts.appendCommonFlags(
			newStringFlag(&opts.request.From, "from", "read the registry at this git `URL` or path"),
			newStringFlag(&opts.request.URL, "url", "use this git `URL` in install commands, if readers access the registry at another URL"),
		),
	})
}

func runSite(ctx context.Context, opts *siteOptions, operands []string) error {
	project, err := opts.openOptionalProject()
	if err != nil {
		return err
	}
	result, err := project.BuildSite(ctx, operands[0], opts.request)
	if err == nil {
		printWarnings(opts.term, result.Notices)
	}
	return opts.printResult(result, err, func() {
		opts.term.PrintLine("Cataloged %s and %s in %s", schema.FormatCount(result.Packages, "package"), schema.FormatCount(result.Releases, "release"), result.Index)
		opts.term.PrintStyled(terminal.Faint, "  %s written, %d unchanged, %d removed", schema.FormatCount(result.Written, "file"), result.Unchanged, result.Removed)
	})
}
