package rehearse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/report"
)

const summaryLegend = `Each autoscaled service was scaled out in a model of AWS, and then deployed in several ways.
Its line gives the worst loss of tasks. For every deploy, pass --service NAME or --tables.
`

// Summary returns the report with one line for each service.
func (r *Report) Summary() string {
	table := report.Report{Columns: []string{"Service", "Scaling", AsWritten, WithHeadcount}}
	for _, s := range r.Services {
		table.Rows = append(table.Rows, report.Row{Cells: s.summary()})
	}
	table.Closing = skippedLines(r.Skipped)
	return table.Text() + "\n" + summaryLegend + "\n" + strings.Join(r.Conclusion, "\n") + "\n"
}

func skippedLines(reasons []string) []string {
	const mostLines = 3
	var lines []string
	for _, reason := range reasons {
		lines = append(lines, "Not rehearsed: "+reason+".")
	}
	if len(lines) <= mostLines {
		return lines
	}
	shown := mostLines - 1
	return append(lines[:shown], fmt.Sprintf("Not rehearsed: %d more, which --tables lists.", len(lines)-shown))
}

func (s Service) summary() []string {
	switch {
	case s.Verdict == CannotTell:
		return []string{s.name, "?", "cannot tell", "cannot tell"}
	case s.Verdict == NotScaled:
		return []string{s.name, "none", "-", "-"}
	case s.Scaling == nil:
		return []string{s.name, "none", "fails", "-"}
	}
	scaling := fmt.Sprintf("%d-%d", s.Scaling.Min, s.Scaling.Max)
	if s.Verdict == NoRoom {
		return []string{s.name, scaling, "no room to scale", "-"}
	}
	return []string{s.name, scaling, s.worst(AsWritten), s.worst(WithHeadcount)}
}

// worst describes a column by one result. A lasting loss counts before a failure, and that before a dip.
func (s Service) worst(wiring string) string {
	column := s.Results.Column(wiring)
	switch {
	case column.has(isLoss):
		r := column.lowest(isLoss)
		return fmt.Sprintf("%d to %d (%s)", s.peak, *r.Lowest, r.Step)
	case column.has(isFailure):
		return fmt.Sprintf("fails (%s)", column.only(isFailure)[0].Step)
	case column.has(isDip):
		r := column.lowest(isDip)
		return fmt.Sprintf("%d to %d for %s (%s)", *r.Count, *r.Lowest, r.dip(), r.Step)
	}
	return "no loss"
}

func (all Results) lowest(is func(Result) bool) Result {
	return slices.MinFunc(all.only(is), func(a, b Result) int { return cmp.Compare(*a.Lowest, *b.Lowest) })
}
