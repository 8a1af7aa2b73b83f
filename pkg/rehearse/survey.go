package rehearse

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
	"github.com/headcount/headcount/pkg/sandbox"
)

// survey is what one deploy of the whole application shows.
type survey struct {
	app      *application
	aws      *sandbox.Sandbox
	dropped  map[string]string // why each of these targets was not deployed, by path
	madeUp   []string          // the counts that the sandbox made up
	subjects []*subject
	skipped  []string
	unread   []string // the paths of the nested stacks that are opaque
}

func takeSurvey(app *application) (*survey, error) {
	s := &survey{app: app, dropped: map[string]string{}}
	if err := s.create(); err != nil {
		if app.madeUp {
			err = fmt.Errorf("%w (some parameters were made up; give real ones with --parameter-overrides)", err)
		}
		return nil, fmt.Errorf("the sandbox cannot create this stack: %w", err)
	}
	app.root.walk(s.examine)
	if s.subjects == nil {
		return nil, errors.New("no service to rehearse: " + cmp.Or(strings.Join(s.skipped, "; "), "the template has no "+template.ServiceType))
	}
	return s, nil
}

// create deploys the application, and tries again without each part that fails and can be spared.
func (s *survey) create() error {
	for {
		s.aws = s.app.newAccount()
		result, err := s.aws.Deploy(s.app.deployment(s.whole()))
		if err != nil {
			return err
		}
		if result.Succeeded() {
			s.madeUp = result.MadeUpCounts
			return nil
		}
		if !s.spare(result) {
			return unexpected(result)
		}
	}
}

// spare leaves out what failed, and reports whether it could. It spares a nested stack, and a
// target whose service is not in its own template.
func (s *survey) spare(failure sandbox.Result) bool {
	st, id := s.app.find(failure.FailedAt)
	isForeign := func(t wiring.Target) bool { return t.ID == id && len(t.Services) == 0 }
	if s.dropped[failure.FailedAt] == "" && slices.ContainsFunc(wiring.Targets(st.template), isForeign) {
		s.dropped[failure.FailedAt] = strings.TrimPrefix(failure.Reason, failure.FailedAt+": ")
		return true
	}
	if child := st.children[id]; child != nil && child.unread == nil {
		st = child
	}
	if st.parent == nil {
		return false
	}
	st.unread = fmt.Errorf("the sandbox cannot create it: %s", failure.Reason)
	return true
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

// whole returns the application as written, less what is opaque.
func (s *survey) whole() bundle {
	b := bundle{}
	s.app.root.walk(func(st *stack) {
		resources := st.template.Root.Get("Resources").Rewrite(func(id string, node *tree.Node) *tree.Node {
			declared := st.template.Resource(id)
			child := st.children[id]
			switch {
			case child != nil && child.unread == nil:
				return nestedResource(child, declared)
			case child != nil, s.dropped[st.pathOf(id)] != "":
				return standIn(declared)
			case !usesMacro(st.template):
				return withoutInlineCount(node)
			}
			return node
		})
		b[fileOf(st.path)] = st.template.Root.With("Resources", resources)
	})
	return b
}

// examine notes each service of a stack as a subject, or says why it is none.
func (s *survey) examine(st *stack) {
	links := linksOf(st)
	for _, r := range st.template.Resources {
		path := st.pathOf(r.ID)
		deployed, exists := s.aws.Resource(stackName, path)
		child := st.children[r.ID]
		switch {
		case r.Type == template.ServiceType && !exists:
			s.skip(path + " is not created with these parameters")
		case !exists:
			continue
		case r.Type == template.ServiceType:
			s.consider(st, r, deployed, links)
		case r.Type == template.ExpressType:
			s.skip(path + " is an Express Mode service, which Headcount does not cover")
		case child != nil && child.unread != nil:
			s.skip(fmt.Sprintf("the nested stack %s, since %s", path, child.unread))
			s.unread = append(s.unread, path)
		case s.dropped[path] != "":
			s.skip(fmt.Sprintf("the scalable target %s, which fails in the sandbox: %s", path, s.dropped[path]))
		}
	}
}

func (s *survey) skip(reason string) { s.skipped = append(s.skipped, reason) }

func (s *survey) consider(st *stack, r *template.Resource, deployed sandbox.Resource, links links) {
	path := st.pathOf(r.ID)
	doc, err := tree.Parse(deployed.Properties)
	if err != nil {
		s.skip(fmt.Sprintf("%s has properties that cannot be read: %s", path, err))
		return
	}
	controller := doc.Root.Get("DeploymentController", "Type").Text()
	switch {
	case doc.Root.Get("SchedulingStrategy").Text() == "DAEMON":
		s.skip(path + " is a DAEMON service, which has no count")
	case controller == "CODE_DEPLOY" || controller == "EXTERNAL":
		s.skip(path + " is deployed by " + controller + ", which the sandbox does not model")
	default:
		s.subjects = append(s.subjects, s.newSubject(st, r, links))
	}
}

// choose returns the subjects that have the given logical ids or paths, or else all.
func (s *survey) choose(names []string) ([]*subject, error) {
	if len(names) == 0 {
		return s.subjects, nil
	}
	for _, name := range names {
		if !slices.ContainsFunc(s.subjects, func(candidate *subject) bool { return candidate.isCalled(name) }) {
			return nil, fmt.Errorf("cannot rehearse a service %s; choose from %s", name, listed(pathsOf(s.subjects)))
		}
	}
	isUnwanted := func(candidate *subject) bool { return !slices.ContainsFunc(names, candidate.isCalled) }
	return slices.DeleteFunc(slices.Clone(s.subjects), isUnwanted), nil
}
