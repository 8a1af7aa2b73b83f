package wire

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// kinds holds what differs between the two helpers.
var kinds = map[string]struct {
	suffix, name string
	timeout      int
}{
	wiring.AttributeType: {"DesiredCount", "attribute", 120},
	wiring.HandoffType:   {"Handoff", "handoff", 900},
}

// writeHelper adds the service's Headcount resource, or brings it up to date, and points
// the service's count at it.
func (w *wirer) writeHelper(j *job, kind string) error {
	helper := &template.Resource{ID: j.ID + kinds[kind].suffix, Type: kind, Node: tree.Pair("Type", tree.String(kind))}
	for _, existing := range slices.Backward(w.helpers[j.ID]) {
		if existing.Type == kind {
			helper = existing
		} else {
			w.changed[existing.ID] = nil
		}
	}
	isNew := helper.Properties == nil
	if clash := cmp.Or(w.Root.Get("Parameters", helper.ID), w.nodeOf(helper.ID)); isNew && clash != nil {
		return clash.Errorf("%s: its new resource would be %s, and that name is taken; rename that one, or wire the service by hand", j.ID, helper.ID)
	}
	properties, err := w.helperProperties(j, helper)
	if err != nil {
		return err
	}
	node := helper.Node.With("Condition", j.Node.Get("Condition"))
	if kind == wiring.AttributeType {
		node = node.With("DependsOn", w.dependsOn(j, helper, properties))
	}
	node = node.With("Properties", properties)
	desired := j.desiredCount(helper)
	w.setCount(j.Resource, desired)

	state := "wired"
	if isNew {
		w.added[j.ID] = tree.Field{Key: helper.ID, Value: node}
	} else if w.changed[helper.ID], state = node, "already wired"; !tree.Equal(node, helper.Node) || !tree.Equal(desired, j.Properties.Get("DesiredCount")) {
		state = "brought up to date, wired"
	}
	w.note(j.ID, state+" by "+kinds[kind].name+" through "+helper.ID+w.caveats(j, kind, properties))
	return nil
}

// caveats is what a user should know about a helper with these properties.
func (w *wirer) caveats(j *job, kind string, properties *tree.Node) (text string) {
	if j.ownCount.Kind() == tree.Scalar && !tree.Equal(j.ownCount, j.initial) && j.conditions == nil {
		text += "; its InitialDesiredCount takes the place of the service's DesiredCount of " + j.ownCount.Text()
	}
	if !j.scaled && cmp.Or(properties.Get("MinCapacity"), properties.Get("MaxCapacity")) != nil {
		text += "; its bounds are kept, though no scalable target in the template backs them"
	}
	macroFollows := slices.Contains(w.Transforms(), template.HeadcountTransform) && w.refreshes(j)
	if kind == wiring.AttributeType && properties.Get("Refresh") == nil && !macroFollows {
		text += "; it has no Refresh, so a change of stack tags alone would resend an old count"
	}
	return text
}

// refreshes reports whether the macro is to wake the service's helper on every deploy.
func (w *wirer) refreshes(j *job) bool {
	return cmp.Or(j.settings.Get("Refresh"), w.defaults.Get("Refresh")).Text() != onChange
}

func (w *wirer) nodeOf(id string) *tree.Node {
	if r := w.Resource(id); r != nil {
		return r.Node
	}
	return nil
}

func (w *wirer) helperProperties(j *job, helper *template.Resource) (*tree.Node, error) {
	var before *tree.Node // the properties of the helper that there was, of either kind
	if j.helper != nil {
		before = j.helper.Properties
	}
	p := helper.Properties
	set := func(key string, values ...*tree.Node) { p = p.With(key, cmp.Or(values...)) }

	set("ServiceToken", before.Get("ServiceToken"), tree.Pair("Fn::ImportValue", tree.String("headcount-ServiceToken")))
	set("ServiceTimeout", p.Get("ServiceTimeout"), tree.Int(kinds[helper.Type].timeout))
	if helper.Type == wiring.HandoffType {
		set("ServiceArn", p.Get("ServiceArn"), template.Ref(j.ID))
		set("Cluster", withoutSecrets(j.Properties.Get("Cluster")))
	} else {
		set("ServiceLogicalId", tree.String(j.ID))
	}
	set("InitialDesiredCount", j.initial)
	set("MinCapacity", j.minimum, before.Get("MinCapacity"))
	set("MaxCapacity", j.maximum, before.Get("MaxCapacity"))
	set("OnReplacement", w.setting(j, "OnReplacement"))
	previous := w.setting(j, "PreviousLogicalIds")
	for _, twin := range j.twins {
		if previous != nil && previous.Kind() != tree.List {
			return nil, previous.Errorf("%s: write PreviousLogicalIds as a list, so that %s, which shares its scalable target, can be added", j.ID, twin)
		}
		if !slices.Contains(previous.Texts(), twin) {
			previous = tree.NewList(append(slices.Clip(previous.Items()), tree.String(twin))...)
		}
	}
	set("PreviousLogicalIds", previous)
	if helper.Type == wiring.AttributeType {
		if w.isMacro() && w.refreshes(j) {
			set("Refresh", withRequestID(p.Get("Refresh"), w.requestID))
		}
		set("Service", withoutSecrets(j.Properties.With("DesiredCount", nil).With("InitialDesiredCount", nil)))
	}
	return p, nil
}

// withRequestID keeps a Refresh that is an expression, since a parameter can change without the macro running.
func withRequestID(written *tree.Node, requestID string) *tree.Node {
	if written.Kind() != tree.Map {
		return tree.String(requestID)
	}
	return tree.Pair("Fn::Join", tree.NewList(tree.String(" "), tree.NewList(written, tree.String(requestID))))
}

// dependsOn is the service's own, with anything that the helper has been given by hand. It
// leaves out what the helper's properties already refer to, which cfn-lint would flag.
func (w *wirer) dependsOn(j *job, helper *template.Resource, properties *tree.Node) *tree.Node {
	own, kept := j.Node.Get("DependsOn"), helper.Node.Get("DependsOn")
	if own == nil && kept == nil {
		return nil
	}
	implied := append(template.References(withoutBranches("", properties)), helper.ID)
	var names []string
	for _, name := range slices.Concat(kept.Texts(), own.Texts()) {
		// One that is not the service's may be left from an earlier run, and by now gone or circular.
		valid := slices.Contains(own.Texts(), name) || w.Resource(name) != nil && !w.leadsTo(j.ID, name)
		if valid && !slices.Contains(names, name) && (!slices.Contains(implied, name) || slices.Contains(kept.Texts(), name)) {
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
