package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// trialRequestID is as long as a real one, so that the result has its real size.
const trialRequestID = "00000000-0000-0000-0000-000000000000"

// tryMacro returns what the macro will make of a template when it is deployed.
func tryMacro(t *template.Template) (outcome, error) {
	seen, err := asMacroSees(t)
	if err != nil {
		return outcome{}, err
	}
	tried, err := expand(seen.Template, trialRequestID)
	if err != nil {
		return outcome{}, fmt.Errorf("the macro would fail: %w", err)
	}
	for i, note := range tried.notes {
		if _, how, isWired := strings.Cut(note.Message, wiredBy); isWired {
			tried.notes[i].Message = "the macro will wire it by " + how
		}
	}
	tried.notes = append(seen.notes, tried.notes...)
	return tried, nil
}

// asMacroSees expands the template's loops, if CloudFormation does so before it calls the macro.
func asMacroSees(t *template.Template) (outcome, error) {
	earlier := t.Transforms()[:slices.Index(t.Transforms(), template.HeadcountTransform)]
	if t.Loops == nil || !slices.Contains(earlier, template.LanguageTransform) {
		return outcome{Template: t}, nil
	}
	expanded, err := template.NewScope(t, sampleParameters(t), noStack{}).ExpandLoops()
	if err == nil {
		return outcome{Template: expanded}, nil
	}
	var notes []Note
	resources := t.Root.Get("Resources")
	for _, loop := range t.Loops {
		resources = resources.With(loop.ID, nil)
		if holdsService(loop) {
			notes = append(notes, Note{Service: loop.ID, Message: "not checked: " + err.Error(), Warning: true})
		}
	}
	rest, err := template.New(t.Root.With("Resources", resources))
	return outcome{Template: rest, notes: notes}, err
}

// sampleParameters gives each parameter its default, or else one item to loop over.
func sampleParameters(t *template.Template) map[string]*tree.Node {
	values := map[string]*tree.Node{}
	for _, p := range t.Parameters() {
		text := "Sample"
		if byDefault := p.Node.Get("Default"); byDefault != nil && !p.FromStore() {
			text = strings.Join(byDefault.Texts(), ",")
		}
		values[p.Name] = p.Value(text)
	}
	return values
}

// noStack is the world of a template that is not deployed.
type noStack struct{}

func (noStack) Lookup(name, _ string) *tree.Node { return template.Doubtful.Value("%s", name) }
func (noStack) Import(name string) *tree.Node    { return template.Doubtful.Value("%s", name) }

// fulfils reports whether the macro has wired each service that the options name.
func (o outcome) fulfils(options Options) bool {
	var wired []string
	for _, helper := range o.OfType(wiring.AttributeType, wiring.HandoffType) {
		wired = append(wired, wiring.ServiceOf(helper))
	}
	isLeftOut := func(id string) bool { return o.Resource(id) != nil && !slices.Contains(wired, id) }
	return !slices.ContainsFunc(options.Services, isLeftOut)
}
