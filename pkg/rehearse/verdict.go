package rehearse

import "slices"

// Verdict is what deploys do to a service as it is written.
type Verdict string

// The verdicts, as JSON has them.
const (
	Loses      Verdict = "loses"       // an update or a rollback takes tasks away
	Shrinks    Verdict = "shrinks"     // only a replacement or a rename does
	Dips       Verdict = "dips"        // it loses tasks, and gets them back
	Fails      Verdict = "fails"       // a deploy fails
	CannotTell Verdict = "cannot-tell" // the result rests on a guess
	NoRoom     Verdict = "no-room"     // its maximum keeps it from scaling out
	Keeps      Verdict = "keeps"
	NotScaled  Verdict = "not-scaled" // it has no scalable target, or that is off
)

func (s *subject) verdict(asWritten Results) Verdict {
	isScaled := s.bounds != nil
	switch {
	case s.guesses() != nil:
		return CannotTell
	case isScaled && asWritten.has(isLossInUpdate):
		return Loses
	case asWritten.has(isFailure):
		return Fails
	case !isScaled:
		return NotScaled
	case asWritten.has(isLoss):
		return Shrinks
	case asWritten.has(isDip):
		return Dips
	case !s.canGrow:
		return NoRoom
	}
	return Keeps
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
