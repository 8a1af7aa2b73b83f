package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/headcount/headcount/pkg/plan"
)

var severityColours = map[string]string{"error": "\x1b[31m", "warning": "\x1b[33m"}

func planTable(p plan.Plan, inColour bool) string {
	if len(p.Services) == 0 {
		return "Neither the stack nor the template has an ECS service.\n"
	}
	var rows, findings strings.Builder
	table := tabwriter.NewWriter(&rows, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "SERVICE\tACTION\tLIVE\tAFTER\tWHY")
	for _, s := range p.Services {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", s.LogicalID, s.Action, countText(s.LiveCount, "-"), countText(s.CountAfter, "?"), s.Reason)
		for _, f := range s.Findings {
			label := f.Severity + " " + f.Code
			if inColour {
				label = severityColours[f.Severity] + label + "\x1b[0m"
			}
			fmt.Fprintf(&findings, "\n%s: %s\n  %s\n", s.LogicalID, label, f.Message)
		}
	}
	_ = table.Flush() // a Builder takes every write
	var out strings.Builder
	for row := range strings.Lines(rows.String()) {
		out.WriteString(strings.TrimRight(row, " \n") + "\n")
	}
	return out.String() + findings.String()
}

func countText(count *int, absent string) string {
	if count == nil {
		return absent
	}
	return fmt.Sprint(*count)
}
