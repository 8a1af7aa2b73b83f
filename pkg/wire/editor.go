package wire

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/match"
)

// editor collects changes to a template.
type editor struct {
	*template.Template
	allTargets      []match.Target
	customResources map[string][]*template.Resource // the attributes and handoffs, by the service that they name
	handoffs        map[string]string               // the logical id of each that is written, by service
	changed         map[string]*tree.Node           // by logical id; nil for a resource that goes
	added           map[string]tree.Field           // by the service that it follows
	declared        []declaration                   // to be added
	released        []declaration                   // to be removed, unless something still uses them
	notes           []Note
}

// declaration is a parameter or a condition that the wiring needs.
type declaration struct {
	section    string
	name       string
	definition *tree.Node
}

func newEditor(t *template.Template) (*editor, error) {
	e := &editor{
		Template:        t,
		allTargets:      match.Targets(t),
		handoffs:        map[string]string{},
		customResources: map[string][]*template.Resource{},
		changed:         map[string]*tree.Node{},
		added:           map[string]tree.Field{},
	}
	for _, custom := range t.OfType(schema.AttributeType, schema.HandoffType) {
		id := schema.ServiceOf(custom)
		if id != "" && e.holderOf(id) == nil && t.Loops == nil {
			return nil, custom.Node.Errorf("%s names the service %s, which this template lacks; if it was renamed, put the new logical id here, and if it was deleted, delete %[1]s too", custom.ID, id)
		}
		if id == "" {
			id = e.soleUserOf(custom)
		}
		e.customResources[id] = append(e.customResources[id], custom)
	}
	return e, nil
}

// soleUserOf returns the one service that takes its count from a custom resource, or "".
func (e *editor) soleUserOf(custom *template.Resource) string {
	var users []string
	for _, service := range e.OfType(template.ServiceType) {
		if refersTo(service.Properties.Get("DesiredCount"), custom.ID) {
			users = append(users, service.ID)
		}
	}
	if len(users) != 1 {
		return ""
	}
	return users[0]
}

// holderOf returns the parameter or resource that has a name, or nil. The two share their names.
func (e *editor) holderOf(name string) *tree.Node {
	if r := e.Resource(name); r != nil {
		return r.Node
	}
	return e.Root.Get("Parameters", name)
}

func (e *editor) note(service, message string) {
	e.notes = append(e.notes, Note{Service: service, Message: message})
}

func (e *editor) warn(service, message string) {
	e.notes = append(e.notes, Note{Service: service, Message: message, Warning: true})
}

// setCount gives a service its DesiredCount, or none, and takes InitialDesiredCount out.
func (e *editor) setCount(service *template.Resource, desired *tree.Node) {
	properties := service.Properties.With("DesiredCount", desired).With(initialCount, nil)
	if len(properties.Fields()) > 0 {
		e.changed[service.ID] = service.Node.With("Properties", properties)
	} else if len(service.Properties.Fields()) > 0 {
		e.changed[service.ID] = service.Node.With("Properties", nil)
	}
}

// ownCount returns the service's DesiredCount without the branches that an attribute gives.
func (e *editor) ownCount(service *template.Resource) *tree.Node {
	return mapBranches(service.Properties.Get("DesiredCount"), func(branch *tree.Node) *tree.Node {
		name, _ := template.Referent(branch)
		if slices.Contains(e.customResources[service.ID], e.Resource(name)) {
			return nil
		}
		return branch
	})
}

func (e *editor) removeCustomResource(service, custom *template.Resource) {
	e.changed[custom.ID] = nil
	e.releaseCondition(service, custom)
}

// finish applies the changes, and checks that they break no reference and make no cycle.
func (e *editor) finish() (outcome, error) {
	root := e.Root.With("Resources", e.resources())
	for _, d := range e.declared {
		root = declare(root, d)
	}
	for _, d := range e.released {
		root = removeIfUnused(root, d)
	}
	result, err := template.New(root)
	if err != nil {
		return outcome{}, err
	}
	result, err = e.orderTargets(result)
	if err != nil {
		return outcome{}, err
	}
	if err := e.checkReferences(result); err != nil {
		return outcome{}, err
	}
	if err := e.checkCycles(result); err != nil {
		return outcome{}, err
	}
	return outcome{Template: result, notes: e.notes}, nil
}

func (e *editor) resources() *tree.Node {
	var resources []tree.Field
	for _, f := range e.Root.Get("Resources").Fields() {
		if node, isChanged := e.changed[f.Key]; isChanged {
			f.Value = node
		}
		resources = append(resources, f, e.added[f.Key])
	}
	return tree.NewMap(resources...)
}

func (e *editor) checkReferences(result *template.Template) error {
	outputs := e.Root.Get("Outputs")
	users := append(slices.Clip(result.Resources), &template.Resource{ID: "Outputs", Node: outputs, Properties: outputs})
	for _, user := range users {
		for _, name := range user.Needs() {
			if e.Resource(name) != nil && result.Resource(name) == nil {
				return user.Node.Errorf("%s refers to %s, which is being removed; remove that reference first", user.ID, name)
			}
		}
	}
	return nil
}

func (e *editor) checkCycles(result *template.Template) error {
	_, cycle := result.Waves()
	if cycle == nil {
		return nil
	}
	if _, earlierCycle := e.Waves(); earlierCycle != nil {
		return nil // not the wiring's doing
	}
	return fmt.Errorf("the wiring would make a %w; give Headcount's settings values that do not depend on the service", cycle)
}

// declare adds to a section. A new section goes where readers expect it, before those that use it.
func declare(root *tree.Node, d declaration) *tree.Node {
	section := root.Get(d.section).With(d.name, d.definition)
	return withBefore(root, tree.Field{Key: d.section, Value: section}, "Rules", "Mappings", "Conditions", "Resources")
}

func removeIfUnused(root *tree.Node, d declaration) *tree.Node {
	if root.Get(d.section, d.name) == nil {
		return root
	}
	section := root.Get(d.section).With(d.name, nil)
	if len(section.Fields()) == 0 {
		section = nil
	}
	without := root.With(d.section, section)
	if mentions(without, d.name) {
		return root
	}
	return without
}

// withBefore sets a field of a map. A new one goes before the first of the given keys, or else last.
func withBefore(n *tree.Node, field tree.Field, keys ...string) *tree.Node {
	i := slices.IndexFunc(n.Fields(), func(f tree.Field) bool { return slices.Contains(keys, f.Key) })
	if i < 0 || n.Get(field.Key) != nil {
		return n.With(field.Key, field.Value)
	}
	return tree.NewMap(slices.Insert(slices.Clone(n.Fields()), i, field)...)
}

func refersTo(n *tree.Node, name string) bool {
	return slices.Contains(template.References(n), name)
}

// mentions is refersTo, and also finds the name of a condition, or of a parameter in the console's groups.
func mentions(n *tree.Node, name string) bool {
	return refersTo(n, name) || n.Contains(func(inner *tree.Node) bool { return inner.Text() == name })
}
