package schema

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeUnicode converts UTF-8, or UTF-16 with a byte order mark, to UTF-8 with no byte order mark.
func DecodeUnicode(data []byte) ([]byte, error) {
	text, err := decodeLeniently(data)
	if err != nil {
		return nil, fmt.Errorf("not text: %w", err)
	}
	if isMalformedUTF16(data) {
		return nil, Errorf("it starts with a UTF-16 byte order mark, but is not UTF-16 text").WithHint("save the file as UTF-8")
	}
	if !isText(text) {
		line := 1
		for l := range bytes.Lines(text) {
			if !isText(l) {
				break
			}
			line++
		}
		return nil, Errorf("line %d is not UTF-8 text", line).WithHint("save the file as UTF-8")
	}
	return text, nil
}

// decodeLeniently replaces invalid UTF-16, and does not validate UTF-8.
func decodeLeniently(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// isMalformedUTF16 detects binary data that starts with the bytes of a byte order mark.
func isMalformedUTF16(data []byte) bool {
	var order binary.ByteOrder
	switch string(data[:min(len(data), 2)]) {
	case "\xff\xfe":
		order = binary.LittleEndian
	case "\xfe\xff":
		order = binary.BigEndian
	default:
		return false
	}
	units := make([]uint16, len(data)/2)
	_, err := binary.Decode(data, order, units)
	return err != nil || len(data)%2 != 0 || !slices.Equal(utf16.Encode(utf16.Decode(units)), units)
}

// DecodeText is [DecodeUnicode] that also converts line endings to LF.
func DecodeText(data []byte) ([]byte, error) {
	text, err := DecodeUnicode(data)
	return convertLineEndings(text), err
}

func convertLineEndings(text []byte) []byte {
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text
}

func isText(data []byte) bool {
	return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
}

// CompileLazily returns a getter that compiles expr on first use, which keeps startup fast.
func CompileLazily(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// CollapseWhitespace trims text and replaces each run of whitespace with one space.
func CollapseWhitespace(text string) string { return strings.Join(strings.Fields(text), " ") }

// FormatCount returns n with the singular or plural of noun: "1 file", "2 files".
func FormatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// FormatTruncatedList joins up to maxItems of items, and counts the others.
func FormatTruncatedList(items []string, maxItems int) string {
	if len(items) > maxItems {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxItems], ", "), len(items)-maxItems)
	}
	return strings.Join(items, ", ")
}
