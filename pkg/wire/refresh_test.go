package wire_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/internal/testkit"
	"github.com/headcount/headcount/pkg/wire"
)

const (
	hasParameter = "/Parameters.HeadcountRefresh = {Type: AWS::SSM::Parameter::Value<String>, Default: /headcount/refresh}"
	hasRefresh   = "WebDesiredCount.Refresh = !Ref HeadcountRefresh"
	everyDeploy  = settings + ".Refresh = EveryDeploy"
)

func TestRefreshParameter(t *testing.T) {
	refreshed := testkit.Template(add(t, wire.Options{Refresh: true}, shop).Text)
	withOwn := shop.Wired().With("WebDesiredCount.Refresh = !Ref Mine", everyDeploy)
	for name, c := range map[string]wiringCase{
		"by the option, and kept":  {refreshed, []string{hasParameter, hasRefresh}},
		"by the service":           {shop.With(everyDeploy), []string{hasParameter, hasRefresh}},
		"by the template":          {shop.With("/Metadata.Headcount.Refresh = EveryDeploy"), []string{hasParameter, hasRefresh}},
		"after the wiring":         {shop.Wired().With(everyDeploy), []string{hasParameter, hasRefresh}},
		"not unasked":              {shop, []string{"/Parameters =", "WebDesiredCount.Refresh ="}},
		"not for a handoff":        {shop.With(everyDeploy, "Web.DesiredCount ="), []string{"/Parameters ="}},
		"beside the user's own":    {withOwn, []string{"WebDesiredCount.Refresh = !Join [' ', [!Ref Mine, !Ref HeadcountRefresh]]"}},
		"which OnChange leaves":    {withOwn.Wired().With(settings + ".Refresh = OnChange"), []string{"WebDesiredCount.Refresh = !Ref Mine", "/Parameters ="}},
		"switch to handoff":        {refreshed.With(settings + ".Wiring = Handoff"), []string{"/Parameters ="}},
		"switch to none":           {refreshed.With(settings + ".Wiring = None"), []string{"/Parameters ="}},
		"another resource uses it": {refreshed.With(settings+".Wiring = None", "Task.Family = !Sub a${HeadcountRefresh}"), []string{hasParameter}},
		"another service uses it":  {shop.With(everyDeploy).Times(2).Wired().With("Web0/Metadata.Headcount.Wiring = None"), []string{hasParameter}},
	} {
		t.Run(name, c.check)
	}
}

func TestEarlierWiringGetsRefreshOnlyWhenAskedOrChanged(t *testing.T) {
	released := shop.Wired().With("WebDesiredCount.ServiceTimeout = 120", everyDeploy)
	for _, template := range []testkit.Template{released, released.ByMacro()} {
		if string(template.Wired()) != string(template) {
			t.Errorf("it changed:\n%s", template.Wired())
		}
		expect(t, add(t, wire.Options{Refresh: true}, template).Text, hasParameter, hasRefresh, "WebDesiredCount.ServiceTimeout = 120")
		expect(t, template.With("Web.LaunchType =").Wired(), hasParameter, hasRefresh)
	}
	message := add(t, wire.Options{}, released).Notes[0].Message
	if !strings.HasSuffix(message, "run wire with --refresh") {
		t.Error(message)
	}
}

func TestTheParameterAloneFailsNoCheck(t *testing.T) {
	checking := wire.Options{Check: true}
	stated := shop.Wired().With(everyDeploy)
	for name, template := range map[string]testkit.Template{
		"a timeout of 600":     stated,
		"the released timeout": stated.With("WebDesiredCount.ServiceTimeout = 120"),
		"a Refresh of its own": stated.With("WebDesiredCount.Refresh = mine"),
		"a default":            shop.Wired().With("/Metadata.Headcount.Refresh = EveryDeploy"),
	} {
		result := add(t, checking, template)
		if string(result.Text) != string(template) {
			t.Errorf("%s: it changed:\n%s", name, result.Text)
		}
		note := result.Notes[0]
		if !note.Warning || !strings.Contains(note.Message, "EveryDeploy is not in effect") {
			t.Errorf("%s: got %+v", name, note)
		}
	}
	expect(t, add(t, wire.Options{Check: true, Refresh: true}, stated).Text, hasParameter, hasRefresh)
	expect(t, add(t, checking, shop.With(everyDeploy)).Text, hasParameter, hasRefresh)
	if note := add(t, checking, stated.Wired()).Notes[0]; note.Warning {
		t.Errorf("once it is in effect: got %+v", note)
	}
}

func TestUnwireTakesTheParameterOut(t *testing.T) {
	for _, template := range []testkit.Template{shop, conditional} {
		want, _ := wire.Remove(template.Wired())
		got, err := wire.Remove(add(t, wire.Options{Refresh: true}, template).Text)
		if err != nil || string(got.Text) != string(want.Text) {
			t.Errorf("%v\n%s", err, got.Text)
		}
	}
	got, _ := wire.Remove(shop.With(everyDeploy).ByMacro())
	expect(t, got.Text, "/Parameters =")
}

func TestMacroNeitherAddsNorRemovesTheParameter(t *testing.T) {
	response, _ := invoke(t, shop.With(everyDeploy))
	expect(t, response, "/status = success", "/fragment.Parameters =")
	response, _ = invoke(t, shop.With(everyDeploy).Wired().With(settings+".Wiring = Handoff"))
	expect(t, response, "/fragment.Parameters.HeadcountRefresh.Default = /headcount/refresh")
}
