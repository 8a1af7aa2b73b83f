package changes

import (
	"errors"
	"regexp"
	"slices"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/schema"
)

// This file answers the references that leave a stack: imports, other stacks' outputs and Parameter Store.

// comingExport is an output that this deploy exports.
type comingExport struct {
	stack  *Stack
	output string
}

// ssmWriter is an AWS::SSM::Parameter of a planned template.
type ssmWriter struct {
	stack    *Stack
	resource *template.Resource
}

// offerValues lets the stacks that follow see what this one is about to export, or to put in Parameter Store.
func (s *Stack) offerValues() {
	for _, output := range s.After.Root.Get("Outputs").Fields() {
		if name := s.plainText(output.Value.Get("Export", "Name")); name != "" {
			s.App.exports[name] = comingExport{stack: s, output: output.Key}
		}
	}
	for _, resource := range s.Existing("AWS::SSM::Parameter") {
		if name := s.plainText(resource.Properties.Get("Name")); name != "" {
			s.App.writers[name] = ssmWriter{stack: s, resource: resource}
		}
	}
}

// plainText evaluates an expression that needs no resource. It returns "" for any other.
func (s *Stack) plainText(expression *tree.Node) string {
	isResource := func(name string) bool { return s.After.Resource(name) != nil }
	if slices.ContainsFunc(template.References(expression), isResource) {
		return ""
	}
	return s.After.Eval(expression).Text()
}

// Import returns the live value, since CloudFormation refuses to change an export that is in use. See RefusedExports.
func (w deployedWorld) Import(name string) *tree.Node {
	app := w.stack.App
	isProviderToken := name == schema.ServiceTokenExport
	exports, err := app.Snapshot.Exports.Get(snapshot.Only{})
	if err != nil {
		if !isProviderToken { // a forecast can do without that one
			w.stack.Fail(err)
		}
		return template.Kept.Value("the export %s is not visible", name)
	}
	if export, found := exports[name]; found {
		return tree.String(export.Value)
	}
	if coming, found := app.exports[name]; found {
		delete(app.exports, name) // so that an export that imports itself is not followed forever
		value := coming.stack.output(coming.output)
		app.exports[name] = coming
		return value
	}
	if earlier := app.earlierExport(name); earlier != nil {
		return earlier
	}
	if isProviderToken {
		return template.Invalid.Value("%s", schema.NoProvider(app.Snapshot.Region))
	}
	if unseen := app.UnseenStack(); unseen != nil {
		return template.Doubtful.Value("there is no export named %s, unless the nested stack %s makes it", name, unseen.Path)
	}
	return template.Invalid.Value("there is no export named %s", name)
}

func (w plannedWorld) Import(name string) *tree.Node { return deployedWorld(w).Import(name) }

// StackOutput is in doubt, since the output may have changed since. See recall.
func (w deployedWorld) StackOutput(output template.StackOutput) *tree.Node {
	now := w.stack.liveOutput(output)
	if !template.Known(now) {
		return now
	}
	return template.Doubtful.Value("the stack's events do not show what the output %s of stack %s was at the last deploy", output.Name, output.Stack)
}

func (w plannedWorld) StackOutput(output template.StackOutput) *tree.Node {
	if earlier := w.stack.App.earlierOutput(output); earlier != nil {
		return earlier
	}
	return w.stack.liveOutput(output)
}

func (s *Stack) liveOutput(output template.StackOutput) *tree.Node {
	if output.RoleARN != "" {
		return template.Doubtful.Value("the output %s of stack %s is read through a role, and may have changed", output.Name, output.Stack)
	}
	other, err := s.App.Snapshot.OtherStacks.Get(snapshot.OtherStack{Region: output.Region, Name: output.Stack})
	if err != nil && !errors.Is(err, awsclient.ErrNoStack) {
		return template.Doubtful.Value("%v", err)
	}
	value, found := other.Outputs[output.Name]
	if !found {
		return template.Invalid.Value("there is no stack %s with an output %s", output.Stack, output.Name)
	}
	return tree.String(value)
}

func hiddenReference(reference template.DynamicReference) *tree.Node {
	return template.Kept.Value("the %s value %s is not visible", reference.Service, reference.Key)
}

func (w deployedWorld) resolve(reference template.DynamicReference) *tree.Node {
	value := plannedWorld(w).resolve(reference)
	if _, inDoubt := template.Cause(value, template.Doubtful); inDoubt {
		return hiddenReference(reference)
	}
	return value
}

var versioned = regexp.MustCompile(`:\d+$`)

// resolve reads a plain Parameter Store reference. CloudFormation does not look for a new
// secret, and may or may not notice a new value in Parameter Store.
func (w plannedWorld) resolve(reference template.DynamicReference) *tree.Node {
	if reference.Service != "ssm" {
		return hiddenReference(reference)
	}
	if written := w.stack.App.writtenByDeploy(reference.Key); written != nil {
		return written
	}
	entry, err := w.stack.App.Snapshot.ParameterStore.Get(reference.Key)
	mayHaveChanged := !versioned.MatchString(reference.Key) && w.stack.Deployed.ID != ""
	switch {
	case errors.Is(err, awsclient.ErrNoSSMEntry):
		return template.Invalid.Value("Parameter Store does not hold %s", reference.Key)
	case err != nil && mayHaveChanged:
		return template.Doubtful.Value("%v", err)
	case err != nil:
		return hiddenReference(reference)
	case mayHaveChanged && entry.Modified.After(w.stack.Deployed.Started):
		return template.Doubtful.Value("%s was changed in Parameter Store after the last deploy", reference.Key)
	}
	return tree.String(entry.Value)
}

// writtenByDeploy returns an unknown for a value in Parameter Store that this deploy may write, and otherwise nil.
func (a *Application) writtenByDeploy(name string) *tree.Node {
	writer, found := a.writers[name]
	if !found {
		return nil
	}
	changed := writer.stack.Change(writer.resource)
	if !changed.IsNew && !changed.Properties["Name"].Or(changed.Properties["Value"]).Possible() {
		return nil
	}
	return template.Doubtful.Value("%s may give %s a new value in this deploy", writer.stack.Name(writer.resource.ID), name)
}

// ssmValue reads what the deploy will read. Most such parameters never reach a service,
// so a denial matters only to those that do.
func (s *Stack) ssmValue(parameter template.Parameter, name string) *tree.Node {
	if written := s.App.writtenByDeploy(name); written != nil {
		return written
	}
	if set := s.incoming.changeSet; set != nil && set.Stack.SSMValues[parameter.Name] != "" {
		return tree.String(set.Stack.SSMValues[parameter.Name])
	}
	entry, err := s.App.Snapshot.ParameterStore.Get(name)
	if errors.Is(err, awsclient.ErrNoSSMEntry) {
		s.MissingValues = append(s.MissingValues, MissingValue{Parameter: parameter.Name, Name: name})
	}
	if err != nil {
		return template.Doubtful.Value("parameter %s: %v", s.Name(parameter.Name), err)
	}
	return tree.String(entry.Value)
}
