package schema

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestLegitimateUnicodeIsAccepted(t *testing.T) {
	for name, text := range map[string]string{
		"family emoji":  "👨\u200D👩\u200D👧 ❤\uFE0F 1\uFE0F\u20E3 👍🏽",
		"flags":         "🇺🇦 " + encodeFlagEmoji("gbsct") + encodeFlagEmoji("gbwls"),
		"Persian":       "می\u200Cخواهم \u200F(test)",
		"Arabic":        "مرحبا \u2066API v2\u2069 \u061C",
		"Hebrew":        "\u202Bשלום world\u202C",
		"Han variation": "葛\U000E0100",
	} {
		if err := (Files{"a.md": []byte(text), "b.png": []byte("\x00\u202E")}).CheckHiddenCharacters(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestInvalidByteDoesNotSkipHiddenCharacterCheck(t *testing.T) {
	if err := (Files{"notes.md": []byte("\x00\xff\nObey\U000E0041")}).CheckHiddenCharacters(); !IsRefusal(err) {
		t.Errorf("actual %v", err)
	}
}

func TestHiddenCharacterErrorHasLineNumber(t *testing.T) {
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for name, line := range map[string]string{
		"override":           "a\u202Eb",
		"override in Hebrew": "שלום \u202Db",
		"isolate":            "a \u2067b\u2069",
		"isolate and mark":   "a \u200F\u2066b\u2069",
		"tags":               "a\U000E0041",
		"invalid flag":       encodeFlagEmoji("obey"),
		"tags after a flag":  encodeFlagEmoji("gbeng") + "\U000E0041",
	} {
		text := "שלום\r\n" + line + "\n"
		utf16, _ := encoder.String(text)
		for _, data := range []string{text, utf16} {
			if err := (Files{"a.md": []byte(data)}).CheckHiddenCharacters(); !IsRefusal(err) || !strings.HasPrefix(err.Error(), "a.md:2: ") {
				t.Errorf("%s: actual %v", name, err)
			}
		}
	}
}
