// Package audit finds every ECS service that a CloudFormation stack owns, and forecasts what
// the next deploy would do to its count. It needs no template, and only reads.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/headcount/headcount/pkg/awsclient/identity"
	"github.com/headcount/headcount/pkg/report"
)

// Options says what to audit. The zero value is every stack of each profile's region.
type Options struct {
	Regions []string
	// Stacks holds patterns for the names of root stacks, as path.Match takes them. Each must match one.
	Stacks []string
	// Progress is told what the audit is doing, from several goroutines. It may be nil.
	Progress func(text string)
}

// Report is the result of an audit.
type Report struct {
	Services []Service        `json:"services"` // those that would lose most come first
	Findings []report.Finding `json:"findings"` // those about no one service
	Regions  []Region         `json:"regions"`

	gaps int // how many things were not examined, which Ignore must not hide
}

// Service is one service. A count that cannot be known is nil, and so is the range of a
// service that has no scalable target.
type Service struct {
	Account     string `json:"account"`
	Region      string `json:"region"`
	Stack       string `json:"stack"`                 // the root stack's name
	NestedStack string `json:"nestedStack,omitempty"` // the logical ids down to its own stack, as App/Api
	LogicalID   string `json:"logicalId"`
	Wiring      string `json:"wiring"` // "fixed", "left-out", "attribute" or "handoff"
	LiveCount   *int   `json:"liveCount"`
	// CountAfter is the count after a deploy that changes the service's task definition.
	CountAfter *int `json:"countAfter"`
	// ReplacementCount is the count that a replacement of the service would start at.
	ReplacementCount *int             `json:"replacementCount"`
	MinCapacity      *int             `json:"minCapacity"`
	MaxCapacity      *int             `json:"maxCapacity"`
	Findings         []report.Finding `json:"findings"`
	ConstructPath    string           `json:"constructPath,omitempty"` // in a CDK app
}

// Path returns the service's name within its root stack, as App/Api/Web.
func (s Service) Path() string { return path.Join(s.NestedStack, s.LogicalID) }

// Loss returns how many tasks the next deploy is known to take from the service.
func (s Service) Loss() int {
	if s.LiveCount == nil || s.CountAfter == nil {
		return 0
	}
	return max(*s.LiveCount-*s.CountAfter, 0)
}

// Region is what holds for a whole region of one account.
type Region struct {
	Account  string   `json:"account"` // empty if it is not known
	Name     string   `json:"region"`
	Provider Provider `json:"provider"`
	// OtherServices holds the ARNs of the services that are in no stack that was read. It is
	// not gathered under Options.Stacks.
	OtherServices []string `json:"otherServices,omitempty"`
	Gate          string   `json:"gate"` // Warn or Enforce, or else missing or unknown
}

// ProviderState says whether a region has the provider.
type ProviderState string

// The states of a provider.
const (
	Installed ProviderState = "installed"
	Missing   ProviderState = "missing"
	Unknown   ProviderState = "unknown"
)

// Provider is the state of Headcount's provider stack.
type Provider struct {
	State    ProviderState `json:"state"`
	Reason   string        `json:"reason,omitempty"` // why it is unknown
	Stack    string        `json:"stack,omitempty"`
	Version  string        `json:"version,omitempty"` // a provider built from source has none
	Clusters []string      `json:"clusters,omitempty"`
	ReadOnly bool          `json:"readOnly"`
	// Wired counts the services that rely on the provider, and ShutOut those of them whose
	// cluster is not among Clusters.
	Wired   int `json:"wiredServices"`
	ShutOut int `json:"shutOutServices"`
}

// Run audits each region. What it cannot read becomes a finding, and the rest goes on.
func Run(ctx context.Context, profiles []identity.Profile, options Options) (Report, error) {
	for _, pattern := range options.Stacks {
		if _, err := path.Match(pattern, ""); err != nil {
			return Report{}, fmt.Errorf("%q is not a pattern for stack names: %w", pattern, err)
		}
	}
	places, unusable := placesOf(profiles, options.Regions)
	audits := each(ctx, places, func() {}, func(ctx context.Context, where place) (*region, error) {
		r := newRegion(where, options)
		if len(profiles) > 1 {
			r.label = r.Account + " " + r.Name
		}
		r.audit(ctx)
		return r, nil
	})
	if err := ctx.Err(); err != nil {
		return Report{}, err
	}

	result := Report{Services: []Service{}, Findings: unusable, Regions: []Region{}}
	unmatched := slices.Clone(options.Stacks)
	for _, audited := range audits {
		if audited.err != nil {
			return Report{}, audited.err
		}
		for _, row := range audited.value.rows {
			result.Services = append(result.Services, row.Service)
		}
		result.Findings = append(result.Findings, audited.value.findings...)
		result.Regions = append(result.Regions, audited.value.Region)
		unmatched = slices.DeleteFunc(unmatched, audited.value.mayHaveStack)
	}
	// The stack may be in an account that was not read.
	if len(unmatched) > 0 && len(unusable) == 0 {
		return Report{}, fmt.Errorf("no root stack matches %q; check the name, the region and the account", unmatched[0])
	}
	for _, f := range result.Findings {
		if f.Code == report.NotExamined {
			result.gaps++
		}
	}
	slices.SortFunc(result.Services, mostUrgentFirst)
	return result, nil
}

func mostUrgentFirst(a, b Service) int {
	return cmp.Or(
		cmp.Compare(b.Loss(), a.Loss()),
		cmp.Compare(b.count(report.Error), a.count(report.Error)),
		cmp.Compare(b.count(report.Warning), a.count(report.Warning)),
		cmp.Compare(a.Account, b.Account),
		cmp.Compare(a.Region, b.Region),
		cmp.Compare(a.Stack, b.Stack),
		cmp.Compare(a.Path(), b.Path()),
	)
}

func (s Service) count(severity string) int {
	count := 0
	for _, finding := range s.Findings {
		if finding.Severity == severity && !finding.Accepted {
			count++
		}
	}
	return count
}

// Ignore drops the findings with any of the codes, each of which may be CODE:NAME, as in report.Policy.
func (r *Report) Ignore(codes ...string) {
	policy := report.Policy{Ignore: codes}
	r.Findings = policy.Keep(r.Findings)
	for i, s := range r.Services {
		r.Services[i].Findings = policy.Keep(s.Findings, s.Path(), s.ConstructPath)
	}
}
