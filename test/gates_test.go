package test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/headcount/headcount/test/testkit"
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
	workflow := writeFile(t, t.TempDir(), "plan.yml", recipe(t, "docs/check.md", "GitHub Actions"))
	run(t, exec.Command(testkit.Tool(t, "actionlint"), workflow))
}

// gates returns the manual's command for each deploy tool, and puts its script in the shell's folder.
func gates(t *testing.T, s *shell) map[string]string {
	if err := os.Symlink(must(filepath.Abs("../scripts")), filepath.Join(s.folder, "scripts")); err != nil && !os.IsExist(err) {
		t.Fatal(err)
	}
	byTool := map[string]string{}
	for line := range strings.Lines(recipe(t, "docs/check.md", "Gates")) {
		byTool[strings.Fields(line)[1]] = strings.TrimSpace(line)
	}
	return byTool
}

const (
	changeSetARN = "arn:aws-cn:cloudformation:cn-north-1:123456789012:changeSet/deploy-1/0a1b-2c3d"

	// standIn plays every program that the script calls, and notes each call.
	standIn = `#!/bin/bash
call="$(basename "$0") $*"
echo "$call" >> calls
[[ $call != "$FAILING"* ]] || exit 2
case $call in
*" deploy "*) printf "$PRINTS" ;;
*describe-change-set*) echo shop-id ;;
*describe-stacks*) echo "$STATUS" ;;
esac
`
)

// deployTools holds how each tool is kept from deploying, and what it then prints.
var deployTools = map[string]struct{ holdsBack, prepared, unchanged string }{
	"aws": {"--no-execute-changeset --no-fail-on-empty-changeset", "aws cloudformation describe-change-set --change-set-name ARN\n", "No changes to deploy. Stack shop is up to date"},
	"sam": {"--no-execute-changeset --no-fail-on-empty-changeset", "Changeset created successfully. ARN\r\n", "No changes to deploy. Stack shop is up to date"},
	"cdk": {"--exclusively --method prepare-change-set", "\x1b[37mChangeset ARN created and waiting in review\x1b[39m\n", "shop (no changes)"},
}

func TestGateScript(t *testing.T) {
	t.Parallel()
	const (
		planned  = "headcount plan --ignore new-stack --change-set " + changeSetARN
		executed = "execute-change-set --change-set-name " + changeSetARN + " --region cn-north-1"
	)
	for name, tool := range deployTools {
		prepared := strings.Replace(tool.prepared, "ARN", changeSetARN, 1)
		for situation, c := range map[string]struct {
			prints, status, failing string
			exit                    int
			lastCall                string
		}{
			"an update":           {prints: prepared, status: "CREATE_COMPLETE", lastCall: "wait stack-update-complete --stack-name shop-id"},
			"a new stack":         {prints: prepared, status: "REVIEW_IN_PROGRESS", lastCall: "wait stack-create-complete --stack-name shop-id"},
			"no changes":          {prints: tool.unchanged, lastCall: tool.holdsBack},
			"a finding":           {prints: prepared, failing: "headcount", exit: 2, lastCall: planned},
			"a failed deploy":     {prints: prepared, failing: "aws cloudformation wait", exit: 1, lastCall: "wait"},
			"output with no ARN":  {prints: "Done", exit: 1, lastCall: tool.holdsBack},
			"several change sets": {prints: prepared + strings.Replace(prepared, "0a1b", "9f8e", 1), exit: 1, lastCall: tool.holdsBack},
		} {
			t.Run(name+"/"+situation, func(t *testing.T) {
				s := newShell(t, "http://127.0.0.1:9")
				for _, program := range []string{"aws", "sam", "npx", "headcount"} {
					s.write(program, standIn)
				}
				s.environment = append(s.environment, "PRINTS="+c.prints, "STATUS="+c.status, "FAILING="+cmp.Or(c.failing, "nothing"))
				s.exits(c.exit, gates(t, s)[name])

				expectLines(t, s.exits(0, "tail -n 1 calls"), c.lastCall)
				if strings.HasPrefix(c.lastCall, "wait") {
					expectLines(t, s.exits(0, "cat calls"), planned, executed)
				}
			})
		}
	}
}

const deployedImage = `aws cloudformation describe-stacks --stack-name shop --output text \
	--query "Stacks[0].Parameters[?ParameterKey=='Image'].ParameterValue"`

// moto keeps a change set's parameters, but gives the deployed template for it.
func blockingGateOnMoto(t *testing.T, s *shell) {
	s.write("prod.json", `["Image=shop:2"]`)
	expectLines(t, s.exits(2, gates(t, s)["aws"]), "Stack shop in us-east-1", "Web update 100 2", "count-reset")
	expectLines(t, s.exits(0, deployedImage), "shop:1")
}

// moto makes no empty change set, and has no template for a new stack's. TestGateScript has those cases.
func passingGateOnMoto(t *testing.T, s *shell) {
	gate := gates(t, s)["aws"]
	s.exits(0, `aws ecs update-service --cluster prod --service web --desired-count 2
		aws application-autoscaling deregister-scalable-target --service-namespace ecs --resource-id service/prod/web \
			--scalable-dimension ecs:service:DesiredCount`)
	s.write("prod.json", `["Image=shop:3"]`)
	expectLines(t, s.exits(0, gate), "Web update 2 2", "Deployed")
	expectLines(t, s.exits(0, deployedImage), "shop:3")
}

func planFromS3OnMoto(t *testing.T, s *shell) {
	s.exits(0, "sed 's/Name: api/Name: api\\n        Image: shop:2/' site.packaged.yaml | aws s3 cp - s3://templates/next.yaml")
	for _, url := range []string{"s3://templates/next.yaml", "$AWS_ENDPOINT_URL/templates/next.yaml"} {
		expectLines(t, s.exits(2, "headcount plan --stack site --template "+url), "App/Web update 30 2", "App/Web: error count-reset")
	}
}
