package changes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/wire/match"
)

// Outline is what can be said of a stack without evaluating anything more.
type Outline struct {
	Path     string // the logical ids down to it; "" for the root
	Deployed *snapshot.Stack
	Metadata *tree.Node // of its planned template, even if that is unseen

	Unseen        string // why its planned template cannot be known, which then counts as empty
	IsEdited      bool   // it is the root, or its parent certainly updates it
	ReportedAbove bool   // a nested stack that holds it is unseen too
	Err           error  // a read failed that its forecast cannot do without
	Refusal       error  // why CloudFormation will refuse this nested stack
	OtherCopy     string // a local file that its template's URL ends in, and that differs from what S3 holds
	MissingValues []MissingValue
}

// MissingValue is a parameter that names what Parameter Store does not hold.
type MissingValue struct{ Parameter, Name string }

// Name returns how a message names a resource of the stack.
func (o *Outline) Name(logicalID string) string { return path.Join(o.Path, logicalID) }

// IsUnseenChild reports whether this is a nested stack that is reported as a whole, as not examined.
func (o *Outline) IsUnseenChild() bool { return o.Path != "" && o.Unseen != "" }

// Stack is one stack of the application, before and after the deploy.
type Stack struct {
	Outline
	App           *Application
	Before, After *template.Scope // of the deployed template, and of the planned one
	Tags          Tags
	Doubt         string // why it may not exist after the deploy
	Parent        *Stack // nil for the root
	Children      map[string]*Stack

	deployedTexts     map[string]*tree.Node // of its parameters
	deployedValues    map[string]*tree.Node
	parametersInDoubt bool   // the deploy has begun, and may have given any parameter a new value
	unshown           string // then, a parameter that only one side of the deploy has, and whose value is not shown
	unmangled         bool   // some text of Before is a guess, taken from After
	incoming          incoming
	retained          bool // it leaves its parent, and keeps running
	changes           map[string]*Change
}

// incoming is what a deploy brings to one stack.
type incoming struct {
	template  *template.Template
	source    snapshot.Source
	trail     template.Trail
	changeSet *awsclient.ChangeSet
	arguments template.Arguments
}

// isAsWritten reports whether the template's transforms are yet to run.
func (in incoming) isAsWritten() bool {
	return in.source.Copy == awsclient.Copy{} || in.source.Copy.AsWritten
}

// Tags is what the deploy does to a stack's tags.
type Tags struct {
	Change template.Difference
	After  map[string]string
}

// addStack adds a stack from which the deploy removes everything, until it is planned.
// passed is what its parent gave its parameters in the last deploy.
func (a *Application) addStack(path string, deployed *snapshot.Stack, passed map[string]*tree.Node) *Stack {
	s := &Stack{
		Outline:  Outline{Path: path, Deployed: deployed, IsEdited: true},
		App:      a,
		Tags:     Tags{After: deployed.Tags},
		changes:  map[string]*Change{},
		Children: map[string]*Stack{},
	}
	readDeployedParameters(s, passed)
	s.Before = template.NewScope(deployed.Template, s.deployedValues, deployedWorld{s})
	s.After = template.NewScope(template.Empty(), nil, plannedWorld{s})
	a.Stacks = append(a.Stacks, s)
	return s
}

// Fail records a read that failed, and that the stack's forecast cannot do without.
func (s *Stack) Fail(err error) { s.Err = cmp.Or(s.Err, err) }

func (s *Stack) planRoot(deploy Deploy) error {
	s.declareHalfDeleted()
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
	if s.parametersInDoubt && deploy.ChangeSet == nil {
		in.arguments.Previous = s.shownParameters(deploy.Template)
	}
	tags := deploy.Tags
	if deploy.ChangeSet != nil {
		in.arguments.Given = changeSetParameters(s, deploy.Template, deploy.ChangeSet)
		tags = deploy.ChangeSet.Stack.Tags
	}
	if tags != nil {
		s.Tags = Tags{Change: template.Difference{Certain: !maps.Equal(tags, s.Deployed.Tags)}, After: tags}
	}
	if deploy.ChangeSet != nil && len(tags) == 0 && s.Tags.Change.Certain {
		s.Tags.Change = template.Difference{Doubt: "the change set lists no tags, so it may remove the stack's"}
	}
	if err := s.plan(in); err != nil {
		return err
	}
	planChildren(s)
	return nil
}

