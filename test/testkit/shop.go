package testkit

import (
	"fmt"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/sandbox"
)

// Template is a template's text. Its methods panic, as only a test's own typo can fail them.
type Template []byte

// Shop is an unwired service that starts at 4 and scales from 2 to 100.
var Shop = Template(`Resources:
  Cluster:
    Type: AWS::ECS::Cluster
    Properties:
      ClusterName: prod
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions:
        - Name: web
          Image: shop:1
  Web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      LaunchType: FARGATE
      DesiredCount: 4
  Scaling:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ServiceNamespace: ecs
      ScalableDimension: ecs:service:DesiredCount
      ResourceId: !Sub service/${Cluster}/${Web.Name}
      MinCapacity: 2
      MaxCapacity: 100
`)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Value parses YAML.
func Value(yaml string) *tree.Node { return must(tree.Parse([]byte(yaml))).Root }

// splitPath reads "Web.DesiredCount" as a property, "Web/Condition" as a resource's own key,
// and "/Parameters.X" from the top of the template.
func splitPath(path string) []string {
	if fromTop, found := strings.CutPrefix(path, "/"); found {
		return strings.Split(fromTop, ".")
	}
	if !strings.Contains(path, "/") {
		path = strings.Replace(path, ".", "/Properties.", 1)
	}
	return strings.Split("Resources."+strings.Replace(path, "/", ".", 1), ".")
}

// Get returns the value at a path.
func (t Template) Get(path string) *tree.Node { return Value(string(t)).Get(splitPath(path)...) }

// With applies edits of the form "Web.ServiceName = shop", where the value is YAML, or is
// left out to remove the key.
func (t Template) With(edits ...string) Template {
	doc := must(tree.Parse(t))
	root := doc.Root
	for _, edit := range edits {
		path, text, _ := strings.Cut(edit, " =")
		var value *tree.Node
		if text != "" {
			value = Value(text)
		}
		root = root.WithAt(splitPath(path), value)
	}
	return must(doc.Splice(root))
}

// Image gives the shop another image.
func (t Template) Image(image string) Template {
	return t.With(fmt.Sprintf("Task.ContainerDefinitions = [{Name: web, Image: %q}]", image))
}

// Broken gives the shop an image whose tasks never start.
func (t Template) Broken() Template { return t.Image(sandbox.BrokenImage) }

// Renamed replaces a word wherever it stands.
func (t Template) Renamed(old, renamed string) Template {
	return Template(strings.ReplaceAll(string(t), old, renamed))
}

// Times repeats the shop's service and target as Web0, Web1 and so on.
func (t Template) Times(n int) Template {
	doc := must(tree.Parse(t))
	resources := doc.Root.Get("Resources")
	fields := resources.With("Web", nil).With("Scaling", nil).Fields()
	for i := range n {
		id := fmt.Sprint("Web", i)
		target := resources.Get("Scaling").WithAt([]string{"Properties", "ResourceId"}, Value("!Sub service/${Cluster}/${"+id+".Name}"))
		fields = append(fields, tree.Field{Key: id, Value: resources.Get("Web")}, tree.Field{Key: id + "Scaling", Value: target})
	}
	return must(doc.Splice(doc.Root.With("Resources", tree.NewMap(fields...))))
}
