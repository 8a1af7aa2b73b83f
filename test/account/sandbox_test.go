package account

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/gate"
	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
)

func model(assumptions sandbox.Assumptions, hook sandbox.Hook) *place {
	var log, gateLog strings.Builder
	aws := sandbox.New(sandbox.Options{Assumptions: assumptions, TaskWarmUp: 4 * time.Minute}) // as in takeover.yaml
	aws.SetLoad(sandbox.Load{Tasks: func(time.Time) float64 { return 2 }, StaysWithOldest: true})
	aws.Install(resource.New(resource.Options{AWS: aws.Config(), Uploader: aws.Client(), Clock: aws, StateMachine: aws.StateMachine(), SealingKey: aws.SealingKey(), Log: slog.New(slog.NewJSONHandler(&log, nil))}), wire.Macro{})
	hook.Function = gate.Handler{AWS: aws.Config(), Buckets: []string{"b"}, Log: slog.New(slog.NewJSONHandler(&gateLog, nil))}
	hook.Warn = true
	aws.SetHook(hook)
	upload := func(template string) string {
		aws.PutObject("b", keyOf(template), []byte(template))
		return "https://b.s3.amazonaws.com/" + keyOf(template)
	}
	return &place{config: aws.Config(), vpc: "vpc-1", subnets: "subnet-a,subnet-b", sleep: aws.Sleep, log: log.String, gateLog: gateLog.String, upload: upload}
}

func keyOf(template string) string { return fmt.Sprintf("%.8x.yaml", sha256.Sum256([]byte(template))) }

// The checks are of use only if they can tell the two cases of each assumption apart.
func TestChecksAgainstTheSandbox(t *testing.T) {
	const replaced, inPlace = "UPDATE_COMPLETE; replaced: true", "UPDATE_COMPLETE; replaced: false"
	want := map[string]string{
		"the example keeps its count":               "created at 4; UPDATE_COMPLETE sent <nil>",
		"1 what a rollback sends":                   "UPDATE_ROLLBACK_COMPLETE sent 2",
		"2 a stack tag":                             "custom resource invoked: false; count 2",
		"3 a count update after an outside release": "UPDATE_COMPLETE; release undone: true",
		"3 a count update under CODE_DEPLOY":        "UPDATE_ROLLBACK_FAILED",
		"4 LaunchType removed":                      replaced,
		"4 LaunchType switched":                     replaced,
		"4 cluster name to ARN":                     replaced,
		"4 REPLICA added":                           replaced,
		"5 what the provider reads mid-deploy": `create: CREATE_IN_PROGRESS, service "" ""; ` +
			`replace: UPDATE_IN_PROGRESS, service "first" "CREATE_COMPLETE"; replace: UPDATE_IN_PROGRESS, service "second" "UPDATE_COMPLETE"; ` +
			`rollback: UPDATE_ROLLBACK_IN_PROGRESS, service "third" "UPDATE_FAILED"`,
		"6 the deploy after a rollback":                       "UPDATE_COMPLETE; count 6",
		"7 an import in a macro's output":                     "created headcount-WorkerHandoff",
		"8 the refresh parameter and a stack tag":             "custom resource invoked: true; count 6",
		"9 the guard's write in a blue/green deployment":      "UPDATE_ROLLBACK_COMPLETE; 6 of 6 running",
		"9 the guard's write in a circuit breaker's rollback": "UPDATE_ROLLBACK_COMPLETE; 6 of 6 running",
		"10 the stack's time after a rollback":                "UPDATE_ROLLBACK_COMPLETE; LastUpdatedTime precedes the failure: true",
		"11 a rename":                                         "UPDATE_COMPLETE; 6 ran; raised again: false",
		"11 a rename whose target does not wait":              "UPDATE_COMPLETE; 6 ran; raised again: true",
		"12 an unhealthy replacement":                         "UPDATE_ROLLBACK_COMPLETE; 6 running",
		"13 the gate objects to a reset":                      "count 1",
		"14 a hook in a rollback":                             "runs: false",
		"15 a hook for a nested stack":                        "runs: false",
		"16 a hook when the template stays":                   "runs for a parameter: true; for a tag: true",
		"17 the side that a hook reads":                       "new template: true; new parameters: true",
		"18 a change set inside a hook":                       "CHANGE_SET: CREATE_COMPLETE AVAILABLE; STACK: CREATE_COMPLETE EXECUTE_IN_PROGRESS",
	}
	if diff := cmp.Diff(want, observe(t, "worse", model(sandbox.Assumptions{}, sandbox.Hook{}))); diff != "" {
		t.Error(diff)
	}
	want["1 what a rollback sends"] = "UPDATE_ROLLBACK_COMPLETE sent 6"
	want["2 a stack tag"] = "custom resource invoked: false; count 6"
	want["3 a count update after an outside release"] = "UPDATE_COMPLETE; release undone: false"
	want["3 a count update under CODE_DEPLOY"] = "UPDATE_COMPLETE"
	want["4 LaunchType removed"], want["4 cluster name to ARN"], want["4 REPLICA added"] = inPlace, inPlace, inPlace
	want["6 the deploy after a rollback"] = "UPDATE_COMPLETE; count 3"
	want["14 a hook in a rollback"] = "runs: true"
	want["15 a hook for a nested stack"] = "runs: true"
	want["16 a hook when the template stays"] = "runs for a parameter: false; for a tag: false"
	want["17 the side that a hook reads"] = "new template: false; new parameters: false"
	want["18 a change set inside a hook"] = "CHANGE_SET: CREATE_IN_PROGRESS UNAVAILABLE; STACK: CREATE_COMPLETE EXECUTE_IN_PROGRESS"
	otherHook := sandbox.Hook{
		RunsInRollback: true, RunsForNestedStacks: true, SkipsSameTemplate: true, SeesOldTemplate: true, SeesOldParameters: true, SeesChangeSetUnready: true,
	}
	better := sandbox.Assumptions{RollbackUsesFreshAttributes: true, StackTagsSpareCount: true, CountUpdateSparesService: true, DoubtfulEditsStayInPlace: true}
	if diff := cmp.Diff(want, observe(t, "better", model(better, otherHook))); diff != "" {
		t.Error(diff)
	}
	forgetful := observe(t, "forgetful", model(sandbox.Assumptions{RollbackRestoresAttributes: true}, sandbox.Hook{}))
	if got := forgetful["6 the deploy after a rollback"]; got != "UPDATE_COMPLETE; count 3" {
		t.Errorf("got %s", got)
	}
}
