package rehearse_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/internal/testkit"
	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/pkg/sandbox"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var columnGap = regexp.MustCompile(` {2,}`)

func expectLines(t *testing.T, source []byte, options rehearse.Options, lines ...string) {
	t.Helper()
	report, err := rehearse.Run(source, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines {
		if !strings.Contains(columnGap.ReplaceAllString(report.String(), " | "), line+"\n") {
			t.Errorf("no line %q in:\n%s", line, report)
		}
	}
}

func TestUnwiredTemplate(t *testing.T) {
	expectLines(t, testkit.Shop, rehearse.Options{},
		"Web | as written | count left out | macro, attribute | macro, handoff",
		"create | 4 | 2 (1) | 4 | 4 (1)",
		"new image | 4 ! | 100 | 100 | 100",
		"service tags | 4 ! | 100 | 100 | 100",
		"stack tags | 4 ! | 100 | 100 | 100",
		"failed deploy | 4 ! | 100 | 100 (4 for 1 s) | 100",
		"replacement | 4 | 2 (1) | 2 | 2")
}

func TestBetterAssumptions(t *testing.T) {
	expectLines(t, testkit.Shop.Wired(), rehearse.Options{Assumptions: sandbox.Assumptions{RollbackUsesFreshAttributes: true, StackTagsSpareCount: true}},
		"stack tags | 100 | 100 | 100 | 100",
		"failed deploy | 100 | 100 | 100 | 100")
}

func TestAPartialCopyShows(t *testing.T) {
	expectLines(t, testkit.Shop.Wired().With("WebDesiredCount.Service.TaskDefinition ="), rehearse.Options{}, "new image | 4 ! | 100 | 100 | 100")
}

func TestInitialCountWithoutTheMacro(t *testing.T) {
	expectLines(t, testkit.Shop.With("Web.InitialDesiredCount = 7"), rehearse.Options{}, "create | fails [1] | 2 (1) | 7 | 7 (1)")
}

func TestWhatCannotBeRehearsedIsExplained(t *testing.T) {
	template := testkit.Shop.With("Web.DesiredCount = 0", "Web.TaskDefinition = elsewhere:1", "Scaling =",
		"Agent = {Type: AWS::ECS::Service, Properties: {SchedulingStrategy: DAEMON}}")
	expectLines(t, template, rehearse.Options{},
		"new image | 0 ! | 20 | 20 | fails [1]",
		"since a service without a count starts at 1; use Wiring: Attribute",
		"Not rehearsed: Agent is a DAEMON service, which has no count.")
	if _, err := rehearse.Run(template.With("Web ="), rehearse.Options{}); err == nil || !strings.Contains(err.Error(), "no service to rehearse: Agent") {
		t.Errorf("got %v", err)
	}
}

func TestExamples(t *testing.T) {
	expectLines(t, testkit.Read(t, "template/handoff-service.yaml"), rehearse.Options{},
		"failed deploy | 50 | 50 | 50 (4 for 1 s) | 50", "replacement | 50 | 2 (1) | 50 | 50")
	expectLines(t, testkit.Read(t, "template/macro-service.yaml"), rehearse.Options{},
		"create | 4 | 2 (1) | 4 | 4 (1)", "stack tags | 50 | 50 | 50 | 50")
}

func TestCDKExample(t *testing.T) {
	synth := exec.Command(testkit.Tool(t, "node"), "app.js")
	out := t.TempDir()
	synth.Dir, synth.Env = testkit.Path("template/cdk"), append(os.Environ(), "CDK_OUTDIR="+out, "CDK_DISABLE_CLI_TELEMETRY=true")
	if output, err := synth.CombinedOutput(); strings.Contains(string(output), "Cannot find module 'aws-cdk-lib'") {
		testkit.Missing(t, "aws-cdk-lib: run npm install in template/cdk")
	} else if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	source, err := os.ReadFile(filepath.Join(out, "Shop.template.json"))
	if err != nil {
		t.Fatal(err)
	}
	expectLines(t, source, rehearse.Options{},
		"create | 4 (1) | 2 (1) | 4 | 4 (1)", "new image | 50 | 50 | 50 | 50", "replacement | 50 | 2 (1) | 50 | 50")
}
