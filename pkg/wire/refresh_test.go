package wire_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

const (
	hasParameter = "/Parameters.HeadcountRefresh = {Type: AWS::SSM::Parameter::Value<String>, Default: /headcount/refresh}"
	hasRefresh   = "WebDesiredCount.Refresh = !Ref HeadcountRefresh"
	everyDeploy  = settings + ".Refresh = EveryDeploy"
	onChange     = "/Metadata.Headcount.Refresh = OnChange"
)

func TestRefreshParameter(t *testing.T) {
	refreshed := shop.Protected()
	withOwn := shop.Protected().With("WebDesiredCount.Refresh = !Ref Mine", everyDeploy)
	for name, c := range map[string]wiringCase{
		"unasked":                       {shop, []string{hasParameter, hasRefresh}},
		"where it was lacking":          {bare.Wired(), []string{hasParameter, hasRefresh}},
		"the service over the template": {shop.With(everyDeploy, onChange), []string{hasParameter, hasRefresh}},
		"not with OnChange":             {shop.With(onChange), []string{"/Parameters =", "WebDesiredCount.Refresh ="}},
		"which takes it out":            {refreshed.With(onChange), []string{"/Parameters =", "WebDesiredCount.Refresh ="}},
		"not for a handoff":             {bare.With(everyDeploy), []string{"/Parameters ="}},
		"beside the user's own":         {withOwn, []string{"WebDesiredCount.Refresh = !Join [' ', [!Ref Mine, !Ref HeadcountRefresh]]"}},
		"which OnChange leaves":         {withOwn.Protected().With(settings + ".Refresh = OnChange"), []string{"WebDesiredCount.Refresh = !Ref Mine", "/Parameters ="}},
		"switch to handoff":             {refreshed.With(settings + ".Wiring = Handoff"), []string{"/Parameters ="}},
		"switch to none":                {refreshed.With(settings + ".Wiring = None"), []string{"/Parameters ="}},
		"its resource is deleted":       {refreshed.With("WebDesiredCount =", "Web.DesiredCount = 4", "/Metadata ="), []string{"/Parameters ="}},
		"another resource uses it":      {refreshed.With(settings+".Wiring = None", "Task.Family = !Sub a${HeadcountRefresh}"), []string{hasParameter}},
		"another service uses it":       {shop.With(everyDeploy).Times(2).Protected().With("Web0/Metadata.Headcount.Wiring = None"), []string{hasParameter}},
	} {
		t.Run(name, c.check)
	}
}

func TestUnwireTakesTheParameterOut(t *testing.T) {
	for _, template := range []testkit.Template{shop.Protected(), conditional.Protected(), shop.BareMacro()} {
		got, err := wire.Remove(template)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, got.Text, "/Parameters.HeadcountRefresh =")
	}
}

func TestMacroNeitherAddsNorRemovesTheParameter(t *testing.T) {
	response, _ := invoke(t, shop.With(everyDeploy))
	expect(t, response, "/status = success", "/fragment.Parameters =")
	response, _ = invoke(t, shop.With(everyDeploy).Protected().With(settings+".Wiring = Handoff"))
	expect(t, response, "/fragment.Parameters.HeadcountRefresh.Default = /headcount/refresh")
}
