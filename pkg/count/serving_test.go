package count_test

import (
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/count"
)

func at(minute int) time.Time { return time.Unix(int64(60*minute), 0) }

func TestWhatALookTellsOfTheTasks(t *testing.T) {
	type look struct{ desired, running, needed, started int }
	for name, c := range map[string]struct {
		atMinute func(minute int) look
		want     bool
	}{
		"nothing happens":                   {func(int) look { return look{50, 50, 50, 10} }, true},
		"tasks are replaced":                {func(m int) look { return look{50, 50, 50, m} }, false},
		"tasks are added by scale-outs":     {func(m int) look { return look{50 + m, 50, 50, m} }, true},
		"one task is missing":               {func(int) look { return look{50, 49, 50, 10} }, false},
		"the tasks are about to stop":       {func(int) look { return look{49, 50, 50, 10} }, false},
		"the tasks were started late":       {func(m int) look { return look{50, min(50, 35+m), 50, min(m, 15)} }, true},
		"more tasks have come to be needed": {func(m int) look { return look{60, 60, 50 + m/19, 10} }, false},
		"fewer tasks are needed":            {func(m int) look { return look{60, 60, 50 - m/19, 10} }, true},
	} {
		var watch count.Watch
		var last count.Look
		for minute := 10; minute <= 20; minute++ {
			seen := c.atMinute(minute)
			last = count.Look{At: at(minute), Desired: seen.desired, Running: seen.running, Health: count.Health{Started: at(seen.started)}}
			watch = watch.Saw(last, seen.needed)
		}
		if got := watch.Serves(last); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestServes(t *testing.T) {
	watch := count.Watch{Written: at(10), RunningSince: at(11)}
	for name, c := range map[string]struct {
		health count.Health
		now    int
		want   bool
	}{
		"steady since the raise":           {count.Health{Started: at(10), Steady: at(12)}, 12, true},
		"steady only before it":            {count.Health{Steady: at(9)}, 12, false},
		"steady, then more tasks started":  {count.Health{Steady: at(11), Started: at(12)}, 12, false},
		"steady, then unhealthy":           {count.Health{Steady: at(11), Unhealthy: at(12)}, 12, false},
		"quiet for four minutes":           {count.Health{}, 15, false},
		"quiet for five minutes":           {count.Health{}, 16, true},
		"quiet, but in the grace period":   {count.Health{Grace: time.Minute}, 16, false},
		"quiet since a task was replaced":  {count.Health{Grace: 10 * time.Minute, Unhealthy: at(21)}, 30, false},
		"quiet past its successor's grace": {count.Health{Grace: 10 * time.Minute, Unhealthy: at(21)}, 36, true},
	} {
		if got := watch.Serves(count.Look{At: at(c.now), Health: c.health}); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
