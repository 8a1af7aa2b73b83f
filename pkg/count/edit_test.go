package count_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/count"
)

// Each update edits InitialDesiredCount from 2 to 8.
func TestAnEditOfTheCount(t *testing.T) {
	type S = count.Settings
	type F = count.Facts
	const apply = count.Apply
	for name, c := range map[string]struct {
		settings S
		facts    F
		action   count.Action
		count    int
		ending   string // of the reason
	}{
		"ignored":                   {S{}, F{Live: new(50)}, count.Update, 50, "from 2 to 8 is not applied; set OnCountEdit to Apply for that."},
		"met already":               {S{}, F{Live: new(8)}, count.Update, 8, "keeps its live count."},
		"applied":                   {S{OnCountEdit: apply}, F{Live: new(50)}, count.Update, 8, "(InitialDesiredCount)."},
		"at the range's only value": {S{OnCountEdit: apply, Minimum: new(8), Maximum: new(8)}, F{Live: new(50)}, count.Update, 8, "(InitialDesiredCount)."},
		"above the live range":      {S{OnCountEdit: apply}, F{Live: new(3), LiveMaximum: new(5)}, count.Update, 5, "(MaxCapacity)."},
		"below the live range":      {S{OnCountEdit: apply}, F{Live: new(50), LiveMinimum: new(9)}, count.Update, 9, "(MinCapacity)."},
		"with a new range":          {S{OnCountEdit: apply, Maximum: new(6)}, F{Live: new(3), LiveMaximum: new(5)}, count.Update, 6, "(MaxCapacity)."},
		"with a replacement":        {S{OnCountEdit: apply}, F{Live: new(50), ReplacedBy: "Cluster"}, count.Replace, 8, "(InitialDesiredCount)."},
		"with a new logical id":     {S{OnCountEdit: apply}, F{Predecessor: new(50)}, count.Replace, 8, "(InitialDesiredCount)."},
		"with a search's find":      {S{OnCountEdit: apply}, F{Predecessor: new(50), Found: "old"}, count.Replace, 50, "from 2 to 8 is not applied."},
	} {
		c.settings.Initial = new(8)
		c.facts.OldInitial = new(2)
		got := count.Decide(c.settings, c.facts)
		if got.Action != c.action || got.Count != c.count || !strings.HasSuffix(got.Reason, c.ending) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
