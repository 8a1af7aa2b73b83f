package testkit

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire"
)

// Protected and BareMacro are what a user gets who states nothing. Wired, Refreshed and ByMacro
// are for tests of the resources' own rules: a service that has a count gets the attribute, and
// a resource gets only the settings that the test states.

// Protected is the template as `headcount wire` leaves it.
func (t Template) Protected() Template { return must(wire.Options{}.Add(t)).Text }

// BareMacro adds the transform, and nothing else.
func (t Template) BareMacro() Template { return t.With("/Transform = Headcount") }

// ByMacro adds the transform, with settings that leave the resources to their own rules.
func (t Template) ByMacro() Template { return t.BareMacro().stating(t.plainSettings()) }

// Wired is the template as someone would wire it by hand, with no Refresh unless it has one.
func (t Template) Wired() Template {
	if t.Get("/Parameters.HeadcountRefresh") != nil {
		return t.Refreshed()
	}
	return t.wiredWith(t.plainSettings().With("Refresh", tree.String("OnChange")))
}

// Refreshed is Wired, with a Refresh for each attribute.
func (t Template) Refreshed() Template { return t.wiredWith(t.plainSettings()) }

// plainSettings uses empty text, which is no value, to keep wiring from writing its own.
func (t Template) plainSettings() *tree.Node {
	settings := Value(`{OnReplacement: "", OnCountEdit: ""}`)
	parsed := must(template.Parse(t))
	resources := parsed.Root.Get("Resources")
	hasHandoff := len(parsed.OfType(schema.HandoffType)) > 0
	hasCount := resources.Contains(statesCount) || t.Get("/Metadata.Headcount.InitialDesiredCount") != nil
	if hasCount && !hasHandoff {
		return settings.With("Wiring", tree.String("Attribute"))
	}
	return settings
}

func statesCount(n *tree.Node) bool {
	isNoValue := func(n *tree.Node) bool { return n.Text() == "AWS::NoValue" }
	return slices.ContainsFunc(n.Fields(), func(f tree.Field) bool {
		isCount := f.Key == "DesiredCount" || f.Key == "InitialDesiredCount"
		return isCount && !f.Value.Contains(isNoValue)
	})
}

// stating adds settings to the template's defaults, where it states none of its own.
func (t Template) stating(settings *tree.Node) Template {
	doc := must(tree.Parse(t))
	root := doc.Root
	for _, f := range settings.Fields() {
		path := []string{"Metadata", "Headcount", f.Key}
		if root.Get(path...) == nil {
			root = root.WithAt(path, f.Value)
		}
	}
	return must(doc.Splice(root))
}

// wiredWith runs wire with these defaults, and then takes them out again.
func (t Template) wiredWith(settings *tree.Node) Template {
	wired := Value(string(t.stating(settings).Protected()))
	root := wired.With("Metadata", t.Get("/Metadata"))
	for _, custom := range must(template.New(wired)).OfType(schema.AttributeType, schema.HandoffType) {
		for _, f := range settings.Fields() {
			if tree.Equal(custom.Properties.Get(f.Key), tree.String("")) {
				root = root.WithAt([]string{"Resources", custom.ID, "Properties", f.Key}, nil)
			}
		}
	}
	return must(must(tree.Parse(t)).Splice(root))
}
