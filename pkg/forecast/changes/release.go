package changes

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/match"
)

// This file makes up the deploy that an audit forecasts: a release of every service.

var (
	nextTask    = template.Fresh.Value("the next task definition")
	nextRefresh = template.Fresh.Value("the next value of Refresh")
)

// planRelease plans the stack, and those under it, as deployed but for their task definitions and
// for what any deploy reads anew. changed holds the parameters to which its parent gives another text.
func planRelease(s *Stack, changed map[string]*tree.Node) {
	s.incoming = incoming{template: s.Deployed.Template, source: snapshot.Source{Copy: awsclient.Copy{Stack: s.Deployed.ID}}}
	s.Metadata = s.Deployed.Template.Root.Get("Metadata")
	if s.Deployed.Err != nil {
		s.Unseen = s.Deployed.Err.Error()
		return
	}
	released, err := releasedScope(s, changed)
	if err != nil {
		s.Fail(err)
		return
	}
	s.After = released
	waves, err := s.After.Waves()
	s.Fail(err)
	for _, r := range slices.Concat(waves...) {
		if template.IsNested(r.Type) && s.Keeps(r.ID) {
			planRelease(addChild(s, r.ID), changedParameters(s.Change(r)))
		}
	}
	for _, r := range s.Leaving(template.StackType, template.ApplicationType) {
		child := addChild(s, r.ID)
		child.retained = s.Retains(r)
		planChildren(child)
	}
}

func releasedScope(s *Stack, changed map[string]*tree.Node) (*template.Scope, error) {
	if err := match.CheckKeys(s.Deployed.Template); err != nil {
		return nil, err
	}
	released, err := template.New(s.Before.Root.With("Resources", releasedResources(s)))
	if err != nil {
		return nil, err
	}
	binding, err := released.Bind(template.Arguments{
		Given:          changed,
		Previous:       s.deployedTexts,
		Pseudo:         s.pseudoParameters(tree.String(s.Deployed.Name)),
		ParameterStore: s.nextSSMValue,
	})
	if err != nil {
		return nil, err
	}
	return template.NewScope(released, binding.Values, plannedWorld{s}), nil
}

// nextSSMValue is ssmValue for a deploy at some later time, by when the provider has renewed its value.
func (s *Stack) nextSSMValue(p template.Parameter, name string) *tree.Node {
	value := s.ssmValue(p, name)
	if name == schema.RefreshParameter {
		return nextRefresh
	}
	return value
}

// changedParameters returns the parameters of a nested stack that may get another text.
func changedParameters(c *Change) map[string]*tree.Node {
	before := template.NestedParameters(c.Before)
	after := template.NestedParameters(c.After)
	maps.DeleteFunc(after, func(name string, text *tree.Node) bool { return !template.Compare(before[name], text).Possible() })
	return after
}

// releasedResources returns the stack's resources with the edits that a release makes. It leaves
// out those that a deploy under way has not made yet, except for the wiring of a running service.
func releasedResources(s *Stack) *tree.Node {
	edited := map[string]*tree.Node{}
	for _, r := range s.Before.OfType(template.ServiceType) {
		if !s.Deployed.Has(r.ID) {
			continue
		}
		properties := s.Before.Branch(r.Properties)
		// CodeDeploy and external controllers release by themselves, so another property stands in.
		key := "TaskDefinition"
		if controller := s.Before.Eval(properties.Get("DeploymentController", "Type")).Text(); cmp.Or(controller, "ECS") != "ECS" {
			key = "Tags"
		}
		edited[r.ID] = r.Node.With("Properties", withNextTask(r.Properties, key))
		wired := match.Of(s.Before, r)
		if wired.Mode == match.Attribute {
			edited[wired.CustomResource.ID] = releasedAttribute(s, wired.CustomResource, key, properties.Get(key))
		}
		if wired.Mode == match.Handoff {
			edited[wired.CustomResource.ID] = wired.CustomResource.Node
		}
	}
	return s.Before.Root.Get("Resources").Rewrite(func(id string, node *tree.Node) *tree.Node {
		if !s.Deployed.Has(id) {
			return edited[id]
		}
		return cmp.Or(edited[id], node)
	})
}

// withNextTask edits one of a service's properties, in both branches if they are an Fn::If.
func withNextTask(properties *tree.Node, key string) *tree.Node {
	function, argument := properties.Call()
	if function != "Fn::If" {
		return properties.With(key, nextTask)
	}
	whenTrue := withNextTask(argument.Item(1), key)
	whenFalse := withNextTask(argument.Item(2), key)
	return tree.Pair(function, tree.NewList(argument.Item(0), whenTrue, whenFalse))
}

// releasedAttribute returns a Custom::DesiredCount as it follows an edit of its service, if it does.
// written is the edited property as the service has it.
func releasedAttribute(s *Stack, attribute *template.Resource, key string, written *tree.Node) *tree.Node {
	// Where the property is made of several parts, nobody knows which of them a release edits.
	source, _ := template.Referent(written)
	usesSource := func(n *tree.Node) bool { return slices.Contains(template.References(n), source) }

	node := attribute.Node
	serviceCopy := attribute.Properties.Get("Service")
	isCopied := serviceCopy != nil && tree.Equal(serviceCopy.Get(key), written)
	if isCopied || usesSource(serviceCopy.Get(key)) {
		node = node.WithAt([]string{"Properties", "Service", key}, nextTask)
	}
	if usesSource(attribute.Properties.Get("Refresh")) || isRefreshedByTransform(s, attribute) {
		node = node.WithAt([]string{"Properties", "Refresh"}, nextRefresh)
	}
	return node
}

// isRefreshedByTransform reports whether a transform wrote a value that is always new into a deployed
// Custom::DesiredCount: the macro its request id, or AWS::LanguageExtensions that of the refresh parameter.
func isRefreshedByTransform(s *Stack, attribute *template.Resource) bool {
	refresh := attribute.Properties.Get("Refresh")
	if refresh.Kind() != tree.Scalar && refresh.Get("Fn::Join") == nil {
		return false
	}
	written := s.AsWritten()
	holdsParameter := refresh.Contains(func(n *tree.Node) bool { return strings.Contains(n.Text(), schema.RefreshMark) })
	wasFilledIn := holdsParameter && slices.Contains(written.Transforms(), template.LanguageTransform)
	return (written.UsesMacro() || wasFilledIn) && !tree.Equal(refresh, written.Root.Get("Resources", attribute.ID, "Properties", "Refresh"))
}

// RunsOnEveryDeploy reports whether a deployed Custom::DesiredCount gets a new Refresh each time.
func (s *Stack) RunsOnEveryDeploy(attribute *template.Resource) bool {
	causes := template.Unknowns(s.EvalAfter(attribute.Properties.Get("Refresh")))
	return slices.Contains(causes, template.Unknowns(nextRefresh)[0]) || isRefreshedByTransform(s, attribute)
}
