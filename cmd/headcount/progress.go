package main

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/headcount/headcount/pkg/report"
)

// progressLine is the last line of the terminal, which each report of progress overwrites.
var progressLine struct {
	sync.Mutex
	width int
}

// progress reports on long work, if standard error is a terminal. Any other output erases
// the report. It may be called from any goroutine.
func progress(format string, args ...any) {
	columns, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil {
		return
	}
	text := []rune(report.OneLine(fmt.Sprintf(format, args...)))
	if columns > 0 && len(text) >= columns {
		text = text[:columns-1] // a line that wraps cannot be overwritten
	}

	progressLine.Lock()
	defer progressLine.Unlock()
	fmt.Fprintf(os.Stderr, "\r%-*s", progressLine.width, string(text))
	progressLine.width = len(text)
}

func clearProgress() {
	progressLine.Lock()
	defer progressLine.Unlock()
	if progressLine.width > 0 {
		fmt.Fprintf(os.Stderr, "\r%s\r", strings.Repeat(" ", progressLine.width))
		progressLine.width = 0
	}
}
