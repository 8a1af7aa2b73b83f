package wire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

func TestOptions(t *testing.T) {
	const attribute, handoff = "WebDesiredCount.ServiceLogicalId = Web", "WebHandoff.ServiceArn = !Ref Web"
	byHandoff := wire.Options{Wiring: "Handoff"}
	live := wire.Options{OnReplacement: "Live"}
	named := wire.Options{Services: []string{"Web", "Elsewhere"}}
	for name, c := range map[string]struct {
		options  wire.Options
		template testkit.Template
		want     string
	}{
		"a default":                  {byHandoff, shop, handoff},
		"switches a wired service":   {byHandoff, shop.Protected(), handoff},
		"over the template's":        {byHandoff, shop.With("/Metadata.Headcount.Wiring = Attribute"), handoff},
		"but not over None":          {byHandoff, shop.With("/Metadata.Headcount.Wiring = None"), "WebHandoff ="},
		"under the service's":        {byHandoff, shop.With(settings + ".Wiring = Attribute"), attribute},
		"selects no service":         {byHandoff, unscaled, "WebHandoff ="},
		"gives way to a count of 0":  {byHandoff, shop.With("Web.DesiredCount = 0"), attribute},
		"as does the template's":     {wire.Options{}, shop.With("Web.DesiredCount = 0", "/Metadata.Headcount.Wiring = Handoff"), attribute},
		"a named service":            {named, unscaled, attribute},
		"named, over a default None": {named, unscaled.With("/Metadata.Headcount.Wiring = None"), handoff},
		"named, beside the macro":    {wire.Options{Services: named.Services, TrustMacro: true}, unscaled.BareMacro(), attribute},
		"OnReplacement":              {wire.Options{OnReplacement: "Minimum"}, shop, "WebDesiredCount.OnReplacement = Minimum"},
		"over a wired service's":     {live, shop.Protected().With("WebDesiredCount.OnReplacement = Initial"), "WebDesiredCount.OnReplacement = Live"},
		"over a default policy":      {live, shop.With("/Metadata.Headcount.OnReplacement = Initial"), "WebDesiredCount.OnReplacement = Live"},
		"under a stated policy":      {live, shop.With(settings + ".OnReplacement = Initial"), "WebDesiredCount.OnReplacement = Initial"},
	} {
		t.Run(name, func(t *testing.T) {
			wired := testkit.Template(add(t, c.options, c.template).Text)
			expect(t, wired, c.want)
			if again := add(t, c.options, wired); string(again.Text) != string(wired) {
				t.Errorf("a second run:\n%s", again.Text)
			}
		})
	}
	refuses(t, named, shop.With("Web.SchedulingStrategy = DAEMON"), "Web cannot be wired")
	refuses(t, named, shop.With(settings+".Wiring = None"), "its Wiring is None")
}

func TestOptionsOutlastTheRun(t *testing.T) {
	wired := testkit.Template(add(t, wire.Options{Wiring: "Attribute", OnReplacement: "Minimum"}, bare).Text)
	expect(t, wired, "WebDesiredCount.OnReplacement = Minimum")
	if string(wired.Protected()) != string(wired) {
		t.Errorf("a run without options:\n%s", wired.Protected())
	}
}

func TestTheMacroDoesNotGetOnReplacement(t *testing.T) {
	options := wire.Options{OnReplacement: "Minimum", TrustMacro: true}
	const warning = "put OnReplacement: Minimum in the template's Metadata.Headcount"
	if notes := add(t, options, shop.BareMacro()).Notes; !strings.Contains(fmt.Sprint(notes), warning) {
		t.Errorf("got %v", notes)
	}
	stated := shop.BareMacro().With("/Metadata.Headcount.OnReplacement = Minimum")
	if notes := add(t, options, stated).Notes; strings.Contains(fmt.Sprint(notes), warning) {
		t.Errorf("got %v", notes)
	}
}

// CloudFormation refuses a secure dynamic reference in a custom resource.
func TestNoSecureReferenceIsCopied(t *testing.T) {
	const (
		secret = `"{{resolve:secretsmanager:shop:SecretString:max}}"`
		secure = `!Sub "{{resolve:ssm-secure:/${AWS::StackName}/min}}"`
		plain  = `"{{resolve:ssm:/shop/min}}"`
	)
	for wiring, custom := range map[string]string{"Attribute": "WebDesiredCount", "Handoff": "WebHandoff"} {
		wired := func(source testkit.Template) testkit.Template {
			return add(t, wire.Options{Wiring: wiring}, source).Text
		}

		hidden := wired(shop.With("Scaling.MinCapacity = "+secure, "Scaling.MaxCapacity = "+secret, "Web.Cluster = "+secret))
		if copied := hidden.Get(custom); copied == nil || strings.Contains(string(copied.JSON()), "resolve:") {
			t.Errorf("%s is %s", custom, copied.JSON())
		}
		mixed := wired(conditional.With("Scaling/Condition =", "Scaling.MinCapacity = "+plain, "Scaling.MaxCapacity = !If [Auto, "+secret+", 9]"))
		expect(t, mixed, custom+".MinCapacity = "+plain, custom+".MaxCapacity = !If [Auto, !Ref AWS::NoValue, 9]")
	}
}

