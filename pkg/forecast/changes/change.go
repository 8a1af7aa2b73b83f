package changes

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// Change is what the deploy does to a resource of the planned template. A new resource counts
// as edited and replaced. A service's DesiredCount is left out, because comparing it may need
// the stack's events.
type Change struct {
	IsNew         bool
	Before, After *tree.Node          // its properties, evaluated
	Edit          template.Difference // whether any property changes
	Replacement   template.Difference // whether the resource is made anew
	Properties    map[string]template.Difference
	Edited        []string // the properties that certainly change
	Debatable     string   // a property whose edit may or may not replace a service
}

// Change returns what the deploy does to a resource of the planned template.
func (s *Stack) Change(resource *template.Resource) *Change {
	if known := s.changes[resource.ID]; known != nil {
		return known
	}
	changed := &Change{Properties: map[string]template.Difference{}}
	s.changes[resource.ID] = changed // before evaluating, which may come back to this resource
	changed.After = cmp.Or(s.EvalAfter(WithoutCount(s.After, resource)), tree.NewMap())

	old := s.Before.Resource(resource.ID)
	if old == nil || !s.Deployed.Has(resource.ID) {
		changed.IsNew = true
		changed.Edit.Certain = true
		changed.Replacement.Certain = true
		return changed
	}
	deployed := cmp.Or(s.EvalBefore(WithoutCount(s.Before, old)), tree.NewMap())
	changed.Before = recall(s, old, deployed)
	for _, key := range changed.keys() {
		changed.add(resource.Type, key, s.compareProperty(resource, changed, key))
	}
	// An Fn::Transform in place of the properties may bring any key.
	if len(changed.keys()) == 0 || hidesKeys(changed.After) {
		whole := template.Compare(changed.Before, changed.After)
		changed.Edit = changed.Edit.Or(whole)
		changed.Replacement = changed.Replacement.Or(whole)
	}
	s.doubtParameters(resource, changed)
	if s.isHalfDeployed() {
		s.addRetry(resource, changed)
	}
	return changed
}

// compareProperty tells whether one property changes, by the templates and by any change set.
func (s *Stack) compareProperty(resource *template.Resource, changed *Change, key string) template.Difference {
	before := template.At(changed.Before, key)
	after := template.At(changed.After, key)
	difference := template.Compare(before, after).Or(s.ListedEdit(resource.ID, key, after))
	isService := resource.Type == template.ServiceType
	mayDiffer := difference.Possible() || s.isHalfDeployed()
	if mayDiffer && isService && leavesAddress(s, resource.ID, key, changed.After) {
		return template.Difference{Certain: true}
	}
	return difference
}

// leavesAddress reports whether a property gives a service another name or cluster than its ARN
// shows. That can be told even where the deployed value cannot.
func leavesAddress(s *Stack, logicalID, key string, after *tree.Node) bool {
	address := awsclient.AddressOf(s.Deployed.Resources[logicalID].PhysicalID)
	current := map[string]string{"Cluster": address.Cluster, "ServiceName": address.Name}[key]
	planned := ecsconfig.Name(after.Get(key).Text())
	return current != "" && planned != "" && planned != current
}

func (c *Change) keys() []string {
	return template.Keys(slices.Concat(template.Outcomes(c.After), template.Outcomes(c.Before))...)
}

func hidesKeys(properties *tree.Node) bool {
	return slices.ContainsFunc(template.Outcomes(properties), func(value *tree.Node) bool { return value.Kind() == tree.Unknown })
}

// NewFault says what is wrong with an expression that was not so in the last deploy, or returns "".
func (c *Change) NewFault() string {
	for _, cause := range template.Unknowns(c.After) {
		if cause.Kind == template.Invalid && !slices.Contains(template.Unknowns(c.Before), cause) {
			return cause.What
		}
	}
	return ""
}

// add records how one property changes.
func (c *Change) add(resourceType, key string, difference template.Difference) {
	c.Properties[key] = difference
	c.Edit = c.Edit.Or(difference)
	if difference.Certain {
		c.Edited = append(c.Edited, key)
	}
	switch ecsconfig.EffectOf(resourceType, key, template.At(c.Before, key), template.At(c.After, key)) {
	case ecsconfig.InPlace:
		return
	case ecsconfig.Debatable:
		if difference.Certain {
			c.Debatable = key
		}
		difference = inDoubt(difference, key)
	case ecsconfig.MayReplace:
		difference = inDoubt(difference, key)
	}
	c.Replacement = c.Replacement.Or(difference)
}

// WithoutCount returns a resource's properties as written, less a service's DesiredCount.
func WithoutCount(scope *template.Scope, resource *template.Resource) *tree.Node {
	properties := scope.Branch(resource.Properties)
	if function, _ := properties.Call(); function != "" || resource.Type != template.ServiceType {
		return properties
	}
	return properties.With("DesiredCount", nil)
}

// OnlyCount returns a service's properties as written, cut down to DesiredCount. Where a function
// makes them, it returns that function.
func OnlyCount(scope *template.Scope, resource *template.Resource) *tree.Node {
	properties := scope.Branch(resource.Properties)
	if function, _ := properties.Call(); function != "" || properties.Get("Fn::Transform") != nil {
		return properties
	}
	return tree.Pair("DesiredCount", scope.Branch(properties.Get("DesiredCount")))
}
