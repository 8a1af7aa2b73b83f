package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// report is what plan and audit print for people. Any text in it may be a user's.
type report struct {
	heading  string
	columns  []string
	rows     []row
	findings []finding
	closing  []string // lines for the end
	allClear string   // the verdict where there is no finding
}

type row struct {
	cells []string
	quiet bool // the first to go where there is no room
}

type finding struct {
	subject                 string // empty for a finding about no one service
	severity, code, message string
}

func (f finding) isError() bool { return f.severity == "error" }

// reportOptions are the flags that plan and audit share.
type reportOptions struct {
	Ignore   []string `placeholder:"CODE" help:"Silence a finding. May be repeated."`
	Strict   bool     `help:"Exit with 2 on a warning too."`
	JSON     bool     `xor:"format" help:"Print JSON rather than a table."`
	Markdown bool     `xor:"format" help:"Print a pull-request comment rather than a table."`
}

func (o reportOptions) checkIgnored(codes []string) error {
	for _, code := range o.Ignore {
		if !slices.Contains(codes, code) {
			return fmt.Errorf("--ignore: no finding is called %s; the codes are %s", code, strings.Join(codes, ", "))
		}
	}
	return nil
}

// conclude prints a result in the chosen format, and returns errAttention if it fails the gate.
func conclude[T any](o reportOptions, result T, r report) error {
	var err error
	switch {
	case o.JSON:
		err = showJSON(result)
	case o.Markdown:
		err = show(r.markdown(o))
	case isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "":
		err = writeResult(r.text(inColour))
	default:
		err = show(r.text(uncoloured))
	}
	if err != nil {
		return err
	}
	if o.fails(r) {
		return errAttention
	}
	return nil
}

func (o reportOptions) fails(r report) bool {
	if o.Strict {
		return len(r.findings) > 0
	}
	return slices.ContainsFunc(r.findings, finding.isError)
}

// tally counts the findings, as in "1 error, 2 warnings".
func (r report) tally() string {
	errors := 0
	for _, f := range r.findings {
		if f.isError() {
			errors++
		}
	}
	return plural(errors, "error") + ", " + plural(len(r.findings)-errors, "warning")
}

func uncoloured(f finding) string { return f.severity + " " + f.code }

func inColour(f finding) string {
	const (
		red    = "\x1b[31m"
		yellow = "\x1b[33m"
		reset  = "\x1b[0m"
	)
	if f.isError() {
		return red + uncoloured(f) + reset
	}
	return yellow + uncoloured(f) + reset
}

// text has no control character but newlines and those that label adds.
func (r report) text(label func(finding) string) string {
	var paragraphs []string
	if r.heading != "" {
		paragraphs = append(paragraphs, oneLine(r.heading)+"\n")
	}
	if len(r.rows) > 0 {
		paragraphs = append(paragraphs, r.table())
	}
	for _, f := range r.findings {
		title := label(f)
		if f.subject != "" {
			title = oneLine(f.subject) + ": " + title
		}
		paragraphs = append(paragraphs, title+"\n  "+oneLine(f.message)+"\n")
	}
	if len(r.closing) > 0 {
		paragraphs = append(paragraphs, strings.Join(each(r.closing, oneLine), "\n")+"\n")
	}
	return strings.Join(paragraphs, "\n")
}

func (r report) table() string {
	var padded strings.Builder
	table := tabwriter.NewWriter(&padded, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.ToUpper(strings.Join(r.columns, "\t")))
	for _, row := range r.rows {
		_, _ = fmt.Fprintln(table, strings.Join(each(row.cells, oneLine), "\t"))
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

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func countText(count *int, absent string) string {
	if count == nil {
		return absent
	}
	return strconv.Itoa(*count)
}
