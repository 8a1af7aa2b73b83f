package wire_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

func styles(t testing.TB) []txtar.File {
	return txtar.Parse(testkit.Read(t, "pkg/wire/testdata/styles.txtar")).Files
}

func TestFilesKeepTheirForm(t *testing.T) {
	files := styles(t)
	for name, saved := range map[string]func(string) string{
		"clean":           func(text string) string { return text },
		"CRLF":            func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"byte order mark": func(text string) string { return "\ufeff" + text },
		"no last newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	} {
		for i := 0; i < len(files); i += 2 {
			result, err := wire.Options{Wiring: "Attribute"}.Add([]byte(saved(string(files[i].Data))))
			if diff := cmp.Diff(saved(string(files[i+1].Data)), string(result.Text)); diff != "" {
				t.Errorf("%s, %s: %v %s", files[i].Name, name, err, diff)
			}
		}
	}
}

func TestBlockScalarsKeepTheirValue(t *testing.T) {
	const service = "Resources:\n  Queue: {Type: AWS::SQS::Queue}\n\n  Web:\n    Type: AWS::ECS::Service\n    Properties:\n"
	const count = "      InitialDesiredCount: 2\n"
	for _, header := range []string{"|", "|+", "|-", ">+", "!Sub |+ # why"} {
		for _, ending := range []string{"", "\n", "\n\n", "\n           \n"} {
			scalar := "      Role: " + header + "\n        text" + ending
			for _, source := range []string{service + count + scalar, service + scalar + "\n" + count + "\n  Last: {Type: AWS::SQS::Queue}"} {
				checkWiring(t, []byte(source))
				for _, wiring := range []string{"Attribute", "Handoff"} {
					if _, err := wire.Remove(add(t, wire.Options{Wiring: wiring}, []byte(source)).Text); err != nil {
						t.Errorf("%q: %v", source, err)
					}
				}
			}
		}
	}
}

func parse(t testing.TB, source []byte) *template.Template {
	t.Helper()
	parsed, err := template.Parse(source)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, source)
	}
	return parsed
}

// without removes a value, and then its parent if that is left empty.
func without(root *tree.Node, path ...string) *tree.Node {
	root = root.WithAt(path, nil)
	parent := path[:len(path)-1]
	if len(root.Get(parent...).Fields()) == 0 {
		return root.WithAt(parent, nil)
	}
	return root
}

// withoutRefresh blanks what wire and the macro each do their own way.
func withoutRefresh(parsed *template.Template) *tree.Node {
	root := without(parsed.Root, "Parameters", "HeadcountRefresh")
	for _, custom := range parsed.OfType(schema.AttributeType) {
		root = without(root, "Resources", custom.ID, "Properties", "Refresh")
	}
	return root
}

// withoutWiring blanks all that wiring may touch.
func withoutWiring(parsed *template.Template) *tree.Node {
	root := withoutRefresh(parsed)
	for _, custom := range parsed.OfType(schema.AttributeType, schema.HandoffType) {
		root = without(root, "Resources", custom.ID)
	}
	for _, target := range parsed.OfType(template.TargetType) {
		root = without(root, "Resources", target.ID, "DependsOn")
	}
	for _, service := range parsed.OfType(template.ServiceType) {
		root = without(root, "Resources", service.ID, "Properties", "DesiredCount")
		root = without(root, "Resources", service.ID, "Properties", "InitialDesiredCount")
		root = without(root, "Conditions", service.ID+"IsAutoscaled")
	}
	return root
}

func byMacro(parsed *template.Template) (*template.Template, error) {
	request := tree.Pair("requestId", tree.String("id")).With("fragment", parsed.Root)
	payload, err := wire.Macro{}.Invoke(context.Background(), request.JSON())
	if err != nil {
		return nil, err
	}
	response := testkit.Value(string(payload))
	if message := response.Get("errorMessage"); message != nil {
		return nil, errors.New(message.Text())
	}
	return template.New(response.Get("fragment"))
}

// checkWiring holds what must be true of any template that wires.
func checkWiring(t testing.TB, source []byte) {
	t.Helper()
	result, err := wire.Options{}.Add(source)
	if err != nil {
		t.Fatal(err)
	}
	given := parse(t, source)
	wired := parse(t, result.Text)
	if !tree.Equal(withoutWiring(given), withoutWiring(wired)) {
		t.Errorf("more than the wiring changed:\n%s", result.Text)
	}
	again, err := wire.Options{}.Add(result.Text)
	if err != nil || string(again.Text) != string(result.Text) {
		t.Errorf("a second run: %v %s", err, cmp.Diff(string(result.Text), string(again.Text)))
	}
	expanded, err := byMacro(given)
	if err == nil && !tree.Equal(withoutRefresh(expanded), withoutRefresh(wired)) {
		t.Errorf("the macro differs:\n%s\n%s", expanded.Root.JSON(), result.Text)
	}
}

func FuzzSplice(f *testing.F) {
	for _, file := range styles(f) {
		f.Add(file.Data)
	}
	for _, seed := range []testkit.Template{shop, conditional, conditional.Protected().With(settings + ".Wiring = Handoff"), shop.With(everyDeploy), namesakes, earlier} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		if _, err := (wire.Options{}).Add(source); err == nil {
			checkWiring(t, source)
		}
		if result, err := wire.Remove(source); err == nil {
			parse(t, result.Text)
		}
	})
}

// BenchmarkWire wires templates with a task definition, a service and a target in each 6 KB.
// The bulk is in the task definitions, as is usual, or in the services, where it is copied.
func BenchmarkWire(b *testing.B) {
	const unit = `  TaskNN:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions:
        - Name: web
          Image: shop:1
%s  WebNN:
    Type: AWS::ECS::Service
    Properties:
      TaskDefinition: !Ref TaskNN
      LaunchType: FARGATE
      DesiredCount: 4
%s  ScalingNN:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ResourceId: !Sub service/default/${WebNN.Name}
      MinCapacity: 2
      MaxCapacity: 100
`
	tags := func(n int) string {
		return "      Tags:\n" + strings.Repeat("        - Key: a-cost-allocation-key\n          Value: !Sub ${AWS::StackName}-with-some-descriptive-value\n", n)
	}
	for _, c := range []struct {
		name                        string
		services, inTask, inService int
	}{{"17-services", 17, 48, 5}, {"167-services", 167, 48, 5}, {"167-bulky-services", 167, 1, 52}, {"167-services-json", 167, 60, 5}} {
		source := testkit.Template("Resources:\n")
		for i := range c.services {
			source = append(source, strings.ReplaceAll(fmt.Sprintf(unit, tags(c.inTask), tags(c.inService)), "NN", fmt.Sprint(i))...)
		}
		if strings.HasSuffix(c.name, "json") {
			source = testkit.Value(string(source)).JSON()
		}
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				source.Protected()
			}
			b.ReportMetric(float64(len(source))/1e6, "MB-in")
		})
	}
}
