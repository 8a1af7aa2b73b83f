package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/report"
)

// Table returns the audit for people to read.
func (r Report) Table() report.Report {
	where := r.naming()
	table := report.Report{
		Columns:  append(where.cells("Account", "Region"), "Stack", "Service", "Wiring", "Range", "Live", "After", "Replaced"),
		AllClear: "The next deploy would shrink no service",
	}
	for _, s := range r.Services {
		place := append(where.cells(s.Account, s.Region), s.Stack, cmp.Or(s.ConstructPath, s.Path()))
		table.Findings = append(table.Findings, report.About(s.Findings, place...)...)
		table.Rows = append(table.Rows, report.Row{
			Cells: append(place, s.Wiring, rangeText(s), report.Count(s.LiveCount, "-"), report.Count(s.CountAfter, "?"), report.Count(s.ReplacementCount, "?")),
			Quiet: len(s.Findings) == 0 && s.Loss() == 0,
		})
	}
	for _, f := range r.Findings {
		f.Subject = strings.TrimSpace(where.name(f.Account, f.Region) + " " + f.Stack)
		table.Findings = append(table.Findings, f)
	}
	table.Closing = []string{r.totals()}
	for _, region := range r.Regions {
		place := where.name(region.Account, region.Name)
		table.Closing = append(table.Closing, fmt.Sprintf("Provider in %s: %s. Gate: %s.", place, providerText(region.Provider), region.Gate))
	}
	return table
}

// naming says which of account and region it takes to tell an audit's rows apart.
type naming struct{ byAccount, byRegion bool }

func (r Report) naming() naming {
	accounts := map[string]bool{}
	regions := map[string]bool{}
	for _, region := range r.Regions {
		accounts[region.Account] = true
		regions[region.Name] = true
	}
	delete(accounts, "")
	// A finding about no region is about a profile that could not be used, which may be another account's.
	missesProfile := slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Region == "" })
	return naming{byAccount: len(accounts) > 1 || missesProfile, byRegion: len(regions) > 1}
}

// cells leaves out a region that is the only one, since the last line names it.
func (n naming) cells(account, region string) []string {
	var cells []string
	if n.byAccount {
		cells = append(cells, account)
	}
	if n.byRegion {
		cells = append(cells, region)
	}
	return cells
}

func (n naming) name(account, region string) string {
	if n.byAccount {
		return account + " " + region
	}
	return region
}

func rangeText(s Service) string {
	if s.MinCapacity == nil && s.MaxCapacity == nil {
		return "-"
	}
	return report.Count(s.MinCapacity, "?") + "-" + report.Count(s.MaxCapacity, "?")
}

func (r Report) totals() string {
	var shrinking, lost, unknown, others int
	for _, s := range r.Services {
		if s.Loss() > 0 {
			shrinking++
			lost += s.Loss()
		}
		if s.CountAfter == nil {
			unknown++
		}
	}
	for _, region := range r.Regions {
		others += len(region.OtherServices)
	}

	text := fmt.Sprintf("The next deploy would shrink %d of %s", shrinking, report.Plural(len(r.Services), "service"))
	if len(r.Services) == 0 {
		text = "Found no service to forecast"
	}
	if lost > 0 {
		text += ", by " + report.Plural(lost, "task")
	}
	text += "."
	if unknown > 0 {
		text += fmt.Sprintf(" For %s, the count cannot be foreseen.", report.Plural(unknown, "service"))
	}
	if r.gaps > 0 {
		// The other services may be in the stacks that were not read.
		return text + fmt.Sprintf(" The audit is incomplete, with %s.", report.Plural(r.gaps, "gap"))
	}
	if others > 0 {
		text += fmt.Sprintf(" Left out: %s that no stack owns.", report.Plural(others, "service"))
	}
	return text
}

func providerText(p Provider) string {
	switch p.State {
	case Unknown:
		return "unknown; " + p.Reason
	case Missing:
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
