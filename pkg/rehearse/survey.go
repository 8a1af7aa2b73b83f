package rehearse

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire/match"
)

// survey is what one deploy of the whole application shows.
type survey struct {
	app      *application
	aws      *sandbox.Sandbox
	dropped  map[string]error // why each of these resources was left out, by path
	aimed    map[string]error // why each of these targets had to be pointed at its service, by path
	madeUp   []string         // the counts that the sandbox made up
	subjects []*subject
	skipped  []string
	reasons  map[string]string // the entry in skipped for each service, by path and by logical id
	unseen   []string          // the paths of what was skipped and may lose tasks
	strays   []string          // the targets for ECS that fail, and are written for no service of their stack

	blamesValues bool // other parameters may get more rehearsed
}

func takeSurvey(app *application) (*survey, error) {
	s := &survey{app: app, dropped: map[string]error{}, aimed: map[string]error{}, reasons: map[string]string{}}
	err := s.create()
	if errors.Is(err, template.ErrForeignTransform) {
		return nil, fmt.Errorf("%w, so the model cannot create this stack; run headcount audit on the deployed one", err)
	}
	if err != nil {
		return nil, s.withHint(fmt.Errorf("the model cannot create this stack: %w", err))
	}
	app.root.walk(s.examine)
	for _, sub := range s.subjects {
		sub.strayTargets = s.strays
	}
	if s.subjects == nil {
		return nil, s.whyNoService()
	}
	return s, nil
}

func (s *survey) whyNoService() error {
	var targets []string
	hasService := false
	s.app.root.walk(func(st *stack) {
		hasService = hasService || len(st.template.OfType(template.ServiceType)) > 0
		for _, target := range match.Targets(st.template) {
			targets = append(targets, place{st, target.ID}.name())
		}
	})
	if targets != nil && !hasService && s.unseen == nil {
		return fmt.Errorf("no service to rehearse: %s scales a service that is not in this template; "+
			"rehearse the root template that nests both, or run headcount audit, which matches them across deployed stacks", listed(targets))
	}
	err := errors.New("no service to rehearse: " + cmp.Or(strings.Join(s.skipped, "; "), "the template has no "+template.ServiceType))
	if s.blamesValues {
		return s.withHint(err)
	}
	return err
}

func (s *survey) withHint(err error) error {
	if len(s.app.madeUp) == 0 {
		return err
	}
	names := listed(slices.Sorted(maps.Keys(s.app.madeUp)))
	return fmt.Errorf("%w (values were made up for %s; give real ones with --parameter-overrides)", err, names)
}

// find splits a resource's path into its stack and its logical id.
func (app *application) find(resourcePath string) (*stack, string) {
	st := app.root
	for {
		id, rest, isNested := strings.Cut(resourcePath, "/")
		if !isNested || st.children[id] == nil {
			return st, resourcePath
		}
		st = st.children[id]
		resourcePath = rest
	}
}

// examine notes each service of a stack as a subject, and names whatever else may be or hold one.
func (s *survey) examine(st *stack) {
	links := linksOf(st)
	for _, r := range st.template.Resources {
		p := place{st, r.ID}
		deployed, exists := s.aws.Resource(stackName, p.path())
		child := st.children[r.ID]
		mayHaveTasks := r.Type == template.ServiceType || template.IsNested(r.Type)
		switch {
		case mayHaveTasks && !exists:
			s.missByValue(p, p.name()+" is not created with these parameters")
		case !exists:
			continue
		case r.Type == template.ServiceType:
			s.consider(p, deployed, links)
		case r.Type == template.ExpressType:
			s.miss(p, p.name()+" is an Express Mode service, which Headcount does not cover")
		case child != nil && child.unread != nil:
			s.missByValue(p, fmt.Sprintf("the nested stack %s, since %s", p.name(), child.unread))
		case r.Type == "" || strings.HasSuffix(r.Type, "::MODULE"):
			s.miss(p, p.name()+" is a module or an Fn::Transform, which only CloudFormation can expand")
		case s.dropped[p.path()] != nil && !links.linked[r.ID]:
			s.skip(p, fmt.Sprintf("%s fails in the model: %s", p.name(), s.dropped[p.path()]))
			if r.Type == template.TargetType && r.Properties.Get("ServiceNamespace").Text() == "ecs" {
				s.strays = append(s.strays, p.name())
			}
		}
	}
	if st.template.Root.Get("Resources", "Fn::Transform") != nil {
		p := place{st, "Fn::Transform"}
		s.miss(p, p.name()+" adds resources that only CloudFormation can read")
	}
}

