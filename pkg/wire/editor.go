package wire

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// editor collects changes to a template's resources. A helper is a Headcount resource.
type editor struct {
	*template.Template
	helpers map[string][]*template.Resource // by the service that they name
	changed map[string]*tree.Node           // nil for a resource that goes
	added   map[string]tree.Field           // by the service that it follows
	notes   []Note
}

func newEditor(t *template.Template) (*editor, error) {
	e := &editor{Template: t, helpers: map[string][]*template.Resource{}, changed: map[string]*tree.Node{}, added: map[string]tree.Field{}}
	for _, helper := range t.OfType(wiring.AttributeType, wiring.HandoffType) {
		id := wiring.ServiceOf(helper)
		if id != "" && t.Resource(id) == nil && t.Root.Get("Parameters", id) == nil && t.Loops == nil {
			return nil, helper.Node.Errorf("%s names the service %s, which this template lacks; if it was renamed, put the new logical id here", helper.ID, id)
		}
		e.helpers[id] = append(e.helpers[id], helper)
	}
	return e, nil
}

func (e *editor) note(service, message string) { e.notes = append(e.notes, Note{service, message}) }

// setCount gives a service its DesiredCount, or none, and takes InitialDesiredCount out.
func (e *editor) setCount(service *template.Resource, desired *tree.Node) {
	properties := service.Properties.With("DesiredCount", desired).With("InitialDesiredCount", nil)
	if len(properties.Fields()) == 0 {
		if len(service.Properties.Fields()) == 0 {
			return
		}
		properties = nil
	}
	e.changed[service.ID] = service.Node.With("Properties", properties)
}

// ownCount returns the service's DesiredCount with its helpers' attribute left out.
func (e *editor) ownCount(service *template.Resource) *tree.Node {
	return mapBranches(service.Properties.Get("DesiredCount"), func(branch *tree.Node) *tree.Node {
		name, _ := template.Referent(branch)
		if slices.ContainsFunc(e.helpers[service.ID], func(helper *template.Resource) bool { return helper.ID == name }) {
			return nil
		}
		return branch
	})
}

func (e *editor) unwireService(service *template.Resource) {
	for _, helper := range e.helpers[service.ID] {
		e.changed[helper.ID] = nil
	}
	e.setCount(service, e.ownCount(service))
	e.note(service.ID, "unwired: its count is left out, so the next deploy keeps the live one")
}

// finish applies the changes, and checks that they break no reference and make no cycle.
func (e *editor) finish() (*tree.Node, error) {
	var resources []tree.Field
	for _, f := range e.Root.Get("Resources").Fields() {
		if node, isChanged := e.changed[f.Key]; isChanged {
			f.Value = node
		}
		resources = append(resources, f, e.added[f.Key])
	}
	result, err := template.New(e.Root.With("Resources", tree.NewMap(resources...)))
	if err != nil {
		return nil, err
	}
	outputs := &template.Resource{ID: "Outputs", Node: e.Root.Get("Outputs"), Properties: e.Root.Get("Outputs")}
	for _, user := range append(slices.Clip(result.Resources), outputs) {
		for _, name := range user.Needs() {
			if e.Resource(name) != nil && result.Resource(name) == nil {
				return nil, user.Node.Errorf("%s refers to %s, which is being removed; remove that reference first", user.ID, name)
			}
		}
	}
	if _, err := result.Waves(); err != nil {
		if _, before := e.Waves(); before == nil {
			return nil, fmt.Errorf("the wiring would make a %w; give Headcount's settings values that do not depend on the service", err)
		}
	}
	return result.Root, nil
}
