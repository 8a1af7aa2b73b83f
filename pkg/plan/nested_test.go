package plan_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func holding(key string) string {
	return "{Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: 'https://b.s3.amazonaws.com/" + key + "'}}"
}

var (
	parent = testkit.Template("Resources: {App: " + holding("app") + "}")
	// siblings has a cluster, a service and its target in three children.
	siblings = parent.With("Base = "+holding("base"), "Range = "+holding("range"),
		"App.Parameters.Cluster = !GetAtt Base.Outputs.Cluster",
		"Range.Parameters = {Cluster: !GetAtt Base.Outputs.Cluster, Name: !GetAtt App.Outputs.Name}")
)

// apart splits a shop into the children of siblings.
func apart(whole testkit.Template) children {
	unscaled := whole.With("Scaling =", "Cpu =", "Load =", "Up =", "UpAlarm =", "Down =", "DownAlarm =", "Night =", "Morning =")
	files := children{
		"base":  unscaled.With("Task =", "Web =", "/Outputs.Cluster.Value = !Ref Cluster"),
		"app":   unscaled.With("Cluster =", "/Parameters.Cluster.Type = String", "/Outputs.Name.Value = !GetAtt Web.Name"),
		"range": whole.With("Task =", "Web =", "Cluster =", "/Parameters.Cluster.Type = String", "/Parameters.Name.Type = String", "Idle/Type = AWS::SQS::Queue"),
	}
	files["range"] = files["range"].Renamed("Web.Name", "Name")
	return files
}

func (c children) with(key string, template testkit.Template) children {
	edited := maps.Clone(c)
	edited[key] = template
	return edited
}

func TestNestedStacks(t *testing.T) {
	const reset = "App/Web update 100>4 count-reset unguarded-rollback?"
	sized := shop.With("/Parameters.Cpu = {Type: String, Default: 1}", "Task.Cpu = !Ref Cpu")
	hidden := sized.With("/Parameters.Cpu.NoEcho = true")
	passing := parent.With("/Parameters.Cpu = {Type: String, Default: 1}", "App.Parameters.Cpu = !Ref Cpu")
	passingUnseen := parent.With("Queue/Type = AWS::SQS::Queue", "App.Parameters.Cpu = !GetAtt Queue.Arn")
	two := map[string]string{"Cpu": "2"}
	split := apart(leftOut)
	liveHandoff := split["app"].With(settings + " = {Wiring: Handoff, OnReplacement: Live}")
	exporting := testkit.Template("Resources: {Q: {Type: AWS::SQS::Queue}}\nOutputs: {Cpu: {Value: 2, Export: {Name: cpu}}}")
	usingOutput := shop.With("Base = "+holding("base"), "Task.Cpu = !GetAtt Base.Outputs.Cpu")
	deep := testkit.Template("Resources: {Api: " + holding("api") + "}")
	scenarios := map[string]scenario{
		"nothing changes":       {children: children{"app": shop}, want: "App/Web none 100>100"},
		"the child changes":     {children: children{"app": shop}, childrenAfter: children{"app": shop.With(newImage)}, want: reset},
		"wired":                 {children: children{"app": shop.ByMacro()}, childrenAfter: children{"app": shop.With(newImage).ByMacro()}, want: "App/Web update 100>100"},
		"a parameter passes":    {before: passing, children: children{"app": sized}, parameters: two, want: reset},
		"into a NoEcho one":     {before: passing, children: children{"app": hidden}, parameters: two, want: reset},
		"which stays":           {before: passing, children: children{"app": hidden}, want: "App/Web none 100>100"},
		"an unseen value stays": {before: passingUnseen, children: children{"app": sized}, want: "App/Web none 100>100"},
		"back to its default":   {before: parent.With("App.Parameters.Cpu = 2"), after: parent, children: children{"app": sized}, want: reset},
		"the root's tags":       {children: children{"app": deep, "api": shop}, service: "App/Api/Web", tags: two, want: "App/Api/Web update 100>4 count-reset unguarded-rollback?"},
		"the child's tags":      {after: parent.With("App.Tags = [{Key: a, Value: b}]"), children: children{"app": shop}, want: reset},
		"the child is removed":  {after: parent.With("App =", "Q/Type = AWS::SQS::Queue"), children: children{"app": shop}, want: "App/Web delete 100>0 service-deleted"},
		"or renamed":            {after: parent.Renamed("App:", "Site:"), children: children{"app": shop}, want: "Site/Web create ?>4 replacement-drop likely-rename; App/Web delete 100>0"},
		"a parameter it lacks":  {after: parent.With("App.Parameters.Typo = 1"), children: children{"app": shop}, want: "App/Web unknown 100>?; will-fail not-examined"},
		"an output replaces":    {before: siblings, children: split, childrenAfter: apart(leftOut.With("Cluster.ClusterName = next")), want: "App/Web replace 100>2 replacement-drop"},
		"with a handoff":        {before: siblings, children: split.with("app", liveHandoff.Wired()), childrenAfter: children{"app": liveHandoff.With(newName).Wired()}, want: "App/Web replace 100>100"},
		"a sibling cuts it":     {before: siblings, children: split, childrenAfter: apart(leftOut.With("Scaling.MaxCapacity = 9")), want: "App/Web none 100>9 range-cut"},
		"a sibling is removed":  {before: siblings, after: siblings.With("Range ="), children: split, want: "App/Web none 100>100 scaling-lost"},
		"an export that is new": {
			after: parent.With("Base = "+holding("base"), "App/DependsOn = Base"), children: children{"app": leftOut},
			childrenAfter: children{"base": exporting, "app": leftOut.With("Task.Cpu = !ImportValue cpu")}, want: "App/Web update 100>100",
		},
		"no child can be fetched": {
			before: siblings, children: split, then: denied("s3:GetObject"), words: "s3:GetObject is denied",
			want: "App/Web unknown 100>?; not-examined? not-examined not-examined",
		},
		"SAM's own tag":                  {before: parent.With("App.Tags = [{Key: 'lambda:createdBy', Value: SAM}]"), after: parent, children: children{"app": shop}, want: "App/Web none 100>100", unmodelled: true},
		"an unread child's output stays": {before: usingOutput, children: children{"base": exporting}, then: denied("s3:GetObject"), service: "Web", want: "Web none 100>100; not-examined?"},
		"or may not": {
			before: usingOutput, after: usingOutput.Renamed("com/base", "com/next"), children: children{"base": exporting, "next": exporting},
			then: denied("s3:GetObject"), service: "Web", want: "Web unknown 100>? possible-reset; not-examined?",
		},
		"a child's services are denied": {children: children{"app": shop}, then: denied("ecs:DescribeServices"), want: "App/Web unknown ?>?; not-examined"},
		"one child is broken": {
			before: parent.With("Bad = " + holding("bad")), children: children{"app": shop, "bad": shop.Renamed("prod", "test")},
			childrenAfter: children{"app": shop.With(newImage), "bad": testkit.Template("{")}, want: reset + "; Bad/Web unknown 4>?; not-examined", unmodelled: true,
		},
		"a deployed child is denied": {
			children: children{"app": shop}, want: "not-examined", words: "is denied",
			then: func(a *testkit.Account) {
				a.Inject(func(call sandbox.Call) sandbox.Fault {
					if strings.Contains(call.Stack, "App") {
						return sandbox.Deny
					}
					return sandbox.NoFault
				})
			},
		},
	}
	for name, s := range scenarios {
		if s.before == nil {
			s.before = parent
		}
		if s.after == nil {
			s.after = s.before
		}
		s.service = cmp.Or(s.service, "App/Web")
		t.Run(name, s.run)
	}
}

