package checks

import (
	"cmp"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/services"
)

// This file holds the findings about a rolling update. ECS rounds its minimum up, and its maximum down.

func fewestTasks(r *services.Rollout) int { return (r.Tasks**r.Minimum + 99) / 100 }

func mostTasks(r *services.Rollout) int { return r.Tasks * *r.Maximum / 100 }

func rolloutDip(s *services.Service) notes {
	r := s.Rollout
	remedy := author(s).KeepTasksInRollout
	switch {
	case r == nil:
		return laterDip(s)
	case r.Minimum == nil:
		return say("MinimumHealthyPercent is not known, so the rollout may stop tasks before it starts new ones").advise(remedy())
	case fewestTasks(r) >= min(r.Tasks, s.Live.Service.Desired):
		return laterDip(s)
	}
	found := say("a MinimumHealthyPercent of %d lets the rollout stop tasks before it starts new ones, down to %d of %d",
		*r.Minimum, fewestTasks(r), r.Tasks).advise(remedy())
	switch {
	case statedMinimum(s.After) == nil: // ECS keeps what a hotswap or an older template left
		return found.serious().inDoubtIf(!r.IsCertain)
	case isSingleton(s):
		return nil
	case lowersMinimum(s):
		return found
	}
	return found.standing().summarize("the MinimumHealthyPercent of each lets a rollout stop tasks before it starts new ones")
}

// laterDip covers a deploy that brings the risk in, and does not meet it.
func laterDip(s *services.Service) notes {
	if !lowersMinimum(s) || isSingleton(s) || s.Daemon {
		return nil
	}
	return say("MinimumHealthyPercent falls to %s, which lets a later rollout stop tasks before it starts new ones", statedMinimum(s.After).Text()).
		advise(author(s).KeepTasksInRollout())
}

func statedMinimum(properties *tree.Node) *tree.Node {
	return template.At(properties, "DeploymentConfiguration", "MinimumHealthyPercent")
}

func lowersMinimum(s *services.Service) bool {
	const all = 100
	before := services.Number(cmp.Or(statedMinimum(s.Before), tree.Int(all)))
	after := services.Number(statedMinimum(s.After))
	return s.Live.Service != nil && before != nil && after != nil && *after < min(*before, all)
}

// isSingleton reports whether the service never runs more than one task. Its author may well want that one stopped first.
func isSingleton(s *services.Service) bool {
	mayScaleOut := s.Scaling.HasTarget && (s.Scaling.Range == nil || s.Scaling.Range.Max > 1)
	return s.Live.Service.Desired <= 1 && s.CountAfter != nil && *s.CountAfter <= 1 && !mayScaleOut
}

func stuckRollout(s *services.Service) notes {
	r := s.Rollout
	if r == nil || r.Minimum == nil || r.Maximum == nil {
		return nil
	}
	mayStop := fewestTasks(r) < r.Tasks
	mayStart := mostTasks(r) > r.Tasks
	if mayStop || mayStart || r.Tasks == 0 {
		return nil
	}
	return say("at a count of %d, a MinimumHealthyPercent of %d and a MaximumPercent of %d let ECS neither stop nor start a task, so a rollout cannot finish",
		r.Tasks, *r.Minimum, *r.Maximum).advise(author(s).KeepTasksInRollout()).mildIf(!r.IsCertain)
}
