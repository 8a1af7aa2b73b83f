package count

import (
	"cmp"
	"fmt"
)

// Policy is a value of OnReplacement.
type Policy string

// The values of OnReplacement.
const (
	Minimum Policy = "Minimum"
	Live    Policy = "Live"
	Initial Policy = "Initial"
)

// EditPolicy is a value of OnCountEdit, or "" where none is stated.
type EditPolicy string

// The values of OnCountEdit.
const (
	Keep  EditPolicy = "Keep"
	Apply EditPolicy = "Apply"
)

// Settings is what the user asks of the rules. A nil count is absent, which is not 0.
type Settings struct {
	Initial       *int
	Minimum       *int
	Maximum       *int
	OnReplacement Policy
	OnCountEdit   EditPolicy
}

// choice is a count, and where it comes from.
type choice struct {
	count  int
	source string
}

func (c choice) decision(action Action, situation string) Decision {
	return Decision{action, c.count, fmt.Sprintf("%s, so it gets %d (%s).", situation, c.count, c.source)}
}

// atLeast returns the floor instead, if there is one and it is higher.
func (c choice) atLeast(floor *int, source string) choice {
	if floor != nil && *floor > c.count {
		return choice{*floor, source}
	}
	return c
}

// atMost returns the ceiling instead, if there is one and it is lower.
func (c choice) atMost(ceiling *int, source string) choice {
	if ceiling != nil && *ceiling < c.count {
		return choice{*ceiling, source}
	}
	return c
}

// TemplateCount is the count that the template would give the service without Headcount.
func (s Settings) TemplateCount() int { return s.initial().count }

func (s Settings) initial() choice {
	switch {
	case s.Initial != nil:
		return choice{*s.Initial, "InitialDesiredCount"}
	case s.Minimum != nil:
		return choice{*s.Minimum, "MinCapacity"}
	}
	return choice{0, "neither InitialDesiredCount nor MinCapacity is set"}
}

// edited keeps to the live target's range where the resource states none, as for a target in another stack.
func (s Settings) edited(f Facts) choice {
	minimum := cmp.Or(s.Minimum, f.LiveMinimum)
	maximum := cmp.Or(s.Maximum, f.LiveMaximum)
	return s.initial().atLeast(minimum, "MinCapacity").atMost(maximum, "MaxCapacity")
}

func (s Settings) replacement(old int, liveMinimum *int) choice {
	if s.OnReplacement == Initial {
		return s.initial()
	}
	c := choice{old, "the old service's count"}
	hasMinimum := liveMinimum != nil || s.Minimum != nil
	if s.OnReplacement == Minimum && hasMinimum {
		c = choice{0, "the autoscaling minimum"}
		c = c.atLeast(liveMinimum, "the autoscaling minimum")
	}
	c = c.atLeast(s.Minimum, "MinCapacity")
	c = c.atLeast(new(min(old, 1)), "the old service had tasks")
	return c.atMost(s.Maximum, "MaxCapacity")
}

// found never gives less than no search would, since a likeness may be chance.
func (s Settings) found(old int) choice {
	initial := s.initial()
	return s.replacement(old, nil).atLeast(&initial.count, initial.source)
}
