package plan

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// change is what the deploy does to a resource of the planned template. A new resource
// counts as edited and replaced.
type change struct {
	before, after *tree.Node // its properties, evaluated; before is nil for a new one
	edit          template.Difference
	replacement   template.Difference
	edited        []string // the properties that certainly change
	debatable     string   // an edit that is certain, but may or may not replace a service
}

func (p *planner) change(r *template.Resource) *change {
	if p.changes[r.ID] != nil {
		return p.changes[r.ID]
	}
	c := &change{}
	p.changes[r.ID] = c
	c.after = p.planned.Eval(r.Properties)
	old := p.deployed.Resource(r.ID)
	if old == nil || !p.isDeployed(r.ID) {
		c.edit.Certain, c.replacement.Certain = true, true
		return c
	}
	c.before = cmp.Or(p.deployed.Eval(old.Properties), tree.NewMap())
	replacing, knownType := service.Replacing[r.Type]
	if c.after.Kind() == tree.Unknown { // all of its properties hang on an unknown
		c.edit = template.Compare(c.before, c.after)
		c.replacement = c.edit
		return c
	}
	for _, key := range template.Keys(c.after, c.before) {
		d := template.Compare(c.before.Get(key), c.after.Get(key))
		if c.edit = c.edit.Or(d); d.Certain {
			c.edited = append(c.edited, key)
		}
		switch {
		case !knownType && d.Certain && key != "Tags":
			d = template.Difference{Doubt: "its " + key + " changes"}
		case knownType && !slices.Contains(replacing, key), key == "Tags":
			continue
		case d.Certain && r.Type == template.ServiceType && isDebatable(key, c):
			c.debatable, d = key, template.Difference{Doubt: "its " + key + " changes"}
		}
		c.replacement = c.replacement.Or(d)
	}
	return c
}

// isDebatable reports whether AWS leaves it open if an edit replaces a service: a mere
// respelling, or a launch type that comes or goes.
func isDebatable(key string, c *change) bool {
	return service.Same(key, c.before, c.after) || key == "LaunchType" && (c.before.Get(key) == nil || c.after.Get(key) == nil)
}

// exists returns whether a resource will exist, or why that is not known.
func (p *planner) exists(r *template.Resource) (exists bool, doubt string) {
	after := p.planned.Exists(r)
	if template.Known(after) {
		return after.Text() == "true", ""
	}
	if !template.Compare(p.deployed.Exists(p.deployed.Resource(r.ID)), after).Possible() {
		return p.isDeployed(r.ID), ""
	}
	return true, "its condition " + r.Condition + " is not known: " + template.Unknowns(after)[0].What
}

// existing returns the planned resources of some types that will or may exist.
func (p *planner) existing(types ...string) []*template.Resource {
	return slices.DeleteFunc(p.planned.OfType(types...), func(r *template.Resource) bool {
		exists, _ := p.exists(r)
		return !exists
	})
}
