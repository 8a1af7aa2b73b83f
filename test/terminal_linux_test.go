package test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/headcount/headcount/test/testkit"
)

// onTerminal runs a command with a terminal as its standard output and standard error.
func (s *shell) onTerminal(status int, command string) string {
	s.t.Helper()
	testkit.Tool(s.t, "script")
	s.write("command.sh", command)
	return s.exits(status, "script --quiet --return --command 'bash command.sh' /dev/null")
}

func TestControlCharactersNeverReachATerminal(t *testing.T) {
	t.Parallel()
	shop := must(os.ReadFile("testdata/shop.yaml"))
	s := onSandbox(t, runningShop(t, shop))
	// The logical id holds an escape sequence, and the description a raw C1 control.
	const raw = "\u009b2J"
	s.write("odd.json", `{"Description": "`+raw+`", "Resources": {"Web\u001b[2J": {"Type": "AWS::ECS::Service",
		"Properties": {"Cluster": "prod", "TaskDefinition": "shop:1", "DesiredCount": 2}}}}`)
	s.write("bad.json", `{"Resources": {"Web\u001b[2J": {}}}`)

	for _, command := range []string{
		"wire odd.json", "unwire odd.json", "wire bad.json", "rehearse odd.json", "rehearse bad.json",
		"plan --stack shop --template odd.json", "plan --stack shop --template odd.json --markdown",
		"plan --stack shop --template odd.json --json", "plan --stack shop --template bad.json",
		`audit --stack $'\e[2J'`, `$'--\e[2J'`,
	} {
		out := s.onTerminal(0, "headcount "+command+" || true")
		if strings.Contains(out, "\x1b[2J") || strings.Contains(out, raw) || !strings.Contains(out, "2J") {
			t.Errorf("%s printed %q", command, out)
		}
	}
	if piped := s.exits(0, "headcount unwire odd.json 2>/dev/null"); !strings.Contains(piped, raw) {
		t.Errorf("a pipe got %q", piped)
	}
}

func TestAuditShowsProgressOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	s := onSandbox(t, runningShop(t, must(os.ReadFile("testdata/shop.yaml"))))
	const report = "\rus-east-1: 1 of 1 stacks read"
	shown := s.onTerminal(2, "headcount audit --json >audit.json")
	if !strings.Contains(shown, report) || !strings.HasSuffix(shown, "  \r") {
		t.Errorf("the terminal should get %q, and then have it erased; it got %q", report, shown)
	}
	if piped := s.exits(2, "headcount audit >audit.txt"); piped != "" {
		t.Errorf("standard error got %q", piped)
	}
}

// The server never answers, so only the interrupt can end these commands with its status.
func TestCtrlCStopsACommandThatWaitsForAWS(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"audit"}, {"plan", "--stack", "shop", "--template", "testdata/shop.yaml"}} {
		called := make(chan struct{})
		noteCall := sync.OnceFunc(func() { close(called) })
		release := make(chan struct{})
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			noteCall()
			<-release
		}))

		var out bytes.Buffer
		command := exec.Command(binary(t, "headcount"), args...)
		command.Env = awsEnvironment(server.URL)
		command.Stdout = &out
		command.Stderr = &out
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		<-called
		if err := command.Process.Signal(os.Interrupt); err != nil {
			t.Error(err)
		}
		_ = command.Wait() // the status is checked below
		close(release)
		server.Close()
		if status := command.ProcessState.ExitCode(); status != 130 || out.String() != "headcount: interrupted\n" {
			t.Errorf("%s ended with %d: %s", args[0], status, &out)
		}
	}
}
