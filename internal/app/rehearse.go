package app

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/headcount/headcount/internal/rehearsal"
	"github.com/headcount/headcount/internal/sealed"
	"github.com/headcount/headcount/pkg/cfn/cdkout"
	"github.com/headcount/headcount/pkg/rehearse"
)

// Rehearsal is that of an app's stacks.
type Rehearsal struct {
	Stacks []RehearsedStack
	Failed []string // the paths of those that could not be rehearsed
}

// RehearsedStack is one stack's part of a Rehearsal.
type RehearsedStack struct {
	Path string
	*rehearse.Report
}

// Rehearse rehearses the stacks that hold a service. It returns the errors of those that failed
// with the reports on the others.
func Rehearse(stacks []*cdkout.Stack, options rehearse.Options) (Rehearsal, error) {
	parts, err := chooseParts(stacks, options.Services)
	if err != nil {
		return Rehearsal{}, err
	}
	var result Rehearsal
	var failures []error
	for _, part := range parts {
		own, err := part.rehearse(options)
		if err != nil {
			failures = append(failures, fmt.Errorf("stack %s: %w", part.Path, err))
			result.Failed = append(result.Failed, part.Path)
			continue
		}
		result.Stacks = append(result.Stacks, RehearsedStack{part.Path, own})
	}
	return result, errors.Join(failures...)
}

// part is a stack, and those of its services that were asked for.
type part struct {
	*cdkout.Stack
	services []string
}

func chooseParts(stacks []*cdkout.Stack, services []string) ([]part, error) {
	var parts []part
	var found []string
	for _, stack := range stacks {
		glance := stack.Glance()
		own := slices.DeleteFunc(slices.Clone(services), func(name string) bool { return !slices.Contains(glance.ServiceNames, name) })
		found = append(found, own...)
		isWanted := len(services) == 0 || len(own) > 0
		if glance.MayHoldService && isWanted {
			parts = append(parts, part{stack, own})
		}
	}
	for _, name := range services {
		if !slices.Contains(found, name) {
			return nil, fmt.Errorf("no stack has a service %s; give its logical id, or the construct path that its table shows", name)
		}
	}
	if parts == nil {
		return nil, errors.New("no stack has an ECS service to rehearse")
	}
	return parts, nil
}

func (p part) rehearse(options rehearse.Options) (*rehearse.Report, error) {
	source, err := p.Template()
	if err != nil {
		return nil, err
	}
	options.TemplatePath = p.TemplateFile
	options.Services = p.services
	declared := p.ParameterNames()
	options.Parameters = maps.Clone(options.Parameters)
	maps.DeleteFunc(options.Parameters, func(name, _ string) bool { return !slices.Contains(declared, name) })
	return rehearse.Run(source, options)
}

// HasSeveralStacks counts those that failed too.
func (r Rehearsal) HasSeveralStacks() bool { return len(r.Stacks)+len(r.Failed) > 1 }

// Joined returns one report with one conclusion. It needs at least one stack.
func (r Rehearsal) Joined() *rehearse.Report {
	first := r.Stacks[0].Report
	if !r.HasSeveralStacks() {
		return first
	}
	whole := &rehearse.Report{Wirings: first.Wirings, Steps: first.Steps}
	var assessments []rehearsal.Assessment
	var unseen []string
	for _, stack := range r.Stacks {
		for _, service := range stack.Services {
			service = inStack(service, stack.Path)
			whole.Services = append(whole.Services, service)
			assessments = append(assessments, sealed.Get(service))
		}
		for _, reason := range stack.Skipped {
			whole.Skipped = append(whole.Skipped, "in stack "+stack.Path+", "+reason)
		}
		unseen = append(unseen, sealed.Get(stack.Report)...)
	}
	for _, failed := range r.Failed {
		unseen = append(unseen, "the stack "+failed)
	}
	whole.Conclusion = rehearsal.Conclude(assessments, unseen)
	return whole
}

// inStack names a service's stack, since two stacks may have the same logical ids.
func inStack(service rehearse.Service, stack string) rehearse.Service {
	service.NestedStack = path.Join(stack, service.NestedStack)
	assessed := sealed.Get(service)
	assessed.Name = cmp.Or(assessed.ConstructPath, service.Path())
	sealed.Set(&service, assessed)
	return service
}
