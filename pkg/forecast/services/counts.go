package services

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/match"
)

// Counts is how a service comes to its count. A value that would cost a read of the stack's events
// is nil unless it bears on the deploy.
type Counts struct {
	Stored, Planned *tree.Node          // the DesiredCount of the last deploy and of this one; nil where it is left out
	Edit            template.Difference // between those, if nothing else certainly updates the service
	IsAnswer        bool                // it is its Custom::DesiredCount's, and nothing else
	Foreign         string              // the custom resource, not one of Headcount's, that it comes from
	Fails           bool                // it comes from a Headcount resource that will answer FAILED

	Sent    []*tree.Node // each count that CloudFormation may pass to ECS, with nil for none
	Awaited []*tree.Node // each that CloudFormation may see a new service reach, before it deletes the old one
	Starts  []*tree.Node // each that a new service may have, once its target has acted too
	InPlace []*tree.Node // each that the service may have if it is not replaced
}

// completeCount needs every service's count, since working those out shows which custom resources fail.
func (f *Forecast) completeCount(r *Service) {
	r.Counts.IsAnswer = r.takesAnswer()
	for _, id := range template.References(r.writtenCountAfter()) {
		c := f.customResources[customKey{r.stack, id}]
		if c != nil && c.Failure != "" {
			r.Counts.Fails = true
		}
		if source := r.stack.After.Resource(id); c == nil && source != nil && template.IsCustom(source.Type) {
			r.Counts.Foreign = id
		}
	}
	staysOnAttribute := r.CountSource() != nil && r.Live.Wiring == match.Attribute
	isUnguarded := r.MayUpdate() && (!r.Planned.CustomResource.Guards() || r.Planned.CustomResource.Provider.ReadOnly)
	if !staysOnAttribute || isUnguarded {
		r.Counts.Stored = r.storedCount()
	}
	if r.CountSource() == nil || r.Update.Possible() {
		r.Counts.Planned = r.plannedCount()
		r.Counts.Sent = r.sentInPlace()
	}
}

// CountSource returns the Custom::DesiredCount that the service's count will come from, or nil.
func (r *Service) CountSource() *CustomResource {
	if r.Planned.Wiring != match.Attribute {
		return nil
	}
	return r.Planned.CustomResource
}

// takesAnswer reports whether the service's count is its Custom::DesiredCount's, and nothing else.
func (r *Service) takesAnswer() bool {
	name, attribute := template.Referent(r.writtenCountAfter().Get("DesiredCount"))
	return r.CountSource() != nil && name == r.Planned.CustomResource.ID && attribute == "DesiredCount"
}

// writtenCountBefore is the deployed DesiredCount as it is written.
func (r *Service) writtenCountBefore() *tree.Node {
	return changes.OnlyCount(r.stack.Before, r.stack.Before.Resource(r.LogicalID))
}

// writtenCountAfter is the planned DesiredCount as it is written.
func (r *Service) writtenCountAfter() *tree.Node {
	return changes.OnlyCount(r.stack.After, r.Planned.Resource)
}

// storedCount is the DesiredCount of the last deploy, or nil if that left it out.
func (r *Service) storedCount() *tree.Node {
	if r.IsNew {
		return nil
	}
	return r.stack.LastCount(r.LogicalID)
}

// plannedCount is the DesiredCount of this deploy, or nil if it is left out.
func (r *Service) plannedCount() *tree.Node {
	return template.At(r.stack.EvalAfter(r.writtenCountAfter()), "DesiredCount")
}

// countEdit tells whether the DesiredCount that CloudFormation holds for the service changes.
func (r *Service) countEdit() template.Difference {
	if r.IsNew || r.keepsOldAnswer() {
		return template.Difference{}
	}
	if r.takesAnswer() && r.Planned.CustomResource.maySpare != "" {
		return template.Difference{Doubt: r.Planned.CustomResource.maySpare}
	}
	planned := r.plannedCount()
	difference := template.Compare(r.storedCount(), planned)
	return difference.Or(r.stack.ListedEdit(r.LogicalID, "DesiredCount", planned))
}

