package test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
)

// withTwoShops has shop.yaml, and the stacks shop, at 100 tasks, and dev, at the template's count.
func withTwoShops(t *testing.T) (*shell, *sandbox.Sandbox) {
	t.Parallel()
	shop := strings.NewReplacer("      ServiceName: web\n", "").Replace(string(must(os.ReadFile("testdata/shop.yaml"))))
	aws := runningShop(t, []byte(shop))
	must(aws.Deploy(sandbox.Deployment{Stack: "dev", Template: []byte(shop)}))
	s := onSandbox(t, aws)
	s.write("shop.yaml", shop)
	return s, aws
}

func TestPlanPlansEachStack(t *testing.T) {
	s, aws := withTwoShops(t)
	const plan = "headcount plan --parameter-overrides Image=shop:2 --template "
	for _, rest := range []string{"shop.yaml --stack shop --stack dev", "- --stack dev --stack-name shop <shop.yaml"} {
		expectLines(t, s.exits(2, plan+rest), "us-east-1 shop Web update 100 2", "us-east-1 dev Web update 2 2", "us-east-1 shop Web: error count-reset")
	}
	expectLines(t, s.exits(0, plan+"shop.yaml --stack dev --stack dev --json"), `{ "stack": "dev",`)
	expectLines(t, s.exits(1, plan+"shop.yaml --stack dev --stack ''"), "plan needs --stack")

	var got struct{ Stacks []struct{ Stack string } }
	err := json.Unmarshal([]byte(s.exits(2, plan+"shop.yaml --stack shop --stack dev --json")), &got)
	if err != nil || len(got.Stacks) != 2 || got.Stacks[0].Stack != "dev" || got.Stacks[1].Stack != "shop" {
		t.Errorf("got %+v, %v", got, err)
	}

	aws.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Stack == "shop" {
			return sandbox.Deny
		}
		return sandbox.NoFault
	})
	expectLines(t, s.exits(1, plan+"shop.yaml --stack shop --stack dev"), "for stack shop:", "is denied")
}

func TestAChangeSetIsPlannedOnlyForItsOwnStack(t *testing.T) {
	s, aws := withTwoShops(t)
	template := must(os.ReadFile(s.folder + "/shop.yaml"))
	arns := map[string]string{}
	for _, stack := range []string{"shop", "dev"} {
		deployment := sandbox.Deployment{Stack: stack, Template: template, Parameters: map[string]string{"Image": "shop:2"}}
		arns[stack] = must(aws.CreateChangeSet(sandbox.ChangeSet{Name: "next", Deployment: deployment}))
	}
	expectLines(t, s.exits(2, "headcount plan --change-set next --stack shop --stack dev"), "shop Web update 100 2", "dev Web update 2 2")
	s.exits(0, "headcount plan --stack dev --change-set "+arns["dev"])
	expectLines(t, s.exits(1, "headcount plan --stack shop --change-set "+arns["dev"]), "is for stack dev, not shop")
}

func TestIgnoreTakesANameOrSaysThatItFoundNone(t *testing.T) {
	s, aws := withTwoShops(t)
	const unused = "matches no finding"
	const create = "headcount plan --strict --template shop.yaml --ignore fixed-count --stack new --ignore "
	expectNone(t, s.exits(0, create+"new-stack:new --ignore drift"), unused)
	expectLines(t, s.exits(2, create+"new-stack:Web"), "--ignore new-stack:Web "+unused)
	out := s.exits(2, create+"new-stack:new --stack typo")
	expectLines(t, out, "typo: warning new-stack")
	expectNone(t, out, "new: warning", unused)

	// A stack's name does not stand for its services.
	expectLines(t, s.exits(2, "headcount audit --ignore count-reset:shop"), "shop Web: error count-reset", unused)

	aws.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "cloudformation:GetTemplate" && strings.Contains(call.Stack, "shop") {
			return sandbox.Deny
		}
		return sandbox.NoFault
	})
	expectLines(t, s.exits(2, "headcount audit --ignore not-examined:dev"), unused)
	expectLines(t, s.exits(0, "headcount audit --ignore not-examined:shop"), "The audit is incomplete, with 1 gap")
}

func TestASecondValueNeverReplacesTheFirst(t *testing.T) {
	s, _ := withTwoShops(t)
	for _, flag := range []string{
		"plan --template", "plan --app", "plan --change-set", "plan --profile", "plan --region", "wire --wiring", "wire --on-replacement",
	} {
		_, name, _ := strings.Cut(flag, " ")
		expectLines(t, s.exits(1, "headcount "+flag+" a "+name+"=b"), name+`: may be given only once, and is both "a" and "b"`)
	}
	const plan = "headcount plan --stack dev --template shop.yaml "
	expectLines(t, s.exits(1, plan+"--template-file other.yaml"), "may be given only once")
	expectLines(t, s.exits(1, plan+"--tags team=a --tags team=b"), `team is both "a" and "b"`)
	s.exits(0, plan+"--template shop.yaml --region us-east-1 --region us-east-1 --tags team=a team=a")
}

func TestARegionThatNoStackOfAnAppUsesIsNamed(t *testing.T) {
	s, _ := withApp(t, "deployed")
	const plan, unused = "headcount plan --app deployed --region ", "is not used"
	expectLines(t, s.exits(0, plan+"us-east-1 --stack Prod/Api"), "--region us-east-1 "+unused, "Stack Prod-Api in eu-west-1")
	expectNone(t, s.exits(0, plan+"eu-west-1 --stack Prod/Api"), unused)
	expectNone(t, s.exits(0, plan+"us-east-1"), unused)
}
