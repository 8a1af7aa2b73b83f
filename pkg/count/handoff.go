package count

import "fmt"

// HandoffFacts is what a handoff observed. Live is the count of its own service, new or not.
type HandoffFacts struct {
	Facts
	IsNew      bool // this deploy made the service
	MayReplace bool // it did, and may delete another once the handoff has answered
	IsLate     bool // the request came again when its deploy was over
	ReadOnly   bool // the provider may not write
}

// Step is what a handoff must do about its Decision's count.
type Step struct {
	Decision
	Raise   bool  // write it
	Wait    bool  // answer only once the tasks serve, as CloudFormation does for a count in the template
	Refusal error // fail instead
}

// Handoff is the rule table of Custom::DesiredCountHandoff.
func Handoff(s Settings, f HandoffFacts) Step {
	if f.RollingBack || f.IsLate || f.Live == nil {
		return Step{Decision: leaveAlone(s, f)}
	}
	step := Step{Decision: decideRaise(s, f)}
	step.Raise = step.Count > *f.Live
	step.Wait = step.Raise || f.IsNew
	if step.Raise && f.ReadOnly {
		step.Refusal = ReadOnlyError(step.Count)
	}
	return step
}

// ReadOnlyError is the failure of a handoff that must write, and may not.
func ReadOnlyError(count int) error {
	return fmt.Errorf("cannot raise the service to %d: the provider is read-only; deploy it with ReadOnly=false, or use Custom::DesiredCount", count)
}

func leaveAlone(s Settings, f HandoffFacts) Decision {
	d := Decide(s, Facts{RollingBack: f.RollingBack, Live: f.Live})
	if !f.RollingBack {
		d.Action = Update
	}
	if f.Live == nil {
		d.Reason = "The service is not active or could not be read, so nothing was written and there is no DesiredCount."
	}
	return d
}

// decideRaise is what Decide gives, but never less than the service has.
func decideRaise(s Settings, observed HandoffFacts) Decision {
	current := *observed.Live
	f := observed.Facts
	if observed.IsNew {
		f.Live = nil
	}
	d := decideDeploy(s, f)
	// An edit only raises, also where the service's tasks are still its predecessor's.
	if f.Predecessor != nil && AppliesEdit(s, f) {
		carried := s.replacement(*f.Predecessor, f.LiveMinimum).atMost(s.Maximum, "MaxCapacity")
		if carried.count > d.Count {
			d = carried.decision(Replace, "The service takes over from another")
		}
	}
	// The scalable target lifts a new service to its minimum at this same moment. A write of
	// less could land just after that, and lower the count.
	belowMinimum := s.Minimum != nil && d.Count < *s.Minimum
	if d.Count > current && belowMinimum {
		d = choice{*s.Minimum, "MinCapacity"}.decision(d.Action, "The service is new")
	}
	if d.Count < current {
		d = Decision{d.Action, current, fmt.Sprintf("The service already has %d, and a handoff never lowers it to %d.", current, d.Count)}
	}
	return explainIgnoredEdit(d, s, f)
}