// keepsOldAnswer reports whether the count comes, as it did, from a Custom::DesiredCount that will not run.
// The stack's events then need not be read.
func (r *Service) keepsOldAnswer() bool {
	if !r.takesAnswer() || r.Planned.CustomResource.MayRun() || r.stack.WasRolledBack() {
		return false
	}
	return tree.Equal(r.writtenCountBefore(), r.writtenCountAfter())
}

// sentCounts returns each DesiredCount that CloudFormation may pass to ECS, with nil for none.
func (r *Service) sentCounts() []*tree.Node {
	mayOrMayNotRun := r.takesAnswer() && r.Planned.CustomResource.MayRun() && !r.Planned.CustomResource.Change.Edit.Certain
	switch {
	case !mayOrMayNotRun:
		return template.Outcomes(r.plannedCount())
	case r.alwaysRunsAttribute():
		return []*tree.Node{r.Planned.CustomResource.answer}
	}
	return []*tree.Node{r.Planned.CustomResource.answer, r.Planned.CustomResource.lastAnswer()}
}

// sentInPlace is sentCounts for an update, in which a drift-aware change set may leave the count alone.
func (r *Service) sentInPlace() []*tree.Node {
	if r.stack.LeftAlone(r.LogicalID, "DesiredCount") && !r.countEdit().Possible() {
		return []*tree.Node{nil}
	}
	return r.sentCounts()
}

// alwaysRunsAttribute reports whether whatever may update the service would also run its Custom::DesiredCount.
func (r *Service) alwaysRunsAttribute() bool {
	if r.OutsideEdit.Possible() || r.stack.WasRolledBack() {
		return false
	}
	for key, difference := range r.Properties {
		sameBefore := tree.Equal(template.At(r.Before, key), template.At(r.Planned.CustomResource.Change.Before, "Service", key))
		sameAfter := tree.Equal(template.At(r.After, key), template.At(r.Planned.CustomResource.Change.After, "Service", key))
		if difference.Possible() && (!sameBefore || !sameAfter) {
			return false
		}
	}
	return true
}

// forecastCount works out the count under each outcome that the action allows. It is known
// where they all agree.
func (r *Service) forecastCount() {
	if r.Daemon {
		r.forecastDaemon()
		return
	}
	if r.Replacement.Possible() {
		r.Counts.Awaited = r.awaitedCounts()
		r.Counts.Starts = r.startingCounts()
	}
	if !r.Replacement.Certain {
		r.Counts.InPlace = r.countsInPlace()
	}
	outcomes := slices.Concat(r.Counts.Starts, r.Counts.InPlace)
	all := tree.NewList(outcomes...)
	allAgree := !slices.ContainsFunc(outcomes, func(value *tree.Node) bool { return !tree.Equal(value, outcomes[0]) })
	if allAgree && r.Planned.Doubt == "" {
		r.CountAfter = template.Number(outcomes[0])
	}
	r.explainCount(all)
}

func (r *Service) forecastDaemon() {
	if r.Action == None || r.Action == Update {
		r.CountAfter = r.LiveCount
		return
	}
	r.addReason("a DAEMON service runs one task on each instance")
}

// explainCount completes the reason of a row whose count changes, or is not known.
func (r *Service) explainCount(outcomes *tree.Node) {
	lowest := LowestOf(outcomes.Items())
	isMoved := r.CountAfter != nil && r.LiveCount != nil && *r.CountAfter != *r.LiveCount
	mayFall := r.CountAfter == nil && lowest != nil && r.Live.Service != nil && *lowest < r.Live.Service.Desired
	isUnexplained := r.CountAfter == nil && r.Reason == ""
	r.explainRange()
	switch {
	case !template.Known(outcomes) && !strings.Contains(r.Reason, template.Why(outcomes)):
		r.addReason("its count is not known: " + template.Why(outcomes))
	case mayFall:
		r.addReason(fmt.Sprintf("the count may become %d", *lowest))
	case isUnexplained:
		r.addReason("its count hangs on whether its scalable target or its handoff is updated")
	case isMoved && r.Action == None && r.AppliesCountEdit():
		r.addReason("changes " + initialCount + ", which its handoff applies")
	case isMoved && r.Action == None:
		r.addReason("its scalable target moves the count into its range")
	}
}

