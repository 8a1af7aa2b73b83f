package audit_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/headcount/headcount/pkg/audit"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// wirings each make a template from one with a fixed count.
var wirings = []struct {
	name  string
	apply func(testkit.Template) testkit.Template
}{
	{"fixed", func(t testkit.Template) testkit.Template { return t }},
	{"fixed", func(t testkit.Template) testkit.Template { return t.With("/Resources.Scaling =") }},
	{"fixed", func(t testkit.Template) testkit.Template {
		count := t.Get("Web.DesiredCount").Text()
		return t.With("/Parameters.Count = {Type: Number, Default: "+count+"}", "Web.DesiredCount = !Ref Count")
	}},
	{"left-out", func(t testkit.Template) testkit.Template { return t.With("Web.DesiredCount =") }},
	{"attribute", testkit.Template.Wired},
	{"attribute", testkit.Template.ByMacro},
	{"attribute", testkit.Template.Refreshed},
	{"attribute", func(t testkit.Template) testkit.Template { // a copy that misses the task definition
		return t.Wired().With("WebDesiredCount.Service.TaskDefinition =")
	}},
	{"handoff", func(t testkit.Template) testkit.Template {
		return t.With("Web/Metadata.Headcount.Wiring = Handoff").Wired()
	}},
}

// drawnStack is a stack with one service, at path.
type drawnStack struct {
	name, path, wiring string
	template           testkit.Template
}

func (s drawnStack) deploy(e estate, image string) {
	template := s.template.Image(image)
	if s.path != "Web" {
		template = e.nesting(s.name+image, template)
	}
	e.deploy(s.name, template)
}

func drawStack(t *rapid.T, e estate, name string) drawnStack {
	wiring := wirings[rapid.IntRange(0, len(wirings)-1).Draw(t, "wiring")]
	stack := drawnStack{
		name:   name,
		path:   rapid.SampledFrom([]string{"Web", "App/Web"}).Draw(t, "path"),
		wiring: wiring.name,
		template: wiring.apply(shop.With(
			fmt.Sprint("Web.DesiredCount = ", rapid.IntRange(1, 30).Draw(t, "count")),
			fmt.Sprint("Scaling.MinCapacity = ", rapid.IntRange(1, 10).Draw(t, "minimum")),
		)),
	}
	stack.deploy(e, "shop:1")
	service := e.service(name, stack.path)
	if rapid.Bool().Draw(t, "deployed again") {
		e.Scale(service, rapid.IntRange(1, 60).Draw(t, "earlier count"))
		stack.deploy(e, "shop:2")
	}
	e.Scale(service, rapid.IntRange(0, 60).Draw(t, "live count"))
	if rapid.Bool().Draw(t, "range moved") {
		minimum := rapid.IntRange(0, 40).Draw(t, "live minimum")
		if err := e.SetRange(service, minimum, minimum+10); err != nil {
			t.Fatal(err)
		}
	}
	return stack
}

func TestCountAfterIsWhatANewTaskDefinitionDoes(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		e := newEstate(rt, sandbox.Options{
			PageSize:  rapid.SampledFrom([]int{2, 100}).Draw(rt, "page size"),
			ShortARNs: rapid.Bool().Draw(rt, "short ARNs"),
		})
		stacks := map[string]drawnStack{}
		for i := range rapid.IntRange(1, 3).Draw(rt, "stacks") {
			name := fmt.Sprint("shop-", i)
			stacks[name] = drawStack(rt, e, name)
		}

		result := e.audit(t, audit.Options{})
		if len(result.Services) != len(stacks) || len(result.Findings) > 0 {
			rt.Fatalf("got %+v", result)
		}
		for _, row := range result.Services {
			stack := stacks[row.Stack]
			before := e.service(stack.name, stack.path).Count()
			stack.deploy(e, "shop:3")
			after := e.service(stack.name, stack.path).Count()

			got := fmt.Sprint(row.Path(), " ", row.Wiring, " ", number(row.LiveCount), ">", number(row.CountAfter))
			want := fmt.Sprint(stack.path, " ", stack.wiring, " ", before, ">", after)
			if got != want {
				rt.Fatalf("got %s, want %s: %+v", got, want, row)
			}
			hasError := slices.ContainsFunc(row.Findings, func(f report.Finding) bool { return f.Severity == "error" })
			if after < before && !hasError {
				rt.Fatalf("%s has no error: %+v", want, row)
			}
		}
	})
}
