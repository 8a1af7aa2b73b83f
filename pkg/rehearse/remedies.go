package rehearse

import "github.com/headcount/headcount/pkg/wire/advice"

// This file chooses among plan's remedies, which package advice words.

// advise returns what the conclusion says of a service beyond its verdict.
func (s *subject) advise(results Results) []sentence {
	var said []sentence
	if s.misaimed != nil {
		said = append(said, sentence{"The scalable target of ", " fails in the model, and is assumed to work on AWS."})
	}
	if s.refusal != nil {
		said = append(said, sentence{"The macro refuses the template of ", ": " + s.refusal.Error() + "."})
	}
	if s.offTarget != nil {
		return append(said, sentence{"To see what Headcount does for ", ", turn autoscaling on with --parameter-overrides."})
	}
	where := ""
	if s.stack.parent != nil && !s.written.IsMadeByCDK() {
		where = " in the nested stack's own template"
	}
	for _, remedy := range s.remedies(results.Column(AsWritten), results.Column(WithHeadcount)) {
		said = append(said, sentence{"To protect ", where + ", " + remedy + "."})
	}
	return said
}

// remedies says to wire the service if that helps, and to undo each of its own settings that still loses tasks.
func (s *subject) remedies(asWritten, withHeadcount Results) []string {
	isHarmed := s.bounds != nil && asWritten.has(isHarm)
	canBeWired := s.refusal == nil && s.written.CanBeWired() && !withHeadcount.has(isFailure)
	switch {
	case !isHarmed:
		return nil
	case !canBeWired && asWritten.has(isLossInUpdate):
		return []string{s.written.LeaveCountOut()}
	case !canBeWired:
		return nil
	case s.written.LeftAlone() == advice.OptedOut:
		return []string{s.written.Wire(advice.Edit{})}
	}

	var remedies []string
	isCured := func(r Result) bool { return isHarm(r) && !isHarm(withHeadcount.Of(r.Step)) }
	dropsOnReplacement := withHeadcount.Of(replacement).Lost
	if dropsOnReplacement || asWritten.has(isCured) {
		remedies = append(remedies, s.written.Wire(advice.Edit{KeepLiveCount: dropsOnReplacement}))
	}
	if withHeadcount.has(isLossInUpdate) {
		remedies = append(remedies, s.written.Refresh())
	}
	if withHeadcount.Of(rename).Lost && !dropsOnReplacement {
		remedies = append(remedies, "when you rename it, "+s.written.Set(advice.Edit{Predecessor: s.id}))
	}
	return remedies
}
