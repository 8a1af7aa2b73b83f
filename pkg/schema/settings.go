package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
)

// Settings is the properties of either custom resource, resolved and read.
type Settings struct {
	count.Settings
	PreviousLogicalIDs []string
	Timeout            *int // ServiceTimeout, in seconds

	// Custom::DesiredCount only.
	ServiceLogicalID string
	Service          *tree.Node
	Refresh          string

	// Custom::DesiredCountHandoff only.
	ServiceARN string
	Cluster    string
}

// ParseSettings returns the first fault, and with it all the settings that are good, since
// an Update's old properties must never be an error.
func ParseSettings(resourceType string, properties *tree.Node) (Settings, error) {
	s := Settings{Settings: count.Settings{OnReplacement: count.Minimum}}
	if resourceType != AttributeType && resourceType != HandoffType {
		return s, fmt.Errorf("unknown resource type %s; use %s or %s", resourceType, AttributeType, HandoffType)
	}
	taken := PropertiesOf(resourceType)
	var first error
	for _, f := range properties.Fields() {
		i := slices.IndexFunc(taken, func(p Property) bool { return p.Name == f.Key })
		if i < 0 {
			first = cmp.Or(first, fmt.Errorf("unknown property %s; %s takes %s", f.Key, resourceType, names(taken)))
			continue
		}
		err := taken[i].set(&s, f.Value)
		first = cmp.Or(first, err)
	}
	if first != nil {
		return s, first
	}
	for _, p := range taken {
		if p.Required && isAbsent(properties.Get(p.Name)) {
			return s, fmt.Errorf("%s is required", p.Name)
		}
	}
	hasRange := s.Minimum != nil && s.Maximum != nil
	if hasRange && *s.Minimum > *s.Maximum {
		return s, fmt.Errorf("MinCapacity (%d) must not be above MaxCapacity (%d)", *s.Minimum, *s.Maximum)
	}
	return s, nil
}

func (p Property) set(s *Settings, value *tree.Node) error {
	if isAbsent(value) {
		return nil
	}
	if err := p.read(s, value); err != nil {
		return fmt.Errorf("%s %w", p.Name, err)
	}
	return nil
}

// isAbsent takes an empty string for no value, which is how a parameter leaves one out.
func isAbsent(value *tree.Node) bool {
	isEmptyText := value.Kind() == tree.Scalar && value.Text() == ""
	return value.Kind() == tree.Null || isEmptyText
}

func names(properties []Property) string {
	var all []string
	for _, p := range properties {
		all = append(all, p.Name)
	}
	return strings.Join(all, ", ")
}

// Predecessors returns the services that are named for this one to take over from. A name with
// a slash is a path from the root stack. old is the settings before an Update.
func (s Settings) Predecessors(old Settings) []string {
	ids := append(slices.Clone(s.PreviousLogicalIDs), old.ServiceLogicalID)
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" || id == s.ServiceLogicalID })
}

// Searches reports whether a new service may look for a predecessor that nobody has named.
func (s Settings) Searches() bool {
	isTurnedOff := s.PreviousLogicalIDs != nil && len(s.PreviousLogicalIDs) == 0
	return s.OnReplacement == count.Live && !isTurnedOff
}

// ServiceOf returns the logical id of the service that either custom resource names in a
// template, or "" where that takes evaluating.
func ServiceOf(r *template.Resource) string {
	if r.Type == HandoffType {
		name, _ := template.Referent(r.Properties.Get("ServiceArn"))
		return name
	}
	return r.Properties.Get("ServiceLogicalId").Text()
}
