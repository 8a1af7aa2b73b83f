package checks

import (
	"fmt"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/advice"
	"github.com/headcount/headcount/pkg/wire/match"
)

// This file holds the remedies that several findings share. Package advice words those that edit the wiring.

const changeSetRemedy = "make a change set, and plan that with --change-set"

// author returns a planned service as its author wrote it.
func author(s *services.Service) advice.Service {
	written := advice.Service{Written: s.Stack.Written(), Resource: s.Planned.Resource, HasTarget: s.Scaling.HasOwnTarget}
	switch {
	case s.Planned.CustomResource == nil:
	case s.Planned.CustomResource.Type == schema.AttributeType:
		written.Attribute = s.Planned.CustomResource.ID
	default:
		written.HasHandoff = true
	}
	return written
}

// wireRemedy says how to protect a service whose count is fixed.
func wireRemedy(s *services.Service) remedy {
	leaveOut := set(s.Path, "DesiredCount", "")
	switch {
	case ecsconfig.IsCodeDeploy(s.After):
		return alone(s, tell("leave DesiredCount out and, since an update of a CODE_DEPLOY service's count alone may fail, change one of the service's Tags",
			leaveOut, step(report.Change, s.Path, "Tags")))
	case !author(s).CanBeWired():
		return alone(s, tell("leave DesiredCount out", leaveOut))
	}
	written := author(s)
	if needsOwnDeploy(s) && s.Live.Range == nil { // its target comes only in the deploy after that
		written.HasTarget = false
	}
	wire := configure(s, written.Wire(advice.Edit{}), written.EntriesToWire(advice.Edit{})...)
	return alone(s, withCountKept(s, wire).and(", or ", tell(author(s).LeaveCountOut())))
}

// withCountKept begins a remedy that wires a service, since that would ignore an edit of its count.
func withCountKept(s *services.Service, wire remedy) remedy {
	stored := template.Number(s.Counts.Stored)
	planned := template.Number(s.Counts.Planned)
	if s.Counts.Planned == nil && !s.Scaling.HasTarget {
		planned = new(1) // as ECS, and so wiring, takes a count that is left out
	}
	if s.Live.Wiring != match.Fixed || stored == nil || planned == nil || *stored == *planned {
		return wire
	}
	if s.LiveCount != nil && *s.LiveCount == *planned { // wiring keeps that count anyway
		return wire
	}
	return tell(fmt.Sprintf("put DesiredCount back to %d", *stored), set(s.Path, "DesiredCount", *stored)).and(", and ", wire)
}

func turnedOff(custom *template.Resource) string {
	return fmt.Sprintf("the condition %s is false, which turns %s off", custom.Condition, custom.ID)
}

// alone ends a remedy that changes a service's wiring, where a rollback would undo that and lower the count.
func alone(s *services.Service, r remedy) remedy {
	if needsOwnDeploy(s) {
		return r.and("; ", tell("deploy that first, by itself", report.Step{Action: report.Alone}))
	}
	return r
}

func needsOwnDeploy(s *services.Service) bool { return s.RollbackLowers() && s.OtherEdit.Possible() }

// adviseOnReset says how to stop an update from sending a count that is too low.
func adviseOnReset(s *services.Service, found notes) notes {
	switch {
	case s.CountSource() != nil:
		return found.prescribe(answerRemedy(s, s.CountSource()))
	case s.Planned.SwitchedOff != nil:
		return found.advise(turnedOff(s.Planned.SwitchedOff))
	}
	return found.prescribe(wireRemedy(s))
}

func answerRemedy(s *services.Service, source *services.CustomResource) remedy {
	switch {
	case !source.Change.Edit.Certain || copyIsStale(s):
		return refreshRemedy(s).within("that is the stored count, so %s")
	case source.Decision.Action == count.Replace:
		return editSettings(s, advice.Edit{KeepLiveCount: true}).within(source.ID + " takes this update for a replacement, so %s")
	}
	return tell(source.ID + " gives the stored count so as not to undo a release made outside the stack; put the live TaskDefinition in the template")
}

// copyIsStale reports whether a property changes that its Custom::DesiredCount's copy does not follow.
func copyIsStale(s *services.Service) bool {
	for key, difference := range s.Properties {
		if difference.Possible() && !tree.Equal(template.At(s.After, key), template.At(s.Planned.CustomResource.Change.After, "Service", key)) {
			return true
		}
	}
	return false
}

// refreshRemedy says how to make a Custom::DesiredCount run in this deploy.
func refreshRemedy(s *services.Service) remedy {
	isKnownToWire := schema.ServiceOf(s.Planned.CustomResource.Resource) != ""
	switch {
	case author(s).NeedsProtect():
		return alone(s, refresh(s))
	case !isKnownToWire:
		return rewire(s, tell("write its ServiceLogicalId as plain text", set(s.Stack.Name(s.Planned.CustomResource.ID), "ServiceLogicalId", s.LogicalID)))
	case copyIsStale(s) && author(s).IsWiredInFile():
		return configure(s, "bring its Service up to date (headcount wire -w)")
	}
	return refresh(s)
}

// raiseByHand is only for a count above the live one: no remedy is a command that stops tasks.
func raiseByHand(s *services.Service, desired int) string {
	return fmt.Sprintf("run aws ecs update-service --cluster %s --service %s --desired-count %d", s.Live.Service.Cluster, s.Live.Service.Name, desired)
}
