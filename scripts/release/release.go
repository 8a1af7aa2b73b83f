// Package release makes the forms of each stack that a release ships, from its SAM template.
// They keep its logical ids, so a stack can move from one form to another.
package release

import (
	"errors"
	"fmt"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Sources holds the SAM template of each stack, by the name with which its files start.
var Sources = map[string]string{"headcount-provider": "template.yaml", "headcount-gate": "gate.yaml"}

// How the names of a stack's two files end.
const (
	// SAMForm is for `aws cloudformation package`, and names the zips that lie beside it.
	SAMForm = ".yaml"
	// StackSetForm has no transform, which a service-managed StackSet could not run.
	StackSetForm = "-stackset.yaml"
)

// Templates returns the text of each form.
func Templates(source []byte, version string) (map[string][]byte, error) {
	if version == "" {
		return nil, errors.New("a release needs a version")
	}
	document, err := tree.Parse(source)
	if err != nil {
		return nil, err
	}
	versioned := document.Root.WithAt([]string{"Outputs", "Version"}, tree.NewMap(
		field("Description", "The release of Headcount"),
		field("Value", version),
	))

	files := map[string][]byte{}
	for name, root := range map[string]*tree.Node{SAMForm: samForm(versioned), StackSetForm: stackSetForm(versioned, version)} {
		files[name], err = document.Splice(root)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return files, nil
}

func samForm(root *tree.Node) *tree.Node {
	return withFunctions(root, func(function *tree.Node) *tree.Node {
		return function.WithAt([]string{"Properties", "CodeUri"}, tree.String(zipName(function)))
	})
}

func stackSetForm(root *tree.Node, version string) *tree.Node {
	globals := root.Get("Globals", "Function")
	root = withFunctions(root, func(function *tree.Node) *tree.Node { return plainFunction(function, globals) })
	root = root.With("Transform", nil).With("Globals", nil)
	root = root.WithAt([]string{"Parameters", "CodeBucketPrefix"}, tree.NewMap(
		field("Type", "String"),
		field("AllowedPattern", "[a-z0-9][a-z0-9.-]*"),
		field("Description", "The code is in the bucket <CodeBucketPrefix>-<region>, since Lambda reads only a bucket of its own region."),
	))
	return root.WithAt([]string{"Parameters", "CodeKeyPrefix"}, tree.NewMap(
		field("Type", "String"),
		field("Default", "headcount/"+version+"/"),
		field("AllowedPattern", "(.+/)?"),
		field("ConstraintDescription", "must end in /, or be empty"),
		field("Description", "The folder that holds the zips. Give each release its own, or CloudFormation keeps the old code."),
	))
}

// plainFunction does what SAM's transform does to a function that has a role and no events.
func plainFunction(function, globals *tree.Node) *tree.Node {
	code := tree.NewMap(
		tree.Field{Key: "S3Bucket", Value: substitution("${CodeBucketPrefix}-${AWS::Region}")},
		tree.Field{Key: "S3Key", Value: substitution("${CodeKeyPrefix}" + zipName(function))},
	)
	properties := function.Get("Properties").With("CodeUri", nil).With("Code", code)
	for _, global := range globals.Fields() {
		if properties.Get(global.Key) == nil {
			properties = properties.With(global.Key, global.Value)
		}
	}
	return function.With("Type", tree.String("AWS::Lambda::Function")).With("Properties", properties)
}

// withFunctions changes each function, and drops the metadata that tells SAM how to build it.
func withFunctions(root *tree.Node, change func(function *tree.Node) *tree.Node) *tree.Node {
	resources := root.Get("Resources").Rewrite(func(_ string, resource *tree.Node) *tree.Node {
		if resource.Get("Type").Text() != "AWS::Serverless::Function" {
			return resource
		}
		return change(resource.With("Metadata", nil))
	})
	return root.With("Resources", resources)
}

// zipName is what .goreleaser.yaml calls a function's archive.
func zipName(function *tree.Node) string {
	return function.Get("Properties", "FunctionName").Text() + ".zip"
}

func field(key, text string) tree.Field {
	return tree.Field{Key: key, Value: tree.String(text)}
}

func substitution(text string) *tree.Node {
	return tree.Pair("Fn::Sub", tree.String(text))
}
