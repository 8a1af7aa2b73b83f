package plan_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

const otherStack = `Resources:
  Range:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties: {ServiceNamespace: ecs, ScalableDimension: "ecs:service:DesiredCount", ResourceId: service/prod/web, MinCapacity: 3, MaxCapacity: 100}`

var (
	named    = leftOut.With("Web.ServiceName = web")
	unscaled = shop.With("Scaling =")
	handoff  = shop.With(settings + ".Wiring = Handoff")
	newImage = `Task.ContainerDefinitions = [{Name: web, Image: "shop:2"}]`
)

func scaledFromElsewhere(a *testkit.Account) { check(a.SetRange(a.Get("Web"), 3, 100)) }
func deletedByHand(a *testkit.Account)       { check(a.DeleteService(a.Get("Web"))) }

func marked(t testkit.Template) testkit.Template {
	return testkit.Template("\ufeff# The shop\r\n" + string(t))
}

func withProvider(p sandbox.Provider) func(*testkit.Account) {
	return func(a *testkit.Account) {
		a.SetProvider(p)
		a.Reinstall(func(o *resource.Options) { o.ReadOnly = p.ReadOnly })
	}
}

func denied(action string) func(*testkit.Account) {
	return func(a *testkit.Account) { a.Fail(action, sandbox.Deny) }
}

func TestValuesThatCannotBeKnown(t *testing.T) {
	const key = "/Parameters.Key = {Type: String, NoEcho: true, Default: a}"
	given := map[string]string{"Key": "b"}
	hiddenCount := shop.With("/Parameters.Count = {Type: Number, NoEcho: true, Default: 4}", "Web.DesiredCount = !Ref Count")
	mapped := shop.With(key, "/Mappings.Grace.a = {Seconds: 30, Other: 1}", "Web.HealthCheckGracePeriodSeconds = !FindInMap [Grace, !Ref Key, Seconds]")
	gated := leftOut.With(key, "/Conditions.First = !Equals [!Ref Key, a]")
	branched := gated.With("Web.ServiceName = !If [First, web, other]")
	conditional := gated.With("Web/Condition = First", "Scaling/Condition = First")
	inTask := shop.With(key, "Task.Cpu = !Ref Key")
	inCluster := shop.With(key, "Web.Cluster = !Ref Key", "Scaling.ResourceId = !Sub service/${Key}/${Web.Name}")
	runAll(t, map[string]scenario{
		"a hidden count is sent": {
			before: hiddenCount, after: hiddenCount.With(newImage), want: "Web update 100>? possible-reset",
			words: "Count is NoEcho", remedied: hiddenCount.With(newImage).Wired(),
		},
		"a hidden name stays": {before: branched, live: 1, after: branched.With("Web.LaunchType = EC2", "Web.Cluster = !GetAtt Cluster.Arn"), want: "Web replace 1>2 name-collision equivalent-edit"},
		"or a change set hides it": {
			before: branched, live: 1, after: branched.With("Web.LaunchType = EC2", "Web.Cluster = !GetAtt Cluster.Arn"), changeSet: true, want: "Web replace 1>2 name-collision? equivalent-edit",
		},
		"a hidden name may be another's": {
			before: gated.With("Web.ServiceName = web"), after: gated.With("Web.ServiceName = web", "Api = {Type: AWS::ECS::Service, Properties: {Cluster: prod, ServiceName: !If [First, web, api]}}"),
			want: "Web none 100>100; Api create ?>1 name-collision?",
		},
		"or is not sent":            {before: hiddenCount, after: hiddenCount, want: "Web none 100>100"},
		"or nothing autoscales":     {before: hiddenCount.With("Scaling ="), after: hiddenCount.With("Scaling =", newImage), want: "Web update 100>? possible-reset"},
		"or Headcount answers":      {before: hiddenCount.Wired(), after: hiddenCount.With(newImage).Wired(), want: "Web update 100>100"},
		"a hidden key's entry":      {before: mapped, after: mapped.With("/Mappings.Grace.a.Seconds = 60"), want: "Web unknown 100>? possible-reset"},
		"another entry":             {before: mapped, after: mapped.With("/Mappings.Grace.a.Other = 2"), want: "Web none 100>100"},
		"a branch not taken":        {before: branched, after: gated.With("Web.ServiceName = !If [First, web, third]"), want: "Web unknown 100>? replacement-drop"},
		"a hidden name may collide": {before: branched, live: 1, after: gated.With("Web.ServiceName = !If [First, web, third]", "Web.LaunchType = EC2"), want: "Web replace 1>2 name-collision?"},
		"a hidden name replaces":    {before: gated.With("Web.DesiredCount = 4").ByMacro(), after: branched.With("Web.DesiredCount = 4").ByMacro(), want: "Web replace 100>? replacement-drop", words: "starts at 2"},
		"both branches":             {before: branched, after: gated.With("Web.ServiceName = !If [First, a, b]"), want: "Web replace 100>2 replacement-drop"},
		"a hidden condition":        {before: conditional, after: conditional.With("/Conditions.First = !Equals [!Ref Key, b]"), want: "Web unknown 100>? possible-reset", words: "may delete"},
		"a doubt wakes the copy":    {before: inTask.Wired(), after: inTask.Wired(), parameters: given, want: "Web unknown 100>100"},
		"or not, as it is stale":    {before: shop.With(key).Wired().With("Web.PropagateTags = !Ref Key"), after: shop.With(key).Wired().With("Web.PropagateTags = !Ref Key"), parameters: given, want: "Web unknown 100>? possible-reset"},
		"or may not, beside a stack tag": {
			before: inTask.Wired(), after: inTask.Wired(), parameters: given, tags: given, want: "Web update 100>? possible-reset",
			words: "gives it a Refresh", remedied: inTask.Refreshed(),
		},
		"a hidden cluster moves": {before: inCluster.ByMacro(), after: inCluster.ByMacro(), parameters: given, want: "Web replace 100>2 replacement-drop"},
		"a count from a resource": {
			before: shop, after: shop.With("Size = {Type: Custom::Size}", "Web.DesiredCount = !GetAtt Size.Count"),
			want: "Web update 100>? possible-reset? unguarded-rollback?", unmodelled: true,
		},
	})
}

