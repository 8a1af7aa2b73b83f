package rehearse

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/internal/rehearsal"
)

// outcome is a service with its table.
type outcome struct {
	*subject
	cells [][]Cell
}

func (o outcome) assess() rehearsal.Assessment {
	return rehearsal.Assessment{
		Name:          o.name(),
		ConstructPath: o.constructPath(),
		Range:         o.bounds,
		Verdict:       o.verdict(),
		Guesses:       o.guesses(),
		AsWritten:     o.worst(asWritten),
		Recommended:   o.worst(asRecommended),
		Settings:      recommendedSettings(o.mayStartAtZero),
		Advice:        o.advice(),
	}
}

func (o outcome) verdict() rehearsal.Verdict {
	isScaled := o.bounds != nil
	switch {
	case o.guesses() != nil:
		return rehearsal.CannotTell
	case isScaled && o.shows(asWritten, isLoss):
		return rehearsal.Loses
	case o.shows(asWritten, isProblem):
		return rehearsal.Fails
	case !isScaled:
		return rehearsal.NotScaled
	case o.shows(asWritten, isShrunk):
		return rehearsal.Shrinks
	case o.shows(asWritten, isDip):
		return rehearsal.Dips
	case !o.canGrow:
		return rehearsal.NoRoom
	}
	return rehearsal.Keeps
}

// guesses returns what the verdict would rest on. No count matters where nothing can scale the service.
func (s *subject) guesses() []string {
	if s.bounds != nil {
		return s.madeUp
	}
	var guesses []string
	if s.offTarget != nil {
		guesses = slices.Clone(s.madeUp)
	}
	for _, target := range s.strayTargets {
		guesses = append(guesses, "which service "+target+" scales")
	}
	return guesses
}

// worst describes the cell of a column that has the fewest tasks. A lasting loss counts before a failure, and that before a dip.
func (o outcome) worst(column int) string {
	for _, is := range []func(Cell) bool{isMarked, isProblem, isDip} {
		worstRow := -1
		for row, cells := range o.cells {
			isWorse := worstRow < 0 || cells[column].Lowest < o.cells[worstRow][column].Lowest
			if is(cells[column]) && isWorse {
				worstRow = row
			}
		}
		if worstRow >= 0 {
			return fmt.Sprintf("%s (%s)", o.describe(o.cells[worstRow][column]), steps[worstRow].name)
		}
	}
	return "no loss"
}

func (o outcome) describe(c Cell) string {
	switch {
	case isProblem(c):
		return "fails"
	case isDip(c):
		return fmt.Sprintf("%d to %d for %s", c.Count, c.Lowest, seconds(c.Dip))
	}
	return fmt.Sprintf("%d to %d", o.peak, c.Lowest)
}

func (o outcome) shows(column int, is func(Cell) bool) bool {
	return slices.ContainsFunc(o.cells, func(row []Cell) bool { return is(row[column]) })
}

func isLoss(c Cell) bool    { return c.Lost }
func isShrunk(c Cell) bool  { return c.Shrunk }
func isMarked(c Cell) bool  { return c.Lost || c.Shrunk }
func isProblem(c Cell) bool { return c.Problem != "" }
func isDip(c Cell) bool     { return c.Dip > 0 }
