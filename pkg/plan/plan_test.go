package plan_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestCountFindings(t *testing.T) {
	tags := map[string]string{"team": "shop"}
	high, parkable := shop.With("Web.DesiredCount = 100"), shop.With("Scaling.MinCapacity = 0")
	runAll(t, map[string]scenario{
		"only a tag changes":         {before: shop, after: shop.With(newTag), want: "Web update 100>4 count-reset unguarded-rollback?", words: "from 100 to 4; add Headcount to the template's Transform, or run headcount wire -w FILE", remedied: shop.With(newTag).Wired()},
		"only a stack tag changes":   {before: shop, after: shop, tags: tags, want: "Web update 100>4 count-reset unguarded-rollback?"},
		"nothing changes":            {before: shop, after: shop, want: "Web none 100>100"},
		"the count is the live one":  {before: high, after: high.With(newTag), want: "Web update 100>100"},
		"the count is left out":      {before: leftOut, after: leftOut.Image("shop:2"), want: "Web update 100>100", words: "TaskDefinition"},
		"only the maximum falls":     {before: leftOut, after: leftOut.With("Scaling.MaxCapacity = 9"), want: "Web none 100>9 range-cut", words: "MaxCapacity of Scaling to 100", remedied: leftOut.With("Scaling.MaxCapacity = 101")},
		"wired":                      {before: shop.Wired(), after: shop.With(newTag).Wired(), want: "Web update 100>100"},
		"wired, and nothing changes": {before: shop.Wired(), after: shop.Wired(), want: "Web none 100>100"},
		"wired by this deploy":       {before: shop, after: shop.ByMacro(), want: "Web update 100>100 (unguarded-rollback)"},
		"stale copy":                 {before: shop.Wired(), after: shop.Wired().With(newTag), want: "Web update 100>4 count-reset stale-copy unguarded-rollback", words: "wire -w)", remedied: shop.Wired().With(newTag).Wired()},
		"stack tags, no Refresh":     {before: shop.Wired(), after: shop.Wired(), tags: tags, want: "Web update 100>4 count-reset stale-copy unguarded-rollback", words: "gives it a Refresh", remedied: shop.Refreshed()},
		"stack tags, macro":          {before: shop.ByMacro(), after: shop.ByMacro(), tags: tags, want: "Web update 100>100"},
		"stack tags, macro, release": {before: shop.ByMacro(), after: shop.ByMacro(), tags: tags, outside: "TaskDefinition: pipeline:7", want: "Web update 100>100 drift"},
		"macro spares a release":     {before: shop.ByMacro(), after: shop.ByMacro(), outside: "TaskDefinition: pipeline:7", want: "Web none 100>100"},
		"replacement": {before: shop.Wired(), after: shop.With(newName).Wired(), want: "Web replace 100>2 replacement-drop",
			words: "set OnReplacement: Live in the service's Metadata.Headcount and run headcount wire -w", remedied: shop.With(newName).Wired().With(settings + ".OnReplacement = Live").Wired()},
		"replacement at the live count": {
			before: leftOut.ByMacro(), after: leftOut.With(newName, settings+".OnReplacement = Live").ByMacro(), want: "Web replace 100>100",
		},
		"stopped":            {before: parkable, after: parkable.With(newName, "Web.DesiredCount = 0"), want: "Web replace 100>0 replacement-drop stopped"},
		"stopped from 1":     {before: parkable, live: 1, after: parkable.With(newName, "Web.DesiredCount = 0"), want: "Web replace 1>0 replacement-drop stopped", remedied: leftOut.With(newName)},
		"lifted by a target": {before: shop, after: shop.With(newName, "Web.DesiredCount = 0"), want: "Web replace 100>2 replacement-drop"},
	})
}