func TestValuesFromOutsideTheStack(t *testing.T) {
	parameterStore := func(value string) func(*testkit.Account) {
		return func(a *testkit.Account) { a.SetSSMValue("/cpu", value) }
	}
	network := func(subnet string) func(*testkit.Account) {
		return func(a *testkit.Account) {
			a.Try(sandbox.Deployment{Stack: "network", Template: []byte("Resources: {Q: {Type: AWS::SQS::Queue}}\nOutputs: {Subnet: {Value: " + subnet + "}}")})
		}
	}
	referring := shop.With(`Task.Cpu = "{{resolve:ssm:/cpu}}"`)
	secret := shop.With(`Task.Cpu = "{{resolve:secretsmanager:a}}"`)
	output := func(arguments string) testkit.Template {
		return shop.With("Web.NetworkConfiguration.AwsvpcConfiguration.Subnets = [{Fn::GetStackOutput: {StackName: network, " + arguments + "}}]")
	}
	subnet := output("OutputName: Subnet")
	byRole := output("OutputName: Subnet, RoleArn: r")
	runAll(t, map[string]scenario{
		"a reference stays":    {first: parameterStore("1"), before: referring, after: referring, want: "Web none 100>100"},
		"its value changes":    {first: parameterStore("1"), then: parameterStore("2"), before: referring, after: referring, want: "Web unknown 100>? possible-reset"},
		"it may not be read":   {first: parameterStore("1"), then: denied("ssm:GetParameter"), before: referring, after: referring, want: "Web unknown 100>? possible-reset"},
		"a secret stays":       {before: secret, after: secret, want: "Web none 100>100"},
		"another secret":       {before: secret, after: secret.Renamed("manager:a", "manager:b"), want: "Web unknown 100>? possible-reset"},
		"an output stays":      {first: network("a"), before: subnet, after: subnet, want: "Web none 100>100"},
		"an output changes":    {first: network("a"), then: network("b"), before: subnet, after: subnet, want: "Web update 100>4 count-reset unguarded-rollback?"},
		"an output is missing": {first: network("a"), before: subnet, after: output("OutputName: Typo"), want: "Web unknown 100>? will-fail", unmodelled: true},
		"read through a role":  {first: network("a"), before: byRole, after: byRole, want: "Web unknown 100>? possible-reset"},
		"a parameter is missing": {
			before: leftOut, after: leftOut.With("/Parameters.P = {Type: 'AWS::SSM::Parameter::Value<String>', Default: /typo}"),
			want: "Web none 100>100; will-fail", unmodelled: true,
		},
	})
}