// inFolder returns the deploy and the plan of a root template on disk.
func inFolder(t *testing.T, root string) (sandbox.Deployment, plan.Deploy) {
	t.Helper()
	body, err := os.ReadFile(root)
	if err != nil {
		t.Fatal(err)
	}
	files := func(path string) ([]byte, error) { return os.ReadFile(filepath.Join(filepath.Dir(root), path)) }
	return sandbox.Deployment{Stack: testkit.Stack, Template: body, Files: files}, plan.Deploy{Template: body, TemplatePath: root}
}

func writeFiles(folder string, files map[string]string) {
	for name, text := range files {
		path := filepath.Join(folder, name)
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(os.WriteFile(path, []byte(text), 0o600))
	}
}

func local(path string) string {
	return "Resources: {App: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: " + path + "}}}"
}

func TestLocalChildrenAreRelativeToTheirParent(t *testing.T) {
	folder := t.TempDir()
	writeFiles(folder, map[string]string{
		"root.yaml":  "Transform: AWS::Serverless-2016-10-31\nResources: {Top: {Type: AWS::Serverless::Application, Properties: {Location: a/mid.yaml}}}",
		"a/mid.yaml": local("../b/shop.yaml"), "b/shop.yaml": string(shop),
	})
	deployment, d := inFolder(t, filepath.Join(folder, "root.yaml"))
	a := testkit.NewAccount(t, sandbox.Options{})
	a.Try(deployment)
	a.Scale(a.Get("Top/App/Web"), 100)
	writeFiles(folder, map[string]string{"b/shop.yaml": string(shop.With(newImage))})
	p := forecast(t, a, d)
	if summary(p) != "Top/App/Web update 100>4 count-reset unguarded-rollback?" || p.Services[0].NestedStack != "Top/App" {
		t.Errorf("got %+v", p)
	}
	check(os.Remove(filepath.Join(folder, "a/mid.yaml")))
	if got := summary(forecast(t, a, d)); got != "Top/App/Web unknown 100>?; not-examined" {
		t.Errorf("with a file missing: got %s", got)
	}
}

