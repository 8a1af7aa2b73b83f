package rehearse

import (
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/wire"
)

// The columns of a table.
const (
	AsWritten     = "as written"
	CountLeftOut  = "count left out"
	WithHeadcount = "with Headcount"
)

// column is one way to wire a service.
type column struct {
	name   string
	rewire func(t *template.Template, s *subject) (*tree.Node, error)
}

var columns = []column{
	{AsWritten, leaveAsWritten},
	{CountLeftOut, leaveCountOut},
	{WithHeadcount, addMacro},
}

// fillTable takes a service through every step, in every column.
func fillTable(app *application, written bundle, s *subject) Results {
	table := make(Results, len(steps)*len(columns))
	for place, c := range columns {
		for row, result := range c.rehearse(app, written, s) {
			result.Step = steps[row].name
			result.Wiring = c.name
			table[row*len(columns)+place] = result
		}
	}
	return table
}

func (c column) rehearse(app *application, written bundle, s *subject) Results {
	t, err := template.New(written.get(s.stack))
	if err != nil {
		return failedColumn(err)
	}
	root, err := c.rewire(t, s)
	if err != nil {
		return failedColumn(err)
	}
	return trial{app, s, written.with(s.stack, root)}.perform()
}

func leaveAsWritten(t *template.Template, _ *subject) (*tree.Node, error) { return t.Root, nil }

func leaveCountOut(t *template.Template, s *subject) (*tree.Node, error) {
	unwired, err := wire.Remove(t.Root.JSON())
	if err != nil {
		return nil, err
	}
	doc, err := tree.Parse(unwired.Text)
	if err != nil {
		return nil, err
	}
	resources := doc.Root.Get("Resources").Rewrite(func(_ string, r *tree.Node) *tree.Node { return withoutInlineCount(r) })
	root := doc.Root.With("Resources", resources).With("Metadata", nil)
	return root.WithAt(propertyPath(s.id, "DesiredCount"), nil).WithAt(settingPath(s.id, initialCount), nil), nil
}

// withoutInlineCount drops a service's InitialDesiredCount, which only wiring makes valid.
func withoutInlineCount(resource *tree.Node) *tree.Node {
	if resource.Get("Type").Text() != template.ServiceType {
		return resource
	}
	return resource.WithAt([]string{"Properties", initialCount}, nil)
}

// addMacro keeps the template's own settings. It picks out a service that the macro wires only if asked.
func addMacro(t *template.Template, s *subject) (*tree.Node, error) {
	root := t.Root
	if s.written.LeftAlone().Yields() {
		root = root.WithAt([]string{"Resources", s.id, "Metadata", "Headcount"}, tree.NewMap())
	}
	if !t.UsesMacro() {
		root = root.With("Transform", tree.Strings(append(t.Transforms(), template.HeadcountTransform)...))
	}
	return root, nil
}

func settingPath(serviceID, setting string) []string {
	return []string{"Resources", serviceID, "Metadata", "Headcount", setting}
}
