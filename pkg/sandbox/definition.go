package sandbox

import (
	"errors"
	"fmt"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// definition is what a deploy asks for, with its macros run.
type definition struct {
	source
	needs      graph
	parameters map[string]string
	resolved   map[string]string // the parameters that name a value in Parameter Store
	values     map[string]*tree.Node
	tags       map[string]string
}

// source is a template in its two stages.
type source struct {
	template   *template.Template
	original   []byte
	processed  []byte
	serverless bool // SAM's resources stay opaque
}

func (s *Sandbox) define(st *stack, d Deployment) (*definition, error) {
	src, err := sourceOf(st, d)
	if err != nil {
		return nil, err
	}
	def := &definition{source: src, tags: d.Tags}
	var previous map[string]string
	if st.definition != nil {
		previous = st.definition.parameters
		if d.Tags == nil {
			def.tags = st.definition.tags
		}
	}
	def.parameters, err = src.template.ChooseParameters(d.Parameters, previous)
	if err != nil {
		return nil, err
	}
	s.bindParameters(st, def)
	if err := s.runTransforms(st, def); err != nil {
		return nil, err
	}
	def.needs, err = dependencies(def.template)
	return def, err
}

func sourceOf(st *stack, d Deployment) (source, error) {
	if !d.UsePreviousTemplate {
		t, err := template.Parse(d.Template)
		return source{template: t, original: d.Template, processed: d.Template}, err
	}
	if st.definition == nil {
		return source{}, fmt.Errorf("stack %s does not exist, so it has no previous template", st.name)
	}
	return st.definition.source, nil
}

// bindParameters reads Parameter Store afresh, as every deploy does.
func (s *Sandbox) bindParameters(st *stack, def *definition) {
	def.resolved = map[string]string{}
	def.values = template.PseudoParameters(s.partition(), s.options.Region, s.options.AccountID, st.name, st.id)
	for _, p := range def.template.Parameters() {
		text := def.parameters[p.Name]
		if p.FromStore() {
			text = s.storedOrMadeUp(text, p)
			def.resolved[p.Name] = text
		}
		def.values[p.Name] = p.Value(text)
	}
}

func (s *Sandbox) runTransforms(st *stack, def *definition) error {
	names := def.template.Transforms()
	if names == nil {
		return nil
	}
	bare, err := template.New(def.template.Root.With("Transform", nil))
	if err != nil {
		return err
	}
	def.template = bare
	for _, name := range names {
		def.template, err = s.runTransform(name, st, def)
		if err != nil {
			return fmt.Errorf("transform %s failed: %w", name, err)
		}
	}
	def.processed = def.template.Root.JSON()
	return nil
}

func (s *Sandbox) runTransform(name string, st *stack, def *definition) (*template.Template, error) {
	switch name {
	case template.ServerlessTransform:
		def.serverless = true
		return def.template, nil
	case template.LanguageTransform:
		return s.scope(st, def).ExpandLoops()
	case template.HeadcountTransform:
		if s.macro == nil {
			return nil, errors.New("no macro is installed; call Install first")
		}
		return def.template.Through(s.macro.Invoke, s.unique("transform"))
	}
	return nil, errors.New("the sandbox cannot run it")
}
