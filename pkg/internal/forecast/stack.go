package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/snapshot"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// stack is one stack of the application, before and after the deploy.
type stack struct {
	app      *application
	path     string // the logical ids down to it; "" for the root
	deployed *snapshot.Stack

	deployedTexts  map[string]*tree.Node // of its parameters
	deployedValues map[string]*tree.Node
	before, after  *template.Scope // of the deployed template, and of the planned one
	unmangled      bool            // some text of before is a guess, taken from after

	incoming      incoming
	tags          stackTags
	unseen        string // why its planned template cannot be known; after is then empty
	reportedAbove bool   // a nested stack that holds it is unseen too
	doubt         string // why it may not exist after the deploy
	retained      bool   // it leaves its parent, and keeps running
	err           error  // a read failed that its forecast cannot do without

	changes  map[string]*change
	helpers  map[string]*helper
	children map[string]*stack
}

// incoming is what a deploy brings to one stack.
type incoming struct {
	template  *template.Template
	source    snapshot.Source
	trail     template.Trail
	changeSet *live.ChangeSet
	arguments template.Arguments
}

// stackTags is what the deploy does to a stack's tags.
type stackTags struct {
	change template.Difference
	after  map[string]string
}

// addStack adds a stack from which the deploy removes everything, until it is planned.
// passed is what its parent gave its parameters in the last deploy.
func (a *application) addStack(path string, deployed *snapshot.Stack, passed map[string]*tree.Node) *stack {
	s := &stack{
		app:      a,
		path:     path,
		deployed: deployed,
		tags:     stackTags{after: deployed.Tags},
		changes:  map[string]*change{},
		helpers:  map[string]*helper{},
		children: map[string]*stack{},
	}
	readDeployedParameters(s, passed)
	s.before = template.NewScope(deployed.Template, s.deployedValues, deployedWorld{s})
	s.after = template.NewScope(template.Empty(), nil, plannedWorld{s})
	a.stacks = append(a.stacks, s)
	return s
}

// name returns how a message names a resource of the stack.
func (s *stack) name(logicalID string) string { return path.Join(s.path, logicalID) }

// isUnseenChild reports whether this is a nested stack that is reported as a whole, as not examined.
func (s *stack) isUnseenChild() bool { return s.path != "" && s.unseen != "" }

// fail records a read that failed, and that the stack's forecast cannot do without.
func (s *stack) fail(err error) { s.err = cmp.Or(s.err, err) }

func (s *stack) planRoot(deploy Deploy) error {
	in := incoming{
		template:  deploy.Template,
		source:    deploy.Source,
		trail:     template.Trail{deploy.Source.String()},
		changeSet: deploy.ChangeSet,
		arguments: template.Arguments{
			Given:    template.Texts(deploy.Parameters),
			Previous: s.deployedTexts,
			Pseudo:   s.pseudoParameters(tree.String(deploy.Stack)),
		},
	}
	tags := deploy.Tags
	if deploy.ChangeSet != nil {
		in.arguments.Given = changeSetParameters(s, deploy.Template, deploy.ChangeSet)
		tags = deploy.ChangeSet.Stack.Tags
	}
	if tags != nil {
		s.tags = stackTags{change: template.Difference{Certain: !maps.Equal(tags, s.deployed.Tags)}, after: tags}
	}
	if deploy.ChangeSet != nil && len(tags) == 0 && s.tags.change.Certain {
		s.tags.change = template.Difference{Doubt: "the change set lists no tags, so it may remove the stack's"}
	}
	if err := s.plan(in); err != nil {
		return err
	}
	planChildren(s)
	return nil
}

