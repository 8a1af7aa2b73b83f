package count

import "time"

const (
	// quietTime stands in for the steady state, which busy autoscaling can withhold.
	quietTime = 5 * time.Minute
	// launchTime is how long after a scale-out ECS may still be starting its tasks.
	launchTime = time.Minute
)

// Health is what ECS has said of a service's tasks. Each time is that of its latest such event, or zero.
type Health struct {
	Grace     time.Duration // in which a new task's health checks are ignored
	Steady    time.Time
	Started   time.Time
	Unhealthy time.Time
	Complaint string // the event at Unhealthy
	HasFailed bool   // ECS has given up on the deployment
}

// Quiet is how long a service must run without trouble to serve with no steady state.
func (h Health) Quiet() time.Duration { return h.Grace + quietTime }

// IsSteady reports whether ECS's last word is that all the tasks are running and healthy.
func (h Health) IsSteady() bool { return !h.Steady.Before(h.Started) && h.Steady.After(h.Unhealthy) }

// Watch is what a wait remembers of a service's tasks from one look to the next.
type Watch struct {
	Needed       int       // the tasks that must serve
	Written      time.Time // when the last write was sent, whether or not it seemed to land
	RunningSince time.Time // zero while fewer than Needed are running
	Desired      int
	Rose         time.Time // when Desired was last seen to rise
	Replaced     time.Time // when ECS last started tasks that no rise explains
}

// Saw returns the Watch after one more look. ECS omits an event that repeats an earlier one, and
// reports no task that exits, so a replacement may be the only trace of trouble.
func (w Watch) Saw(look Look, needed int) Watch {
	if look.Desired > w.Desired {
		w.Rose = look.At
	}
	w.Desired = look.Desired
	if look.Health.Started.After(w.Rose.Add(launchTime)) && !w.RunningSince.IsZero() {
		w.Replaced = look.Health.Started
	}
	// Tasks above the desired count are about to stop.
	isRunning := min(look.Running, look.Desired) >= needed
	switch {
	case !isRunning:
		w.RunningSince = time.Time{}
	case w.RunningSince.IsZero(), needed > w.Needed:
		w.RunningSince = look.At
	}
	w.Needed = needed
	return w
}

// Serves reports whether the needed tasks are running and healthy.
func (w Watch) Serves(look Look) bool {
	if w.RunningSince.IsZero() {
		return false
	}
	h := look.Health
	if h.IsSteady() && h.Steady.After(w.Written) {
		return true
	}
	// An unhealthy task is replaced, and its successor has a grace period of its own.
	isLongAgo := func(t time.Time) bool { return look.At.Sub(t) >= h.Quiet() }
	return isLongAgo(w.RunningSince) && isLongAgo(h.Unhealthy) && isLongAgo(w.Replaced)
}
