package schema

import "testing"

func TestDecodeTextNormalizesEncodingAndLineEndings(t *testing.T) {
	for _, data := range []string{"é\n\n", "é\r\n\r", "\ufeffé\r\n\n", "\xff\xfe\xe9\x00\r\x00\n\x00\n\x00", "\xfe\xff\x00\xe9\x00\n\x00\n"} {
		if actual, err := DecodeText([]byte(data)); string(actual) != "é\n\n" {
			t.Errorf("%q: actual %q, %v", data, actual, err)
		}
	}
	for _, data := range []string{"a\n\xff", "a\n\x00", "\ufeffa\n\xff"} {
		_, err := DecodeText([]byte(data))
		assertErrorContains(t, err, "line 2 is not UTF-8")
	}
}

func TestBinaryDataWithByteOrderMarkIsNotText(t *testing.T) {
	const override = "\x2e\x20" // U+202E in UTF-16LE
	for _, data := range []string{"\xff\xfe" + override + "a", "\xff\xfe" + override + "\x05\xd8a\x00"} {
		_, err := DecodeText([]byte(data))
		assertErrorContains(t, err, "not UTF-16 text")
		if err := (Files{"a.bin": []byte(data)}).CheckHiddenCharacters(); err != nil {
			t.Errorf("%q as a binary file: %v", data, err)
		}
		assertErrorContains(t, Files{"a.md": []byte(data)}.CheckHiddenCharacters(), "bidi override")
	}
}
