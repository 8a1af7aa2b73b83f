package count

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// The two custom resources.
const (
	AttributeType = "Custom::DesiredCount"
	HandoffType   = "Custom::DesiredCountHandoff"
)

// Policy is a value of OnReplacement.
type Policy string

// The values of OnReplacement.
const (
	Minimum Policy = "Minimum"
	Live    Policy = "Live"
	Initial Policy = "Initial"
)

// maxTasks is ECS's quota of tasks in a service.
const maxTasks = 5000

// Settings is the properties of either custom resource.
type Settings struct {
	Initial, Minimum, Maximum *int
	OnReplacement             Policy
	PreviousLogicalIDs        []string
	Timeout                   *int // ServiceTimeout, in seconds

	ServiceLogicalID string     // Custom::DesiredCount only
	Service          *tree.Node // Custom::DesiredCount only
	ServiceARN       string     // Custom::DesiredCountHandoff only
	Cluster          string     // Custom::DesiredCountHandoff only
}

var (
	sharedProperties = []string{
		"InitialDesiredCount", "MinCapacity", "MaxCapacity", "OnReplacement", "PreviousLogicalIds", "ServiceTimeout", "ServiceToken",
	}
	// The first of each is required.
	ownProperties = map[string][]string{
		AttributeType: {"ServiceLogicalId", "Service", "Refresh"},
		HandoffType:   {"ServiceArn", "Cluster"},
	}
	logicalID = regexp.MustCompile(`^[A-Za-z0-9]+$`)
)

// ParseSettings returns the first fault, and with it all the settings that are good, since
// an Update's old properties must never be an error.
func ParseSettings(resourceType string, properties *tree.Node) (Settings, error) {
	s := Settings{OnReplacement: Minimum}
	own, known := ownProperties[resourceType]
	if !known {
		return s, fmt.Errorf("unknown resource type %s; use %s or %s", resourceType, AttributeType, HandoffType)
	}
	names := slices.Concat(own, sharedProperties)
	var first error
	for _, f := range properties.Fields() {
		if slices.Contains(names, f.Key) {
			first = cmp.Or(first, s.Set(f.Key, f.Value))
		} else {
			first = cmp.Or(first, fmt.Errorf("unknown property %s; %s takes %s", f.Key, resourceType, strings.Join(names, ", ")))
		}
	}
	switch {
	case first != nil:
		return s, first
	case properties.Get(own[0]).Text() == "":
		return s, fmt.Errorf("%s is required", own[0])
	case s.Minimum != nil && s.Maximum != nil && *s.Minimum > *s.Maximum:
		return s, fmt.Errorf("MinCapacity (%d) must not be above MaxCapacity (%d)", *s.Minimum, *s.Maximum)
	}
	return s, nil
}

// Set reads one property. An empty string is absent.
func (s *Settings) Set(name string, value *tree.Node) (err error) {
	if value.Kind() <= tree.Scalar && value.Text() == "" {
		return nil
	}
	switch name {
	case "InitialDesiredCount":
		s.Initial, err = number(value, 0, maxTasks)
	case "MinCapacity":
		s.Minimum, err = number(value, 0, maxTasks)
	case "MaxCapacity":
		s.Maximum, err = number(value, 0, math.MaxInt32)
	case "ServiceTimeout":
		s.Timeout, err = number(value, 1, 3600)
	case "OnReplacement":
		if policy := Policy(value.Text()); policy == Minimum || policy == Live || policy == Initial {
			s.OnReplacement = policy
		} else {
			err = mustBe("Minimum, Live or Initial", value)
		}
	case "PreviousLogicalIds":
		s.PreviousLogicalIDs, err = logicalIDs(value)
	case "ServiceLogicalId":
		s.ServiceLogicalID, err = text(value, logicalID.MatchString(value.Text()), "the service's logical id as plain text, not a Ref")
	case "ServiceArn":
		s.ServiceARN, err = text(value, strings.HasPrefix(value.Text(), "arn:") && strings.Contains(value.Text(), ":service/"), "a Ref of the service")
	case "Cluster":
		s.Cluster, err = text(value, true, "a cluster's name or ARN")
	case "Refresh":
		_, err = text(value, true, "text")
	case "Service":
		if s.Service = value; value.Kind() != tree.Map {
			return fmt.Errorf("%s must be a copy of the service's properties", name) // its value stays out of the log
		}
	}
	if err != nil {
		return fmt.Errorf("%s %w", name, err)
	}
	return nil
}

func mustBe(what string, value *tree.Node) error {
	return fmt.Errorf("must be %s; it is %.200s", what, value.JSON())
}

func number(value *tree.Node, lowest, highest int) (*int, error) {
	n, err := strconv.Atoi(value.Text())
	if err != nil || n < lowest || n > highest {
		return nil, mustBe(fmt.Sprintf("a whole number from %d to %d", lowest, highest), value)
	}
	return &n, nil
}

func text(value *tree.Node, valid bool, what string) (string, error) {
	if value.Kind() != tree.Scalar || !valid {
		return "", mustBe(what, value)
	}
	return value.Text(), nil
}

func logicalIDs(value *tree.Node) ([]string, error) {
	var ids []string
	valid := value.Kind() == tree.List
	for _, item := range value.Items() {
		// An empty CommaDelimitedList parameter arrives as one empty item.
		if item.Kind() != tree.Scalar || item.Text() != "" {
			ids, valid = append(ids, item.Text()), valid && logicalID.MatchString(item.Text())
		}
	}
	if !valid {
		return nil, mustBe("a list of logical ids", value)
	}
	return ids, nil
}

// Predecessors returns the logical ids that the service takes over from. old is the
// settings before an Update.
func (s Settings) Predecessors(old Settings) []string {
	ids := append(slices.Clone(s.PreviousLogicalIDs), old.ServiceLogicalID)
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" || id == s.ServiceLogicalID })
}

// OnlyRefreshChanged reports whether an Update's properties differ in nothing else.
func OnlyRefreshChanged(old, properties *tree.Node) bool {
	return old != nil && tree.Equal(old.With("Refresh", nil), properties.With("Refresh", nil))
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
