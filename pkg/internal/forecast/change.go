package forecast

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// change is what the deploy does to a resource of the planned template. A new resource counts
// as edited and replaced. A service's DesiredCount is left out, because comparing it may need
// the stack's events; see row.countEdit.
type change struct {
	isNew         bool
	before, after *tree.Node          // its properties, evaluated
	edit          template.Difference // whether any property changes
	replacement   template.Difference // whether the resource is made anew
	properties    map[string]template.Difference
	edited        []string // the properties that certainly change
	debatable     string   // a property whose edit may or may not replace a service
}

// change returns what the deploy does to a resource of the planned template.
func (s *stack) change(resource *template.Resource) *change {
	if known := s.changes[resource.ID]; known != nil {
		return known
	}
	changed := &change{properties: map[string]template.Difference{}}
	s.changes[resource.ID] = changed // before evaluating, which may come back to this resource
	changed.after = cmp.Or(s.evalAfter(withoutCount(s.after, resource)), tree.NewMap())

	old := s.before.Resource(resource.ID)
	if old == nil || !s.deployed.Has(resource.ID) {
		changed.isNew = true
		changed.edit.Certain = true
		changed.replacement.Certain = true
		return changed
	}
	deployed := cmp.Or(s.evalBefore(withoutCount(s.before, old)), tree.NewMap())
	changed.before = recall(s, old, deployed)
	for _, key := range changed.keys() {
		changed.add(resource.Type, key, s.compareProperty(resource, changed, key))
	}
	// An Fn::Transform in place of the properties may bring any key.
	if len(changed.keys()) == 0 || hidesKeys(changed.after) {
		whole := template.Compare(changed.before, changed.after)
		changed.edit = changed.edit.Or(whole)
		changed.replacement = changed.replacement.Or(whole)
	}
	if s.deployed.Status == "UPDATE_FAILED" || s.deployed.Status == "CREATE_FAILED" {
		changed.edit = changed.edit.Or(template.Difference{Doubt: "the last deploy failed and was not rolled back, so its edits may be tried again"})
	}
	return changed
}

// compareProperty tells whether one property changes, by the templates and by any change set.
func (s *stack) compareProperty(resource *template.Resource, changed *change, key string) template.Difference {
	before := template.At(changed.before, key)
	after := template.At(changed.after, key)
	difference := template.Compare(before, after).Or(listedEdit(s, resource.ID, key, after))
	isService := resource.Type == template.ServiceType
	if difference.Possible() && isService && leavesAddress(s, resource.ID, key, changed.after) {
		return template.Difference{Certain: true}
	}
	return difference
}

// leavesAddress reports whether a property gives a service another name or cluster than its ARN
// shows. That can be told even where the deployed value cannot.
func leavesAddress(s *stack, logicalID, key string, after *tree.Node) bool {
	address := live.AddressOf(s.deployed.Resources[logicalID].PhysicalID)
	current := map[string]string{"Cluster": address.Cluster, "ServiceName": address.Name}[key]
	planned := service.Name(after.Get(key).Text())
	return current != "" && planned != "" && planned != current
}

func (c *change) keys() []string {
	return template.Keys(slices.Concat(template.Outcomes(c.after), template.Outcomes(c.before))...)
}

func hidesKeys(properties *tree.Node) bool {
	return slices.ContainsFunc(template.Outcomes(properties), func(value *tree.Node) bool { return value.Kind() == tree.Unknown })
}

// newFault says what is wrong with an expression that was not so in the last deploy, or returns "".
func (c *change) newFault() string {
	for _, cause := range template.Unknowns(c.after) {
		if cause.Kind == template.Invalid && !slices.Contains(template.Unknowns(c.before), cause) {
			return cause.What
		}
	}
	return ""
}

// add records how one property changes.
func (c *change) add(resourceType, key string, difference template.Difference) {
	c.properties[key] = difference
	c.edit = c.edit.Or(difference)
	if difference.Certain {
		c.edited = append(c.edited, key)
	}
	if !mayReplace(resourceType, key) {
		return
	}
	isDebatable := resourceType == template.ServiceType && c.isDebatable(key)
	if difference.Certain && isDebatable {
		c.debatable = key
	}
	ruleIsKnown := service.Replacing[resourceType] != nil && !isDebatable
	if difference.Certain && !ruleIsKnown {
		difference = template.Difference{Doubt: "its " + key + " changes"}
	}
	c.replacement = c.replacement.Or(difference)
}

// targetIdentity lists the properties that replace a scalable target.
var targetIdentity = []string{"ResourceId", "ScalableDimension", "ServiceNamespace"}

func mayReplace(resourceType, key string) bool {
	switch {
	case service.Replacing[resourceType] != nil:
		return slices.Contains(service.Replacing[resourceType], key)
	case resourceType == template.TargetType:
		return slices.Contains(targetIdentity, key)
	case isCustom(resourceType):
		return true
	}
	return key != "Tags" && !template.IsNested(resourceType)
}

func isCustom(resourceType string) bool {
	return strings.HasPrefix(resourceType, "Custom::") || resourceType == "AWS::CloudFormation::CustomResource"
}

// isDebatable reports whether AWS leaves it open if an edit replaces a service: a mere
// respelling, or a launch type that comes or goes.
func (c *change) isDebatable(key string) bool {
	before := template.At(c.before, key)
	after := template.At(c.after, key)
	if key == "LaunchType" && (before == nil || after == nil) {
		return true
	}
	return service.Same(key, tree.Pair(key, before), tree.Pair(key, after))
}

// withoutCount returns a resource's properties as written, less a service's DesiredCount.
func withoutCount(scope *template.Scope, resource *template.Resource) *tree.Node {
	properties := scope.Branch(resource.Properties)
	if function, _ := properties.Call(); function != "" || resource.Type != template.ServiceType {
		return properties
	}
	return properties.With("DesiredCount", nil)
}

// onlyCount returns a service's properties as written, cut down to DesiredCount. Where a function
// makes them, it returns that function.
func onlyCount(scope *template.Scope, resource *template.Resource) *tree.Node {
	properties := scope.Branch(resource.Properties)
	if function, _ := properties.Call(); function != "" || properties.Get("Fn::Transform") != nil {
		return properties
	}
	return tree.Pair("DesiredCount", scope.Branch(properties.Get("DesiredCount")))
}