// explainRange says how the deploy changes the live range of a service that stays in place.
func (r *Service) explainRange() {
	if r.Action != None && r.Action != Update {
		return
	}
	before, after := r.Live.Range, r.Scaling.Range
	verb := "changes"
	if r.Scaling.Target != nil && !r.Scaling.Target.Edit.Certain {
		verb = "may change"
	}
	switch {
	case before != nil && !r.Scaling.HasTarget:
		r.addReason("removes its scalable target")
	case after == nil: // a range that is not known is the reason why the count is not
	case before == nil:
		r.addReason(fmt.Sprintf("gives it the range %d-%d", after.Min, after.Max))
	case *before != *after:
		r.addReason(fmt.Sprintf("%s its range from %d-%d to %d-%d", verb, before.Min, before.Max, after.Min, after.Max))
	}
}

// AppliesCountEdit reports whether the service's Headcount resource applies an edit of the count.
func (r *Service) AppliesCountEdit() bool {
	return r.Planned.CustomResource.MayRun() && r.Planned.CustomResource.Request.AppliesEdit()
}

// handoff returns the service's Custom::DesiredCountHandoff if that may run, and otherwise nil.
func (r *Service) handoff() *CustomResource {
	if r.Planned.CustomResource.MayRun() && r.Planned.CustomResource.Type == schema.HandoffType {
		return r.Planned.CustomResource
	}
	return nil
}

func (r *Service) startingCounts() []*tree.Node {
	if r.Scaling.Target == nil {
		return r.Counts.Awaited
	}
	var counts []*tree.Node
	for _, tasks := range r.Counts.Awaited {
		counts = append(counts, r.Scaling.Target.inRange(tasks))
	}
	return counts
}

// awaitedCounts returns each count that a new service may have, once any handoff has acted.
func (r *Service) awaitedCounts() []*tree.Node {
	sent := r.sentCounts()
	if source := r.CountSource(); source != nil && source.answerIfMoved != nil {
		sent = append(sent, source.answerIfMoved)
	}
	var counts []*tree.Node
	for _, tasks := range sent {
		tasks = cmp.Or(tasks, tree.Int(1)) // where the count is left out, a service starts at 1
		if c := r.handoff(); c != nil {
			tasks = c.handOff(r, tasks, true)
		}
		counts = append(counts, tasks)
	}
	return counts
}

// countsInPlace returns each count that the service may have if it is not replaced.
func (r *Service) countsInPlace() []*tree.Node {
	if r.Live.IsGone {
		return []*tree.Node{template.Doubtful.Value(notActive)}
	}
	if r.Live.Service == nil {
		return []*tree.Node{template.Doubtful.Value(Unplaced)}
	}
	targetMayAct := r.Scaling.Target != nil && r.Scaling.Target.Edit.Possible()
	targetMustAct := r.Scaling.Target != nil && r.Scaling.Target.Edit.Certain
	var counts []*tree.Node
	for _, tasks := range r.countsAfterHandoff() {
		if !targetMustAct {
			counts = append(counts, tasks)
		}
		if targetMayAct {
			counts = append(counts, r.Scaling.Target.inRange(tasks))
		}
	}
	return counts
}

// countsAfterHandoff is countsAfterUpdate once any handoff has acted. The deploy waits for such a count.
func (r *Service) countsAfterHandoff() []*tree.Node {
	counts := r.countsAfterUpdate()
	if c := r.handoff(); c != nil {
		for i, tasks := range counts {
			counts[i] = c.handOff(r, tasks, false)
		}
	}
	return counts
}

// countsAfterUpdate returns each count that CloudFormation may leave a running service with,
// before any handoff or target acts.
func (r *Service) countsAfterUpdate() []*tree.Node {
	current := tree.Int(r.Live.Service.Desired)
	var counts []*tree.Node
	if r.Update.Possible() {
		for _, sent := range r.sentInPlace() {
			counts = append(counts, cmp.Or(sent, current))
		}
	}
	if !r.Update.Certain {
		counts = append(counts, current)
	}
	return counts
}

// LowestOf returns the lowest of the counts that are known, or nil.
func LowestOf(counts []*tree.Node) *int {
	var known []int
	for _, value := range counts {
		if whole := template.Number(value); whole != nil {
			known = append(known, *whole)
		}
	}
	if known == nil {
		return nil
	}
	return new(slices.Min(known))
}
