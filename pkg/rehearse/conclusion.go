package rehearse

import (
	"fmt"
	"slices"
	"strings"
)

// mostListed is how many names a sentence holds before it only counts the rest.
const mostListed = 5

// remedy is a sentence that says what to do about the services that it is given.
type remedy string

// Each remedy is the edit that one of the columns rehearses.
const (
	useHandoff   remedy = "To protect %s, use the handoff: add Transform: Headcount to the template, and\nMetadata: {Headcount: {Wiring: Handoff}} to the service."
	useAttribute remedy = "To protect %s, use the attribute: add Transform: Headcount to the template, and\nMetadata: {Headcount: {Wiring: Attribute}} to the service."
	leaveOut     remedy = "To protect %s, leave DesiredCount out."
	turnOn       remedy = "To see what Headcount does for %s, turn autoscaling on with --parameter-overrides."
	readNotes    remedy = "For %s, see the notes above."
)

// conclude says what the tables mean, and what to do next.
func conclude(subjects []*subject, services []Service, unread []string) []string {
	var losing, failing, unwired, dipping []string
	var remedies []remedy
	toRemedy := map[remedy][]string{}
	for i, service := range services {
		written := service.column(asWritten)
		switch {
		case slices.ContainsFunc(written, isLoss):
			losing = append(losing, service.Path())
		case slices.ContainsFunc(written, isProblem):
			failing = append(failing, service.Path())
		case slices.ContainsFunc(written, isDip):
			dipping = append(dipping, service.Path())
			continue
		case !subjects[i].isWired():
			unwired = append(unwired, service.Path())
			continue
		default:
			continue
		}
		r := remedyFor(subjects[i], service)
		if toRemedy[r] == nil {
			remedies = append(remedies, r)
		}
		toRemedy[r] = append(toRemedy[r], service.Path())
	}

	var sentences []string
	if losing != nil {
		sentences = append(sentences, fmt.Sprintf("As written, a deploy can take running tasks away from %s.", listed(losing)))
	}
	if failing != nil {
		sentences = append(sentences, fmt.Sprintf("As written, a deploy of %s fails.", listed(failing)))
	}
	for _, r := range remedies {
		sentences = append(sentences, fmt.Sprintf(string(r), listed(toRemedy[r])))
	}
	if sentences == nil {
		sentences = allClear(dipping, unwired)
	}
	if unread != nil {
		sentences = append(sentences, fmt.Sprintf("This says nothing of any service in %s.", listed(unread)))
	}
	return sentences
}

func allClear(dipping, unwired []string) []string {
	const next = "Next, run headcount plan to forecast a deploy of your real stack."
	switch {
	case dipping != nil:
		return []string{fmt.Sprintf("As written, no service here loses tasks for good. %s can dip, which the handoff avoids.", listed(dipping)), next}
	case unwired != nil:
		return []string{
			"As written, no running service here loses tasks.",
			fmt.Sprintf("If %s must also start at full size when created or replaced, use the handoff.", listed(unwired)),
		}
	}
	return []string{"As written, no running service here loses tasks.", next}
}

func remedyFor(s *subject, service Service) remedy {
	isSafe := func(column int) bool {
		cells := service.column(column)
		return !slices.ContainsFunc(cells, isLoss) && !slices.ContainsFunc(cells, isProblem)
	}
	macroServes := s.refusal == nil
	switch {
	case s.offTarget != nil:
		return turnOn
	case macroServes && isSafe(byHandoff):
		return useHandoff
	case macroServes && isSafe(byAttribute):
		return useAttribute
	case !s.isWired() && isSafe(countLeftOut):
		return leaveOut
	}
	return readNotes
}

func (s Service) column(index int) []Cell {
	var cells []Cell
	for _, row := range s.Cells {
		cells = append(cells, row[index])
	}
	return cells
}

func isLoss(c Cell) bool    { return c.Lost }
func isProblem(c Cell) bool { return c.Problem != "" }
func isDip(c Cell) bool     { return c.Dip > 0 }

// listed joins names for a sentence.
func listed(names []string) string {
	if len(names) > mostListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostListed-1], ", "), len(names)-mostListed+1)
	}
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