func TestTextThatAWSReturnsDifferently(t *testing.T) {
	tagged := func(text string) testkit.Template { return shop.With("Web.Tags = [{Key: team, Value: " + text + "}]") }
	inTask := func(text string) testkit.Template { return shop.Image(text) }
	const reset = "Web update 100>4 count-reset unguarded-rollback?"
	executes := testkit.Template(strings.Replace(string(shop), "DesiredCount: 4", "DesiredCount: 4\n      EnableExecuteCommand: yes", 1))
	conditional := shop.With("/Parameters.City = {Type: String, Default: Zürich}", "/Conditions.Swiss = !Equals [!Ref City, Zürich]", "Task.Cpu = !If [Swiss, 1, 2]")
	rebalancing := func(value string) testkit.Template { return leftOut.With("Web.AvailabilityZoneRebalancing = " + value) }
	const disabled = "AvailabilityZoneRebalancing: DISABLED"
	runAll(t, map[string]scenario{
		"beyond ASCII":           {before: tagged("café"), after: tagged("café"), want: "Web none 100>100"},
		"in a task definition":   {before: inTask("café"), after: inTask("café"), want: "Web none 100>100"},
		"in a condition":         {before: conditional, after: conditional, want: "Web none 100>100"},
		"wired":                  {before: tagged("café").Wired(), after: tagged("café").Wired(), want: "Web none 100>100"},
		"an edit beyond ASCII":   {before: tagged("café"), after: tagged("cafè"), want: reset},
		"of a task definition":   {before: inTask("café"), after: inTask("cafè"), want: reset},
		"in a change set":        {before: tagged("café"), after: tagged("cafè"), changeSet: true, want: "Web unknown 100>? possible-reset"},
		"a byte order mark":      {before: marked(shop), after: marked(shop), want: "Web none 100>100"},
		"a control character":    {before: tagged(`"\u0002a\u0003"`), after: tagged(`"\u0002a\u0003"`), want: "Web none 100>100"},
		"a YAML 1.1 boolean":     {before: shop.With("Web.EnableExecuteCommand = true"), after: executes, want: "Web none 100>100"},
		"a default spelled out":  {before: leftOut, outside: disabled, after: rebalancing("DISABLED"), want: "Web update 100>100"},
		"or given another value": {before: leftOut, outside: disabled, after: rebalancing("ENABLED"), want: "Web update 100>100"},
	})
}

func TestHeadcountResourcesThatWillFail(t *testing.T) {
	removeProvider := func(a *testkit.Account) { a.RemoveProvider() }
	readOnly := withProvider(sandbox.Provider{ReadOnly: true})
	elsewhere := withProvider(sandbox.Provider{Clusters: "dev,test-*"})
	live := handoff.With(settings + ".OnReplacement = Live")
	stranger := "Stranger = {Type: Custom::DesiredCountHandoff, Properties: {ServiceToken: !ImportValue headcount-ServiceToken, ServiceArn: 'arn:aws:ecs:r:1:service/prod/x'}}"
	byRef := shop.Wired().With("/Parameters.Id = {Type: String, Default: Web}", "WebDesiredCount.ServiceLogicalId = !Ref Id")
	runAll(t, map[string]scenario{
		"a handoff's setting": {
			before: handoff.Wired(), after: handoff.Wired().With("WebHandoff.OnReplacement = Alive"), want: "Web none 100>? will-fail",
			words: "OnReplacement must be", remedied: handoff.Wired().With("WebHandoff.OnReplacement = Live"),
		},
		"another stack's service":   {before: leftOut, after: leftOut.With(stranger), want: "Web none 100>100; will-fail", words: "not a resource of this stack"},
		"a new token":               {before: handoff.Wired(), after: handoff.Wired().With("WebHandoff.ServiceToken = other"), want: "Web none 100>? will-fail", unmodelled: true},
		"no provider":               {before: shop, then: removeProvider, after: shop.Wired(), want: "Web unknown 100>? will-fail", words: "not installed"},
		"no macro":                  {before: unscaled, then: removeProvider, after: unscaled.ByMacro(), want: "Web none 100>100; will-fail"},
		"another cluster":           {before: shop.Wired(), then: elsewhere, after: shop.With(newTag).Wired(), want: "Web update 100>? will-fail", words: "Clusters parameter"},
		"that of a handoff":         {before: handoff.Wired(), then: elsewhere, after: handoff.With(newName).Wired(), want: "Web replace 100>? will-fail"},
		"which need not read":       {before: handoff.Wired(), then: elsewhere, after: live.Wired(), want: "Web none 100>100"},
		"which need not run":        {before: handoff.Wired(), then: elsewhere, after: handoff.With(newTag).Wired(), want: "Web update 100>100"},
		"a cluster by pattern":      {before: shop.Wired(), then: withProvider(sandbox.Provider{Clusters: "dev,pr*"}), after: shop.With(newTag).Wired(), want: "Web update 100>100"},
		"a read-only handoff":       {before: live.Wired(), then: readOnly, after: live.With(newName).Wired(), want: "Web replace 100>? will-fail", words: "read-only"},
		"in a race with the target": {before: leftOut.Wired(), live: 2, then: readOnly, after: leftOut.With(newName).Wired(), want: "Web replace 2>2 will-fail?"},
		"with nothing to raise":     {before: handoff.Wired(), then: readOnly, after: live.Wired(), want: "Web none 100>100"},
		"a read-only guard":         {before: shop.Wired(), then: readOnly, after: shop.With(newTag).Wired(), want: "Web update 100>100 unguarded-rollback", words: "read-only"},
		"a provider out of sight":   {before: shop.Wired(), then: denied("cloudformation:ListExports"), after: shop.With(newTag).Wired(), want: "Web update 100>100; not-examined"},
		"a logical id by Ref":       {before: byRef, after: byRef.With(newTag), want: "Web update 100>4 count-reset stale-copy unguarded-rollback"},
	})
}

