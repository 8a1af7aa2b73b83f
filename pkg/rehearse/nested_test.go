package rehearse_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/test/testkit"
)

const columns = " | as written | count left out | with Headcount"

// folder has the text of each file, by its path. The root template is root.yaml.
type folder map[string]string

func (f folder) save(t *testing.T) ([]byte, rehearse.Options) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return open(t, filepath.Join(dir, "root.yaml"))
}

func open(t *testing.T, file string) ([]byte, rehearse.Options) {
	t.Helper()
	source, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return source, rehearse.Options{TemplatePath: file}
}

func stackAt(url string) string {
	return fmt.Sprintf("{Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: %s}}", url)
}

func TestEveryRouteToAChild(t *testing.T) {
	alone := run(t, testkit.Shop, rehearse.Options{}).Services[0].Results
	for route, resource := range map[string]string{
		"local path":     stackAt("app/root.yaml"),
		"SAM":            "{Type: AWS::Serverless::Application, Properties: {Location: ./app/root.yaml}}",
		"CDK":            "{Type: AWS::CloudFormation::Stack, Metadata: {'aws:asset:path': app/root.yaml}, Properties: {TemplateURL: 's3://b/hash.json'}}",
		"S3 URL":         stackAt("'https://b.s3.eu-west-1.amazonaws.com/v1/app/root.yaml'"),
		"unknown bucket": stackAt("!Sub 'https://${Bucket}.s3.amazonaws.com/${AWS::Region}/app/root.yaml'"),
		"made-up base":   stackAt("!Sub '${Base}/app/root.yaml'"),
		"unknown host":   stackAt("!Sub '${Bucket.WebsiteURL}/app/root.yaml'"),
	} {
		t.Run(route, func(t *testing.T) {
			source, options := folder{
				"root.yaml":     "Parameters: {Base: {Type: String}}\nResources: {Bucket: {Type: AWS::S3::Bucket}, App: " + resource + "}",
				"app/root.yaml": "Resources: {Api: " + stackAt("../shop.yaml") + "}",
				"shop.yaml":     string(testkit.Shop),
			}.save(t)
			service := expectLines(t, source, options, "App/Api/Web"+columns).Services[0]
			if diff := cmp.Diff(alone, service.Results); diff != "" || service.LogicalID != "Web" || service.NestedStack != "App/Api" {
				t.Errorf("%+v: %s", service, diff)
			}
		})
	}
}

func TestValuesPassBetweenSiblings(t *testing.T) {
	source, options := folder{
		"root.yaml": `Parameters: {Size: {Type: Number, Default: 6}}
Resources:
  Base: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: base.yaml, Parameters: {Size: !Ref Size}}}
  App:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: app.yaml, Parameters: {Cluster: !GetAtt Base.Outputs.Arn, Count: !GetAtt Base.Outputs.Size}}
  Scaling:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: scaling.yaml, Parameters: {Id: !Sub "service/${Base.Outputs.Name}/${App.Outputs.Name}"}}
`,
		"base.yaml": `Parameters: {Size: {Type: Number}}
Resources: {Cluster: {Type: AWS::ECS::Cluster}}
Outputs: {Arn: {Value: !GetAtt Cluster.Arn}, Name: {Value: !Ref Cluster}, Size: {Value: !Ref Size}}
`,
		"app.yaml": string(testkit.Shop.With("Cluster =", "Scaling =", "/Parameters = {Cluster: {Type: String}, Count: {Type: Number}}",
			"Web.DesiredCount = !Ref Count", "/Outputs.Name.Value = !GetAtt Web.Name")),
		"scaling.yaml": string(testkit.Shop.With("Cluster =", "Task =", "Web =", "/Parameters.Id.Type = String",
			"Scaling.ResourceId = !Ref Id", "Scaling.MinCapacity = 3", "Scaling.MaxCapacity = 40")),
	}.save(t)
	expectLines(t, source, options, "create | 6 | 3 (1) | 6 (1)", "new image | 6 ! | 40 | 40", "replacement | 6 ! | 3 (1) ! | 40",
		"rename | 6 ! | 3 (1) ! | 6 !",
		"To protect App/Web in the nested stack's own template, when you rename it, "+
			"set PreviousLogicalIds: [Web] in the service's Metadata.Headcount and run headcount wire -w.")
}

func TestTwoStacksOfOneFileAreRehearsedApart(t *testing.T) {
	source, options := folder{
		"root.yaml": `Resources:
  A: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: shop.yaml, Parameters: {Count: 5}}}
  B: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: shop.yaml}}
`,
		"shop.yaml": string(testkit.Shop.With("/Parameters.Count = {Type: Number, Default: 9}", "Web.DesiredCount = !Ref Count")),
	}.save(t)
	expectLines(t, source, options, "new image | 5 ! | 100 | 100", "new image | 9 ! | 100 | 100")

	options.Services = []string{"B/Web"}
	if services := run(t, source, options).Services; len(services) != 1 || services[0].Path() != "B/Web" {
		t.Errorf("got %+v", services)
	}
}

