package plan_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

// This file covers the line between an error, a warning and no finding.

var protected = shop.BareMacro()

func TestALowStartIsAWarningOnlyWhereItIsChosen(t *testing.T) {
	stating := func(wiring, policy string) testkit.Template {
		return protected.With(settings + " = {Wiring: " + wiring + ", OnReplacement: " + policy + "}")
	}
	minimum := stating("Handoff", "Minimum")
	initial := stating("Attribute", "Initial")
	const capped = "Scaling.MaxCapacity = 50"
	renamed := minimum.Renamed("Web", "Site")
	unsearched := renamed.With("Site/Metadata.Headcount.PreviousLogicalIds = []")
	runAll(t, map[string]scenario{
		"Minimum":                {before: minimum, after: minimum.With(newName), want: "Web replace 100>2 replacement-drop?", remedied: protected.With(newName)},
		"Initial":                {before: initial, after: initial.With(newName), want: "Web replace 100>4 replacement-drop?"},
		"not the whole cause":    {before: minimum, after: minimum.With(newName, capped), want: "Web replace 100>2 replacement-drop"},
		"Live":                   {before: protected, after: protected.With(newName, capped), want: "Web replace 100>50 replacement-drop"},
		"a rename":               {before: minimum, after: renamed, want: "Site create ?>4 replacement-drop? likely-rename?; Web delete 100>0"},
		"that Live would miss":   {before: minimum, after: unsearched, want: "Site create ?>4 replacement-drop likely-rename; Web delete 100>0"},
		"one that loses no task": {before: unscaled, live: 4, after: unscaled.Renamed("Web", "Site"), want: "Site create ?>4 likely-rename?; Web delete 4>0"},
	})
}

func TestWhatTheAuthorPlainlyMeant(t *testing.T) {
	singleton := unscaled.With("Web.DesiredCount = 1", percentages(0, 100))
	pair := singleton.With("Web.DesiredCount = 2")
	idle := leftOut.With(percentages(0, 100))
	none := unscaled.With("Web.DesiredCount = 0")
	runAll(t, map[string]scenario{
		"a lower count":         {before: unscaled, live: 4, after: unscaled.With("Web.DesiredCount = 2", newName), want: "Web replace 4>2"},
		"of 0":                  {before: unscaled, live: 4, after: none, want: "Web update 4>0"},
		"but not after a raise": {before: unscaled, live: 5, after: none, want: "Web update 5>0 count-reset unguarded-rollback? stopped"},
		"nor a count left out":  {before: unscaled, live: 4, after: unscaled.With("Web.DesiredCount =", newName), want: "Web replace 4>1 replacement-drop"},
		"a service made at 0":   {before: unscaled.With("Web ="), after: none, want: "Web create ?>0"},
		"a singleton's rollout": {before: singleton, live: 1, after: singleton.With(newImage), want: "Web update 1>1"},
		"but not a pair's":      {before: pair, live: 2, after: pair.With(newImage), want: "Web update 2>2 rollout-dip"},
		"nor an idle service's": {before: idle, live: 1, after: idle.With(newImage), want: "Web update 1>1 rollout-dip"},
	})
}

func TestLeavingHeadcountIsNoFinding(t *testing.T) {
	for name, wired := range map[string]testkit.Template{"handoff": protected, "attribute": protected.With(settings + ".Wiring = Attribute")} {
		left, err := wire.Remove(wired)
		check(err)
		after := testkit.Template(left.Text).With("Web/Metadata =")
		want := map[string]string{"handoff": "Web none 100>100", "attribute": "Web update 100>100"}[name]
		t.Run(name, scenario{before: wired, after: after, want: want}.run)
	}
	attribute := protected.With(settings + ".Wiring = Attribute")
	runAll(t, map[string]scenario{
		"beside an edit":          {before: attribute, after: leftOut.With(newImage), want: "Web update 100>100 unguarded-rollback"},
		"only the Transform goes": {before: protected, live: 4, after: shop, want: "Web update 4>4 fixed-count", remedied: protected},
	})
}

