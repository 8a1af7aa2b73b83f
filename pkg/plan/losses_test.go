package plan_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// This file covers the tasks that are lost while the desired count stays, and how a loss is accepted.

var recommended = leftOut.With(settings + " = {Wiring: Handoff, OnReplacement: Live}").ByMacro()

func TestDeletedServices(t *testing.T) {
	const deleted = "Web delete 100>0 service-deleted"
	gone := leftOut.With("Web =", "Scaling =")
	switched := leftOut.With("/Parameters.On = {Type: String, Default: a}", "/Conditions.On = !Equals [!Ref On, a]", "Web/Condition = On", "Scaling/Condition = On")
	successor := recommended.Renamed("Web", "Site").With("Site/Metadata.Headcount.PreviousLogicalIds = [Web]")
	express := gone.With("Site = {Type: AWS::ECS::ExpressGatewayService, Properties: {ServiceName: site}}")
	twice := leftOut.With("Old = " + string(leftOut.Get("Web").JSON()))
	runAll(t, map[string]scenario{
		"taken out":           {before: leftOut, after: gone, want: deleted, words: "with 100 tasks"},
		"by a condition":      {before: switched, after: switched, parameters: map[string]string{"On": "b"}, want: deleted, words: "keep the condition On true"},
		"in a change set":     {before: leftOut, after: gone, changeSet: true, want: deleted},
		"in Express Mode":     {before: express, after: gone, want: "Site delete ?>0 service-deleted"},
		"beside its twin":     {before: twice, after: leftOut, want: "Web none 100>100; Old delete 1>0 service-deleted"},
		"with no tasks":       {before: leftOut, then: stoppedByHand, after: gone, want: "Web delete 0>0"},
		"already gone":        {before: leftOut, then: deletedByHand, after: gone, want: "Web delete ?>0"},
		"retained":            {before: leftOut.With("Web/DeletionPolicy = Retain", "Scaling ="), after: gone, want: "Web delete 100>100"},
		"taken over":          {before: leftOut, after: successor, want: "Site create ?>100; Web delete 100>0", words: "is new; takes over from Web"},
		"two that are merged": {before: twice, after: successor.Renamed("[Web]", "[Web, Old]"), want: "Site create ?>100; Web delete 100>0; Old delete 1>0"},
	})
}

func stoppedByHand(a *testkit.Account) { a.Scale(a.Get("Web"), 0) }

func TestRangesThatAreLost(t *testing.T) {
	moved := func(a *testkit.Account) { check(a.SetRange(a.Get("Web"), 30, 100)) }
	renamed := recommended.Renamed("Web", "Site").With("Site/Metadata.Headcount.PreviousLogicalIds = [Web]")
	both := renamed.Renamed("  Scaling:", "  Bounds:")
	high := leftOut.With("Scaling.MinCapacity = 40")
	runAll(t, map[string]scenario{
		"a renamed service":       {before: recommended, live: 50, then: moved, after: renamed, want: "Site create ?>50 range-reset; Web delete 50>0"},
		"and its target":          {before: recommended, live: 50, then: moved, after: both, want: "Site create ?>50 range-reset; Web delete 50>0"},
		"whose range is as it is": {before: recommended, live: 50, after: both, want: "Site create ?>50; Web delete 50>0"},
		"a minimum that holds":    {before: high, live: 40, after: leftOut, want: "Web none 40>40 range-cut?"},
		"one that does not":       {before: high, live: 41, after: leftOut, want: "Web none 41>41"},
	})
}

func TestTasksThatOnlyTheTargetAdds(t *testing.T) {
	held := leftOut.With("Scaling.MinCapacity = 30")
	runAll(t, map[string]scenario{
		"nothing waits for them": {before: held, live: 30, after: held.With(newName), want: "Web replace 30>30 replacement-drop", words: "starts at 1, and the old one's 30"},
		"the wiring does":        {before: held.Wired(), live: 30, after: held.With(newName).Wired(), want: "Web replace 30>30"},
	})
}

