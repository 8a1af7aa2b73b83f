package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/snapshot"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// Finding is something to know before deploying.
type Finding struct {
	Code     string
	Severity string
	Message  string
}

// The severities.
const (
	Error   = "error"
	Warning = "warning"
)

// kind is a finding's stable code, and its usual severity.
type kind struct{ code, severity string }

var (
	countReset        = kind{"count-reset", Error}
	possibleReset     = kind{"possible-reset", Error}
	rangeReset        = kind{"range-reset", Error}
	willFail          = kind{"will-fail", Error}
	nameCollision     = kind{"name-collision", Error}
	staleCopy         = kind{"stale-copy", Error}
	unplaceable       = kind{"unplaceable", Error}
	notExamined       = kind{"not-examined", Error}
	replacementDrop   = kind{"replacement-drop", Warning}
	unguardedRollback = kind{"unguarded-rollback", Warning}
	likelyRename      = kind{"likely-rename", Warning}
	equivalentEdit    = kind{"equivalent-edit", Warning}
	drift             = kind{"drift", Warning}
	stopped           = kind{"stopped", Warning}
	fixedCount        = kind{"fixed-count", Warning}
	rangeCut          = kind{"range-cut", Warning}
	scalingLost       = kind{"scaling-lost", Warning}
	countEditIgnored  = kind{"count-edit-ignored", Warning}
	newStack          = kind{"new-stack", Warning}
	noRefresh         = kind{"no-refresh", Warning} // an audit's only
)

// planKinds are in the order in which findings are shown.
var planKinds = []kind{
	countReset, possibleReset, rangeReset, willFail, nameCollision, staleCopy, unplaceable, notExamined,
	replacementDrop, unguardedRollback, likelyRename, equivalentEdit, drift, stopped,
	fixedCount, rangeCut, scalingLost, countEditIgnored, newStack,
}

var planChecks = []func(*row) []Finding{
	checkReset,
	checkStaleCopy,
	checkUnguardedRollback,
	checkFixedCount,
	checkCountEditIgnored,
	checkStopped,
	checkReplacementDrop,
	checkLikelyRename,
	checkScalingLost,
	checkInvalidValue,
	checkGoneService,
	checkDaemonWithCount,
	checkCodeDeployEdit,
	checkNameCollision,
	checkInheritedDeletion,
	checkServiceConnectCollision,
	checkUnplaceable,
	checkEquivalentEdit,
	checkDrift,
}

// Codes returns the code of every finding that Run can give.
func Codes() []string { return codesOf(planKinds) }

func codesOf(kinds []kind) []string {
	var codes []string
	for _, k := range kinds {
		codes = append(codes, k.code)
	}
	return codes
}

func (k kind) say(format string, args ...any) []Finding {
	return []Finding{{Code: k.code, Severity: k.severity, Message: fmt.Sprintf(format, args...)}}
}

// mild returns the kind as a warning, for a case that is deliberate or only possible.
func (k kind) mild() kind { return kind{k.code, Warning} }

// shown returns the findings of the kinds that were asked for, in their order, each once.
func (a *application) shown(findings []Finding) []Finding {
	order := codesOf(a.kinds)
	var sorted []Finding
	seen := map[Finding]bool{}
	for _, f := range findings {
		if slices.Contains(order, f.Code) && !seen[f] {
			seen[f] = true
			sorted = append(sorted, f)
		}
	}
	slices.SortStableFunc(sorted, func(a, b Finding) int { return slices.Index(order, a.Code) - slices.Index(order, b.Code) })
	return sorted
}

func checkService(r *row) {
	r.Findings = checkUnforeseen(r)
	if !r.isPlanned() {
		return
	}
	if r.newFault() != "" { // nothing else can be said of a service that cannot be evaluated
		r.Findings = checkInvalidValue(r)
		return
	}
	for _, check := range r.stack.app.checks {
		r.Findings = append(r.Findings, check(r)...)
	}
}

