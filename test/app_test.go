package test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/cfn/cdkout"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

var synthesizeAll = sync.OnceValues(func() ([]byte, error) {
	synth := exec.Command("node", "-", filepath.Join(binaries, "assemblies"))
	synth.Stdin = must(os.Open("testdata/app.js"))
	synth.Dir = "../template/cdk"
	synth.Env = append(append(os.Environ(), awsEnvironment("http://127.0.0.1:9")...), "CDK_DISABLE_CLI_TELEMETRY=true")
	return synth.CombinedOutput()
})

// assemblies returns the folder that holds each variant of testdata/app.js.
func assemblies(t *testing.T) string {
	t.Helper()
	testkit.SkipUnderRace(t)
	testkit.Tool(t, "node")
	out, err := synthesizeAll()
	if strings.Contains(string(out), "Cannot find module 'aws-cdk-lib'") {
		testkit.Missing(t, "aws-cdk-lib: run npm install in template/cdk")
	}
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return filepath.Join(binaries, "assemblies")
}

// regions is an account. A request goes to the region that it is signed for.
type regions map[string]*sandbox.Sandbox

func (all regions) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	all[strings.Split(r.Header.Get("Authorization"), "/")[2]].ServeHTTP(w, r)
}

// withApp returns a shell that has a copy of each variant, and an account in which the given
// one, if any, is deployed with each service at 100.
func withApp(t *testing.T, variant string) (*shell, regions) {
	t.Parallel()
	variants := assemblies(t)
	account := regions{}
	for _, region := range []string{"us-east-1", "eu-west-1"} {
		account[region] = sandbox.New(sandbox.Options{Region: region})
		account[region].SetSSMValue("/cdk-bootstrap/hnb659fds/version", "30")
	}
	server := httptest.NewServer(account)
	t.Cleanup(server.Close)
	s := newShell(t, server.URL)
	if err := os.CopyFS(s.folder, os.DirFS(variants)); err != nil {
		t.Fatal(err)
	}
	if variant == "" {
		return s, account
	}
	for _, stack := range must(cdkout.Read(filepath.Join(variants, variant))).Stacks {
		aws := account["us-east-1"]
		if stack.Region != "" {
			aws = account[stack.Region]
		}
		files := func(name string) ([]byte, error) {
			return fs.ReadFile(os.DirFS(filepath.Dir(stack.TemplateFile)), name)
		}
		result, err := aws.Deploy(sandbox.Deployment{Stack: stack.Name, Template: must(stack.Template()), Tags: stack.Tags, Files: files})
		if !result.Succeeded() {
			t.Fatal(stack.Path, result, err)
		}
		for _, name := range stack.Glance().ServiceNames {
			if service, found := aws.Service(stack.Name, name); found {
				aws.Scale(service, 100)
			}
		}
	}
	return s, account
}

func expectNone(t *testing.T, out string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(out, word) {
			t.Errorf("%q is in:\n%s", word, out)
		}
	}
}

const (
	webRow = "us-east-1 Shop Shop/Web/Service "
	apiRow = "eu-west-1 Prod-Api Prod/Api/Inner/Api/Service "
)

func TestPlanFollowsTheManifest(t *testing.T) {
	s, _ := withApp(t, "deployed")
	out := s.exits(0, "headcount plan --app deployed")
	expectLines(t, out, webRow+"none 100 100", apiRow+"none 100 100")
	expectNone(t, out, "Base")

	out = s.exits(2, "headcount plan --app new-image --parameter-overrides Image=shop:2 Imgae=shop:2")
	expectLines(t, out, webRow+"update 100 2", apiRow+"update 100 2", "Shop/Web/Service: error count-reset", "has no parameter Imgae")
	expectNone(t, out, "no parameter Image")

	expectLines(t, s.exits(2, "headcount plan --app no-tags"), webRow+"update 100 2", apiRow+"none")
	expectLines(t, s.exits(0, "headcount plan --app no-tags --stack Shop --tags team=shop"), "Shop/Web/Service none 100 100")
	expectLines(t, s.exits(2, "headcount plan --app no-web"), webRow+"delete 100 0")
	expectLines(t, s.exits(0, "headcount plan --app new-image --ignore count-reset --markdown"), "### Headcount: passed", "| Region | Stack | Service |")
}

