package resource_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// move is a deploy that gives a scaled-out service a successor, and the account that it meets.
type move struct {
	Options       sandbox.Options
	Tasks         int // of the old service
	Count         int // in the template
	Minimum       int
	Steps         []testkit.Step
	Tracking      int // the target value, or 0 for no such policy
	Busy          int // the old service's tasks, in percent, when the deploy begins
	Trend         int // percentage points a minute, for ten minutes
	NewOneIsIdle  bool
	Kind          string
	IsOrdered     bool
	SecondsToTick int
}

func seconds(t *rapid.T, label string, choices ...int) time.Duration {
	return time.Duration(rapid.SampledFrom(choices).Draw(t, label)) * time.Second
}

func drawMove(t *rapid.T) move {
	m := move{
		Options: sandbox.Options{
			TaskStartup:             seconds(t, "startup", 10, 45, 100),
			TaskWarmUp:              seconds(t, "warm-up", 0, 30, 200, 1000),
			LiftDelay:               seconds(t, "lift", 0, 2, 8),
			StaleReads:              seconds(t, "stale", 0, 5, 29),
			StaleReadsNeverFlip:     rapid.Bool().Draw(t, "never flip"),
			OptimisticStabilization: rapid.Bool().Draw(t, "optimistic"),
			DuplicateDelivery:       rapid.Bool().Draw(t, "duplicate"),
		},
		Minimum:       rapid.IntRange(0, 3).Draw(t, "minimum"),
		Count:         rapid.IntRange(3, 20).Draw(t, "count"),
		Tasks:         rapid.SampledFrom([]int{3, 10, 20, 50, 80, 100}).Draw(t, "tasks"),
		Tracking:      rapid.SampledFrom([]int{0, 50}).Draw(t, "tracking"),
		Busy:          rapid.SampledFrom([]int{50, 35, 65, 5}).Draw(t, "busy"),
		Trend:         rapid.SampledFrom([]int{0, 4, -3}).Draw(t, "trend"),
		NewOneIsIdle:  rapid.Bool().Draw(t, "idle"),
		Kind:          rapid.SampledFrom([]string{"replacement", "rename", "rename that nothing shows"}).Draw(t, "kind"),
		IsOrdered:     rapid.Bool().Draw(t, "ordered"),
		SecondsToTick: rapid.IntRange(1, 60).Draw(t, "phase"),
	}
	if spare := rapid.SampledFrom([]int{0, 200, 50, 24}).Draw(t, "spare room"); spare > 0 {
		m.Options.Room = max(m.Tasks, m.Count) + spare
	}
	m.Steps = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) testkit.Step {
		step := rapid.SampledFrom([]testkit.Step{
			{Adjustment: -1, Below: 30},
			{Adjustment: 2, Above: 70},
			{Type: "PercentChangeInCapacity", Adjustment: -25, Below: 30},
			{Type: "PercentChangeInCapacity", Adjustment: 50, Above: 70},
			{Type: "ExactCapacity", Below: 10},
		}).Draw(t, "step")
		step.Cooldown = rapid.SampledFrom([]int{0, 120, 300}).Draw(t, "cooldown")
		return step
	}), 0, 3).Draw(t, "steps")
	return m
}

// templates returns both sides of the deploy with no Headcount, and the successor's logical id.
func (m move) templates() (before, after testkit.Template, successor string) {
	before = handoff.With(fmt.Sprint("Web.DesiredCount = ", m.Count), fmt.Sprint("Scaling.MinCapacity = ", m.Minimum))
	for i, step := range m.Steps {
		before = before.WithStep(fmt.Sprint("Step", i), step)
	}
	if m.Tracking > 0 {
		before = before.WithTracking(m.Tracking)
	}
	switch m.Kind {
	case "replacement":
		return before, before.With("Web.ServiceName = next"), "Web"
	case "rename":
		return before, before.Renamed("Web", "Site"), "Site"
	}
	return before, before.Renamed("Web", "Site").With("Site/Metadata.Headcount.PreviousLogicalIds = []"), "Site"
}

// moved is what became of a move.
type moved struct {
	*testkit.Account
	result         sandbox.Result
	start          time.Time
	old, successor sandbox.Service // the old one is shown until its deletion
	left           int             // the tasks that served when one of the two was deleted
}

func (m move) deploy(t *rapid.T, prepare func(testkit.Template) testkit.Template) moved {
	before, after, successor := m.templates()
	a := testkit.NewAccount(t, m.Options)
	a.Succeeds(prepare(before))
	a.Sleep(time.Minute)
	old := a.Get("Web")
	a.Scale(old, m.Tasks)
	a.Sleep(a.Now().Truncate(time.Hour).Add(2*time.Hour).Sub(a.Now()) - time.Duration(m.SecondsToTick)*time.Second)
	start := a.Now()
	a.SetLoad(sandbox.Load{StaysWithOldest: m.NewOneIsIdle, Tasks: func(at time.Time) float64 {
		busy := float64(m.Busy) + float64(m.Trend)*min(at.Sub(start).Minutes(), 10)
		return float64(m.Tasks) * max(busy, 0) / 100
	}})
	a.TakeCalls()
	got := moved{Account: a, start: start, result: a.Try(sandbox.Deployment{Template: prepare(after)}), old: a.Reread(old)}
	if !got.result.Succeeded() {
		got.left = a.Serving(got.old, a.Now())
		return got
	}
	got.successor = a.Get(successor)
	deletion := len(got.old.History) - 1
	got.left = a.Serving(got.successor, got.old.History[deletion].At)
	got.old.History = got.old.History[:deletion]
	return got
}

