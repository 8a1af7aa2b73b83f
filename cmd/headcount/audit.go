package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/headcount/headcount/pkg/audit"
)

type auditCommand struct {
	Region  []string `placeholder:"REGION" help:"A region to audit. May be repeated."`
	Stack   []string `placeholder:"PATTERN" sep:"none" help:"Only the root stacks whose names match, as in 'prod-*'. May be repeated."`
	Profile string   `help:"The AWS profile."`
	reportOptions
}

func (c *auditCommand) Run() error {
	if err := c.checkIgnored(audit.Codes()); err != nil {
		return err
	}
	firstRegion := ""
	if len(c.Region) > 0 {
		firstRegion = c.Region[0]
	}
	return untilInterrupted(func(ctx context.Context) error {
		config, err := loadAWS(ctx, c.Profile, firstRegion)
		if err != nil {
			return err
		}
		// Without this, every region would be a finding with the same cause.
		if _, err := config.Credentials.Retrieve(ctx); err != nil {
			return fmt.Errorf("cannot get AWS credentials; sign in, or pass --profile: %w", err)
		}
		result, err := audit.Run(ctx, config, audit.Options{
			Regions:  c.Region,
			Stacks:   c.Stack,
			Progress: func(text string) { progress("%s", text) },
		})
		if err != nil {
			return err
		}
		gaps := countGaps(result)
		result.Ignore(c.Ignore...)
		return conclude(c.reportOptions, result, auditReport(result, gaps))
	})
}

func countGaps(result audit.Report) int {
	gaps := 0
	for _, f := range result.Findings {
		if f.Code == audit.NotExamined {
			gaps++
		}
	}
	return gaps
}

// auditReport is told how many things were not examined, so that --ignore cannot hide that.
func auditReport(result audit.Report, gaps int) report {
	r := report{
		columns:  []string{"Region", "Stack", "Service", "Wiring", "Range", "Live", "After"},
		allClear: "The next deploy would shrink no service",
	}
	// With one region, the last line names it.
	skipped := 0
	if len(result.Regions) == 1 {
		skipped = 1
	}
	r.columns = r.columns[skipped:]
	addFinding := func(f audit.Finding, place ...string) {
		subject := strings.TrimSpace(strings.Join(place, " "))
		r.findings = append(r.findings, finding{subject: subject, severity: f.Severity, code: f.Code, message: f.Message})
	}

	for _, s := range result.Services {
		place := []string{s.Region, s.Stack, s.Path()}[skipped:]
		for _, f := range s.Findings {
			addFinding(f, place...)
		}
		r.rows = append(r.rows, row{
			cells: append(place, s.Wiring, rangeText(s), countText(s.LiveCount, "-"), countText(s.CountAfter, "?")),
			quiet: len(s.Findings) == 0 && s.Loss() == 0,
		})
	}
	for _, f := range result.Findings {
		addFinding(f, f.Region, f.Stack)
	}
	r.closing = []string{totals(result, gaps)}
	for _, region := range result.Regions {
		r.closing = append(r.closing, "Provider in "+region.Name+": "+providerText(region.Provider)+".")
	}
	return r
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

	text := fmt.Sprintf("The next deploy would shrink %d of %s", shrinking, plural(len(result.Services), "service"))
	if len(result.Services) == 0 {
		text = "Found no service to forecast"
	}
	if lost > 0 {
		text += ", by " + plural(lost, "task")
	}
	text += "."
	if unknown > 0 {
		text += fmt.Sprintf(" For %s, the count cannot be foreseen.", plural(unknown, "service"))
	}
	if gaps > 0 {
		// The other services may be in the stacks that were not read.
		return text + fmt.Sprintf(" The audit is incomplete, with %s.", plural(gaps, "gap"))
	}
	if others > 0 {
		text += fmt.Sprintf(" Left out: %s that no stack owns.", plural(others, "service"))
	}
	return text
}

func providerText(p audit.Provider) string {
	switch p.State {
	case audit.Unknown:
		return "unknown; " + p.Reason
	case audit.Missing:
		if p.Wired > 0 {
			return "missing, with " + plural(p.Wired, "wired service")
		}
		return "missing"
	}

	facts := []string{"installed, version unknown"}
	if p.Version != "" {
		facts = []string{"installed, version " + p.Version}
	}
	if p.ShutOut > 0 {
		facts = append(facts, fmt.Sprintf("Clusters (%s) shuts out %s", strings.Join(p.Clusters, ","), plural(p.ShutOut, "wired service")))
	}
	if p.ReadOnly {
		facts = append(facts, "ReadOnly stops it from restoring or raising a count")
	}
	return strings.Join(facts, "; ")
}
