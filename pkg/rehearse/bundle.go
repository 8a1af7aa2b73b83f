package rehearse

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
)

// standInType is a type that the sandbox and the macro know nothing about.
const standInType = "Rehearsal::StandIn"

// bundle is an application as the sandbox deploys it: a template for each stack, by fileOf its
// path. So two stacks that were made from one file can be edited apart.
type bundle map[string]*tree.Node

func fileOf(stackPath string) string { return strings.ReplaceAll(stackPath, "/", ".") + ".json" }

func (b bundle) get(st *stack) *tree.Node { return b[fileOf(st.path)] }

func (b bundle) with(st *stack, root *tree.Node) bundle {
	changed := maps.Clone(b)
	changed[fileOf(st.path)] = root
	return changed
}

// nestedResource is a nested stack's resource, with its template in the bundle.
func nestedResource(child *stack, declared *template.Resource) *tree.Node {
	return declared.Node.
		With("Metadata", nil).
		WithAt([]string{"Properties", template.LocationProperty(declared.Type)}, tree.String(fileOf(child.path)))
}

// standIn is a resource that has an id and made-up attributes, and needs nothing.
func standIn(declared *template.Resource) *tree.Node {
	return tree.Pair("Type", tree.String(standInType)).With("Condition", declared.Node.Get("Condition"))
}

// newAccount returns a sandbox that holds the real provider.
func (app *application) newAccount() *sandbox.Sandbox {
	aws := sandbox.New(app.account)
	config := aws.Config()
	config.Credentials = nil // the model checks no signature, and signing takes time
	aws.Install(resource.New(resource.Options{AWS: config, Uploader: aws.Client(), Clock: aws, StateMachine: aws.StateMachine(), SealingKey: aws.SealingKey()}), wire.Macro{})
	return aws
}

func (app *application) deployment(b bundle) sandbox.Deployment {
	root := b.get(app.root)
	parameters := map[string]string{}
	for _, declared := range root.Get("Parameters").Fields() {
		if text, chosen := app.parameters[declared.Key]; chosen {
			parameters[declared.Key] = text
		}
	}
	return sandbox.Deployment{
		Stack:      stackName,
		Template:   root.JSON(),
		Parameters: parameters,
		Files:      func(file string) ([]byte, error) { return b[file].JSON(), nil },
	}
}

func deploy(aws *sandbox.Sandbox, d sandbox.Deployment, expected ...string) error {
	result, err := aws.Deploy(d)
	if err != nil {
		return err
	}
	return unexpected(result, expected...)
}

func unexpected(result sandbox.Result, expected ...string) error {
	if slices.Contains(expected, result.Status) {
		return nil
	}
	return fmt.Errorf("the stack ended in %s: %s", result.Status, result.Reason)
}

func propertyPath(logicalID string, keys ...string) []string {
	return append([]string{"Resources", logicalID, "Properties"}, keys...)
}
