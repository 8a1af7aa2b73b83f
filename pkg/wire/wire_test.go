package wire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	// shop asks for the attribute, which has the most to copy. bare states nothing.
	shop        = bare.With("/Metadata.Headcount.Wiring = Attribute")
	bare        = testkit.Shop
	conditional = shop.With("/Parameters.Scaled = {Type: String, Default: 'yes'}", "/Conditions.Auto = !Equals [!Ref Scaled, 'yes']", "Scaling/Condition = Auto")
	unscaled    = shop.With("Scaling =")
)

const settings = "Web/Metadata.Headcount"

// expect checks assertions of the form "path = value", or "path =" for absence.
func expect(t *testing.T, got testkit.Template, assertions ...string) {
	t.Helper()
	for _, assertion := range assertions {
		path, text, _ := strings.Cut(assertion, " =")
		var want *tree.Node
		if text != "" {
			want = testkit.Value(text)
		}
		if !tree.Equal(got.Get(path), want) {
			t.Errorf("want %s, got %s", assertion, got.Get(path).JSON())
		}
	}
}

func add(t *testing.T, options wire.Options, template testkit.Template) wire.Result {
	t.Helper()
	result, err := options.Add(template)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func refuses(t *testing.T, options wire.Options, template testkit.Template, cause string) {
	t.Helper()
	_, err := options.Add(template)
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %s", err, cause)
	}
}

// wiringCase is a template, and assertions on what wire makes of it.
type wiringCase struct {
	template testkit.Template
	want     []string
}

func (c wiringCase) check(t *testing.T) {
	expect(t, c.template.Protected(), c.want...)
	checkWiring(t, c.template)
}

// namesakes has the services Web and Trial, with one name in two clusters.
var namesakes = shop.With(
	"Web.ServiceName = web", "Web.Cluster = !GetAtt Cluster.Arn", "Scaling.ResourceId = !Sub service/${Cluster}/web",
	"Canary/Type = AWS::ECS::Cluster",
	"Trial = {Type: AWS::ECS::Service, Properties: {ServiceName: web, Cluster: !GetAtt Canary.Arn, DesiredCount: 1}}",
	"TrialRange = {Type: AWS::ApplicationAutoScaling::ScalableTarget, Properties: {ResourceId: !Sub 'service/${Canary}/web', MinCapacity: 1, MaxCapacity: 3}}")

// In unclear, Scaling may scale either of the namesakes.
var (
	unclearClusters = []string{"Web.Cluster = !Ref A", "Trial.Cluster = !Ref B", "Scaling.ResourceId = !Sub service/${C}/web", "TrialRange ="}
	unclear         = namesakes.With(unclearClusters...)
)

