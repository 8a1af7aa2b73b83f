package checks

import (
	"slices"

	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/report"
)

// Gate is Plan, without the warnings, what the gate cannot know, and the deploys that AWS refuses by itself.
// What is left blocks a deploy, unless it is accepted or says what was not examined.
func Gate(snap *snapshot.Snapshot, deploy changes.Deploy) (Result, error) {
	f, err := services.Run(snap, deploy)
	if err != nil {
		return Result{}, err
	}
	// The gate would otherwise take its own blindness for a risk. A change set that runs no longer
	// shows the old parameters, and its doubts were judged when it was made.
	runsChangeSet := deploy.ChangeSet != nil && deploy.Previous != nil
	isBlind := runsChangeSet || slices.ContainsFunc(f.Stacks, isHidden)
	return judge(f, func(e entry) []check { return e.forGate(isBlind) })
}

func (e entry) forGate(isBlind bool) []check {
	switch {
	case e.code == report.NotExamined:
		return append(e.forPlan(), stacks(partlyHidden))
	case e.isRefusal:
		return nil
	}
	return []check{func(f *services.Forecast) notes {
		var found notes
		for _, run := range e.forPlan() {
			found = append(found, run(f)...)
		}
		return slices.DeleteFunc(found, func(n note) bool {
			return e.severityOf(n) != report.Error || n.mayBeAskedFor || (isBlind && n.isDoubt)
		})
	}}
}

// isHidden reports whether the deploy may do something in a stack that the gate cannot see.
func isHidden(s *services.Stack) bool {
	hidesEdit := s.Unseen != "" && s.IsEdited
	return hidesEdit || s.Err != nil || s.PartlyHidden != ""
}

// partlyHidden says what a plan says through each service's possible-reset, which the gate then drops.
func partlyHidden(_ *services.Forecast, s *services.Stack) notes {
	switch {
	case s.Path == "" && s.Unseen != "":
		return say("the template was not examined: %s", s.Unseen).mild()
	case s.PartlyHidden != "":
		return say("%s", s.PartlyHidden).mild()
	}
	return nil
}