func TestPlanChoosesStacks(t *testing.T) {
	s, _ := withApp(t, "deployed")
	for _, name := range []string{"Prod/Api", "Prod-Api", "'Prod/*'"} {
		out := s.exits(0, "env -u AWS_REGION -u AWS_DEFAULT_REGION headcount plan --app deployed --stack "+name)
		expectLines(t, out, "Stack Prod-Api in eu-west-1")
		expectNone(t, out, "Shop")
	}
	expectLines(t, s.exits(2, "env -u AWS_REGION -u AWS_DEFAULT_REGION headcount plan --app deployed"), apiRow+"none", "Shop: error not-examined", "pass --region")
	expectLines(t, s.exits(1, "headcount plan --app deployed --stack Shpo"), "the app has no stack Shpo; it has Base, Shop, Prod/Api")
	expectLines(t, s.exits(1, "headcount plan --app deployed --template x"), "leave out --template")
}

type stackJSON struct {
	Stack, Region string
	Services      []serviceJSON
}

type serviceJSON struct{ ConstructPath string }

func TestJSONHasConstructPaths(t *testing.T) {
	s, _ := withApp(t, "deployed")
	type output struct {
		stackJSON
		Stacks []stackJSON
	}
	shop := stackJSON{"Shop", "us-east-1", []serviceJSON{{"Shop/Web/Service"}}}
	api := stackJSON{"Prod-Api", "eu-west-1", []serviceJSON{{"Prod/Api/Inner/Api/Service"}}}
	for command, want := range map[string]output{
		"plan --app deployed":                                      {Stacks: []stackJSON{shop, api}},
		"plan --app deployed --stack Base --stack Shop":            {Stacks: []stackJSON{{"Base", "us-east-1", []serviceJSON{}}, shop}},
		"plan --app deployed --stack Shop":                         {stackJSON: shop},
		"plan --stack Shop --template deployed/Shop.template.json": {stackJSON: shop},
		"audit --ignore count-reset":                               {stackJSON: stackJSON{Services: shop.Services}},
	} {
		var got output
		err := json.Unmarshal([]byte(s.exits(0, "headcount "+command+" --json")), &got)
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(output{})); diff != "" || err != nil {
			t.Error(command, err, diff)
		}
	}
	expectLines(t, s.exits(2, "headcount audit"), "Shop Shop/Web/Service fixed")
}

func TestAStackIsNeverPlannedAgainstANamesake(t *testing.T) {
	s, account := withApp(t, "deployed")
	account["eu-west-1"].TakeCalls()
	out := s.exits(2, "headcount plan --app other-account")
	expectLines(t, out, webRow+"none", "Prod-Api: error not-examined", "it is in account 210987654321, and these credentials are for 123456789012")

	account["us-east-1"].Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "sts:GetCallerIdentity" {
			return sandbox.Deny
		}
		return sandbox.NoFault
	})
	expectLines(t, s.exits(2, "headcount plan --app deployed"), webRow+"none", "cannot tell whether these credentials are for its account")
	if calls := account["eu-west-1"].TakeCalls(); len(calls) > 0 {
		t.Errorf("the namesake was read: %v", calls)
	}
}

func TestOneStacksFailureHidesNoOther(t *testing.T) {
	s, account := withApp(t, "deployed")
	s.exits(0, "rm new-image/Shop.template.json")
	expectLines(t, s.exits(2, "headcount plan --app new-image"), apiRow+"update 100 2", "Shop: error not-examined", "is missing, so the assembly is half written")
	expectLines(t, s.exits(1, "headcount rehearse new-image"), "Prod/Api/Inner/Api/Service as written", "what was not rehearsed: the stack Shop.", "is missing")

	account["us-east-1"].Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Stack == "Base" {
			return sandbox.Deny
		}
		return sandbox.NoFault
	})
	expectLines(t, s.exits(0, "headcount plan --app deployed"), webRow+"none", "Base: warning not-examined", "is denied")
}

func TestAStackSeesWhatItsDependenciesWillGive(t *testing.T) {
	t.Run("a new app", func(t *testing.T) {
		s, _ := withApp(t, "")
		for _, variant := range []string{"deployed", "weak"} {
			out := s.exits(0, "headcount plan --strict --ignore new-stack --ignore fixed-count --app "+variant)
			expectLines(t, out, webRow+"create - 2", apiRow+"create - 2")
			expectLines(t, s.exits(2, "headcount plan --stack Shop --app "+variant), "will-fail")
		}
	})
	t.Run("a cluster is replaced", func(t *testing.T) {
		s, _ := withApp(t, "weak")
		expectLines(t, s.exits(0, "headcount plan --app weak"), webRow+"none 100 100")
		expectLines(t, s.exits(2, "headcount plan --strict --ignore fixed-count --app weak-new-cluster"), webRow+"replace 100 2", "replacement-drop")
	})
}

