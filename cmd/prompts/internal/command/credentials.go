package command

import (
	"strconv"
	"strings"

	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// getSignerPattern matches the start of ISSUER#IDENTITY, in which an @ ends no password.
var getSignerPattern = schema.CompileLazily(`^https?://(?:localhost|[\w-]+(?:\.[\w-]+)+)(?::\d+)?(?:/[^#@]*)?#`)

// stripArgumentCredentials changes only an argument that is a URL as a whole.
func stripArgumentCredentials(argument string) string {
	if prefix, _, _ := strings.Cut(argument, ":"); strings.ContainsAny(prefix, "= ") || getSignerPattern().MatchString(argument) {
		return argument
	}
	return registry.StripCredentials(argument)
}

// A redactedError quotes the command line's URLs without their credentials.
type redactedError struct {
	error
	args []string
}

func (e redactedError) Unwrap() error { return e.error }

func (e redactedError) Error() string {
	message := e.error.Error()
	for _, argument := range e.args {
		if strings.HasPrefix(argument, "-") {
			_, argument, _ = strings.Cut(argument, "=")
		}
		if stripped := stripArgumentCredentials(argument); stripped != argument {
			message = strings.NewReplacer(argument, stripped, strconv.Quote(argument), strconv.Quote(stripped)).Replace(message)
		}
	}
	return message
}
