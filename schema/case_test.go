package schema

import "testing"

func TestCaseDelimitersMayHaveTrailingSpace(t *testing.T) {
	for _, text := range []string{"--- \nprompt: x \n---\t\nhi", "\ufeff\r\n--- \r\nprompt: x\r\n--- \r\nhi\r\n", "prompt: x\n--- \nhi"} {
		if actual, err := ParseCase("a.case", []byte(text)); err != nil || actual.Prompt != "x" || actual.Expected != "hi" {
			t.Errorf("%q: actual %+v, %v", text, actual, err)
		}
	}
}
