package prompt

import (
	"strconv"
	"strings"
)

// A value is the result of an expression. Its static type determines which fields are
// used. The zero value is the empty value of every type.
type value struct {
	text    string
	isFalse bool // the boolean false, which is falsy although its text is not empty
	items   []value
	table   map[string]value
	file    *userFile

	symbol   string // for a symbolic value: the argument name, or a phrase
	isPhrase bool
}

func newBoolValue(b bool) value { return value{text: strconv.FormatBool(b), isFalse: !b} }

func (v value) isEmpty() bool { return v.text == "" && len(v.items) == 0 && len(v.table) == 0 }
func (v value) isTrue() bool  { return !v.isFalse && !v.isEmpty() }

// A valueType is a static type, in the form that diagnostics use: "text", "table of list of text".
type valueType string

const (
	invalidType valueType = "" // of an expression already reported
	textType    valueType = "text"
	numberType  valueType = "number"
	fileType    valueType = "file"

	listPrefix  valueType = "list of "
	tablePrefix valueType = "table of "
)

func (k valueType) isScalar() bool { return k == textType || k == numberType || k == fileType }

// cutContainer returns the element type of k, if k starts with container: listPrefix or tablePrefix.
func (k valueType) cutContainer(container valueType) (valueType, bool) {
	entry, ok := strings.CutPrefix(string(k), string(container))
	return valueType(entry), ok
}

// A typedValue is an entry of the front matter's data.
type typedValue struct {
	value
	valueType valueType
}