func TestReplacementFindings(t *testing.T) {
	moved := func(template testkit.Template) testkit.Template {
		return template.Renamed("Web", "Site").Renamed("  Task:", "  Job:").Renamed("!Ref Task", "!Ref Job")
	}
	runAll(t, map[string]scenario{
		"a construct moves": {before: shop, after: moved(shop), want: "Site create ?>4 replacement-drop likely-rename; Web delete 100>0",
			words: "set PreviousLogicalIds: [Web] in", remedied: moved(shop).With("Site/Metadata.Headcount = {PreviousLogicalIds: [Web], OnReplacement: Live}").Wired()},
		"with a fixed name": {before: named, after: moved(named), want: "Site create ?>2 name-collision replacement-drop likely-rename; Web delete 100>0"},
		"with the hint": {
			before: shop, after: moved(shop).With("Site/Metadata.Headcount = {PreviousLogicalIds: [Web], OnReplacement: Live}").ByMacro(),
			want: "Site create ?>100; Web delete 100>0",
		},
		"an unlike service comes": {before: shop, after: moved(shop.Image("other:1")).Renamed("  Scaling:", "  Range:"), want: "Site create ?>4 fixed-count; Web delete 100>0 service-deleted"},
		"the name stays": {before: named, after: named.With("Web.LaunchType = EC2"), want: "Web replace 100>2 name-collision replacement-drop",
			words: "change ServiceName", remedied: onEC2.With(newName, settings+".OnReplacement = Live").Wired()},
		"in another cluster": {before: named, after: named.With("Cluster.ClusterName = next"), want: "Web replace 100>2 replacement-drop"},
		"load balancers":     {before: leftOut, after: leftOut.With("Web.LoadBalancers = [{ContainerPort: 80}]"), want: "Web update 100>100"},
		"placement":          {before: onEC2, after: onEC2.With("Web.PlacementStrategies = [{Type: random}]"), want: "Web update 100>100"},
		"a capacity provider": {
			before: leftOut, after: leftOut.With("Web.LaunchType =", "Web.CapacityProviderStrategy = [{CapacityProvider: FARGATE}]"),
			want: "Web maybe-replace 100>? replacement-drop",
		},
		"a respelled cluster": {before: shop.Wired(), after: shop.With("Web.Cluster = !GetAtt Cluster.Arn").Wired(), want: "Web maybe-replace 100>100 equivalent-edit"},
		"an imported cluster": {before: leftOut, after: leftOut.With("Web.Cluster = !ImportValue shared-cluster"), want: "Web none 100>100"},
		"retained":            {before: shop.With("Web/DeletionPolicy = Retain"), after: shop.With("Web =", "Scaling ="), want: "Web delete 100>100; scaling-lost"},
	})
}

func TestEquivalenceAndDriftFindings(t *testing.T) {
	placed := func(list string) testkit.Template { return onEC2.With("Web.PlacementStrategies = " + list) }
	const spread, binpack = "{Type: spread, Field: host}", "{Type: binpack, Field: memory}"
	both := placed("[" + spread + ", " + binpack + "]")
	ports := func(mode, extra string) testkit.Template {
		return leftOut.With("Task/Properties = {Family: web, NetworkMode: " + mode + ", ContainerDefinitions: [{PortMappings: [{ContainerPort: 80" + extra + "}]}]}")
	}
	const release = "TaskDefinition: pipeline:7"
	runAll(t, map[string]scenario{
		"ECS respells strategies":  {before: both, after: both.With(newTag), want: "Web update 100>100"},
		"the template follows":     {before: both, after: both.Renamed("host", "instanceId").Renamed("memory", "MEMORY"), want: "Web update 100>100"},
		"strategies change places": {before: both, after: placed("[" + binpack + ", " + spread + "]"), want: "Web update 100>100"},
		"or did so outside":        {before: both, after: both.With(newTag), outside: "PlacementStrategies: [" + binpack + ", " + spread + "]", want: "Web update 100>100 drift"},
		"ECS fills in ports":       {before: ports("awsvpc", ""), after: ports("awsvpc", "").With(newTag), outside: "TaskDefinition: web:2", want: "Web update 100>100"},
		"awsvpc ports spelled out": {before: ports("awsvpc", ""), after: ports("awsvpc", ", HostPort: 80, Protocol: tcp"), want: "Web update 100>100 equivalent-edit"},
		"host ports spelled out":   {before: ports("host", ""), after: ports("host", ", HostPort: 80"), want: "Web update 100>100 equivalent-edit"},
		"bridge ports spelled out": {before: ports("bridge", ""), after: ports("bridge", ", HostPort: 0"), want: "Web update 100>100 equivalent-edit"},
		"a bridge port is pinned":  {before: ports("bridge", ""), after: ports("bridge", ", HostPort: 80"), want: "Web update 100>100"},
		"an outside release":       {before: leftOut, after: leftOut.With(newTag), outside: release, want: "Web update 100>100 drift", words: "pipeline:7", remedied: leftOut.With(newTag, "Web.TaskDefinition = pipeline:7")},
		"under a new image":        {before: leftOut, after: leftOut.Image("shop:2"), outside: release, want: "Web update 100>100 drift"},
		"a default overridden outside": {
			before: leftOut, after: leftOut.With("Web.HealthCheckGracePeriodSeconds = 30"), outside: "HealthCheckGracePeriodSeconds: 300", want: "Web update 100>100 drift",
		},
		"that is left alone":       {before: leftOut, after: leftOut, outside: release, want: "Web none 100>100"},
		"that the template adopts": {before: leftOut, after: leftOut.With("Web.TaskDefinition = pipeline:7"), outside: release, want: "Web update 100>100"},
	})
}

