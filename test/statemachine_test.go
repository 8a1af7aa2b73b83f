package test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

const handoffShop = `Resources:
  Cluster: {Type: AWS::ECS::Cluster}
  Web:
    Type: AWS::ECS::Service
    Metadata: {Headcount: {Wiring: Handoff, OnReplacement: Live}}
    Properties: {Cluster: !Ref Cluster, ServiceName: first, TaskDefinition: "shop:1", DesiredCount: 1}
`

// rig is a sandbox on the wall clock, whose provider is the built function under AWS's emulator,
// and whose state machine is that of template.yaml under another's interpreter.
type rig struct {
	*sandbox.Sandbox
	t       *testing.T
	url     string
	pidFile string
	invoke  func(payload string) string

	oneAtATime sync.Mutex // as the emulator demands
	isWaiting  atomic.Bool
	isChecking atomic.Bool
	// onCheck may answer a check's read of ECS in the sandbox's place.
	onCheck func(r *rig, w http.ResponseWriter) (isAnswered bool)
	// onStart runs before the execution that the function has started.
	onStart func(start)
	ended   chan string
}

type start struct{ Name, Input string }

func newRig(t *testing.T, options sandbox.Options) *rig {
	if err := exec.Command(testkit.Tool(t, "node"), "-e", "require('aws-local-stepfunctions')").Run(); err != nil {
		testkit.Missing(t, "aws-local-stepfunctions on NODE_PATH")
	}
	options.WallClock = true
	options.TaskStartup = 100 * time.Millisecond
	folder := t.TempDir()
	r := &rig{Sandbox: sandbox.New(options), t: t, pidFile: filepath.Join(folder, "pid"), ended: make(chan string, 1)}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL

	bootstrap := filepath.Join(folder, "bootstrap")
	script := fmt.Sprintf("#!/bin/sh\necho $$ >%q\nexec %q\n", r.pidFile, binary(t, "resource"))
	if err := os.WriteFile(bootstrap, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	environment := append(awsEnvironment(r.url), "HEADCOUNT_STATE_MACHINE="+r.StateMachine(), "HEADCOUNT_SEALING_KEY="+r.SealingKey())
	r.invoke = underEmulator(t, bootstrap, environment)
	r.Install(r, wire.Macro{})
	return r
}

var responseHost = regexp.MustCompile(`("ResponseURL": ?")https?://[^/]+`)

// Invoke points the response URL at the rig's server.
func (r *rig) Invoke(_ context.Context, payload []byte) ([]byte, error) {
	r.oneAtATime.Lock()
	defer r.oneAtATime.Unlock()
	r.isChecking.Store(bytes.Contains(payload, []byte(`"Execution"`)))
	return []byte(r.invoke(responseHost.ReplaceAllString(string(payload), "${1}"+r.url))), nil
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	target := request.Header.Get("X-Amz-Target")
	isCheck := strings.HasSuffix(target, ".DescribeServices") && r.isChecking.Load()
	switch {
	case request.URL.Path == "/function":
		payload := must(io.ReadAll(request.Body))
		reply := must(r.Invoke(request.Context(), payload))
		r.expectNoURL(string(payload), string(reply))
		_, _ = w.Write(reply)
	case strings.HasSuffix(target, ".StartExecution"):
		var started start
		_ = json.NewDecoder(request.Body).Decode(&started)
		r.expectNoURL(started.Name, started.Input)
		r.isWaiting.Store(true)
		go func() {
			if r.onStart != nil {
				r.onStart(started)
			}
			r.ended <- r.interpret(started)
		}()
		_, _ = io.WriteString(w, "{}")
	case isCheck && r.onCheck != nil && r.onCheck(r, w):
	default:
		r.Sandbox.ServeHTTP(w, request)
	}
}

// expectNoURL is given all that an execution's history would show.
func (r *rig) expectNoURL(texts ...string) {
	for _, text := range texts {
		if strings.Contains(text, "/answers/") || strings.Contains(text, "X-Amz-Signature") {
			r.t.Errorf("the state machine sees the response URL in %s", text)
		}
	}
}

// interpret runs an execution, and returns how it ended.
func (r *rig) interpret(started start) string {
	var provider struct {
		Resources map[string]struct {
			Properties struct {
				Definition map[string]any `yaml:"Definition"`
			} `yaml:"Properties"`
		} `yaml:"Resources"`
	}
	err := yaml.Unmarshal(must(os.ReadFile("../template.yaml")), &provider)
	definition := must(json.Marshal(provider.Resources["WaitStateMachine"].Properties.Definition))
	definition = bytes.ReplaceAll(definition, []byte("${Function}"), []byte("arn:aws:lambda:us-east-1:123456789012:function:headcount-resource"))
	interpreter := exec.CommandContext(r.t.Context(), "node", "testdata/interpret.js", string(definition), started.Name, started.Input, r.url+"/function")
	out, failure := interpreter.CombinedOutput()
	r.expectNoURL(string(out))
	return fmt.Sprint(string(out), err, failure)
}

// spoilFirstCheck keeps the function from ending the wait by itself, however slow this machine is.
func (r *rig) spoilFirstCheck() {
	var isRaised atomic.Bool
	r.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "ecs:DescribeServices" && isRaised.Swap(false) {
			return sandbox.ServerError
		}
		if call.Action == "ecs:UpdateService" {
			isRaised.Store(true)
		}
		return sandbox.NoFault
	})
}

