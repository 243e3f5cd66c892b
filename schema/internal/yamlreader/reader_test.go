package yamlreader

import (
	"slices"
	"strings"
	"testing"
)

func TestSyntaxErrorHasLineOfCause(t *testing.T) {
	for source, expected := range map[string]int{"a: 1\nb: [x\nc: 2": 2, "a: 'x\n\nb: 1": 1, "a: 1\nb: 2\n- c": 3} {
		if _, err := ParseDocuments(source, 1); err == nil || err.Line != expected {
			t.Errorf("%q: actual error %v, expected one on line %d", source, err, expected)
		}
	}
}

func TestParseDocumentsIgnoresInputAfterMaxCount(t *testing.T) {
	if documents, err := ParseDocuments("a: 1\n---\nb: [", 1); err != nil || len(documents) != 1 {
		t.Errorf("actual %d documents, error %v; expected 1", len(documents), err)
	}
}

func TestReadPairsReportsAndSkipsInvalidKeys(t *testing.T) {
	for ignoreKeyCase, expected := range map[bool]string{false: "a A b", true: "a b"} {
		var keys []string
		var errorLines []int
		reader := Reader{IgnoreKeyCase: ignoreKeyCase, ReportError: func(err *Error) { errorLines = append(errorLines, err.Line) }}
		for key := range reader.ReadPairs(reader.ParseExpanded("a: 1\na: 2\n[x]: 3\n<<: {}\nA: 5\nb: 6", "source"), "root") {
			keys = append(keys, key.Value)
		}
		expectedLines := []int{2, 3, 4}
		if ignoreKeyCase {
			expectedLines = append(expectedLines, 5)
		}
		if strings.Join(keys, " ") != expected || !slices.Equal(errorLines, expectedLines) {
			t.Errorf("actual keys %v, errors on lines %v; expected %s, %v", keys, errorLines, expected, expectedLines)
		}
	}
}