func TestPlacementFindings(t *testing.T) {
	memberOf := func(owner, expression string) testkit.Template {
		return onEC2.With(owner + ".PlacementConstraints = [{Type: memberOf, Expression: '" + expression + "'}]")
	}
	windows := memberOf("Web", "attribute:ecs.os-type == windows")
	provided := windows.With("Web.LaunchType =", "Web.CapacityProviderStrategy = [{CapacityProvider: windows}]")
	runAll(t, map[string]scenario{
		"after an agent upgrade":   {before: windows, after: windows, want: "Web none 100>100 unplaceable", words: "ecs.os-type as WINDOWS_SERVER_2004_CORE, linux", remedied: memberOf("Web", "attribute:ecs.os-type == linux")},
		"by pattern":               {before: windows, after: memberOf("Web", "attribute:ecs.os-type =~ WINDOWS.*"), want: "Web update 100>100"},
		"in the task definition":   {before: onEC2, after: memberOf("Task", "attribute:gpu exists"), want: "Web update 100>100 unplaceable", words: "none has gpu"},
		"in one made elsewhere":    {before: onEC2, after: onEC2.With("Web.TaskDefinition = pinned"), want: "Web update 100>100 unplaceable"},
		"with a capacity provider": {before: provided, after: provided, want: "Web none 100>100"},
		"with no instances":        {before: windows.Renamed("prod", "empty"), after: windows.Renamed("prod", "empty"), want: "Web none 100>100"},
	})
}

func TestAConstraintThatIsLeftOutStays(t *testing.T) {
	const quiet = "Web update 3>3"
	free := recommended.With("Web.LaunchType = EC2")
	apart := free.With(onePerHost)
	const release = "TaskDefinition: pipeline:7"
	runAll(t, map[string]scenario{
		"so the rollout hangs":       {before: apart, live: 3, after: free.With(newRevision), want: quiet + " will-fail", words: "distinctInstance"},
		"as one that undoes drift":   {before: apart.With(onHostPort), live: 3, outside: release, after: free.With(onHostPort), want: quiet + " will-fail drift"},
		"unless it is an empty list": {before: apart, live: 3, after: free.With(newRevision, "Web.PlacementConstraints = []"), want: quiet},
	})
}

func TestANewConstraintMeetsTheOldTasks(t *testing.T) {
	free := recommended.With("Web.LaunchType = EC2")
	scenario{before: free, live: 3, after: free.With(onePerHost, newRevision), want: "Web update 3>3 will-fail"}.run(t)
}