func TestEndlessNestingIsRefused(t *testing.T) {
	deep := map[string]string{}
	wide := map[string]string{}
	for i := range 40 {
		deep[fmt.Sprint(i)] = local(fmt.Sprint(i + 1))
	}
	for i := range 30 {
		child := local(fmt.Sprint(i + 1))
		wide[fmt.Sprint(i)] = string(testkit.Template(child).With("Twin = " + string(testkit.Template(child).Get("App").JSON())))
	}
	for words, files := range map[string]map[string]string{
		"cycle":         {"0": local("1"), "1": local("./0")},
		"32 levels":     deep,
		"limit of 2000": wide,
	} {
		folder := t.TempDir()
		writeFiles(folder, files)
		_, d := inFolder(t, filepath.Join(folder, "0"))
		d.Stack = testkit.Stack
		_, err := plan.Run(t.Context(), sandbox.New(sandbox.Options{}).Config(), d)
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestPublicApplicationsPlanAsUnchanged(t *testing.T) {
	for _, root := range []string{"ecs-refarch/master.yaml", "service-discovery/parent.yml"} {
		root = testkit.Public(t, "nested/"+root)
		a := testkit.NewAccount(t, sandbox.Options{})
		for _, pattern := range []string{"*/*.yaml", "*/*/*.yaml"} {
			paths, _ := filepath.Glob(filepath.Join(filepath.Dir(root), pattern))
			for _, path := range paths {
				key, _ := filepath.Rel(filepath.Dir(root), path)
				body, _ := os.ReadFile(path)
				a.PutObject("ecs-refarch-cloudformation", key, body)
			}
		}
		deployment, d := inFolder(t, root)
		if result := a.Try(deployment); !result.Succeeded() {
			t.Fatalf("%s: %+v", root, result)
		}
		p := forecast(t, a, d)
		expectUnchanged(t, root, p)
		if len(p.Services) != 2 || len(p.Findings) > 0 {
			t.Errorf("%s: %+v", root, p)
		}
	}
}

const cdkApp = `
const cdk = require("aws-cdk-lib"), ec2 = require("aws-cdk-lib/aws-ec2"), ecs = require("aws-cdk-lib/aws-ecs");
for (const tag of ["1", "2"]) {
  const app = new cdk.App({ outdir: process.argv[1] + "/" + tag, analyticsReporting: false, context: { "aws:cdk:enable-asset-metadata": true } });
  const root = new cdk.Stack(app, "Shop");
  const cluster = new ecs.Cluster(root, "Cluster", { vpc: new ec2.Vpc(root, "Vpc", { natGateways: 0 }) });
  const child = new cdk.NestedStack(root, "App");
  const taskDefinition = new ecs.FargateTaskDefinition(child, "Task");
  taskDefinition.addContainer("web", { image: ecs.ContainerImage.fromRegistry("shop:" + tag) });
  new ecs.FargateService(child, "Web", { cluster, taskDefinition, desiredCount: 4, assignPublicIp: true })
    .autoScaleTaskCount({ minCapacity: 2, maxCapacity: 100 });
  app.synth();
}`

func TestCDKNestedStack(t *testing.T) {
	testkit.SkipUnderRace(t)
	out := t.TempDir()
	synth := exec.Command(testkit.Tool(t, "node"), "-e", cdkApp, out)
	synth.Dir = testkit.Path("template/cdk")
	synth.Env = append(os.Environ(), "CDK_DISABLE_CLI_TELEMETRY=true")
	output, err := synth.CombinedOutput()
	if strings.Contains(string(output), "Cannot find module 'aws-cdk-lib'") {
		testkit.Missing(t, "aws-cdk-lib: run npm install in template/cdk")
	}
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	a := testkit.NewAccount(t, sandbox.Options{})
	deployment, same := inFolder(t, filepath.Join(out, "1/Shop.template.json"))
	a.Try(deployment)
	p := forecast(t, a, same)
	expectUnchanged(t, "CDK", p)

	a.Scale(a.Get(p.Services[0].Path()), 100)
	deployment, next := inFolder(t, filepath.Join(out, "2/Shop.template.json"))
	p = forecast(t, a, next)
	if !strings.HasSuffix(summary(p), " update 100>4 count-reset rollout-dip unguarded-rollback?") {
		t.Errorf("got %+v", p)
	}
	bearOut(t, a, p, deployment)
}

func TestANoEchoValueMayReachAChildThatHasNoChangeSet(t *testing.T) {
	root := parent.With("/Parameters.Cpu = {Type: String, NoEcho: true, Default: 1}", "App.Parameters.Cpu = !Ref Cpu")
	a := testkit.NewAccount(t, sandbox.Options{})
	children{"app": shop.With("/Parameters.Cpu = {Type: String, NoEcho: true}", "Task.Cpu = !Ref Cpu")}.upload(a)
	a.Succeeds(root)
	a.Scale(a.Get("App/Web"), 100)
	deployment := sandbox.Deployment{Stack: testkit.Stack, Template: root, Parameters: map[string]string{"Cpu": "2"}}
	arn, err := a.CreateChangeSet(sandbox.ChangeSet{Name: "next", Deployment: deployment})
	check(err)
	if got := summary(forecast(t, a, plan.Deploy{ChangeSet: arn})); got != "App/Web unknown 100>? possible-reset" {
		t.Errorf("got %s", got)
	}
}
