package test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/test/testkit"
)

const providerExport = `Resources:
  Topic: {Type: "AWS::SNS::Topic"}
Outputs:
  Revision: {Value: "1"}
  ServiceToken:
    Value: arn:aws:lambda:us-east-1:123456789012:function:headcount
    Export: {Name: headcount-ServiceToken}
`

// withRealCDK returns a shell in the example app, whose stack is repeated in the stage Prod.
// Its AWS is moto, with as much of the CDK's bootstrap and of the provider as is read.
func withRealCDK(t *testing.T) *shell {
	testkit.SkipUnderRace(t)
	testkit.Tool(t, "npx")
	modules := testkit.Path("template/cdk/node_modules")
	if _, err := os.Stat(filepath.Join(modules, ".bin", "cdk")); err != nil {
		testkit.Missing(t, "the CDK's CLI: build cdk, then run npm install in template/cdk")
	}
	s := onMoto(t)
	s.environment = append(s.environment, "CDK_DISABLE_CLI_TELEMETRY=true", "CDK_NOTICES=false", "CDK_DISABLE_VERSION_CHECK=true",
		"CDK_HOME="+t.TempDir(), "CDK_S3_FORCE_PATH_STYLE=true", "npm_config_offline=true", "npm_config_update_notifier=false")

	addStage := strings.NewReplacer(
		"const stack = new cdk.Stack(app,", `for (const scope of [app, new cdk.Stage(app, "Prod")]) { const stack = new cdk.Stack(scope,`,
		"app.synth()", "} app.synth()",
	)
	s.write("app.js", addStage.Replace(string(testkit.Read(t, "template/cdk/app.js"))))
	s.write("cdk.json", string(testkit.Read(t, "template/cdk/cdk.json")))
	s.write("provider.yaml", providerExport)
	s.exits(0, `
		ln -s '`+modules+`' node_modules
		aws ssm put-parameter --name /cdk-bootstrap/hnb659fds/version --type String --value 30
		aws s3 mb s3://cdk-hnb659fds-assets-123456789012-us-east-1
		aws cloudformation create-stack --stack-name headcount --template-body file://provider.yaml`)
	return s
}

func TestTheManualsLineDeploysEachStackThatItPlans(t *testing.T) {
	t.Parallel()
	s := withRealCDK(t)

	// moto cannot run a custom resource, so these variables stop the deploy at each stack's change set.
	const onlyPrepare = "export CDK_METHOD=prepare-change-set CDK_REQUIRE_APPROVAL=never\n"
	printed := s.exits(0, onlyPrepare+recipe(t, "docs/cdk.md", "Gates"))
	expectLines(t, printed, "us-east-1 Shop Shop/Web/Service create", "us-east-1 Prod-Shop Prod/Shop/Web/Service create")
	const inReview = "aws cloudformation describe-stacks --output text --query \"Stacks[?StackStatus=='REVIEW_IN_PROGRESS'].StackName\""
	stacks := slices.Sorted(strings.FieldsSeq(s.exits(0, inReview)))
	if !slices.Equal(stacks, []string{"Prod-Shop", "Shop"}) {
		t.Errorf("the CDK selected %q:\n%s", stacks, printed)
	}
}

func TestGateScriptWithTheRealCDK(t *testing.T) {
	t.Parallel()
	testkit.Tool(t, "script")
	s := withRealCDK(t)

	// moto has no template for a new stack's change set, so a stand-in plays plan. The example's new role needs approval.
	s.write("headcount", "#!/bin/sh\necho headcount \"$@\"\nexit 2\n")
	s.environment = append(s.environment, "CI=true", "CDK_HOTSWAP_FALLBACK=true")
	shown := s.exits(2, "echo y | script --quiet --return --command '"+gates(t)["cdk"]+"' /dev/null")
	expectLines(t, shown, "Do you wish to deploy these changes?", "headcount plan --ignore=new-stack --change-set arn:")
	if strings.Contains(shown, "hotswap") {
		t.Errorf("the CDK tried a hotswap:\n%s", shown)
	}
}