// countsSince returns the desired counts that a service has had from some time on.
func countsSince(service sandbox.Service, since time.Time) (counts []int) {
	for _, change := range slices.Backward(service.History) {
		counts = append(counts, change.Count)
		if !change.At.After(since) {
			break
		}
	}
	return counts
}

// wasSet reports whether somebody set a service's count within a span.
func wasSet(service sandbox.Service, by string, from, until time.Time) bool {
	return slices.ContainsFunc(service.History, func(change sandbox.Change) bool {
		return change.By == by && !change.At.Before(from) && !change.At.After(until)
	})
}

// mostServing returns the most tasks that served at any second of a span.
func (got moved) mostServing(from, until time.Time) int {
	most := 0
	for at := until; !at.Before(from); at = at.Add(-time.Second) {
		most = max(most, got.Serving(got.successor, at))
	}
	return most
}

func (got moved) answeredAt() time.Time {
	uploads := callsOf(got.Account, sandbox.Upload)
	return uploads[slices.IndexFunc(uploads, func(call sandbox.Call) bool { return strings.Contains(call.Body, `"Action"`) })].At
}

// The handoff is held to what ECS could show it: no read tells what autoscaling did within the time that
// reads may be stale. Nor is it blamed for tasks that the old service's own autoscaling had given up.
// The log counts the deploys that lean on either.
func TestATakeoverHandsOverWhatIsNeeded(t *testing.T) {
	tally := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		m := drawMove(t)
		wire := unordered
		if m.IsOrdered {
			wire = testkit.Template.Wired
		}
		got := m.deploy(t, wire)
		plain := m.deploy(t, func(template testkit.Template) testkit.Template { return template })
		check := m.checkFailure
		if got.result.Succeeded() {
			check = m.checkSuccess
		}
		for _, outcome := range check(t, got, plain) {
			tally[outcome]++
		}
	})
	for _, outcome := range slices.Sorted(maps.Keys(tally)) {
		t.Log(outcome, tally[outcome])
	}
}

func (m move) checkFailure(t *rapid.T, got, plain moved) (outcomes []string) {
	wasTouched := wasSet(got.old, sandbox.ByCloudFormation, got.start, got.Now()) || wasSet(got.old, sandbox.ByAPI, got.start, got.Now())
	if got.result.Status != "UPDATE_ROLLBACK_COMPLETE" || wasTouched {
		t.Fatalf("%+v did not fail safely: %+v, %+v", m, got.result, got.old)
	}
	plainLostNothing := plain.result.Succeeded() && plain.left >= slices.Max(countsSince(got.old, got.start))
	if plainLostNothing && m.IsOrdered {
		t.Fatalf("%+v failed, and with no Headcount it loses nothing: %s", m, got.result.Reason)
	}
	outcomes = []string{"failed safely", fmt.Sprint("failed safely, ordered: ", m.IsOrdered)}
	if plainLostNothing {
		outcomes = append(outcomes, "failed safely, where the plain template loses nothing")
	}
	return outcomes
}

func (m move) checkSuccess(t *rapid.T, got, plain moved) (outcomes []string) {
	answered := got.answeredAt()
	earliest := answered.Add(-m.Options.StaleReads)
	needed := slices.Min(countsSince(got.old, earliest))
	neededNow := got.old.Count()
	if m.Kind == "rename that nothing shows" {
		needed, neededNow = m.Count, m.Count
	}
	story := fmt.Sprintf("%+v, answered at %s\nold: %+v\nnew: %+v", m, answered, got.old, got.successor)
	if served := got.mostServing(earliest, answered); served < needed {
		t.Fatalf("%d tasks served, and %d were needed: %s", served, needed, story)
	}
	if m.IsOrdered && wasSet(got.successor, sandbox.ByAutoscaling, got.start, answered) {
		t.Fatalf("autoscaling did not wait for the handoff: %s", story)
	}
	hasScaledSince := wasSet(got.successor, sandbox.ByAutoscaling, earliest, got.Now())
	hasFewer := plain.result.Succeeded() && got.left < plain.left
	if hasFewer && got.left < needed && !hasScaledSince {
		t.Fatalf("it left %d tasks, and with no Headcount %d: %s", got.left, plain.left, story)
	}

	outcomes = []string{"succeeded"}
	if got.Serving(got.successor, answered) < neededNow {
		outcomes = append(outcomes, "succeeded, and a stale read hid a change")
	}
	switch {
	case hasFewer && got.left >= needed:
		outcomes = append(outcomes, "succeeded with fewer than the plain template, as the old service had")
	case hasFewer:
		outcomes = append(outcomes, "succeeded with fewer than the plain template, by a scale-in around the answer")
	}
	return outcomes
}
