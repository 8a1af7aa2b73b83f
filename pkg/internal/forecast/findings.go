package forecast

import (
	"fmt"
	"slices"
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
	checkInvalidCount,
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
	isUnplaced := r.ARN != "" && r.live == nil && !r.isGone
	switch {
	case r.Action != Unknown || r.stack.isUnseenChild():
		return nil
	case r.express:
		return notExamined.mild().say("%s, so what this deploy does to its tasks is not known; check its ScalingTarget by hand", notCovered)
	case r.doubt != "" && r.isRunning():
		return possibleReset.say("the deploy may delete or shrink this service of %d tasks: %s; %s", r.live.Desired, r.doubt, changeSetRemedy)
	case isUnplaced:
		return possibleReset.say("the service's live count cannot be read: %s; give Cluster as plain text, or by Ref", unplaced)
	}
	return nil
}
