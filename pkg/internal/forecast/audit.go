package forecast

import (
	"maps"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/snapshot"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// auditKinds are the findings that hold whatever else the next deploy changes.
var auditKinds = []kind{countReset, possibleReset, willFail, staleCopy, notExamined, fixedCount, noRefresh}

var auditChecks = []func(*row) []Finding{
	checkReset,
	checkStaleCopy,
	checkFixedCount,
	checkGoneService,
	checkNoRefresh,
	checkShutOut,
	checkOtherLoss, // last, since it looks at what the others found
}

// AuditCodes returns the code of every finding that Audit can give.
func AuditCodes() []string { return codesOf(auditKinds) }

// Audit forecasts a deploy of the deployed templates that gives every service a new task definition.
func Audit(snap *snapshot.Snapshot) (Result, error) {
	if snap.Root.Err != nil {
		return Result{}, snap.Root.Err
	}
	a := newApplication(snap)
	a.kinds = auditKinds
	a.checks = auditChecks
	planRelease(a.addStack("", snap.Root, nil), nil)
	for _, s := range a.stacks {
		a.report(nil, checkUndeclared(s))
	}
	result, err := a.forecast()
	if err != nil {
		return Result{}, err
	}
	for i, r := range a.rows {
		if r.declared == nil && !r.express { // no check runs on a service that goes
			result.Services[i].Wiring = r.wiringBefore()
			result.Services[i].Findings = checkSwitchedOff(r)
		}
	}
	return result, nil
}

// checkUndeclared names the services and nested stacks that a stack holds and its template does not.
func checkUndeclared(s *stack) []Finding {
	k := notExamined
	if strings.HasSuffix(s.deployed.Status, "_IN_PROGRESS") {
		k = k.mild() // the deploy is about to remove them
	}
	var findings []Finding
	for _, id := range slices.Sorted(maps.Keys(s.deployed.Resources)) {
		resourceType := s.deployed.Resources[id].Type
		mayRunTasks := resourceType == template.ServiceType || template.IsNested(resourceType)
		if mayRunTasks && s.deployed.Has(id) && s.before.Resource(id) == nil {
			findings = append(findings, k.say("the stack holds %s, which its template does not declare; if a deploy is removing it, audit again afterwards", s.name(id))...)
		}
	}
	return findings
}

func checkNoRefresh(r *row) []Finding {
	source := r.countSource()
	if source == nil || wakesOnEveryDeploy(r.stack, r.stack.before.Resource(source.ID)) {
		return nil
	}
	return noRefresh.say("%s does not run on every deploy, so a change of stack tags, or the deploy after a rollback, may send an old count; %s",
		source.ID, refreshRemedy(r))
}

// checkShutOut covers a Headcount resource that sleeps through this deploy, and so does not fail yet.
func checkShutOut(r *row) []Finding {
	if r.live == nil || r.helper == nil || r.helper.mayRun() || r.helper.provider().Allows(r.Cluster) {
		return nil
	}
	return willFail.mild().say("%s will fail when it next runs, as on a replacement; add the cluster %s to the provider's Clusters parameter",
		r.helper.ID, r.Cluster)
}

const planRemedy = "run headcount plan on this stack before you deploy it"

// checkOtherLoss covers tasks that are lost by way of a replacement or a scalable target. With
// the template unchanged, the cause is a value that each deploy reads anew.
func checkOtherLoss(r *row) []Finding {
	isReset := func(f Finding) bool { return f.Code == countReset.code || f.Code == possibleReset.code }
	if !r.isRunning() || r.Daemon || r.helperFails() || slices.ContainsFunc(r.Findings, isReset) {
		return nil
	}
	if r.CountAfter != nil && *r.CountAfter < r.live.Desired {
		return countReset.say("a value that the template reads from outside has changed, so the next deploy will take the count from %d to %d; %s",
			r.live.Desired, *r.CountAfter, planRemedy)
	}
	mayBeLower := func(count *tree.Node) bool { return number(count) == nil || *number(count) < r.live.Desired }
	if !slices.ContainsFunc(slices.Concat(r.starts, r.countsInPlace()), mayBeLower) {
		return nil
	}
	return possibleReset.say("the next deploy may lower the count of %d (%s); %s", r.live.Desired, whyItMayFall(r), planRemedy)
}

// whyItMayFall names the value that puts a replacement, or an update of the scalable target, in doubt.
func whyItMayFall(r *row) string {
	if r.replacement.Doubt != "" {
		return "the service may be replaced: " + r.replacement.Doubt
	}
	if r.target != nil && r.target.edit.Doubt != "" {
		return "its scalable target may change: " + r.target.edit.Doubt
	}
	return r.Reason
}

func checkSwitchedOff(r *row) []Finding {
	isDeleted := r.CountAfter != nil && *r.CountAfter == 0
	if !r.isRunning() || !isDeleted {
		return nil
	}
	return countReset.say("a value in Parameter Store has changed and turns a condition false, so the next deploy will delete this service of %d tasks; %s",
		r.live.Desired, planRemedy)
}
