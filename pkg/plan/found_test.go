package plan_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
)

// This file holds edits on which the property tests once failed.

func TestANamedPredecessorWithNoTasksIsNotOneThatWasFound(t *testing.T) {
	renamed := protected.Renamed("Web", "Site").With("Site/Metadata.Headcount.PreviousLogicalIds = [Web]")
	scenario{before: protected, then: stoppedByHand, after: renamed, want: "Site create ?>2; Web delete 0>0"}.run(t)
}

func TestTheRollbackToAHiddenCountIsUnguarded(t *testing.T) {
	hidden := shop.With("/Parameters.Count = {Type: Number, NoEcho: true, Default: 4}", "Web.DesiredCount = !Ref Count")
	runAll(t, map[string]scenario{
		"beside an edit": {before: hidden, after: protected.With(newImage), want: "Web update 100>100 unguarded-rollback", words: "not known"},
		"by itself":      {before: hidden, after: protected, want: "Web update 100>100 (unguarded-rollback)"},
	})
}

func TestAReadOnlyHandoffThatMayHaveToRaise(t *testing.T) {
	readOnly := withProvider(sandbox.Provider{ReadOnly: true})
	hidden := protected.With("/Parameters.Count = {Type: Number, NoEcho: true, Default: 3}", "Web.DesiredCount = !Ref Count")
	runAll(t, map[string]scenario{
		"if the service is replaced": {
			options: sandbox.Options{Assumptions: sandbox.Assumptions{DoubtfulEditsStayInPlace: true}},
			before:  protected, then: readOnly, after: protected.With("Web.LaunchType ="), want: "Web maybe-replace 100>100 will-fail?",
		},
		"if a hidden count rises": {
			before: hidden, live: 3, then: readOnly, after: hidden, parameters: map[string]string{"Count": "9"}, want: "Web none 3>? will-fail?",
		},
	})
}
