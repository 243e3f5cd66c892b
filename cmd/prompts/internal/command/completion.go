package command

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/pkgmgr/host"
)

// completeCommandName is the hidden command that the scripts call. Its last
// argument is the word at the cursor, prefixed with a colon so that it is never empty.
const completeCommandName = "__complete"

var completionScripts = map[string]string{
	"bash": `_prompts() {
  local line=${COMP_LINE:0:COMP_POINT} words
  local word=${line##* }
  read -ra words <<<"${line% *}"
  local IFS=$'\n'
  COMPREPLY=($(prompts __complete "${words[@]:1}" ":$word" 2>/dev/null))
  if [[ $word == *=* ]]; then COMPREPLY=("${COMPREPLY[@]#*=}"); fi
  if [[ $COMPREPLY == *= ]]; then compopt -o nospace 2>/dev/null; fi
}
complete -o default -F _prompts prompts`,
	"zsh": `#compdef prompts
_prompts() {
  local -a found=(${(f)"$(prompts __complete ${words[2,CURRENT-1]} ":$PREFIX" 2>/dev/null)"})
  (( $#found )) || { _files; return }
  compadd -S '' -- ${(M)found:#*=}
  compadd -- ${found:#*=}
}
compdef _prompts prompts`,
	"fish": `complete -c prompts -f -a '(prompts __complete (commandline -opc)[2..] ":"(commandline -ct) 2>/dev/null)'`,
	"powershell": `Register-ArgumentCompleter -Native -CommandName prompts -ScriptBlock {
  param($word, $line, $cursor)
  $words = @($line.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
  prompts __complete @words ":$word" 2>$null
}`,
}

func newCompletionCommand(term *terminal.Terminal) *cli.Command {
	return bindAction(runCompletion, &commonOptions{term: term}, 1, 1, &cli.Command{
		Name:      "completion",
		Usage:     "print a script that completes commands, packages and prompts",
		ArgsUsage: "bash|zsh|fish|powershell",
		Description: `Add the line for your shell to its start-up file:

   eval "$(prompts completion bash)"
   eval "$(prompts completion zsh)"
   prompts completion fish | source
   prompts completion powershell | Out-String | Invoke-Expression`,
	})
}

func runCompletion(_ context.Context, opts *commonOptions, operands []string) error {
	script, ok := completionScripts[operands[0]]
	if !ok {
		return usageError{fmt.Errorf("unsupported shell %q: use bash, zsh, fish or powershell", operands[0])}
	}
	opts.term.PrintLine("%s", script)
	return nil
}

// printCompletions prints the candidates for the last of args. It makes no network request.
func printCompletions(ctx context.Context, term *terminal.Terminal, commands []*cli.Command, args []string) {
	if len(args) == 0 {
		return
	}
	prefix := strings.TrimPrefix(args[len(args)-1], ":")
	line, err := parseCommandLine(commands, args[:len(args)-1])
	var candidates []string
	switch {
	case err != nil:
	case strings.HasPrefix(prefix, "-"):
		for _, name := range line.listFlagNames() {
			if len(name) > 1 {
				candidates = append(candidates, "--"+name)
			}
		}
	case line.command == nil:
		candidates = listCommandNames(commands)
	case len(line.command.Subcommands) > 0:
		candidates = listCommandNames(line.command.Subcommands)
	case line.command.Name == "completion":
		candidates = slices.Sorted(maps.Keys(completionScripts))
	case strings.Contains(line.command.ArgsUsage, "HOST"):
		candidates = host.ListNames()
	default:
		candidates = listProjectCandidates(ctx, term, line, prefix)
	}
	for _, candidate := range candidates {
		// A package must not be able to insert shell syntax into the command line.
		if strings.HasPrefix(candidate, prefix) && quoteArgument(candidate) == candidate {
			term.PrintLine("%s", candidate)
		}
	}
}

func listProjectCandidates(ctx context.Context, term *terminal.Terminal, line commandLine, prefix string) (candidates []string) {
	opts := commonOptions{term: term, offline: true}
	for _, flag := range line.flags {
		switch flag.name {
		case "dir":
			opts.dir = flag.value
		case "global", "g":
			opts.global, _ = strconv.ParseBool(cmp.Or(flag.value, "true"))
		}
	}
	set, err := opts.loadSet(ctx)
	switch commandName := line.command.Name; {
	case err != nil:
	case commandName == "render" && len(line.operands) > 0:
		return listArgumentCandidates(set, line.operands[0], prefix)
	case commandName == "render":
		for _, servedPrompt := range set.Prompts {
			candidates = append(candidates, servedPrompt.Name)
		}
	case strings.Contains(line.command.ArgsUsage, "NAME"):
		for _, pkg := range set.Packages {
			if pkg.Direct || commandName != "remove" {
				candidates = append(candidates, string(pkg.Name))
			}
		}
	}
	return candidates
}

func listArgumentCandidates(set *pkgmgr.Set, promptName, prefix string) (candidates []string) {
	servedPrompt, err := set.FindPrompt(promptName)
	if err != nil {
		return nil
	}
	for _, arg := range servedPrompt.Arguments {
		if !strings.Contains(prefix, "=") {
			candidates = append(candidates, arg.Name+"=")
			continue
		}
		for _, choice := range arg.ListChoices() {
			candidates = append(candidates, arg.Name+"="+choice)
		}
	}
	return candidates
}
