package count_test

import (
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/count"
)

// Each service was raised to 50 at minute 10, and is looked at in minute 12.
func TestJudge(t *testing.T) {
	steady := count.Health{Steady: at(11)}
	type L = count.Look
	for name, c := range map[string]struct {
		raises     int
		mayReplace bool
		look       L
		want       count.Verdict
		goal       int
	}{
		"not raised yet":                  {0, true, L{Desired: 1, Running: 1, Health: steady, Predecessor: new(1)}, count.Raise, 50},
		"raised by another":               {0, true, L{Desired: 50, Running: 50, Health: steady}, count.Succeed, 50},
		"starting":                        {1, true, L{Desired: 50, Running: 6}, count.LookAgain, 50},
		"serving":                         {1, true, L{Desired: 50, Running: 50, Health: steady, Predecessor: new(50)}, count.Succeed, 50},
		"lowered":                         {1, true, L{Desired: 5, Running: 5, Health: steady, Predecessor: new(50)}, count.Raise, 50},
		"lowered, with no predecessor":    {1, true, L{Desired: 49, Running: 49, Health: steady}, count.Raise, 50},
		"lowered, as its predecessor was": {1, true, L{Desired: 5, Running: 5, Health: steady, Predecessor: new(5)}, count.Succeed, 50},
		"a stale read":                    {1, true, L{At: at(10).Add(29 * time.Second), Desired: 1, Running: 1}, count.LookAgain, 50},
		"no longer a stale read":          {1, true, L{At: at(10).Add(30 * time.Second), Desired: 1, Running: 1}, count.Raise, 50},
		"lowered a ninth time":            {9, true, L{Desired: 5, Running: 5, Health: steady}, count.Raise, 50},
		"lowered a tenth time":            {10, true, L{Desired: 5, Running: 5, Health: steady}, count.GiveUp, 50},
		"nothing at stake, ninth time":    {9, false, L{Desired: 5, Running: 5, Health: steady}, count.Raise, 50},
		"nothing at stake, tenth time":    {10, false, L{Desired: 5, Running: 5, Health: steady}, count.Succeed, 50},
		"nothing at stake, but no task":   {10, false, L{Health: steady}, count.GiveUp, 50},
		"outgrown while starting":         {1, true, L{Desired: 50, Running: 6, Predecessor: new(70)}, count.LookAgain, 50},
		"outgrown":                        {1, true, L{Desired: 50, Running: 50, Health: steady, Predecessor: new(70)}, count.Raise, 70},
		"outgrown past the maximum":       {1, true, L{Desired: 50, Running: 50, Health: steady, Predecessor: new(170)}, count.Raise, 100},
		"both have grown":                 {1, true, L{Desired: 80, Running: 80, Health: steady, Predecessor: new(70)}, count.Succeed, 70},
	} {
		w := count.Wait{
			Settings: count.Settings{OnReplacement: count.Live, Maximum: new(100)},
			Facts:    count.HandoffFacts{Facts: count.Facts{Live: new(1)}, IsNew: true, MayReplace: c.mayReplace},
			Goal:     count.Decision{Count: 50},
		}
		for range c.raises {
			w.Confirm(at(10))
		}
		if c.look.At.IsZero() {
			c.look.At = at(12)
		}
		if got := w.Judge(c.look); got != c.want || w.Goal.Count != c.goal {
			t.Errorf("%s: got the verdict %d and the goal %d, want %d and %d", name, got, w.Goal.Count, c.want, c.goal)
		}
	}
}

func TestOnlyAFallBelowWhatIsNeededHasACulprit(t *testing.T) {
	for name, c := range map[string]struct {
		raises int
		look   count.Look
		want   bool
	}{
		"a fall":         {1, count.Look{At: at(12), Desired: 49}, true},
		"no fall":        {1, count.Look{At: at(12), Desired: 50}, false},
		"a stale read":   {1, count.Look{At: at(10), Desired: 1}, false},
		"not raised yet": {0, count.Look{At: at(12), Desired: 1}, false},
	} {
		w := count.Wait{Goal: count.Decision{Count: 50}, Raises: c.raises, Raised: at(10)}
		w.Judge(c.look)
		if w.WasLowered != c.want {
			t.Errorf("%s: got %t", name, w.WasLowered)
		}
	}
}

// The predecessor gains 10 tasks each time that the new service has caught up.
func TestEachCatchUpAimsFurtherAhead(t *testing.T) {
	w := count.Wait{
		Settings: count.Settings{OnReplacement: count.Live, Maximum: new(110)},
		Facts:    count.HandoffFacts{Facts: count.Facts{Live: new(1)}, IsNew: true},
		Goal:     count.Decision{Count: 50},
	}
	for _, want := range []struct{ goal, catchUps int }{{60, 1}, {80, 2}, {110, 3}, {110, 3}} {
		has := w.Goal.Count
		w.Judge(count.Look{At: at(12), Desired: has, Running: has, Health: count.Health{Steady: at(11)}, Predecessor: new(has + 10)})
		if w.Goal.Count != want.goal || w.CatchUps != want.catchUps {
			t.Fatalf("from %d it aims at %d, after %d catch-ups, want %+v", has, w.Goal.Count, w.CatchUps, want)
		}
	}
}
