// Package checks judges a forecast: plain rows in, findings out. It does no I/O.
//
// Each finding is one entry in findings.go. Its checks say what is wrong, and what to do about it.
// An error says that this deploy will or may leave fewer tasks serving or stop a service from scaling out, or that it
// cannot succeed, or could not be judged. A warning is a standing risk, or advice.
package checks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/wire/advice"
)

// entry is a finding: its stable code, its usual severity, and the checks that give it.
type entry struct {
	code     string
	severity string
	// isLoss says that it is about this one deploy. So its remedy ends in how to accept it, and an acceptance serves once.
	isLoss    bool
	isRefusal bool    // AWS refuses such a deploy by itself
	always    []check // for a plan and for an audit, which reports only what holds whatever the next deploy changes
	plan      []check
	audit     []check
}

// entries are in the order in which findings are shown.
var entries = []entry{
	{
		code: "count-reset", severity: report.Error, isLoss: true,
		always: []check{planned(certainReset)},
		audit:  []check{planned(certainOtherLoss), anyService(switchedOff)},
	},
	{
		code: "possible-reset", severity: report.Error, isLoss: true,
		always: []check{anyService(unforeseen), planned(possibleReset)},
		plan:   []check{pairs(inheritedDeletion)},
		audit:  []check{planned(possibleOtherLoss)},
	},
	{code: "range-reset", severity: report.Error, isLoss: true, plan: []check{targets(rangeReset)}},
	{
		code: "will-fail", severity: report.Error, isRefusal: true,
		always: []check{anyService(invalidService), planned(goneService), targetFailures, customFailures, planned(unfinishedRollout), stacks(refused, badValues, stuck, missingMacro)},
		plan: []check{
			planned(invalidValue, invalidCount, daemonWithCount, codeDeployEdit), pairs(serviceConnectCollision),
			autoscaled(secondPolicy), stacks(exportInUse, replacementWithoutRollback),
		},
		audit: []check{planned(shutOut)},
	},
	{code: "name-collision", severity: report.Error, isRefusal: true, plan: []check{planned(nameCollision)}},
	{
		code: "stale-copy", severity: report.Error, isLoss: true,
		always: []check{planned(staleCopy)},
		plan:   []check{planned(rangeGoesStale)},
		audit:  []check{planned(staleRange)},
	},
	{code: "unplaceable", severity: report.Error, plan: []check{planned(unplaceable)}},
	{
		code: report.NotExamined, severity: report.Error,
		always: []check{anyService(express), stacks(unseenStack, hiddenTargets)},
		plan:   []check{stacks(otherCopy), autoscaled(unreadScalers), outdatedProvider},
		audit:  []check{stacks(undeclared)},
	},
	{code: "replacement-drop", severity: report.Error, isLoss: true, plan: []check{planned(replacementDrop, weakerReplacement)}},
	{code: "service-deleted", severity: report.Error, isLoss: true, plan: []check{deletedServices}},
	{code: "rollout-dip", severity: report.Warning, isLoss: true, always: []check{planned(rolloutDip)}},
	{code: "unguarded-rollback", severity: report.Error, isLoss: true, plan: []check{planned(unguardedRollback)}},
	{code: "likely-rename", severity: report.Error, isLoss: true, plan: []check{planned(likelyRename)}},
	{code: "equivalent-edit", severity: report.Warning, plan: []check{planned(equivalentEdit)}},
	{code: "drift", severity: report.Warning, plan: []check{planned(drift)}},
	{code: "stopped", severity: report.Error, isLoss: true, plan: []check{planned(stopped)}},
	{code: "fixed-count", severity: report.Warning, always: []check{planned(fixedCount)}},
	{code: "range-cut", severity: report.Error, isLoss: true, plan: []check{targets(rangeCut)}},
	{
		code: "scaling-lost", severity: report.Error, isLoss: true,
		plan: []check{planned(targetLost), autoscaled(scaleOutLost), removedTargets, doubtfulTargets},
	},
	{code: "traffic-lost", severity: report.Error, isLoss: true, plan: []check{planned(trafficLost)}},
	{code: "count-edit-ignored", severity: report.Warning, isLoss: true, plan: []check{planned(countEditIgnored)}},
	{code: report.SettingsUnused, severity: report.Error, always: []check{planned(unusedSettings)}, plan: []check{planned(handoffAtZero)}},
	{code: report.NewStack, severity: report.Warning, plan: []check{stacks(newStack)}},
	{code: "no-refresh", severity: report.Warning, plan: []check{planned(refreshLost)}, audit: []check{planned(noRefresh)}},
}

