package rehearse

import (
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/wire"
)

// The columns of a report.
const (
	asWritten = iota
	countLeftOut
	byAttribute
	byHandoff
	asRecommended
)

// column is one way to wire a service.
type column struct {
	name   string
	rewire func(t *template.Template, s *subject) (*tree.Node, error)
}

var wirings = []column{
	asWritten:     {name: "as written", rewire: leaveAsWritten},
	countLeftOut:  {name: "count left out", rewire: leaveCountOut},
	byAttribute:   {name: "macro, attribute", rewire: withMacro("Attribute")},
	byHandoff:     {name: "macro, handoff", rewire: withMacro("Handoff")},
	asRecommended: {name: "recommended", rewire: withRecommendedSettings},
}

func (c column) rehearse(app *application, written bundle, s *subject) []Cell {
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

// withMacro keeps every setting but the service's Wiring.
func withMacro(wiring string) func(*template.Template, *subject) (*tree.Node, error) {
	return func(t *template.Template, s *subject) (*tree.Node, error) {
		return addMacro(t, t.Root.WithAt(settingPath(s.id, "Wiring"), tree.String(wiring)))
	}
}

// withRecommendedSettings writes the very lines that the advice prints.
func withRecommendedSettings(t *template.Template, s *subject) (*tree.Node, error) {
	settings, err := tree.Parse([]byte(strings.Join(recommendedSettings(s.mayStartAtZero), "\n")))
	if err != nil {
		return nil, err
	}
	root := t.Root
	for _, setting := range settings.Root.Fields() {
		root = root.WithAt(settingPath(s.id, setting.Key), setting.Value)
	}
	return addMacro(t, root)
}

// addMacro lists the macro in an edited copy of a template.
func addMacro(t *template.Template, root *tree.Node) (*tree.Node, error) {
	if !t.UsesMacro() {
		root = root.With("Transform", tree.Strings(append(t.Transforms(), template.HeadcountTransform)...))
	}
	wired, err := template.New(root)
	if err != nil {
		return nil, err
	}
	return root, refusalOfSetting(wired)
}

func settingPath(serviceID, setting string) []string {
	return []string{"Resources", serviceID, "Metadata", "Headcount", setting}
}