func TestServicesAndTargetsThatWillFail(t *testing.T) {
	codeDeploy := leftOut.With("Web.DeploymentController.Type = CODE_DEPLOY")
	fixedCodeDeploy := codeDeploy.With("Web.DesiredCount = 4")
	connected := leftOut.With(settings+".OnReplacement = Live",
		"Web.ServiceConnectConfiguration = {Enabled: true, Namespace: shop, Services: [{PortName: http, DiscoveryName: web}]}")
	moved := connected.With(newName)
	bare := leftOut.With("Scaling =")
	id := func(text string) testkit.Template { return leftOut.With("Scaling.ResourceId = " + text) }
	outsider := func(a *testkit.Account) {
		_, err := a.CreateService("prod", "next", 1)
		check(err)
	}
	runAll(t, map[string]scenario{
		"CodeDeploy's task":         {before: codeDeploy, after: codeDeploy.With(newImage), want: "Web update 100>100 will-fail", remedied: codeDeploy},
		"CodeDeploy's count alone":  {before: fixedCodeDeploy, after: codeDeploy, want: "Web update 100>100 will-fail? (unguarded-rollback)", words: "change one of the service's Tags", remedied: codeDeploy.With(newTag)},
		"CodeDeploy's fixed count":  {before: fixedCodeDeploy, after: fixedCodeDeploy.With(newTag), want: "Web update 100>4 count-reset unguarded-rollback?", words: "leave DesiredCount out and,", remedied: codeDeploy.With(newTag)},
		"a Service Connect name":    {before: connected.Wired(), after: moved.Wired(), want: "Web replace 100>100 will-fail", remedied: moved.Renamed("Name: web}", "Name: next}").Wired()},
		"that stays in place":       {before: connected.Wired(), after: connected.With(newTag).Wired(), want: "Web update 100>100"},
		"a deleted service":         {before: leftOut, then: deletedByHand, after: leftOut.With(newTag), want: "Web unknown ?>? will-fail", words: "new logical id", remedied: leftOut.With(newTag).Renamed("Web", "Site")},
		"made again under its name": {before: named, then: deletedByHand, after: named.Renamed("Web", "Site"), want: "Site create ?>2 possible-reset; Web delete ?>0", unmodelled: true},
		"that is left alone":        {before: leftOut, then: deletedByHand, after: leftOut, want: "Web none ?>?"},
		"that the macro spares":     {before: shop.ByMacro(), then: deletedByHand, after: shop.ByMacro(), want: "Web none ?>?"},
		"whose target is updated":   {before: leftOut, then: deletedByHand, after: leftOut.With("Scaling.MinCapacity = 3"), want: "Web none ?>? will-fail"},
		"a DAEMON with a count":     {before: bare, after: bare.With("Agent = {Type: AWS::ECS::Service, Properties: {SchedulingStrategy: DAEMON, DesiredCount: 1}}"), want: "Web none 100>100; Agent create ?>? will-fail"},
		"a cluster's ARN in an id": {
			before: bare, live: 1, after: id("!Sub service/${Cluster.Arn}/${Web.Name}"), want: "Web none 1>1 will-fail", words: "holds an ARN", remedied: leftOut,
		},
		"a new service's ARN":      {before: bare.With("Web ="), after: id("!Sub service/prod/${Web}"), want: "Web create ?>1 will-fail"},
		"no such service":          {before: bare, after: id("service/prod/typo"), want: "Web none 100>100; will-fail", words: "no service typo"},
		"the cluster left behind":  {before: id("!Sub service/prod/${Web.Name}"), after: id("!Sub service/prod/${Web.Name}").With("Web.Cluster = next"), want: "Web replace 100>1 replacement-drop scaling-lost; will-fail"},
		"a range upside down":      {before: leftOut, after: leftOut.With("Scaling.MinCapacity = 101"), want: "Web none 100>100 will-fail"},
		"a renamed target":         {before: leftOut, after: leftOut.Renamed("  Scaling:", "  Bounds:"), want: "Web none 100>100 will-fail", words: "keep that logical id", remedied: leftOut},
		"renamed with its service": {before: leftOut, live: 1, after: leftOut.Renamed("  Scaling:", "  Bounds:").With(newName), want: "Web replace 1>2"},
		"a target from elsewhere":  {before: bare, then: scaledFromElsewhere, after: leftOut, want: "Web none 100>100 will-fail?", words: "already has a scalable target"},
		"two targets":              {before: leftOut, after: leftOut.With("Again = " + string(leftOut.Get("Scaling").JSON())), want: "Web none 100>100 will-fail"},
		"two that are new":         {before: bare, after: leftOut.With("Again = " + string(leftOut.Get("Scaling").JSON())), want: "Web none 100>100 will-fail will-fail"},
		"a name held outside":      {before: leftOut, live: 1, then: outsider, after: leftOut.With(newName), want: "Web replace 1>2 name-collision"},
		"a name that may collide":  {before: named, live: 1, after: named.With("Web.SchedulingStrategy = REPLICA"), want: "Web maybe-replace 1>? name-collision? equivalent-edit"},
	})
}

