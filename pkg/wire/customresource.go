package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/schema"
)

// writeCustomResource adds the service's Headcount resource, or brings it up to date, and points
// the service's count at it.
func (w *wirer) writeCustomResource(j *job) error {
	custom, err := w.claimCustomResource(j)
	if err != nil {
		return err
	}
	condition := j.Node.Get("Condition")
	if j.kind == handoff {
		w.handoffs[j.ID] = custom.ID
		condition, err = w.switchHandoff(j, custom)
		if err != nil {
			return err
		}
	}
	properties, err := w.propertiesOf(j, custom)
	if err != nil {
		return err
	}
	node := withBefore(custom.Node, tree.Field{Key: "Condition", Value: condition}, "Properties")
	if j.kind == attribute {
		node = node.With("DependsOn", w.dependsOn(j, custom, properties))
		properties, err = w.withRefresh(j, properties)
		if err != nil {
			return err
		}
	}
	node = node.With("Properties", properties)

	desired := w.desiredCount(j, custom.ID)
	countStays := tree.Equal(desired, j.Properties.Get("DesiredCount"))
	w.remarkOnCount(j)
	w.warnOfFixedBranch(j, desired, custom.ID)
	w.setCount(j.Resource, desired)

	if w.Resource(custom.ID) == nil {
		w.added[j.ID] = tree.Field{Key: custom.ID, Value: node}
		w.report(j, w.tense(), custom)
		return nil
	}
	w.changed[custom.ID] = node
	if countStays && tree.Equal(node, custom.Node) {
		w.report(j, "already ", custom)
	} else {
		w.report(j, w.tense()+"brought up to date, ", custom)
	}
	return nil
}

// tense keeps a failed check from reading as if the service were wired.
func (w *wirer) tense() string {
	if w.Check {
		return "would be "
	}
	return ""
}

func (w *wirer) report(j *job, state string, custom *template.Resource) {
	opening := state + "wired by "
	if w.isTrial {
		opening = "the macro will wire it by "
	}
	sentences := append([]string{opening + j.kind.name + " through " + custom.ID}, j.remarks...)
	w.notes = append(w.notes, Note{Service: j.ID, Message: strings.Join(sentences, "; "), Warning: j.warning})
}

// claimCustomResource returns the service's first resource of the right kind, or else a new and
// empty one. Those of the other kind go.
func (w *wirer) claimCustomResource(j *job) (*template.Resource, error) {
	var found *template.Resource
	for _, existing := range w.customResources[j.ID] {
		if existing.Type != j.kind.resourceType {
			w.removeCustomResource(j.Resource, existing)
		} else if found == nil {
			found = existing
		}
	}
	if found != nil {
		return found, nil
	}
	id := j.ID + j.kind.suffix
	if clash := w.holderOf(id); clash != nil {
		return nil, clash.Errorf("%s: its new resource would be %s, and that name is taken; rename that one, or wire the service by hand", j.ID, id)
	}
	return &template.Resource{ID: id, Type: j.kind.resourceType, Node: tree.Pair("Type", tree.String(j.kind.resourceType))}, nil
}

// propertiesOf follows schema's table. One that is not worked out here is passed
// on from the settings, or else stays as it is.
func (w *wirer) propertiesOf(j *job, custom *template.Resource) (*tree.Node, error) {
	previous, err := w.previousLogicalIDs(j)
	if err != nil {
		return nil, err
	}
	properties := custom.Properties
	workedOut := map[string]*tree.Node{
		"ServiceToken":       cmp.Or(j.kept("ServiceToken"), tree.Pair("Fn::ImportValue", tree.String(schema.ServiceTokenExport))),
		"ServiceTimeout":     cmp.Or(properties.Get("ServiceTimeout"), tree.Int(j.kind.timeout)),
		"ServiceLogicalId":   cmp.Or(properties.Get("ServiceLogicalId"), tree.String(j.ID)),
		"ServiceArn":         cmp.Or(properties.Get("ServiceArn"), template.Ref(j.ID)),
		"Cluster":            withoutSecrets(j.Properties.Get("Cluster")),
		initialCount:         j.initial,
		"MinCapacity":        cmp.Or(j.minimum, j.kept("MinCapacity")),
		"MaxCapacity":        cmp.Or(j.maximum, j.kept("MaxCapacity")),
		"PreviousLogicalIds": previous,
		"Service":            withoutSecrets(j.Properties.With("DesiredCount", nil).With(initialCount, nil)),
	}
	for _, property := range schema.PropertiesOf(custom.Type) {
		if value, found := workedOut[property.Name]; found {
			properties = properties.With(property.Name, value)
		} else if property.Setting {
			setting := tree.Field{Key: property.Name, Value: w.setting(j, property.Name)}
			properties = withBefore(properties, setting, "Refresh", "Service")
		}
	}
	return properties, nil
}

// previousLogicalIDs is the setting, with the service's twins added.
func (w *wirer) previousLogicalIDs(j *job) (*tree.Node, error) {
	previous := w.setting(j, "PreviousLogicalIds")
	for _, twin := range j.twins {
		if previous != nil && previous.Kind() != tree.List {
			return nil, previous.Errorf("%s: write PreviousLogicalIds as a list, so that %s, which shares its scalable target, can be added", j.ID, twin)
		}
		if !slices.Contains(previous.Texts(), twin) {
			previous = tree.NewList(append(slices.Clip(previous.Items()), tree.String(twin))...)
		}
	}
	return previous, nil
}

// dependsOn returns an attribute's DependsOn: the service's own, and any that was added by hand.
// It leaves out what the attribute's properties already refer to, which cfn-lint would flag.
func (w *wirer) dependsOn(j *job, custom *template.Resource, properties *tree.Node) *tree.Node {
	own := j.Node.Get("DependsOn")
	kept := custom.Node.Get("DependsOn")
	if own == nil && kept == nil {
		return nil
	}
	var names []string
	for _, name := range kept.Texts() {
		// One that is not the service's may be left from an earlier run, and by now gone or circular.
		isSound := w.Resource(name) != nil && !w.needs.leadsTo(j.ID, name)
		isWanted := isSound || slices.Contains(own.Texts(), name)
		if isWanted && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	implied := append(template.References(withoutForks(properties)), custom.ID)
	for _, name := range own.Texts() {
		if !slices.Contains(implied, name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	switch {
	case slices.Equal(names, kept.Texts()):
		return kept
	case names == nil:
		return nil
	case slices.Equal(names, own.Texts()):
		return own
	}
	return tree.Strings(names...)
}
