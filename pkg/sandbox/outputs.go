package sandbox

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

type output struct {
	key        string
	value      string
	exportName string
}

type export struct {
	value   string
	stackID string // empty for one that was set or made up
}

// SetExport defines what Fn::ImportValue finds. Any other export is made up on demand.
func (s *Sandbox) SetExport(name, value string) {
	defer s.lock()()
	s.exports.set(name, &export{value: value})
}

// declaredOutputs returns the outputs whose condition holds.
func declaredOutputs(scope *template.Scope) []tree.Field {
	var outputs []tree.Field
	for _, f := range scope.Root.Get("Outputs").Fields() {
		condition := f.Value.Get("Condition").Text()
		if condition == "" || scope.Condition(condition).Text() == "true" {
			outputs = append(outputs, f)
		}
	}
	return outputs
}

// evaluateOutputs makes up what it cannot work out, since that may be right on AWS.
func evaluateOutputs(scope *template.Scope) []output {
	var outputs []output
	for _, f := range declaredOutputs(scope) {
		value := scope.Eval(f.Value.Get("Value"))
		if !template.Known(value) {
			value = tree.String(madeUpExport(f.Key))
		}
		exportName := scope.Eval(f.Value.Get("Export", "Name"))
		outputs = append(outputs, output{key: f.Key, value: value.Text(), exportName: exportName.Text()})
	}
	return outputs
}

// setOutputs replaces a stack's outputs, and with them its exports.
func (s *Sandbox) setOutputs(st *stack, outputs []output) {
	for _, old := range st.outputs {
		if e := s.exports.get(old.exportName); e != nil && e.stackID == st.id {
			s.exports.remove(old.exportName)
		}
	}
	st.outputs = outputs
	for _, out := range outputs {
		if out.exportName != "" {
			s.exports.set(out.exportName, &export{value: out.value, stackID: st.id})
		}
	}
}

// checkExports refuses new outputs that change or drop an export which another stack imports.
func (s *Sandbox) checkExports(st *stack, outputs []output) error {
	for _, old := range st.outputs {
		isKept := slices.ContainsFunc(outputs, func(out output) bool { return out.exportName == old.exportName && out.value == old.value })
		if old.exportName == "" || isKept {
			continue
		}
		if importers := s.importers(old.exportName); importers != nil {
			return fmt.Errorf("export %s cannot be updated or deleted as it is in use by %s", old.exportName, strings.Join(importers, " and "))
		}
	}
	return nil
}

// importers returns the names of the stacks whose resources import an export.
func (s *Sandbox) importers(exportName string) []string {
	var names []string
	for _, name := range s.stacks.keys {
		st := s.stacks.get(name)
		if st.definition == nil {
			continue
		}
		w := importNoter{world{s, st, st.definition}, map[string]bool{}}
		scope := template.NewScope(st.definition.template, st.definition.binding.Values, w)
		for _, declared := range scope.Resources {
			if st.resources[declared.ID] != nil {
				scope.Eval(declared.Properties)
			}
		}
		if w.imported[exportName] {
			names = append(names, name)
		}
	}
	return names
}

// importNoter is a world that notes which exports it is asked for.
type importNoter struct {
	world
	imported map[string]bool
}

func (w importNoter) Import(name string) *tree.Node {
	w.imported[name] = true
	return w.world.Import(name)
}

func (s *Sandbox) listImports(form url.Values) (queryResult, *apiError) {
	importers := s.importers(form.Get("ExportName"))
	if importers == nil {
		return queryResult{}, validationError("Export '%s' is not imported by any stack.", form.Get("ExportName"))
	}
	names, next := page(importers, form.Get("NextToken"), s.options.PageSize)
	return queryResult{Imports: names, NextToken: next}, nil
}

// outputAttributes returns the stack's outputs as its parent's Fn::GetAtt names them.
func (st *stack) outputAttributes() map[string]string {
	attributes := map[string]string{}
	for _, out := range st.outputs {
		attributes["Outputs."+out.key] = out.value
	}
	return attributes
}
