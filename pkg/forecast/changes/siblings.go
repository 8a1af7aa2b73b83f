package changes

import (
	"cmp"

	"github.com/headcount/headcount/pkg/cfn/cdkout"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file passes outputs between the stacks of a CDK app, which one deploy takes in turn.

// changedOutputs returns the root's outputs that are new, or may get another value or export.
func (s *Stack) changedOutputs(stackName string) []cdkout.Output {
	var changed []cdkout.Output
	for _, output := range s.After.Root.Get("Outputs").Fields() {
		before := s.Before.Root.Get("Outputs", output.Key)
		valueMoves := template.Compare(s.EvalBefore(before.Get("Value")), s.EvalAfter(output.Value.Get("Value"))).Possible()
		if !valueMoves && tree.Equal(before.Get("Export"), output.Value.Get("Export")) {
			continue
		}
		value := s.output(output.Key)
		changed = append(changed, cdkout.Output{
			Stack:   stackName,
			Region:  s.App.Snapshot.Region,
			Name:    output.Key,
			Export:  s.plainText(output.Value.Get("Export", "Name")),
			Value:   value.Text(),
			IsKnown: template.Known(value),
		})
	}
	return changed
}

// earlierExport returns an export that a stack deployed before this one will make, or nil.
func (a *Application) earlierExport(name string) *tree.Node {
	for _, output := range a.earlier.Given {
		if output.Export == name && output.Region == a.Snapshot.Region {
			return valueOfEarlier(output)
		}
	}
	return nil
}

// earlierOutput returns an output that a stack deployed before this one will change, or nil.
func (a *Application) earlierOutput(wanted template.StackOutput) *tree.Node {
	region := cmp.Or(wanted.Region, a.Snapshot.Region)
	for _, output := range a.earlier.Given {
		if output.Stack == wanted.Stack && output.Name == wanted.Name && output.Region == region {
			return valueOfEarlier(output)
		}
	}
	return nil
}

func valueOfEarlier(output cdkout.Output) *tree.Node {
	if output.IsKnown {
		return tree.String(output.Value)
	}
	return template.Doubtful.Value("the output %s is not known until stack %s is deployed", output.Name, output.Stack)
}
