// Package prompt defines the prompt model, and compiles and renders native prompts.
//
//	pkg := prompt.Load(files)
//	result, err := pkg.Prompts[0].Render(map[string]string{"service": "api"}, prompt.Options{})
//
// A body has the syntax of text/template. Its parse tree is type-checked and
// compiled to closures, which build the message list directly. Output is never
// parsed, so a value cannot start a message, call a function or embed a file.
//
// Package schema/format passes prompts of other formats to [NewPackage], each as
// an [Import]. The native format is described in docs/prompts.md.
package prompt
