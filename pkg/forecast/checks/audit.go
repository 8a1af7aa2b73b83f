package checks

import (
	"maps"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/services"
)

// This file holds the checks that only an audit runs.

// undeclared names the services and nested stacks that a stack holds and its template does not.
func undeclared(_ *services.Forecast, stack *services.Stack) notes {
	deployed := stack.Deployed
	var found notes
	for _, id := range slices.Sorted(maps.Keys(deployed.Resources)) {
		resourceType := deployed.Resources[id].Type
		mayRunTasks := resourceType == template.ServiceType || template.IsNested(resourceType)
		if mayRunTasks && deployed.Has(id) && deployed.Template.Resource(id) == nil {
			found = append(found, say("the stack holds %s, which its template does not declare", stack.Name(id))...)
		}
	}
	return found.advise("if a deploy is removing it, audit again afterwards").mildIf(strings.HasSuffix(deployed.Status, "_IN_PROGRESS"))
}

// shutOut covers a Headcount resource that does not run in this deploy, and so does not fail yet.
func shutOut(s *services.Service) notes {
	if s.Live.Service == nil || s.Planned.CustomResource == nil || s.Planned.CustomResource.MayRun() || s.Planned.CustomResource.Provider.Allows(s.Live.Cluster) {
		return nil
	}
	return say("%s will fail when it next runs, as on a replacement", s.Planned.CustomResource.ID).
		advise("add the cluster " + s.Live.Cluster + " to the provider's Clusters parameter").mild()
}

const planRemedy = "run headcount plan on this stack before you deploy it"

// mayLoseOtherwise reports whether tasks may be lost by way of a replacement or a scalable target, and no other
// check says so. With the template unchanged, the cause is a value that each deploy reads anew.
func mayLoseOtherwise(s *services.Service) bool {
	isReported := slices.Concat(unforeseen(s), certainReset(s), possibleReset(s)) != nil
	return s.IsRunning() && !s.Daemon && !s.Counts.Fails && !isReported
}

func certainOtherLoss(s *services.Service) notes {
	if !mayLoseOtherwise(s) || s.CountAfter == nil || *s.CountAfter >= s.Live.Service.Desired {
		return nil
	}
	return say("a value that the template reads from outside has changed, so the next deploy will take the count from %d to %d",
		s.Live.Service.Desired, *s.CountAfter).advise(planRemedy)
}

func possibleOtherLoss(s *services.Service) notes {
	mayBeLower := func(count *tree.Node) bool {
		return template.Number(count) == nil || *template.Number(count) < s.Live.Service.Desired
	}
	if !mayLoseOtherwise(s) || s.CountAfter != nil || !slices.ContainsFunc(slices.Concat(s.Counts.Starts, s.Counts.InPlace), mayBeLower) {
		return nil
	}
	return say("the next deploy may lower the count of %d (%s)", s.Live.Service.Desired, whyItMayFall(s)).advise(planRemedy)
}

// whyItMayFall names the value that puts a replacement, or an update of the scalable target, in doubt.
func whyItMayFall(s *services.Service) string {
	if s.Replacement.Doubt != "" {
		return "the service may be replaced: " + s.Replacement.Doubt
	}
	if s.Scaling.Target != nil && s.Scaling.Target.Edit.Doubt != "" {
		return "its scalable target may change: " + s.Scaling.Target.Edit.Doubt
	}
	return s.Reason
}

func switchedOff(s *services.Service) notes {
	if !s.IsDeleted() || !s.IsRunning() {
		return nil
	}
	return say("a value in Parameter Store has changed and turns a condition false, so the next deploy will delete this service of %d tasks",
		s.Live.Service.Desired).advise(planRemedy)
}