// replace deploys the shop, scales it to 20, and returns the handoff's answer to a replacement.
func (r *rig) replace(timeout int) sandbox.Answer {
	first := strings.Replace(string(must(wire.Options{}.Add([]byte(handoffShop))).Text), "3600", strconv.Itoa(timeout), 1)
	if created := must(r.Deploy(sandbox.Deployment{Stack: "shop", Template: []byte(first)})); !created.Succeeded() {
		r.t.Fatal(created)
	}
	web, _ := r.Service("shop", "Web")
	r.Scale(web, 20)
	r.spoilFirstCheck()

	replaced := strings.Replace(first, "first", "second", 1)
	return must(r.Deploy(sandbox.Deployment{Stack: "shop", Template: []byte(replaced)})).Answers[0]
}

func crash(r *rig, _ http.ResponseWriter) bool {
	pid := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(r.pidFile))))))
	_ = must(os.FindProcess(pid)).Kill()
	return true
}

func TestTheStateMachinesOwnDefinition(t *testing.T) {
	t.Parallel()
	var crashes atomic.Int64
	for name, c := range map[string]struct {
		healthy, timeout  int
		onCheck           func(*rig, http.ResponseWriter) bool
		answer, execution string
	}{
		"success": {20, 60, nil, "SUCCESS 20", "SUCCEEDED"},
		"timeout": {5, 15, nil, "do not serve", "SUCCEEDED"},
		"failure": {20, 60, func(_ *rig, w http.ResponseWriter) bool {
			http.Error(w, `{"__type": "AccessDeniedException"}`, http.StatusForbidden)
			return true
		}, "ecs:DescribeServices is denied", "SUCCEEDED"},
		"one crash":          {20, 60, func(r *rig, w http.ResponseWriter) bool { return crashes.Add(1) == 1 && crash(r, w) }, "SUCCESS 20", "SUCCEEDED"},
		"every time a crash": {20, 60, crash, "state machine ended the wait", "FAILED"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, sandbox.Options{HealthyLimit: c.healthy})
			r.onCheck = c.onCheck
			answer := r.replace(c.timeout)
			if got := answer.Status + " " + answer.Data["DesiredCount"] + answer.Reason; !strings.Contains(got, c.answer) || !r.isWaiting.Load() {
				t.Fatalf("got %+v", answer)
			}
			if ended := <-r.ended; !strings.HasPrefix(ended, c.execution) {
				t.Errorf("the execution ended with %s", ended)
			}
		})
	}
}

func TestTheStateMachineRunsOnlyWhatTheFunctionStarted(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Options{})
	r.onStart = func(started start) {
		const request = `{"Pause": 1, "RequestType": "Delete", "ResponseURL": "%s/elsewhere"}`
		for what, other := range map[string]start{
			"a copy":          {"copy", started.Input},
			"an altered seal": {started.Name, strings.Replace(started.Input, `"Sealed":"`, `"Sealed":"AAAA`, 1)},
			"a request":       {"request", fmt.Sprintf(request, r.url)},
		} {
			r.TakeCalls()
			if ended := r.interpret(other); !strings.HasPrefix(ended, "FAILED") {
				t.Errorf("%s ended with %s", what, ended)
			}
			for _, call := range r.TakeCalls() {
				if call.Action != "secretsmanager:GetSecretValue" {
					t.Errorf("%s led to %+v", what, call)
				}
			}
		}
	}
	if answer := r.replace(300); answer.Status != "SUCCESS" || !r.isWaiting.Load() {
		t.Fatalf("got %+v", answer)
	}
	<-r.ended
}
