package wire

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

func unwire(t *template.Template) (outcome, error) {
	t, err := writeOutMacro(t)
	if err != nil {
		return outcome{}, err
	}
	e, err := newEditor(t)
	if err != nil {
		return outcome{}, err
	}
	for _, service := range t.OfType(template.ServiceType) {
		if e.customResources[service.ID] == nil {
			e.note(service.ID, "left alone: it is not wired")
			continue
		}
		e.unwireService(service)
	}
	e.releaseRefreshParameter()
	return e.finish()
}

// writeOutMacro puts the macro's edits in the place of the macro. Merely taking it off would
// bring the counts that it replaces back into force.
func writeOutMacro(t *template.Template) (*template.Template, error) {
	if !t.UsesMacro() {
		return t, nil
	}
	if i := slices.IndexFunc(t.Loops, holdsService); i >= 0 {
		loop := t.Loops[i]
		return nil, loop.Node.Errorf("%s holds a service or its scalable target, which unwire cannot edit; take the counts out of the loop and remove the transform by hand", loop.ID)
	}
	if include := includeBeforeMacro(t); include != nil {
		return nil, include.Errorf("this Fn::Transform may hold part of a service or of its scalable target, which the macro wires and unwire cannot see; " +
			"take the count out of each autoscaled service and remove Transform: Headcount by hand")
	}
	wired, err := wire(t, run{})
	if err != nil {
		return nil, err
	}
	return template.New(wired.WithoutTransform(template.HeadcountTransform))
}

// includeBeforeMacro returns a Fn::Transform that may decide which services the macro wires, or nil.
func includeBeforeMacro(t *template.Template) *tree.Node {
	places := []*tree.Node{t.Root.Get("Resources")}
	for _, r := range t.OfType(template.ServiceType, template.TargetType, "") { // the Type may be included too
		places = append(places, r.Node, r.Properties)
	}
	for _, place := range places {
		if include := place.Get("Fn::Transform"); include != nil {
			return include
		}
	}
	return nil
}

func (e *editor) unwireService(service *template.Resource) {
	for _, custom := range e.customResources[service.ID] {
		e.removeCustomResource(service, custom)
	}
	e.setCount(service, e.ownCount(service))
	e.note(service.ID, "unwired: its count is left out, so the next deploy keeps the live one")
}