func TestCapacityLostThroughTheTarget(t *testing.T) {
	moveRange := func(lower, upper int) func(*testkit.Account) {
		return func(a *testkit.Account) { check(a.SetRange(a.Get("Web"), lower, upper)) }
	}
	narrow := shop.With("Scaling.MaxCapacity = 60").Wired()
	capped := shop.With("Scaling.MaxCapacity = 60", newName, settings+".OnReplacement = Live")
	rescheduled := narrow.With("Scaling.ScheduledActions = [{Schedule: at}]")
	literal := named.With("Scaling.ResourceId = service/prod/web", "Scaling/DependsOn = Web", settings+".OnReplacement = Live")
	following := literal.With(newName, "Scaling.ResourceId = !Sub service/prod/${Web.Name}")
	// Its first target is for the other cluster's service of the same name.
	namesakes := named.With("Trial = {Type: AWS::ECS::Service, Properties: {Cluster: test, ServiceName: web}}",
		"Scaling.ResourceId = service/test/web", "Scaling/DependsOn = Trial", "Scaling.MaxCapacity = 3",
		"Main = "+string(literal.Get("Scaling").JSON()))
	bare := testkit.Template("Resources: {Q: {Type: AWS::SQS::Queue}}")
	newClusters := named.With("Cluster.ClusterName =", "Test/Type = AWS::ECS::Cluster",
		"Trial = {Type: AWS::ECS::Service, Properties: {Cluster: !Ref Test, ServiceName: web}}")
	ownsService := func(a *testkit.Account) {
		_, err := a.CreateService("prod", "web", 80)
		check(err)
	}
	onlyTarget := testkit.Template(otherStack)
	runAll(t, map[string]scenario{
		"a schedule has raised it": {
			before: narrow, live: 80, then: moveRange(30, 90), after: rescheduled, want: "Web none 80>60 range-reset", words: "put the live range in the template",
			remedied: rescheduled.With("Scaling.MinCapacity = 30", "Scaling.MaxCapacity = 90").Wired(),
		},
		"only its minimum":        {before: narrow, live: 40, then: moveRange(30, 60), after: rescheduled, want: "Web none 40>40 range-reset"},
		"a schedule has cut it":   {before: narrow, live: 9, then: moveRange(1, 10), after: rescheduled, want: "Web none 9>9"},
		"the target is untouched": {before: narrow, live: 80, then: moveRange(30, 90), after: narrow.With(newImage), want: "Web update 80>80"},
		"a cut above the count":   {before: leftOut, live: 8, after: leftOut.With("Scaling.MaxCapacity = 9"), want: "Web none 8>8"},
		"a cut, wired":            {before: shop.Wired(), after: shop.With("Scaling.MaxCapacity = 9").Wired(), want: "Web update 100>9 range-cut", words: "changes MaxCapacity"},
		"another stack's service": {first: ownsService, before: onlyTarget, after: onlyTarget.With("Range.MaxCapacity = 9"), want: "range-cut"},
		"that loses its target":   {first: ownsService, before: onlyTarget, after: onlyTarget.With("Range =", "Q/Type = AWS::SQS::Queue"), want: "scaling-lost"},
		"one name in two clusters": {
			before: namesakes, after: namesakes.With("Main.MaxCapacity = 50", "Scaling.MinCapacity = 3"), want: "Web none 100>50 range-cut; Trial none 2>3",
		},
		"in two clusters that are new": {
			before: bare, after: newClusters, want: "Web create ?>2; Trial create ?>1",
		},
		"a replacement is capped": {
			before: narrow, after: capped.Wired(), live: 80, want: "Web replace 80>60 replacement-drop", words: "MaxCapacity of Scaling to 80",
			remedied: capped.With("Scaling.MaxCapacity = 80").Wired(),
		},
		"the target stays behind": {before: literal.Wired(), after: literal.With(newName).Wired(), want: "Web replace 100>100 scaling-lost", remedied: following.Wired()},
		"or is another stack's":   {before: unscaled, live: 4, then: scaledFromElsewhere, after: unscaled.With(newName), want: "Web replace 4>4 scaling-lost"},
		"the target is removed":   {before: leftOut, after: leftOut.With("Scaling ="), want: "Web none 100>100 scaling-lost", remedied: leftOut},
		"but retained":            {before: leftOut.With("Scaling/DeletionPolicy = Retain"), after: leftOut.With("Scaling ="), want: "Web none 100>100"},
		"the wiring is dropped":   {before: handoff.Wired(), after: leftOut, want: "Web none 100>100"},
	})
}

