package rehearse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/report"
)

// mostListed is how many names a sentence holds before it only counts the rest.
const mostListed = 5

const nextStep = "Next, run headcount plan to forecast a deploy of your real stack."

// sentence is the text around the names of some services. It is said once, of all that have it.
type sentence struct{ before, after string }

func (s sentence) about(names []string) string { return s.before + listed(names) + s.after }

// verdicts has the worst first.
var verdicts = []struct {
	Verdict
	sentence
}{
	{Loses, sentence{"As written, a deploy can take running tasks away from ", "."}},
	{Shrinks, sentence{"As written, a replacement or a rename would shrink ", "."}},
	{Fails, sentence{"As written, a deploy of ", " fails."}},
	{Dips, sentence{"As written, a deploy can take tasks away from ", " for a moment."}},
	{NoRoom, sentence{"With these parameters, MaxCapacity leaves ", " no room to scale out, so no loss can show."}},
	{Keeps, sentence{"As written, none of these deploys takes tasks away from ", "."}},
}

// conclude says what the tables mean, and what to do next. It names each service that it speaks
// for, so that good news is never taken to cover the others. unseen names what was not rehearsed.
func conclude(services []Service, unseen []string) []string {
	var sentences []string
	if len(services) > 1 {
		sentences = append(sentences, tally(services))
	}
	names := map[Verdict][]string{}
	for _, s := range services {
		names[s.Verdict] = append(names[s.Verdict], s.name)
	}
	for _, v := range verdicts {
		if names[v.Verdict] != nil {
			sentences = append(sentences, v.about(names[v.Verdict]))
		}
	}
	if names[CannotTell] != nil {
		sentences = append(sentences, fmt.Sprintf("Cannot tell for %s: the result rests on guesses (%s).", listed(names[CannotTell]), listed(guesses(services))),
			"Give real values with --parameter-overrides, or run headcount audit on the deployed stack.")
	}
	if names[NotScaled] != nil {
		sentences = append(sentences, fmt.Sprintf("Not counted as at risk: %s with no scalable target here.", report.Plural(len(names[NotScaled]), "service")),
			"If something else scales a service, its table shows what it would lose.")
	}
	sentences = append(sentences, advise(services)...)
	if unseen != nil {
		sentences = append(sentences, fmt.Sprintf("This says nothing of what was not rehearsed: %s.", listed(unseen)))
	}
	return sentences
}

func tally(services []Service) string {
	var atRisk, unknown int
	for _, s := range services {
		if s.AtRisk {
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

func guesses(services []Service) []string {
	var all []string
	for _, s := range services {
		all = append(all, s.Guesses...)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// advise says each piece of advice once, or else gives the next step.
func advise(services []Service) []string {
	var order []sentence
	names := map[sentence][]string{}
	for _, s := range services {
		for _, advice := range s.advice {
			if names[advice] == nil {
				order = append(order, advice)
			}
			names[advice] = append(names[advice], s.name)
		}
	}
	if order == nil {
		return []string{nextStep}
	}
	var sentences []string
	for _, advice := range order {
		sentences = append(sentences, advice.about(names[advice]))
	}
	return sentences
}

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
