package checks

import (
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/report"
)

// This file holds the findings about capacity that is lost through a scalable target.

var keepTarget = tell("keep the target", step(report.Restore, "", ""))

func targetLost(s *services.Service) notes {
	switch {
	case s.Takeover.Outgoing == nil || s.Takeover.Outgoing.Live.Range == nil:
		return nil
	case !s.Scaling.HasTarget && s.Replacement.Certain:
		found := say("the new service will have no scalable target, as the one of %s does not follow it", s.Takeover.Outgoing.Live.Service.Name)
		isDeclaredElsewhere := s.Takeover.Outgoing.Live.Target == nil || len(s.Stack.Planned.OfType(template.TargetType)) == 0
		if isDeclaredElsewhere {
			return found.advise("declare the target in this stack, with the service's Name attribute in its ResourceId", step(report.Attach, s.Path, ""))
		}
		return found.advise("write the target's ResourceId with the service's cluster and its Name attribute", step(report.Attach, s.Path, ""))
	case !s.Scaling.HasTarget:
		found := say("the service's scalable target (%s) is removed, and nothing will scale it", s.Live.Range)
		if off := s.Planned.SwitchedOff; off != nil { // wiring gave it the target's condition
			return found.advise("keep the condition " + off.Condition + " true")
		}
		return found.prescribe(keepTarget)
	case s.Scaling.Target == nil && s.Replacement.Possible():
		return say("if the service is replaced, its scalable target will not follow it").
			advise("first take the target out of any stack that has it, with a DeletionPolicy of Retain, and import it into this one, with the service's Name attribute in its ResourceId").inDoubt()
	}
	return nil
}

// removedTargets covers the services that no planned template holds.
func removedTargets(f *services.Forecast) notes {
	var found notes
	for _, old := range f.Unscaled {
		found = append(found, say("%s no longer scales service %s in cluster %s, and nothing else will", old.Path, old.Address.Name, old.Address.Cluster).at(old.Path)...)
	}
	return found.prescribe(keepTarget)
}

// doubtfulTargets covers the targets that may go. Where the service may go too, it says so itself.
func doubtfulTargets(f *services.Forecast) notes {
	var found notes
	for _, t := range f.Targets {
		isAtStake := !t.IsNew
		if t.Service != nil {
			isAtStake = keepsTarget(t.Service) && t.Service.Planned.Doubt == ""
		}
		if t.Doubt != "" && isAtStake {
			found = append(found, say("the scalable target %s may be removed: %s", t.Path, t.Doubt).at(t.Path).about(t.Service)...)
		}
	}
	return found.advise(changeSetRemedy).inDoubt()
}

// keepsTarget reports whether a service has a scalable target before the deploy and after it. Otherwise targetLost speaks.
func keepsTarget(s *services.Service) bool {
	return s.Takeover.Outgoing != nil && s.Takeover.Outgoing.Live.Range != nil && s.Scaling.HasTarget
}
