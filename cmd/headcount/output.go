package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Names and messages come from templates and from AWS, and a terminal obeys the control
// characters in them. So every command prints through this file.

// show writes a result to standard output.
func show(text string) error {
	return writeResult(printable(text))
}

// showVerbatim writes a template or a diff. A pipe or a file gets it byte for byte.
func showVerbatim(text string) error {
	if isTerminal(os.Stdout) {
		return show(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	return writeResult(text)
}

func showJSON[T any](value T) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return show(text.String())
}

// writeResult is for text that is known to be safe.
func writeResult(text string) error {
	clearProgress()
	_, err := io.WriteString(os.Stdout, text)
	return err
}

// say writes a line that is no result to standard error.
func say(format string, args ...any) {
	clearProgress()
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf(format, args...)))
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd()))
}

// printable spells out every control character but the newline and the tab. The spelling is
// JSON's, so JSON keeps its meaning. A byte that is not UTF-8 becomes U+FFFD.
func printable(text string) string {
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

// oneLine is printable for text that must not break a row or start a line of its own.
func oneLine(text string) string {
	return layoutEscapes.Replace(printable(text))
}