func TestWiring(t *testing.T) {
	twins := shop.With("/Conditions = {A: !Equals [a, a], B: !Equals [a, b]}", "Web/Condition = A",
		"Twin = {Type: AWS::ECS::Service, Condition: B, Properties: {DesiredCount: 1}}",
		"Scaling.ResourceId = !If [A, !Sub 'service/c/${Web.Name}', !Sub 'service/c/${Twin.Name}']")
	byName := shop.With("/Parameters.Name.Type = String", "Web.ServiceName = !Sub '${Name}-web'", "Scaling.ResourceId = !Join [/, [service, !Ref Cluster, !Join [-, [!Ref Name, web]]]]")
	const attribute = "!GetAtt WebDesiredCount.DesiredCount"
	for name, c := range map[string]wiringCase{
		"one name in two clusters": {namesakes, []string{
			"WebDesiredCount.MaxCapacity = 100", "TrialDesiredCount.MaxCapacity = 3", "WebDesiredCount.PreviousLogicalIds =", "TrialDesiredCount.PreviousLogicalIds =",
		}},
		"one name, in clusters that cannot be told apart": {unclear, []string{
			"Web.DesiredCount = " + attribute, "WebDesiredCount.MaxCapacity =", "WebDesiredCount.PreviousLogicalIds =", "TrialDesiredCount.InitialDesiredCount = 1",
		}},
		"the range that such a service had": {namesakes.Protected().With(unclearClusters...), []string{"WebDesiredCount.MaxCapacity = 100"}},
		"a move between clusters":           {namesakes.Protected().With("TrialDesiredCount.PreviousLogicalIds = [Web]"), []string{"TrialDesiredCount.PreviousLogicalIds = [Web]"}},
		"a resource that names the service by a parameter": {
			shop.Protected().Renamed("WebDesiredCount", "Keeper").With("Keeper.ServiceLogicalId = !Ref Id", "Web.LaunchType ="),
			[]string{"Keeper.ServiceLogicalId = !Ref Id", "Keeper.Service.LaunchType =", "WebDesiredCount ="},
		},
		"a count": {shop.With("Queue/Type = AWS::SQS::Queue", "Web/DependsOn = [Task, Queue]"), []string{
			"Web.DesiredCount = " + attribute,
			`WebDesiredCount = {Type: Custom::DesiredCount, DependsOn: [Queue], Properties: {ServiceToken: !ImportValue headcount-ServiceToken,
				ServiceTimeout: 600, ServiceLogicalId: Web, InitialDesiredCount: 4, MinCapacity: 2, MaxCapacity: 100, OnReplacement: Live, Refresh: !Ref HeadcountRefresh,
				Service: {Cluster: !Ref Cluster, TaskDefinition: !Ref Task, LaunchType: FARGATE}}}`,
		}},
		"no count": {bare.With("Web.DesiredCount =", "Web/DependsOn = Task"), []string{
			"Web.DesiredCount =",
			`WebHandoff = {Type: Custom::DesiredCountHandoff, Properties: {ServiceToken: !ImportValue headcount-ServiceToken,
				ServiceTimeout: 3600, ServiceArn: !Ref Web, Cluster: !Ref Cluster, MinCapacity: 2, MaxCapacity: 100, OnReplacement: Live, OnCountEdit: Apply}}`,
		}},
		"inline initial count": {unscaled.With("Web.InitialDesiredCount = 7"), []string{
			"WebDesiredCount.InitialDesiredCount = 7", "Web.InitialDesiredCount =", "WebDesiredCount.Service.InitialDesiredCount =",
		}},
		"settings over defaults": {
			shop.With("/Metadata.Headcount = {Wiring: Attribute, OnReplacement: Initial, InitialDesiredCount: 5}", settings+" = {InitialDesiredCount: 6, PreviousLogicalIds: [Old]}"),
			[]string{"WebDesiredCount.InitialDesiredCount = 6", "WebDesiredCount.OnReplacement = Initial", "WebDesiredCount.PreviousLogicalIds = [Old]"},
		},
		"no properties": {unscaled.With("Web/Properties =", settings+".Wiring = Attribute"), []string{
			"Web/Properties = {DesiredCount: " + attribute + "}", "WebDesiredCount.InitialDesiredCount = 1",
		}},
		"a count in one branch": {bare.With("Web.DesiredCount = !If [C, 3, !Ref AWS::NoValue]"), []string{
			"WebHandoff.InitialDesiredCount = !If [C, 3, 1]", "Web.DesiredCount =",
		}},
		"which may be 0":               {bare.With("Web.DesiredCount = !If [C, 0, !Ref AWS::NoValue]"), []string{"WebDesiredCount.InitialDesiredCount = !If [C, 0, 1]"}},
		"a target loses its condition": {conditional.Protected().With("Scaling/Condition ="), []string{"Web.DesiredCount = " + attribute}},
		"a target gets another":        {conditional.Protected().With("Scaling/Condition = B"), []string{"Web.DesiredCount = !If [B, " + attribute + ", 4]"}},
		"a dependency turns round": {
			shop.With("Queue/Type = AWS::SQS::Queue", "Web/DependsOn = Queue").Protected().With("Web/DependsOn =", "Queue/DependsOn = Web"),
			[]string{"WebDesiredCount/DependsOn ="},
		},
		"target by name": {byName.With("Namesake = {Type: AWS::ECS::Service, Properties: {Cluster: other, ServiceName: !Sub '${Name}-web'}}"), []string{
			"WebDesiredCount.MinCapacity = 2", "NamesakeHandoff =",
		}},
		"target of another name":               {shop.With("Web.ServiceName = web", "Scaling.ResourceId = !Sub service/${Cluster}/web2"), []string{"WebDesiredCount ="}},
		"target of a name that may be its own": {byName.With("Web.ServiceName = shop-web"), []string{"Web.DesiredCount = " + attribute, "WebDesiredCount.MinCapacity ="}},
		"which may scale it while its own is off": {
			conditional.With("Web.ServiceName = web", "Other = {Type: AWS::ApplicationAutoScaling::ScalableTarget, Properties: {ResourceId: !ImportValue id}}"),
			[]string{"Web.DesiredCount = " + attribute},
		},
		"target of a table": {shop.With("Scaling.ServiceNamespace = dynamodb"), []string{"WebDesiredCount ="}},
		"conditional target": {conditional, []string{
			"Web.DesiredCount = !If [Auto, " + attribute + ", 4]", "WebDesiredCount.MaxCapacity = !If [Auto, 100, !Ref AWS::NoValue]",
		}},
		"conditional target, handoff": {conditional.With("/Metadata =", "Web.DesiredCount = !If [Auto, !Ref AWS::NoValue, 4]"), []string{
			"Web.DesiredCount = !If [Auto, !Ref AWS::NoValue, 4]", "WebHandoff.InitialDesiredCount =",
		}},
		"one condition for both": {conditional.With("Web/Condition = Auto"), []string{
			"WebDesiredCount/Condition = Auto", "Web.DesiredCount = " + attribute, "WebDesiredCount.MinCapacity = 2",
		}},
		"several targets": {
			conditional.With("Other = {Type: AWS::ApplicationAutoScaling::ScalableTarget, Condition: B, Properties: {ResourceId: !GetAtt Web.Name, MinCapacity: 7}}"),
			[]string{
				"WebDesiredCount.MinCapacity = !If [Auto, 2, !If [B, 7, !Ref AWS::NoValue]]",
				"Web.DesiredCount = !If [Auto, " + attribute + ", !If [B, " + attribute + ", 4]]",
			},
		},
		"twins": {twins, []string{"WebDesiredCount.PreviousLogicalIds = [Twin]", "TwinDesiredCount.PreviousLogicalIds = [Web]"}},
		"a bound that depends on the service": {
			shop.With("Sizer = {Type: Custom::Sizer, DependsOn: Web}", "Scaling.MinCapacity = !GetAtt Sizer.Min"),
			[]string{"WebDesiredCount.MinCapacity =", "WebDesiredCount.MaxCapacity = 100"},
		},
		"bounds that cross": {
			shop.Times(2).With("Web0Scaling.MinCapacity = !GetAtt Web1.Name", "Web1Scaling.MinCapacity = !GetAtt Web0.Name"),
			[]string{"Web0DesiredCount.MinCapacity = !GetAtt Web1.Name", "Web1DesiredCount.MinCapacity ="},
		},
		"secure references": {
			shop.With(`Web.Tags = [{Key: a, Value: "{{resolve:ssm-secure:a}}"}, {Key: b, Value: "{{resolve:ssm:b}}"},
				!If [C, {Key: c, Value: !Join ["", ["{{resolve:secretsmanager:", !Ref S, "}}"]]}, !Ref AWS::NoValue]]`),
			[]string{`WebDesiredCount.Service.Tags = [{Key: a}, {Key: b, Value: "{{resolve:ssm:b}}"}, !If [C, {Key: c}, !Ref AWS::NoValue]]`},
		},
		"a secure bound": {
			shop.With(`Scaling.MinCapacity = "{{resolve:ssm:a}}"`, `Scaling.MaxCapacity = "{{resolve:secretsmanager:b}}"`),
			[]string{`WebDesiredCount.MinCapacity = "{{resolve:ssm:a}}"`, "WebDesiredCount.MaxCapacity ="},
		},
		"CODE_DEPLOY with settings": {shop.With("Web.DeploymentController.Type = CODE_DEPLOY", settings+" = {}"), []string{"Web.DesiredCount = " + attribute}},
		"a stale copy under any id": {
			shop.Protected().Renamed("WebDesiredCount", "Keeper").With("Keeper.OnReplacement = Initial", "Web.LaunchType =", "Scaling.MinCapacity = 3"),
			[]string{"Keeper.Service.LaunchType =", "Keeper.MinCapacity = 3", "Keeper.OnReplacement = Initial", "Keeper.InitialDesiredCount = 4", "WebDesiredCount ="},
		},
		"a count wired by hand": {shop.Protected().With("Web.DesiredCount = !If [Parked, 0, " + attribute + "]"), []string{"Web.DesiredCount = !If [Parked, 0, " + attribute + "]"}},
		"switch to handoff": {conditional.Protected().With(settings + ".Wiring = Handoff"), []string{
			"WebDesiredCount =", "WebHandoff.InitialDesiredCount = 4", "Web.DesiredCount = !If [Auto, !Ref AWS::NoValue, 4]",
		}},
		"switch to attribute": {shop.With(settings + ".Wiring = Handoff").Protected().With(settings + ".Wiring = Attribute"), []string{
			"WebHandoff =", "WebDesiredCount.InitialDesiredCount = 4", "Web.DesiredCount = " + attribute,
		}},
		"switch to attribute, with no count at all": {
			unscaled.With("Web.DesiredCount =", "Mine = {Type: Custom::DesiredCountHandoff, Properties: {ServiceArn: !Ref Web}}", settings+".Wiring = Attribute"),
			[]string{"WebDesiredCount.InitialDesiredCount = 1"},
		},
		"switch to none":  {shop.Protected().With(settings + ".Wiring = None"), []string{"WebDesiredCount =", "Web.DesiredCount ="}},
		"None by default": {shop.Protected().With("/Metadata.Headcount.Wiring = None"), []string{"Web.DesiredCount = " + attribute}},
	} {
		t.Run(name, c.check)
	}
}

