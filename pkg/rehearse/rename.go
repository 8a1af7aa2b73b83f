package rehearse

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/sandbox"
)

// renamedSuffix ends each new logical id, and is unlikely to make one that is taken.
const renamedSuffix = "RenamedInRehearsal"

// withNewIDs gives new logical ids to the service, its task definition and its target, as renaming
// a construct does. Names that the old service still holds change too, or the deploy would fail.
func withNewIDs(d *draft, running sandbox.Service) {
	if d.property("ServiceName") != nil {
		withNewName(d, running)
	} else {
		d.renameInServiceConnect()
	}
	for _, custom := range d.customResources {
		if path := propertyPath(custom, "ServiceLogicalId"); d.get(path...) != nil {
			d.set(d.stack, path, tree.String(d.id+renamedSuffix))
		}
	}
	for _, id := range taskDefinitionsOf(d.subject) {
		d.rename(place{d.stack, id})
	}
	if d.target.stack != nil {
		d.rename(d.target)
	}
	d.rename(d.place)
	d.isRenamed = true
}

func (d *draft) rename(p place) {
	r := renaming{from: p.id, to: p.id + renamedSuffix}
	root := r.follow("", d.bundle.get(p.stack))
	resources := slices.Clone(root.Get("Resources").Fields())
	for i, resource := range resources {
		resources[i] = tree.Field{Key: r.name(resource.Key), Value: r.followDependsOn(resource.Value)}
	}
	d.bundle = d.bundle.with(p.stack, root.With("Resources", tree.NewMap(resources...)))
}

// renaming is the change of one logical id.
type renaming struct{ from, to string }

func (r renaming) name(id string) string {
	if id == r.from {
		return r.to
	}
	return id
}

// follow points every reference in an expression at the new id.
func (r renaming) follow(_ string, n *tree.Node) *tree.Node {
	n = n.Rewrite(r.follow)
	function, argument := n.Call()
	name, attribute := template.Referent(n)
	switch {
	case name == r.from && function == "Ref":
		return template.Ref(r.to)
	case name == r.from:
		return template.GetAtt(r.to, attribute)
	case function == "Fn::Sub" && argument.Kind() == tree.Scalar:
		return tree.Pair(function, r.followText(argument))
	case function == "Fn::Sub" && argument.Item(1).Get(r.from) == nil:
		return tree.Pair(function, tree.NewList(r.followText(argument.Item(0)), argument.Item(1)))
	}
	return n
}

func (r renaming) followText(sub *tree.Node) *tree.Node {
	variables := strings.NewReplacer("${"+r.from+"}", "${"+r.to+"}", "${"+r.from+".", "${"+r.to+".")
	return tree.String(variables.Replace(sub.Text()))
}

func (r renaming) followDependsOn(resource *tree.Node) *tree.Node {
	var ids []string
	for _, id := range resource.Get("DependsOn").Texts() {
		ids = append(ids, r.name(id))
	}
	if ids == nil {
		return resource
	}
	return resource.With("DependsOn", tree.Strings(ids...))
}
