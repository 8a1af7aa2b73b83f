// Package report gives the verdict on a list of findings, and writes it as a table, as JSON or as
// Markdown.
package report

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Report is what plan and audit print for people. Any text in it may be a user's.
type Report struct {
	Heading  string
	Columns  []string
	Rows     []Row
	Findings []Finding
	Closing  []string // lines for the end
	AllClear string   // the verdict where there is no finding
}

// Row is a line of the table.
type Row struct {
	Cells []string
	Quiet bool // the first to go where there is no room
}

// Text returns the report for a file or a pipe.
func (r Report) Text() string { return r.text(uncoloured) }

// ColouredText returns the report for a terminal.
func (r Report) ColouredText() string { return r.text(inColour) }

func uncoloured(f Finding) string { return f.status() + " " + f.Code }

func inColour(f Finding) string {
	const (
		red    = "\x1b[31m"
		yellow = "\x1b[33m"
		reset  = "\x1b[0m"
	)
	if f.Accepted {
		return uncoloured(f)
	}
	if f.isError() {
		return red + uncoloured(f) + reset
	}
	return yellow + uncoloured(f) + reset
}

// text has no control character but newlines and those that label adds.
func (r Report) text(label func(Finding) string) string {
	var paragraphs []string
	if r.Heading != "" {
		paragraphs = append(paragraphs, OneLine(r.Heading)+"\n")
	}
	if len(r.Rows) > 0 {
		paragraphs = append(paragraphs, r.table())
	}
	for _, f := range r.folded().Findings {
		title := label(f)
		if f.Subject != "" {
			title = OneLine(f.Subject) + ": " + title
		}
		paragraphs = append(paragraphs, title+"\n  "+OneLine(f.Message)+"\n")
	}
	if len(r.Closing) > 0 {
		paragraphs = append(paragraphs, strings.Join(each(r.Closing, OneLine), "\n")+"\n")
	}
	return strings.Join(paragraphs, "\n")
}

func (r Report) table() string {
	var padded strings.Builder
	table := tabwriter.NewWriter(&padded, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.ToUpper(strings.Join(r.Columns, "\t")))
	for _, row := range r.Rows {
		_, _ = fmt.Fprintln(table, strings.Join(each(row.Cells, OneLine), "\t"))
	}
	_ = table.Flush() // a Builder takes every write

	var trimmed strings.Builder
	for line := range strings.Lines(padded.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

func each(texts []string, change func(string) string) []string {
	changed := make([]string, len(texts))
	for i, text := range texts {
		changed[i] = change(text)
	}
	return changed
}

// Count returns a count for a cell, or absent if it is nil.
func Count(count *int, absent string) string {
	if count == nil {
		return absent
	}
	return strconv.Itoa(*count)
}

// Plural returns a count with its noun.
func Plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
