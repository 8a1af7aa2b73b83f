package test

import (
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

// gates returns the manual's command for each deploy tool.
func gates(t *testing.T) map[string]string {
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
[[ -z $FAILING || $call != *"$FAILING"* ]] || exit 2
case $call in
npx*) printf "$PRINTS" >&2 ;;
*" deploy "*) printf "$PRINTS" ;;
*describe-change-set*) echo shop-id ;;
*describe-stacks*) sed -n "$(grep -c describe-stacks calls)p" <<<"$STATUSES" ;;
esac
`
)

// deployTools holds how each tool is kept from deploying, and what it then prints.
var deployTools = map[string]struct{ holdsBack, prepared, unchanged string }{
	"aws": {"deploy --no-execute-changeset", "aws cloudformation describe-change-set --change-set-name ARN\n", "No changes to deploy. Stack shop is up to date"},
	"sam": {"deploy --no-execute-changeset", "Changeset created successfully. ARN\r\n", "No changes to deploy. Stack shop is up to date"},
	"cdk": {"deploy --method prepare-change-set", "\x1b[37mChangeset ARN created and waiting in review\x1b[39m\n", "Shop (no changes)"},
}

// withStandIns returns a shell in which the deploy tool prints some text, and the stack goes through some statuses.
func withStandIns(t *testing.T, prints, statuses string) *shell {
	s := newShell(t, "http://127.0.0.1:9")
	for _, program := range []string{"aws", "sam", "npx", "headcount", "sleep"} {
		s.write(program, standIn)
	}
	s.write("calls", "")
	s.environment = append(s.environment, "PRINTS="+prints, "STATUSES="+statuses)
	return s
}

func TestGateScript(t *testing.T) {
	t.Parallel()
	const (
		planned  = "headcount plan --ignore=new-stack --change-set " + changeSetARN
		executed = "execute-change-set --change-set-name " + changeSetARN + " --region cn-north-1"
		watched  = "describe-stacks --stack-name shop-id"
	)
	for name, tool := range deployTools {
		prepared := strings.Replace(tool.prepared, "ARN", changeSetARN, 1)
		for situation, c := range map[string]struct {
			prints, statuses, failing string
			exit                      int
			lastCall, says            string
		}{
			"an update":           {prints: prepared, statuses: "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS\nUPDATE_COMPLETE", lastCall: watched, says: "Deployed"},
			"a new stack":         {prints: prepared, statuses: "REVIEW_IN_PROGRESS\nCREATE_COMPLETE", lastCall: watched, says: "Deployed"},
			"an import":           {prints: prepared, statuses: "IMPORT_COMPLETE", lastCall: watched, says: "Deployed"},
			"a rollback":          {prints: prepared, statuses: "UPDATE_IN_PROGRESS\nUPDATE_ROLLBACK_COMPLETE", exit: 1, lastCall: watched, says: "ended in UPDATE_ROLLBACK_COMPLETE"},
			"expired credentials": {prints: prepared, failing: "describe-stacks", exit: 1, lastCall: watched, says: "its deploy goes on"},
			"no changes":          {prints: tool.unchanged, lastCall: tool.holdsBack},
			"a finding":           {prints: prepared, failing: "headcount", exit: 2, lastCall: planned},
			"a tool that fails":   {prints: prepared, failing: " deploy ", exit: 1, lastCall: tool.holdsBack, says: name + " failed"},
			"output with no ARN":  {prints: "Done", exit: 1, lastCall: tool.holdsBack},
			"several change sets": {prints: prepared + strings.Replace(prepared, "0a1b", "9f8e", 1), exit: 1, lastCall: tool.holdsBack},
		} {
			t.Run(name+"/"+situation, func(t *testing.T) {
				s := withStandIns(t, c.prints, c.statuses)
				s.environment = append(s.environment, "FAILING="+c.failing)
				expectLines(t, s.exits(c.exit, gates(t)[name]), c.says)

				expectLines(t, s.exits(0, "tail -n 1 calls"), c.lastCall)
				if c.lastCall == watched {
					expectLines(t, s.exits(0, "cat calls"), planned, executed)
				}
			})
		}
	}
}

// The AWS CLI's waiters give up after 120 reads.
func TestGateScriptWaitsAsLongAsTheDeployTakes(t *testing.T) {
	t.Parallel()
	s := withStandIns(t, changeSetARN, strings.Repeat("UPDATE_IN_PROGRESS\n", 121)+"UPDATE_COMPLETE")
	expectLines(t, s.exits(0, gates(t)["aws"]), "Deployed")
}

func TestGateScriptPassesOptionsOn(t *testing.T) {
	t.Parallel()
	s := withStandIns(t, changeSetARN, "UPDATE_COMPLETE")
	const forCDK = "Prod/Shop -c method=direct --monitoring-time-minutes 5 -fv"
	s.exits(0, "scripts/gated-deploy.sh --ignore count-reset:Web --strict --ignore=drift cdk "+forCDK)
	expectLines(t, s.exits(0, "cat calls"), forCDK, "plan --ignore=new-stack --ignore=count-reset:Web --strict --ignore=drift --change-set")
}

func TestGateScriptRefusesWhatWouldSkipPlan(t *testing.T) {
	t.Parallel()
	s := withStandIns(t, changeSetARN, "UPDATE_COMPLETE")
	for _, option := range []string{
		"--hotswap", "--hotswap-fallback", "--hotswapFallback", "--hotswap=true", "--watch",
		"--method direct", "--method=execute-change-set", "--method prepare-change-set", "-m direct", "--m=direct", "-fm direct",
	} {
		expectLines(t, s.exits(1, "scripts/gated-deploy.sh cdk Shop "+option), strings.Fields(option)[0]+" could let the CDK deploy before plan")
	}
	// plan --help exits with 0, as a plan that passes does.
	for _, arguments := range []string{"--help aws", "--ignore", "--ignore aws", "terraform", ""} {
		expectLines(t, s.exits(1, "scripts/gated-deploy.sh "+arguments), "usage:")
	}
	if calls := s.exits(0, "cat calls"); calls != "" {
		t.Errorf("the script ran:\n%s", calls)
	}
}

const deployedImage = `aws cloudformation describe-stacks --stack-name shop --output text \
	--query "Stacks[0].Parameters[?ParameterKey=='Image'].ParameterValue"`

// moto keeps a change set's parameters, but gives the deployed template for it.
func blockingGateOnMoto(t *testing.T, s *shell) {
	s.write("prod.json", `["Image=shop:2"]`)
	expectLines(t, s.exits(2, gates(t)["aws"]), "Stack shop in us-east-1", "Web update 100 2", "count-reset")
	expectLines(t, s.exits(0, deployedImage), "shop:1")
}

// moto makes no empty change set, and has no template for a new stack's. TestGateScript has those cases.
func passingGateOnMoto(t *testing.T, s *shell) {
	gate := gates(t)["aws"]
	s.exits(0, `aws ecs update-service --cluster prod --service web --desired-count 2
		aws application-autoscaling deregister-scalable-target --service-namespace ecs --resource-id service/prod/web \
			--scalable-dimension ecs:service:DesiredCount`)
	s.write("prod.json", `["Image=shop:3"]`)
	s.write("sleep", "#!/bin/sh\n")
	expectLines(t, s.exits(0, gate), "Web update 2 2", "Deployed")
	expectLines(t, s.exits(0, deployedImage), "shop:3")
}

func planFromS3OnMoto(t *testing.T, s *shell) {
	s.exits(0, "sed 's/Name: api/Name: api\\n        Image: shop:2/' site.packaged.yaml | aws s3 cp - s3://templates/next.yaml")
	for _, url := range []string{"s3://templates/next.yaml", "$AWS_ENDPOINT_URL/templates/next.yaml"} {
		expectLines(t, s.exits(2, "headcount plan --stack site --template "+url), "App/Web update 30 2", "App/Web: error count-reset")
	}
}
