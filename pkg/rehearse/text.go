package rehearse

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
)

const legend = `! marks a loss of tasks. Brackets give the lowest count on the way. The count edit doubles
DesiredCount on a new service, and every other deploy starts from the scaled-out service.
Where AWS's behaviour is unknown, this model takes the worse case.
`

// String returns the report as tables.
func (r *Report) String() string {
	var out strings.Builder
	var problems footnotes
	for _, service := range r.Services {
		service.writeTable(&out, &problems)
		for _, note := range service.Notes {
			fmt.Fprintf(&out, "%s: %s\n", service.name, note)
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
	out.WriteString("\n" + strings.Join(r.Conclusion, "\n") + "\n")
	return out.String()
}

func (s Service) writeTable(out *strings.Builder, problems *footnotes) {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	heading := []string{s.name}
	for _, c := range columns {
		heading = append(heading, c.name)
	}
	_, _ = fmt.Fprintln(table, strings.Join(heading, "\t"))
	for row := range slices.Chunk(s.Results, len(columns)) {
		texts := []string{row[0].Step}
		for _, result := range row {
			texts = append(texts, result.text(problems))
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

func (r Result) text(problems *footnotes) string {
	switch {
	case isFailure(r):
		return fmt.Sprintf("fails [%d]", problems.number(r.Problem))
	case r.Count == nil:
		return "-"
	case r.Lost:
		return r.counts() + " !"
	case r.Asked != 0 && *r.Count != r.Asked:
		return fmt.Sprintf("%d, not %d", *r.Count, r.Asked)
	}
	return r.counts()
}

func (r Result) counts() string {
	switch {
	case isDip(r):
		return fmt.Sprintf("%d (%d for %s)", *r.Count, *r.Lowest, r.dip())
	case *r.Lowest < *r.Count && !isLossInUpdate(r):
		return fmt.Sprintf("%d (%d)", *r.Count, *r.Lowest)
	}
	return fmt.Sprint(*r.Count)
}

func (r Result) dip() string { return fmt.Sprintf("%.0f s", math.Ceil(r.DipSeconds)) }
