package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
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

func checkSetting(key string, value *tree.Node) error {
	oneOf := func(allowed ...string) error {
		if slices.Contains(allowed, value.Text()) {
			return nil
		}
		return fmt.Errorf("%s must be one of %s, as plain text", key, strings.Join(allowed, ", "))
	}
	switch key {
	case "Wiring":
		return oneOf(byAttribute, byHandoff, noWiring)
	case "Refresh":
		return oneOf(everyDeploy, onChange)
	case "InitialDesiredCount", "OnReplacement", "PreviousLogicalIds":
		if value.Kind() == tree.Null {
			return fmt.Errorf("%s has no value; give it one, or remove it", key)
		}
		if value.Contains(isComputed) {
			return nil // the resource checks it once it is resolved
		}
		return wiring.Properties[slices.IndexFunc(wiring.Properties, func(p wiring.Property) bool { return p.Name == key })].Check(value)
	}
	return fmt.Errorf("unknown setting %s; Metadata.Headcount takes InitialDesiredCount, OnReplacement, PreviousLogicalIds, Wiring and Refresh", key)
}

func isComputed(n *tree.Node) bool {
	function, _ := n.Call()
	return function != "" || strings.Contains(n.Text(), "{{resolve:")
}
