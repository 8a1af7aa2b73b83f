package checks

import (
	"fmt"

	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/report"
)

// check looks through a forecast for one cause of a finding.
type check func(*services.Forecast) notes

// note is a finding before its entry gives it a code.
type note struct {
	service  *services.Service // nil for one about no one service
	path     string            // of its service, or else of the target or nested stack that it is about
	problem  string
	remedy   remedy
	severity string // if it is not that of its entry

	isStanding bool   // the deploy does not bring it in, so an acceptance of it stays
	summary    string // its problem, as it is said of several services at once

	isUnavoidable bool
	isDoubt       bool // it rests on something that is not known
	mayBeAskedFor bool // the template's last count is hidden, so nobody can tell whether the author is lowering it
}

type notes []note

func say(format string, args ...any) notes { return notes{{problem: fmt.Sprintf(format, args...)}} }

// advise gives each note its remedy.
func (all notes) advise(words string, steps ...report.Step) notes {
	return all.prescribe(tell(words, steps...))
}

func (all notes) prescribe(r remedy) notes { return all.each(func(n *note) { n.remedy = r }) }

func (all notes) mildIf(isMild bool) notes {
	if !isMild {
		return all
	}
	return all.mild()
}

func (all notes) mild() notes { return all.each(func(n *note) { n.severity = report.Warning }) }

func (all notes) serious() notes { return all.each(func(n *note) { n.severity = report.Error }) }

func (all notes) standing() notes { return all.each(func(n *note) { n.isStanding = true }) }

func (all notes) summarize(summary string) notes {
	return all.each(func(n *note) { n.summary = summary })
}

func (all notes) inDoubtIf(isDoubt bool) notes {
	return all.each(func(n *note) { n.isDoubt = isDoubt })
}

func (all notes) inDoubt() notes { return all.inDoubtIf(true) }

func (all notes) at(path string) notes { return all.each(func(n *note) { n.path = path }) }

// about files the notes under a service, if there is one.
func (all notes) about(s *services.Service) notes {
	if s == nil {
		return all
	}
	return all.at(s.Path).each(func(n *note) { n.service = s })
}

func (all notes) each(edit func(*note)) notes {
	for i := range all {
		edit(&all[i])
	}
	return all
}

// anyService runs a check on every row.
func anyService(run func(*services.Service) notes) check {
	return func(f *services.Forecast) notes {
		var found notes
		for _, s := range f.Services {
			found = append(found, run(s).about(s)...)
		}
		return found
	}
}

// planned runs checks on each ordinary service of a planned template, if that can be evaluated.
func planned(checks ...func(*services.Service) notes) check {
	return anyService(func(s *services.Service) notes {
		if !s.IsForeseen {
			return nil
		}
		var found notes
		for _, run := range checks {
			found = append(found, run(s)...)
		}
		return found
	})
}

// pairs holds each service that may be made anew against every service, itself included.
func pairs(run func(s, other *services.Service) notes) check {
	return func(f *services.Forecast) notes {
		var found notes
		for _, s := range f.Services {
			if !s.IsForeseen || !s.Replacement.Possible() {
				continue
			}
			for _, other := range f.Services {
				found = append(found, run(s, other).about(s)...)
			}
		}
		return found
	}
}

// targets runs a check on each range that the deploy may set, unless its target will fail.
func targets(run func(rangeEdit) notes) check {
	return func(f *services.Forecast) notes {
		var found notes
		for _, t := range f.Targets {
			if edit := rangeEditOf(t); t.Edit.Possible() && edit.running != nil && targetFailure(f, t) == nil {
				found = append(found, run(edit).at(t.Path).about(t.Service)...)
			}
		}
		return found
	}
}

// autoscaled runs a check on each service whose scaling may change, unless its target will fail.
func autoscaled(run func(*services.Autoscaling) notes) check {
	return func(f *services.Forecast) notes {
		var found notes
		for _, a := range f.Autoscaling {
			if a.Target == nil || !a.Target.Edit.Possible() || targetFailure(f, a.Target) == nil {
				found = append(found, run(a).at(a.Path).about(a.Service)...)
			}
		}
		return found
	}
}

func stacks(checks ...func(*services.Forecast, *services.Stack) notes) check {
	return func(f *services.Forecast) notes {
		var found notes
		for _, stack := range f.Stacks {
			for _, run := range checks {
				found = append(found, run(f, stack).at(stack.Path)...)
			}
		}
		return found
	}
}
