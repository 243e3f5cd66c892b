package prompt

import (
	"bytes"
	"cmp"
	"errors"
	"net/url"
	"path"

	"github.com/promptspm/prompts/schema"
)

// ErrUnreadable is wrapped by [Options.ReadFile] for a file that is allowed but
// can't be read.
var ErrUnreadable = errors.New("the file can't be read")

// A userFile is the result of reading a file argument.
type userFile struct {
	argument string
	uri      string
	data     []byte
	err      error // if the file is unreadable
}

// readFileArguments reads every file argument before rendering, even if unused, so that a
// rejected path is always an error and disk latency does not count toward the timeout.
func readFileArguments(declared []Argument, values []value, options Options) error {
	for i, argument := range declared {
		if argument.Type != File || values[i].isEmpty() || values[i].symbol != "" {
			continue
		}
		if options.ReadFile == nil {
			return ArgumentErrorf(argument.Name, "argument %q names a file, and file arguments are turned off here", argument.Name)
		}
		uri, data, err := options.ReadFile(values[i].text)
		if err != nil {
			if err = ArgumentErrorf(argument.Name, "argument %q: %w", argument.Name, err); !errors.Is(err, ErrUnreadable) {
				return err
			}
		}
		values[i].file = &userFile{argument.Name, uri, data, err}
	}
	return nil
}

func newEmbedCompiler(kind Kind) func(*compiler, []expression) expression {
	return func(c *compiler, operands []expression) expression {
		c.hasOutput = true
		switch file := operands[0]; {
		case file.valueType == fileType:
			return c.compileUserEmbed(kind, file, operands[1:])
		case !file.isLiteral:
			return c.rejectExpression(file.offset, "%s needs an argument of type file, or a string literal with a path in the package", kind)
		case len(operands) > 1:
			return c.rejectExpression(operands[1].offset, "a file of the package needs no fallback")
		default:
			return c.compilePackageEmbed(kind, file)
		}
	}
}

func (c *compiler) compilePackageEmbed(kind Kind, ref expression) expression {
	pkg, name := c.prompt.pkg, resolveRelativePath(c.doc.file, ref.literal)
	data, ok := pkg.files[name]
	switch {
	case !ok:
		return c.rejectExpression(ref.offset, "the package has no file %q%s", name, formatPathSuggestion(name, pkg.files.ListPaths()))
	case !kind.acceptsFile(name):
		return c.rejectExpression(ref.offset, "%s needs a file ending in %s", kind, formatAlternatives(kind.listExtensions()))
	case len(data) > schema.MaxResultBytes:
		return c.rejectExpression(ref.offset, "%s is larger than %d MiB, the limit for a result", name, schema.MaxResultBytes>>20)
	}
	c.program.embeddedFiles = append(c.program.embeddedFiles, name)
	uri := FormatURI(pkg.Name, name)
	return expression{applyEffect: func(frame *renderFrame) { frame.embedFile(kind, name, uri, data) }}
}

func (c *compiler) compileUserEmbed(kind Kind, file expression, fallback []expression) expression {
	for i, expr := range fallback {
		fallback[i] = c.convertToText(expr)
	}
	return expression{applyEffect: wrapOverridableStep(file, false, func(frame *renderFrame) {
		switch evaluated := frame.evaluateExpression(file); {
		case evaluated.symbol != "":
			instruction := "read the file " + evaluated.text + ", if one is given"
			if len(fallback) > 0 {
				instruction += "; if it cannot be read: " + frame.evaluateExpression(fallback[0]).formatOperand()
			}
			frame.WriteText(frame.newPhraseValue(instruction).text)
		case evaluated.file == nil: // not given
		case evaluated.file.err != nil && len(fallback) == 0:
			frame.recordError(evaluated.file.err)
		case evaluated.file.err != nil:
			frame.endMessage()
			frame.WriteValue(frame.evaluateExpression(fallback[0]).text)
			frame.endMessage()
		case !kind.acceptsFile(evaluated.text):
			frame.recordError(Argument{Name: evaluated.file.argument}.newInvalidValueError(evaluated.text, "a file ending in "+formatAlternatives(kind.listExtensions())))
		default:
			frame.embedFile(kind, evaluated.text, evaluated.file.uri, evaluated.file.data)
		}
	})}
}

// embedFile adds a file as a separate message.
func (r *renderState) embedFile(kind Kind, name, uri string, data []byte) {
	if r.endMessage(); !r.hasCapacity(len(data)) || !r.reserveBytes(len(uri)) {
		return
	}
	r.appendMessage(newFileMessage(kind, name, uri, data))
}

// FormatURI returns the URI of a file in pkg.
func FormatURI(pkg schema.Name, file string) string {
	return (&url.URL{Scheme: "prompts", Host: pkg.Scope(), Path: path.Join("/", pkg.Base(), file)}).String()
}

// LoadResource returns one of the package's files as a message.
func (p *Package) LoadResource(file string) Message {
	return newFileMessage(Resource, file, FormatURI(p.Name, file), p.files[file])
}

func newFileMessage(kind Kind, name, uri string, data []byte) Message {
	message := Message{Kind: kind, URI: uri, MIMEType: getMIMEType(name)}
	// A resource such as a patch must keep its line endings.
	if text, err := schema.DecodeUnicode(data); err == nil && kind == Resource {
		message.Text, message.MIMEType = string(text), cmp.Or(message.MIMEType, "text/plain")
	} else {
		message.Data, message.MIMEType = bytes.Clone(data), cmp.Or(message.MIMEType, "application/octet-stream")
	}
	return message
}
