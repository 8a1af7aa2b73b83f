package checks

import (
	"cmp"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/services"
)

// This file holds the findings about a rolling update. ECS rounds its minimum up, and its maximum down.

func fewestTasks(r services.Rollout) int { return (r.Tasks**r.Minimum + 99) / 100 }

func mostTasks(r services.Rollout) int { return r.Tasks * *r.Maximum / 100 }

// mustStopFirst reports whether a new task can start only in the place of an old one.
func mustStopFirst(s *services.Service) bool {
	room := s.Account.Placement.Room
	isFull := room != nil && room.Beside == 0 && s.LiveCount != nil && s.Rollout.Tasks >= *s.LiveCount
	return s.Daemon || isFull
}

// bestMinimum is the MinimumHealthyPercent that keeps the most tasks, and still lets a rollout finish.
func bestMinimum(s *services.Service) int {
	if !mustStopFirst(s) {
		return 100
	}
	tasks := cmp.Or(s.Rollout.Tasks, 2)
	return 100 * (tasks - 1) / tasks
}

// rolloutRemedy gives percentages that ECS takes: a DAEMON service's maximum must be 100, and rebalancing needs more than that.
func rolloutRemedy(s *services.Service) remedy {
	minimum := bestMinimum(s)
	maximum := 200
	if s.Daemon {
		maximum = 100
	}
	return tell(author(s).SetPercentages(minimum, maximum),
		set(s.Path, "DeploymentConfiguration.MinimumHealthyPercent", minimum), set(s.Path, "DeploymentConfiguration.MaximumPercent", maximum))
}

func rolloutDip(s *services.Service) notes {
	r := s.Rollout
	switch {
	case !r.MayStart:
		return laterDip(s)
	case r.Minimum == nil:
		return say("MinimumHealthyPercent is not known, so the rollout may stop tasks before it starts new ones").prescribe(rolloutRemedy(s))
	case fewestTasks(r) >= min(r.Tasks, s.Live.Service.Desired), asksForLeastDip(s):
		return laterDip(s)
	}
	found := say("a MinimumHealthyPercent of %d lets the rollout stop tasks before it starts new ones, down to %d of %d",
		*r.Minimum, fewestTasks(r), r.Tasks).prescribe(rolloutRemedy(s))
	switch {
	case statedMinimum(s.After) == nil: // ECS keeps what a hotswap or an older template left, and a DAEMON's default is 0
		return found.serious().inDoubtIf(!r.IsCertain)
	case isSingleton(s):
		return nil
	case lowersMinimum(s):
		return found
	}
	return found.standing().summarize("the MinimumHealthyPercent of each lets a rollout stop tasks before it starts new ones")
}

// asksForLeastDip reports whether a task must stop first, and the template lets no more stop than must.
func asksForLeastDip(s *services.Service) bool {
	r := s.Rollout
	isLeast := *r.Minimum >= bestMinimum(s) || fewestTasks(r) == r.Tasks-1
	isMeant := statedMinimum(s.After) != nil || isSingleton(s)
	return mustStopFirst(s) && isLeast && isMeant
}

// laterDip covers a deploy that brings the risk in, and does not meet it.
func laterDip(s *services.Service) notes {
	if !lowersMinimum(s) || isSingleton(s) || mustStopFirst(s) {
		return nil
	}
	return say("MinimumHealthyPercent falls to %s, which lets a later rollout stop tasks before it starts new ones", statedMinimum(s.After).Text()).
		prescribe(rolloutRemedy(s))
}

func statedMinimum(properties *tree.Node) *tree.Node {
	return template.At(properties, "DeploymentConfiguration", "MinimumHealthyPercent")
}

func lowersMinimum(s *services.Service) bool {
	const all = 100
	before := template.Number(cmp.Or(statedMinimum(s.Before), tree.Int(all)))
	after := template.Number(statedMinimum(s.After))
	return s.Live.Service != nil && before != nil && after != nil && *after < min(*before, all)
}

// isSingleton reports whether the service never runs more than one task. Its author may well want that one stopped first.
func isSingleton(s *services.Service) bool {
	mayScaleOut := s.Scaling.HasTarget && (s.Scaling.Range == nil || s.Scaling.Range.Max > 1)
	return s.Live.Service.Desired <= 1 && s.CountAfter != nil && *s.CountAfter <= 1 && !mayScaleOut
}

// unfinishedRollout gives the first reason for which ECS refuses a service's settings, or never gets its tasks running.
func unfinishedRollout(s *services.Service) notes {
	for _, check := range []func(*services.Service) notes{refusedPercentages, tooFewInstances, stuckRollout} {
		if found := check(s); found != nil {
			return found
		}
	}
	return nil
}

func refusedPercentages(s *services.Service) notes {
	r := s.Rollout
	if r.Maximum == nil || !s.Update.Possible() {
		return nil
	}
	var found notes
	switch {
	case s.Daemon && r.Rebalances:
		found = say("ECS refuses AvailabilityZoneRebalancing for a DAEMON service").advise("set that to DISABLED", set(s.Path, "AvailabilityZoneRebalancing", "DISABLED"))
	case s.Daemon && *r.Maximum > 100:
		found = say("ECS refuses a MaximumPercent above 100 for a DAEMON service").prescribe(rolloutRemedy(s))
	case *r.Maximum == 100 && r.Minimum != nil && *r.Minimum == 100:
		found = say("ECS refuses a MinimumHealthyPercent and a MaximumPercent that are both 100, which let it neither stop nor start a task").prescribe(rolloutRemedy(s))
	case *r.Maximum <= 100 && r.Rebalances:
		found = say("ECS refuses a MaximumPercent of %d while AvailabilityZoneRebalancing is on", *r.Maximum).
			prescribe(rolloutRemedy(s).within("%s, or set AvailabilityZoneRebalancing to DISABLED"))
	}
	return found.mildIf(!s.Update.Certain || s.Replacement.Possible() != s.Replacement.Certain)
}

func stuckRollout(s *services.Service) notes {
	r := s.Rollout
	if !r.MayStart || r.Minimum == nil || r.Maximum == nil || r.Tasks == 0 || fewestTasks(r) < r.Tasks {
		return nil
	}
	room := s.Account.Placement.Room
	switch {
	case mostTasks(r) <= r.Tasks:
		return say("at a count of %d, a MinimumHealthyPercent of %d and a MaximumPercent of %d let ECS neither stop nor start a task, so a rollout cannot finish",
			r.Tasks, *r.Minimum, *r.Maximum).prescribe(rolloutRemedy(s)).mildIf(!r.IsCertain)
	case room != nil && mustStopFirst(s):
		return say("a MinimumHealthyPercent of %d lets no task stop, and %s leaves no instance of cluster %s free for a new one, so a rollout cannot finish",
			*r.Minimum, room.Cause, s.Account.Placement.Cluster).prescribe(rolloutRemedy(s).within("first add an instance, or %s")).mildIf(!r.IsCertain || room.MayGrow)
	}
	return nil
}
