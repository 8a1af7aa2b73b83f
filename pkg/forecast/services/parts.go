package services

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/changes"
)

// part is a resource that scales a service or brings it traffic, on one side of the deploy.
type part struct {
	kind       string // its resource type
	path       string // "" for one that the application does not declare
	physicalID string // "" for one that the deploy makes
	properties *tree.Node
	ref        func(attribute string) *tree.Node // nil for one that no template can refer to

	doubt     string              // why it may not exist
	edit      template.Difference // of a planned one
	isDeleted bool                // of a deployed one: the deploy deletes it in its cleanup
}

// sides holds parts before and after the deploy. One that is retained is on both.
type sides struct{ before, after []part }

func (s sides) with(other sides) sides {
	return sides{slices.Concat(s.before, other.before), slices.Concat(s.after, other.after)}
}

// partsOf returns the application's resources of a type. That evaluates them, which may cost reads.
func (f *Forecast) partsOf(kind string) sides {
	all, isKnown := f.parts[kind]
	if isKnown {
		return all
	}
	for _, s := range f.app.Stacks {
		for _, old := range s.Before.OfType(kind) {
			if !s.Deployed.Has(old.ID) {
				continue
			}
			p := deployedPart(s, old)
			all.before = append(all.before, p)
			if !s.Keeps(old.ID) && !p.isDeleted {
				all.after = append(all.after, p)
			}
		}
		for _, declared := range s.Existing(kind) {
			all.after = append(all.after, plannedPart(s, declared))
		}
	}
	f.parts[kind] = all
	return all
}

func deployedPart(s *changes.Stack, old *template.Resource) part {
	p := part{kind: old.Type, path: s.Name(old.ID), physicalID: s.Deployed.Resources[old.ID].PhysicalID, properties: s.EvalBefore(old.Properties)}
	p.ref = func(attribute string) *tree.Node { return s.EvalBefore(template.GetAtt(old.ID, attribute)) }
	if s.Keeps(old.ID) {
		p.isDeleted = isMadeAnew(s.Change(s.After.Resource(old.ID)))
	} else {
		p.isDeleted = !s.Retains(old) && s.MayStillDeclare(old.ID) == ""
	}
	return p
}

func plannedPart(s *changes.Stack, declared *template.Resource) part {
	change := s.Change(declared)
	p := part{kind: declared.Type, path: s.Name(declared.ID), properties: change.After, edit: change.Edit}
	p.ref = func(attribute string) *tree.Node { return s.Lookup(declared.ID, attribute) }
	p.doubt = cmp.Or(s.Doubt, s.PresenceOf(declared).Doubt)
	if !isMadeAnew(change) {
		p.physicalID = s.Deployed.Resources[declared.ID].PhysicalID
	}
	return p
}

// isMadeAnew reports whether a part is certainly created or replaced.
func isMadeAnew(change *changes.Change) bool {
	identity := []string{"ScalingTargetId", "ResourceId", "PolicyName", "ScheduledActionName"}
	return change.IsNew || slices.ContainsFunc(identity, func(key string) bool { return change.Properties[key].Certain })
}

// isNamedBy reports whether a value is the part's ARN.
func (p part) isNamedBy(value *tree.Node) bool {
	if value.Kind() != tree.Unknown {
		return p.physicalID != "" && value.Text() == p.physicalID
	}
	return p.ref != nil && (tree.Equal(value, p.ref("Arn")) || (p.edit.Possible() && tree.Equal(value, p.ref(""))))
}

// refersTo reports whether a value within some lists of the part's actions matches. With a doubt, that may not be so.
func (p part) refersTo(matches func(*tree.Node) bool, keys ...string) (found bool, doubt string) {
	var lists []*tree.Node
	for _, key := range keys {
		lists = append(lists, template.At(p.properties, key))
	}
	actions := tree.NewList(lists...).Rewrite(withoutWeightless)
	if actions.Contains(matches) {
		return true, p.doubt
	}
	if template.Known(actions) {
		return false, ""
	}
	var search func(*tree.Node) bool
	search = func(value *tree.Node) bool {
		outcomes := template.Outcomes(value)
		isChoice := len(outcomes) > 1
		return matches(value) || (isChoice && tree.NewList(outcomes...).Contains(search))
	}
	return actions.Contains(search), cmp.Or(p.doubt, p.doubtOfEdit())
}

// itemsOf returns a list's items. A list that is not known stands for any item.
func itemsOf(list *tree.Node) []*tree.Node {
	if list.Kind() == tree.Unknown {
		return []*tree.Node{list}
	}
	return list.Items()
}

// withoutWeightless drops the target groups to which an action sends no share of the traffic.
func withoutWeightless(_ string, value *tree.Node) *tree.Node {
	if template.SameValue(value.Get("Weight"), tree.Int(0)) {
		return nil
	}
	return value.Rewrite(withoutWeightless)
}

// watches reports whether the part reads a metric of the service at an address.
func (p part) watches(address awsclient.Address) bool {
	has := func(name, value string) bool {
		return p.properties.Contains(func(dimension *tree.Node) bool {
			return dimension.Get("Name").Text() == name && dimension.Get("Value").Text() == value
		})
	}
	return has("ClusterName", address.Cluster) && has("ServiceName", address.Name)
}

// doubtOfEdit says why a part's hidden values may not be what they were, or returns "".
func (p part) doubtOfEdit() string {
	if !p.edit.Possible() {
		return ""
	}
	return template.Why(p.properties)
}
