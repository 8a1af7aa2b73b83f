package wire

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/wire/match"
)

// A handoff acts whatever the service's count says, so this file gives it a Condition that
// takes it out of the stack while autoscaling is off.

const (
	// conditionSuffix ends the name of a condition that is written for a handoff.
	conditionSuffix = "IsAutoscaled"
	// maxOperands is CloudFormation's limit on one Fn::Or.
	maxOperands = 10
)

// switchHandoff returns the handoff's Condition, and fits the job's values to it.
func (w *wirer) switchHandoff(j *job, custom *template.Resource) (*tree.Node, error) {
	w.releaseCondition(j.Resource, custom)
	if !j.scaled && w.conditionsOfHandoff(j) != nil {
		return j.custom.Node.Get("Condition"), nil // the target is gone, but the count still follows its condition
	}
	mayBeOff := j.conditions != nil && match.CanBe(w.Template, []string{j.Condition}, j.conditions)
	if !mayBeOff {
		return j.Node.Get("Condition"), nil
	}
	if user := w.needsWhileOff(j, custom); user != "" {
		j.warn("it acts even with autoscaling off, because " + user + " refers to it; give " + user + " the scalable target's Condition")
		return j.Node.Get("Condition"), nil
	}
	name, err := w.conditionOfScaling(j)
	if err != nil {
		return nil, err
	}
	if custom.Condition != name {
		j.remark("it exists only while autoscaling is on, under the condition " + name)
	}
	j.minimum = whenAnyOn(j.minimum, j.conditions)
	j.maximum = whenAnyOn(j.maximum, j.conditions)
	if j.initialIsOwn {
		j.initial = whenAnyOn(j.initial, j.conditions)
	}
	return tree.String(name), nil
}

// needsWhileOff returns a resource or an output that would break if the handoff were gone, or "".
func (w *wirer) needsWhileOff(j *job, custom *template.Resource) string {
	if w.Resource(custom.ID) != nil && custom.Condition != j.Condition {
		return "" // it comes and goes already
	}
	for _, user := range w.usersOf(custom.ID) {
		dependsOnIt := slices.Contains(user.Value.Get("DependsOn").Texts(), custom.ID)
		needsIt := dependsOnIt || refersTo(everywhereOff(user.Value, j.conditions), custom.ID)
		if needsIt && match.CanBe(w.Template, []string{user.Value.Get("Condition").Text()}, j.conditions) {
			return user.Key
		}
	}
	return ""
}

// usersOf returns the resources and outputs that refer to a name in any branch.
func (w *wirer) usersOf(name string) []tree.Field {
	if w.users != nil {
		return w.users[name]
	}
	w.users = map[string][]tree.Field{}
	for _, user := range slices.Concat(w.Root.Get("Resources").Fields(), w.Root.Get("Outputs").Fields()) {
		for _, used := range slices.Concat(template.References(user.Value), user.Value.Get("DependsOn").Texts()) {
			w.users[used] = append(w.users[used], user)
		}
	}
	return w.users[name]
}

func everywhereOff(n *tree.Node, conditions []string) *tree.Node {
	return whenOff(n, conditions).Rewrite(func(_ string, child *tree.Node) *tree.Node { return everywhereOff(child, conditions) })
}

// conditionOfScaling returns a condition that holds where the service exists and is autoscaled.
// It declares one if the template has none.
func (w *wirer) conditionOfScaling(j *job) (string, error) {
	mayLackService := func(condition string) bool {
		return match.CanBe(w.Template, []string{condition}, []string{j.Condition})
	}
	needsServiceCondition := slices.ContainsFunc(j.conditions, mayLackService)
	if len(j.conditions) == 1 && !needsServiceCondition {
		return j.conditions[0], nil
	}
	definition := anyOf(j.conditions)
	if needsServiceCondition {
		definition = tree.Pair("Fn::And", tree.NewList(namedCondition(j.Condition), definition))
	}
	name := j.ID + conditionSuffix
	existing := w.Root.Get("Conditions", name)
	isOurs := j.custom != nil && j.custom.Condition == name && !slices.Contains(j.conditions, name)
	if existing != nil && !isOurs && !tree.Equal(existing, definition) {
		return "", existing.Errorf("%s: its handoff needs a new condition %s, and that name is taken; rename that one", j.ID, name)
	}
	w.declared = append(w.declared, declaration{section: "Conditions", name: name, definition: definition})
	return name, nil
}

func namedCondition(name string) *tree.Node { return tree.Pair("Condition", tree.String(name)) }

func anyOf(conditions []string) *tree.Node {
	if len(conditions) == 1 {
		return namedCondition(conditions[0])
	}
	last := min(len(conditions), maxOperands) - 1
	var operands []*tree.Node
	for _, name := range conditions[:last] {
		operands = append(operands, namedCondition(name))
	}
	operands = append(operands, anyOf(conditions[last:]))
	return tree.Pair("Fn::Or", tree.NewList(operands...))
}

// releaseCondition lets a condition that was written for a handoff go, once nothing uses it.
func (e *editor) releaseCondition(service, custom *template.Resource) {
	if custom.Condition == service.ID+conditionSuffix && onlyCombines(e.Root.Get("Conditions", custom.Condition)) {
		e.released = append(e.released, declaration{section: "Conditions", name: custom.Condition})
	}
}

func onlyCombines(definition *tree.Node) bool {
	return !definition.Contains(func(n *tree.Node) bool { return n.Get("Fn::Equals") != nil })
}

// conditionsOfHandoff returns the conditions that an earlier run gave the handoff, and under
// which it left the service's count out.
func (w *wirer) conditionsOfHandoff(j *job) []string {
	if !j.has(handoff) || j.custom.Condition == j.Condition {
		return nil
	}
	switched := tree.String(j.custom.Condition)
	if j.custom.Condition == j.ID+conditionSuffix {
		switched = tree.NewList(switched, w.Root.Get("Conditions", j.custom.Condition))
	}
	var conditions []string
	for f := forkOf(j.ownCount); f != nil; f = forkOf(f.no) {
		isOfATarget := f.condition != j.Condition && mentions(switched, f.condition)
		if f.yes != nil || !isOfATarget {
			break
		}
		conditions = append(conditions, f.condition)
	}
	return conditions
}
