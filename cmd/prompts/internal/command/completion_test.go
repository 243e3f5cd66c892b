package command

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

func TestCompletionListsCandidates(t *testing.T) {
	enterTestProject(t)
	for args, expected := range map[string]string{
		"signer :re":                      "revoke repin",
		"list :--t":                       "--tree",
		"completion :z":                   "zsh",
		"export :cu":                      "cursor",
		"render :":                        "hello",
		"render hello :":                  "tone=",
		"render hello :tone=":             "tone=formal", // the other choice contains shell syntax
		"render --dir -g :":               "alternate",
		"render --dir=-g :":               "alternate",
		"render --dir missing --dir -g :": "alternate",
		"render --read --dir :":           "hello",
		"render --read --global :":        "hello",
		"render --global=false :":         "hello",
		"render -g :":                     "",
		"install --from --dir :":          "",
	} {
		_, stdout, _ := runProgram(t, strings.Fields(completeCommandName+" "+args)...)
		if actual := strings.Join(strings.Fields(stdout), " "); actual != expected {
			t.Errorf("%s: expected %q, actual %q", args, expected, actual)
		}
	}
}

func TestCompletionNeverPanics(t *testing.T) {
	enterTestProject(t)
	commonWords := []string{"", ":", "-", "--", "---", "=", "--=", ":-", ":--", ":=", ":tone=", "-h", "-g", "--dir", "--dir=", "help", "version", "hello", "acme/a", ".", "\x00", "\xff", "é"}
	random := rand.New(rand.NewPCG(1, 2))
	checkCommand := func(path []string, command *cli.Command) {
		words := slices.Concat(commonWords, path, listCommandNames(command.Subcommands))
		for _, flag := range command.Flags {
			words = append(words, "--"+flag.Names()[0], "--"+flag.Names()[0]+"=")
		}
		for range 300 {
			args := slices.Clone(path)
			for range random.IntN(6) {
				// Most words follow the command, because one that precedes it usually ends parsing.
				index := len(args)
				if random.IntN(8) == 0 {
					index = random.IntN(len(args) + 1)
				}
				args = slices.Insert(args, index, words[random.IntN(len(words))])
			}
			assertCompletionSucceeds(t, args)
		}
	}
	commands := newTestApp().Commands
	checkCommand(nil, &cli.Command{Subcommands: commands})
	walkCommands(commands, nil, checkCommand)
}

func assertCompletionSucceeds(t *testing.T, args []string) {
	defer func() {
		if recovered := recover(); recovered != nil {
			t.Fatalf("%q: panic: %v", args, recovered)
		}
	}()
	if exitCode, _, stderr := runProgram(t, append([]string{completeCommandName}, args...)...); exitCode != 0 {
		t.Fatalf("%q: exit code %d: %s", args, exitCode, stderr)
	}
}