func TestLeftAlone(t *testing.T) {
	for reason, template := range map[string]testkit.Template{
		"no scalable target": unscaled.With("/Metadata.Headcount.OnReplacement = Live"),
		"Wiring is None":     shop.With(settings + ".Wiring = None"),
		"a DAEMON":           shop.With("Web.SchedulingStrategy = DAEMON"),
		"may be, a DAEMON":   shop.With("/Parameters.S = {Type: String, AllowedValues: [REPLICA, DAEMON]}", "Web.SchedulingStrategy = !Ref S"),
		"takes no count":     shop.With("/Mappings.M.prod = {True: DAEMON, False: REPLICA}", "Web.SchedulingStrategy = !FindInMap [M, prod, True]"),
		"CODE_DEPLOY":        shop.With("Web.DeploymentController = !If [C, {Type: CODE_DEPLOY}, !Ref AWS::NoValue]"),
		"EXTERNAL":           shop.With("/Mappings.M.prod.C = EXTERNAL", "Web.DeploymentController.Type = !FindInMap [M, !Ref Env, C]"),
		"blue/green hook":    shop.With("/Hooks.H.Type = AWS::CodeDeploy::BlueGreen"),
		"cannot be copied":   shop.With("Web.Fn::Transform = {Name: AWS::Include}"),
		"not covered":        unscaled.With("Web/Type = AWS::ECS::ExpressGatewayService"),
		"not been expanded":  unscaled.With("Web =", `/Resources.Fn::ForEach::S = [N, [a], {"S${N}": {Type: AWS::ECS::Service}}]`),
	} {
		result, err := wire.Options{}.Add(template)
		if err != nil || string(result.Text) != string(template) || len(result.Notes) != 1 || !strings.Contains(result.Notes[0].Message, reason) {
			t.Errorf("%s: got %v, %v", reason, result.Notes, err)
		}
	}
}

