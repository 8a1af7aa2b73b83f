package checks

import (
	"fmt"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/wire/advice"
)

// This file holds the findings about a service whose deploy is sure to fail.

// isInvalid reports whether a planned service cannot be evaluated. Nothing else can then be said of it.
func isInvalid(s *services.Service) bool { return s.IsPlanned() && !s.IsForeseen }

func invalidService(s *services.Service) notes {
	if !isInvalid(s) {
		return nil
	}
	return say("the deploy will fail: %s", s.NewFault())
}

// invalidValue reports any other expression of the service or its task definition that CloudFormation cannot evaluate.
func invalidValue(s *services.Service) notes {
	parts := []*changes.Change{s.Change}
	if s.CountSource() == nil {
		parts = append(parts, &changes.Change{Before: s.Counts.Stored, After: s.Counts.Planned})
	}
	if s.Planned.Task != nil {
		parts = append(parts, s.Planned.Task.Change)
	}
	var found notes
	for _, part := range parts {
		if fault := part.NewFault(); fault != "" {
			return say("the deploy will fail: %s", fault)
		}
		if cause, isInvalid := template.Cause(part.After, template.Invalid); isInvalid {
			found = say("the deploy may fail, as a value that was deployed can no longer be worked out: %s", cause.What).mild()
		}
	}
	return found
}

func invalidCount(s *services.Service) notes {
	fault := countFault("DesiredCount", s.Counts.Planned)
	if fault == "" || !s.Update.Certain || s.CountSource() != nil {
		return nil
	}
	return say("the deploy will fail: %s", fault)
}

// countFault says why a known value cannot be a number of tasks, or returns "".
func countFault(property string, value *tree.Node) string {
	if value.Kind() != tree.Scalar {
		return ""
	}
	tasks := template.Number(value)
	if tasks != nil && *tasks >= 0 {
		return ""
	}
	return fmt.Sprintf("its %s is %q, which is not a number of tasks", property, value.Text())
}

const recreateRemedy = "give the service a new logical id, and another ServiceName if it has one, so that it is created again"

func goneService(s *services.Service) notes {
	switch {
	case !s.Live.IsGone || s.Replacement.Certain || !s.Update.Possible():
		return nil
	case s.Update.Certain && !s.Replacement.Possible():
		return say("the service was deleted outside the stack, so its update will fail").advise(recreateRemedy)
	}
	return say("the service was deleted outside the stack, so an update would fail").advise(recreateRemedy).mild()
}

func daemonWithCount(s *services.Service) notes {
	if !s.Daemon || !s.Update.Certain || s.CountSource() != nil || template.Number(s.Counts.Planned) == nil {
		return nil
	}
	return say("ECS refuses a count for a DAEMON service").advise("leave DesiredCount out", set(s.Path, "DesiredCount", ""))
}

// onlyByCodeDeploy lists what ECS refuses to update on a service that CodeDeploy controls.
var onlyByCodeDeploy = []string{"TaskDefinition", "NetworkConfiguration", "PlatformVersion", "LoadBalancers"}

func codeDeployEdit(s *services.Service) notes {
	if !ecsconfig.IsCodeDeploy(s.Before) || !ecsconfig.IsCodeDeploy(s.After) || s.Replacement.Certain || advice.HasBlueGreenHook(s.Stack.Planned) {
		return nil
	}
	if !s.Edit.Possible() && s.Counts.Edit.Possible() {
		return say("only the count changes, and CloudFormation is reported to fail such an update of a CODE_DEPLOY service").
			advise("change one of the service's Tags in the same deploy", step(report.Change, s.Path, "Tags")).mild()
	}
	const refusal = "ECS refuses a new %s on a CODE_DEPLOY service"
	var found notes
	for _, key := range onlyByCodeDeploy {
		keep := tell("keep the deployed one in the template, and release through CodeDeploy", step(report.Restore, s.Path, key))
		if task := s.Planned.Task; key == "TaskDefinition" && task != nil {
			keep.steps = append(keep.steps, step(report.Restore, s.Stack.Name(task.ID), ""))
		}
		if s.Properties[key].Certain {
			found = append(found, say(refusal, key).prescribe(keep)...)
		} else if s.Properties[key].Possible() {
			found = append(found, say("%s; "+refusal, s.Properties[key].Doubt, key).prescribe(keep).mild()...)
		}
	}
	return found
}

func customFailures(f *services.Forecast) notes {
	var found notes
	for _, h := range f.CustomResources {
		switch {
		case h.Failure != "":
			found = append(found, say("%s will fail: %s", h.Path, h.Failure).about(h.Service)...)
		case h.MayFail != "":
			found = append(found, say("%s will fail %s", h.Path, h.MayFail).about(h.Service).mild()...)
		}
	}
	return found
}
