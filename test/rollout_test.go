package test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/headcount/headcount/test/testkit"
)

// TestStackSetScript runs the manual's commands with the real AWS CLI. moto records a
// StackSet, and does not deploy it.
func TestStackSetScript(t *testing.T) {
	testkit.NightlyOnly(t) // it starts the AWS CLI dozens of times; TestCLIAgainstMoto is the sample
	t.Parallel()
	s := onMoto(t)
	release := func(version string) {
		generate := exec.Command("go", "run", "./scripts/release/generate", "-version", version, "-out", s.folder)
		generate.Dir = ".."
		run(t, generate)
	}
	release("v1.0.0")
	install := recipe(t, "docs/run.md", "Many accounts")
	expectLines(t, s.exits(1, install), "headcount-resource.zip is not in this folder")
	for _, function := range []string{"resource", "macro", "gate"} {
		s.write("headcount-"+function+".zip", function)
	}

	s.exits(0, `aws organizations create-organization
		root=$(aws organizations list-roots --query 'Roots[0].Id' --output text)
		unit=$(aws organizations create-organizational-unit --parent-id "$root" --name prod --query OrganizationalUnit.Id --output text)
		member=$(aws organizations create-account --email shop@example.com --account-name shop --query CreateAccountStatus.AccountId --output text)
		aws organizations move-account --account-id "$member" --source-parent-id "$root" --destination-parent-id "$unit"
		echo "$unit" > unit
		`+strings.ReplaceAll(install, "ou-abcd-11111111", "$unit"))
	release("v1.1.0")
	out := s.exits(0, `scripts/stackset.sh provider example-headcount "$(cat unit)" us-east-1,eu-west-1
		aws cloudformation describe-stack-set --stack-set-name headcount --query 'StackSet.Parameters[].[ParameterKey, ParameterValue]' --output text
		aws cloudformation list-stack-instances --stack-set-name headcount-gate
		aws s3api get-bucket-policy --bucket example-headcount-eu-west-1 --output text
		aws s3api head-object --bucket example-headcount-eu-west-1 --key headcount/v1.1.0/headcount-macro.zip`)
	expectLines(t, out, "arn:aws:s3:::example-headcount-eu-west-1/headcount/*", "CodeBucketPrefix example-headcount", "CodeKeyPrefix headcount/v1.1.0/",
		"Clusters prod-*,staging", `"Region": "eu-west-1"`)
}
