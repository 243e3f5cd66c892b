package schema

import "testing"

func TestSplitFrontMatterPreservesLineNumbers(t *testing.T) {
	for _, tt := range []struct {
		text, header, body string
		unclosedLine       int
	}{
		{"---\na: 1\n---\nbody\n---\n", "\na: 1\n", "body\n---\n", 0},
		{"\n \t\n--- \na: 1\n---\t", "\n\n\na: 1\n", "", 0},
		{"---\n---\nbody", "\n", "body", 0},
		{"body\n---\na: 1\n---\n", "", "body\n---\na: 1\n---\n", 0},
		{"\n---\na: 1\n ---\n", "", "\n---\na: 1\n ---\n", 2},
		{"", "", "", 0},
	} {
		header, bodyOffset, unclosedLine := SplitFrontMatter(tt.text)
		if header != tt.header || tt.text[bodyOffset:] != tt.body || unclosedLine != tt.unclosedLine {
			t.Errorf("actual %q, %q, %d; expected %+v", header, tt.text[bodyOffset:], unclosedLine, tt)
		}
	}
}

func TestParseCaseAllowsMissingOpeningDelimiter(t *testing.T) {
	for _, opening := range []string{"---\n", ""} {
		header := opening + "prompt: p\narguments:\n  diff: |\n    +a\n---\n"
		actual := mustSucceed(ParseCase("case.md", []byte("\n"+header+"\nbody\n")))
		if actual.Header != header || actual.Prompt != "p" || actual.Arguments["diff"] != "+a" || actual.Expected != "body" {
			t.Errorf("opening %q: actual %+v", opening, actual)
		}
	}
	_, err := ParseCase("case.md", []byte("---\nprompt: p\n"))
	assertErrorContains(t, err, "it names no prompt")
}