// plan gives the stack its planned template. An error is one for which CloudFormation would refuse it.
func (s *Stack) plan(in incoming) error {
	s.incoming = in
	s.Metadata = in.template.Root.Get("Metadata")
	if err := match.CheckKeys(in.template); err != nil {
		return Mistake{err}
	}
	in.arguments.ParameterStore = s.ssmValue
	binding, err := in.template.Bind(in.arguments)
	if err != nil && s.Path == "" {
		return fmt.Errorf("%w; see --parameter-overrides", err)
	}
	if err != nil {
		return err
	}
	processed := in.template
	if in.isAsWritten() {
		processed, err = template.NewScope(in.template, binding.Values, deployedWorld{s}).Process(s.App.macro)
	}
	if errors.Is(err, template.ErrForeignTransform) {
		s.Unseen = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	if _, err := processed.Waves(); err != nil {
		return err
	}
	s.After = template.NewScope(processed, binding.Values, plannedWorld{s})
	s.declareImports(binding.Values)
	unmangle(s, binding.Values)
	s.offerValues()
	return nil
}

// Presence is whether a resource will exist. With a doubt, it may.
type Presence struct {
	Exists bool
	Doubt  string
}

// PresenceOf tells whether a resource of the planned template will exist.
func (s *Stack) PresenceOf(resource *template.Resource) Presence {
	after := s.After.Exists(resource)
	if template.Known(after) {
		return Presence{Exists: after.Text() == "true"}
	}
	action := s.listed(resource.ID).Action
	isSettled := action == "Add" || action == "Remove"
	if isSettled && !s.incoming.changeSet.HasPlaceholders() {
		return Presence{Exists: action == "Add"}
	}
	// A condition that is not known, but is the same as it was, has the result that it had, unless a change set casts doubt on that.
	before := s.Before.Exists(s.Before.Resource(resource.ID))
	if !isSettled && !template.Compare(before, after).Possible() {
		return Presence{Exists: s.Deployed.Has(resource.ID)}
	}
	return Presence{Exists: true, Doubt: "its condition " + resource.Condition + " is not known: " + template.Why(after)}
}

// Existing returns the planned resources of some types that will or may exist.
func (s *Stack) Existing(types ...string) []*template.Resource {
	return slices.DeleteFunc(s.After.OfType(types...), func(resource *template.Resource) bool { return !s.PresenceOf(resource).Exists })
}

// Leaving returns the deployed resources of some types that the planned template does not keep.
func (s *Stack) Leaving(types ...string) []*template.Resource {
	return slices.DeleteFunc(s.Before.OfType(types...), func(resource *template.Resource) bool {
		return !s.Deployed.Has(resource.ID) || s.Keeps(resource.ID)
	})
}

// Keeps reports whether a resource will or may exist after the deploy.
func (s *Stack) Keeps(logicalID string) bool { return s.PresenceOf(s.After.Resource(logicalID)).Exists }

// Retains reports whether a deployed resource stays in AWS when it leaves the stack.
func (s *Stack) Retains(resource *template.Resource) bool {
	return s.retained || strings.HasPrefix(s.Before.Eval(resource.Node.Get("DeletionPolicy")).Text(), "Retain")
}

// MayStillDeclare says why a resource that the planned template lacks may stay all the same, or returns "".
func (s *Stack) MayStillDeclare(logicalID string) string {
	if s.Unseen != "" {
		return s.Unseen
	}
	if s.After.Resource(logicalID) != nil {
		return ""
	}
	isItsModule := func(resource *template.Resource) bool {
		return isModule(resource) && strings.HasPrefix(logicalID, resource.ID)
	}
	if s.includesResources() || slices.ContainsFunc(s.After.Resources, isItsModule) {
		return "a module or Fn::Transform may still declare it"
	}
	return ""
}

// mayDeclareMore reports whether CloudFormation may find resources that the planned template does not show.
func (s *Stack) mayDeclareMore() bool {
	expands := func(resource *template.Resource) bool { return isModule(resource) || isSAMs(resource) }
	return s.includesResources() || slices.ContainsFunc(s.After.Resources, expands)
}

// PartlyHidden says what CloudFormation knows of the stack's templates and cannot be seen here, or returns "".
func (s *Stack) PartlyHidden() string {
	isIncluded := func(n *tree.Node) bool { return n.Get("Fn::Transform") != nil }
	switch {
	case slices.ContainsFunc(s.After.Resources, isModule) || s.After.Root.Contains(isIncluded):
		return "what a module or Fn::Transform adds shows only inside CloudFormation"
	case s.unshown != "":
		return "the deploy adds or removes the parameter " + s.unshown + ", whose value a hook is not shown"
	}
	return ""
}

func (s *Stack) includesResources() bool {
	return s.After.Root.Get("Resources", "Fn::Transform") != nil
}

func isModule(resource *template.Resource) bool { return strings.HasSuffix(resource.Type, "::MODULE") }

func isSAMs(resource *template.Resource) bool {
	return strings.HasPrefix(resource.Type, "AWS::Serverless::")
}

// AsWritten returns the planned template before any transform, or an empty one if that cannot be read.
func (s *Stack) AsWritten() *template.Template {
	written := s.incoming.template
	if !s.incoming.isAsWritten() {
		stored := s.incoming.source.Copy
		stored.AsWritten = true
		written, _ = s.App.Snapshot.Templates.Get(snapshot.Source{Copy: stored})
	}
	return cmp.Or(written, template.Empty())
}

// RunsMacro reports whether the deploy brings a template, not yet processed, that has Transform: Headcount.
func (s *Stack) RunsMacro() bool {
	return s.incoming.template != nil && s.incoming.isAsWritten() && s.AsWritten().UsesMacro()
}

// Unplanned returns the resources of some types in a template that was read, but cannot be evaluated.
func (s *Stack) Unplanned(types ...string) []*template.Resource {
	if s.Unseen == "" || s.incoming.template == nil {
		return nil
	}
	return s.incoming.template.OfType(types...)
}

// WasRolledBack reports whether the stack's last deploy ended in a rollback.
func (s *Stack) WasRolledBack() bool { return s.Deployed.Status == "UPDATE_ROLLBACK_COMPLETE" }
