package host

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	emptyConfig   = "{\n}\n"
	byteOrderMark = "\uFEFF"
	whitespace    = " \t\r\n"
)

// A jsonFile is a JSONC document. Adding a member and then removing it restores the original bytes.
type jsonFile struct {
	root             hujson.Value
	rootObject       *hujson.Object
	bom, eol, indent string
}

func parseConfig(text []byte) (*jsonFile, error) {
	f := &jsonFile{eol: "\n", indent: "  "}
	body, hasBOM := strings.CutPrefix(string(text), byteOrderMark)
	if hasBOM {
		f.bom = byteOrderMark
	}
	if strings.Contains(body, "\r\n") {
		f.eol = "\r\n"
	}
	if _, err := hujson.Parse([]byte(body + "\n{}")); err == nil { // body has only comments and whitespace
		if body = strings.TrimRight(body, whitespace); body != "" {
			body += f.eol
		}
		body += strings.ReplaceAll(emptyConfig, "\n", f.eol)
	}
	var err error
	if f.root, err = hujson.Parse([]byte(body + "\n")); err != nil { // the newline terminates a final line comment
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if f.rootObject, _ = f.root.Value.(*hujson.Object); f.rootObject == nil {
		return nil, errors.New("the top-level value is not a JSON object")
	}
	if len(f.rootObject.Members) > 0 {
		if _, line, ok := strings.CutLast(string(f.rootObject.Members[0].Name.BeforeExtra), "\n"); ok {
			f.indent = strings.TrimSuffix(line, strings.TrimLeft(line, whitespace))
		}
	}
	return f, nil
}

func (f *jsonFile) encodeJSON() []byte {
	return append([]byte(f.bom), bytes.TrimSuffix(f.root.Pack(), []byte("\n"))...)
}

func (f *jsonFile) isEmpty() bool {
	return strings.ReplaceAll(string(f.encodeJSON()), "\r", "") == emptyConfig
}

func (f *jsonFile) formatNewline(depth int) hujson.Extra {
	return hujson.Extra(f.eol + strings.Repeat(f.indent, depth))
}

func findMemberIndex(object *hujson.Object, name string) int {
	return slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool { return m.Name.Value.(hujson.Literal).String() == name })
}

func findMember(object *hujson.Object, name string) hujson.ValueTrimmed {
	if i := findMemberIndex(object, name); i >= 0 {
		return object.Members[i].Value.Value
	}
	return nil
}

// ensureMember returns the value of the member called name, which it adds as an empty object if it is missing.
func (f *jsonFile) ensureMember(object *hujson.Object, depth int, name string) *hujson.Value {
	if findMember(object, name) == nil {
		f.addMember(object, depth, name, &hujson.Object{AfterExtra: f.formatNewline(depth)})
	}
	return &object.Members[findMemberIndex(object, name)].Value
}

// removeEmptySection removes a top-level member if it is as [jsonFile.ensureMember] added it.
func (f *jsonFile) removeEmptySection(name string) {
	if section, ok := findMember(f.rootObject, name).(*hujson.Object); ok && len(section.Members) == 0 && bytes.Equal(section.AfterExtra, f.formatNewline(1)) {
		removeMember(f.rootObject, findMemberIndex(f.rootObject, name))
	}
}

// convertToObject returns an object unchanged, and an array of literals as an object with those names,
// so that the same functions edit both. It returns nil for any other value.
func convertToObject(value hujson.ValueTrimmed) *hujson.Object {
	array, isArray := value.(*hujson.Array)
	if !isArray {
		object, _ := value.(*hujson.Object)
		return object
	}
	object := &hujson.Object{AfterExtra: array.AfterExtra}
	for _, element := range array.Elements {
		if _, isLiteral := element.Value.(hujson.Literal); !isLiteral {
			return nil
		}
		object.Members = append(object.Members, hujson.ObjectMember{Name: element, Value: hujson.Value{AfterExtra: element.AfterExtra}})
	}
	return object
}

// convertToArray is the inverse of [convertToObject] for an array.
func convertToArray(object *hujson.Object) *hujson.Array {
	array := &hujson.Array{AfterExtra: object.AfterExtra}
	for _, m := range object.Members {
		array.Elements = append(array.Elements, hujson.Value{BeforeExtra: m.Name.BeforeExtra, Value: m.Name.Value, AfterExtra: m.Value.AfterExtra})
	}
	return array
}

// addMember appends a member indented to depth. A comment after the previous last member stays with that member.
func (f *jsonFile) addMember(object *hujson.Object, depth int, name string, value hujson.ValueTrimmed) {
	m := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value}}
	comments := bytes.TrimRight(object.AfterExtra, whitespace)
	m.Name.BeforeExtra = slices.Concat(hujson.Extra(comments), f.formatNewline(depth))
	if n := len(object.Members); n > 0 && object.Members[n-1].Value.AfterExtra != nil {
		m.Value.AfterExtra = hujson.Extra{} // preserve the trailing-comma style
	}
	object.Members, object.AfterExtra = append(object.Members, m), object.AfterExtra[len(comments):]
}

// removeMember preserves the comments around the member, which may describe adjacent members.
func removeMember(object *hujson.Object, i int) {
	m := object.Members[i]
	object.Members = slices.Delete(object.Members, i, i+1)
	next := &object.AfterExtra
	if i < len(object.Members) {
		next = &object.Members[i].Name.BeforeExtra
	}
	for _, extra := range []hujson.Extra{m.Value.AfterExtra, m.Name.BeforeExtra} {
		comments := bytes.TrimRight(extra, whitespace)
		if len(comments) > 0 && !bytes.HasSuffix(comments, []byte("*/")) && !bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n")) {
			comments = extra // a line comment requires its newline
		}
		*next = slices.Concat(hujson.Extra(comments), *next)
	}
	if i < len(object.Members) || i == 0 {
		return
	}
	// Write a trailing comma only if there was one, because some hosts reject it.
	if last := &object.Members[i-1].Value; m.Value.AfterExtra != nil {
		last.AfterExtra = append(hujson.Extra{}, last.AfterExtra...)
	} else {
		object.AfterExtra, last.AfterExtra = slices.Concat(last.AfterExtra, object.AfterExtra), nil
	}
}