// skip says why a resource is not rehearsed.
func (s *survey) skip(p place, reason string) {
	s.skipped = append(s.skipped, reason)
	s.reasons[p.id] = reason
	s.reasons[p.path()] = reason
	s.reasons[p.name()] = reason
}

// miss skips a resource that may lose tasks.
func (s *survey) miss(p place, reason string) {
	s.skip(p, reason)
	s.unseen = append(s.unseen, p.name())
}

// missByValue is miss where a made-up value may be the cause.
func (s *survey) missByValue(p place, reason string) {
	s.miss(p, reason)
	s.blamesValues = true
}

func (s *survey) consider(p place, deployed sandbox.Resource, links links) {
	r := p.stack.template.Resource(p.id)
	if function, _ := r.Properties.Call(); function != "" || r.Properties.Get("Fn::Transform") != nil {
		s.miss(p, p.name()+" has Properties made by Fn::If or Fn::Transform, which Headcount cannot wire")
		return
	}
	if err := s.failureOf(p, links); err != nil {
		s.missByValue(p, fmt.Sprintf("%s cannot be created in the model: %s", p.name(), err))
		return
	}
	doc, err := tree.Parse(deployed.Properties)
	if err != nil {
		s.miss(p, fmt.Sprintf("%s has properties that cannot be read: %s", p.name(), err))
		return
	}
	controller := doc.Root.Get("DeploymentController", "Type").Text()
	switch {
	case doc.Root.Get("SchedulingStrategy").Text() == "DAEMON":
		s.skip(p, p.name()+" is a DAEMON service, which has no count")
	case controller == "CODE_DEPLOY" || controller == "EXTERNAL":
		s.miss(p, p.name()+" has the deployment controller "+controller+", so its releases happen outside CloudFormation, "+
			"where the model cannot follow them; to check its count, run headcount audit or headcount plan on the deployed stack")
		isWrittenOut := r.Properties.Get("DeploymentController", "Type").Text() == controller
		s.blamesValues = s.blamesValues || !isWrittenOut
	default:
		s.subjects = append(s.subjects, s.newSubject(p.stack, r, links))
	}
}

// failureOf returns why a service, one of its Headcount resources or its target was left out, or nil.
func (s *survey) failureOf(service place, links links) error {
	ids := append([]string{service.id}, links.customResources[service.id]...)
	for _, target := range links.targets[service.id] {
		ids = append(ids, target.ID)
	}
	for _, id := range ids {
		if err := s.dropped[service.stack.pathOf(id)]; err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
	}
	return nil
}

// choose returns the subjects that have the given logical ids or paths, or else all.
func (s *survey) choose(names []string) ([]*subject, error) {
	if len(names) == 0 {
		return s.subjects, nil
	}
	for _, name := range names {
		if slices.ContainsFunc(s.subjects, func(candidate *subject) bool { return candidate.isCalled(name) }) {
			continue
		}
		if reason := s.reasons[name]; reason != "" {
			return nil, fmt.Errorf("cannot rehearse %s: %s", name, reason)
		}
		return nil, fmt.Errorf("cannot rehearse a service %s; choose from %s", name, listed(pathsOf(s.subjects)))
	}
	isUnwanted := func(candidate *subject) bool { return !slices.ContainsFunc(names, candidate.isCalled) }
	return slices.DeleteFunc(slices.Clone(s.subjects), isUnwanted), nil
}
