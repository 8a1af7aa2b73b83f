package rehearse

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/rehearse/madeup"
)

// This file makes up what the user did not give, and says which of it a table rests on.

// guess makes up the account and the missing parameters, to suit the templates read so far.
func (app *application) guess(options Options) {
	var templates []*template.Template
	for _, st := range app.read {
		templates = append(templates, st.written)
	}
	app.account = madeup.Account(templates...)
	app.account.Assumptions = options.Assumptions
	app.account.MakeUpCounts = true

	app.madeUp = madeup.Parameters(app.root.written)
	// The root comes first in app.read, and has the last word.
	for _, st := range slices.Backward(app.read) {
		for _, p := range st.written.Parameters() {
			name := st.rootParameter(p.Name)
			fitting := madeup.Fitting(st.written, p)
			if app.madeUp[name] != "" && fitting != "" {
				app.madeUp[name] = fitting
			}
		}
	}
	for name := range options.Parameters {
		delete(app.madeUp, name)
	}
	app.parameters = map[string]string{}
	maps.Copy(app.parameters, app.madeUp)
	maps.Copy(app.parameters, options.Parameters)
}

// checkNumbers refuses a mistyped number, which the model would take for a count to make up.
func checkNumbers(t *template.Template, given map[string]string) error {
	for _, p := range t.Parameters() {
		text, isGiven := given[p.Name]
		if !isGiven || p.Node.Get("Type").Text() != "Number" {
			continue
		}
		if _, err := strconv.ParseFloat(text, 64); err != nil {
			return fmt.Errorf("parameter %s must be a number, not %q", p.Name, text)
		}
	}
	return nil
}

// rootParameter returns the root's parameter that is passed down unchanged as this one, or "".
func (st *stack) rootParameter(name string) string {
	if st.parent == nil {
		return name
	}
	passed, _ := template.Referent(st.given(name))
	return st.parent.rootParameter(passed)
}

// guessedParameters returns the made-up parameters, like Env=dev, that reach a service's count or range.
func (s *survey) guessedParameters(sub *subject) []string {
	cut := slicer{survey: s, parts: map[*stack]*part{}}
	resources := []place{sub.place}
	for _, id := range slices.Concat(sub.customResources, sub.related) {
		resources = append(resources, place{sub.stack, id})
	}
	if sub.target.stack != nil {
		resources = append(resources, sub.target)
	}
	for _, p := range resources {
		r := p.stack.template.Resource(p.id)
		cut.needCondition(p.stack, r.Condition)
		cut.needAll(p.stack, r.Node.Get("Metadata", "Headcount"))
		for _, key := range []string{"DesiredCount", initialCount, "MinCapacity", "MaxCapacity"} {
			cut.needAll(p.stack, r.Properties.Get(key))
		}
	}
	var guessed []string
	for _, parameter := range cut.part(s.app.root).parameters {
		value, isMadeUp := s.app.madeUp[parameter.Key]
		// Its own name is no value: a count that takes it is made up again, and listed as such.
		if isMadeUp && value != parameter.Key {
			guessed = append(guessed, parameter.Key+"="+value)
		}
	}
	return guessed
}

// guessedCounts returns the service's counts and bounds that the model made up, like Web.DesiredCount.
func (s *survey) guessedCounts(sub *subject) []string {
	var guessed []string
	for _, name := range s.madeUp {
		resourcePath, _, _ := strings.Cut(name, ".")
		st, id := s.app.find(resourcePath)
		owner := place{st, id}
		isCustomResource := st == sub.stack && s.serves(owner, sub)
		if owner == sub.place || owner == sub.target || isCustomResource {
			guessed = append(guessed, name)
		}
	}
	return guessed
}

// serves reports whether a resource is the service's Headcount resource. It reads what was deployed, since the macro may have added it.
func (s *survey) serves(custom place, sub *subject) bool {
	deployed, _ := s.aws.Resource(stackName, custom.path())
	properties, err := tree.Parse(deployed.Properties)
	if err != nil {
		return false // it was not deployed
	}
	service, _ := s.aws.Resource(stackName, sub.path())
	return properties.Root.Get("ServiceLogicalId").Text() == sub.id || properties.Root.Get("ServiceArn").Text() == service.PhysicalID
}
