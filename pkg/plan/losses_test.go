package plan_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// This file covers the tasks that are lost while the desired count stays, and how a loss is accepted.

const (
	policy   = "Cpu = {Type: AWS::ApplicationAutoScaling::ScalingPolicy, Properties: {PolicyName: cpu, PolicyType: TargetTrackingScaling, ScalingTargetId: !Ref Scaling}}"
	stepDown = "Down = {Type: AWS::ApplicationAutoScaling::ScalingPolicy, Properties: {PolicyName: down, PolicyType: StepScaling, ScalingTargetId: !Ref Scaling, " +
		"StepScalingPolicyConfiguration: {StepAdjustments: [{ScalingAdjustment: -1}]}}}"
	night       = "{ScheduledActionName: night, ScalableTargetAction: {MinCapacity: 0, MaxCapacity: 0}}"
	morning     = "{ScheduledActionName: morning, ScalableTargetAction: {MinCapacity: 20, MaxCapacity: 100}}"
	nightAndDay = "Scaling.ScheduledActions = [" + night + ", " + morning + "]"
	nightOnly   = "Scaling.ScheduledActions = [" + night + "]"
	suspend     = "Scaling.SuspendedState.DynamicScalingOutSuspended = true"
)

var recommended = leftOut.With(settings + " = {Wiring: Handoff, OnReplacement: Live}").ByMacro()

func percentages(minimum, maximum int) string {
	return fmt.Sprintf("Web.DeploymentConfiguration = {MinimumHealthyPercent: %d, MaximumPercent: %d}", minimum, maximum)
}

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

func TestRollouts(t *testing.T) {
	const (
		quiet   = "Web update 100>100"
		dips    = quiet + " rollout-dip"
		hotswap = "DeploymentConfiguration: {MinimumHealthyPercent: 0}"
	)
	half := leftOut.With(percentages(50, 200))
	tight := leftOut.With(percentages(100, 100))
	narrow := leftOut.With(percentages(100, 120))
	hidden := leftOut.With("/Parameters.P = {Type: Number, NoEcho: true, Default: 100}", "Web.DeploymentConfiguration.MinimumHealthyPercent = !Ref P")
	blueGreen := half.With("Web.DeploymentConfiguration.Strategy = BLUE_GREEN")
	hooked := blueGreen.With("Web.DeploymentConfiguration.LifecycleHooks = [{HookTargetArn: f, LifecycleStages: [PRE_SCALE_UP], HookDetails: {a: b}}]")
	runAll(t, map[string]scenario{
		"half may stop":          {before: half, after: half.With(newImage), want: dips, words: "down to 50 of 100"},
		"rounded up":             {before: half, live: 3, after: half.With(newImage), want: "Web update 3>3 rollout-dip", words: "down to 2 of 3"},
		"to all that there is":   {before: half, live: 1, after: half.With(newImage), want: "Web update 1>1"},
		"nothing rolls":          {before: half, after: half.With(newTag, "Web.PlacementStrategies = [{Type: random}]"), want: quiet},
		"a release is undone":    {before: half, outside: "TaskDefinition: pipeline:7", after: half.With(newTag), want: dips + " drift"},
		"blue and green":         {before: blueGreen, after: blueGreen.With(newImage), want: quiet},
		"with a hook's details":  {before: hooked, after: hooked.With(newImage), want: quiet},
		"a replacement":          {before: recommended.With(percentages(0, 100)), after: recommended.With(percentages(0, 100), newName, newImage), want: "Web replace 100>100"},
		"left at 0 by a hotswap": {before: leftOut, outside: hotswap, after: leftOut.With(newImage), want: dips + "!", words: "down to 0 of 100"},
		"and then stated":        {before: leftOut, outside: hotswap, after: leftOut.With(newImage, percentages(100, 200)), want: quiet},
		"hidden and unchanged":   {before: hidden, after: hidden.With(newImage), want: quiet},
		"hidden and given":       {before: hidden, after: hidden.With(newImage), parameters: map[string]string{"P": "50"}, changeSet: true, want: dips, words: "not known"},
		"no room":                {before: leftOut, after: tight.With(newImage), want: quiet + " will-fail"},
		"none when rounded down": {before: narrow, live: 4, after: narrow.With(newImage), want: "Web update 4>4 will-fail"},
		"room for one":           {before: narrow, live: 5, after: narrow.With(newImage), want: "Web update 5>5"},
		"nothing to stop":        {before: unscaled, then: stoppedByHand, after: unscaled.With(newImage, percentages(100, 100)), want: "Web update 0>4"},
		"no room, and no need":   {before: leftOut, after: tight, want: quiet},
	})
}