func TestFixedCountsAndEdits(t *testing.T) {
	eight := "Web.DesiredCount = 8"
	apply := settings + ".OnCountEdit = Apply"
	selected := unscaled.With(newImage, settings+" = {}")
	optedOut := shop.With(settings + ".Wiring = None").ByMacro()
	onChange := shop.With(settings + ".Refresh = OnChange").ByMacro()
	const reset = "Web update 100>4 count-reset unguarded-rollback?"
	runAll(t, map[string]scenario{
		"the count is the live one": {before: shop, live: 4, after: shop.With(newTag), want: "Web update 4>4 fixed-count", remedied: shop.With(newTag).Wired()},
		"or is left out":            {before: shop, live: 4, after: shop.With(newTag), want: "Web update 4>4 fixed-count", words: "or leave DesiredCount out", remedied: leftOut.With(newTag)},
		"nothing autoscales it":     {before: unscaled, live: 4, after: unscaled.With(newTag), want: "Web update 4>4"},
		"it is lowered on purpose":  {before: unscaled, live: 4, after: unscaled.With("Web.DesiredCount = 2"), want: "Web update 4>2"},
		"the target is elsewhere": {
			before: unscaled, then: scaledFromElsewhere, after: unscaled.With(newImage), want: reset,
			words: "Metadata.Headcount", remedied: wiredWith(wire.Options{Services: []string{"Web"}}, unscaled.With(newImage)),
		},
		"under the macro": {
			before: unscaled, then: scaledFromElsewhere, after: unscaled.With(newImage).ByMacro(), want: reset, words: "Metadata.Headcount", remedied: selected.ByMacro(),
		},
		"in a change set": {
			before: unscaled, then: scaledFromElsewhere, after: unscaled.With(newImage).ByMacro(), changeSet: true, want: reset, words: "Metadata.Headcount", remedied: selected.ByMacro(),
		},
		"opted out": {before: optedOut, after: optedOut.With(newImage), want: reset, words: "set Wiring: Handoff", remedied: shop.With(newImage).ByMacro()},
		"the macro does not refresh": {
			before: onChange, after: onChange, tags: map[string]string{"a": "b"}, want: "Web update 100>4 count-reset stale-copy unguarded-rollback",
			words: "Refresh: EveryDeploy", remedied: onChange.With(settings + ".Refresh = EveryDeploy"),
		},
		"an edit is ignored": {
			before: shop.Wired(), live: 4, after: shop.With(eight).Wired(), want: "Web none 4>4 count-edit-ignored",
			words: "OnCountEdit: Apply", remedied: shop.With(eight).Wired().With(apply).Wired(),
		},
		"by the macro":       {before: shop.ByMacro(), live: 5, after: shop.With(eight).ByMacro(), want: "Web update 5>5 count-edit-ignored", words: "changes its initial count", remedied: shop.With(eight, apply).ByMacro()},
		"by a handoff":       {before: handoff.ByMacro(), live: 5, after: handoff.With(eight).ByMacro(), want: "Web none 5>5 count-edit-ignored", remedied: handoff.With(eight, apply).ByMacro()},
		"while it is wired":  {before: shop, live: 4, after: shop.With(eight).ByMacro(), want: "Web none 4>4 count-edit-ignored", words: "--desired-count 8"},
		"it is the live one": {before: shop.ByMacro(), live: 8, after: shop.With(eight).ByMacro(), want: "Web update 8>8"},
		"it is applied":      {before: shop.ByMacro(), live: 5, after: shop.With(eight, apply).ByMacro(), want: "Web update 5>8"},
		"and lowers":         {before: shop.ByMacro(), after: shop.With(eight, apply).ByMacro(), want: "Web update 100>8 count-reset"},
		"a rise that is met": {before: handoff.ByMacro(), after: handoff.With(eight, apply).ByMacro(), want: "Web none 100>100"},
		"autoscaling goes":   {before: shop.Wired(), after: shop.Wired().With("Scaling ="), want: "Web none 100>100 scaling-lost count-edit-ignored"},
		"nothing is edited":  {before: shop.ByMacro(), after: shop.ByMacro(), want: "Web update 100>100", words: "has no edit"},
	})
}

