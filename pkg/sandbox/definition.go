package sandbox

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// definition is what a deploy asks of one stack, with its parameters bound and its macros run.
type definition struct {
	source
	binding template.Binding
	tags    map[string]string
	needs   graph
}

// source is a template in its two stages, and where it came from.
type source struct {
	template   *template.Template
	original   []byte
	processed  []byte
	serverless bool // SAM's resources stay opaque
	origin     origin
}

func parseSource(body []byte, from origin) (source, error) {
	t, err := template.Parse(body)
	if err != nil {
		return source{}, err
	}
	serverless := slices.Contains(t.Transforms(), template.ServerlessTransform)
	return source{template: t, original: body, processed: body, serverless: serverless, origin: from}, nil
}

// defineRoot completes a Deployment with what the stack has had so far.
func (s *Sandbox) defineRoot(st *stack, d Deployment) (*definition, error) {
	src, err := rootSource(st, d)
	if err != nil {
		return nil, err
	}
	arguments := template.Arguments{Given: template.Texts(d.Parameters)}
	tags := d.Tags
	if st.definition != nil {
		arguments.Previous = st.definition.binding.Texts
		if tags == nil {
			tags = st.definition.tags
		}
	}
	return s.define(st, src, arguments, tags)
}

func rootSource(st *stack, d Deployment) (source, error) {
	if !d.UsePreviousTemplate {
		return parseSource(d.Template, origin{files: d.Files})
	}
	if st.definition == nil {
		return source{}, fmt.Errorf("stack %s does not exist, so it has no previous template", st.name)
	}
	return st.definition.source, nil
}

// define reads Parameter Store afresh, as every deploy does, and runs the macros.
func (s *Sandbox) define(st *stack, src source, arguments template.Arguments, tags map[string]string) (*definition, error) {
	arguments.Pseudo = template.PseudoParameters(s.partition(), s.options.Region, s.options.AccountID, st.name, st.id)
	arguments.ParameterStore = func(p template.Parameter, name string) *tree.Node { return tree.String(s.storedOrMadeUp(name, p)) }
	binding, err := src.template.Bind(arguments)
	if err != nil {
		return nil, err
	}
	def := &definition{source: src, binding: binding, tags: tags}
	if src.template.Transforms() != nil {
		def.template, err = s.scope(st, def).Process(s.headcountMacro())
		if err != nil {
			return nil, err
		}
		def.processed = asProcessed(def, src.template.Transforms()).JSON()
	}
	def.needs, err = dependencies(def.template)
	return def, err
}

// asProcessed returns the template that GetTemplate shows. AWS::LanguageExtensions writes the values of parameters into it.
func asProcessed(def *definition, transforms []string) *tree.Node {
	root := def.template.Root
	if !slices.Contains(transforms, template.LanguageTransform) {
		return root
	}
	shown := map[string]*tree.Node{}
	for _, p := range def.template.Parameters() {
		if !p.Secret() {
			shown[p.Name] = def.binding.Values[p.Name]
		}
	}
	var fill func(string, *tree.Node) *tree.Node
	fill = func(_ string, n *tree.Node) *tree.Node {
		if function, name := n.Call(); function == "Ref" && shown[name.Text()] != nil {
			return shown[name.Text()]
		}
		return n.Rewrite(fill)
	}
	return root.With("Resources", root.Get("Resources").Rewrite(fill))
}

func (s *Sandbox) headcountMacro() template.Macro {
	if s.macro == nil {
		return template.Macro{}
	}
	return template.Macro{Invoke: s.macro.Invoke, RequestID: s.unique("transform")}
}