func TestUnknowns(t *testing.T) {
	secret := shop.With("/Parameters.Secret = {Type: String, NoEcho: true, Default: x}", "Task.Cpu = !Ref Secret")
	gated := secret.With("/Conditions.On = !Equals [!Ref Secret, x]", "Web/Condition = On", "Task.Cpu =")
	queue := leftOut.With("Queue = {Type: AWS::SQS::Queue, Properties: {Delay: 1}}", "Task.TaskRoleArn = !GetAtt Queue.Arn")
	group := leftOut.With("Group = {Type: AWS::ElasticLoadBalancingV2::TargetGroup, Properties: {Port: 80}}", "Web.LoadBalancers = [{TargetGroupArn: !Ref Group}]")
	given := map[string]string{"Secret": "y"}
	nested := shop.With("Base = {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: a}}", "Web.Cluster = !GetAtt Base.Outputs.Cluster", "Web.ServiceName = web", "Scaling =")
	runAll(t, map[string]scenario{
		"a reset whatever the action": {before: nested, after: nested.Image("shop:2").With("Base.TemplateURL = b"), want: "Web unknown 100>4 count-reset replacement-drop unguarded-rollback?; not-examined?"},
		"a name in an unseen cluster": {before: nested, after: nested.With("Web.LaunchType = EC2"), want: "Web replace 100>4 name-collision replacement-drop; not-examined?"},
		"a mistyped logical id":       {before: shop.Wired(), after: shop.Wired().With("WebDesiredCount.ServiceLogicalId = Wbe"), want: "Web unknown 100>? will-fail", words: "no such resource"},
		"a NoEcho parameter stays":    {before: secret, after: secret, want: "Web none 100>100"},
		"or is given":                 {before: secret, after: secret, parameters: given, want: "Web unknown 100>? possible-reset", words: "Secret is NoEcho; the count may become 4"},
		"its condition stays":         {before: gated, after: gated, want: "Web none 100>100"},
		"a foreign resource stays":    {before: queue, after: queue, want: "Web none 100>100"},
		"or changes":                  {before: queue, after: queue.With("Queue.Delay = 2"), want: "Web none 100>100"},
		"a known type, in place":      {before: group, after: group.With("Group.HealthCheckPath = /up"), want: "Web none 100>100"},
		"or replaced":                 {before: group, after: group.With("Group.Port = 81"), want: "Web update 100>100", unmodelled: true},
		"another macro":               {before: shop, after: shop.With("/Transform = Other"), want: "Web unknown 100>? possible-reset", words: "Other runs only inside", unmodelled: true},
		"a missing export":            {before: shop, after: shop.With("Web.Cluster = !ImportValue typo"), want: "Web unknown 100>? will-fail", words: "no export named typo", unmodelled: true},
		"a setting that is refused":   {before: shop.Wired(), after: shop.Wired().With("WebDesiredCount.OnReplacement = x"), want: "Web unknown 100>? will-fail", words: "will fail: OnReplacement"},
	})
}

func TestParameters(t *testing.T) {
	template := leftOut.With("/Parameters = {Cpu: {Type: Number, Default: 1}, Image: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /image}}",
		"Task.Cpu = !Ref Cpu", "Task.ContainerDefinitions = [{Image: !Ref Image}]")
	a := testkit.NewAccount(t, sandbox.Options{ShortARNs: true})
	expect := func(want string, parameters map[string]string) {
		t.Helper()
		if got := summary(forecast(t, a, plan.Deploy{Template: template, Parameters: parameters})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	a.SetSSMValue("/image", "shop:1")
	expect("Web create ?>2; new-stack", nil)
	a.Try(sandbox.Deployment{Template: template, Parameters: map[string]string{"Cpu": "2"}})
	expect("Web none 2>2", nil)
	expect("Web update 2>2", map[string]string{"Cpu": "1"})
	a.SetSSMValue("/image", "shop:2")
	expect("Web update 2>2", nil)
	a.Fail("ssm:GetParameter", sandbox.Deny)
	expect("Web unknown 2>2", nil)
}

func TestAfterARollback(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{}).Running(shop.Wired(), 50)
	a.RollsBack(sandbox.Deployment{Template: shop.Broken().Wired()})
	for want, template := range map[string]testkit.Template{
		"Web unknown 50>? possible-reset": shop.Wired(), "Web update 50>50": shop.Refreshed(),
	} {
		if got := summary(forecast(t, a, plan.Deploy{Template: template})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