func TestWhatIsNotCovered(t *testing.T) {
	express := testkit.Template("Resources: {Site: {Type: AWS::ECS::ExpressGatewayService, Properties: {ServiceName: site}}}")
	module := unscaled.With("Web =", "W/Type = My::Own::Thing::MODULE")
	runAll(t, map[string]scenario{
		"Express Mode": {before: express, after: express, want: "Site none ?>?", words: "not covered"},
		"that changes": {before: express, after: express.With("Site.ServiceName = next"), want: "Site unknown ?>? not-examined", words: "not covered"},
		"a module":     {before: unscaled, after: module, want: "Web unknown 100>? possible-reset", unmodelled: true},
		"an inclusion": {before: leftOut, after: leftOut.With("Web.Fn::Transform = {Name: AWS::Include}"), want: "Web unknown 100>? possible-reset replacement-drop", unmodelled: true},
	})
}

func TestChangeSets(t *testing.T) {
	secret := shop.With("/Parameters = {Key: {Type: String, NoEcho: true, Default: a}, Cpu: {Type: Number, Default: 1}}", "Task.Memory = !Ref Key", "Task.Cpu = !Ref Cpu")
	passing := parent.With("/Parameters.Cpu = {Type: String, NoEcho: true, Default: 1}", "App.Parameters.Cpu = !Ref Cpu")
	sized := shop.With("/Parameters.Cpu.Type = String", "Task.Cpu = !Ref Cpu")
	picking := secret.With("/Conditions.First = !Equals [!Ref Key, a]", "Web.ServiceName = !If [First, web, other]").ByMacro()
	unrelated := secret.With("Queue/Type = AWS::SQS::Queue")
	const reset = "Web update 100>4 count-reset unguarded-rollback?"
	scenarios := map[string]scenario{
		"no change":                  {before: shop, after: shop, want: "Web none 100>100"},
		"a parameter":                {before: secret, after: secret, parameters: map[string]string{"Cpu": "2"}, want: reset},
		"a NoEcho parameter":         {before: secret, after: secret, parameters: map[string]string{"Key": "b"}, want: "Web unknown 100>? possible-reset"},
		"that picks a name":          {before: picking, after: picking, parameters: map[string]string{"Key": "b"}, want: "Web unknown 100>? replacement-drop"},
		"that stays":                 {before: secret, after: unrelated, want: "Web none 100>100"},
		"stack tags":                 {before: shop, after: shop, tags: map[string]string{"a": "b"}, want: reset},
		"the macro":                  {before: shop.ByMacro(), after: shop.With(newImage).ByMacro(), want: "Web update 100>100"},
		"a NoEcho value for a child": {before: passing, after: passing, children: children{"app": sized}, service: "App/Web", parameters: map[string]string{"Cpu": "2"}, want: "App/" + reset},
		"that stays there":           {before: passing, after: passing.With("Q/Type = AWS::SQS::Queue"), children: children{"app": sized}, service: "App/Web", want: "App/Web none 100>100"},
		"a child with none":          {before: parent, children: children{"app": shop}, after: parent.With("Q/Type = AWS::SQS::Queue"), service: "App/Web", then: denied("s3:GetObject"), want: "App/Web none 100>100"},
		"a nested change set":        {before: parent, children: children{"app": shop}, childrenAfter: children{"app": shop.With(newImage)}, after: parent, service: "App/Web", then: denied("s3:GetObject"), want: "App/" + reset},
	}
	for name, s := range scenarios {
		s.changeSet = true
		t.Run(name, s.run)
	}
}

