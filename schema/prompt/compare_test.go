package prompt

import (
	"testing"

	"github.com/promptspm/prompts/schema"
)

func TestComparePackagesAssignsSemverLevels(t *testing.T) {
	const prompt, partial = "prompts/p.md", "prompts/_p.md"
	for _, c := range []struct {
		name, file, previous, current string
		expected                      schema.Level
	}{
		{"description and default", prompt, "{name: a, default: x}", "{name: a, default: y, description: A}", schema.Patch},
		{"choices reordered", prompt, "{name: a, enum: [x, y]}", "{name: a, enum: [Y, x]}", schema.Patch},
		{"optional added last", prompt, "{name: a}", "{name: a}, {name: b}", schema.Minor},
		{"made optional", prompt, "{name: a, required: true}", "{name: a}", schema.Minor},
		{"choice added", prompt, "{name: a, enum: [x]}", "{name: a, enum: [x, y]}", schema.Minor},
		{"enum dropped", prompt, "{name: a, enum: [x]}", "{name: a}", schema.Minor},
		{"type widened", prompt, "{name: a, type: number}", "{name: a}", schema.Minor},
		{"added before the locale", prompt, "{name: locale}", "{name: a}, {name: locale}", schema.Minor},
		{"optional added first", prompt, "{name: a}", "{name: b}, {name: a}", schema.Major},
		{"reordered", prompt, "{name: a}, {name: b}", "{name: b}, {name: a}", schema.Major},
		{"renamed", prompt, "{name: a}", "{name: b}", schema.Major},
		{"required added", prompt, "", "{name: a, required: true}", schema.Major},
		{"made required", prompt, "{name: a}", "{name: a, required: true}", schema.Major},
		{"choice removed", prompt, "{name: a, enum: [x, y]}", "{name: a, enum: [x, z]}", schema.Major},
		{"enum added", prompt, "{name: a}", "{name: a, enum: [x]}", schema.Major},
		{"type narrowed", prompt, "{name: a}", "{name: a, type: boolean}", schema.Major},
		{"file made text", prompt, "{name: a, type: file}", "{name: a}", schema.Major},
		{"partial reordered", partial, "{name: a}, {name: b}", "{name: b}, {name: a}", schema.Patch},
		{"partial gains a default", partial, "", "{name: a, default: x}", schema.Minor},
		{"partial needs more", partial, "", "{name: a}", schema.Major},
		{"partial loses a default", partial, "{name: a, default: x}", "{name: a}", schema.Major},
		{"partial's type widened", partial, "{name: a, type: number}", "{name: a}", schema.Major},
	} {
		loadWithArguments := func(arguments string) *Package {
			p := Load(schema.Files{c.file: []byte("---\narguments: [" + arguments + "]\n---\nText.")})
			if p.Diagnostics != nil {
				t.Fatal(p.Diagnostics)
			}
			return p
		}
		actual, differences := schema.Patch, ComparePackages(loadWithArguments(c.previous), loadWithArguments(c.current))
		for _, difference := range differences {
			actual = max(actual, difference.Level)
		}
		if actual != c.expected {
			t.Errorf("%s: actual %v, expected %v: %v", c.name, actual, c.expected, differences)
		}
	}
}
