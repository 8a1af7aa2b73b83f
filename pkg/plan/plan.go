// Package plan forecasts what a deploy will do to each ECS service of a stack. It only
// reads, and takes its counts from the same rules as the Lambda.
package plan

import (
	"path"
	"slices"

	"github.com/headcount/headcount/internal/sealed"
	"github.com/headcount/headcount/pkg/forecast/checks"
	"github.com/headcount/headcount/pkg/report"
)

// Deploy is the deploy to forecast. It takes one of Template, TemplateURL and ChangeSet.
type Deploy struct {
	Stack      string            // may be left out with a change set's ARN
	Template   []byte            // YAML or JSON
	Parameters map[string]string // those left out keep their deployed values
	Tags       map[string]string // all of the stack's tags; nil keeps the deployed ones

	// TemplatePath is the file that Template came from. A nested stack's local template is
	// relative to it, or without it to the working directory.
	TemplatePath string
	// TemplateURL is an object in S3, as s3://bucket/key or an HTTPS URL.
	TemplateURL string
	// ChangeSet is a change set's name or ARN. It brings its own parameters and tags.
	ChangeSet string

	sealedDeploy
}

// What only the CLI and the gate need.
type (
	sealedDeploy  = sealed.Value[sealed.Deploy]
	constructPath = sealed.Value[string]
)

// Plan is the forecast.
type Plan struct {
	Stack    string    `json:"stack"`
	Region   string    `json:"region"`
	Services []Service `json:"services"`
	Findings []Finding `json:"findings"` // those about no one service

	// NewStack says that the stack does not exist yet.
	NewStack bool `json:"-"`
	// UnknownParameters are the keys of Deploy.Parameters that the template lacks, and that were ignored.
	UnknownParameters []string `json:"-"`
}

// Action is what a deploy does to a service.
type Action string

// The actions.
const (
	Create       Action = "create"
	None         Action = "none"
	Update       Action = "update"
	Replace      Action = "replace"
	MaybeReplace Action = "maybe-replace"
	Delete       Action = "delete"
	Unknown      Action = "unknown"
)

// Service is the forecast for one service. A count that cannot be known is nil.
type Service struct {
	LogicalID   string    `json:"logicalId"`
	NestedStack string    `json:"nestedStack,omitempty"` // the logical ids down to its stack, as App/Api
	Action      Action    `json:"action"`
	LiveCount   *int      `json:"liveCount"`
	CountAfter  *int      `json:"countAfter"`
	Reason      string    `json:"reason,omitempty"`
	Findings    []Finding `json:"findings"`

	constructPath
}

// Path returns the service's name in a table: App/Api/Web for one in a nested stack.
func (s Service) Path() string { return path.Join(s.NestedStack, s.LogicalID) }

// Finding is something to know before deploying.
type Finding struct {
	Code     string `json:"code"`
	Severity string `json:"severity"` // "error" or "warning"
	Message  string `json:"message"`
	// Accepted says that a template's Metadata.HeadcountAccept accepts it, or that nothing can avoid it.
	Accepted bool `json:"accepted,omitempty"`
	// Summary is set for a standing risk. It is what a report says, once, of all the services that have it.
	Summary string `json:"summary,omitempty"`
}

// Codes returns every finding code.
func Codes() []string { return checks.PlanCodes() }

// Ignore drops the findings with any of the codes. A code of the form CODE:SERVICE does so for the service with that path, or construct path.
func (p *Plan) Ignore(codes ...string) {
	policy := report.Policy{Ignore: codes}
	p.Findings = slices.DeleteFunc(p.Findings, func(f Finding) bool { return policy.Ignores(f.Code) })
	for i, s := range p.Services {
		p.Services[i].Findings = slices.DeleteFunc(s.Findings, func(f Finding) bool { return policy.Ignores(f.Code, s.Path(), sealed.Get(s)) })
	}
}

// Serious reports whether any finding that is not accepted is an error.
func (p *Plan) Serious() bool { return p.has(report.Error) }

// Warns reports whether any finding that is not accepted is a warning.
func (p *Plan) Warns() bool { return p.has(report.Warning) }

func (p *Plan) has(severity string) bool {
	findings := slices.Clone(p.Findings)
	for _, s := range p.Services {
		findings = append(findings, s.Findings...)
	}
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == severity && !f.Accepted })
}
