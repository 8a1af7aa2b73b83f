// Package count holds Headcount's rules: settings and facts in, a task count out.
// It does no I/O. The Lambda and `headcount plan` both decide here.
//
// Three principles settle every doubtful case. Never guess: what cannot be read is an
// error before this package is reached. Doubt keeps the live count. Writes only raise.
package count

import "fmt"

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
	LiveMinimum *int // the minimum of the outgoing service's scalable target

	ReplacedBy     string // the property that will certainly replace the service
	OutsideRelease bool   // only Refresh changed, and another task definition is running
}

// Decision is the resource's three attributes.
type Decision struct {
	Action Action
	Count  int
	Reason string
}

// Decide is the rule table of Custom::DesiredCount: the first row that fits.
func Decide(s Settings, f Facts) Decision {
	switch {
	case f.RollingBack && f.Untouched && f.Stored != nil:
		return Decision{Rollback, *f.Stored, "The failed deploy never touched the service, so the stored count leaves it untouched."}
	case f.RollingBack && f.Live != nil:
		return Decision{Rollback, *f.Live, "The deploy is rolling back, and the service keeps its live count."}
	case f.RollingBack && f.Stored != nil:
		return Decision{Rollback, *f.Stored, "The deploy is rolling back and no service is active, so the stored count stands."}
	case f.RollingBack:
		return s.initial().decision(Rollback, "The deploy is rolling back and no service is active")
	case f.Live == nil && f.Predecessor == nil:
		return s.initial().decision(Create, "The service is new")
	case f.Live == nil:
		return s.replacement(*f.Predecessor, f.LiveMinimum).decision(Replace, "The service takes over from another")
	case f.ReplacedBy != "":
		return s.replacement(*f.Live, f.LiveMinimum).decision(Replace, "A new "+f.ReplacedBy+" replaces the service")
	case f.OutsideRelease && f.Stored != nil:
		return Decision{Update, *f.Stored, "The service runs a task definition released outside the stack, " +
			"which any count but the stored one would make CloudFormation undo."}
	default:
		return Decision{Update, *f.Live, "The service is running, and keeps its live count."}
	}
}

// choice is a count, and where it comes from.
type choice struct {
	count  int
	source string
}

func (c choice) decision(action Action, situation string) Decision {
	return Decision{action, c.count, fmt.Sprintf("%s, so it gets %d (%s).", situation, c.count, c.source)}
}

// orHigher returns the other choice if it is present and higher.
func (c choice) orHigher(count *int, source string) choice {
	if count != nil && *count > c.count {
		return choice{*count, source}
	}
	return c
}

func (s Settings) initial() choice {
	switch {
	case s.Initial != nil:
		return choice{*s.Initial, "InitialDesiredCount"}
	case s.Minimum != nil:
		return choice{*s.Minimum, "MinCapacity"}
	}
	return choice{0, "neither InitialDesiredCount nor MinCapacity is set"}
}

func (s Settings) replacement(old int, liveMinimum *int) choice {
	if s.OnReplacement == Initial {
		return s.initial()
	}
	c := choice{old, "the old service's count"}
	if s.OnReplacement == Minimum && (liveMinimum != nil || s.Minimum != nil) {
		c = choice{0, "the autoscaling minimum"}.orHigher(liveMinimum, "the autoscaling minimum")
	}
	c = c.orHigher(s.Minimum, "MinCapacity").orHigher(new(min(old, 1)), "the old service had tasks")
	if s.Maximum != nil && c.count > *s.Maximum {
		return choice{*s.Maximum, "MaxCapacity"}
	}
	return c
}