func TestNotesSayWhatWasKept(t *testing.T) {
	for want, template := range map[string]testkit.Template{
		"it may start at 0":      shop.With("Web.DesiredCount = 0", "/Metadata.Headcount.Wiring = Handoff"),
		"no scalable target":     shop.Protected().With("Scaling ="),
		"is not kept up to date": shop.Protected().With("Web.SchedulingStrategy = DAEMON"),
	} {
		message := add(t, wire.Options{}, template).Notes[0].Message
		if !strings.Contains(message, want) {
			t.Errorf("got %q, want %q", message, want)
		}
	}
}

func TestRefused(t *testing.T) {
	anchored := testkit.Template(strings.Replace(string(shop), "Properties:\n      Cluster", "Properties: &web\n      Cluster", 2))
	for want, template := range map[string]testkit.Template{
		"unknown setting Wirring":          shop.With(settings + ".Wirring = None"),
		"Wiring must be one of":            shop.With("/Metadata.Headcount.Wiring = handoff"),
		"Web: InitialDesiredCount must be": shop.With("Web.InitialDesiredCount = -1"),
		"Web: OnReplacement must be":       shop.With(settings + ".OnReplacement = Max"),
		"must map settings":                shop.With(settings + " = true"),
		"does nothing with Wiring: None":   shop.With(settings+".Wiring = None", "Web.InitialDesiredCount = 1"),
		"initial count of 0":               shop.With(settings+".Wiring = Handoff", "Web.DesiredCount = 0"),
		"WebDesiredCount, and that name":   shop.With("WebDesiredCount/Type = AWS::SQS::Queue"),
		"circular dependency":              shop.With("/Metadata.Headcount.InitialDesiredCount = !Ref Scaling"),
		"Outputs refers to":                shop.Protected().With("/Outputs.O.Value = !GetAtt WebDesiredCount.Reason", settings+".Wiring = Handoff"),
		"if it was renamed":                shop.Protected().With("WebDesiredCount.ServiceLogicalId = Old"),
		"anchor &web":                      append(anchored, "  Copy:\n    Type: AWS::ECS::Service\n    Properties: *web\n"...),
		"Web: OnCountEdit must be":         shop.With(settings + ".OnCountEdit = Always"),
		"HeadcountRefresh, and that name":  shop.With(everyDeploy, "/Parameters.HeadcountRefresh.Type = String"),
		"WebIsAutoscaled, and that name":   switched.With("Web/Condition = C", "/Conditions.WebIsAutoscaled = !Equals [a, b]"),
		"a Serverless Framework file":      testkit.Template("service: shop\nprovider: {name: aws}"),
		"no Resources section":             testkit.Template("a: 1"),
	} {
		refuses(t, wire.Options{}, template, want)
	}
}

