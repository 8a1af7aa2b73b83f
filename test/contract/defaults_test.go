package contract_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

func forecast(t *testing.T, a *testkit.Account, template testkit.Template) plan.Service {
	t.Helper()
	p, err := plan.Run(t.Context(), a.Config(), plan.Deploy{Stack: testkit.Stack, Template: template})
	if err != nil {
		t.Fatal(err)
	}
	return p.Services[0]
}

// expectDeploy checks the count that a deploy leaves, and that plan foresees it.
func expectDeploy(t *testing.T, a *testkit.Account, template testkit.Template, want int) {
	t.Helper()
	if row := forecast(t, a, template); row.CountAfter == nil || *row.CountAfter != want {
		t.Errorf("plan does not foresee %d: %+v", want, row)
	}
	a.Succeeds(template)
	a.Expect("Web", want)
}

func TestTheEditFromZeroStartsAService(t *testing.T) {
	const (
		keep      = "/Metadata.Headcount.OnCountEdit = Keep"
		attribute = "/Metadata.Headcount.Wiring = Attribute"
	)
	zero := testkit.Shop.With("Web.DesiredCount = 0", "Scaling.MinCapacity = 0")
	three := zero.With("Web.DesiredCount = 3")
	two := zero.With("Web.DesiredCount = 2")
	handoff := three.With("/Metadata.Headcount.Wiring = Handoff").Wired().With("/Metadata =")
	handoffAtZero := handoff.With("WebHandoff.InitialDesiredCount = 0")

	for name, c := range map[string]struct {
		before testkit.Template
		live   int
		after  testkit.Template
		want   int
	}{
		"the macro, which changes the wiring": {zero.BareMacro(), 0, three.BareMacro(), 3},
		"and replaces the service":            {zero.BareMacro(), 0, three.With("Web.ServiceName = next").BareMacro(), 3},
		"and raises the minimum":              {zero.BareMacro(), 0, three.With("Scaling.MinCapacity = 2").BareMacro(), 3},
		"wire":                                {zero.Protected(), 0, zero.Protected().With("Web.DesiredCount = 3").Protected(), 3},
		"an attribute by hand":                {zero.Wired(), 0, three.Wired(), 3},
		"under any logical id":                {zero.Wired().Renamed("WebDesiredCount", "Keeper"), 0, handoff, 3},
		"a handoff by hand":                   {handoffAtZero, 0, handoff, 3},
		"a handoff becomes an attribute":      {handoffAtZero, 0, three.Wired(), 3},
		"a handoff is added":                  {zero, 0, three.BareMacro(), 3},
		"an attribute is added":               {zero, 0, three.With(attribute).BareMacro(), 3},

		"Keep":                           {zero.With(keep).BareMacro(), 0, three.With(keep).BareMacro(), 0},
		"Keep, on an attribute":          {zero.With(keep).Protected(), 0, three.With(keep, attribute).Protected(), 0},
		"an attribute with tasks":        {zero.Wired(), 50, three.Wired(), 50},
		"a new attribute with tasks":     {zero, 50, three.With(attribute, "/Metadata.Headcount.OnCountEdit = Apply").BareMacro(), 50},
		"a new handoff with tasks":       {zero.BareMacro(), 1, three.BareMacro(), 1},
		"an edit from 2":                 {two.Wired(), 0, three.Wired(), 0},
		"an adoption of an idle service": {three, 0, three.BareMacro(), 0},
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, sandbox.Options{}).Running(c.before, c.live)
			expectDeploy(t, a, c.after, c.want)
		})
	}

	t.Run("an attribute that stored 0 by chance", func(t *testing.T) {
		a := testkit.NewAccount(t, sandbox.Options{}).Running(three.ByMacro(), 0)
		a.Succeeds(three.ByMacro().Image("shop:2"))
		expectDeploy(t, a, three.BareMacro().Image("shop:2"), 0)
	})
}