func TestRehearseFollowsTheManifest(t *testing.T) {
	s, _ := withApp(t, "")
	const (
		webTable = "Shop/Web/Service as written"
		apiTable = "Prod/Api/Inner/Api/Service as written"
	)
	out := s.exits(0, "headcount rehearse deployed")
	expectLines(t, out, "Shop/Web/Service 2-", "Prod/Api/Inner/Api/Service 2-", "At risk: 2 of 2 services.",
		"To protect Shop/Web/Service and Prod/Api/Inner/Api/Service, call Headcount.protect(service).")
	expectLines(t, s.exits(0, "headcount rehearse deployed --json"),
		`{ "stacks": [ { "stack": "Shop",`, `"constructPath": "Shop/Web/Service"`, `"constructPath": "Prod/Api/Inner/Api/Service"`)
	expectLines(t, s.exits(0, "headcount rehearse deployed --json --stack Shop"), `{ "stack": "Shop", "services": [`)
	expectNone(t, out, "Base")
	for _, choice := range []string{"--stack Shop", "--service Shop/Web/Service"} {
		out := s.exits(0, "headcount rehearse deployed "+choice)
		expectLines(t, out, webTable)
		expectNone(t, out, "Api")
	}
	expectLines(t, s.exits(0, "headcount rehearse deployed --tables --parameter-overrides Image=shop:5"), webTable, apiTable)
	expectLines(t, s.exits(1, "headcount rehearse deployed --service Wbe"), "no stack has a service Wbe")
	expectLines(t, s.exits(1, "headcount rehearse deployed --stack Base"), "no stack has an ECS service")
}

func TestWireWarnsInACloudAssembly(t *testing.T) {
	s, _ := withApp(t, "")
	const warning = "the next cdk synth will overwrite it"
	expectNone(t, s.exits(0, "cp deployed/Shop.template.json . && headcount wire -w Shop.template.json"), warning)
	expectLines(t, s.exits(0, "headcount wire -w deployed/Shop.template.json"), warning+"; call Headcount.protect(app)")
	expectLines(t, s.exits(0, "headcount unwire -w deployed/Shop.template.json"), warning+"; call Headcount.release(app)")
	expectLines(t, s.exits(0, "headcount wire -w deployed"), "nested.template.json: warning: it is in a cloud assembly")
	expectNone(t, s.exits(0, "headcount wire -w deployed"), warning)
}

// BenchmarkPlanApp runs the binary on 20 stacks with a protected service each, of which 19 depend on the first, with 50 ms on each call.
func BenchmarkPlanApp(b *testing.B) {
	const stacks = 20
	const shop = `{"Parameters": {"Image": {"Type": "String", "Default": "shop:1"}}, "Resources": {
		"Web": {"Type": "AWS::ECS::Service", "Properties": {"Cluster": "prod", "TaskDefinition": {"Ref": "Image"}, "DesiredCount": 2}},
		"Scaling": {"Type": "AWS::ApplicationAutoScaling::ScalableTarget", "Properties": {"MinCapacity": 2, "MaxCapacity": 100,
			"ServiceNamespace": "ecs", "ScalableDimension": "ecs:service:DesiredCount", "ResourceId": {"Fn::Sub": "service/prod/${Web.Name}"}}}}}`
	template := must(wire.Options{Wiring: "Handoff", OnReplacement: "Live"}.Add([]byte(shop))).Text
	aws := runningShop(b, template)
	folder := b.TempDir()
	var artifacts []string
	for i := range stacks {
		name := fmt.Sprint("Shop", i)
		if result, err := aws.Deploy(sandbox.Deployment{Stack: name, Template: template}); !result.Succeeded() {
			b.Fatal(result, err)
		}
		writeFile(b, folder, name, string(template))
		dependencies := `["Shop0"]`
		if i == 0 {
			dependencies = "[]"
		}
		artifacts = append(artifacts, fmt.Sprintf(`%[1]q: {"type": "aws:cloudformation:stack", "environment": "aws://123456789012/us-east-1",
			"dependencies": %s, "properties": {"templateFile": %[1]q}}`, name, dependencies))
	}
	writeFile(b, folder, "manifest.json", `{"version": "55.0.0", "artifacts": {`+strings.Join(artifacts, ",")+"}}")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(50 * time.Millisecond)
		aws.ServeHTTP(w, r)
	}))
	b.Cleanup(server.Close)
	headcount := binary(b, "headcount")

	for b.Loop() {
		aws.Sleep(time.Minute) // the sandbox refills its rate limits only as its own time passes
		plan := exec.Command(headcount, "plan", "--app", folder, "--parameter-overrides", "Image=shop:2")
		plan.Env = awsEnvironment(server.URL)
		if out := run(b, plan); strings.Count(out, " update ") != stacks {
			b.Fatal(out)
		}
	}
}
