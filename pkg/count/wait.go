package count

import "time"

const (
	// StaleReads is how long after a write ECS may still describe a service as it was before.
	StaleReads = 30 * time.Second
	// MostRaises ends a contest with autoscaling, and the pursuit of a predecessor that keeps growing.
	MostRaises = 10
)

// Wait is a handoff's work on its service: it raises the count, and holds it there until the tasks serve.
// Autoscaling works from the running count, so it lowers a service that is idle or half started.
type Wait struct {
	Settings Settings
	Facts    HandoffFacts
	Goal     Decision // the count to raise the service to

	Raises     int       // that ECS has confirmed
	Raised     time.Time // when it confirmed the last
	CatchUps   int
	WasLowered bool
	Watch      Watch
}

// Look is what ECS shows at one time.
type Look struct {
	At          time.Time
	Desired     int
	Running     int
	Health      Health
	Predecessor *int // its desired count, if there is one and it is still active
}

// Verdict is what to do after a Look.
type Verdict int

// The verdicts.
const (
	LookAgain Verdict = iota
	Raise             // write the Goal, and then look again
	Succeed
	GiveUp // it has been raised as often as it may be
)

// Judge is the rule table of the wait: the first row that fits.
func (w *Wait) Judge(look Look) Verdict {
	w.Watch = w.Watch.Saw(look, w.needed(look))
	hasFallen := w.Raises > 0 && look.Desired < w.Watch.Needed && !w.mayBeStale(look)
	w.WasLowered = w.WasLowered || hasFallen
	if w.Watch.Serves(look) {
		w.catchUp(look)
	}
	switch {
	case w.Raises == 0 && look.Desired < w.Goal.Count:
		return Raise
	case w.Watch.Serves(look):
		return Succeed
	case look.Desired >= w.Watch.Needed:
		return LookAgain
	case w.mayBeStale(look):
		return LookAgain
	case w.Raises < MostRaises:
		return Raise
	}
	return GiveUp
}

// Confirm notes that ECS has taken a raise.
func (w *Wait) Confirm(at time.Time) {
	w.Raises++
	w.Raised = at
}

// mayBeStale reports whether a look may show the count from before the last raise.
func (w *Wait) mayBeStale(look Look) bool { return look.At.Sub(w.Raised) < StaleReads }

// needed is the Goal, unless less will do.
func (w *Wait) needed(look Look) int {
	needed := w.Goal.Count
	if w.Settings.Maximum != nil {
		needed = min(needed, *w.Settings.Maximum)
	}
	// The predecessor may be one of several, or alike by chance, so the template's own count is always waited for.
	if look.Predecessor != nil {
		needed = min(needed, max(*look.Predecessor, w.Settings.TemplateCount()))
	}

	// Where the deploy deletes no service, autoscaling may have the last word, as it has with a
	// count in the template. A count of 0 would show nothing about whether tasks can start.
	givesWay := w.Raises >= MostRaises && !w.Facts.MayReplace && look.Desired > 0
	if givesWay {
		return min(needed, look.Desired)
	}
	return needed
}

// catchUp decides again, since the predecessor may have scaled out while the new tasks started.
// Each time it aims further ahead, or else it would trail a predecessor that keeps growing.
func (w *Wait) catchUp(look Look) {
	if look.Predecessor == nil || *look.Predecessor <= w.Goal.Count {
		return
	}
	growth := *look.Predecessor - w.Goal.Count
	facts := w.Facts
	facts.Predecessor = new(*look.Predecessor + w.CatchUps*growth)
	now := decideRaise(w.Settings, facts)
	if now.Count > w.Goal.Count {
		w.Goal = now
		w.CatchUps++
		w.Watch = w.Watch.Saw(look, w.needed(look))
	}
}
