package count_test

import (
	"fmt"
	"testing"

	"github.com/headcount/headcount/pkg/count"
)

func describeStep(step count.Step) string {
	text := fmt.Sprint(step.Action, " ", step.Count)
	if step.Raise {
		text += ", raise"
	}
	if step.Wait {
		text += ", wait"
	}
	if step.Refusal != nil {
		text += ", refused"
	}
	return text
}

func TestHandoff(t *testing.T) {
	type S = count.Settings
	type F = count.Facts
	type H = count.HandoffFacts
	four := S{Initial: new(4), OnReplacement: count.Live}
	applied := S{Initial: new(4), OnReplacement: count.Live, OnCountEdit: count.Apply}
	belowMinimum := S{Initial: new(4), Minimum: new(6)}
	takingOver := F{Live: new(1), Predecessor: new(50)}
	for name, c := range map[string]struct {
		settings S
		facts    H
		want     string
	}{
		"a new service":                 {four, H{Facts: F{Live: new(1)}, IsNew: true}, "create 4, raise, wait"},
		"that has its count":            {four, H{Facts: F{Live: new(4)}, IsNew: true}, "create 4, wait"},
		"that has more":                 {four, H{Facts: F{Live: new(9)}, IsNew: true}, "create 9, wait"},
		"that takes over":               {four, H{Facts: takingOver, IsNew: true}, "replace 50, raise, wait"},
		"an old service":                {four, H{Facts: F{Live: new(1)}}, "update 1"},
		"a raise goes to the minimum":   {belowMinimum, H{Facts: F{Live: new(1)}, IsNew: true}, "create 6, raise, wait"},
		"the minimum alone is no raise": {belowMinimum, H{Facts: F{Live: new(4)}, IsNew: true}, "create 4, wait"},

		"an edit raises":                  {applied, H{Facts: F{Live: new(2), OldInitial: new(2)}}, "update 4, raise, wait"},
		"an edit does not lower":          {applied, H{Facts: F{Live: new(9), OldInitial: new(2)}}, "update 9"},
		"nor below a predecessor":         {applied, H{Facts: F{Live: new(1), OldInitial: new(2), Predecessor: new(50)}, IsNew: true}, "replace 50, raise, wait"},
		"an edit above a predecessor":     {applied, H{Facts: F{Live: new(1), OldInitial: new(2), Predecessor: new(3)}, IsNew: true}, "replace 4, raise, wait"},
		"read-only, with a need to write": {four, H{Facts: takingOver, IsNew: true, ReadOnly: true}, "replace 50, raise, wait, refused"},
		"read-only, with none":            {four, H{Facts: F{Live: new(4)}, IsNew: true, ReadOnly: true}, "create 4, wait"},

		"a rollback":     {applied, H{Facts: F{Live: new(2), OldInitial: new(2), RollingBack: true}}, "rollback 2"},
		"a late request": {four, H{Facts: takingOver, IsNew: true, IsLate: true}, "update 1"},
		"no service":     {four, H{IsNew: true}, "update 4"},
	} {
		if got := describeStep(count.Handoff(c.settings, c.facts)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAHandoffSaysWhyItLeavesTheCount(t *testing.T) {
	four := count.Settings{Initial: new(4)}
	for want, live := range map[string]*int{
		"The service is new, so it gets 4 (InitialDesiredCount).":                                              new(4),
		"The service already has 9, and a handoff never lowers it to 4.":                                       new(9),
		"The service is not active or could not be read, so nothing was written and there is no DesiredCount.": nil,
	} {
		if got := count.Handoff(four, count.HandoffFacts{Facts: count.Facts{Live: live}, IsNew: true}).Reason; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
