package rehearsal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/report"
)

// mostListed is how many names a sentence holds before it only counts the rest.
const mostListed = 5

const nextStep = "Next, run headcount plan to forecast a deploy of your real stack."

// verdicts has the worst first.
var verdicts = []struct {
	Verdict
	Sentence
}{
	{Loses, Sentence{"As written, a deploy can take running tasks away from ", "."}},
	{Shrinks, Sentence{"As written, a replacement or a rename would shrink ", "."}},
	{Fails, Sentence{"As written, a deploy of ", " fails."}},
	{Dips, Sentence{"As written, a deploy can take tasks away from ", " for a moment."}},
	{NoRoom, Sentence{"With these parameters, MaxCapacity leaves ", " no room to scale out, so no loss can show."}},
	{Keeps, Sentence{"As written, none of these deploys takes tasks away from ", "."}},
}

// Conclude says what the tables mean, and what to do next. It names each service that it speaks
// for, so that good news is never taken to cover the others. unseen names what was not rehearsed.
func Conclude(services []Assessment, unseen []string) []string {
	var sentences []string
	if len(services) > 1 {
		sentences = append(sentences, tally(services))
	}
	names := map[Verdict][]string{}
	for _, s := range services {
		names[s.Verdict] = append(names[s.Verdict], s.Name)
	}
	for _, v := range verdicts {
		if names[v.Verdict] != nil {
			sentences = append(sentences, v.about(names[v.Verdict]))
		}
	}
	if names[CannotTell] != nil {
		sentences = append(sentences, fmt.Sprintf("Cannot tell for %s: the result rests on guesses (%s).", Listed(names[CannotTell]), Listed(guesses(services))),
			"Give real values with --parameter-overrides, or run headcount audit on the deployed stack.")
	}
	if names[NotScaled] != nil {
		sentences = append(sentences, fmt.Sprintf("Not counted as at risk: %s with no scalable target here.", report.Plural(len(names[NotScaled]), "service")),
			"If something else scales a service, its table shows what it would lose.")
	}
	sentences = append(sentences, advise(services)...)
	if unseen != nil {
		sentences = append(sentences, fmt.Sprintf("This says nothing of what was not rehearsed: %s.", Listed(unseen)))
	}
	return sentences
}

func tally(services []Assessment) string {
	var atRisk, unknown int
	for _, s := range services {
		if s.Verdict.AtRisk() {
			atRisk++
		}
		if s.Verdict == CannotTell || s.Verdict == Fails {
			unknown++
		}
	}
	text := fmt.Sprintf("At risk: %d of %d services", atRisk, len(services))
	if unknown > 0 {
		return fmt.Sprintf("%s, and perhaps %d more.", text, unknown)
	}
	return text + "."
}

func guesses(services []Assessment) []string {
	var all []string
	for _, s := range services {
		if s.Verdict == CannotTell {
			all = append(all, s.Guesses...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// advise says each piece of advice once, or else gives the next step.
func advise(services []Assessment) []string {
	var order []Advice
	names := map[Advice][]string{}
	for _, s := range services {
		for _, advice := range s.Advice {
			if names[advice] == nil {
				order = append(order, advice)
			}
			names[advice] = append(names[advice], s.Name)
		}
	}
	if order == nil {
		return []string{nextStep}
	}
	var sentences []string
	for _, advice := range order {
		sentence := advice.Sentence
		if len(names[advice]) > 1 && advice.ForSeveral != (Sentence{}) {
			sentence = advice.ForSeveral
		}
		sentences = append(sentences, sentence.about(names[advice]))
	}
	return sentences
}

// Listed joins names for a sentence.
func Listed(names []string) string {
	if len(names) > mostListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostListed-1], ", "), len(names)-mostListed+1)
	}
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
