// Package gatekit installs the gate in a test's account, and records what it answers.
package gatekit

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/gate"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// Answer is one answer of the gate, with the calls that it took.
type Answer struct {
	HookStatus, ErrorCode, Message string
	Annotations                    []Annotation

	Request string
	Calls   []string
}

// Annotation is one finding of an answer.
type Annotation struct{ AnnotationName, Status, StatusMessage string }

// Refuses reports whether the answer stops the deploy.
func (h Answer) Refuses() bool { return h.HookStatus != "SUCCESS" }

// Account is an account in which the gate is installed.
type Account struct {
	*testkit.Account
	Gate    gate.Handler
	Answers []Answer
	GateLog strings.Builder
}

// Install makes the gate an account's hook.
func Install(a *testkit.Account, hook sandbox.Hook) *Account {
	g := &Account{Account: a}
	g.Gate = gate.Handler{AWS: a.Config(), Buckets: []string{"b", "templ*"}, Log: slog.New(slog.NewJSONHandler(&g.GateLog, nil))}
	hook.Function = g
	a.SetHook(hook)
	return g
}

// Invoke asks the gate, and records its answer.
func (g *Account) Invoke(ctx context.Context, request []byte) ([]byte, error) {
	g.TakeCalls()
	reply, err := g.Gate.Invoke(ctx, request)
	if err != nil {
		panic(err) // the gate must never fail
	}
	answer := Answer{Request: string(request)}
	for _, call := range g.TakeCalls() {
		if !strings.Contains(call.Body, "hook-payloads") {
			answer.Calls = append(answer.Calls, call.Action)
		}
	}
	err = json.Unmarshal(reply, &answer)
	g.Answers = append(g.Answers, answer)
	return reply, err
}

// Submit deploys directly or through a change set, and returns the gate's first refusal, or else its first answer.
func (g *Account) Submit(t testkit.T, d sandbox.Deployment, byChangeSet bool) Answer {
	t.Helper()
	g.Answers = nil
	d.Stack = testkit.Stack
	if byChangeSet {
		arn, err := g.CreateChangeSet(sandbox.ChangeSet{Name: fmt.Sprint("set", g.Now().Unix()), Deployment: d, IncludeNestedStacks: true})
		if err == nil {
			_, err = g.ExecuteChangeSet(arn)
		}
		if err != nil && !slices.ContainsFunc(g.Answers, Answer.Refuses) {
			t.Fatalf("change set: %v", err)
		}
	} else {
		g.Try(d)
	}
	if len(g.Answers) == 0 {
		return Answer{HookStatus: "SUCCESS", Message: "the hook did not run"}
	}
	return g.Answers[max(0, slices.IndexFunc(g.Answers, Answer.Refuses))]
}

// UnknownSwitches is how many bits Unknowns reads.
const UnknownSwitches = 6

// Unknowns returns one of the settings of what AWS does not document.
func Unknowns(bits int) sandbox.Hook {
	is := func(bit int) bool { return bits>>bit&1 == 1 }
	return sandbox.Hook{
		RunsInRollback: is(0), RunsForNestedStacks: is(1), SkipsSameTemplate: is(2),
		SeesOldTemplate: is(3), SeesOldParameters: is(4), SeesChangeSetUnready: is(5),
	}
}
