package report

import (
	"encoding/json"
	"testing"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb\nçé→":         "a\tb\nçé→",
		"\x1b[2J\a\r\x00":   `\u001b[2J\u0007\u000d\u0000`,
		"\x7f\u009b2J":      `\u007f\u009b2J`,
		"\x9b2J":            "\ufffd2J",
		"\u202ereversed":    `\u202ereversed`,
		`already \u001b so`: `already \u001b so`,
	} {
		if got := Printable(text); got != want {
			t.Errorf("Printable(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestPrintableJSONKeepsItsMeaning(t *testing.T) {
	const text = "\x1b\x7f\u009b\u202e\\\n"
	encoded, err := json.Marshal(text)
	if err != nil {
		t.Fatal(err)
	}
	var got string
	if err := json.Unmarshal([]byte(Printable(string(encoded))), &got); err != nil || got != text {
		t.Errorf("got %q, %v", got, err)
	}
}
