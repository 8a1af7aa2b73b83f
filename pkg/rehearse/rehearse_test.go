package rehearse_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var columnGap = regexp.MustCompile(` {2,}`)

func run(t testing.TB, source []byte, options rehearse.Options) *rehearse.Report {
	t.Helper()
	report, err := rehearse.Run(source, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// expectLines requires lines that end as given, with | between columns.
func expectLines(t *testing.T, source []byte, options rehearse.Options, lines ...string) *rehearse.Report {
	t.Helper()
	report := run(t, source, options)
	for _, line := range lines {
		if !strings.Contains(columnGap.ReplaceAllString(report.String(), " | "), line+"\n") {
			t.Errorf("no line %q in:\n%s", line, report)
		}
	}
	return report
}

func expectError(t *testing.T, source []byte, options rehearse.Options, part string) {
	t.Helper()
	_, err := rehearse.Run(source, options)
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

// plusAPI adds a second service, Api, to a template, with a count and no target.
func plusAPI(template testkit.Template, count int) testkit.Template {
	return template.With(fmt.Sprintf("Api = {Type: AWS::ECS::Service, Properties: {Cluster: prod, TaskDefinition: 'api:1', DesiredCount: %d}}", count))
}

func TestUnwiredTemplate(t *testing.T) {
	expectLines(t, testkit.Shop, rehearse.Options{},
		"Web | as written | count left out | with Headcount",
		"create | 4 | 2 (1) | 4 (1)",
		"new image | 4 ! | 100 | 100",
		"service tags | 4 ! | 100 | 100",
		"stack tags | 4 ! | 100 | 100",
		"failed deploy | 4 ! | 100 | 100",
		"replacement | 4 ! | 2 (1) ! | 100",
		"count edit | 8 | - | 8",
		"rename | 4 ! | 2 (1) ! | 100")
}

func TestBetterAssumptions(t *testing.T) {
	expectLines(t, testkit.Shop.Wired(), rehearse.Options{Assumptions: sandbox.Assumptions{RollbackUsesFreshAttributes: true, StackTagsSpareCount: true}},
		"stack tags | 100 | 100 | 100",
		"failed deploy | 100 | 100 | 100")
}

func TestAPartialCopyShows(t *testing.T) {
	for _, template := range []testkit.Template{
		testkit.Shop.Wired().With("WebDesiredCount.Service.TaskDefinition ="),
		testkit.Shop.With("Web.TaskDefinition = web:1").Wired().With("WebDesiredCount.Service.TaskDefinition ="),
		testkit.Shop.With("Web.TaskDefinition = web:1").Wired().With("Web.TaskDefinition = web:2"),
	} {
		expectLines(t, template, rehearse.Options{}, "new image | 4 ! | 100 | 100")
	}
}

func TestInitialCountWithoutTheMacro(t *testing.T) {
	expectLines(t, testkit.Shop.With("Web.InitialDesiredCount = 7"), rehearse.Options{}, "create | fails [1] | 2 (1) | 7 (1)")
}

func TestWhatCannotBeRehearsedIsExplained(t *testing.T) {
	template := testkit.Shop.With("Scaling =", "Site/Type = AWS::ECS::ExpressGatewayService",
		"Agent = {Type: AWS::ECS::Service, Properties: {SchedulingStrategy: DAEMON}}")
	expectLines(t, template, rehearse.Options{},
		"Not rehearsed: Agent is a DAEMON service, which has no count.",
		"Not rehearsed: Site is an Express Mode service, which Headcount does not cover.")
	expectError(t, template.With("Web ="), rehearse.Options{}, "no service to rehearse: Site")
}

func TestExamples(t *testing.T) {
	expectLines(t, testkit.Read(t, "template/handoff-service.yaml"), rehearse.Options{},
		"failed deploy | 50 | 50 | 50", "replacement | 50 | 2 (1) ! | 50")
	expectLines(t, testkit.Read(t, "template/macro-service.yaml"), rehearse.Options{},
		"create | 4 (1) | 2 (1) | 4 (1)", "stack tags | 50 | 50 | 50")
}

func TestAFailedDeployReachesEveryService(t *testing.T) {
	report := run(t, plusAPI(testkit.Shop, 2).With("Api/DependsOn = Web"), rehearse.Options{})
	for _, service := range report.Services {
		if failedDeploy := service.Results.Column(rehearse.AsWritten).Of("failed deploy"); !failedDeploy.Lost {
			t.Errorf("%s: %+v", service.LogicalID, failedDeploy)
		}
	}
}

func TestTheLastColumnNamesWhatItAssumes(t *testing.T) {
	expectLines(t, testkit.Shop.With("Scaling =").BareMacro(), rehearse.Options{}, "new image | 4 ! | 20 | 20",
		"Web: The last column assumes that you give it Metadata: {Headcount: {}}. Otherwise Headcount leaves it alone: no scalable target in the template points at it.")
	expectLines(t, testkit.Shop.With("Scaling =", "Web/Metadata.Headcount = {}").BareMacro(), rehearse.Options{}, "new image | 20 | 20 | 20")
	if notes := run(t, testkit.Shop, rehearse.Options{}).Services[0].Notes; len(notes) > 0 {
		t.Errorf("got %q for a service that the macro wires", notes)
	}
}

func TestTheLastColumnKeepsTheTemplatesOwnSettings(t *testing.T) {
	for settings, lines := range map[string][]string{
		"{Wiring: Attribute}":                    {"failed deploy | 4 ! | 100 | 100 (4 for 1 s)"},
		"{Wiring: Attribute, Refresh: OnChange}": {"stack tags | 4 ! | 100 | 4 !"},
		"{OnReplacement: Minimum}":               {"replacement | 4 ! | 2 (1) ! | 2 !"},
		"{Wiring: None}":                         {"new image | 4 ! | 100 | 4 !", "Web: Headcount leaves it alone: its Wiring is None."},
	} {
		expectLines(t, testkit.Shop.With("/Metadata.Headcount = "+settings), rehearse.Options{}, lines...)
	}
}

func TestARefusalOfTheWholeTemplateIsNamed(t *testing.T) {
	report := expectLines(t, testkit.Shop.Times(170), rehearse.Options{Services: []string{"Web0"}}, "To protect Web0, leave DesiredCount out.")
	if text := report.String(); !strings.Contains(text, "The macro refuses the template of Web0: ") {
		t.Error(text)
	}
}

func TestAServiceThatRefusesAWiringFailsOnlyItsOwnColumn(t *testing.T) {
	expectLines(t, plusAPI(testkit.Shop, 0), rehearse.Options{}, "new image | 4 ! | 100 | 100", "new image | 0 ! | 20 | 20")
	expectLines(t, plusAPI(testkit.Shop, 0).With("Api/Metadata.Headcount.Wiring = Handoff"), rehearse.Options{},
		"new image | 4 ! | 100 | 100",
		"new image | 0 ! | 20 | fails [1]",
		"a handoff cannot give an initial count of 0, since a service without a count starts at 1; use Wiring: Attribute")
}

func TestARefusalSaysWhyAndWhatToDo(t *testing.T) {
	const (
		outside = ", so its releases happen outside CloudFormation, where the model cannot follow them; " +
			"to check its count, run headcount audit or headcount plan on the deployed stack"
		codeDeploy = "no service to rehearse: Web has the deployment controller CODE_DEPLOY" + outside
	)
	template := testkit.Shop.With("/Parameters.Mode = {Type: String, AllowedValues: [CODE_DEPLOY, ECS]}")
	for edit, want := range map[string]string{
		"Web.DeploymentController.Type = CODE_DEPLOY": codeDeploy,
		"Web.DeploymentController.Type = EXTERNAL":    "no service to rehearse: Web has the deployment controller EXTERNAL" + outside,
		"Web.DeploymentController.Type = !Ref Mode":   codeDeploy + " (values were made up for Mode; give real ones with --parameter-overrides)",
		"/Transform = AWS::CodeDeployBlueGreen": "the transform AWS::CodeDeployBlueGreen runs only inside CloudFormation, " +
			"so the model cannot create this stack; run headcount audit on the deployed one",
	} {
		if _, err := rehearse.Run(template.With(edit), rehearse.Options{}); fmt.Sprint(err) != want {
			t.Errorf("%s: got %v", edit, err)
		}
	}
	for _, resourceID := range []string{"service/prod/web", "!ImportValue id", "!Sub 'service/prod/${Mode}'"} {
		expectError(t, template.With("Web =", "Scaling.ResourceId = "+resourceID), rehearse.Options{},
			"Scaling scales a service that is not in this template; rehearse the root template that nests both, or run headcount audit")
	}
}

func TestATargetThatIsOffIsExplained(t *testing.T) {
	template := testkit.Shop.With("/Parameters.Auto = {Type: String, Default: 'no'}",
		"/Conditions.Scaled = !Equals [!Ref Auto, 'yes']", "Scaling/Condition = Scaled")
	expectLines(t, template, rehearse.Options{},
		"new image | 4 ! | 20 | 4 !",
		"Scaling is off under these parameters, by the condition Scaled. It was scaled by hand, and Headcount acts only where the target is on.",
		"To see what Headcount does for Web, turn autoscaling on with --parameter-overrides.")
	expectLines(t, template, rehearse.Options{Parameters: map[string]string{"Auto": "yes"}}, "new image | 4 ! | 100 | 100")
}

var looped = testkit.Template(`Transform: AWS::LanguageExtensions
Mappings:
  Names: {eu-west-1: {Services: [A, B]}}
Resources:
  Fn::ForEach::Services:
    - Name
    - !FindInMap [Names, !Ref AWS::Region, Services]
    - Web${Name}:
        Type: AWS::ECS::Service
        Properties: {ServiceName: !Sub "${AWS::StackName}-${Name}", TaskDefinition: "web:1", DesiredCount: 3}
`)

func TestLoopsMayUsePseudoParameters(t *testing.T) {
	expectLines(t, looped, rehearse.Options{}, "WebB | as written | count left out | with Headcount", "new image | 3 ! | 20 | 20")
}

func TestAMacroBeforeTheLoopsFailsAsOnAWS(t *testing.T) {
	expectError(t, looped.With("/Transform = [Headcount, AWS::LanguageExtensions]"), rehearse.Options{}, "has not been expanded")
}

func TestCountEdit(t *testing.T) {
	applied := testkit.Shop.With("Web/Metadata.Headcount.OnCountEdit = Apply")
	conditional := testkit.Shop.With("/Conditions.Never = !Equals [a, b]", "Web.DesiredCount = !If [Never, 4, !Ref AWS::NoValue]")
	for _, c := range []struct {
		template testkit.Template
		row      string
	}{
		{testkit.Shop.Wired(), "4, not 8 | - | 4, not 8"},
		{applied.Wired(), "8 | - | 8"},
		{applied.ByMacro(), "8 | - | 8"},
		{applied.With("Scaling.MaxCapacity = 5").ByMacro(), "5 | - | 5"},
		{applied.With("Scaling.MaxCapacity = 4").ByMacro(), "- | - | -"},
		{testkit.Shop.With("Web.DesiredCount ="), "- | - | -"},
		{testkit.Shop.With("Web/Metadata.Headcount.InitialDesiredCount = 9"), "8 | - | 18"},
		{conditional, "- | - | -"},
	} {
		expectLines(t, c.template, rehearse.Options{}, "count edit | "+c.row)
	}
}

func TestAReplacementTakesItsTargetAndNewServiceConnectNames(t *testing.T) {
	template := testkit.Shop.With("Web.ServiceName = web", "Scaling.ResourceId = service/prod/web",
		"Role = {Type: AWS::IAM::Role, DependsOn: Web}", "Scaling/DependsOn = Role",
		"Web.ServiceConnectConfiguration = {Enabled: true, Services: [{PortName: http}]}")
	expectLines(t, template, rehearse.Options{}, "replacement | 4 ! | 2 (1) ! | 100")
}

func TestTwinsKeepTheirWiring(t *testing.T) {
	twins := testkit.Shop.With("/Conditions = {Blue: !Equals [a, a], Green: !Not [Condition: Blue]}", "Web/Condition = Blue",
		"Twin = {Type: AWS::ECS::Service, Condition: Green, Properties: {Cluster: prod, TaskDefinition: 'web:1', DesiredCount: 3}}",
		"Scaling.ResourceId = !If [Blue, !Sub 'service/prod/${Web.Name}', !Sub 'service/prod/${Twin.Name}']")
	expectLines(t, twins.Wired(), rehearse.Options{}, "new image | 100 | 100 | 100", "Not rehearsed: Twin is not created with these parameters.")
}

func TestARiseIsNoDip(t *testing.T) {
	expectLines(t, testkit.Shop.With("Scaling.MaxCapacity = 3"), rehearse.Options{}, "new image | 4 | 3 | 3")
}

func TestTheSecretsManagerTransformIsNoObstacle(t *testing.T) {
	expectLines(t, testkit.Shop.With("/Transform = AWS::SecretsManager-2024-09-16"), rehearse.Options{}, "new image | 4 ! | 100 | 100")
}

func TestAServiceThatCannotBeCreatedStopsNoOther(t *testing.T) {
	for edit, cause := range map[string]string{
		"Web.DesiredCount = many":   `Web: DesiredCount "many" is not valid`,
		"Scaling.MinCapacity = 200": "Scaling: MinCapacity and MaxCapacity must be a range",
	} {
		report := expectLines(t, plusAPI(testkit.Shop, 2).With(edit), rehearse.Options{},
			"new image | 2 ! | 20 | 20", "This says nothing of what was not rehearsed: Web.")
		if len(report.Skipped) != 1 || !strings.HasPrefix(report.Skipped[0], "Web cannot be created in the model: "+cause) {
			t.Errorf("got %q", report.Skipped)
		}
	}
}

func TestEachServiceIsRehearsedAsIfAlone(t *testing.T) {
	variants := []testkit.Template{
		testkit.Shop,
		testkit.Shop.Wired(),
		testkit.Shop.With("Web.DesiredCount = 0", "Scaling.MinCapacity = 0"),
		testkit.Shop.With("Web.DesiredCount =", "Scaling.MaxCapacity = 30"),
		testkit.Shop.With("Scaling ="),
		testkit.Shop.With("Web/Metadata.Headcount = {Wiring: Handoff, OnReplacement: Live, OnCountEdit: Apply}").Wired(),
	}
	const services = 30
	many := testkit.Shop.With("Web =", "Scaling =")
	for i := range services {
		id := fmt.Sprint("Service", i)
		alone := variants[i%len(variants)].Renamed("Web", id).Renamed("Scaling:", id+"Scaling:").Renamed("ApplicationAuto"+id, "ApplicationAuto")
		for _, r := range alone.Get("/Resources").Fields() {
			many = many.With(r.Key + " = " + string(r.Value.JSON()))
		}
		if i > 0 { // each waits for the one before it, and names it
			before := fmt.Sprint("Service", i-1)
			many = many.With(id+"/DependsOn = "+before, id+"/Metadata.Peer = !GetAtt "+before+".Name")
		}
	}
	var progress []int
	together := run(t, many, rehearse.Options{Progress: func(done, _ int) { progress = append(progress, done) }})
	if len(together.Services) != services || len(progress) != services || progress[services-1] != services {
		t.Fatalf("got %d services, and progress %v", len(together.Services), progress)
	}
	for v, variant := range variants {
		alone := run(t, variant, rehearse.Options{}).Services[0]
		for i := v; i < services; i += len(variants) {
			sameText := cmp.Transformer("id", func(text string) string { return strings.ReplaceAll(text, fmt.Sprint("Service", i), "Web") })
			if diff := cmp.Diff(alone.Results, together.Services[i].Results, sameText); diff != "" {
				t.Errorf("service %d: %s", i, diff)
			}
		}
	}
}

func TestServicesCanBePicked(t *testing.T) {
	report := run(t, testkit.Shop.Times(3), rehearse.Options{Services: []string{"Web1"}})
	if len(report.Services) != 1 || report.Services[0].LogicalID != "Web1" {
		t.Error(report)
	}
	expectError(t, testkit.Shop.Times(3), rehearse.Options{Services: []string{"Wbe"}}, "cannot rehearse a service Wbe; choose from Web0, Web1 and Web2")
	daemon := plusAPI(testkit.Shop, 2).With("Api.DesiredCount =", "Api.SchedulingStrategy = DAEMON")
	expectError(t, daemon, rehearse.Options{Services: []string{"Api"}}, "Api is a DAEMON service")
}

func BenchmarkRehearse(b *testing.B) {
	for _, services := range []int{1, 30, 100} {
		b.Run(fmt.Sprint(services), func(b *testing.B) {
			template := testkit.Shop.Times(services)
			for b.Loop() {
				if report := run(b, template, rehearse.Options{}); strings.Contains(report.String(), "fails") {
					b.Fatal(report)
				}
			}
		})
	}
}
