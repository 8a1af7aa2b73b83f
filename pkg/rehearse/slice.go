package rehearse

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// slicer cuts out of an application what one service needs. The service, its task definition, its
// targets, its Headcount resources and the stacks that hold them stay as written. No step changes
// any other resource, so a stand-in with the id from the survey serves for each that they refer to.
type slicer struct {
	survey *survey
	parts  map[*stack]*part
}

// part is what the slice has of one stack.
type part struct {
	whole map[string]bool   // the resources that stay as written
	after map[string]string // a resource that must wait for another

	seen       map[string]bool
	parameters []tree.Field
	conditions []tree.Field
	resources  []tree.Field
	outputs    []tree.Field
}

func cutSlice(found *survey, s *subject) bundle {
	cut := slicer{survey: found, parts: map[*stack]*part{}}
	core := []place{s.place}
	for _, id := range slices.Concat(s.customResources, s.related, taskDefinitionsOf(s)) {
		core = append(core, place{s.stack, id})
	}
	if s.target.stack != nil {
		core = append(core, s.target)
	}
	for _, p := range core {
		for _, holder := range p.fromRoot() {
			cut.part(holder.stack).whole[holder.id] = true
		}
	}
	if s.target.stack != nil {
		cut.keepOrder(s.place, s.target)
	}
	for _, p := range core {
		for _, holder := range p.fromRoot() {
			cut.need(holder.stack, holder.id)
		}
	}
	cut.needAll(s.stack, s.stack.template.Root.Get("Metadata", "Headcount"))
	return cut.assemble()
}

func taskDefinitionsOf(s *subject) []string {
	t := s.stack.template
	isOther := func(id string) bool {
		return t.Resource(id) == nil || t.Resource(id).Type != template.TaskDefinitionType
	}
	return slices.DeleteFunc(template.References(t.Resource(s.id).Properties.Get("TaskDefinition")), isOther)
}

// fromRoot returns the nested stacks that lead to the resource, and then the resource.
func (p place) fromRoot() []place {
	if p.stack.parent == nil {
		return []place{p}
	}
	return append(place{p.stack.parent, p.stack.logicalID()}.fromRoot(), p)
}

func (c slicer) part(st *stack) *part {
	if c.parts[st] == nil {
		c.parts[st] = &part{whole: map[string]bool{}, after: map[string]string{}, seen: map[string]bool{}}
	}
	return c.parts[st]
}

// keepOrder makes a target wait for its service, as it may have done through what is cut away.
func (c slicer) keepOrder(service, target place) {
	toService := service.fromRoot()
	for i, holder := range target.fromRoot() {
		if holder != toService[i] {
			c.part(holder.stack).after[holder.id] = toService[i].id
			return
		}
	}
}

var outputName = regexp.MustCompile(`\bOutputs\.(\w+)`)

// needAll keeps whatever an expression may refer to.
func (c slicer) needAll(st *stack, expression *tree.Node) {
	var outputs []string
	expression.Contains(func(n *tree.Node) bool {
		if function, argument := n.Call(); function == "Fn::If" {
			c.needCondition(st, argument.Item(0).Text())
		}
		c.needCondition(st, n.Get("Condition").Text())
		for _, match := range outputName.FindAllStringSubmatch(n.Text(), -1) {
			outputs = append(outputs, match[1])
		}
		return false
	})
	for _, name := range template.References(expression) {
		c.need(st, name)
		if child := st.children[name]; child != nil && child.unread == nil {
			for _, key := range outputs {
				c.needOutput(child, key)
			}
		}
	}
}

// isNew reports whether the slice meets this entry for the first time.
func (p *part) isNew(section, name string) bool {
	key := section + "/" + name
	seen := p.seen[key]
	p.seen[key] = true
	return !seen
}

func (c slicer) needCondition(st *stack, name string) {
	if name == "" || !c.part(st).isNew("Conditions", name) {
		return
	}
	definition := st.template.Root.Get("Conditions", name)
	c.part(st).conditions = append(c.part(st).conditions, tree.Field{Key: name, Value: definition})
	c.needAll(st, definition)
}

