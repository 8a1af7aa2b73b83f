package forecast

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/snapshot"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// This file holds the findings about a stack as a whole.

func checkStack(s *stack) []Finding {
	return slices.Concat(checkNotExamined(s), checkHiddenTargets(s), checkConditions(s), checkNewStack(s), checkStuck(s), checkMissingMacro(s))
}

func checkNotExamined(s *stack) []Finding {
	cause := s.unseen
	if err := cmp.Or(s.deployed.Err, s.err); err != nil {
		cause = err.Error()
	}
	isRoot := s.path == ""
	switch {
	case cause == "" || s.reportedAbove:
		return nil
	case isRoot && (len(s.app.rows) > 0 || len(s.app.owners) > 0):
		return nil // each service and target says so itself
	case isRoot:
		return notExamined.mild().say("the template was not examined: %s; %s", cause, changeSetRemedy)
	case s.err != nil || mayHoldTasks(s):
		return notExamined.say("the nested stack %s holds or may hold a running service, and was not examined: %s", s.path, cause)
	}
	return notExamined.mild().say("the nested stack %s was not examined: %s; it holds no running service now", s.path, cause)
}

// checkHiddenTargets covers a deployed scalable target that only CloudFormation can find in the planned template.
func checkHiddenTargets(s *stack) []Finding {
	if s.isUnseenChild() {
		return nil
	}
	var findings []Finding
	for _, old := range s.leaving(template.TargetType) {
		address, scalesService := deployedTarget(s, old)
		cause := s.mayStillDeclare(old.ID)
		isReportedWithService := slices.ContainsFunc(s.app.rows, func(r *row) bool { return r.runsAt(address) && r.isRunning() && r.doubt != "" })
		if scalesService && cause != "" && !isReportedWithService {
			findings = append(findings, notExamined.say("%s scales service %s, and its new range is not known: %s; %s",
				s.name(old.ID), address.Name, cause, changeSetRemedy)...)
		}
	}
	return findings
}

// checkConditions covers a resource whose condition could be worked out in the last deploy, and now cannot.
func checkConditions(s *stack) []Finding {
	var findings []Finding
	for _, resource := range s.after.Resources {
		condition := change{before: s.before.Exists(s.before.Resource(resource.ID)), after: s.after.Exists(resource)}
		if fault := condition.newFault(); fault != "" {
			findings = append(findings, willFail.say("the deploy will fail at %s: %s", s.name(resource.ID), fault)...)
		}
	}
	return findings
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
