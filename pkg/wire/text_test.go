package wire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/testkit"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
	"github.com/headcount/headcount/pkg/wire"
)

func styles(t testing.TB) []txtar.File {
	return txtar.Parse(testkit.Read(t, "pkg/wire/testdata/styles.txtar")).Files
}

func TestFilesKeepTheirForm(t *testing.T) {
	files := styles(t)
	for name, saved := range map[string]func(string) string{
		"clean":           func(text string) string { return text },
		"CRLF":            func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"byte order mark": func(text string) string { return "\ufeff" + text },
		"no last newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	} {
		for i := 0; i < len(files); i += 2 {
			result, err := wire.Add([]byte(saved(string(files[i].Data))))
			if diff := cmp.Diff(saved(string(files[i+1].Data)), string(result.Text)); diff != "" {
				t.Errorf("%s, %s: %v %s", files[i].Name, name, err, diff)
			}
		}
	}
}

// withoutWiring blanks all that wiring may touch.
func withoutWiring(t testing.TB, source []byte, properties ...string) *tree.Node {
	t.Helper()
	parsed, err := template.Parse(source)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, source)
	}
	root := parsed.Root
	for _, r := range parsed.OfType(wiring.AttributeType, wiring.HandoffType, template.ServiceType) {
		for _, key := range properties {
			root = root.WithAt([]string{"Resources", r.ID, "Properties", key}, nil)
		}
		if path := []string{"Resources", r.ID, "Properties"}; len(root.Get(path...).Fields()) == 0 {
			root = root.WithAt(path, nil)
		}
		if r.Type != template.ServiceType && len(properties) > 1 {
			root = root.WithAt([]string{"Resources", r.ID}, nil)
		}
	}
	return root
}

func byMacro(source []byte) ([]byte, error) {
	parsed, err := template.Parse(source)
	if err == nil {
		parsed, err = parsed.Through(wire.Macro{}.Invoke, "id")
	}
	if err != nil {
		return nil, err
	}
	return parsed.Root.JSON(), nil
}

// checkWiring holds what must be true of any template that wires.
func checkWiring(t testing.TB, source []byte) {
	t.Helper()
	result, err := wire.Add(source)
	if err != nil {
		t.Fatal(err)
	}
	if !tree.Equal(withoutWiring(t, source, "DesiredCount", "InitialDesiredCount"), withoutWiring(t, result.Text, "DesiredCount", "InitialDesiredCount")) {
		t.Errorf("more than the wiring changed:\n%s", result.Text)
	}
	if again, err := wire.Add(result.Text); err != nil || string(again.Text) != string(result.Text) {
		t.Errorf("a second run: %v %s", err, cmp.Diff(string(result.Text), string(again.Text)))
	}
	if expanded, err := byMacro(source); err == nil && !tree.Equal(withoutWiring(t, expanded, "Refresh"), withoutWiring(t, result.Text, "Refresh")) {
		t.Errorf("the macro differs:\n%s\n%s", expanded, result.Text)
	}
}

func FuzzSplice(f *testing.F) {
	for _, file := range styles(f) {
		f.Add(file.Data)
	}
	for _, seed := range []testkit.Template{shop, conditional, conditional.Wired().With(settings + ".Wiring = Handoff")} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		if _, err := wire.Add(source); err == nil {
			checkWiring(t, source)
		}
		if result, err := wire.Remove(source); err == nil {
			withoutWiring(t, result.Text)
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
				source.Wired()
			}
			b.ReportMetric(float64(len(source))/1e6, "MB-in")
		})
	}
}