// need keeps a resource or a parameter.
func (c slicer) need(st *stack, name string) {
	p := c.part(st)
	if !p.isNew("Resources", name) {
		return
	}
	if declared := st.template.Resource(name); declared != nil {
		node := c.resource(st, declared)
		p.resources = append(p.resources, tree.Field{Key: name, Value: node})
		c.needAll(st, node)
		return
	}
	p.parameters = append(p.parameters, tree.Field{Key: name, Value: st.template.Root.Get("Parameters", name)})
	if st.parent != nil {
		c.needAll(st.parent, st.given(name))
	}
}

// given returns the expression that a nested stack's parent passes as a parameter.
func (st *stack) given(parameter string) *tree.Node {
	return st.parent.template.Resource(st.logicalID()).Properties.Get("Parameters", parameter)
}

// resource returns a resource as the slice has it. A nested stack gets its parameters at the end.
func (c slicer) resource(st *stack, declared *template.Resource) *tree.Node {
	p := c.part(st)
	node := declared.Node
	child := st.children[declared.ID]
	isReadable := child != nil && child.unread == nil
	if isReadable {
		node = nestedResource(child, declared).WithAt([]string{"Properties", "Parameters"}, nil)
		c.part(child)
	} else if !p.whole[declared.ID] {
		return c.standIn(st, declared)
	}
	isCut := func(id string) bool { return !p.whole[id] }
	dependsOn := slices.DeleteFunc(append(node.Get("DependsOn").Texts(), p.after[declared.ID]), isCut)
	if len(dependsOn) == 0 {
		return node.With("DependsOn", nil)
	}
	return node.With("DependsOn", tree.Strings(dependsOn...))
}

func (c slicer) standIn(st *stack, declared *template.Resource) *tree.Node {
	surveyed, _ := c.survey.aws.Resource(stackName, st.pathOf(declared.ID))
	id := tree.String(surveyed.PhysicalID)
	if declared.Type != template.ClusterType {
		return standIn(declared).With("Properties", tree.Pair("Name", id))
	}
	// The macro tells clusters apart by how their names are written.
	name := cmp.Or(declared.Properties.Get("ClusterName"), id)
	return standIn(declared).With("Type", tree.String(declared.Type)).With("Properties", tree.Pair("ClusterName", name))
}

// needOutput keeps an output as written, or with the survey's value where nothing in its stack changes.
func (c slicer) needOutput(st *stack, key string) {
	p := c.part(st)
	if !p.isNew("Outputs", key) {
		return
	}
	if len(p.whole) > 0 {
		output := st.template.Root.Get("Outputs", key)
		p.outputs = append(p.outputs, tree.Field{Key: key, Value: output})
		c.needAll(st, output)
		return
	}
	surveyed, _ := c.survey.aws.Resource(stackName, st.path)
	if value, found := surveyed.Attributes["Outputs."+key]; found {
		p.outputs = append(p.outputs, tree.Field{Key: key, Value: tree.Pair("Value", tree.String(value))})
	}
}

func (c slicer) assemble() bundle {
	b := bundle{}
	for st, p := range c.parts {
		root := tree.Pair("Resources", tree.NewMap(p.resources...)).With("Outputs", tree.NewMap(p.outputs...))
		if len(p.whole) > 0 {
			written := st.template.Root
			root = root.With("Transform", written.Get("Transform")).
				With("Metadata", tree.Pair("Headcount", written.Get("Metadata", "Headcount"))).
				With("Parameters", tree.NewMap(p.parameters...)).
				With("Mappings", written.Get("Mappings")).
				With("Conditions", tree.NewMap(p.conditions...))
		}
		b[fileOf(st.path)] = root
	}
	for st := range c.parts {
		if st.parent == nil {
			continue
		}
		var given []tree.Field
		for _, declared := range b.get(st).Get("Parameters").Fields() {
			given = append(given, tree.Field{Key: declared.Key, Value: st.given(declared.Key)})
		}
		b[fileOf(st.parent.path)] = b.get(st.parent).WithAt(propertyPath(st.logicalID(), "Parameters"), tree.NewMap(given...))
	}
	return b
}
