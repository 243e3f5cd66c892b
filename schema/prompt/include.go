package prompt

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// An includeSite is one include call in a template.
type includeSite struct {
	partial *Prompt
	source  templateSource
	offset  int
}

func (s includeSite) newDiagnostic(format string, args ...any) *Diagnostic {
	return newDiagnostic(s.source.file, s.source.getPosition(s.offset), format, args...)
}

func (s includeSite) newDepthDiagnostic() *Diagnostic {
	return s.newDiagnostic("includes nest more than %d deep, the limit", schema.MaxIncludeDepth)
}

func (c *compiler) compileInclude(operands []expression) expression {
	ref := operands[0]
	if !ref.isLiteral {
		return c.rejectExpression(ref.offset, "the partial's name must be a string literal")
	}
	partial, err := c.prompt.resolvePartial(ref.literal)
	if err != nil {
		return c.rejectExpression(ref.offset, "%v", err)
	}
	site, owner := includeSite{partial, c.source, ref.offset}, c.prompt.pkg
	c.program.includes, c.hasOutput = append(c.program.includes, site), true

	sourceIndexes, outerArguments := make([]int, len(partial.Arguments)), c.prompt.Arguments
	for i, partialArgument := range partial.Arguments {
		if sourceIndexes[i], err = c.prompt.findSourceArgument(partialArgument); err != nil {
			c.reportErrorf(ref.offset, "%s %v", ref.literal, err)
		}
		c.program.usedArguments = append(c.program.usedArguments, sourceIndexes[i])
	}
	inheritValues := func(frame *renderFrame, outerValues []value) []value {
		values := make([]value, len(sourceIndexes))
		for i, sourceIndex := range sourceIndexes {
			if sourceIndex >= 0 {
				values[i] = frame.inheritValue(outerValues[sourceIndex], outerArguments[sourceIndex], partial.Arguments[i])
			}
			if frame.canContinue() {
				frame.recordError(partial.Arguments[i].validateInheritedValue(&values[i]))
			}
		}
		return values
	}
	return expression{applyEffect: func(frame *renderFrame) {
		if frame.depth == schema.MaxIncludeDepth {
			frame.recordError(frame.prompt.pkg.qualifyDiagnostic(owner, site.newDepthDiagnostic()))
		}
		inner := &renderFrame{renderState: frame.renderState, depth: frame.depth + 1, args: inheritValues(frame, frame.args)}
		if frame.generalArgs != nil {
			wasDeferred := frame.isDeferred // these values are not written to the result
			inner.generalArgs = inheritValues(frame, frame.generalArgs)
			frame.isDeferred = wasDeferred
		}
		if compiled := frame.selectProgram(partial); frame.canContinue() {
			wasExternal := frame.isExternalPartial
			frame.isExternalPartial = partial.pkg != frame.prompt.pkg
			frame.runTrimmed(func() { compiled.writeBody(inner) })
			frame.isExternalPartial = wasExternal
		}
	}}
}

// findSourceArgument returns the index of the argument of p that supplies partialArgument,
// or -1 if its default applies.
func (p *Prompt) findSourceArgument(partialArgument Argument) (int, error) {
	i := findArgumentIndex(p.Arguments, partialArgument.Name)
	switch {
	case i < 0 && partialArgument.Default == "":
		return i, fmt.Errorf("takes the argument %q, which is not declared here", partialArgument.Name)
	case i < 0:
		return i, nil
	case p.Arguments[i].Type != partialArgument.Type:
		return i, fmt.Errorf("takes %q as a %s, but here it is a %s", partialArgument.Name, partialArgument.Type, p.Arguments[i].Type)
	}
	for _, choice := range p.Arguments[i].Enum {
		if _, err := partialArgument.parseValue(choice); err != nil {
			return i, fmt.Errorf("does not accept every enum value declared here: %w", err)
		}
	}
	return i, nil
}

// validateInheritedValue applies a partial's declaration a to the value from the including prompt.
func (a Argument) validateInheritedValue(inherited *value) (err error) {
	switch {
	case inherited.symbol != "":
	case inherited.isEmpty() && a.Required:
		err = newMissingArgumentError(a)
	case inherited.isEmpty():
		*inherited, err = a.parseValue(a.Default)
	case a.Enum != nil:
		*inherited, err = a.parseValue(inherited.text)
	}
	return err
}

// resolvePartial resolves ref: a name in p's package, a path relative to p, or a package
// name followed by a name in that package.
func (p *Prompt) resolvePartial(ref string) (*Prompt, error) {
	pkg, name := p.pkg, resolveRelativePath(p.Name, ref)
	if parts := strings.SplitN(ref, "/", 3); len(parts) == 3 && name == ref && pkg.byName[name] == nil {
		other := schema.Name(strings.ToLower(parts[0] + "/" + parts[1]))
		switch {
		case other == pkg.Name:
			name = parts[2]
		case pkg.Dependencies[other] != nil:
			pkg, name = pkg.Dependencies[other], parts[2]
		case !slices.ContainsFunc(pkg.Partials, func(p *Prompt) bool { return path.Dir(p.Name) == path.Dir(name) }):
			return nil, fmt.Errorf("no partial %q: %s is not a direct dependency", ref, other)
		}
	}
	partial := pkg.byName[name]
	switch {
	case partial == nil:
		return nil, fmt.Errorf("no partial %q%s", ref, pkg.explainMissingPartial(name))
	case !partial.isPartial():
		return nil, fmt.Errorf("%q is not a partial: a partial's file name starts with _", ref)
	}
	return partial, nil
}

func (p *Package) explainMissingPartial(name string) string {
	for _, diagnostic := range p.Diagnostics {
		if invalidName, _ := GetNativeName(diagnostic.File); invalidName == name {
			return ": " + diagnostic.Error()
		}
	}
	names := make([]string, len(p.Partials))
	for i, partial := range p.Partials {
		names[i] = partial.Name
	}
	return formatPathSuggestion(name, names)
}

// resolveRelativePath resolves a ref that starts with ./ or ../ against the directory of
// file, and returns any other ref unchanged.
func resolveRelativePath(file, ref string) string {
	if strings.HasPrefix(ref, "./") || strings.HasPrefix(ref, "../") {
		return path.Join(path.Dir(file), ref)
	}
	return ref
}

// formatPathSuggestion prefers a path with the same base name to one with a small edit distance.
func formatPathSuggestion(name string, paths []string) string {
	for _, filePath := range paths {
		if path.Base(filePath) == path.Base(name) {
			return fmt.Sprintf(" (did you mean %q?)", filePath)
		}
	}
	return schema.FormatSuggestion(name, paths)
}
