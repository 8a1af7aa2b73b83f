package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
)

// Printable spells out every control character but the newline and the tab. The spelling is
// JSON's, so JSON keeps its meaning. A byte that is not UTF-8 becomes U+FFFD.
func Printable(text string) string {
	var out strings.Builder
	for _, character := range text {
		isLayout := character == '\n' || character == '\t'
		isControl := unicode.IsControl(character) || unicode.Is(unicode.Bidi_Control, character)
		if isControl && !isLayout {
			fmt.Fprintf(&out, `\u%04x`, character)
		} else {
			out.WriteRune(character)
		}
	}
	return out.String()
}

var layoutEscapes = strings.NewReplacer("\n", `\n`, "\t", `\t`)

// OneLine is Printable for text that must not break a row or start a line of its own.
func OneLine(text string) string {
	return layoutEscapes.Replace(Printable(text))
}

// JSON returns a result as it is printed for programs.
func JSON[T any](value T) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return Printable(text.String()), err
}
