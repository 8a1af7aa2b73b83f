package report

import (
	"fmt"
	"slices"
	"strings"
)

// The severities.
const (
	Error   = "error"
	Warning = "warning"
)

// The codes that more than the checks give.
const (
	NotExamined    = "not-examined"    // something could not be seen
	SettingsUnused = "settings-unused" // what a template says to Headcount has no effect
)

// Finding is something to know before deploying.
type Finding struct {
	Subject                 string // empty for a finding about no one service
	Severity, Code, Message string
	Accepted                bool   // it is printed, and stops nothing
	Summary                 string // of a standing risk: what to say of several services at once
}

// folded returns the report with each standing risk as one finding, of all the services that have it.
func (r Report) folded() Report {
	var findings []Finding
	for _, f := range r.Findings {
		i := slices.IndexFunc(findings, func(other Finding) bool { return other.Summary == f.Summary && other.status() == f.status() })
		if f.Summary == "" || i < 0 {
			findings = append(findings, f)
			continue
		}
		findings[i].Subject += ", " + f.Subject
		findings[i].Message = f.Summary
	}
	r.Findings = findings
	return r
}

func (f Finding) isError() bool { return f.Severity == Error && !f.Accepted }

// status is the finding's severity, unless it is accepted.
func (f Finding) status() string {
	if f.Accepted {
		return "accepted"
	}
	return f.Severity
}

// Policy says which findings stop a deploy.
type Policy struct {
	Ignore []string // each is CODE, or CODE:SERVICE with the service's path or construct path
	Strict bool     // a warning stops it too
}

// Check returns an error if the policy ignores a finding that is not among the codes.
func (p Policy) Check(codes []string) error {
	for _, ignored := range p.Ignore {
		code, service, hasService := strings.Cut(ignored, ":")
		if !slices.Contains(codes, code) {
			return fmt.Errorf("no finding is called %s; the codes are %s", code, strings.Join(codes, ", "))
		}
		if hasService && service == "" {
			return fmt.Errorf("%s names no service; write it as %sWeb, or as %s", ignored, ignored, code)
		}
	}
	return nil
}

// Ignores reports whether a finding is to be dropped. names are those by which its service goes, if it has one.
func (p Policy) Ignores(code string, names ...string) bool {
	isNamed := func(name string) bool { return name != "" && slices.Contains(p.Ignore, code+":"+name) }
	return slices.Contains(p.Ignore, code) || slices.ContainsFunc(names, isNamed)
}

// Fails reports whether any of the findings, from which the ignored ones have been dropped, stops the deploy.
func (p Policy) Fails(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.isError() || (p.Strict && !f.Accepted) })
}

// tally counts the findings, as in "1 error, 2 warnings".
func (r Report) tally() string {
	counts := map[string]int{}
	for _, f := range r.Findings {
		counts[f.status()]++
	}
	tally := Plural(counts[Error], "error") + ", " + Plural(counts[Warning], "warning")
	if counts["accepted"] > 0 {
		tally += fmt.Sprintf(", %d accepted", counts["accepted"])
	}
	return tally
}

func (r Report) verdict(o Policy) string {
	switch {
	case o.Fails(r.Findings):
		return "Headcount: failed with " + r.tally()
	case len(r.Findings) > 0:
		return "Headcount: passed with " + r.tally()
	case len(o.Ignore) > 0:
		return "Headcount: passed, with some findings ignored"
	}
	return "Headcount: passed. " + r.AllClear
}
