package checks

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/wire/advice"
)

// remedy is what to do about a finding: in words, and as steps where it is an edit of the templates.
type remedy struct {
	words string
	steps []report.Step
}

func tell(words string, steps ...report.Step) remedy { return remedy{words, steps} }

// within puts the remedy's words at the %s of a longer text.
func (r remedy) within(format string) remedy { return remedy{fmt.Sprintf(format, r.words), r.steps} }

func (r remedy) and(joint string, next remedy) remedy {
	if r.words == "" {
		return next
	}
	return remedy{r.words + joint + next.words, slices.Concat(r.steps, next.steps)}
}

func set[V int | string](path, property string, value V) report.Step {
	return report.Step{Action: report.Set, Resource: path, Property: property, Value: fmt.Sprint(value)}
}

func step(action report.Action, path, property string) report.Step {
	return report.Step{Action: action, Resource: path, Property: property}
}

// configure is a remedy that gives a service some settings, and has the wiring act on them.
func configure(s *services.Service, words string, entries ...string) remedy {
	var steps []report.Step
	for _, entry := range entries {
		steps = append(steps, report.Step{Action: report.Configure, Resource: s.Path, Value: entry})
	}
	return remedy{words, append(steps, step(report.Wire, s.Path, ""))}
}

func editSettings(s *services.Service, edit advice.Edit) remedy {
	return configure(s, author(s).Set(edit), edit.Entries()...)
}

func refresh(s *services.Service) remedy {
	return configure(s, author(s).Refresh(), advice.AlwaysRefresh)
}

// rewire ends a remedy with an edit of which the service's Headcount resource holds a copy.
func rewire(s *services.Service, edit remedy) remedy {
	if s == nil || s.Planned.CustomResource == nil {
		return edit
	}
	return edit.and("", configure(s, author(s).ThenWire()))
}
