package observe

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// candidate is a service that may go in this deploy.
type candidate struct {
	*awsclient.Service
	mayStay bool // it goes only if a condition turns false, and conditions are not evaluated
}

// match is a candidate, and the sign that the new service takes over from it.
type match struct {
	candidate
	sign ecsconfig.Sign
}

// rulesOut reports whether the other cannot be the predecessor. A service that may stay, such as
// a canary, can be very like the new one. So it decides only by its command, among others that may stay.
func (m match) rulesOut(other match) bool {
	isPeer := other.mayStay && other.sign.Strength == m.sign.Strength
	return m.sign.Outranks(other.sign) && (!m.mayStay || isPeer)
}

// search returns the largest alike candidate that no other rules out, or the zero match. passedOver
// is the largest that is ruled out, if it has more tasks. Where a running service is named, that
// is the one which a condition may switch off, and the search is for those that surely go.
func (s successor) search(ctx context.Context, r Reader, namesRunning bool) (best match, passedOver *awsclient.Service, err error) {
	candidates, err := s.candidates(ctx, r, !namesRunning)
	if err != nil {
		return match{}, nil, searchError(err)
	}
	if len(candidates) == 0 {
		return match{}, nil, nil
	}
	// The services alone show the stronger signs, and then task definitions serve only to warn.
	matches := alike(ecsconfig.Portrait{Properties: s.properties}, candidates, make([]ecsconfig.Task, len(candidates)))
	if slices.ContainsFunc(matches, func(m match) bool { return !m.mayStay }) {
		best = bestOf(matches)
		return best, s.largerAlike(ctx, r, candidates, best), nil
	}
	own, matches, err := s.compareTasks(ctx, r, candidates)
	if err != nil {
		return match{}, nil, searchError(err)
	}
	best = bestOf(matches)
	// A value that a plan cannot see may hide a sign that would change the answer.
	isSure := !best.mayStay && (len(matches) == 1 || best.sign.Strength >= ecsconfig.SameFamily)
	isClear := isSure || (len(candidates) == 1 && len(matches) == 1)
	if !isClear && own.Doubt() != "" {
		return match{}, nil, fmt.Errorf("%w: %s", ErrHiddenSign, own.Doubt())
	}
	return best, largestAbove(matches, best), nil
}

// compareTasks is alike with the task definitions read.
func (s successor) compareTasks(ctx context.Context, r Reader, candidates []candidate) (ecsconfig.Portrait, []match, error) {
	references := []*tree.Node{s.properties.Get("TaskDefinition")}
	for _, c := range candidates {
		references = append(references, c.Properties.Get("TaskDefinition"))
	}
	tasks, err := r.Tasks(ctx, references)
	if err != nil {
		return ecsconfig.Portrait{}, nil, err
	}
	own := ecsconfig.Portrait{Properties: s.properties, Task: tasks[0]}
	// A service with no range may be a singleton, for which the count of whatever shares its image is not the safe side.
	hasRange := s.Settings.Minimum != nil || s.Settings.Maximum != nil
	if !hasRange {
		own.Task.Containers = nil
	}
	return own, alike(own, candidates, tasks[1:]), nil
}

// alike returns the candidates that show a sign.
func alike(own ecsconfig.Portrait, candidates []candidate, tasks []ecsconfig.Task) []match {
	var matches []match
	for i, c := range candidates {
		sign := ecsconfig.Likeness(own, ecsconfig.Portrait{Properties: c.Properties, Task: tasks[i]})
		if sign.Strength != ecsconfig.Unlike {
			matches = append(matches, match{c, sign})
		}
	}
	return matches
}

func bestOf(matches []match) match {
	var best match
	for _, m := range matches {
		isRuledOut := slices.ContainsFunc(matches, func(other match) bool { return other.rulesOut(m) })
		isLargest := best.Service == nil || m.Desired > best.Desired
		if isLargest && !isRuledOut {
			best = m
		}
	}
	return best
}

