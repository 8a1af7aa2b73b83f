package checks

import (
	"fmt"

	"github.com/headcount/headcount/pkg/internal/advice"
	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/forecast"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// This file holds the remedies that several findings share. Package advice words those that edit the wiring.

const (
	changeSetRemedy = "make a change set, and plan that with --change-set"
	byItself        = "; deploy that first, by itself"
)

// author returns a planned service as its author wrote it.
func author(s *forecast.Service) advice.Service {
	written := advice.Service{Written: s.Stack.Written(), Resource: s.Declared, HasTarget: s.HasOwnTarget}
	switch {
	case s.Helper == nil:
	case s.Helper.Type == wiring.AttributeType:
		written.Attribute = s.Helper.ID
	default:
		written.HasHandoff = true
	}
	return written
}

// wireRemedy says how to protect a service whose count is fixed.
func wireRemedy(s *forecast.Service) string {
	switch {
	case service.IsCodeDeploy(s.After):
		return alone(s, "leave DesiredCount out and, since an update of a CODE_DEPLOY service's count alone may fail, change one of the service's Tags")
	case !author(s).CanBeWired():
		return alone(s, "leave DesiredCount out")
	}
	return alone(s, withCountKept(s, author(s).Wire(advice.Edit{}))+", or "+author(s).LeaveCountOut())
}

// withCountKept begins a remedy that wires a service, since that would ignore an edit of its count.
func withCountKept(s *forecast.Service, remedy string) string {
	stored := forecast.Number(s.Counts.Stored)
	planned := forecast.Number(s.Counts.Planned)
	if s.Counts.Planned == nil && !s.IsScaled {
		planned = new(1) // as ECS, and so wiring, takes a count that is left out
	}
	if s.WiringBefore != wiring.Fixed || stored == nil || planned == nil || *stored == *planned {
		return remedy
	}
	return fmt.Sprintf("put DesiredCount back to %d, and %s", *stored, remedy)
}

func turnedOff(helper *template.Resource) string {
	return fmt.Sprintf("the condition %s is false, which turns %s off", helper.Condition, helper.ID)
}

// alone ends a remedy that changes a service's wiring, where a rollback would undo that and lower the count.
func alone(s *forecast.Service, remedy string) string {
	if rollbackLowers(s) && !editsOnlyCount(s) {
		return remedy + byItself
	}
	return remedy
}

// adviseOnReset says how to stop an update from sending a count that is too low.
func adviseOnReset(s *forecast.Service, found notes) notes {
	switch {
	case s.CountSource() != nil:
		return found.advise(answerRemedy(s, s.CountSource()))
	case s.OffHelper != nil:
		return found.advise(turnedOff(s.OffHelper))
	}
	return found.advise(wireRemedy(s))
}

func answerRemedy(s *forecast.Service, source *forecast.Helper) string {
	switch {
	case !source.Change.Edit.Certain || copyIsStale(s):
		return "that is the stored count, so " + wakeRemedy(s)
	case source.Decision.Action == count.Replace:
		return source.ID + " takes this update for a replacement, so " + author(s).Set(advice.Edit{KeepLiveCount: true})
	}
	return source.ID + " gives the stored count so as not to undo a release made outside the stack; put the live TaskDefinition in the template"
}

// copyIsStale reports whether a property changes that its Custom::DesiredCount's copy does not follow.
func copyIsStale(s *forecast.Service) bool {
	for key, difference := range s.Properties {
		if difference.Possible() && !tree.Equal(template.At(s.After, key), template.At(s.Helper.Change.After, "Service", key)) {
			return true
		}
	}
	return false
}

// wakeRemedy says how to make a Custom::DesiredCount run in this deploy.
func wakeRemedy(s *forecast.Service) string {
	isKnownToWire := wiring.ServiceOf(s.Helper.Resource) != ""
	switch {
	case author(s).NeedsProtect():
		return alone(s, author(s).Refresh())
	case !isKnownToWire:
		return "write its ServiceLogicalId as plain text" + author(s).ThenWire()
	case copyIsStale(s) && author(s).IsWiredInFile():
		return "bring its Service up to date (headcount wire -w)"
	}
	return author(s).Refresh()
}

// raiseByHand is only for a count above the live one: no remedy is a command that stops tasks.
func raiseByHand(s *forecast.Service, desired int) string {
	return fmt.Sprintf("run aws ecs update-service --cluster %s --service %s --desired-count %d", s.Live.Cluster, s.Live.Name, desired)
}
