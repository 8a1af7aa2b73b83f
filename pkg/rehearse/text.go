package rehearse

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
)

const legend = `Each deploy starts from the scaled-out service. ! marks a running service that lost tasks,
and brackets give the lowest count on the way. This is a model of AWS, not AWS: where its
behaviour is unknown, the model takes the worse case unless --assume says otherwise.
`

// String returns the report as tables.
func (r *Report) String() string {
	var out strings.Builder
	var problems []string
	for _, service := range r.Services {
		table := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
		_, _ = fmt.Fprintln(table, service.LogicalID+"\t"+strings.Join(r.Wirings, "\t"))
		for row, step := range r.Steps {
			for _, cell := range service.Cells[row] {
				if cell.Problem != "" && !slices.Contains(problems, cell.Problem) {
					problems = append(problems, cell.Problem)
				}
				step += "\t" + cell.text(slices.Index(problems, cell.Problem)+1)
			}
			_, _ = fmt.Fprintln(table, step)
		}
		_ = table.Flush() // a Builder takes every write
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
	return out.String() + legend
}

func (c Cell) text(footnote int) string {
	switch {
	case c.Problem != "":
		return fmt.Sprintf("fails [%d]", footnote)
	case c.Lost:
		return fmt.Sprintf("%d !", c.Count)
	case c.Dip > 0:
		return fmt.Sprintf("%d (%d for %.0f s)", c.Count, c.Lowest, math.Ceil(c.Dip.Seconds()))
	case c.Lowest < c.Count:
		return fmt.Sprintf("%d (%d)", c.Count, c.Lowest)
	}
	return fmt.Sprint(c.Count)
}
