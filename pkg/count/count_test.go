package count

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestDecide(t *testing.T) {
	type S = Settings
	type F = Facts
	replacing := func(live int, minimum *int) F { return F{Live: &live, LiveMinimum: minimum, ReplacedBy: "Cluster"} }
	for name, c := range map[string]struct {
		settings S
		facts    F
		action   Action
		count    int
	}{
		"rollback, untouched":                  {S{}, F{RollingBack: true, Untouched: true, Stored: new(2), Live: new(50)}, Rollback, 2},
		"rollback, untouched, no stored count": {S{}, F{RollingBack: true, Untouched: true, Live: new(50)}, Rollback, 50},
		"rollback, touched":                    {S{}, F{RollingBack: true, Stored: new(2), Live: new(50)}, Rollback, 50},
		"rollback, survivor parked":            {S{}, F{RollingBack: true, Stored: new(2), Live: new(0)}, Rollback, 0},
		"rollback, no survivor":                {S{Initial: new(4)}, F{RollingBack: true, Stored: new(2)}, Rollback, 2},
		"rollback, nothing known":              {S{Initial: new(4)}, F{RollingBack: true}, Rollback, 4},

		"create":                 {S{Initial: new(4), Minimum: new(2)}, F{}, Create, 4},
		"create at 0, as asked":  {S{Initial: new(0), Minimum: new(2)}, F{}, Create, 0},
		"create at the minimum":  {S{Minimum: new(2)}, F{}, Create, 2},
		"create with no setting": {S{}, F{}, Create, 0},

		"predecessor":                  {S{Minimum: new(2)}, F{Predecessor: new(50)}, Replace, 2},
		"predecessor beside a service": {S{Minimum: new(2)}, F{Predecessor: new(50), Live: new(7)}, Update, 7},
		"Minimum, live is higher":      {S{Minimum: new(2)}, replacing(50, new(9)), Replace, 9},
		"Minimum, declared is higher":  {S{Minimum: new(12)}, replacing(50, new(9)), Replace, 12},
		"Minimum, neither":             {S{}, replacing(50, nil), Replace, 50},
		"Minimum, at least 1":          {S{Minimum: new(0)}, replacing(50, new(0)), Replace, 1},
		"Minimum, parked stays parked": {S{Minimum: new(0)}, replacing(0, new(0)), Replace, 0},
		"Minimum, capped":              {S{Maximum: new(5)}, replacing(50, new(9)), Replace, 5},
		"Minimum, capped at 0":         {S{Minimum: new(0), Maximum: new(0)}, replacing(50, nil), Replace, 0},
		"Live":                         {S{OnReplacement: Live, Minimum: new(2)}, replacing(50, new(60)), Replace, 50},
		"Live, minimum is higher":      {S{OnReplacement: Live, Minimum: new(60)}, replacing(50, nil), Replace, 60},
		"Live, capped":                 {S{OnReplacement: Live, Maximum: new(20)}, replacing(50, nil), Replace, 20},
		"Initial, not raised":          {S{OnReplacement: Initial, Initial: new(0)}, replacing(50, new(9)), Replace, 0},
		"Initial, not capped":          {S{OnReplacement: Initial, Initial: new(9), Maximum: new(5)}, replacing(50, nil), Replace, 9},

		"from 0":                        {S{Initial: new(3)}, F{OldInitial: new(0), Live: new(0)}, Update, 3},
		"from 0, capped":                {S{Initial: new(3), Maximum: new(2)}, F{OldInitial: new(0), Live: new(0)}, Update, 2},
		"from 0, replaced":              {S{Initial: new(3)}, F{OldInitial: new(0), Live: new(0), ReplacedBy: "Cluster"}, Replace, 3},
		"from 0, with Keep":             {S{Initial: new(3), OnCountEdit: Keep}, F{OldInitial: new(0), Live: new(0)}, Update, 0},
		"from 0, with tasks":            {S{Initial: new(3)}, F{OldInitial: new(0), Live: new(50)}, Update, 50},
		"from 0, a predecessor's tasks": {S{Initial: new(3), OnReplacement: Live}, F{OldInitial: new(0), Predecessor: new(50)}, Replace, 50},
		"from 1, with no tasks":         {S{Initial: new(3)}, F{OldInitial: new(1), Live: new(0)}, Update, 0},

		"outside release":                  {S{}, F{Live: new(50), Spare: true, Stored: new(2)}, Update, 2},
		"outside release, no stored count": {S{}, F{Live: new(50), Spare: true}, Update, 50},
		"update, not capped":               {S{Initial: new(4), Maximum: new(10)}, F{Live: new(50)}, Update, 50},
		"update, 0 stays 0":                {S{Initial: new(4), Minimum: new(2)}, F{Live: new(0)}, Update, 0},
	} {
		if c.settings.OnReplacement == "" {
			c.settings.OnReplacement = Minimum
		}
		if got := Decide(c.settings, c.facts); got.Action != c.action || got.Count != c.count || !strings.HasSuffix(got.Reason, ".") {
			t.Errorf("%s: got %+v, want %s %d and a sentence", name, got, c.action, c.count)
		}
	}
}

// raised is the count at which a handoff leaves a new service that it finds at current.
func raised(s Settings, f Facts, current int) int {
	f.Live = &current
	return Handoff(s, HandoffFacts{Facts: f, IsNew: true}).Count
}

func TestHandoffNeverLowers(t *testing.T) {
	s := Settings{Initial: new(4), Minimum: new(2), OnReplacement: Minimum}
	got := []int{raised(s, Facts{}, 1), raised(s, Facts{}, 9), raised(s, Facts{Predecessor: new(50), LiveMinimum: new(3)}, 1)}
	s.Minimum = new(6)
	if diff := cmp.Diff([]int{4, 9, 3, 6}, append(got, raised(s, Facts{}, 1))); diff != "" {
		t.Error(diff)
	}
}

func TestAnEditedReplacementStaysWithinTheMaximum(t *testing.T) {
	s := Settings{Initial: new(500), Maximum: new(100), OnReplacement: Initial, OnCountEdit: Apply}
	if got := raised(s, Facts{Predecessor: new(50), OldInitial: new(4)}, 1); got != 100 {
		t.Errorf("got %+v", got)
	}
}

func TestUndone(t *testing.T) {
	for _, c := range []struct {
		last, now int
		stored    *int
		want      bool
	}{{50, 2, new(2), true}, {50, 30, new(2), false}, {50, 1, new(2), false}, {2, 2, new(2), false}, {0, 2, new(2), false}, {50, 49, nil, true}, {50, 60, nil, false}} {
		if Undone(c.last, c.now, c.stored) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