func TestAnAdoptionAtZeroDoesNotFailForLackOfARead(t *testing.T) {
	zero := testkit.Shop.With("Scaling =", "Web.DesiredCount = 0", "Web/Metadata.Headcount = {}")
	a := testkit.NewAccount(t, sandbox.Options{}).Running(zero, 0)
	a.Fail("application-autoscaling:DescribeScalableTargets", sandbox.Deny)
	a.Succeeds(zero.With("Web.DesiredCount = 3").BareMacro())
	a.Expect("Web", 0)
}

func TestCaseOfACountFromZero(t *testing.T) {
	deployed := testkit.Case(t, "count-from-zero/deployed.yaml")
	edited := testkit.Case(t, "count-from-zero/new.yaml")
	for _, edits := range [][]string{nil, {"/Metadata ="}} {
		a := testkit.NewAccount(t, sandbox.Options{}).Running(deployed.With(edits...), 0)
		expectDeploy(t, a, edited.With(edits...), 3)
	}
}

func TestAReleasedStackGetsTheDefaults(t *testing.T) {
	eachReleasedStack(t, func(t *testing.T, a *testkit.Account, file testkit.Template) {
		if !usesMacro(file) {
			file = file.Protected()
		}
		before := a.Get("Web")
		expectDeploy(t, a, file, 50)
		expectNeverBelow(t, a, before)
		expectDeploy(t, a, file.With("Web.ServiceName = next").Protected(), 50)
	})
}

// The rollback of that deploy sends the count that the attribute last stored.
func TestPlanSaysWhatTheRollbackOfAChangeOfWiringCosts(t *testing.T) {
	changesOfWiring := 0
	eachReleasedStack(t, func(t *testing.T, a *testkit.Account, file testkit.Template) {
		isBare := usesMacro(file) && file.Get("/Metadata") == nil
		row := forecast(t, a, file.Image("shop:2"))
		i := slices.IndexFunc(row.Findings, func(f report.Finding) bool { return f.Code == "unguarded-rollback" })
		if !isBare {
			if i >= 0 && usesMacro(file) {
				t.Errorf("its wiring stays, yet: %+v", row.Findings[i])
			}
			return
		}
		changesOfWiring++
		if i < 0 || !strings.Contains(row.Findings[i].Message, " 4") {
			t.Fatalf("got %+v", row.Findings)
		}
		a.Try(sandbox.Deployment{Template: file.Broken()})
		a.Expect("Web", 4)
	})
	if changesOfWiring == 0 {
		t.Error("no stack has the bare macro")
	}
}

func TestEveryCommandRefusesAKeyThatDropsHeadcount(t *testing.T) {
	for want, template := range map[string]testkit.Template{
		"spell it Headcount":              testkit.Shop.With("/Metadata.headcount.Wiring = None"),
		"Transform twice (lines 1 and 2)": append([]byte("Transform: Headcount\nTransform: AWS::Serverless-2016-10-31\n"), testkit.Shop...),
	} {
		a := testkit.NewAccount(t, sandbox.Options{}).Running(testkit.Shop, 50)
		errs := map[string]error{}
		_, errs["wire"] = wire.Options{}.Add(template)
		_, errs["unwire"] = wire.Remove(template)
		_, errs["rehearse"] = rehearse.Run(template, rehearse.Options{})
		_, errs["plan"] = plan.Run(t.Context(), a.Config(), plan.Deploy{Stack: testkit.Stack, Template: template})
		for command, err := range errs {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", command, err, want)
			}
		}
	}

	misspelled := testkit.Shop.BareMacro().With("Web/Metadata.HeadCount = {}")
	_, err := testkit.NewAccount(t, sandbox.Options{}).Deploy(sandbox.Deployment{Stack: testkit.Stack, Template: misspelled})
	if err == nil || !strings.Contains(err.Error(), "spell it Headcount") {
		t.Errorf("the macro: got %v", err)
	}
}