// largerAlike returns the largest candidate that is alike and has more tasks than the best, if that can be read at once.
func (s successor) largerAlike(ctx context.Context, r Reader, candidates []candidate, best match) *awsclient.Service {
	larger := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return c.Desired <= best.Desired })
	if len(larger) == 0 {
		return nil
	}
	var matches []match
	r.Try(ctx, func(ctx context.Context, once Reader) (err error) {
		_, matches, err = s.compareTasks(ctx, once, larger)
		return err
	})
	return largestAbove(matches, best)
}

func largestAbove(matches []match, best match) *awsclient.Service {
	var largest *awsclient.Service
	for _, m := range matches {
		if m.Desired > best.Desired {
			largest = awsclient.Largest(largest, m.Service)
		}
	}
	return largest
}

// candidates returns the services that may leave the stack and its ancestors.
func (s successor) candidates(ctx context.Context, r Reader, withConditional bool) ([]candidate, error) {
	var candidates []candidate
	var below string // the id of the stack that leads down to the new service
	for r != nil {
		departing, conditional, err := departingFrom(ctx, r, below)
		if err != nil {
			return nil, err
		}
		if !withConditional {
			conditional = nil
		}
		going, err := s.servicesIn(ctx, r, departing)
		if err != nil {
			return nil, err
		}
		undecided, err := s.servicesIn(ctx, r, s.others(conditional))
		if err != nil {
			return nil, err
		}
		for _, one := range going {
			candidates = append(candidates, candidate{Service: one.Service})
		}
		for _, one := range undecided {
			isNew := one.Created.After(r.Stack().Started)
			if !isNew {
				candidates = append(candidates, candidate{Service: one.Service, mayStay: true})
			}
		}
		below = r.Stack().ID
		r, err = r.Parent(ctx)
		if err != nil {
			return nil, err
		}
	}
	// A DAEMON service's count is that of its cluster's instances, and nobody's to take over.
	return slices.DeleteFunc(candidates, func(c candidate) bool { return ecsconfig.IsDaemon(c.Properties) }), nil
}

// departingFrom returns the services and nested stacks whose logical ids have left a stack's
// template, and those that have a condition there. It leaves out the nested stack below.
func departingFrom(ctx context.Context, r Reader, below string) (departing, conditional []awsclient.Resource, err error) {
	if r.Stack().Status == "CREATE_IN_PROGRESS" {
		return nil, nil, nil
	}
	resources, err := servicesAndStacks(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	for _, resource := range resources {
		declared, err := r.Declared(ctx, resource.LogicalID)
		switch {
		case err != nil:
			return nil, nil, err
		case declared == nil:
			departing = append(departing, resource)
		case declared.Condition != "" && resource.PhysicalID != below:
			conditional = append(conditional, resource)
		}
	}
	return departing, conditional, nil
}

// servicesAndStacks returns a stack's services and nested stacks, in one order whoever asks.
func servicesAndStacks(ctx context.Context, r Reader) ([]awsclient.Resource, error) {
	listed, err := r.List(ctx)
	var resources []awsclient.Resource
	for _, id := range slices.Sorted(maps.Keys(listed)) {
		resource := listed[id]
		mayHoldTasks := resource.Type == template.ServiceType || resource.Type == template.StackType
		if mayHoldTasks && resource.Exists() {
			resources = append(resources, resource)
		}
	}
	return resources, err
}

// servicesIn returns the ACTIVE services among some resources, and at any depth in their nested stacks.
func (s successor) servicesIn(ctx context.Context, r Reader, resources []awsclient.Resource) ([]held, error) {
	services, err := s.activeAmong(ctx, r, resources)
	if err != nil {
		return nil, err
	}
	for _, resource := range resources {
		if resource.Type != template.StackType {
			continue
		}
		child := r.Nested(resource)
		inside, err := servicesAndStacks(ctx, child)
		if err != nil {
			return nil, err
		}
		nested, err := s.servicesIn(ctx, child, inside)
		if err != nil {
			return nil, err
		}
		services = append(services, nested...)
	}
	return services, nil
}
