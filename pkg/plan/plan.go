// Package plan forecasts what a deploy will do to each ECS service of a stack. It only
// reads, and takes its counts from the same rules as the Lambda.
package plan

import (
	"path"

	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/report"
)

// Plan is the forecast.
type Plan struct {
	Stack    string           `json:"stack"`
	Region   string           `json:"region"`
	Services []Service        `json:"services"`
	Findings []report.Finding `json:"findings"` // those about no one service
	NewStack bool             `json:"-"`        // the stack does not exist yet
}

// Service is the forecast for one service. A count that cannot be known is nil.
type Service struct {
	LogicalID     string           `json:"logicalId"`
	NestedStack   string           `json:"nestedStack,omitempty"` // the logical ids down to its stack, as App/Api
	Action        services.Action  `json:"action"`
	LiveCount     *int             `json:"liveCount"`
	CountAfter    *int             `json:"countAfter"`
	Reason        string           `json:"reason,omitempty"`
	Findings      []report.Finding `json:"findings"`
	ConstructPath string           `json:"constructPath,omitempty"` // in a CDK app
}

// Path returns the service's name within its root stack, as App/Api/Web.
func (s Service) Path() string { return path.Join(s.NestedStack, s.LogicalID) }

// Ignore drops the findings with any of the codes, each of which may be CODE:NAME, as in report.Policy.
func (p *Plan) Ignore(codes ...string) {
	policy := report.Policy{Ignore: codes}
	p.Findings = policy.Keep(p.Findings, p.Stack)
	for i, s := range p.Services {
		p.Services[i].Findings = policy.Keep(s.Findings, s.Path(), s.ConstructPath)
	}
}