func TestLostScaleOut(t *testing.T) {
	const (
		quiet = "Web none 100>100"
		lost  = quiet + " scaling-lost"
	)
	scaled := recommended.With(policy, stepDown)
	byName := scaled.With("Web.ServiceName = web", "Cpu.ScalingTargetId =", "Cpu.ResourceId = service/prod/web", "Cpu/DependsOn = Scaling")
	renamed := scaled.Renamed("Cpu:", "Load:")
	scheduled := scaled.With(nightAndDay)
	const evening = "{ScheduledActionName: evening, ScalableTargetAction: {MinCapacity: 5, MaxCapacity: 5}}"
	schedules := func(actions ...string) string {
		return "Scaling.ScheduledActions = [" + strings.Join(actions, ", ") + "]"
	}
	floors := func(actions ...string) testkit.Template {
		return scaled.With(regexp.MustCompile(`, MaxCapacity: \d+`).ReplaceAllString(schedules(actions...), ""))
	}
	exact := scaled.With("Down.StepScalingPolicyConfiguration = {AdjustmentType: ExactCapacity, StepAdjustments: [{ScalingAdjustment: 1, MetricIntervalUpperBound: 0}]}")
	runAll(t, map[string]scenario{
		"the last policy goes":           {before: scaled, after: scaled.With("Cpu ="), want: lost, words: "as Cpu did", remedied: scaled},
		"one that scales in":             {before: scaled, after: scaled.With("Down ="), want: quiet},
		"one of two":                     {before: scaled.Renamed("-1", "1"), after: scaled.Renamed("-1", "1").With("Cpu ="), want: quiet},
		"it is retained":                 {before: scaled.With("Cpu/DeletionPolicy = Retain"), after: scaled.With("Cpu ="), want: quiet},
		"it only forecasts":              {before: scaled, after: scaled.With("Cpu.PolicyType = PredictiveScaling"), want: lost},
		"it stays behind":                {before: byName, after: byName.With(newName), want: "Web replace 100>100 scaling-lost", words: "still names web"},
		"it follows":                     {before: scaled, after: scaled.With(newName), want: "Web replace 100>100"},
		"a name that is made up":         {before: scaled, after: scaled.With("Web.LaunchType = EC2"), want: "Web replace 100>100"},
		"a new logical id":               {before: scaled, after: renamed, want: lost, words: "the cleanup of the old one deletes it"},
		"and a doubtful replacement":     {before: scaled, after: renamed.With("Web.LaunchType ="), want: "Web maybe-replace 100>100 scaling-lost"},
		"a namesake that scales in":      {before: scaled, after: scaled.With("Down.PolicyName = cpu"), want: lost, words: "is written over it"},
		"names that are swapped":         {before: scaled, after: scaled.With("Down.PolicyName = cpu", "Cpu.PolicyName = down"), want: lost},
		"with a new name":                {before: scaled, after: renamed.With("Load.PolicyName = load"), want: quiet},
		"with a new service":             {before: scaled, after: renamed.With(newName), want: "Web replace 100>100"},
		"scale-out is suspended":         {before: scaled, after: scaled.With(suspend), want: lost},
		"as it was":                      {before: scaled.With(suspend), after: scaled.With(suspend, "Scaling.MaxCapacity = 200"), want: quiet},
		"scale-in is":                    {before: scaled, after: scaled.With("Scaling.SuspendedState.DynamicScalingInSuspended = true"), want: quiet},
		"schedules are":                  {before: scheduled, after: scheduled.With("Scaling.SuspendedState.ScheduledScalingSuspended = true"), want: lost},
		"and all of them go":             {before: scheduled, after: scaled.With("Scaling.SuspendedState.ScheduledScalingSuspended = true"), want: quiet},
		"the morning goes":               {before: scheduled, after: scaled.With(nightOnly), want: lost, words: "none raises it to 100", remedied: scaled},
		"the night goes":                 {before: scheduled, after: scaled.With("Scaling.ScheduledActions = [" + morning + "]"), want: quiet},
		"a night that nothing ends":      {before: scaled, after: scaled.With(nightOnly), want: lost, words: "none raises it to 100"},
		"and one that a morning does":    {before: scaled, after: scheduled, want: quiet},
		"the morning goes, of three":     {before: scaled.With(schedules(night, evening, morning)), after: scaled.With(schedules(night, evening)), want: lost},
		"the same, of the minimum alone": {before: floors(night, evening, morning), after: floors(night, evening), want: lost, words: "MinCapacity to 5"},
		"the evening goes":               {before: scaled.With(schedules(night, evening, morning)), after: scheduled, want: quiet},
		"the morning's maximum is cut":   {before: scheduled, after: scheduled.Renamed("20, MaxCapacity: 100", "20, MaxCapacity: 30"), want: lost},
		"the maximum is the count":       {before: scaled, live: 20, after: scaled.With("Scaling.MaxCapacity = 20"), want: "Web none 20>20 scaling-lost", words: "cannot scale out"},
		"or leaves room":                 {before: scaled, live: 19, after: scaled.With("Scaling.MaxCapacity = 20"), want: "Web none 19>19"},
		"only a step for low load stays": {before: exact, after: exact.With("Cpu ="), want: lost, unmodelled: true},
		"the morning is adjusted":        {before: scheduled, after: scheduled.Renamed("MinCapacity: 20", "MinCapacity: 15"), want: quiet},
	})
}

