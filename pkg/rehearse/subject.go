package rehearse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

const (
	usualPeak    = 100
	unscaledPeak = 20 // for a service with no scalable target, scaled by hand
)

// subject is a service that is rehearsed.
type subject struct {
	place
	target    place // its live scalable target, or the zero place
	offTarget *template.Resource
	helpers   []string // the Headcount resources that its template has for it
	related   []string // its targets in its own stack, with their other services and those services' helpers

	peak   int
	raised int // what an edit of its count asks for, or 0 where its range has no room

	madeUp    []string // its counts and bounds that were made up
	refusal   error    // why the macro would fail on its whole template
	leftAlone string   // why the macro would not wire it unasked
}

// place is a resource of one of the application's stacks.
type place struct {
	stack *stack
	id    string
}

func (p place) path() string { return p.stack.pathOf(p.id) }

func (s *subject) isCalled(name string) bool { return name == s.id || name == s.path() }

func pathsOf(subjects []*subject) []string {
	var paths []string
	for _, s := range subjects {
		paths = append(paths, s.path())
	}
	return paths
}

// links has what points at each service of one stack, by the service's logical id.
type links struct {
	targets map[string][]wiring.Target
	helpers map[string][]string
	refusal error
}

func linksOf(st *stack) links {
	l := links{targets: map[string][]wiring.Target{}, helpers: map[string][]string{}, refusal: macroRefusal(st.template)}
	for _, target := range wiring.Targets(st.template) {
		for _, id := range target.Services {
			l.targets[id] = append(l.targets[id], target)
		}
	}
	for _, helper := range st.template.OfType(wiring.AttributeType, wiring.HandoffType) {
		id := wiring.ServiceIn(st.scope, helper)
		l.helpers[id] = append(l.helpers[id], helper.ID)
	}
	return l
}

func (s *survey) newSubject(st *stack, r *template.Resource, l links) *subject {
	sub := &subject{place: place{st, r.ID}, helpers: slices.Clone(l.helpers[r.ID]), refusal: l.refusal}
	// A count can come from a Headcount resource whose ServiceLogicalId only a deploy resolves.
	for _, id := range template.References(r.Properties.Get("DesiredCount")) {
		if slices.Contains(l.helpers[""], id) {
			sub.helpers = append(sub.helpers, id)
		}
	}
	for _, target := range l.targets[r.ID] {
		sub.related = append(sub.related, target.ID)
		for _, twin := range target.Services {
			sub.related = slices.Concat(sub.related, []string{twin}, l.helpers[twin])
		}
	}

	created, _ := s.aws.Service(stackName, sub.path())
	doubled := 2 * max(created.Count(), 1)
	targetPath, maximum := s.aws.Target(created)
	sub.peak = max(unscaledPeak, doubled)
	sub.raised = doubled
	if targetPath != "" {
		sub.target.stack, sub.target.id = s.app.find(targetPath)
		sub.peak = min(maximum, max(usualPeak, doubled))
		sub.raised = min(maximum, doubled)
	} else if len(l.targets[r.ID]) > 0 {
		sub.offTarget = l.targets[r.ID][0].Resource
	}
	if sub.raised <= created.Count() {
		sub.raised = 0
	}

	for _, name := range s.madeUp {
		owner, _, _ := strings.Cut(name, ".")
		ownerStack, id := s.app.find(owner)
		isHelper := ownerStack == st && slices.Contains(sub.helpers, id)
		if owner == sub.path() || owner == targetPath || isHelper {
			sub.madeUp = append(sub.madeUp, name)
		}
	}
	return sub
}

// notes say what the subject's table assumes.
func (s *subject) notes() []string {
	var notes []string
	switch {
	case s.offTarget != nil && s.offTarget.Condition != "":
		notes = append(notes, fmt.Sprintf("Its scalable target %s is off under these parameters, by the condition %s. "+
			"It was scaled by hand, and Headcount acts only where the target is on.", s.offTarget.ID, s.offTarget.Condition))
	case s.offTarget != nil:
		notes = append(notes, fmt.Sprintf("Under these parameters %s scales another service, so it was scaled by hand.", s.offTarget.ID))
	case s.target.stack == nil:
		notes = append(notes, "It has no scalable target here, so it was scaled by hand.")
	}
	if s.leftAlone != "" {
		notes = append(notes, "The macro leaves it alone: "+s.leftAlone+". The macro columns assume that its own Metadata.Headcount sets Wiring.")
	}
	if s.refusal != nil {
		notes = append(notes, fmt.Sprintf("The macro columns are for this service alone. The macro refuses its whole template: %s.", s.refusal))
	}
	if s.madeUp != nil {
		notes = append(notes, fmt.Sprintf("The value of %s comes from outside the model, so it was made up.", listed(s.madeUp)))
	}
	return notes
}
