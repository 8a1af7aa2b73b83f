// Package contract_test holds the repository's templates, its manual and what it has
// released against the code.
package contract_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type names struct{}

func (names) Lookup(id, _ string) *tree.Node { return tree.String(id) }
func (names) Import(name string) *tree.Node  { return tree.String(name) }

// statements returns a role's policy statements under the given parameters.
func statements(t *testing.T, role, readOnly, clusters string) []*tree.Node {
	t.Helper()
	provider, err := template.Parse(testkit.Read(t, "template.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	values := template.PseudoParameters("aws", "r", "1", "", "")
	values["ReadOnly"], values["Clusters"] = tree.String(readOnly), tree.Strings(strings.Split(clusters, ",")...)
	properties := template.NewScope(provider, values, names{}).Eval(provider.Resource(role).Properties)
	if len(properties.Fields()) != 2 || len(properties.Get("Policies").Items()) != 1 {
		t.Fatalf("%s has more than its one policy", role)
	}
	return properties.Get("Policies").Item(0).Get("PolicyDocument", "Statement").Items()
}

func allowed(t *testing.T, role, readOnly string) (actions []string) {
	for _, statement := range statements(t, role, readOnly, "*") {
		actions = append(actions, statement.Get("Action").Texts()...)
	}
	return slices.Sorted(slices.Values(slices.DeleteFunc(actions, func(action string) bool { return strings.HasPrefix(action, "logs:") })))
}

// undoRaises sets Web back to 1 before each call, while it has a name.
func undoRaises(a *testkit.Account, name string) func(sandbox.Call) sandbox.Fault {
	return func(sandbox.Call) sandbox.Fault {
		if web := a.Get("Web"); web.Name == name {
			a.Scale(web, 1)
		}
		return sandbox.NoFault
	}
}

func TestPolicyIsExactlyTheCallsMade(t *testing.T) {
	for _, readOnly := range []string{"false", "true"} {
		var called []string
		for _, wiring := range []string{"Attribute", "Handoff"} {
			shop := testkit.Shop.With("Web/Metadata.Headcount.Wiring = "+wiring, "Web.DesiredCount = 1").ByMacro()
			a := testkit.NewAccount(t, sandbox.Options{OptimisticStabilization: true})
			a.Reinstall(func(o *resource.Options) { o.ReadOnly = readOnly == "true" })
			a.Succeeds(shop)
			a.Scale(a.Get("Web"), 50)
			a.RollsBack(sandbox.Deployment{Template: shop.Broken()})
			a.Try(sandbox.Deployment{Template: shop.With("Web.ServiceName = next")})
			a.Try(sandbox.Deployment{Template: shop.With("Web/Metadata.Headcount.OnReplacement = Live").Image("shop:2").Renamed("Web", "Site")})
			a.Try(sandbox.Deployment{Template: shop.With("Web.ServiceName = needs-no-raise", "Web/Metadata.Headcount.OnReplacement = Initial", "Scaling.MinCapacity = 1")})
			a.Scale(a.Get("Web"), 50)
			a.Inject(undoRaises(a, "contested"))
			a.Try(sandbox.Deployment{Template: shop.With("Web.ServiceName = contested", "Scaling.MinCapacity = 1", "Web.DesiredCount = 9", "Web/Metadata.Headcount.OnReplacement = Initial")})
			a.Inject(nil)
			a.Succeeds(testkit.Shop.With("Web/Metadata.Headcount.Refresh = EveryDeploy").Wired())
			called = append(called, slices.DeleteFunc(a.Actions(), func(action string) bool { return action == sandbox.Upload })...)
		}
		if diff := cmp.Diff(allowed(t, "ResourceRole", readOnly), slices.Compact(slices.Sorted(slices.Values(called)))); diff != "" {
			t.Errorf("ReadOnly=%s: %s", readOnly, diff)
		}
	}
	if actions := allowed(t, "MacroRole", "false"); len(actions) > 0 {
		t.Errorf("the macro may %v", actions)
	}
	wait := statements(t, "WaitRole", "false", "*")
	if len(wait) != 1 || wait[0].Get("Action").Text() != "lambda:InvokeFunction" || wait[0].Get("Resource").Text() != "ResourceFunction" {
		t.Errorf("the state machine may %s", tree.NewList(wait...).JSON())
	}
}

func TestClustersNarrowReadsAndWritesAlike(t *testing.T) {
	for _, statement := range statements(t, "ResourceRole", "false", "prod,team-*") {
		got := statement.Get("Condition", "ArnLike", "ecs:cluster").Texts()
		isAboutServices := regexp.MustCompile(`ecs:\w+Service`).Match(statement.Get("Action").JSON())
		if isAboutServices != slices.Equal(got, []string{"arn:*:ecs:*:*:cluster/prod", "arn:*:ecs:*:*:cluster/team-*"}) {
			t.Errorf("got %s", statement.JSON())
		}
	}
}