func TestInputsThatAreRefused(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{}).Running(shop, 4)
	createChangeSet(t, a, sandbox.Deployment{Template: shop.With(newTag)})
	for words, d := range map[string]plan.Deploy{
		"cannot read change set old": {Stack: testkit.Stack, ChangeSet: "old"},
		"not the URL of an object":   {Stack: testkit.Stack, TemplateURL: "s3://bucket"},
		"cannot read s3://b/missing": {Stack: testkit.Stack, TemplateURL: "s3://b/missing"},
	} {
		if _, err := plan.Run(t.Context(), a.Config(), d); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	p := forecast(t, a, plan.Deploy{ChangeSet: "next"})
	if summary(p) != "Web update 4>4 fixed-count" || p.Stack != testkit.Stack || p.NewStack {
		t.Errorf("a change set by name: %+v", p)
	}
	p = forecast(t, a, plan.Deploy{Template: shop, Parameters: map[string]string{"Typo": "1"}})
	if summary(p) != "Web none 4>4 fixed-count" {
		t.Errorf("an unknown parameter: %+v", p)
	}
}

func TestAChangeSetForANewStack(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	p := forecast(t, a, plan.Deploy{ChangeSet: createChangeSet(t, a, sandbox.Deployment{Template: shop.ByMacro()})})
	if summary(p) != "Web create ?>4; new-stack" || !p.NewStack || fails(p) || passes(p) {
		t.Errorf("got %+v", p)
	}
}

func TestRemediesThatTakeADeployOfTheirOwn(t *testing.T) {
	applying := shop.With(settings + ".OnCountEdit = Apply")
	for code, c := range map[string]struct{ atOnce, first, second testkit.Template }{
		"unguarded-rollback": {shop.With(newImage).Wired(), shop.Wired(), shop.With(newImage).Wired()},
		"count-edit-ignored": {applying.With("Web.DesiredCount = 60").Wired(), applying.Wired(), applying.With("Web.DesiredCount = 60").Wired()},
	} {
		a := testkit.NewAccount(t, sandbox.Options{}).Running(shop, 50)
		if got := summary(forecast(t, a, plan.Deploy{Template: c.atOnce})); !strings.Contains(got, code) {
			t.Errorf("in one deploy: got %s, want %s", got, code)
		}
		a.Succeeds(c.first)
		p := forecast(t, a, plan.Deploy{Template: c.second})
		if !passes(p) {
			t.Errorf("%s, in two deploys: got %+v", code, p)
		}
		bearOut(t, a, p, sandbox.Deployment{Stack: testkit.Stack, Template: c.second})
	}
}
