package resolve

import (
	"fmt"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// A ConflictError explains why no set of versions satisfies the requirements.
type ConflictError struct {
	Name     schema.Name
	Chains   []Chain          // the dependency chains that require it
	Versions []schema.Version // the available versions, highest first
	// IsCircular is set if some version satisfies the chains, but selecting it changes
	// the requirements on the package.
	IsCircular bool
}

// A Chain is a dependency path from the project to a package.
type Chain []Link

// A Link is a requirement and the version selected for it, if any.
type Link struct {
	Requirement
	Version schema.Version `json:"version,omitzero"`
}

func (c Chain) String() string {
	text := "the project"
	for i, link := range c {
		if text += " requires " + strings.TrimSpace(fmt.Sprint(link.Name, " ", link.Range)); i < len(c)-1 {
			text += strings.TrimRight(fmt.Sprintf(", and %s %s", link.Name, link.Version), " ")
		}
	}
	return text
}

// Error gives the conclusion on its first line and the causes on the following lines.
func (c *ConflictError) Error() string {
	var out strings.Builder
	switch last := c.Chains[0][len(c.Chains[0])-1]; {
	case c.IsCircular:
		fmt.Fprintf(&out, "every version of %s transitively requires a different version of itself", c.Name)
	case len(c.Chains) == 1:
		fmt.Fprintf(&out, "no version of %s matches %s", c.Name, last.Range)
	default:
		fmt.Fprintf(&out, "no version of %s satisfies every requirement", c.Name)
	}
	for _, chain := range c.Chains {
		fmt.Fprintf(&out, "\n  %s", chain)
	}
	fmt.Fprintf(&out, "\n  versions of %s: %s", c.Name, formatVersions(c.Versions))
	return out.String()
}

func formatVersions(versions []schema.Version) string {
	const maxListed = 20
	if len(versions) == 0 {
		return "none"
	}
	var texts []string
	for _, v := range versions[:min(len(versions), maxListed)] {
		texts = append(texts, v.String())
	}
	if len(versions) > maxListed {
		texts = append(texts, fmt.Sprintf("and %d older", len(versions)-maxListed))
	}
	return strings.Join(texts, ", ")
}
