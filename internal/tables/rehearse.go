package tables

import (
	"fmt"
	"strings"

	"github.com/headcount/headcount/internal/rehearsal"
	"github.com/headcount/headcount/internal/sealed"
	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/pkg/report"
)

const summaryLegend = `Each autoscaled service was scaled out in a model of AWS, and then deployed in several ways.
Its line gives the worst loss of tasks, as written and with Headcount's recommended settings.
For the table of every deploy, pass --service NAME or --tables.
`

// Summary returns a rehearsal with one line for each service.
func Summary(r *rehearse.Report) string {
	table := report.Report{Columns: []string{"Service", "Scaling", "As written", "Recommended"}}
	for _, s := range r.Services {
		table.Rows = append(table.Rows, report.Row{Cells: summaryCells(sealed.Get(s))})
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

func summaryCells(a rehearsal.Assessment) []string {
	switch {
	case a.Verdict == rehearsal.CannotTell:
		return []string{a.Name, "?", "cannot tell", "cannot tell"}
	case a.Verdict == rehearsal.NotScaled:
		return []string{a.Name, "none", "-", "-"}
	case a.Range == nil:
		return []string{a.Name, "none", "fails", "-"}
	}
	scaling := fmt.Sprintf("%d-%d", a.Range.Min, a.Range.Max)
	if a.Verdict == rehearsal.NoRoom {
		return []string{a.Name, scaling, "no room to scale", "-"}
	}
	return []string{a.Name, scaling, a.AsWritten, a.Recommended}
}

// RehearsalJSON is what rehearse --json prints for one stack.
type RehearsalJSON struct {
	Stack      string             `json:"stack,omitempty"` // in a CDK app
	Services   []rehearsedService `json:"services"`
	Skipped    []string           `json:"skipped"`
	Conclusion []string           `json:"conclusion"`
}

// AppRehearsalJSON is what rehearse --json prints for several stacks.
type AppRehearsalJSON struct {
	Stacks     []RehearsalJSON `json:"stacks"`
	Conclusion []string        `json:"conclusion"`
}

type rehearsedService struct {
	NestedStack         string            `json:"nestedStack,omitempty"`
	LogicalID           string            `json:"logicalId"`
	ConstructPath       string            `json:"constructPath,omitempty"`
	Scaling             *rehearsal.Range  `json:"scaling"`
	Verdict             rehearsal.Verdict `json:"verdict"`
	AtRisk              bool              `json:"atRisk"`
	Guesses             []string          `json:"guesses"`
	RecommendedSettings []string          `json:"recommendedSettings"`
	Notes               []string          `json:"notes"`
	Results             []stepResult      `json:"results"`
}

// stepResult is a cell. One that failed or was left out has no counts.
type stepResult struct {
	Step       string  `json:"step"`
	Wiring     string  `json:"wiring"`
	Count      *int    `json:"count"`
	Lowest     *int    `json:"lowest"`
	Lost       bool    `json:"lost"`
	DipSeconds float64 `json:"dipSeconds,omitempty"`
	Asked      int     `json:"asked,omitempty"`
	Problem    string  `json:"problem,omitempty"`
}

// NewRehearsalJSON returns the JSON of a rehearsal. stack is "" for a plain template.
func NewRehearsalJSON(stack string, r *rehearse.Report) RehearsalJSON {
	out := RehearsalJSON{Stack: stack, Skipped: neverNil(r.Skipped), Conclusion: r.Conclusion}
	for _, s := range r.Services {
		assessed := sealed.Get(s)
		out.Services = append(out.Services, rehearsedService{
			NestedStack:         s.NestedStack,
			LogicalID:           s.LogicalID,
			ConstructPath:       assessed.ConstructPath,
			Scaling:             assessed.Range,
			Verdict:             assessed.Verdict,
			AtRisk:              assessed.Verdict.AtRisk(),
			Guesses:             neverNil(assessed.Guesses),
			RecommendedSettings: assessed.Settings,
			Notes:               neverNil(s.Notes),
			Results:             stepResults(r, s),
		})
	}
	return out
}

func stepResults(r *rehearse.Report, s rehearse.Service) []stepResult {
	var results []stepResult
	for row, step := range r.Steps {
		for column, c := range s.Cells[row] {
			result := stepResult{Step: step, Wiring: r.Wirings[column], Lost: c.Lost || c.Shrunk, DipSeconds: c.Dip.Seconds(), Asked: c.Asked, Problem: c.Problem}
			if c.Problem == "" && !c.Omitted {
				result.Count = new(c.Count)
				result.Lowest = new(c.Lowest)
			}
			results = append(results, result)
		}
	}
	return results
}

func neverNil(texts []string) []string { return append([]string{}, texts...) }