func TestARiskIsReportedInTheDeployThatBringsItIn(t *testing.T) {
	const quiet = "Web none 100>100"
	attribute := protected.With(settings + ".Wiring = Attribute")
	minimum := protected.With(settings + ".OnReplacement = Minimum")
	asleep := attribute.With(settings + ".Refresh = OnChange")
	half := protected.With(percentages(50, 200))
	runAll(t, map[string]scenario{
		"a new service":          {before: unscaled.With("Web ="), after: shop, want: "Web create ?>4 fixed-count", remedied: protected},
		"that nothing scales":    {before: unscaled.With("Web ="), after: unscaled, want: "Web create ?>4"},
		"a new target":           {before: unscaled, after: shop, want: quiet + " fixed-count"},
		"the next deploy":        {before: shop, after: shop.With("Queue/Type = AWS::SQS::Queue"), want: quiet},
		"a weaker OnReplacement": {before: protected, after: minimum, want: quiet + " replacement-drop?", remedied: protected},
		"that stays":             {before: minimum, after: minimum.With(newImage), want: "Web update 100>100"},
		"no search":              {before: protected, after: protected.With(settings + ".PreviousLogicalIds = []"), want: quiet + " replacement-drop?"},
		"a list":                 {before: protected, after: protected.With(settings + ".PreviousLogicalIds = [Old]"), want: quiet},
		"no Refresh":             {before: attribute, after: asleep, want: "Web update 100>100 no-refresh", remedied: attribute},
		"as before":              {before: asleep, after: asleep.With(newImage), want: "Web update 100>100"},
		"a lower percentage":     {before: protected, after: half, want: "Web update 100>100 rollout-dip", remedied: protected},
		"a higher one":           {before: half, after: protected.With(percentages(75, 200)), want: "Web update 100>100"},
		"a release":              {before: protected, after: protected.With(newImage), want: "Web update 100>100"},
	})
}

func TestAStandingRiskIsPrintedOnce(t *testing.T) {
	deployed := leftOut.With(percentages(50, 200)).Times(3)
	a := testkit.NewAccount(t, sandbox.Options{})
	a.Succeeds(deployed)
	p := forecast(t, a, plan.Deploy{Template: deployed.With(newImage, "Web2.DeploymentConfiguration.MinimumHealthyPercent = 0")})
	text := p.Table().Text()
	isFolded := strings.Contains(text, "Web0, Web1: warning rollout-dip") && strings.Contains(text, "\nWeb2: warning rollout-dip")
	if !isFolded || strings.Count(text, "warning") != 2 || len(findingsOf(p)) != 3 || fails(p) {
		t.Errorf("got %s", text)
	}
}

func TestEditsOfTheCount(t *testing.T) {
	parkable := protected.With("Scaling.MinCapacity = 0")
	counting := func(tasks string) testkit.Template { return parkable.With("Web.DesiredCount = " + tasks) }
	keeping := settings + ".OnCountEdit = Keep"
	runAll(t, map[string]scenario{
		"a rise that is met":      {before: parkable, live: 60, after: counting("8"), want: "Web none 60>60"},
		"one that is applied":     {before: parkable, live: 5, after: counting("8"), want: "Web none 5>8"},
		"one that is kept out":    {before: parkable.With(keeping), live: 5, after: counting("8").With(keeping), want: "Web none 5>5 count-edit-ignored", remedied: counting("8")},
		"a fall":                  {before: parkable, live: 4, after: counting("3"), want: "Web none 4>4 count-edit-ignored"},
		"to 0, by another wiring": {before: parkable, live: 4, after: counting("0"), want: "Web update 4>4 count-edit-ignored"},
		"from 0":                  {before: counting("0"), then: stoppedByHand, after: counting("3"), want: "Web update 0>3"},
	})
}

func TestAHandoffThatIsAskedForZero(t *testing.T) {
	counted := shop.With("/Parameters.Count = {Type: Number, Default: 3}", "Web.DesiredCount = !Ref Count", "Scaling.MinCapacity = 0")
	empty := unscaled.With("Web =")
	zero := map[string]string{"Count": "0"}
	runAll(t, map[string]scenario{
		"after wire": {
			before: empty, after: counted.Protected(), parameters: zero, want: "Web create ?>1 settings-unused", words: "Wiring: Attribute",
			remedied: counted.With(settings + ".Wiring = Attribute").Protected(),
		},
		"for 3":           {before: empty, after: counted.Protected(), want: "Web create ?>3"},
		"under the macro": {before: empty, after: counted.BareMacro(), parameters: zero, want: "Web create ?>0"},
	})
}

