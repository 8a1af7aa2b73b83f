package wire

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
)

const applyRemedy = "put OnCountEdit: Apply in the service's Metadata.Headcount"

// remarkOnCount says which of the counts in the template will have no effect.
func (w *wirer) remarkOnCount(j *job) {
	w.remarkOnOwnCount(j)
	if j.custom != nil {
		w.remarkOnEdit(j)
		w.warnOfDefaults(j)
	}
	hasKeptBounds := j.kept("MinCapacity") != nil || j.kept("MaxCapacity") != nil
	if !j.scaled && hasKeptBounds {
		j.remark("its bounds are kept, though no scalable target in the template backs them")
	}
}

// mayApplyEdit reports whether OnCountEdit is Apply or an expression that could give it, or
// else is not stated, and the edit is one from 0.
func (w *wirer) mayApplyEdit(j *job) bool {
	stated := w.setting(j, onCountEdit)
	if stated == nil {
		return isZero(j.kept(initialCount))
	}
	return slices.ContainsFunc(branches(stated), func(policy *tree.Node) bool {
		return policy.Text() == string(count.Apply) || isComputed(policy)
	})
}

func (w *wirer) remarkOnOwnCount(j *job) {
	isFirstCount := j.custom == nil && j.givesCount()
	isSetAside := !j.initialIsOwn && !template.SameValue(j.ownCount, j.initial)
	if isSetAside && (isFirstCount || j.countIsWrittenAgain()) {
		j.remark("its InitialDesiredCount takes the place of the service's DesiredCount of " + show(j.ownCount))
	}
	if !isSetAside || !j.countIsWrittenAgain() {
		return
	}
	remedy := "to change the running count, edit InitialDesiredCount"
	if !w.mayApplyEdit(j) {
		remedy += " and " + applyRemedy
	}
	j.remark(remedy)
}

func (w *wirer) remarkOnEdit(j *job) {
	before := j.kept(initialCount)
	isEdited := j.initial != nil && !template.SameValue(before, j.initial)
	isAsked := j.initialIsOwn || j.settings.Get(initialCount) != nil
	if !isEdited || !isAsked {
		return
	}
	edit := "its InitialDesiredCount becomes " + show(j.initial)
	switch {
	case isZero(before) && w.mayApplyEdit(j):
		j.remark(edit + ", and the deploy will start a service that runs no tasks")
	case before == nil || !j.has(j.kind):
		j.remark(edit + ", which a running service will not get, since the resource has no earlier value to compare")
	case !w.mayApplyEdit(j):
		j.remark(edit + ", which a running service will not get; if it should, " + applyRemedy + " before you deploy")
	case j.kind == handoff:
		j.remark(edit + ", and the deploy will raise a running service to that, but not lower it")
	default:
		j.remark(edit + ", and the deploy will give a running service that count, within its range")
	}
}

// warnOfDefaults names each default that the service's resource overrules. Otherwise an edit
// of a default would do nothing, and pass every check.
func (w *wirer) warnOfDefaults(j *job) {
	for _, key := range []string{initialCount, onReplacement, onCountEdit} {
		inEffect := w.setting(j, key)
		if key == initialCount {
			inEffect = j.initial
		}
		byDefault := w.defaults.Get(key)
		if byDefault == nil || j.settings.Get(key) != nil || template.SameValue(byDefault, inEffect) {
			continue
		}
		j.warn(fmt.Sprintf("it keeps its %s of %s over the template's default of %s; state the one that you want in the service's Metadata.Headcount",
			key, show(inEffect), show(byDefault)))
	}
}

// show writes a count for a note.
func show(n *tree.Node) string {
	if n.Kind() == tree.Scalar {
		return n.Text()
	}
	return string(n.JSON())
}
