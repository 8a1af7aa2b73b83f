package wire_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

// warnings returns what a check of a template's folder would print, if the template passes it.
func warnings(t *testing.T, options wire.Options, template testkit.Template) string {
	t.Helper()
	options.Check = true
	options.TrustMacro = true
	result := add(t, options, template)
	if string(result.Text) != string(template) {
		t.Errorf("it changed:\n%s", result.Text)
	}
	var lines []string
	for _, note := range result.Notes {
		if note.Warning {
			lines = append(lines, note.Service+": "+note.Message)
		}
	}
	return strings.Join(lines, "\n")
}

func TestACheckThatPassesWarnsOfGaps(t *testing.T) {
	const (
		stray     = "Scaling: not checked: its ResourceId matches no service"
		attribute = "!GetAtt WebDesiredCount.DesiredCount"
	)
	unmatched := shop.With("Scaling.ResourceId = !Sub service/prod/${Name}")
	byHandoff := shop.With(settings + ".Wiring = Handoff").Protected()
	applied := shop.With("/Metadata.Headcount.OnCountEdit = Apply").Protected()
	manual := conditional.With("/Conditions.Manual = !Not [!Condition Auto]").Protected()
	for name, c := range map[string]struct {
		template testkit.Template
		want     string
	}{
		"a target that matches nothing": {unmatched, stray},
		"the same under the macro":      {unmatched.BareMacro(), stray},
		"a target with no service":      {unmatched.With("Web ="), stray},
		"its remedy":                    {unmatched.With(settings + " = {}").BareMacro(), ""},
		"a template that opts out":      {unmatched.With("Web =", "/Metadata.Headcount.Wiring = None"), ""},
		"a service that it may scale":   {unmatched.With("Web.ServiceName = web").BareMacro(), "Scaling may scale it, so it is wired, but without that target's range"},
		"either of two namesakes":       {unclear.Protected(), "such as ${Trial.Name}, or give this service Wiring: None"},
		"a reference settles it":        {unclear.With("Scaling.ResourceId = !Sub service/${C}/${Web.Name}").BareMacro(), ""},
		"so does opting out":            {unmatched.With("Web.ServiceName = web", settings+".Wiring = None").BareMacro(), ""},
		"a table's target":              {unmatched.With("Scaling.ServiceNamespace = dynamodb"), ""},
		"no target":                     {unscaled, ""},

		"settings on the target": {shop.BareMacro().With("Scaling/Metadata.Headcount.Wiring = Handoff"), "Scaling: its Metadata.Headcount does nothing"},

		"a branch beside the attribute": {shop.Protected().With("Web.DesiredCount = !If [Big, 10, " + attribute + "]"), "DesiredCount is still 10"},
		"a branch beside the handoff":   {byHandoff.With("Web.DesiredCount = !If [Small, !Ref AWS::NoValue, 10]"), "DesiredCount is still 10"},
		"a branch that parks it":        {shop.Protected().With("Web.DesiredCount = !If [Parked, 0, " + attribute + "]"), ""},
		"a branch for autoscaling off":  {conditional.Protected(), ""},
		"the same, by another name":     {manual.With("Web.DesiredCount = !If [Manual, 4, " + attribute + "]"), ""},

		"a default that is overruled": {applied.With("/Metadata.Headcount.OnCountEdit = Keep"), "keeps its OnCountEdit of Apply over the template's default of Keep"},
		"a default that is in effect": {applied, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := warnings(t, wire.Options{}, c.template)
			if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOptionsThatTheMacroDoesNotGet(t *testing.T) {
	for _, c := range []struct {
		options  wire.Options
		template testkit.Template
		want     string
	}{
		{wire.Options{Wiring: "Handoff"}, shop, "put Wiring: Handoff in the template's Metadata.Headcount"},
		{wire.Options{Wiring: "Handoff"}, shop.With("/Metadata.Headcount.Wiring = Handoff"), ""},
		{wire.Options{Wiring: "Attribute"}, shop, ""},
	} {
		got := warnings(t, c.options, c.template.BareMacro())
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q, want %q", c.options, got, c.want)
		}
	}
}