func sentence(first, second string) string { return strings.Trim(first+"; "+second, "; ") }

// Result is the rows of a forecast, and their findings.
type Result struct {
	Services []*services.Service
	Findings Findings
}

// Findings holds those of each service, and under nil those about no one service.
type Findings map[*services.Service][]report.Finding

// Of returns a service's findings, or for nil those about no one service. It never returns nil, so that JSON has a list.
func (f Findings) Of(s *services.Service) []report.Finding {
	return append([]report.Finding{}, f[s]...)
}

// Plan forecasts a deploy, and judges it.
func Plan(snap *snapshot.Snapshot, deploy changes.Deploy) (Result, error) {
	f, err := services.Run(snap, deploy)
	if err != nil {
		return Result{}, err
	}
	return judge(f, entry.forPlan)
}

// Audit forecasts a release of every service, and judges it.
func Audit(snap *snapshot.Snapshot) (Result, error) {
	f, err := services.Audit(snap)
	if err != nil {
		return Result{}, err
	}
	return judge(f, entry.forAudit)
}

// PlanCodes returns the code of every finding that Plan can give.
func PlanCodes() []string { return codes(entry.forPlan) }

// AuditCodes returns the code of every finding that Audit can give.
func AuditCodes() []string { return codes(entry.forAudit) }

func (e entry) forPlan() []check  { return slices.Concat(e.always, e.plan) }
func (e entry) forAudit() []check { return slices.Concat(e.always, e.audit) }

func codes(choose func(entry) []check) []string {
	var codes []string
	for _, e := range entries {
		if len(choose(e)) > 0 {
			codes = append(codes, e.code)
		}
	}
	return codes
}

func judge(f *services.Forecast, choose func(entry) []check) (Result, error) {
	accepted, err := readAcceptances(f)
	if err != nil {
		return Result{}, err
	}
	result := Result{Services: f.Services, Findings: Findings{}}
	for _, e := range entries {
		for _, run := range choose(e) {
			for _, n := range run(f) {
				result.add(n.service, e.finding(n, f.Stacks[0].Planned, accepted))
			}
		}
	}
	return result, nil
}

func (e entry) severityOf(n note) string { return cmp.Or(n.severity, e.severity) }

func (e entry) finding(n note, root *template.Template, accepted acceptances) report.Finding {
	finding := report.Finding{Code: e.code, Severity: e.severityOf(n), Steps: n.remedy.steps}
	remedy := n.remedy.words
	if n.summary != "" {
		finding.Summary = sentence(n.summary, n.remedy.words)
	}
	given := accepted.of(n.path, e.code)
	servesOnce := e.isLoss && !n.isStanding
	isSpent := len(given) > 0 && servesOnce && !slices.ContainsFunc(given, accepted.isNew)
	switch {
	case n.isUnavoidable:
		finding.Accepted = true
	case isSpent:
		remedy = sentence(n.remedy.words, "an earlier deploy has spent its acceptance, so if it is meant again, "+advice.Accept(root, n.path, e.code+": A NEW REASON"))
	case len(given) > 0:
		finding.Accepted = true
	case e.isLoss:
		remedy = sentence(n.remedy.words, "if it is meant, "+advice.Accept(root, n.path, e.code))
		finding.Steps = append(slices.Clip(finding.Steps), report.Step{Action: report.Accept, Resource: n.path, Value: e.code})
	}
	finding.Message = sentence(n.problem, remedy)
	return finding
}

func (r Result) add(s *services.Service, finding report.Finding) {
	isUnexamined := s != nil && s.Stack.Err != nil // its stack says so
	isSame := func(other report.Finding) bool { return other.Code == finding.Code && other.Message == finding.Message }
	if !isUnexamined && !slices.ContainsFunc(r.Findings[s], isSame) {
		r.Findings[s] = append(r.Findings[s], finding)
	}
}
