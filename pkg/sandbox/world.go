package sandbox

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

func (s *Sandbox) scope(st *stack, def *definition) *template.Scope {
	return template.NewScope(def.template, def.binding.Values, world{s, st, def})
}

// world answers a template's references from the stack as it stands.
type world struct {
	*Sandbox
	stack      *stack
	definition *definition
}

func (w world) Lookup(logicalID, attribute string) *tree.Node {
	r := w.stack.resources[logicalID]
	generatedBySAM := w.definition.serverless && w.definition.template.Resource(logicalID) == nil
	switch {
	case r == nil && generatedBySAM:
		return tree.String("generated-" + logicalID)
	case r == nil:
		return template.Invalid.Value("%s is not a parameter or a resource that exists", logicalID)
	case attribute == "":
		return tree.String(r.physicalID)
	case r.attributes == nil:
		return tree.String(w.opaqueAttribute(r, attribute))
	}
	value, found := r.attributes[attribute]
	if !found {
		return template.Invalid.Value("%s has no attribute %s", logicalID, attribute)
	}
	return tree.String(value)
}

func (w world) Import(name string) *tree.Node {
	if e := w.exports.get(name); e != nil {
		return tree.String(e.value)
	}
	if name == serviceTokenExport {
		return template.Invalid.Value("No export named %s found", name)
	}
	value := madeUpExport(name)
	w.exports.set(name, &export{value: value})
	return tree.String(value)
}

// StackOutput makes up the outputs of a stack that the sandbox does not have.
func (w world) StackOutput(wanted template.StackOutput) *tree.Node {
	st := w.findStack(wanted.Stack)
	inThisRegion := wanted.Region == "" || wanted.Region == w.options.Region
	if st == nil || !inThisRegion {
		return tree.String(madeUpExport(wanted.Stack + "-" + wanted.Name))
	}
	for _, out := range st.outputs {
		if out.key == wanted.Name {
			return tree.String(out.value)
		}
	}
	return template.Invalid.Value("stack %s has no output %s", st.name, wanted.Name)
}

func madeUpExport(name string) string {
	// A list travels through an export as text with commas; only its name gives it away.
	plurals := []string{"Subnets", "Ids", "Groups", "Zones", "AZs"}
	if slices.ContainsFunc(plurals, func(plural string) bool { return strings.Contains(name, plural) }) {
		return madeUpList(name)
	}
	return madeUpText(name)
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9]+`)

// madeUpText invents a value from outside the stack.
func madeUpText(name string) string {
	if strings.HasSuffix(name, "Port") {
		return "80"
	}
	return strings.Trim(notInNames.ReplaceAllString(name, "-"), "-")
}

func madeUpList(name string) string {
	return fmt.Sprintf("%[1]s-a,%[1]s-b,%[1]s-c", madeUpText(name))
}
