package wire_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/internal/testkit"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
)

var applying = shop.With(settings + ".OnCountEdit = Apply")

func TestEditsOfTheCount(t *testing.T) {
	byHandoff := applying.With(settings + ".Wiring = Handoff")
	byParameter := applying.With("/Parameters.Count = {Type: Number, Default: 4}", "Web.DesiredCount = !Ref Count").Wired()
	for name, c := range map[string]struct {
		before, after testkit.Template
		parameters    map[string]string
		want          int
	}{
		"the macro":            {before: applying.ByMacro(), after: applying.ByMacro().With("Web.DesiredCount = 8"), want: 8},
		"the macro, with Keep": {before: shop.ByMacro(), after: shop.ByMacro().With("Web.DesiredCount = 8"), want: 5},
		"written again":        {before: applying.Wired(), after: applying.Wired().With("Web.DesiredCount = 8").Wired(), want: 8},
		"on a handoff":         {before: byHandoff.Wired(), after: byHandoff.Wired().With("Web.DesiredCount = 8").Wired(), want: 8},
		"in the settings":      {before: applying.Wired(), after: applying.Wired().With(settings + ".InitialDesiredCount = 8").Wired(), want: 8},
		"on the resource":      {before: applying.Wired(), after: applying.Wired().With("WebDesiredCount.InitialDesiredCount = 3").Wired(), want: 3},
		"a parameter":          {before: byParameter, after: byParameter, parameters: map[string]string{"Count": "8"}, want: 8},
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
		"DesiredCount of 8; to change the running count, edit InitialDesiredCount and put OnCountEdit: Apply": shop.Wired().With("Web.DesiredCount = 8"),
		"the service's DesiredCount of 9":                 conditional.Wired().With("Web.DesiredCount = 9"),
		"the service's DesiredCount of 4":                 applying.With(settings + ".InitialDesiredCount = 2"),
		"becomes 8, which a running service will not get": shop.Wired().With(settings + ".InitialDesiredCount = 8"),
		"no earlier value to compare":                     applying.With("Web.DesiredCount =").Wired().With("Web.DesiredCount = 8"),
		"but not lower it":                                applying.With(settings + ".Wiring = Handoff").Wired().With("Web.DesiredCount = 3"),
		"4 over the template's default of 8":              shop.Wired().With("/Metadata.Headcount.InitialDesiredCount = 8"),
		"the parameter Count will no longer change":       shop.With("/Parameters.Count.Type = Number", "Web.DesiredCount = !Ref Count"),
	} {
		message := add(t, wire.Options{}, template).Notes[0].Message
		if !strings.Contains(message, want) {
			t.Errorf("got %q, want %q", message, want)
		}
	}
	for _, template := range []testkit.Template{shop, shop.Wired(), conditional, conditional.Wired(), switched, switched.Wired()} {
		message := add(t, wire.Options{}, template).Notes[0].Message
		if strings.Contains(message, "InitialDesiredCount") {
			t.Errorf("nothing was edited, yet: %s", message)
		}
	}
}