func TestTrustMacro(t *testing.T) {
	trusting := wire.Options{TrustMacro: true}
	looped := testkit.Template(`Transform: [AWS::LanguageExtensions, Headcount]
Parameters:
  Names: {Type: CommaDelimitedList}
Resources:
  Fn::ForEach::Services: [Name, !Ref Names, {"Web${Name}": {Type: AWS::ECS::Service, Properties: {InitialDesiredCount: 3}}}]
`)
	for want, template := range map[string]testkit.Template{
		"Web the macro will wire it by attribute": shop.BareMacro(),
		"WebSample the macro will wire it":        looped,
		"Web what Fn::Transform adds":             shop.BareMacro().With(settings+" = {}", "Web.Fn::Transform = {Name: AWS::Include}"),
		"Services not checked":                    looped.Renamed("!Ref Names", "!Split [',', !Ref AWS::Region]"),
	} {
		result := add(t, trusting, template)
		if string(result.Text) != string(template) || !strings.Contains(fmt.Sprint(result.Notes), want) {
			t.Errorf("got %v, want %s", result.Notes, want)
		}
	}
	expect(t, add(t, trusting, shop).Text, "WebDesiredCount.ServiceLogicalId = Web")
	refuses(t, trusting, shop.BareMacro().With("Web.SchedulingStrategy = DAEMON", settings+" = {}"), "the macro would fail")
	refuses(t, trusting, looped.With("/Transform = [Headcount, AWS::LanguageExtensions]"), "has not been expanded")
	refuses(t, trusting, looped.Renamed("Count: 3", "Count: -3"), "InitialDesiredCount must be")
}

func TestCloudFormationsLimits(t *testing.T) {
	repeat := func(n int, format string) string {
		var out strings.Builder
		for i := range n {
			fmt.Fprintf(&out, format, i)
		}
		return out.String()
	}
	withResources := func(n int) testkit.Template {
		return testkit.Template(string(bare) + repeat(n-4, "  Q%d: {Type: AWS::SQS::Queue}\n"))
	}
	withParameters := func(n int) testkit.Template {
		return testkit.Template(string(shop.With(everyDeploy)) + "Parameters:\n" + repeat(n, "  P%d: {Type: String}\n"))
	}
	withReferences := func(n int) testkit.Template {
		return shop.With("Web.Tags = [" + repeat(n, "'{{resolve:ssm:p%d}}', ") + "]")
	}
	withBytes := func(n int) testkit.Template { return shop.With("Web.Role = " + strings.Repeat("x", n)) }

	for limit, c := range map[string]struct{ fits, crosses testkit.Template }{
		"limit of 500 resources":         {withResources(499), withResources(500)},
		"limit of 200 parameters":        {withParameters(199), withParameters(200)},
		"limit of 60 dynamic references": {withReferences(30), withReferences(31)},
		"limit of 1 MB":                  {withBytes(499_000), withBytes(500_000)},
	} {
		add(t, wire.Options{}, c.fits)
		refuses(t, wire.Options{}, c.crosses, limit)
		response, _ := invoke(t, c.crosses)
		macroAddsToIt := !strings.Contains(limit, "parameters")
		if strings.Contains(response.Get("/errorMessage").Text(), limit) != macroAddsToIt {
			t.Errorf("%s: the macro says %q", limit, response.Get("/errorMessage").Text())
		}
	}
	for size, crosses := range map[int]bool{20_000: false, 30_000: true, 60_000: false} {
		notes := add(t, wire.Options{}, withBytes(size)).Notes
		if strings.Contains(fmt.Sprint(notes), "over 51,200 bytes") != crosses {
			t.Errorf("%d bytes: got %v", size, notes)
		}
	}
	notes := add(t, wire.Options{}, withResources(501)).Notes
	if last := notes[len(notes)-1]; !last.Warning || !strings.Contains(last.Message, "limit of 500 resources") {
		t.Errorf("got %+v", last)
	}
}
