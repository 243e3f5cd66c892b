package host

// A Note is one way in which what a host receives differs from a package's files.
type Note struct {
	File    string `json:"file,omitempty"`  // in the package
	Lines   []int  `json:"lines,omitempty"` // of File, ascending
	Message string `json:"note"`
	// NeedsShell is set if [Scope.AllowShell] would remove the difference.
	NeedsShell bool `json:"needsShell,omitzero"`
}
