// Package count holds Headcount's rules: settings and facts in, a task count out.
// It does no I/O. The Lambda and `headcount plan` both decide here.
//
// Three principles settle every doubtful case. Never guess: what cannot be read is an
// error before this package is reached. Doubt keeps the live count. Writes only raise.
package count

import (
	"cmp"
	"fmt"
)

// Action is what a deploy is doing to the service.
type Action string

// The values of the Action attribute.
const (
	Create   Action = "create"
	Update   Action = "update"
	Replace  Action = "replace"
	Rollback Action = "rollback"
)

// Facts is what was observed. A nil count is absent, which is not 0.
type Facts struct {
	RollingBack bool
	Untouched   bool // the failed deploy never reached the service

	Live        *int // the desired count of the service, if it is ACTIVE
	Predecessor *int // the largest desired count among the ACTIVE services it takes over from
	Stored      *int // the count that CloudFormation last applied before this deploy
	LiveMinimum *int // of the scalable target that the service, or its predecessor, has now
	LiveMaximum *int
	OldInitial  *int // InitialDesiredCount before this update

	Found      string // the predecessor that a search found; "" for one that was named
	FoundBy    string // what the two have in common
	ReplacedBy string // the property that will certainly replace the service
	// Spare says that this deploy would leave the service alone, and that an update would do
	// harm: it would undo a release made outside the stack, or fail on a service that is gone.
	Spare bool
}

// Decision is the resource's three attributes.
type Decision struct {
	Action Action
	Count  int
	Reason string
}

// Decide is the rule table of Custom::DesiredCount: the first row that fits.
func Decide(s Settings, f Facts) Decision {
	if f.RollingBack {
		return decideRollback(s, f)
	}
	return explainIgnoredEdit(decideDeploy(s, f), s, f)
}

func decideRollback(s Settings, f Facts) Decision {
	switch {
	case f.Untouched && f.Stored != nil:
		return Decision{Rollback, *f.Stored, "The failed deploy never touched the service, so the stored count leaves it untouched."}
	case f.Live != nil:
		return Decision{Rollback, *f.Live, "The deploy is rolling back, and the service keeps its live count."}
	case f.Stored != nil:
		return Decision{Rollback, *f.Stored, "The deploy is rolling back and no service is active, so the stored count stands."}
	default:
		return s.initial().decision(Rollback, "The deploy is rolling back and no service is active")
	}
}

func decideDeploy(s Settings, f Facts) Decision {
	spared := f.Spare && f.Stored != nil
	replaced := f.Live == nil || f.ReplacedBy != ""
	switch {
	case f.Live == nil && spared:
		return Decision{Update, *f.Stored, "The service is no longer active, and any count but the stored one would make CloudFormation fail to update it."}
	case f.Live == nil && f.Predecessor == nil:
		return s.initial().decision(Create, "The service is new")
	case f.Found != "":
		return s.found(*f.Predecessor).decision(Replace, "The service takes over from "+f.Found+", which has the same "+f.FoundBy)
	case AppliesEdit(s, f) && replaced:
		return s.edited(f).decision(Replace, "The service is replaced, and its count was edited")
	case AppliesEdit(s, f):
		return s.edited(f).decision(Update, "The service's count was edited")
	case f.Live == nil:
		return s.replacement(*f.Predecessor, f.LiveMinimum).decision(Replace, "The service takes over from another")
	case f.ReplacedBy != "":
		return s.replacement(*f.Live, f.LiveMinimum).decision(Replace, "A new "+f.ReplacedBy+" replaces the service")
	case spared:
		return Decision{Update, *f.Stored, "The service runs a task definition released outside the stack, " +
			"which any count but the stored one would make CloudFormation undo."}
	default:
		return Decision{Update, *f.Live, "The service is running, and keeps its live count."}
	}
}

// Outgoing returns the count of the service that a new one takes over from, or nil if there is none.
func (f Facts) Outgoing() *int {
	if f.ReplacedBy != "" {
		return f.Live
	}
	return f.Predecessor
}

// Edited reports whether this update gives InitialDesiredCount another value.
func Edited(s Settings, f Facts) bool {
	bothGiven := s.Initial != nil && f.OldInitial != nil
	return bothGiven && *s.Initial != *f.OldInitial
}

// AppliesEdit reports whether this update sets the count on purpose. Where OnCountEdit is not
// stated, only the edit that starts a service does: the one from 0, while it runs no tasks.
func AppliesEdit(s Settings, f Facts) bool {
	if !Edited(s, f) || s.OnCountEdit == Keep {
		return false
	}
	tasks := cmp.Or(f.Predecessor, f.Live, new(0))
	startsService := *f.OldInitial == 0 && *tasks == 0
	return s.OnCountEdit == Apply || startsService
}

func explainIgnoredEdit(d Decision, s Settings, f Facts) Decision {
	if !Edited(s, f) || d.Count == *s.Initial {
		return d
	}
	edit := fmt.Sprintf(" The edit of InitialDesiredCount from %d to %d is not applied", *f.OldInitial, *s.Initial)
	switch {
	case !AppliesEdit(s, f):
		d.Reason += edit + "; set OnCountEdit to Apply for that."
	case d.Count != s.edited(f).count:
		d.Reason += edit + "."
	}
	return d
}
