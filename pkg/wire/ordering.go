package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/match"
)

// A new service is idle and half started, so autoscaling would scale it in. A scalable target
// that depends on the handoff is not registered until the service serves.

// orderTargets makes each scalable target depend on the handoffs of its services where
// CloudFormation allows that, and takes the dependency out where it no longer does.
func (e *editor) orderTargets(wired *template.Template) (*template.Template, error) {
	needs := dependencies{Template: wired, added: map[string][]string{}}
	ordered := map[string]*tree.Node{}
	for _, target := range e.allTargets {
		written := target.Node.Get("DependsOn")
		dependsOn := written
		for _, name := range written.Texts() {
			if e.isLostHandoff(wired, name) {
				dependsOn = withoutName(dependsOn, name)
			}
		}
		for _, service := range target.Services {
			handoff := wired.Resource(e.handoffs[service])
			switch {
			case handoff == nil:
				continue
			case !needs.mayFollow(target.Resource, handoff):
				dependsOn = withoutName(dependsOn, handoff.ID)
			case refersTo(withoutForks(target.Properties), handoff.ID):
				continue // it follows already, and cfn-lint would flag a DependsOn
			default:
				dependsOn = withName(dependsOn, handoff.ID)
				needs.add(target.ID, handoff.ID)
			}
		}
		if dependsOn != written {
			ordered[target.ID] = withBefore(target.Node, tree.Field{Key: "DependsOn", Value: dependsOn}, "Properties")
		}
	}
	resources := wired.Root.Get("Resources").Rewrite(func(id string, node *tree.Node) *tree.Node { return cmp.Or(ordered[id], node) })
	return template.New(wired.Root.With("Resources", resources))
}

// isLostHandoff reports whether an id is that of a handoff which wiring has removed, or the user has.
func (e *editor) isLostHandoff(wired *template.Template, id string) bool {
	if wired.Resource(id) != nil {
		return false
	}
	if removed := e.Resource(id); removed != nil {
		return removed.Type == schema.HandoffType
	}
	mayBeGenerated := e.Loops != nil || e.Root.Get("Resources", "Fn::Transform") != nil
	return strings.HasSuffix(id, handoff.suffix) && !mayBeGenerated
}

// withName adds to a DependsOn, which is one name or a list.
func withName(dependsOn *tree.Node, name string) *tree.Node {
	switch {
	case slices.Contains(dependsOn.Texts(), name):
		return dependsOn
	case dependsOn.Kind() == tree.Null:
		return tree.String(name)
	case dependsOn.Kind() == tree.List:
		return tree.NewList(append(slices.Clip(dependsOn.Items()), tree.String(name))...)
	}
	return tree.NewList(dependsOn, tree.String(name))
}

// withoutName undoes withName.
func withoutName(dependsOn *tree.Node, name string) *tree.Node {
	if !slices.Contains(dependsOn.Texts(), name) {
		return dependsOn
	}
	others := slices.DeleteFunc(slices.Clone(dependsOn.Items()), func(item *tree.Node) bool { return item.Text() == name })
	if len(others) == 0 {
		return nil
	}
	return tree.NewList(others...)
}

// dependencies are those of a template's resources, and those that the wiring is adding.
type dependencies struct {
	*template.Template
	added map[string][]string // by logical id
}

func (d dependencies) add(id string, names ...string) {
	d.added[id] = append(d.added[id], names...)
}

// mayFollow reports whether a target can depend on a handoff. DependsOn takes no condition,
// so the handoff must exist wherever the target does.
func (d dependencies) mayFollow(target, handoff *template.Resource) bool {
	mayLackHandoff := match.CanBe(d.Template, []string{target.Condition}, []string{handoff.Condition})
	return !mayLackHandoff && !d.leadsTo(target.ID, handoff.ID)
}

// leadsTo reports whether any of names is the resource id, or depends on it.
func (d dependencies) leadsTo(id string, names ...string) bool {
	seen := map[string]bool{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if queue[0] == id {
			return true
		}
		r := d.Resource(queue[0])
		if r == nil || seen[r.ID] {
			continue
		}
		seen[r.ID] = true
		queue = append(queue, r.Needs()...)
		queue = append(queue, d.added[r.ID]...)
	}
	return false
}
