package prompt

// An Outline is the data needed to list a package's prompts. It is cached.
type Outline struct {
	Prompts     []*Summary
	Diagnostics []*Diagnostic
}

// BuildOutline returns the package's outline.
func (p *Package) BuildOutline() *Outline {
	o := &Outline{Diagnostics: p.Diagnostics}
	for _, prompt := range p.Prompts {
		o.Prompts = append(o.Prompts, &prompt.Summary)
	}
	return o
}
