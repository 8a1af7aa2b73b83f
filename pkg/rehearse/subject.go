package rehearse

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/advice"
	"github.com/headcount/headcount/pkg/wire/match"
)

const (
	usualPeak    = 100
	unscaledPeak = 20 // for a service with no scalable target, scaled by hand
)

// subject is a service that is rehearsed.
type subject struct {
	place
	target          place // its live scalable target, or the zero place
	offTarget       *template.Resource
	customResources []string // the Headcount resources that its template has for it
	related         []string // its targets in its own stack, with their other services and those services' custom resources

	bounds  *Range // its live target's, or nil
	peak    int    // what it scales out to
	maximum int    // its target's
	canGrow bool   // the peak is above the count that it is created with

	madeUp   []string // what was made up, of all that decides its counts and bounds
	misaimed error    // why its target, as written, does not find it in the model
	refusal  error    // why the macro would fail on its whole template

	strayTargets []string // targets that find no service in the model, and may be for this one

	written         advice.Service
	ignoresSettings bool // its Metadata.Headcount asks for wiring that it lacks
}

// place is a resource of one of the application's stacks.
type place struct {
	stack *stack
	id    string
}

func (p place) path() string { return p.stack.pathOf(p.id) }

// constructPath returns the resource's path in a CDK app, or "".
func (p place) constructPath() string {
	r := p.stack.template.Resource(p.id)
	if r == nil {
		return ""
	}
	return r.ConstructPath()
}

// name is what the report calls the resource.
func (p place) name() string { return cmp.Or(p.constructPath(), p.path()) }

func (s *subject) isCalled(name string) bool {
	return name == s.id || name == s.path() || name == s.name()
}

func pathsOf(subjects []*subject) []string {
	var paths []string
	for _, s := range subjects {
		paths = append(paths, s.name())
	}
	return paths
}

// links has what points at each service of one stack, by the service's logical id.
type links struct {
	targets         map[string][]match.Target
	customResources map[string][]string
	linked          map[string]bool // the ids of all those targets and custom resources
	refusal         error
}

func linksOf(st *stack) links {
	l := links{targets: map[string][]match.Target{}, customResources: map[string][]string{}, linked: map[string]bool{}}
	l.refusal = macroRefusal(st.template)
	for _, target := range match.Targets(st.template) {
		for _, id := range target.Services {
			l.targets[id] = append(l.targets[id], target)
			l.linked[target.ID] = true
		}
	}
	for _, custom := range st.template.OfType(schema.AttributeType, schema.HandoffType) {
		id := match.ServiceIn(st.scope, custom)
		l.customResources[id] = append(l.customResources[id], custom.ID)
		l.linked[custom.ID] = id != ""
	}
	return l
}

func (s *survey) newSubject(st *stack, r *template.Resource, l links) *subject {
	sub := &subject{place: place{st, r.ID}, customResources: slices.Clone(l.customResources[r.ID]), refusal: l.refusal}
	written := advice.Service{Resource: r, Written: st.written, HasTarget: l.targets[r.ID] != nil, IsPicked: sub.customResources != nil}
	var custom *template.Resource
	if sub.customResources != nil {
		custom = st.template.Resource(sub.customResources[0])
	}
	sub.written = wiredBy(written, custom)
	sub.ignoresSettings = written.IgnoresSettings(custom)
	// A count can come from a Headcount resource whose ServiceLogicalId only a deploy resolves.
	for _, id := range template.References(r.Properties.Get("DesiredCount")) {
		if slices.Contains(l.customResources[""], id) {
			sub.customResources = append(sub.customResources, id)
		}
	}
	for _, target := range l.targets[r.ID] {
		sub.related = append(sub.related, target.ID)
		for _, twin := range target.Services {
			sub.related = slices.Concat(sub.related, []string{twin}, l.customResources[twin])
		}
	}

	created, _ := s.aws.Service(stackName, sub.path())
	targetPath, maximum := s.aws.Target(created)
	sub.peak = max(unscaledPeak, doubled(created.Count()))
	sub.maximum = math.MaxInt
	if targetPath != "" {
		sub.target.stack, sub.target.id = s.app.find(targetPath)
		sub.peak = min(maximum, max(usualPeak, doubled(created.Count())))
		sub.maximum = maximum
		minimum, _, _ := s.aws.Range(created)
		sub.bounds = &Range{Min: minimum, Max: maximum}
		sub.misaimed = s.aimed[targetPath]
	} else if len(l.targets[r.ID]) > 0 {
		sub.offTarget = l.targets[r.ID][0].Resource
	}
	sub.canGrow = sub.peak > created.Count()
	sub.madeUp = slices.Concat(s.guessedParameters(sub), s.guessedCounts(sub))
	return sub
}

// wiredBy tells advice of the service's Headcount resource, which may be nil.
func wiredBy(written advice.Service, custom *template.Resource) advice.Service {
	if custom != nil && custom.Type == schema.AttributeType {
		written.Attribute = custom.ID
	}
	written.HasHandoff = custom != nil && custom.Type == schema.HandoffType
	return written
}

func doubled(count int) int { return 2 * max(count, 1) }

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
		notes = append(notes, "It has no scalable target here, so the rehearsal scaled it by hand.")
	}
	if s.ignoresSettings {
		notes = append(notes, advice.UnusedSettings+".")
	}
	if obstacle := s.written.LeftAlone(); obstacle.Yields() {
		notes = append(notes, "The last column assumes that you give it Metadata: {Headcount: {}}. Otherwise Headcount leaves it alone: "+string(obstacle)+".")
	} else if obstacle != "" {
		notes = append(notes, "Headcount leaves it alone: "+string(obstacle)+".")
	}
	if s.misaimed != nil {
		notes = append(notes, fmt.Sprintf("The table assumes that %s scales it, though in the model that target fails: %s. "+
			"A made-up value can cause that; otherwise check its ResourceId and DependsOn.", s.target.id, s.misaimed))
	}
	if s.madeUp != nil {
		notes = append(notes, fmt.Sprintf("The table rests on made-up values: %s.", listed(s.madeUp)))
	}
	return notes
}