// plan gives the stack its planned template. An error is one for which CloudFormation would refuse it.
func (s *stack) plan(in incoming) error {
	s.incoming = in
	in.arguments.Store = s.storeValue
	binding, err := in.template.Bind(in.arguments)
	if err != nil && s.path == "" {
		return fmt.Errorf("%w; see --parameter-overrides", err)
	}
	if err != nil {
		return err
	}
	processed := in.template
	if in.changeSet == nil {
		processed, err = template.NewScope(in.template, binding.Values, deployedWorld{s}).Process(s.app.macro)
	}
	if errors.Is(err, template.ErrForeignTransform) {
		s.unseen = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	if _, err := processed.Waves(); err != nil {
		return err
	}
	s.after = template.NewScope(processed, binding.Values, plannedWorld{s})
	unmangle(s, binding.Values)
	s.offerValues()
	return nil
}

// presence is whether a resource will exist. With a doubt, it may.
type presence struct {
	exists bool
	doubt  string
}

func (s *stack) presenceOf(resource *template.Resource) presence {
	after := s.after.Exists(resource)
	if template.Known(after) {
		return presence{exists: after.Text() == "true"}
	}
	action := s.listed(resource.ID).Action
	if action == "Add" || action == "Remove" {
		return presence{exists: action == "Add"}
	}
	// A condition that is not known, but is the same as it was, has the result that it had.
	before := s.before.Exists(s.before.Resource(resource.ID))
	if !template.Compare(before, after).Possible() {
		return presence{exists: s.deployed.Has(resource.ID)}
	}
	return presence{exists: true, doubt: "its condition " + resource.Condition + " is not known: " + template.Why(after)}
}

// existing returns the planned resources of some types that will or may exist.
func (s *stack) existing(types ...string) []*template.Resource {
	return slices.DeleteFunc(s.after.OfType(types...), func(resource *template.Resource) bool { return !s.presenceOf(resource).exists })
}

// leaving returns the deployed resources of some types that the planned template does not keep.
func (s *stack) leaving(types ...string) []*template.Resource {
	return slices.DeleteFunc(s.before.OfType(types...), func(resource *template.Resource) bool {
		return !s.deployed.Has(resource.ID) || s.keeps(resource.ID)
	})
}

// keeps reports whether a resource will or may exist after the deploy.
func (s *stack) keeps(logicalID string) bool { return s.presenceOf(s.after.Resource(logicalID)).exists }

// retains reports whether a deployed resource stays in AWS when it leaves the stack.
func (s *stack) retains(resource *template.Resource) bool {
	return s.retained || strings.HasPrefix(s.before.Eval(resource.Node.Get("DeletionPolicy")).Text(), "Retain")
}

// mayStillDeclare says why a resource that the planned template lacks may stay all the same, or returns "".
func (s *stack) mayStillDeclare(logicalID string) string {
	if s.unseen != "" {
		return s.unseen
	}
	if s.after.Resource(logicalID) != nil {
		return ""
	}
	isItsModule := func(resource *template.Resource) bool {
		return isModule(resource) && strings.HasPrefix(logicalID, resource.ID)
	}
	if s.includesResources() || slices.ContainsFunc(s.after.Resources, isItsModule) {
		return "a module or Fn::Transform may still declare it"
	}
	return ""
}

// mayDeclareMore reports whether CloudFormation may find resources that the planned template does not show.
func (s *stack) mayDeclareMore() bool {
	expands := func(resource *template.Resource) bool { return isModule(resource) || isSAMs(resource) }
	return s.includesResources() || slices.ContainsFunc(s.after.Resources, expands)
}

func (s *stack) includesResources() bool {
	return s.after.Root.Get("Resources", "Fn::Transform") != nil
}

func isModule(resource *template.Resource) bool { return strings.HasSuffix(resource.Type, "::MODULE") }

func isSAMs(resource *template.Resource) bool {
	return strings.HasPrefix(resource.Type, "AWS::Serverless::")
}

// asWritten returns the planned template before any transform, or an empty one if that cannot be read.
func (s *stack) asWritten() *template.Template {
	written := s.incoming.template
	if stored := s.incoming.source.Copy; stored != (live.Copy{}) {
		stored.AsWritten = true
		written, _ = s.app.snap.Templates.Get(snapshot.Source{Copy: stored})
	}
	return cmp.Or(written, template.Empty())
}

// usesMacro reports whether the template, as its author wrote it, has Transform: Headcount.
func (s *stack) usesMacro() bool {
	return slices.Contains(s.asWritten().Transforms(), template.HeadcountTransform)
}
