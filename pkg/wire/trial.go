package wire

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/schema"
)

// trialRequestID is as long as a real one, so that the result has its real size.
const trialRequestID = "00000000-0000-0000-0000-000000000000"

// tryMacro returns what the macro will make of a template when it is deployed.
func tryMacro(t *template.Template, options Options) (outcome, error) {
	expanded, err := afterLoops(t)
	if err != nil {
		return outcome{}, err
	}
	included, err := afterIncludes(expanded.Template)
	if err != nil {
		return outcome{}, err
	}
	tried, err := expand(included.Template, run{requestID: trialRequestID, isTrial: true})
	if err != nil {
		return outcome{}, fmt.Errorf("the macro would fail: %w", err)
	}
	tried.notes = slices.Concat(expanded.notes, included.notes, tried.notes, lostOptions(included.Template, tried, options))
	return tried, nil
}

// lostOptions warns of each option that would change what the macro does, since the macro never gets it.
func lostOptions(t *template.Template, tried outcome, options Options) []Note {
	var notes []Note
	warnIfItMatters := func(option Options, setting string) {
		other, err := wire(t, run{Options: option, requestID: trialRequestID})
		if err != nil || !tree.Equal(other.Root, tried.Root) {
			message := "the macro wires it, and does not get this command's options; put " + setting + " in the template's Metadata.Headcount"
			notes = append(notes, Note{Service: wholeTemplate, Message: message, Warning: true})
		}
	}
	if options.Wiring != "" {
		warnIfItMatters(Options{Wiring: options.Wiring}, "Wiring: "+options.Wiring)
	}
	if options.OnReplacement != "" {
		warnIfItMatters(Options{OnReplacement: options.OnReplacement}, "OnReplacement: "+options.OnReplacement)
	}
	return notes
}

// afterLoops expands the template's loops, if CloudFormation does so before it calls the macro.
// Where they cannot be expanded here, they are left out.
func afterLoops(t *template.Template) (outcome, error) {
	earlier := t.Transforms()[:slices.Index(t.Transforms(), template.HeadcountTransform)]
	if t.Loops == nil || !slices.Contains(earlier, template.LanguageTransform) {
		return outcome{Template: t}, nil
	}
	expanded, cause := expandWithSamples(t)
	if cause == nil {
		return outcome{Template: expanded}, nil
	}
	var notes []Note
	root := t.Root
	for _, loop := range t.Loops {
		root = root.WithAt([]string{"Resources", loop.ID}, nil)
		if holdsService(loop) {
			notes = append(notes, Note{Service: loop.ID, Message: "not checked: " + cause.Error(), Warning: true})
		}
	}
	rest, err := template.New(root)
	return outcome{Template: rest, notes: notes}, err
}

// expandWithSamples gives each parameter that has no default one item to loop over.
func expandWithSamples(t *template.Template) (*template.Template, error) {
	samples := map[string]string{}
	for _, p := range t.Parameters() {
		if p.Node.Get("Default") == nil {
			samples[p.Name] = cmp.Or(p.Node.Get("AllowedValues").Item(0).Text(), "Sample")
		}
	}
	binding, err := t.Bind(template.Arguments{Given: template.Texts(samples)})
	if err != nil {
		return nil, err
	}
	return template.NewScope(t, binding.Values, noStack{}).ExpandLoops()
}

// afterIncludes leaves each Fn::Transform out of a service's properties. CloudFormation has
// replaced it by the time that it calls the macro.
func afterIncludes(t *template.Template) (outcome, error) {
	var notes []Note
	root := t.Root
	for _, service := range t.OfType(template.ServiceType) {
		if service.Properties.Get("Fn::Transform") != nil {
			root = root.WithAt([]string{"Resources", service.ID, "Properties", "Fn::Transform"}, nil)
			notes = append(notes, Note{Service: service.ID, Message: "what Fn::Transform adds to its properties is not checked", Warning: true})
		}
	}
	rest, err := template.New(root)
	return outcome{Template: rest, notes: notes}, err
}

// noStack is the world of a template that is not deployed.
type noStack struct{}

func (noStack) Lookup(name, _ string) *tree.Node { return template.Doubtful.Value("%s", name) }
func (noStack) Import(name string) *tree.Node    { return template.Doubtful.Value("%s", name) }

// fulfils reports whether the macro has wired each service that the options name.
func (o outcome) fulfils(options Options) bool {
	var wired []string
	for _, custom := range o.OfType(schema.AttributeType, schema.HandoffType) {
		wired = append(wired, schema.ServiceOf(custom))
	}
	isLeftOut := func(id string) bool { return o.Resource(id) != nil && !slices.Contains(wired, id) }
	return !slices.ContainsFunc(options.Services, isLeftOut)
}
