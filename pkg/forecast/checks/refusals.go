package checks

import (
	"strings"

	"github.com/headcount/headcount/pkg/forecast/services"
)

// This file holds the findings about edits that CloudFormation refuses for a reason outside the template.

func exportInUse(_ *services.Forecast, stack *services.Stack) notes {
	var found notes
	for _, export := range stack.RefusedExports() {
		subject := "the deploy changes or removes the export " + export.Name
		if !export.Edit.Certain {
			subject = "the deploy may change the export " + export.Name + " (" + export.Edit.Doubt + ")"
		}
		if export.Err != nil {
			found = append(found, say("%s, which CloudFormation refuses if another stack imports it: %v", subject, export.Err).mild()...)
			continue
		}
		importers := strings.Join(export.Importers, " and ")
		refusal := say("%s, which CloudFormation refuses while it is imported by %s", subject, importers).
			advise("first take that import out of " + importers + ", and deploy only that").
			mildIf(!export.Edit.Certain || export.MayBeFreed)
		found = append(found, refusal...)
	}
	return found
}

func replacementWithoutRollback(_ *services.Forecast, stack *services.Stack) notes {
	const refusal = ", which CloudFormation refuses while rollback is off, as it is by default in Express mode"
	var found notes
	for _, replaced := range stack.RefusedReplacements() {
		if replaced.IsCertain {
			found = append(found, say("the change set replaces %s"+refusal, replaced.Path)...)
		} else {
			found = append(found, say("the change set may replace %s"+refusal, replaced.Path).mild()...)
		}
	}
	return found.advise("make the change set with DisableRollback false in its DeploymentConfig, as cdk deploy --rollback does")
}
