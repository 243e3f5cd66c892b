package schema

import (
	"fmt"
	"strings"
)

// A Case is a snapshot test: a YAML header that selects a prompt and its
// arguments, followed by the expected messages.
type Case struct {
	Prompt    string
	Arguments map[string]string
	Header    string // as written, with its delimiters
	Expected  string
}

// ParseCase parses the content of a case file; name is used in errors.
func ParseCase(name string, data []byte) (*Case, error) {
	decoded, err := DecodeText(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	text := strings.TrimLeft(string(decoded), "\n") + "\n"
	header, bodyOffset, _ := SplitFrontMatter(text)
	if bodyOffset == 0 { // the opening delimiter is optional
		header, bodyOffset, _ = SplitFrontMatter("---\n" + text)
		header, bodyOffset = strings.TrimPrefix(header, "\n"), max(bodyOffset-len("---\n"), 0)
	}
	// The last newline belongs to the delimiter, not to a final block scalar.
	header = strings.TrimSuffix(header, "\n")
	testCase := &Case{Header: text[:bodyOffset], Expected: strings.Trim(text[bodyOffset:], "\n")}
	decoders := fieldDecoders{"prompt": newStringDecoder(&testCase.Prompt), "arguments": newMapDecoder(&testCase.Arguments, parseString, newStringDecoder)}
	if err := checkSize(name, len(header), MaxManifestBytes); err != nil {
		return testCase, err
	}
	if err = decodeYAML(name, header, MaxManifestBytes, decoders.decodeMapping); err == nil && testCase.Prompt == "" {
		err = Errorf("%s: it names no prompt", name).WithHint("start it with three lines: ---, prompt: NAME, and ---")
	}
	return testCase, err
}