// checkUnforeseen covers a service about which too little is known for the other checks.
func checkUnforeseen(r *row) []Finding {
	const remedy = "make a change set, and plan that with --change-set"
	isInUnseenChild := r.stack.unseen != "" && r.stack.path != "" // which is reported itself
	isUnplaced := r.ARN != "" && r.live == nil && !r.isGone
	switch {
	case r.Action != Unknown || isInUnseenChild:
		return nil
	case r.express:
		return notExamined.mild().say("%s, so what this deploy does to its tasks is not known; check its ScalingTarget by hand", notCovered)
	case r.doubt != "" && r.isRunning():
		return possibleReset.say("the deploy may delete or shrink this service of %d tasks: %s; %s", r.live.Desired, r.doubt, remedy)
	case isUnplaced:
		return possibleReset.say("the service's live count cannot be read: %s; give Cluster as plain text, or by Ref", unplaced)
	}
	return nil
}

// checkStack returns the findings about a stack as a whole.
func checkStack(s *stack) []Finding {
	return slices.Concat(checkNotExamined(s), checkNewStack(s), checkStuck(s), checkMissingMacro(s))
}

func checkNotExamined(s *stack) []Finding {
	cause := s.unseen
	if err := cmp.Or(s.deployed.Err, s.err); err != nil {
		cause = err.Error()
	}
	if cause == "" || s.path == "" || s.reportedAbove {
		return nil
	}
	if s.err != nil || mayHoldTasks(s) {
		return notExamined.say("the nested stack %s holds or may hold a running service, and was not examined: %s", s.path, cause)
	}
	return notExamined.mild().say("the nested stack %s was not examined: %s; it holds no running service now", s.path, cause)
}

// mayHoldTasks reports whether the deployed stack, or one under it, may run or scale a service.
func mayHoldTasks(s *stack) bool {
	for _, r := range s.app.rows {
		mayRun := r.ARN != "" && !r.isGone && (r.live == nil || r.isRunning())
		if r.stack == s && mayRun {
			return true
		}
	}
	for _, holder := range s.app.owners {
		if holder.stack == s {
			return true
		}
	}
	isUnreadable := s.deployed.Err != nil && !errors.Is(s.deployed.Err, live.ErrNoStack)
	return isUnreadable || slices.ContainsFunc(slices.Collect(maps.Values(s.children)), mayHoldTasks)
}

func checkNewStack(s *stack) []Finding {
	switch {
	case s.path != "" || s.deployed.ID != "":
		return nil
	case s.deployed.Status == "ROLLBACK_COMPLETE":
		return newStack.say("the stack's creation failed, so it holds nothing; delete it before you deploy")
	}
	return newStack.say("the stack does not exist in %s, so nothing that runs was checked; if it should, check its name, the region and the profile", s.app.snap.Region)
}

func checkStuck(s *stack) []Finding {
	switch s.deployed.Status {
	case "UPDATE_ROLLBACK_FAILED":
		return willFail.say("stack %s is in %s; finish its rollback with aws cloudformation continue-update-rollback", s.deployed.Name, s.deployed.Status)
	case "ROLLBACK_FAILED", "DELETE_FAILED":
		return willFail.say("stack %s is in %s, and cannot be updated; delete it", s.deployed.Name, s.deployed.Status)
	}
	return nil
}

// checkMissingMacro covers a template that has the transform, and no Headcount resource to report the lack.
func checkMissingMacro(s *stack) []Finding {
	runsMacro := s.incoming.template != nil && s.incoming.source.Copy == live.Copy{} && s.usesMacro()
	if !runsMacro || len(s.existing(wiring.AttributeType, wiring.HandoffType)) > 0 {
		return nil
	}
	provider, err := s.app.snap.Provider.Get(snapshot.Only{})
	if err != nil || provider.Installed {
		return nil
	}
	return willFail.say("the template has Transform: Headcount, but %s", s.app.noProvider())
}
