package sandbox

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// definition is what a deploy asks for, with its macros run.
type definition struct {
	template   *template.Template
	body       []byte // the processed template
	waves      [][]*template.Resource
	parameters map[string]string
	resolved   map[string]string // the parameters that name a value in Parameter Store
	values     map[string]*tree.Node
	tags       map[string]string
	serverless bool
}

func (s *Sandbox) define(st *stack, d Deployment) (*definition, error) {
	t, err := template.Parse(d.Template)
	if err != nil {
		return nil, err
	}
	def := &definition{template: t, body: d.Template, tags: d.Tags, resolved: map[string]string{}}
	var previous map[string]string
	if st.definition != nil {
		if previous = st.definition.parameters; d.Tags == nil {
			def.tags = st.definition.tags
		}
	}
	if def.parameters, err = t.ChooseParameters(d.Parameters, previous); err != nil {
		return nil, err
	}
	def.values = template.PseudoParameters("aws", s.options.Region, s.options.AccountID, st.name, st.id)
	for _, p := range t.Parameters() {
		text := def.parameters[p.Name]
		if p.FromStore() {
			text = madeUp(s.store, text, p.IsList())
			def.resolved[p.Name] = text
		}
		def.values[p.Name] = p.Value(text)
	}
	if err := s.runTransforms(st, def); err != nil {
		return nil, err
	}
	def.waves, err = def.template.Waves()
	return def, err
}

func (s *Sandbox) runTransforms(st *stack, def *definition) (err error) {
	names := def.template.Transforms()
	if names == nil {
		return nil
	}
	if def.template, err = template.New(def.template.Root.With("Transform", nil)); err != nil {
		return err
	}
	for _, name := range names {
		switch name {
		case template.ServerlessTransform:
			def.serverless = true // its resources stay opaque
		case template.LanguageTransform:
			def.template, err = s.scope(st, def).ExpandLoops()
		case template.HeadcountTransform:
			def.template, err = def.template.Through(s.macro.Invoke, s.unique("transform"))
		default:
			err = errors.New("the sandbox cannot run it")
		}
		if err != nil {
			return fmt.Errorf("transform %s failed: %w", name, err)
		}
	}
	def.body = def.template.Root.JSON()
	return nil
}

func (s *Sandbox) scope(st *stack, def *definition) *template.Scope {
	return template.NewScope(def.template, def.values, world{s, st, def})
}

// world answers a template's references from the stack as it stands.
type world struct {
	*Sandbox
	stack      *stack
	definition *definition
}

func (w world) Lookup(logicalID, attribute string) *tree.Node {
	r := w.stack.resources[logicalID]
	switch {
	case r == nil && w.definition.serverless && w.definition.template.Resource(logicalID) == nil:
		return tree.String("generated-" + logicalID)
	case r == nil:
		return template.Invalid.Value("%s is not a parameter or a resource that exists", logicalID)
	case attribute == "":
		return tree.String(r.physicalID)
	case r.attributes == nil:
		return tree.String(opaqueAttribute(r, attribute))
	}
	if value, found := r.attributes[attribute]; found {
		return tree.String(value)
	}
	return template.Invalid.Value("%s has no attribute %s", logicalID, attribute)
}

func (w world) Import(name string) *tree.Node {
	// A list travels through an export as text with commas; only its name gives it away.
	isList := slices.ContainsFunc([]string{"Subnets", "Ids", "Groups", "Zones", "AZs"}, func(plural string) bool { return strings.Contains(name, plural) })
	return tree.String(madeUp(w.exports, name, isList))
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9]+`)

// madeUp returns a value from outside the stack, inventing it the first time.
func madeUp(values map[string]string, name string, isList bool) string {
	if _, found := values[name]; !found {
		value := strings.Trim(notInNames.ReplaceAllString(name, "-"), "-")
		if strings.HasSuffix(name, "Port") {
			value = "80"
		}
		if values[name] = value; isList {
			values[name] = fmt.Sprintf("%[1]s-a,%[1]s-b,%[1]s-c", value)
		}
	}
	return values[name]
}
