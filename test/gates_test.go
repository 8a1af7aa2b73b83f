package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// recipe returns the first block of code under a heading of the manual.
func recipe(t *testing.T, page, heading string) string {
	t.Helper()
	block := regexp.MustCompile("(?s)\n#+ " + regexp.QuoteMeta(heading) + "\n.*?```\\w+\n(.*?)```")
	match := block.FindSubmatch(must(os.ReadFile(filepath.Join("..", page))))
	if match == nil {
		t.Fatalf("%s has no code under %q", page, heading)
	}
	return string(match[1])
}

func writeFile(t testing.TB, folder, name, text string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWorkflowInTheManualPassesActionlint(t *testing.T) {
	t.Parallel()
	workflow := writeFile(t, t.TempDir(), "plan.yml", recipe(t, "docs/plan.md", "GitHub Actions"))
	run(t, exec.Command(tool(t, "actionlint"), workflow))
}

// createChangeSet needs a name after it. moto keeps a change set's parameters, but gives the
// deployed template for it.
const createChangeSet = `aws cloudformation create-change-set --stack-name shop --template-body file://shop.packaged.yaml \
	--parameters ParameterKey=Image,ParameterValue=shop:2 ParameterKey=Name,ParameterValue=web --tags Key=team,Value=shop \
	--change-set-type UPDATE --query Id --output text --change-set-name`

// prepareGates writes stand-ins for SAM and the CDK, which have the AWS CLI make the change set.
func prepareGates(s *shell) {
	s.write("prod.json", `["Image=shop:2"]`)
	s.write("sam", "#!/bin/bash\necho \"Changeset created successfully. $("+createChangeSet+" samcli-deploy$$)\"\n")
	s.write("npx", "#!/bin/bash\n"+createChangeSet+` "${@: -1}"`+"\n")
}

const deployedImage = `aws cloudformation describe-stacks --stack-name shop --output text \
	--query "Stacks[0].Parameters[?ParameterKey=='Image'].ParameterValue"`

func blockingGatesOnMoto(t *testing.T, s *shell) {
	prepareGates(s)
	for _, gate := range []string{
		recipe(t, "docs/plan.md", "aws cloudformation deploy"),
		recipe(t, "docs/plan.md", "SAM"),
		recipe(t, "docs/plan.md", "CDK"),
		`env -u AWS_REGION -u AWS_DEFAULT_REGION headcount plan --change-set "$(` + createChangeSet + ` next)"`,
	} {
		expectLines(t, s.exits(2, gate), "Stack shop in us-east-1", "Web update 100 2", "count-reset")
	}
}

func passingGatesOnMoto(t *testing.T, s *shell) {
	prepareGates(s)
	s.exits(0, "aws ecs update-service --cluster prod --service web --desired-count 2")
	expectLines(t, s.exits(0, recipe(t, "docs/plan.md", "SAM")), "Web update 2 2")
	s.write("prod.json", `["Image=shop:3"]`)
	expectLines(t, s.exits(0, recipe(t, "docs/plan.md", "aws cloudformation deploy")), "Web update 2 2")
	expectLines(t, s.exits(0, deployedImage), "shop:3")
}

func planFromS3OnMoto(t *testing.T, s *shell) {
	s.exits(0, "sed 's/Name: api/Name: api\\n        Image: shop:2/' site.packaged.yaml | aws s3 cp - s3://templates/next.yaml")
	for _, url := range []string{"s3://templates/next.yaml", "$AWS_ENDPOINT_URL/templates/next.yaml"} {
		expectLines(t, s.exits(2, "headcount plan --stack site --template "+url), "App/Web update 30 2", "App/Web: error count-reset")
	}
}