func TestScaleOutThatMayBeLost(t *testing.T) {
	const quiet = "Web none 100>100"
	scaled := leftOut.With(policy, "/Parameters.Key = {Type: String, NoEcho: true, Default: a}", "/Conditions.On = !Equals [!Ref Key, a]")
	for words, hidden := range map[string]testkit.Template{
		"target Scaling may be removed": scaled.With("Scaling/Condition = On", "Cpu/Condition = On"),
		"the last policy":               scaled.With("Cpu/Condition = On"),
		"may no longer raise":           scaled.With("Scaling.ScheduledActions = [" + night + ", !If [On, " + morning + ", !Ref AWS::NoValue]]"),
	} {
		runAll(t, map[string]scenario{
			words:             {before: hidden, after: hidden.With("/Conditions.On = !Equals [!Ref Key, b]"), want: quiet + " scaling-lost", words: words},
			"unless it stays": {before: hidden, after: hidden, want: quiet},
		})
	}
	given := map[string]string{"Key": "b"}
	scheduled := scaled.With("Scaling.ScheduledActions = [" + night + ", !If [On, " + morning + ", !Ref AWS::NoValue]]")
	suspending := scaled.With("Scaling.SuspendedState.DynamicScalingOutSuspended = !If [On, false, true]")
	runAll(t, map[string]scenario{
		"a change set hides a schedule": {before: scheduled, after: scheduled, parameters: given, changeSet: true, want: quiet + " scaling-lost"},
		"or a suspension":               {before: suspending, after: suspending, parameters: given, changeSet: true, want: quiet + " scaling-lost"},
		"of a service that is gone":     {before: suspending, then: deletedByHand, after: suspending, parameters: given, changeSet: true, want: "Web none ?>? will-fail?"},
	})
}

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
	a := testkit.NewAccount(t, sandbox.Options{})
	for section, want := range map[string]string{
		"{Web: [rolout-dip]}": `Metadata.HeadcountAccept: Web: no finding is called "rolout-dip"`,
		"{Web: rollout-dip}":  "must be a list",
		"[rollout-dip]":       "must map each service",
		"{Web: [{cut: why}]}": `no finding is called {"cut":"why"}`,
		"{Wbe: [range-cut]}":  "names Wbe, which neither",
		"{Web/Api: [drift]}":  "names Web/Api, which neither",
		"{Scaling: [drift]}":  "Web create",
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
