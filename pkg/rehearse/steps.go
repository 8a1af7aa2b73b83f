package rehearse

import (
	"slices"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
	"github.com/headcount/headcount/pkg/sandbox"
)

// step is a row of a report. Each starts from a stack of its own, just created and scaled
// out, because one deploy can hide what the next would have done.
type step struct {
	name     string
	unscaled bool
	edit     func(d *draft, s subject, running sandbox.Service) // nil for a step with no deploy
	tags     map[string]string
	fails    bool
}

var steps = []step{
	{name: "create", unscaled: true},
	{name: "scale out"},
	{name: "new image", edit: withImage("rehearsal:2")},
	{name: "service tags", edit: withTag},
	{name: "stack tags", edit: func(*draft, subject, sandbox.Service) {}, tags: map[string]string{"rehearsal": "yes"}},
	{name: "failed deploy", edit: withImage(sandbox.BrokenImage), fails: true},
	{name: "replacement", edit: withNewName},
}

// perform fills in one cell for each subject.
func (r *rehearsal) perform(s step, t *template.Template, cells []Cell) error {
	aws, err := r.create(t)
	if err != nil {
		return err
	}
	d, before := &draft{t, t.Root}, make([]sandbox.Service, len(r.subjects))
	for i, subject := range r.subjects {
		if before[i], _ = aws.Service(stackName, subject.id); s.unscaled {
			cells[i] = Cell{Count: before[i].Count(), Lowest: min(before[i].Count(), before[i].History[0].Count)}
			continue
		}
		aws.Scale(before[i], subject.peak)
		if before[i], cells[i] = aws.Reread(before[i]), (Cell{Count: subject.peak, Lowest: subject.peak}); s.edit != nil {
			s.edit(d, subject, before[i])
		}
	}
	if s.edit == nil {
		return nil
	}
	aws.Sleep(settleTime)
	expected := []string{"UPDATE_COMPLETE"} // even with a broken image, where the count is 0
	if s.fails {
		expected = append(expected, "UPDATE_ROLLBACK_COMPLETE")
	}
	if err := deploy(aws, sandbox.Deployment{Template: d.root.JSON(), Tags: s.tags}, expected...); err != nil {
		return err
	}
	for i, subject := range r.subjects {
		after, _ := aws.Service(stackName, subject.id)
		cells[i] = measure(before[i], aws.Reread(before[i]), after)
	}
	return nil
}

// draft is a template being edited.
type draft struct {
	*template.Template
	root *tree.Node
}

// set changes a service's property and, as its author would, any copy of it.
func (d *draft) set(serviceID, key string, value *tree.Node) {
	d.root = d.root.WithAt(propertyPath(serviceID, key), value)
	for _, helper := range d.OfType(wiring.AttributeType) {
		if wiring.ServiceOf(helper) == serviceID && helper.Properties.Get("Service") != nil {
			d.root = d.root.WithAt(propertyPath(helper.ID, "Service", key), value)
		}
	}
}

func withImage(image string) func(*draft, subject, sandbox.Service) {
	return func(d *draft, s subject, _ sandbox.Service) {
		definition, _ := template.Referent(d.Resource(s.id).Properties.Get("TaskDefinition"))
		path := propertyPath(definition, "ContainerDefinitions")
		containers := slices.Clone(d.root.Get(path...).Items())
		i := slices.IndexFunc(containers, func(container *tree.Node) bool { return container.Get("Image") != nil })
		if i < 0 { // the task definition is made elsewhere
			d.set(s.id, "TaskDefinition", tree.String(image))
			return
		}
		containers[i] = containers[i].With("Image", tree.String(image))
		d.root = d.root.WithAt(path, tree.NewList(containers...))
	}
}

func withTag(d *draft, s subject, _ sandbox.Service) {
	tag := tree.Pair("Key", tree.String("rehearsal")).With("Value", tree.String("yes"))
	d.set(s.id, "Tags", tree.NewList(append(slices.Clip(d.Resource(s.id).Properties.Get("Tags").Items()), tag)...))
}

func withNewName(d *draft, s subject, running sandbox.Service) {
	d.set(s.id, "ServiceName", tree.String(running.Name+"-2"))
	// A target that repeats the name, and does not refer to the service, has to follow.
	if target := d.Resource(s.target); target != nil && !slices.Contains(template.References(target.Properties.Get("ResourceId")), s.id) {
		id := "service/" + running.Cluster + "/${" + s.id + ".Name}"
		d.root = d.root.WithAt(propertyPath(s.target, "ResourceId"), tree.Pair("Fn::Sub", tree.String(id)))
	}
}
