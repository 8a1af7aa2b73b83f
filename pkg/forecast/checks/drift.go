package checks

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/report"
)

// This file holds the findings that compare spellings of a service's properties.

const keepSpelling = "keep the old spelling"

func equivalentEdit(s *services.Service) notes {
	if !s.Redeploys() || s.Live.Service == nil {
		return nil
	}
	var found notes
	for _, key := range s.Edited {
		isRespelled := isVisible(s.Before.Get(key), s.After.Get(key)) && ecsconfig.SameOn(s.Live.Service.Properties, key, s.Before, s.After)
		if isRespelled && ecsconfig.MayRoll(key) {
			found = append(found, say("the edit of %s means the same to ECS, yet may roll or replace the service", key).
				advise(keepSpelling, step(report.Restore, s.Path, key))...)
		}
	}
	task := s.Planned.Task
	isRevised := task != nil && slices.Contains(s.Edited, "TaskDefinition") && !task.IsNew && task.Replacement.Certain
	if isRevised && isVisible(task.Before, task.After) && ecsconfig.SameTask(task.Before, task.After) {
		found = append(found, say("the edit of %s means the same to ECS, yet makes a new revision and rolls every task", task.ID).
			advise(keepSpelling, step(report.Restore, s.Stack.Name(task.ID), ""))...)
	}
	return found
}

// isVisible reports whether the whole of an edit shows in the values, so that they can be judged.
func isVisible(before, after *tree.Node) bool {
	_, inDoubt := template.Cause(tree.NewList(before, after), template.Doubtful)
	return !inDoubt && !tree.Equal(before, after)
}

func drift(s *services.Service) notes {
	var found notes
	for _, key := range s.Account.Overwritten {
		value := "its default"
		keep := set(s.Path, key, "")
		if normal := ecsconfig.Normal(key, s.Live.Service.Properties); normal != nil {
			value = fmt.Sprintf("%.300s", normal.JSON())
			keep.Value = string(normal.JSON())
		}
		found = append(found, say("%s was changed outside the stack to %s, and the deploy will overwrite it", key, value).
			advise("to keep it, put it in the template", keep)...)
	}
	return found
}