func TestNeighbours(t *testing.T) {
	const doubt = "Web unknown 100>? possible-reset"
	using := func(value string) testkit.Template { return shop.With(queue, "Task.Family = "+value) }
	byARN := using("!GetAtt Queue.Arn")
	byRevision := using("!GetAtt Queue.RevisionId")
	unlisted := byARN.With("Queue/Type = AWS::New::Thing")
	const edit = "Queue.DelaySeconds = 5"
	runAll(t, map[string]scenario{
		"it stays":             {before: byARN, after: byARN.With(edit), want: "Web none 100>100"},
		"it is replaced":       {before: byARN, after: byARN.With("Queue.FifoQueue = true"), want: "Web update 100>4 count-reset unguarded-rollback?"},
		"not all of it stays":  {before: byRevision, after: byRevision.With(edit), want: doubt, words: "may change its RevisionId"},
		"a type with no rules": {before: unlisted, after: unlisted.With(edit), want: doubt, words: "or plan a change set"},
	})
}

func TestWhatASchemaSays(t *testing.T) {
	deployed := shop.With(queue, "Queue.Redrive = {Target: a, Tries: 1}", "Task.Family = !Ref Queue")
	a := testkit.NewAccount(t, sandbox.Options{}).Running(deployed, 100)
	for _, c := range []struct{ schema, provisioning, want string }{
		{`{"createOnlyProperties": ["/properties/Redrive/Tries"]}`, "FULLY_MUTABLE", "update"},
		{`{"createOnlyProperties": ["/properties/Redrive/Target"]}`, "FULLY_MUTABLE", "none"},
		{`{"createOnlyProperties": ["/properties/Redrive/*/Target"]}`, "FULLY_MUTABLE", "unknown"},
		{`{"conditionalCreateOnlyProperties": ["/properties/Redrive"]}`, "FULLY_MUTABLE", "unknown"},
		{`{}`, "FULLY_MUTABLE", "none"},
		{`{}`, "IMMUTABLE", "unknown"},
		{`{}`, "NON_PROVISIONABLE", "unknown"},
		{`not JSON`, "FULLY_MUTABLE", "unknown"},
	} {
		config := editing(a, "DescribeType", "<Schema>.*</ProvisioningType>", "<Schema>"+c.schema+"</Schema><ProvisioningType>"+c.provisioning+"</ProvisioningType>")
		if got := outcome(t, config, plan.Deploy{Template: deployed.With("Queue.Redrive.Tries = 2")}); !strings.HasPrefix(got, "Web "+c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestASchemaIsReadOnceAndOnlyIfItMatters(t *testing.T) {
	deployed := shop.With(queue, "Other/Type = AWS::SQS::Queue", "Job/Type = AWS::Lambda::Function", "Task.Family = !Sub ${Queue}${Other}")
	a := testkit.NewAccount(t, sandbox.Options{}).Running(deployed, 100)
	for want, edits := range [][]string{{"Job.Timeout = 9"}, {"Job.Timeout = 9", "Queue.DelaySeconds = 1", "Other.DelaySeconds = 1"}} {
		forecast(t, a, plan.Deploy{Template: deployed.With(edits...)})
		if got := strings.Count(strings.Join(a.Actions(), " "), "DescribeType"); got != want {
			t.Errorf("%v: %d reads", edits, got)
		}
	}
}

func TestUnusedSettings(t *testing.T) {
	const (
		quiet  = "Web none 100>100"
		unused = quiet + " settings-unused"
	)
	asked := leftOut.With("/Metadata.Headcount = {Wiring: Handoff}")
	runAll(t, map[string]scenario{
		"at the top":           {before: asked, after: asked, want: unused},
		"on the service":       {before: leftOut, after: leftOut.With(settings + " = {}"), want: unused},
		"added after wire":     {before: asked.Wired(), after: asked.Wired().With(settings + ".OnReplacement = Live"), want: unused},
		"wire has acted":       {before: asked.Wired(), after: asked.Wired(), want: quiet},
		"the macro has":        {before: asked.ByMacro(), after: asked.ByMacro(), changeSet: true, want: quiet},
		"they ask for none":    {before: leftOut, after: asked.Renamed("Handoff", "None"), want: quiet},
		"nothing to be wired":  {before: asked.With("Scaling ="), after: asked.With("Scaling ="), want: quiet},
		"only acceptances are": {before: leftOut, after: leftOut.With("/Metadata.HeadcountAccept.Web = [drift]"), want: quiet},
	})
}

func TestAcceptedFindings(t *testing.T) {
	const accept = "/Metadata.HeadcountAccept"
	half := leftOut.With(percentages(50, 200))
	released := children{"app": half.With(newImage)}
	nested := scenario{before: parent, children: children{"app": half}, service: "App/Web"}
	with := func(after testkit.Template, files children, want string) scenario {
		s := nested
		s.after = after
		s.childrenAfter = files
		s.want = "App/Web update 100>100 " + want
		return s
	}
	runAll(t, map[string]scenario{
		"a service that is gone": {before: leftOut, after: leftOut.With("Web =", "Scaling =", accept+".Web = [service-deleted]"), want: "Web delete 100>0 (service-deleted)"},
		"an error":               {before: shop, after: shop.With(newTag, accept+".Web = [count-reset]"), want: "Web update 100>4 (count-reset) unguarded-rollback?"},
		"another service's":      {before: half, after: half.With(newImage, accept+".Task = [rollout-dip]"), want: "Web update 100>100 rollout-dip"},
		"by its path":            with(parent.With(accept+" = {App/Web: [rollout-dip]}"), released, "(rollout-dip)"),
		"in its own template":    with(parent, children{"app": released["app"].With(accept + ".Web = [rollout-dip]")}, "(rollout-dip)"),
		"not by its id above":    with(parent.With("Web/Type = AWS::SQS::Queue", accept+".Web = [rollout-dip]"), released, "rollout-dip"),
		"adoption and an edit":   {before: shop, after: shop.With(newImage).ByMacro(), want: "Web update 100>100 unguarded-rollback", words: "first deploy only"},
		"and a stack tag":        {before: shop, after: shop.ByMacro(), tags: map[string]string{"a": "b"}, want: "Web update 100>100 unguarded-rollback"},
		"a move to the handoff":  {before: shop.ByMacro(), after: handoff.ByMacro(), want: "Web update 100>100 (unguarded-rollback)"},
	})
}

func TestAcceptancesThatAreRefused(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{}).Running(shop, 4)
	for section, want := range map[string]string{
		"{Web: [rolout-dip]}": `Metadata.HeadcountAccept: Web: no finding is called "rolout-dip"`,
		"{Web: rollout-dip}":  "must be a list",
		"[rollout-dip]":       "must map each service",
		"{Web: [{cut: why}]}": `no finding is called {"cut":"why"}`,
		"{Wbe: [range-cut]}":  "names Wbe, which neither",
		"{Web/Api: [drift]}":  "names Web/Api, which neither",
		"{Scaling: [drift]}":  "Web none",
	} {
		if got := outcome(t, a.Config(), plan.Deploy{Template: shop.With("/Metadata.HeadcountAccept = " + section)}); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", section, got)
		}
	}
}

func TestIgnoringOneService(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	a.Succeeds(shop.Times(2))
	p := forecast(t, a, plan.Deploy{Template: shop.Times(2)})
	p.Ignore("fixed-count:Web1", "drift:Web0")
	if got := summary(p); got != "Web0 none 4>4 fixed-count; Web1 none 4>4" {
		t.Errorf("got %s", got)
	}
}

func TestRemediesForAwkwardServices(t *testing.T) {
	const reset = "Web update 100>0 count-reset unguarded-rollback? stopped"
	parked := shop.With("Web.DesiredCount = 0", "Scaling.MinCapacity = 0")
	hidden := recommended.With("/Parameters.P = {Type: String, NoEcho: true, Default: Initial}", settings+".OnReplacement = !Ref P")
	foreign := shop.With("Size = {Type: Custom::Size}", "Web.DesiredCount = !GetAtt Size.Count")
	runAll(t, map[string]scenario{
		"one that starts at 0":     {before: parked, after: parked.With(newImage), want: reset, words: "headcount wire -w FILE"},
		"an unknown OnReplacement": {before: hidden, after: hidden.With(newName), want: "Web replace 100>? replacement-drop", words: "OnReplacement of WebHandoff is not known"},
		"a count of its own":       {before: leftOut, after: foreign.With("Web.LaunchType = EC2"), want: "Web replace 100>? replacement-drop?", words: "up to that resource", unmodelled: true},
		"stopped by hand": {
			before: leftOut, then: stoppedByHand, after: leftOut.With(newImage), want: "Web update 0>0 stopped", words: "first run aws ecs update-service --cluster prod",
		},
		"parked by a schedule": {
			before: leftOut, then: func(a *testkit.Account) { check(a.SetRange(a.Get("Web"), 0, 0)) }, after: leftOut.With(newImage),
			want: "Web update 0>0 stopped", words: "once the range has opened",
		},
		"started as it says": {before: leftOut, live: 2, after: leftOut.With(newImage), want: "Web update 2>2"},
	})
}
