package rehearse

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

var legend = `! marks a loss of tasks. Brackets give the lowest count on the way. The count edit raises
DesiredCount on a new service; Headcount applies that only with OnCountEdit: Apply. Every
other deploy starts from the scaled-out service. This is a model: where AWS's behaviour is
unknown, it takes the worse case unless --assume says otherwise.
The recommended settings are ` + strings.Join(recommendedSettings(false), " and ") + ".\n"

// String returns the report as tables.
func (r *Report) String() string {
	var out strings.Builder
	var problems footnotes
	for _, service := range r.Services {
		r.writeTable(&out, service, &problems)
		for _, note := range service.Notes {
			fmt.Fprintf(&out, "%s: %s\n", service.name(), note)
		}
		out.WriteString("\n")
	}
	for i, problem := range problems {
		fmt.Fprintf(&out, "[%d] %s\n", i+1, problem)
	}
	for _, reason := range r.Skipped {
		fmt.Fprintf(&out, "Not rehearsed: %s.\n", reason)
	}
	if len(problems)+len(r.Skipped) > 0 {
		out.WriteString("\n")
	}
	out.WriteString(legend)
	if len(r.Conclusion) > 0 {
		out.WriteString("\n" + strings.Join(r.Conclusion, "\n") + "\n")
	}
	return out.String()
}

func (r *Report) writeTable(out *strings.Builder, service Service, problems *footnotes) {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, service.name()+"\t"+strings.Join(r.Wirings, "\t"))
	for row, step := range r.Steps {
		texts := []string{step}
		for _, cell := range service.Cells[row] {
			texts = append(texts, cell.text(problems))
		}
		_, _ = fmt.Fprintln(table, strings.Join(texts, "\t"))
	}
	_ = table.Flush() // a Builder takes every write
}

type footnotes []string

// number returns the number of a footnote, which it adds if it is new.
func (f *footnotes) number(text string) int {
	if !slices.Contains(*f, text) {
		*f = append(*f, text)
	}
	return slices.Index(*f, text) + 1
}

func (c Cell) text(problems *footnotes) string {
	switch {
	case c.Problem != "":
		return fmt.Sprintf("fails [%d]", problems.number(c.Problem))
	case c.Omitted:
		return "-"
	case isMarked(c):
		return c.counts() + " !"
	case c.Asked != 0 && c.Count != c.Asked:
		return fmt.Sprintf("%d, not %d", c.Count, c.Asked)
	}
	return c.counts()
}

func (c Cell) counts() string {
	switch {
	case c.Dip > 0:
		return fmt.Sprintf("%d (%d for %s)", c.Count, c.Lowest, seconds(c.Dip))
	case c.Lowest < c.Count && !c.Lost:
		return fmt.Sprintf("%d (%d)", c.Count, c.Lowest)
	}
	return fmt.Sprint(c.Count)
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.0f s", math.Ceil(d.Seconds())) }
