package wire_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

var (
	parked      = bare.With("Web.DesiredCount = 0", "Scaling.MinCapacity = 0")
	byParameter = bare.With("/Parameters.Count = {Type: Number, Default: 4}", "Web.DesiredCount = !Ref Count", "Scaling.MinCapacity = 0")
)

func TestDefaults(t *testing.T) {
	asHandoff := []string{"WebHandoff.OnReplacement = Live", "WebHandoff.OnCountEdit = Apply", "WebHandoff.Refresh =", "WebDesiredCount ="}
	asAttribute := []string{"WebDesiredCount.OnReplacement = Live", "WebDesiredCount.OnCountEdit =", hasRefresh, "WebHandoff ="}
	handWritten := bare.With("Web.DesiredCount =").Wired()
	for name, c := range map[string]wiringCase{
		"a count":                        {bare, asHandoff},
		"no count":                       {bare.With("Web.DesiredCount ="), asHandoff},
		"an initial count":               {bare.With("Web.InitialDesiredCount = 3"), asHandoff},
		"a minimum of 0":                 {parked.With("Web.DesiredCount = 1"), asHandoff},
		"a parameter":                    {byParameter, asHandoff},
		"asked for":                      {shop, asAttribute},
		"a count of 0":                   {parked, asAttribute},
		"a count of 0.0":                 {parked.With("Web.DesiredCount = 0.0"), asAttribute},
		"a default of 0.0":               {byParameter.With("/Parameters.Count.Default = '0.0'"), asAttribute},
		"a mapping of 00":                {parked.With("/Mappings.M.a.b = 00", "Web.DesiredCount = !FindInMap [M, a, b]"), asAttribute},
		"a count of 10.0":                {bare.With("Web.InitialDesiredCount = 10.0"), asHandoff},
		"a parameter that may be 0":      {byParameter.With("/Parameters.Count.AllowedValues = [0, 4]"), asAttribute},
		"an output awaits the attribute": {bare.With("/Outputs.Why.Value = !GetAtt WebDesiredCount.Reason"), asAttribute},
		"a parameter has that name":      {byParameter.Renamed(" Count", " WebDesiredCount"), asHandoff},

		"a handoff gains what it lacks":     {handWritten, asHandoff},
		"an attribute stays one, and gains": {bare.Wired(), asAttribute},
		"a handoff stays one at 0":          {handWritten.With("WebHandoff.InitialDesiredCount = 0"), asHandoff},
		"stated values stay": {
			handWritten.With("WebHandoff.OnReplacement = Minimum", "WebHandoff.OnCountEdit = Keep", "WebHandoff.ServiceTimeout = 900"),
			[]string{"WebHandoff.OnReplacement = Minimum", "WebHandoff.OnCountEdit = Keep", "WebHandoff.ServiceTimeout = 900"},
		},
		"the template's settings win": {
			bare.With("/Metadata.Headcount = {OnReplacement: Initial, OnCountEdit: Keep}"),
			[]string{"WebHandoff.OnReplacement = Initial", "WebHandoff.OnCountEdit = Keep"},
		},

		"a handoff's Apply does not pass to an attribute": {bare.Protected().With(settings + ".Wiring = Attribute"), asAttribute},
		"its Keep does": {
			bare.Protected().With("WebHandoff.OnCountEdit = Keep", settings+".Wiring = Attribute"), []string{"WebDesiredCount.OnCountEdit = Keep"},
		},
		"an attribute takes a stated Apply": {parked.With("/Metadata.Headcount.OnCountEdit = Apply"), []string{"WebDesiredCount.OnCountEdit = Apply"}},
		"a count is written over 0":         {parked.Protected().With("Web.DesiredCount = 3"), []string{"WebDesiredCount.InitialDesiredCount = 3"}},
		"but not with Keep":                 {parked.Protected().With("Web.DesiredCount = 3", settings+".OnCountEdit = Keep"), []string{"WebDesiredCount.InitialDesiredCount = 0"}},
	} {
		t.Run(name, c.check)
	}
}

func TestNothingStatedKeepsTheTasks(t *testing.T) {
	for name, protect := range map[string]func(testkit.Template) testkit.Template{
		"macro": testkit.Template.BareMacro, "wire": testkit.Template.Protected,
	} {
		for kind, source := range map[string]testkit.Template{"handoff": bare, "attribute": parked} {
			t.Run(name+", "+kind, func(t *testing.T) {
				a := testkit.NewAccount(t, sandbox.Options{}).Running(protect(source), 50)
				a.Try(sandbox.Deployment{Template: protect(source), Tags: map[string]string{"team": "shop"}})
				a.Expect("Web", 50)
				a.Succeeds(protect(source.With("Web.ServiceName = next")))
				a.Expect("Web", 50)
				a.Succeeds(protect(source.Renamed("Web", "Site")))
				a.Expect("Site", 50)
			})
		}
	}
}

func TestTheMacroGoesByAParametersValue(t *testing.T) {
	for name, c := range map[string]struct {
		template testkit.Template
		given    string
		want     int
		wiredBy  string
	}{
		"0, though the default is 4": {byParameter, "0", 0, "WebDesiredCount"},
		"3, though the default is 0": {byParameter.With("/Parameters.Count.Default = 0"), "3", 3, "WebHandoff"},
		"0 in a branch":              {byParameter.With("/Conditions.C = !Equals [a, a]", "Web.DesiredCount = !If [C, !Ref Count, 2]"), "0", 0, "WebDesiredCount"},
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, sandbox.Options{})
			a.Try(sandbox.Deployment{Template: c.template.BareMacro(), Parameters: map[string]string{"Count": c.given}})
			a.Expect("Web", c.want)
			response := invokeWith(t, c.template, `{"Count": "`+c.given+`"}`)
			if response.Get("/fragment.Resources."+c.wiredBy) == nil {
				t.Errorf("got %s", response)
			}
		})
	}
	masked := invokeWith(t, byParameter.With("/Parameters.Count.Default = 0"), `{"Count": "****"}`)
	expect(t, masked, "/fragment.Resources.WebHandoff =", "/status = success")
}

func invokeWith(t *testing.T, template testkit.Template, parameters string) testkit.Template {
	t.Helper()
	request := `{"requestId": "id", "templateParameterValues": ` + parameters + `, "fragment": ` + string(testkit.Value(string(template)).JSON()) + `}`
	response, err := wire.Macro{}.Invoke(t.Context(), []byte(request))
	if err != nil {
		t.Fatal(err)
	}
	return response
}
