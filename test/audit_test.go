package test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/sandbox"
)

func onSandbox(t *testing.T, aws http.Handler) *shell {
	server := httptest.NewServer(aws)
	t.Cleanup(server.Close)
	return newShell(t, server.URL)
}

// smallEstate has a service that the next deploy shrinks, one that is at risk, and two that are safe.
func smallEstate(t *testing.T) *sandbox.Sandbox {
	shop := string(must(os.ReadFile("testdata/shop.yaml")))
	aws := runningShop(t, []byte(shop))
	deploy := func(stack, service, template string, count int) {
		template = strings.NewReplacer("Web", service, "web", strings.ToLower(service)).Replace(template)
		if result, err := aws.Deploy(sandbox.Deployment{Stack: stack, Template: []byte(template)}); !result.Succeeded() {
			t.Fatal(result, err)
		}
		deployed, _ := aws.Service(stack, service)
		aws.Scale(deployed, count)
	}
	deploy("billing", "Worker", shop, 2)
	deploy("search", "Api", "Transform: Headcount\nMetadata: {Headcount: {Wiring: Handoff}}\n"+shop, 40)
	deploy("mail", "Sender", strings.Replace(shop, "DesiredCount: 2", "", 1), 12)
	aws.SetProvider(sandbox.Provider{Version: "v1.0.0"})
	return aws
}

func TestReadmeShowsARealAudit(t *testing.T) {
	t.Parallel()
	out := onSandbox(t, smallEstate(t)).exits(2, "headcount audit")
	if !strings.Contains(string(must(os.ReadFile("../README.md"))), out) {
		t.Errorf("README.md should show:\n%s", out)
	}
}

func TestAuditJSON(t *testing.T) {
	t.Parallel()
	out := onSandbox(t, smallEstate(t)).exits(0, "headcount audit --json --stack 'sh*' --region us-east-1 --ignore count-reset")
	const want = `{"services":[{"account":"123456789012","region":"us-east-1","stack":"shop","logicalId":"Web","wiring":"fixed","liveCount":100,"countAfter":2,` +
		`"replacementCount":2,"minCapacity":2,"maxCapacity":100,"findings":[]}],"findings":[],"regions":[{"account":"123456789012","region":"us-east-1","provider":{"state":"installed",` +
		`"stack":"headcount-provider","version":"v1.0.0","clusters":["*"],"readOnly":false,"wiredServices":0,"shutOutServices":0},"gate":"missing"}]}`
	compact := must(json.Marshal(json.RawMessage(out)))
	if diff := cmp.Diff(want, string(compact)); diff != "" {
		t.Error(diff)
	}
}

func TestAuditAsAGate(t *testing.T) {
	t.Parallel()
	aws := smallEstate(t)
	s := onSandbox(t, aws)
	s.exits(0, "headcount audit --stack billing")
	s.exits(2, "headcount audit --stack billing --strict")
	expectLines(t, s.exits(2, "headcount audit --markdown"), "### Headcount: failed with 1 error, 1 warning", "| shop | Web | fixed | 2-100 | 100 | 2 |")
	expectLines(t, s.exits(1, "headcount audit --stack shpo"), `no root stack matches "shpo"`)
	expectLines(t, s.exits(1, "headcount audit --stack ''"), `no root stack matches ""`)
	expectLines(t, s.exits(2, "headcount audit --stack shop --stack mail"), "would shrink 1 of 2 services")
	expectLines(t, s.exits(0, "headcount audit --stack 'headcount-*'"), "Found no service to forecast.")
	expectLines(t, s.exits(1, "headcount audit --ignore drift"), "no finding is called drift")
	expectLines(t, s.exits(1, "env -u AWS_ACCESS_KEY_ID -u AWS_SECRET_ACCESS_KEY headcount audit"), "cannot get AWS credentials")

	must(aws.CreateService("prod", "stray", 3))
	expectLines(t, s.exits(2, "headcount audit"), "by 98 tasks. Left out: 1 service that no stack owns.")

	_, outputs, _ := strings.Cut(string(must(os.ReadFile("../gate.yaml"))), "\nOutputs:")
	stack := "Parameters: {Mode: {Type: String, Default: Enforce}}\nResources: {Hook: {Type: AWS::CloudFormation::LambdaHook}}\nOutputs:" + outputs
	must(aws.Deploy(sandbox.Deployment{Stack: "headcount-gate", Template: []byte(stack)}))
	expectLines(t, s.exits(2, "headcount audit"), "Gate: Enforce.")

	aws.SetProvider(sandbox.Provider{Clusters: "test", ReadOnly: true})
	expectLines(t, s.exits(2, "headcount audit --region us-east-1 --region eu-west-1"), "REGION STACK SERVICE", "us-east-1 shop Web: error count-reset",
		"Provider in us-east-1: installed, version unknown; Clusters (test) shuts out 1 wired service; ReadOnly stops it")

	aws.Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Deny })
	expectLines(t, s.exits(2, "headcount audit"), "us-east-1: error not-examined", "ecs:ListClusters is denied")
	expectLines(t, s.exits(0, "headcount audit --ignore not-examined"), "The audit is incomplete", "Provider in us-east-1: unknown", "Gate: unknown.")
}

// moto cannot look a stack up by a physical id, so this is the audit that looks into each stack.
func auditOnMoto(t *testing.T, s *shell) {
	out := s.exits(2, "headcount audit")
	expectLines(t, out,
		"shop Web fixed 2-200 100 2 2 site App/Web fixed - 30 2",
		"would shrink 2 of 2 services, by 126 tasks. Provider in us-east-1: missing.",
	)
}
