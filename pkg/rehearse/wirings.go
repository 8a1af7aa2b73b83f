package rehearse

import (
	"slices"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/wire"
)

// wirings are the columns of a report.
var wirings = []struct {
	name  string
	apply func(*rehearsal) (*template.Template, error)
}{
	{"as written", func(r *rehearsal) (*template.Template, error) { return r.template, nil }},
	{"count left out", (*rehearsal).leftOut},
	{"macro, attribute", func(r *rehearsal) (*template.Template, error) { return r.byMacro("Attribute") }},
	{"macro, handoff", func(r *rehearsal) (*template.Template, error) { return r.byMacro("Handoff") }},
}

func (r *rehearsal) leftOut() (*template.Template, error) {
	unwired, err := wire.Remove(r.template.Root.JSON())
	if err != nil {
		return nil, err
	}
	t, err := template.Parse(unwired.Text)
	if err != nil {
		return nil, err
	}
	root := withoutInlineCounts(t)
	for _, s := range r.subjects {
		root = root.WithAt(propertyPath(s.id, "DesiredCount"), nil)
	}
	return template.New(root)
}

// byMacro keeps the template's settings, but for the wiring and Refresh.
func (r *rehearsal) byMacro(wiring string) (*template.Template, error) {
	root := r.template.Root
	if transforms := r.template.Transforms(); !slices.Contains(transforms, template.HeadcountTransform) {
		root = root.With("Transform", tree.Strings(append(transforms, template.HeadcountTransform)...))
	}
	for _, s := range r.subjects {
		path := []string{"Resources", s.id, "Metadata", "Headcount"}
		root = root.WithAt(path, root.Get(path...).With("Wiring", tree.String(wiring)).With("Refresh", tree.String("EveryDeploy")))
	}
	return template.New(root)
}

// withoutInlineCounts drops InitialDesiredCount, which only wiring makes valid.
func withoutInlineCounts(t *template.Template) *tree.Node {
	root := t.Root
	for _, r := range t.OfType(template.ServiceType) {
		root = root.WithAt(propertyPath(r.ID, "InitialDesiredCount"), nil)
	}
	return root
}

func propertyPath(logicalID string, keys ...string) []string {
	return append([]string{"Resources", logicalID, "Properties"}, keys...)
}
