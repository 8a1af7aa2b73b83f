package rehearse

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/sandbox"
)

const initialCount = "InitialDesiredCount"

// draft is a slice being edited, as the service's author would edit it.
type draft struct {
	*subject
	bundle    bundle
	isRenamed bool
}

func (t trial) draft() *draft { return &draft{subject: t.subject, bundle: t.bundle} }

func (d *draft) servicePath() string {
	if d.isRenamed {
		return d.path() + renamedSuffix
	}
	return d.path()
}

// get reads the service's own template.
func (d *draft) get(path ...string) *tree.Node { return d.bundle.get(d.stack).Get(path...) }

func (d *draft) property(key string) *tree.Node { return d.get(propertyPath(d.id, key)...) }

func (d *draft) set(st *stack, path []string, value *tree.Node) {
	d.bundle = d.bundle.with(st, d.bundle.get(st).WithAt(path, value))
}

func (d *draft) changes(original bundle) bool {
	return !tree.Equal(d.bundle.get(d.stack), original.get(d.stack))
}

// setProperty changes a property of the service, and each copy of it that has been kept up to date.
func (d *draft) setProperty(key string, value *tree.Node) {
	for _, id := range d.customResources {
		copied := d.get(propertyPath(id, "Service")...)
		if copied != nil && tree.Equal(copied.Get(key), d.property(key)) {
			d.set(d.stack, propertyPath(id, "Service", key), value)
		}
	}
	d.set(d.stack, propertyPath(d.id, key), value)
}

// setCount edits the count in each place where the template gives one.
func (d *draft) setCount(count int) {
	places := [][]string{
		propertyPath(d.id, "DesiredCount"),
		propertyPath(d.id, initialCount),
		settingPath(d.id, initialCount),
		{"Metadata", "Headcount", initialCount},
	}
	for _, id := range d.customResources {
		places = append(places, propertyPath(id, initialCount))
	}
	for _, path := range places {
		if written := d.get(path...); written != nil {
			d.set(d.stack, path, d.withCount(written, count))
		}
	}
}

// withCount edits the branch that is taken, unless that leaves the count out or to Headcount.
func (d *draft) withCount(written *tree.Node, count int) *tree.Node {
	taken := d.stack.scope.Branch(written)
	isCustomResource := func(id string) bool { return slices.Contains(d.customResources, id) }
	var edit func(_ string, n *tree.Node) *tree.Node
	edit = func(_ string, n *tree.Node) *tree.Node {
		if function, argument := n.Call(); function == "Fn::If" {
			return tree.Pair(function, tree.NewList(argument.Item(0), edit("", argument.Item(1)), edit("", argument.Item(2))))
		}
		isTaken := taken.Contains(func(inner *tree.Node) bool { return inner == n })
		givesCount := !tree.Equal(n, template.Ref("AWS::NoValue")) && !slices.ContainsFunc(template.References(n), isCustomResource)
		if isTaken && givesCount {
			return tree.Int(count)
		}
		return n
	}
	return edit("", written)
}

func withImage(image string) func(*draft, sandbox.Service) {
	return func(d *draft, _ sandbox.Service) {
		definition, _ := template.Referent(d.property("TaskDefinition"))
		path := propertyPath(definition, "ContainerDefinitions")
		containers := slices.Clone(d.get(path...).Items())
		i := slices.IndexFunc(containers, func(container *tree.Node) bool { return container.Get("Image") != nil })
		if i < 0 { // the task definition is made elsewhere
			d.setProperty("TaskDefinition", tree.String(image))
			return
		}
		containers[i] = containers[i].With("Image", tree.String(image))
		d.set(d.stack, path, tree.NewList(containers...))
	}
}

func withTag(d *draft, _ sandbox.Service) {
	tag := tree.Pair("Key", tree.String("rehearsal")).With("Value", tree.String("yes"))
	d.setProperty("Tags", tree.NewList(append(slices.Clip(d.property("Tags").Items()), tag)...))
}

// withNewName renames the service, with what has to follow: its target, and its names in Service Connect.
func withNewName(d *draft, running sandbox.Service) {
	name := running.Name + "-2"
	d.setProperty("ServiceName", tree.String(name))
	d.renameInServiceConnect()
	if d.target.stack == nil {
		return
	}
	resourceID := propertyPath(d.target.id, "ResourceId")
	prefix := "service/" + running.Cluster + "/"
	if d.target.stack != d.stack {
		d.set(d.target.stack, resourceID, tree.String(prefix+name))
	} else if !slices.Contains(template.References(d.get(resourceID...)), d.id) {
		d.set(d.stack, resourceID, tree.Pair("Fn::Sub", tree.String(prefix+"${"+d.id+".Name}")))
	}
}

func (d *draft) renameInServiceConnect() {
	if connect := d.property("ServiceConnectConfiguration"); connect != nil {
		d.setProperty("ServiceConnectConfiguration", withNewDiscoveryNames("", connect))
	}
}

func withNewDiscoveryNames(_ string, n *tree.Node) *tree.Node {
	port := n.Get("PortName")
	if port == nil {
		return n.Rewrite(withNewDiscoveryNames)
	}
	words := tree.NewList(tree.String("rehearsal"), port)
	return n.With("DiscoveryName", tree.Pair("Fn::Join", tree.NewList(tree.String("-"), words)))
}
