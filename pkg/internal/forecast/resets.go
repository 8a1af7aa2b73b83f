package forecast

import (
	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// This file holds the findings about the count of a service that stays.

// checkReset is count-reset where the update and its count are certain, and otherwise possible-reset.
func checkReset(r *row) []Finding {
	if !r.mayUpdate() || !r.isRunning() || r.Daemon || r.helperFails() {
		return nil
	}
	sent := r.sentCounts()
	lowest := lowestOf(sent)
	isLower := lowest != nil && *lowest < r.live.Desired
	isCertain := r.update.Certain && len(sent) == 1
	switch {
	case isLower && r.takesAnswer() && r.appliesCountEdit():
		return countReset.mild().say("the edit of the count is applied, and takes it from %d down to %d; to keep the live count, set OnCountEdit: Keep %s",
			r.live.Desired, *lowest, whereSettingsGo(r))
	case isLower && isCertain:
		return countReset.say("the update will set the count from %d to %d; %s", r.live.Desired, *lowest, resetRemedy(r))
	case isLower:
		return possibleReset.say("the deploy may set the count from %d to %d (%s); %s", r.live.Desired, *lowest, whyInDoubt(r), resetRemedy(r))
	}
	return checkUnknownReset(r, tree.NewList(sent...))
}

func whyInDoubt(r *row) string {
	if r.update.Certain {
		return template.Why(r.plannedCount())
	}
	return r.update.Doubt
}

func checkUnknownReset(r *row, sent *tree.Node) []Finding {
	if template.Known(sent) {
		return nil
	}
	isFreshAnswer := r.takesAnswer() && r.helper.change.edit.Certain
	if isFreshAnswer {
		return possibleReset.mild().say("%s will run, but its answer cannot be foreseen: %s", r.helper.ID, template.Why(sent))
	}
	reset := possibleReset
	isAutoscaled := r.isScaledAfter() || r.Range != nil
	if !isAutoscaled && r.countSource() == nil {
		reset = reset.mild() // only a person can have raised it
	}
	return reset.say("an update would overwrite the live count of %d with one that is not known (%s); %s", r.live.Desired, template.Why(sent), resetRemedy(r))
}

// helperFails reports whether the count comes from a Headcount resource that will answer FAILED.
func (r *row) helperFails() bool {
	for _, id := range template.References(r.writtenCountAfter()) {
		if h := r.stack.helpers[id]; h != nil && h.failure != "" {
			return true
		}
	}
	return false
}

func checkStaleCopy(r *row) []Finding {
	source := r.countSource()
	if source == nil || !r.redeploys() || source.mayRun() {
		return nil
	}
	return staleCopy.say("the service changes but %s does not run, so its old answer is used again; %s", source.ID, wakeRemedy(r))
}

func checkUnguardedRollback(r *row) []Finding {
	if !r.updates() {
		return nil
	}
	// The guard runs in the rollback of a Custom::DesiredCount that this deploy updates.
	hasGuard := r.helper.mayRun() && r.helper.Type == wiring.AttributeType && !r.helper.change.isNew
	if hasGuard && !r.helper.provider().ReadOnly {
		return nil
	}
	stored := number(r.storedCount())
	if stored == nil || *stored >= r.live.Desired {
		return nil
	}
	remedy := "to be safe, wire the service or leave its count out, in a deploy that changes nothing else"
	switch {
	case hasGuard:
		remedy = "the provider is read-only, so deploy it with ReadOnly=false"
	case r.countSource() != nil && !r.helper.change.isNew:
		remedy = "the guard needs " + r.helper.ID + " to run, so " + wakeRemedy(r)
	case r.Wiring != wiring.Fixed && !r.edit.Possible():
		remedy = "later deploys are safe, so let this one change nothing else"
	}
	return unguardedRollback.say("if this deploy fails, the rollback will set the count from %d to %d, and nothing will restore it; %s",
		r.live.Desired, *stored, remedy)
}

func checkFixedCount(r *row) []Finding {
	if r.Wiring != wiring.Fixed || r.live == nil || r.replacement.Certain || !r.isScaledAfter() {
		return nil
	}
	fixed := number(r.plannedCount())
	if fixed == nil || *fixed < r.live.Desired {
		return nil
	}
	if bounds := r.rangeAfter(); bounds != nil && bounds.Max <= *fixed {
		return nil
	}
	return fixedCount.say("the service is autoscaled, and its DesiredCount is fixed at %d, so an update after a scale-out will set the count back; %s",
		*fixed, wireRemedy(r))
}

func checkCountEditIgnored(r *row) []Finding {
	isWired := r.Wiring == wiring.Attribute || r.Wiring == wiring.Handoff
	if !isWired || r.live == nil || r.CountAfter == nil {
		return nil
	}
	settings := r.helper.request.Settings
	if settings.Initial == nil || *settings.Initial == *r.CountAfter {
		return nil
	}
	old := r.helper.request.Old.Initial
	if r.helper.change.isNew && r.wiringBefore() == wiring.Fixed {
		old = number(r.storedCount())
	}
	if count.Edited(settings.Settings, count.Facts{OldInitial: old}) {
		return countEditIgnored.say("the count was edited from %d to %d, but the service will have %d; %s",
			*old, *settings.Initial, *r.CountAfter, applyRemedy(r))
	}
	if r.Range != nil && !r.isScaledAfter() && !r.replacement.Certain {
		return countEditIgnored.say("autoscaling is removed, and the service stays at %d rather than the template's %d; %s",
			*r.CountAfter, *settings.Initial, byHand(r, *settings.Initial))
	}
	return nil
}

// wiringBefore returns how the deployed service is wired, or "" for a new one.
func (r *row) wiringBefore() wiring.Mode {
	if r.isNew {
		return ""
	}
	return wiring.Of(r.stack.before, r.stack.before.Resource(r.LogicalID)).Mode
}

func checkStopped(r *row) []Finding {
	if r.Action == None || r.CountAfter == nil || *r.CountAfter > 0 {
		return nil
	}
	return stopped.say("the deploy will succeed with no tasks, so nothing checks that they can start; " +
		"if that is not meant, give the service a count or a minimum")
}