func TestAnUnreadableChildIsNamedAndStopsNoOther(t *testing.T) {
	for cause, resource := range map[string]string{
		"does not exist":                    stackAt("gone.yaml"),
		"is not a file":                     stackAt("a"),
		"broken.yaml: line":                 stackAt("broken.yaml"),
		"no file under":                     stackAt("'s3://b/hash.json'"),
		"keep only one":                     stackAt("'s3://b/a/shop.yaml'"),
		"runs only inside CloudFormation":   stackAt("foreign.yaml"),
		"Bad/Web: the condition":            stackAt("invalid.yaml"),
		"Serverless Application Repository": "{Type: AWS::Serverless::Application, Properties: {Location: {ApplicationId: x}}}",
	} {
		t.Run(cause, func(t *testing.T) {
			itsTarget := "{Type: AWS::ApplicationAutoScaling::ScalableTarget, Properties: " +
				"{ServiceNamespace: ecs, ResourceId: !Sub 'service/prod/${Bad.Outputs.Name}', MinCapacity: 1, MaxCapacity: 2}}"
			source, options := folder{
				"root.yaml":    fmt.Sprintf("Resources: {Bad: %s, Range: %s, Good: %s}", resource, itsTarget, stackAt("shop.yaml")),
				"shop.yaml":    string(testkit.Shop),
				"a/shop.yaml":  string(testkit.Shop),
				"broken.yaml":  "Resources:\n  A: [",
				"foreign.yaml": string(testkit.Shop.With("/Transform = Other")),
				"invalid.yaml": string(testkit.Shop.With("Web/Condition = Undeclared")),
			}.save(t)
			report := expectLines(t, source, options, "Good/Web"+columns, "This says nothing of what was not rehearsed: Bad.")
			if !strings.HasPrefix(report.Skipped[0], "the nested stack Bad") || !strings.Contains(report.Skipped[0], cause) {
				t.Errorf("got %q", report.Skipped)
			}
		})
	}
	expectError(t, []byte("Resources: {App: "+stackAt("shop.yaml")+"}"), rehearse.Options{}, "not read from a file")
}

func TestEndlessNestingIsRefused(t *testing.T) {
	source, options := folder{
		"root.yaml": "Resources: {A: " + stackAt("a.yaml") + "}",
		"a.yaml":    "Resources: {Root: " + stackAt("./root.yaml") + "}",
	}.save(t)
	expectError(t, source, options, "cycle")

	doubling := folder{"root.yaml": "Resources: {A: " + stackAt("0.yaml") + "}", "25.yaml": string(testkit.Shop)}
	for i := range 25 {
		doubling[fmt.Sprint(i, ".yaml")] = fmt.Sprintf("Resources: {A: %[1]s, B: %[1]s}", stackAt(fmt.Sprint(i+1, ".yaml")))
	}
	source, options = doubling.save(t)
	expectError(t, source, options, "more than the limit")
}

func TestPublicApplications(t *testing.T) {
	for root, services := range map[string][]string{
		"ecs-refarch/master.yaml":      {"ProductService/Service", "WebsiteService/Service"},
		"service-discovery/parent.yml": {"NameService/NameService", "HelloService/HelloService"},
	} {
		source, options := open(t, testkit.Public(t, "nested/"+root))
		report := expectLines(t, source, options, services[0]+columns, services[1]+columns, "new image | 2 ! | 20 | 20")
		if strings.Contains(report.String(), "fails") || len(report.Skipped) > 0 {
			t.Error(report)
		}
	}
}

// synthesize runs a CDK app, and returns its stack Shop.
func synthesize(t *testing.T, app string) ([]byte, rehearse.Options) {
	t.Helper()
	testkit.SkipUnderRace(t)
	out := t.TempDir()
	synth := exec.Command(testkit.Tool(t, "node"), "-")
	synth.Stdin = strings.NewReader(app)
	synth.Dir = testkit.Path("template/cdk")
	// The CDK's CLI turns the assets' metadata on by default.
	synth.Env = append(os.Environ(), "CDK_OUTDIR="+out, "CDK_DISABLE_CLI_TELEMETRY=true", `CDK_CONTEXT_JSON={"aws:cdk:enable-asset-metadata": true}`)
	output, err := synth.CombinedOutput()
	if strings.Contains(string(output), "Cannot find module") {
		testkit.Missing(t, "aws-cdk-lib and headcount-cdk: build cdk, then run npm install in template/cdk")
	}
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return open(t, filepath.Join(out, "Shop.template.json"))
}

func TestCDKNestedStack(t *testing.T) {
	testkit.NightlyOnly(t) // the CLI's tests rehearse a nested CDK stack too
	t.Parallel()
	source, options := synthesize(t, string(testkit.Read(t, "pkg/rehearse/testdata/nested-app.js")))
	report := expectLines(t, source, options, "create | 4 | 2 (1) | 4 (1)", "new image | 4 ! | 50 | 50")
	if depth := strings.Count(report.Services[0].Path(), "/"); depth != 2 || len(report.Skipped) > 0 {
		t.Error(report)
	}
}
