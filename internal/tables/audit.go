package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/internal/sealed"
	"github.com/headcount/headcount/pkg/audit"
	"github.com/headcount/headcount/pkg/report"
)

// Gaps counts the things that an audit did not examine.
func Gaps(result audit.Report) int {
	gaps := 0
	for _, f := range result.Findings {
		if f.Code == audit.NotExamined {
			gaps++
		}
	}
	return gaps
}

// Audit returns the report on an audit. It is told how many things were not examined, so that --ignore cannot hide that.
func Audit(result audit.Report, gaps int) report.Report {
	where := placesOf(result)
	r := report.Report{
		Columns:  append(where.cells("Account", "Region"), "Stack", "Service", "Wiring", "Range", "Live", "After", "Replaced"),
		AllClear: "The next deploy would shrink no service",
	}
	addFinding := func(f audit.Finding, place ...string) {
		subject := strings.TrimSpace(strings.Join(place, " "))
		r.Findings = append(r.Findings, report.Finding{Subject: subject, Severity: f.Severity, Code: f.Code, Message: f.Message, Accepted: f.Accepted, Summary: f.Summary})
	}

	for _, s := range result.Services {
		place := append(where.cells(s.Account, s.Region), s.Stack, cmp.Or(sealed.Get(s), s.Path()))
		for _, f := range s.Findings {
			addFinding(f, place...)
		}
		r.Rows = append(r.Rows, report.Row{
			Cells: append(place, s.Wiring, rangeText(s), countText(s.LiveCount, "-"), countText(s.CountAfter, "?"), countText(s.ReplacementCount, "?")),
			Quiet: len(s.Findings) == 0 && s.Loss() == 0,
		})
	}
	for _, f := range result.Findings {
		addFinding(f, where.name(f.Account, f.Region), f.Stack)
	}
	r.Closing = []string{totals(result, gaps)}
	for _, region := range result.Regions {
		place := where.name(region.Account, region.Name)
		r.Closing = append(r.Closing, fmt.Sprintf("Provider in %s: %s. Gate: %s.", place, providerText(region.Provider), sealed.Get(region)))
	}
	return r
}

// places says which of account and region it takes to tell an audit's rows apart.
type places struct{ byAccount, byRegion bool }

func placesOf(result audit.Report) places {
	accounts := map[string]bool{}
	regions := map[string]bool{}
	for _, region := range result.Regions {
		accounts[region.Account] = true
		regions[region.Name] = true
	}
	delete(accounts, "")
	// A finding about no region is about a profile that could not be used, which may be another account's.
	missesProfile := slices.ContainsFunc(result.Findings, func(f audit.Finding) bool { return f.Region == "" })
	return places{byAccount: len(accounts) > 1 || missesProfile, byRegion: len(regions) > 1}
}

// cells leaves out a region that is the only one, since the last line names it.
func (p places) cells(account, region string) []string {
	var cells []string
	if p.byAccount {
		cells = append(cells, account)
	}
	if p.byRegion {
		cells = append(cells, region)
	}
	return cells
}

func (p places) name(account, region string) string {
	if p.byAccount {
		return account + " " + region
	}
	return region
}

func rangeText(s audit.Service) string {
	if s.MinCapacity == nil && s.MaxCapacity == nil {
		return "-"
	}
	return countText(s.MinCapacity, "?") + "-" + countText(s.MaxCapacity, "?")
}

func totals(result audit.Report, gaps int) string {
	var shrinking, lost, unknown, others int
	for _, s := range result.Services {
		if s.Loss() > 0 {
			shrinking++
			lost += s.Loss()
		}
		if s.CountAfter == nil {
			unknown++
		}
	}
	for _, region := range result.Regions {
		others += len(region.OtherServices)
	}

	text := fmt.Sprintf("The next deploy would shrink %d of %s", shrinking, report.Plural(len(result.Services), "service"))
	if len(result.Services) == 0 {
		text = "Found no service to forecast"
	}
	if lost > 0 {
		text += ", by " + report.Plural(lost, "task")
	}
	text += "."
	if unknown > 0 {
		text += fmt.Sprintf(" For %s, the count cannot be foreseen.", report.Plural(unknown, "service"))
	}
	if gaps > 0 {
		// The other services may be in the stacks that were not read.
		return text + fmt.Sprintf(" The audit is incomplete, with %s.", report.Plural(gaps, "gap"))
	}
	if others > 0 {
		text += fmt.Sprintf(" Left out: %s that no stack owns.", report.Plural(others, "service"))
	}
	return text
}

func providerText(p audit.Provider) string {
	switch p.State {
	case audit.Unknown:
		return "unknown; " + p.Reason
	case audit.Missing:
		if p.Wired > 0 {
			return "missing, with " + report.Plural(p.Wired, "wired service")
		}
		return "missing"
	}

	facts := []string{"installed, version unknown"}
	if p.Version != "" {
		facts = []string{"installed, version " + p.Version}
	}
	if p.ShutOut > 0 {
		facts = append(facts, fmt.Sprintf("Clusters (%s) shuts out %s", strings.Join(p.Clusters, ","), report.Plural(p.ShutOut, "wired service")))
	}
	if p.ReadOnly {
		facts = append(facts, "ReadOnly stops it from restoring or raising a count")
	}
	return strings.Join(facts, "; ")
}
