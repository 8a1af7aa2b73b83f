package rehearse

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/cdkout"
)

// AppReport is what happened in the stacks of a CDK app.
type AppReport struct {
	Stacks     []*Report `json:"stacks"`
	Conclusion []string  `json:"conclusion"`

	failed []string // the paths of the stacks that could not be rehearsed
}

// RunApp rehearses the stacks that hold a service. It returns the errors of those that failed
// with the reports on the others.
func RunApp(stacks []*cdkout.Stack, options Options) (AppReport, error) {
	chosen, err := chooseStacks(stacks, options.Services)
	if err != nil {
		return AppReport{}, err
	}
	var result AppReport
	var failures []error
	for _, stack := range chosen {
		own, err := stack.rehearse(options)
		if err != nil {
			failures = append(failures, fmt.Errorf("stack %s: %w", stack.Path, err))
			result.failed = append(result.failed, stack.Path)
			continue
		}
		own.Stack = stack.Path
		result.Stacks = append(result.Stacks, own)
	}
	result.Conclusion = result.Joined().Conclusion
	return result, errors.Join(failures...)
}

// chosenStack is a stack, and those of its services that were asked for.
type chosenStack struct {
	*cdkout.Stack
	services []string
}

func chooseStacks(stacks []*cdkout.Stack, services []string) ([]chosenStack, error) {
	var chosen []chosenStack
	var found []string
	for _, stack := range stacks {
		glance := stack.Glance()
		own := slices.DeleteFunc(slices.Clone(services), func(name string) bool { return !slices.Contains(glance.ServiceNames, name) })
		found = append(found, own...)
		isWanted := len(services) == 0 || len(own) > 0
		if glance.MayHoldService && isWanted {
			chosen = append(chosen, chosenStack{stack, own})
		}
	}
	for _, name := range services {
		if !slices.Contains(found, name) {
			return nil, fmt.Errorf("no stack has a service %s; give its logical id, or the construct path that its table shows", name)
		}
	}
	if chosen == nil {
		return nil, errors.New("no stack has an ECS service to rehearse")
	}
	return chosen, nil
}

func (c chosenStack) rehearse(options Options) (*Report, error) {
	source, err := c.Template()
	if err != nil {
		return nil, err
	}
	options.TemplatePath = c.TemplateFile
	options.Services = c.services
	declared := c.ParameterNames()
	options.Parameters = maps.Clone(options.Parameters)
	maps.DeleteFunc(options.Parameters, func(name, _ string) bool { return !slices.Contains(declared, name) })
	return Run(source, options)
}

// HasOneStack reports whether one stack was chosen, and it was rehearsed.
func (a AppReport) HasOneStack() bool { return len(a.Stacks) == 1 && a.failed == nil }

// Joined returns one report with one conclusion.
func (a AppReport) Joined() *Report {
	if a.HasOneStack() {
		return a.Stacks[0]
	}
	whole := &Report{}
	for _, own := range a.Stacks {
		for _, service := range own.Services {
			// Two stacks may have the same logical ids.
			service.name = cmp.Or(service.ConstructPath, path.Join(own.Stack, service.Path()))
			whole.Services = append(whole.Services, service)
		}
		for _, reason := range own.Skipped {
			whole.Skipped = append(whole.Skipped, "in stack "+own.Stack+", "+reason)
		}
		whole.unseen = append(whole.unseen, own.unseen...)
	}
	for _, failed := range a.failed {
		whole.unseen = append(whole.unseen, "the stack "+failed)
	}
	whole.Conclusion = conclude(whole.Services, whole.unseen)
	return whole
}
