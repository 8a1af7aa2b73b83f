package wire_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

var applying = shop.With(settings + ".OnCountEdit = Apply")

func TestEditsOfTheCount(t *testing.T) {
	byHandoff := applying.With(settings + ".Wiring = Handoff")
	fromParameter := applying.With("/Parameters.Count = {Type: Number, Default: 4}", "Web.DesiredCount = !Ref Count").Protected()
	for name, c := range map[string]struct {
		before, after testkit.Template
		parameters    map[string]string
		want          int
	}{
		"the macro":            {before: applying.BareMacro(), after: applying.BareMacro().With("Web.DesiredCount = 8"), want: 8},
		"the macro, with Keep": {before: shop.BareMacro(), after: shop.BareMacro().With("Web.DesiredCount = 8"), want: 5},
		"written again":        {before: applying.Protected(), after: applying.Protected().With("Web.DesiredCount = 8").Protected(), want: 8},
		"on a handoff":         {before: byHandoff.Protected(), after: byHandoff.Protected().With("Web.DesiredCount = 8").Protected(), want: 8},
		"in the settings":      {before: applying.Protected(), after: applying.Protected().With(settings + ".InitialDesiredCount = 8").Protected(), want: 8},
		"on the resource":      {before: applying.Protected(), after: applying.Protected().With("WebDesiredCount.InitialDesiredCount = 3").Protected(), want: 3},
		"a parameter":          {before: fromParameter, after: fromParameter, parameters: map[string]string{"Count": "8"}, want: 8},
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, sandbox.Options{}).Running(c.before, 5)
			a.Try(sandbox.Deployment{Template: c.after, Parameters: c.parameters})
			a.Expect("Web", c.want)
		})
	}
}

func TestNotesSayWhenAnEditIsIgnored(t *testing.T) {
	for want, template := range map[string]testkit.Template{
		"DesiredCount of 8; to change the running count, edit InitialDesiredCount and put OnCountEdit: Apply": shop.Protected().With("Web.DesiredCount = 8"),
		"the service's DesiredCount of 9":                 conditional.Protected().With("Web.DesiredCount = 9"),
		"the service's DesiredCount of 4":                 applying.With(settings + ".InitialDesiredCount = 2"),
		"becomes 8, which a running service will not get": shop.Protected().With(settings + ".InitialDesiredCount = 8"),
		"no earlier value to compare":                     applying.With("Web.DesiredCount =").Protected().With("Web.DesiredCount = 8"),
		"but not lower it":                                applying.With(settings + ".Wiring = Handoff").Protected().With("Web.DesiredCount = 3"),
		"4 over the template's default of 8":              shop.Protected().With("/Metadata.Headcount.InitialDesiredCount = 8"),
	} {
		message := add(t, wire.Options{}, template).Notes[0].Message
		if !strings.Contains(message, want) {
			t.Errorf("got %q, want %q", message, want)
		}
	}
	for _, template := range []testkit.Template{shop, shop.Protected(), conditional, conditional.Protected(), switched, switched.Protected()} {
		message := add(t, wire.Options{}, template).Notes[0].Message
		if strings.Contains(message, "InitialDesiredCount") {
			t.Errorf("nothing was edited, yet: %s", message)
		}
	}
}
