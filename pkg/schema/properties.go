// Package schema holds the properties of Headcount's two resources, and reads their values.
package schema

import (
	"fmt"
	"math"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
)

// The two custom resources.
const (
	AttributeType = "Custom::DesiredCount"
	HandoffType   = "Custom::DesiredCountHandoff"
)

// Names that the provider stack gives out.
const (
	ServiceTokenExport = "headcount-ServiceToken"
	// RefreshParameter is the value in Parameter Store that the provider renews on every deploy.
	RefreshParameter = "/headcount/refresh"
	// RefreshMark begins every such value, so that a request shows whether it holds one.
	RefreshMark = "headcount-refresh-"
)

// NoProvider says that a region lacks the provider, and what to do.
func NoProvider(region string) string {
	return fmt.Sprintf("the provider is not installed in %s, which has no export %s; install it there first", region, ServiceTokenExport)
}

// maxTasks is ECS's quota of tasks in a service.
const maxTasks = 5000

// Property is a property of Headcount's resources.
type Property struct {
	Name     string
	Only     string // the one resource type that takes it, or "" for both
	Required bool
	Setting  bool // Metadata.Headcount takes it too, and passes it on

	read reader
}

// Properties is the one table of properties, in the order in which they are written.
var Properties = []Property{
	{Name: "ServiceToken", read: ignored},
	{Name: "ServiceTimeout", read: into(func(s *Settings) **int { return &s.Timeout }, wholeNumber(1, 3600))},
	{Name: "ServiceLogicalId", Only: AttributeType, Required: true, read: into(func(s *Settings) *string { return &s.ServiceLogicalID }, logicalID)},
	{Name: "ServiceArn", Only: HandoffType, Required: true, read: into(func(s *Settings) *string { return &s.ServiceARN }, serviceARN)},
	{Name: "Cluster", Only: HandoffType, read: into(func(s *Settings) *string { return &s.Cluster }, text("a cluster's name or ARN"))},
	{Name: "InitialDesiredCount", Setting: true, read: into(func(s *Settings) **int { return &s.Initial }, wholeNumber(0, maxTasks))},
	{Name: "MinCapacity", read: into(func(s *Settings) **int { return &s.Minimum }, wholeNumber(0, maxTasks))},
	{Name: "MaxCapacity", read: into(func(s *Settings) **int { return &s.Maximum }, wholeNumber(0, math.MaxInt32))},
	{Name: "OnReplacement", Setting: true, read: into(func(s *Settings) *count.Policy { return &s.OnReplacement }, oneOf(count.Minimum, count.Live, count.Initial))},
	{Name: "OnCountEdit", Setting: true, read: into(func(s *Settings) *count.EditPolicy { return &s.OnCountEdit }, oneOf(count.Keep, count.Apply))},
	{Name: "PreviousLogicalIds", Setting: true, read: into(func(s *Settings) *[]string { return &s.PreviousLogicalIDs }, logicalIDs)},
	{Name: "Refresh", Only: AttributeType, read: into(func(s *Settings) *string { return &s.Refresh }, text("text"))},
	{Name: "Service", Only: AttributeType, read: into(func(s *Settings) **tree.Node { return &s.Service }, serviceCopy)},
}

// PropertiesOf returns the properties that a resource type takes.
func PropertiesOf(resourceType string) []Property {
	return slices.DeleteFunc(slices.Clone(Properties), func(p Property) bool {
		return p.Only != "" && p.Only != resourceType
	})
}

// Check returns what is wrong with a value of the property.
func (p Property) Check(value *tree.Node) error {
	return p.set(&Settings{}, value)
}
