package changes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/schema"
)

// This file covers a deploy that has begun, as a hook finds it. CloudFormation may then show the
// stack's old parameters or its new ones. So both sides take those that it shows, and whatever
// depends on one may change.

// declarePrevious puts the template that the deploy replaces in place of the one that CloudFormation shows.
func (s *Stack) declarePrevious(previous *template.Template) error {
	s.parametersInDoubt = true
	s.redeclare(previous.Root, s.Deployed.Resources)
	readDeployedParameters(s, nil)
	for _, parameter := range previous.Parameters() {
		_, isShown := s.Deployed.Parameters[parameter.Name]
		if !isShown {
			s.unshown = parameter.Name
			s.deployedValues[parameter.Name] = parameter.ValueOf(template.Kept.Value("the last value of parameter %s is not shown", parameter.Name))
		}
	}
	processed, err := s.processAsDeployed(previous)
	if err != nil {
		return err
	}
	s.redeclare(processed.Root, s.Deployed.Resources)
	return nil
}

// processAsDeployed runs the transforms of the deployed template again. The macro that ran on it may have been older,
// or have seen other parameters, and so have chosen another wiring. The stack's resources show which.
func (s *Stack) processAsDeployed(previous *template.Template) (*template.Template, error) {
	stateAttributes := func(root *tree.Node) *tree.Node {
		for _, resource := range root.Get("Resources").Fields() {
			if s.holdsAttribute(resource) {
				root = root.WithAt([]string{"Resources", resource.Key, "Metadata", "Headcount", "Wiring"}, tree.String("Attribute"))
			}
		}
		return root
	}
	macro := template.Macro{Invoke: s.App.macro.Invoke, RequestID: "the last deploy", Prepare: stateAttributes}
	return template.NewScope(previous, s.deployedValues, deployedWorld{s}).Process(macro)
}

// holdsAttribute reports whether a resource is a service, and the stack holds the Custom::DesiredCount that the macro made for it.
func (s *Stack) holdsAttribute(resource tree.Field) bool {
	id := resource.Key + "DesiredCount"
	isService := resource.Value.Get("Type").Text() == template.ServiceType
	return isService && s.Deployed.Has(id) && s.Deployed.Resources[id].Type == schema.AttributeType
}

// shownParameters returns a text for each parameter of the planned template.
func (s *Stack) shownParameters(planned *template.Template) map[string]*tree.Node {
	texts := map[string]*tree.Node{}
	for _, parameter := range planned.Parameters() {
		text, isShown := s.Deployed.Parameters[parameter.Name]
		switch {
		case parameter.Secret():
			texts[parameter.Name] = s.secret(parameter.Name)
		case isShown:
			texts[parameter.Name] = tree.String(text)
		default:
			s.unshown = parameter.Name
			texts[parameter.Name] = template.Doubtful.Value("the value of the new parameter %s is not shown", parameter.Name)
		}
	}
	return texts
}

// doubtParameters marks as possibly edited each property that depends on a parameter whose new value is not shown.
// Such an edit is assumed to replace only a task definition, unless a service's ARN shows otherwise.
// It leaves a scalable target as the templates show it: a range that a parameter moves is no reset.
func (s *Stack) doubtParameters(resource *template.Resource, changed *Change) {
	isLeftAlone := s.incoming.changeSet != nil && s.listed(resource.ID).Action == ""
	keepsRevision := resource.Type == template.TaskDefinitionType && s.listed(resource.ID).InPlace
	if !s.parametersInDoubt || keepsRevision {
		return
	}
	if isLeftAlone {
		// Its old properties were worked out from the new parameters, and the change set knows better.
		if changed.Edit.Certain && s.dependsOnParameter(s.Before.Resource(resource.ID).Properties) {
			changed.Edit = template.Difference{Doubt: "the change set does not list it"}
		}
		return
	}
	if resource.Type == template.TargetType {
		changed.Before = s.LastOfTarget(s.Before.Resource(resource.ID))
		return
	}
	doubt := template.Difference{Doubt: "a direct update may give any parameter a new value, which a change set would show"}
	if s.incoming.changeSet != nil {
		doubt.Doubt = "the change set may give a parameter a new value"
	}
	for _, property := range resource.Properties.Fields() {
		if !s.dependsOnParameter(property.Value) {
			continue
		}
		isRenewed := strings.Contains(changed.After.Get(property.Key).Text(), schema.RefreshMark)
		isMoved := resource.Type == template.ServiceType && leavesAddress(s, resource.ID, property.Key, changed.After)
		switch {
		case isRenewed || isMoved:
			changed.add(resource.Type, property.Key, template.Difference{Certain: true})
		case resource.Type == template.TaskDefinitionType:
			changed.add(resource.Type, property.Key, changed.Properties[property.Key].Or(doubt))
		default:
			changed.Edit = changed.Edit.Or(doubt)
		}
	}
}

// LastOfTarget returns a deployed scalable target's properties, less a bound that would be worked out from what may be a new value.
func (s *Stack) LastOfTarget(old *template.Resource) *tree.Node {
	properties := s.EvalBefore(old.Properties)
	for _, key := range []string{"MinCapacity", "MaxCapacity"} {
		if s.parametersInDoubt && s.dependsOnParameter(old.Properties.Get(key)) {
			properties = properties.With(key, template.Doubtful.Value("the last %s is not shown", key))
		}
	}
	return properties
}

func (s *Stack) dependsOnParameter(written *tree.Node) bool {
	parameters := s.After.Root.Get("Parameters")
	isParameter := func(name string) bool { return parameters.Get(name) != nil }
	isConditional := func(n *tree.Node) bool { return n.Get("Fn::If") != nil }
	conditions := tree.NewList(s.Before.Root.Get("Conditions"), s.After.Root.Get("Conditions"))
	mayFlip := slices.ContainsFunc(template.References(conditions), isParameter) && written.Contains(isConditional)
	return mayFlip || slices.ContainsFunc(template.References(written), isParameter)
}

// LastCount returns the DesiredCount of the last deploy, or nil if that left it out. Where that takes a
// parameter's last value, which is not shown, it goes by the stack's events.
func (s *Stack) LastCount(logicalID string) *tree.Node {
	old := s.Before.Resource(logicalID)
	written := OnlyCount(s.Before, old)
	withBothBranches := cmp.Or(old.Properties.Get("DesiredCount"), written)
	if s.parametersInDoubt && s.dependsOnParameter(withBothBranches) {
		applied, err := s.App.Snapshot.Applied.Get(s.Deployed.HistoryOf(logicalID))
		s.Fail(err)
		if applied != nil {
			return s.appliedCount(logicalID)
		}
	}
	return template.At(s.EvalBefore(written), "DesiredCount")
}
