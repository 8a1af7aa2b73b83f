package contract_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

// These follow docs/run.md step by step.

// inEachForm runs a recipe on a service at 50, for each wiring, through the macro and through wire.
func inEachForm(t *testing.T, recipe func(t *testing.T, a *testkit.Account, deployed testkit.Template, rewire func(testkit.Template) testkit.Template)) {
	for _, kind := range []string{"Attribute", "Handoff"} {
		for name, rewire := range map[string]func(testkit.Template) testkit.Template{"macro": testkit.Template.ByMacro, "wire": testkit.Template.Wired} {
			t.Run(kind+" by "+name, func(t *testing.T) {
				deployed := rewire(testkit.Shop.With("/Metadata.Headcount.Wiring = " + kind))
				recipe(t, testkit.NewAccount(t, sandbox.Options{}).Running(deployed, 50), deployed, rewire)
			})
		}
	}
}

func unwired(t *testing.T, template testkit.Template) testkit.Template {
	t.Helper()
	result, err := wire.Remove(template)
	if err != nil {
		t.Fatal(err)
	}
	return result.Text
}

func TestRecipeRaiseTheCount(t *testing.T) {
	inEachForm(t, func(_ *testing.T, a *testkit.Account, deployed testkit.Template, rewire func(testkit.Template) testkit.Template) {
		deployed = rewire(deployed.With("Scaling.MinCapacity = 60"))
		a.Succeeds(deployed)
		a.Expect("Web", 60)

		deployed = rewire(deployed.With("Web/Metadata.Headcount.OnCountEdit = Apply", "Web.DesiredCount = 80"))
		a.Succeeds(deployed)
		a.Expect("Web", 80)

		a.Scale(a.Get("Web"), 90)
		a.Succeeds(rewire(deployed.Image("shop:2")))
		a.Expect("Web", 90)
	})
}

func TestRecipeRenameAService(t *testing.T) {
	inEachForm(t, func(_ *testing.T, a *testkit.Account, deployed testkit.Template, rewire func(testkit.Template) testkit.Template) {
		a.Succeeds(rewire(deployed.Renamed("Web", "Site").With("Site/Metadata.Headcount = {PreviousLogicalIds: [Web], OnReplacement: Live}")))
		a.Expect("Site", 50)
	})
}

func TestRecipeTakeAutoscalingAway(t *testing.T) {
	for _, others := range []bool{false, true} {
		inEachForm(t, func(t *testing.T, a *testkit.Account, deployed testkit.Template, rewire func(testkit.Template) testkit.Template) {
			next := unwired(t, deployed).With("Scaling =")
			if others {
				next = rewire(deployed.With("Web/Metadata.Headcount.Wiring = None", "Web.DesiredCount =", "Scaling ="))
			}
			a.Succeeds(next)
			a.Expect("Web", 50)
			a.Succeeds(next.With("Web.DesiredCount = 10"))
			a.Expect("Web", 10)
		})
	}
}

func TestRecipeLeaveHeadcount(t *testing.T) {
	inEachForm(t, func(t *testing.T, a *testkit.Account, deployed testkit.Template, _ func(testkit.Template) testkit.Template) {
		left := unwired(t, deployed)
		a.Succeeds(left)
		a.Expect("Web", 50)

		a.Install(nil, nil)
		a.Succeeds(left.Image("shop:2"))
		a.RollsBack(sandbox.Deployment{Template: left.Broken()})
		a.Expect("Web", 50)
	})
}

func TestRecipeLeavingPassesTheStrictPlan(t *testing.T) {
	wired := testkit.Shop.With("/Metadata.Headcount = {Wiring: Handoff, OnReplacement: Live}").ByMacro()
	a := testkit.NewAccount(t, sandbox.Options{}).Running(wired, 50)
	left := unwired(t, wired).With("/Metadata =")
	for _, ignored := range [][]string{{"scaling-lost"}, nil} {
		p, err := plan.Run(t.Context(), a.Config(), plan.Deploy{Stack: testkit.Stack, Template: left})
		p.Ignore(ignored...)
		if err != nil || (report.Policy{Strict: true}).Fails(p.Table().Findings) {
			t.Fatalf("%v: %+v", err, p)
		}
		a.Succeeds(left)
	}
}

func TestRecipeLeaveTheCountOut(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	a.Install(nil, nil)
	a.Running(testkit.Shop, 50)
	a.Succeeds(testkit.Shop.With("Web.DesiredCount = 50"))
	leftOut := testkit.Shop.With("Web.DesiredCount =")
	a.RollsBack(sandbox.Deployment{Template: leftOut, FailAt: "Scaling"})
	a.Expect("Web", 50)
	a.Succeeds(leftOut)
	a.Scale(a.Get("Web"), 70)
	a.Succeeds(leftOut.Image("shop:2"))
	a.RollsBack(sandbox.Deployment{Template: leftOut.Broken()})
	a.Expect("Web", 70)
}

// The tagging API makes the same update.
func TestRecipePreviousTemplate(t *testing.T) {
	byParameter := testkit.Shop.With("/Parameters.Cpu = {Type: Number, Default: 256}", "Task.Cpu = !Ref Cpu")
	tags := sandbox.Deployment{UsePreviousTemplate: true, Tags: map[string]string{"team": "shop"}}
	parameter := sandbox.Deployment{UsePreviousTemplate: true, Parameters: map[string]string{"Cpu": "512"}}
	for name, c := range map[string]struct {
		deployed testkit.Template
		deploy   sandbox.Deployment
		want     int
	}{
		"a parameter":                 {byParameter.ByMacro(), parameter, 50},
		"tags":                        {byParameter.ByMacro(), tags, 4},
		"tags, the refresh parameter": {byParameter.Refreshed(), tags, 50},
		"tags, a handoff":             {byParameter.With("/Metadata.Headcount.Wiring = Handoff").ByMacro(), tags, 50},
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, sandbox.Options{}).Running(c.deployed, 50)
			a.Try(c.deploy)
			a.Expect("Web", c.want)
		})
	}
}

func TestEveryPropertyIsInTheManual(t *testing.T) {
	settings, resources, _ := strings.Cut(string(testkit.Read(t, "docs/protect.md")), "\n## The resources\n")
	inATable := func(page, name string) bool {
		for line := range strings.Lines(page) {
			firstCell, _, _ := strings.Cut(line, " | ")
			if strings.HasPrefix(line, "|") && strings.Contains(firstCell, fmt.Sprintf("`%s`", name)) {
				return true
			}
		}
		return false
	}
	for _, property := range schema.Properties {
		if !inATable(resources, property.Name) {
			t.Errorf("docs/protect.md lacks the property %s", property.Name)
		}
		if property.Setting && !inATable(settings, property.Name) {
			t.Errorf("docs/protect.md lacks the setting %s", property.Name)
		}
	}
}