func TestUnwire(t *testing.T) {
	for name, c := range map[string]struct{ template, want testkit.Template }{
		"attribute":                   {shop.Protected(), shop.With("Web.DesiredCount =")},
		"handoff":                     {bare.Protected(), bare.With("Web.DesiredCount =")},
		"macro":                       {shop.BareMacro(), shop.With("Web.DesiredCount =")},
		"one of many":                 {shop.With("/Transform = [AWS::LanguageExtensions, Headcount]"), shop.With("/Transform = [AWS::LanguageExtensions]", "Web.DesiredCount =")},
		"conditional":                 {conditional.Protected(), conditional.Renamed("DesiredCount: 4", "DesiredCount: !If [Auto, !Ref AWS::NoValue, 4]")},
		"with a condition of its own": {switched.With("Web/Condition = C").Protected(), switched.With("Web/Condition = C").Renamed("DesiredCount: 4", "DesiredCount: !If [Auto, !Ref AWS::NoValue, 4]")},
		"not wired":                   {shop, shop},
	} {
		result, err := wire.Remove(c.template)
		if err != nil || string(result.Text) != string(c.want) {
			t.Errorf("%s: %v\n%s", name, err, result.Text)
		}
	}
}

// Taking the macro off such a template would bring the service's fixed count back into force.
func TestUnwireRefusesWhatOnlyTheMacroSees(t *testing.T) {
	const include = "Fn::Transform = {Name: AWS::Include}"
	for name, template := range map[string]testkit.Template{
		"the service's properties": shop.With("Web." + include),
		"the target's properties":  shop.With("Scaling.ResourceId =", "Scaling."+include),
		"a whole resource":         unscaled.With("Scaling/" + include),
		"any resources":            unscaled.With("/Resources." + include),
	} {
		_, err := wire.Remove(template.BareMacro())
		if err == nil || !strings.Contains(err.Error(), "unwire cannot see") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	result, err := wire.Remove(shop.With("Task." + include).BareMacro())
	if err != nil {
		t.Fatal(err)
	}
	expect(t, result.Text, "Web.DesiredCount =", "/Transform =")
}

func TestWiringChangesKeepTheCount(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{}).Running(conditional, 50)
	unwired, err := wire.Remove(conditional.Protected())
	if err != nil {
		t.Fatal(err)
	}
	for i, template := range []testkit.Template{
		conditional.Protected(), conditional.With(settings + ".Wiring = Handoff").BareMacro(), conditional.BareMacro(), unwired.Text,
	} {
		a.Succeeds(template.Image(fmt.Sprint("shop:", i)))
		a.Expect("Web", 50)
	}
	// With autoscaling off, the template works as it did.
	a.Try(sandbox.Deployment{Template: conditional.BareMacro(), Parameters: map[string]string{"Scaled": "no"}})
	a.Expect("Web", 4)
}

// Were the macro to leave such a service alone, the template's count would be back in force.
func TestAServiceInDoubtKeepsItsCount(t *testing.T) {
	named := bare.With("/Parameters.Name = {Type: String, Default: web}", "Web.ServiceName = web")
	a := testkit.NewAccount(t, sandbox.Options{}).Running(named.BareMacro(), 50)
	a.Succeeds(named.With("Scaling/DependsOn = Web", "Scaling.ResourceId = !Sub service/${Cluster}/${Name}").BareMacro().Image("shop:2"))
	a.Expect("Web", 50)
}

func TestAResourceThatOutlivesItsService(t *testing.T) {
	deleted := testkit.Shop.Protected().With("Web =", "Scaling =")
	_, err := wire.Options{}.Add(deleted)
	if err == nil || !strings.Contains(err.Error(), "if it was deleted, delete WebHandoff too") {
		t.Errorf("got %v", err)
	}
	_, err = wire.Options{}.Add(deleted.With("WebHandoff ="))
	if err != nil {
		t.Errorf("with that advice: %v", err)
	}
}
