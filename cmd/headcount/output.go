package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/headcount/headcount/pkg/report"
)

// Names and messages come from templates and from AWS, and a terminal obeys the control
// characters in them. So every command prints through this file.

// show writes a result to standard output.
func show(text string) error {
	return writeResult(report.Printable(text))
}

// showVerbatim writes a template or a diff. A pipe or a file gets it byte for byte.
func showVerbatim(text string) error {
	if isTerminal(os.Stdout) {
		return show(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	return writeResult(text)
}

func showJSON[T any](value T) error {
	text, err := report.JSON(value)
	if err != nil {
		return err
	}
	return writeResult(text)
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
	fmt.Fprintln(os.Stderr, report.Printable(fmt.Sprintf(format, args...)))
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd()))
}
