package sandbox

import (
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

// outputAttributes returns the stack's outputs as its parent's Fn::GetAtt names them.
func (st *stack) outputAttributes() map[string]string {
	attributes := map[string]string{}
	for _, out := range st.outputs {
		attributes["Outputs."+out.key] = out.value
	}
	return attributes
}