func TestAnOlderProvider(t *testing.T) {
	older := withProvider(sandbox.Provider{IsOutdated: true})
	wired := shop.Protected()
	runAll(t, map[string]scenario{
		"takes part":   {before: wired, then: older, after: shop.With(newName).Protected(), want: "Web replace 100>100; not-examined", words: "upgrade"},
		"as the macro": {before: protected, then: older, after: protected.With(newImage), want: "Web update 100>100; not-examined"},
		"or does not":  {before: wired, then: older, after: wired.With(newImage), want: "Web update 100>100"},
	})
}

func TestTheBareMacrosChangeOfWiringIsAnAdoption(t *testing.T) {
	older := func(a *testkit.Account) { a.Install(a.Handler, testkit.OlderMacro{}) }
	upgrade := func(a *testkit.Account) { a.Install(a.Handler, wire.Macro{}) }
	runAll(t, map[string]scenario{
		"by itself":      {first: older, before: protected, then: upgrade, after: protected, want: "Web update 100>100 (unguarded-rollback)"},
		"beside an edit": {first: older, before: protected, then: upgrade, after: protected.With(newImage), want: "Web update 100>100 unguarded-rollback"},
	})
}

func TestAStaleCopyOfTheRange(t *testing.T) {
	const quiet = "Web none 100>100"
	wired := shop.Protected()
	stale := wired.With("Scaling.MaxCapacity = 300")
	runAll(t, map[string]scenario{
		"a higher maximum": {before: wired, after: stale, want: quiet + " stale-copy?", words: "headcount wire -w", remedied: stale.Protected()},
		"a higher minimum": {before: wired, after: wired.With("Scaling.MinCapacity = 3"), want: quiet + " stale-copy?"},
		"a lower copy":     {before: wired, after: wired.With("WebHandoff.MaxCapacity = 50"), want: quiet + " stale-copy?"},
		"the next deploy":  {before: stale, after: stale.With(newImage), want: "Web update 100>100"},
		"under the macro":  {before: protected, after: protected.With("Scaling.MaxCapacity = 300"), want: quiet},
	})
}

func TestADeletionBesideANewServiceMayBeARename(t *testing.T) {
	const (
		want  = "Site create ?>4; Web delete 100>0 service-deleted"
		offer = "for Site to take over from it, set PreviousLogicalIds: [Web]"
	)
	unlike := protected.Renamed("Web", "Site").Renamed(" Scaling:", " Range:").Renamed("Task:", "Job:").Renamed("Ref Task", "Ref Job").
		With("Job.ContainerDefinitions = [{Name: store, Image: 'store:1'}]")
	naming := func(id string) testkit.Template {
		return unlike.With("Site/Metadata.Headcount.PreviousLogicalIds = [" + id + "]")
	}
	runAll(t, map[string]scenario{
		"nothing in common": {before: protected, after: unlike, want: want, words: offer, remedied: naming("Web")},
		"a mistyped name":   {before: protected, after: naming("Wbe"), want: want, words: offer},
		"no new service":    {before: protected, after: protected.With("Web =", "Scaling ="), want: "Web delete 100>0 service-deleted", words: "takes over from it; keep it"},
	})
}

func TestTheAdviceToApplyEditsSaysThatAnAttributeLowers(t *testing.T) {
	for wiring, words := range map[string]string{"Attribute": "lowers the live count", "Handoff": "Metadata.Headcount; if it is meant"} {
		keeping := protected.With(settings + " = {OnCountEdit: Keep, Wiring: " + wiring + "}")
		want := map[string]string{"Attribute": "Web update 5>5", "Handoff": "Web none 5>5"}[wiring] + " count-edit-ignored"
		t.Run(wiring, scenario{before: keeping, live: 5, after: keeping.With("Web.DesiredCount = 8"), want: want, words: words}.run)
	}
}
