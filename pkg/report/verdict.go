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
	NewStack       = "new-stack"       // the stack does not exist yet
	NotExamined    = "not-examined"    // something could not be seen
	SettingsUnused = "settings-unused" // what a template says to Headcount has no effect
)

// Finding is something to know before deploying.
type Finding struct {
	Code     string `json:"code"`
	Severity string `json:"severity"`
	Message  string `json:"message"` // the problem, and its remedy
	// Accepted says that a template's Metadata.HeadcountAccept accepts it, or that nothing can avoid it.
	Accepted bool `json:"accepted,omitempty"`
	// Summary is set for a standing risk. It is what a report says, once, of all the services that have it.
	Summary string `json:"summary,omitempty"`
	// Account, Region and Stack say where an audit's finding about no one service applies, as far as that is known.
	Account string `json:"account,omitempty"`
	Region  string `json:"region,omitempty"`
	Stack   string `json:"stack,omitempty"`
	// Subject is what a report prints before it. In JSON, its place says that.
	Subject string `json:"-"`
	// Steps is the remedy as values, where it is an edit of the templates.
	Steps []Step `json:"-"`
}

// About returns copies of the findings, with the names as their subject.
func About(findings []Finding, names ...string) []Finding {
	named := slices.Clone(findings)
	for i := range named {
		named[i].Subject = strings.TrimSpace(strings.Join(names, " "))
	}
	return named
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
	Ignore []string // CODE, or CODE:NAME with a service's path or construct path, or a stack's name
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

// Keep returns the findings that are not ignored, and never nil. names are those of their service,
// or for findings about no one service, that of their stack.
func (p Policy) Keep(findings []Finding, names ...string) []Finding {
	kept := []Finding{}
	for _, f := range findings {
		isNamed := func(name string) bool { return slices.Contains(p.Ignore, f.Code+":"+name) }
		isIgnored := slices.Contains(p.Ignore, f.Code) || isNamed(f.Stack) || slices.ContainsFunc(names, isNamed)
		if !isIgnored {
			kept = append(kept, f)
		}
	}
	return kept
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
