package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/schema"
)

const (
	initialCount  = "InitialDesiredCount"
	onReplacement = "OnReplacement"
	onCountEdit   = "OnCountEdit"
)

// The values of Metadata.Headcount's Wiring and Refresh.
const (
	byAttribute = "Attribute"
	byHandoff   = "Handoff"
	noWiring    = "None"
	everyDeploy = "EveryDeploy"
	onChange    = "OnChange"
)

// checkSettings validates a Metadata.Headcount. A typo there would silently change a count.
func checkSettings(owner string, settings *tree.Node) error {
	if settings.Kind() != tree.Null && settings.Kind() != tree.Map {
		return settings.Errorf("%s: Metadata.Headcount must map settings to values", owner)
	}
	for _, f := range settings.Fields() {
		if err := checkSetting(f.Key, f.Value); err != nil {
			return f.Value.Errorf("%s: %v", owner, err)
		}
	}
	return nil
}

// checkSetting knows the two settings that steer the wiring. The rest are passed on to the resource.
func checkSetting(key string, value *tree.Node) error {
	switch key {
	case "Wiring":
		return checkOneOf(key, value, byAttribute, byHandoff, noWiring)
	case "Refresh":
		return checkOneOf(key, value, everyDeploy, onChange)
	}
	var known []string
	for _, property := range schema.Properties {
		if !property.Setting {
			continue
		}
		if property.Name == key {
			return checkPassedOn(property, value)
		}
		known = append(known, property.Name)
	}
	return fmt.Errorf("unknown setting %s; Metadata.Headcount takes %s, Wiring and Refresh", key, strings.Join(known, ", "))
}

func checkOneOf(key string, value *tree.Node, allowed ...string) error {
	if slices.Contains(allowed, value.Text()) {
		return nil
	}
	return fmt.Errorf("%s must be one of %s, as plain text", key, strings.Join(allowed, ", "))
}

func checkPassedOn(property schema.Property, value *tree.Node) error {
	if value.Kind() == tree.Null {
		return fmt.Errorf("%s has no value; give it one, or remove it", property.Name)
	}
	if value.Contains(isComputed) {
		return nil // the resource checks it once it is resolved
	}
	return property.Check(value)
}

func isComputed(n *tree.Node) bool {
	return isCall(n) || strings.Contains(n.Text(), dynamicReference)
}
