// Package plan forecasts what a deploy will do to each ECS service of a stack. It only
// reads, and takes its counts from the same rules as the Lambda.
package plan

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/pkg/internal/live"
)

// Deploy is the deploy to forecast.
type Deploy struct {
	Stack      string
	Template   []byte            // YAML or JSON
	Parameters map[string]string // those left out keep their deployed values
	Tags       map[string]string // all of the stack's tags; nil keeps the deployed ones
}

// Plan is the forecast.
type Plan struct {
	Services []Service `json:"services"`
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
	LogicalID  string    `json:"logicalId"`
	Action     Action    `json:"action"`
	LiveCount  *int      `json:"liveCount"`
	CountAfter *int      `json:"countAfter"`
	Reason     string    `json:"reason,omitempty"`
	Findings   []Finding `json:"findings"`
}

// Finding is something to know before deploying.
type Finding struct {
	Code     string `json:"code"`
	Severity string `json:"severity"` // "error" or "warning"
	Message  string `json:"message"`
}

// Run reads the stack and its services, and forecasts the deploy.
func Run(ctx context.Context, config aws.Config, deploy Deploy) (Plan, error) {
	p := &planner{ctx: ctx, aws: live.New(config), changes: map[string]*change{}}
	if err := p.load(deploy); err != nil {
		return Plan{}, err
	}
	p.forecastAll()
	if err := p.inspect(); err != nil {
		return Plan{}, err
	}
	plan := Plan{Services: []Service{}}
	for _, f := range p.forecasts {
		f.Findings = []Finding{}
		for _, check := range checks {
			for _, message := range check.find(p, f) {
				f.Findings = append(f.Findings, Finding{check.code, check.severity, message})
			}
		}
		plan.Services = append(plan.Services, f.Service)
	}
	if p.err != nil {
		return Plan{}, p.err
	}
	return plan, nil
}

// Codes returns every finding code.
func Codes() []string {
	var codes []string
	for _, check := range checks {
		codes = append(codes, check.code)
	}
	return codes
}

// Ignore drops the findings with any of the codes.
func (p *Plan) Ignore(codes ...string) {
	for i := range p.Services {
		p.Services[i].Findings = slices.DeleteFunc(p.Services[i].Findings, func(f Finding) bool { return slices.Contains(codes, f.Code) })
	}
}

// Serious reports whether any finding is an error.
func (p *Plan) Serious() bool {
	return slices.ContainsFunc(p.Services, func(s Service) bool {
		return slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.Severity == severe })
	})
}
