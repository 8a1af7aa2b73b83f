package wire

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/advice"
)

// kind holds what differs between the two custom resources.
type kind struct {
	resourceType string
	name         string
	suffix       string     // ends the logical id of a new one
	timeout      int        // the ServiceTimeout of a new one
	defaults     *tree.Node // the settings that are written where the template states none
}

var (
	keepLiveCount = tree.Pair(onReplacement, tree.String(string(count.Live)))

	// An attribute does not get OnCountEdit: Apply, which there also lowers the count.
	attribute = kind{
		resourceType: schema.AttributeType,
		name:         "attribute",
		suffix:       "DesiredCount",
		timeout:      600,
		defaults:     keepLiveCount,
	}
	handoff = kind{
		resourceType: schema.HandoffType,
		name:         "handoff",
		suffix:       "Handoff",
		timeout:      3600,
		defaults:     keepLiveCount.With(onCountEdit, tree.String(string(count.Apply))),
	}
)

// chooseKindAndInitial settles whether the service gets an attribute or a handoff, and its InitialDesiredCount.
func (w *wirer) chooseKindAndInitial(j *job) error {
	j.kind = w.preferredKind(j)
	j.initialIsOwn = w.startsAtOwnCount(j)
	if j.initialIsOwn {
		// Where the service gave no count, ECS gave 1, and the resource alone could answer 0.
		j.initial = mapBranches(j.ownCount, func(branch *tree.Node) *tree.Node { return cmp.Or(branch, tree.Int(1)) })
	} else {
		j.initial = w.setting(j, initialCount)
	}

	// A handoff that is there already keeps its kind, and plan reports one that is asked for 0.
	isAskedFor := j.settings.Get("Wiring") != nil
	isSettled := j.has(handoff) && !isAskedFor
	if j.kind == handoff && !isSettled && w.mayBeZero(j.initial) {
		const cause = "a handoff cannot give an initial count of 0, since a service without a count starts at 1"
		if isAskedFor {
			return advice.Refusal{Cause: j.Node.Errorf("%s: %s", j.ID, cause), Remedy: "use Wiring: Attribute"}
		}
		j.kind = attribute
		j.remark("it may start at 0, and " + cause)
	}

	hasNoCountAtAll := j.initial == nil && !j.scaled && j.kept("MinCapacity") == nil
	if j.kind == attribute && j.has(handoff) && hasNoCountAtAll {
		j.initial = tree.Int(1) // what a handoff with no settings left it at
	}
	return nil
}

func (w *wirer) preferredKind(j *job) kind {
	switch w.askedWiring(j) {
	case byAttribute:
		return attribute
	case byHandoff:
		return handoff
	}
	if j.has(attribute) || w.awaitsAttribute(j) {
		return attribute
	}
	return handoff
}

// awaitsAttribute reports whether the template refers to an attribute that wiring is yet to add.
func (w *wirer) awaitsAttribute(j *job) bool {
	id := j.ID + attribute.suffix
	return j.custom == nil && w.holderOf(id) == nil && w.usersOf(id) != nil
}

// startsAtOwnCount reports whether the service's own DesiredCount is its initial count.
func (w *wirer) startsAtOwnCount(j *job) bool {
	if j.hasWiredBranch() {
		return false
	}
	if w.setting(j, initialCount) == nil {
		return j.givesCount() || !j.scaled
	}
	return j.countIsWrittenAgain() && j.settings.Get(initialCount) == nil && w.mayApplyEdit(j)
}

// mayBeZero goes by a parameter's value where the macro is given one, and else by all that the template allows.
func (w *wirer) mayBeZero(initial *tree.Node) bool {
	return slices.ContainsFunc(branches(initial), func(branch *tree.Node) bool {
		given := w.parameters.Get(branch.Get("Ref").Text())
		if template.Number(given) == nil {
			return w.MayBe("0", branch)
		}
		return isZero(given)
	})
}

func isZero(count *tree.Node) bool { return template.SameValue(count, tree.Int(0)) }
