package contract_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

// releasedMacro answers with the template that a release's macro made.
type releasedMacro []byte

func (processed releasedMacro) Invoke(_ context.Context, request []byte) ([]byte, error) {
	id := testkit.Value(string(request)).Get("requestId").JSON()
	return fmt.Appendf(nil, `{"requestId": %s, "status": "success", "fragment": %s}`, id, processed), nil
}

// eachReleasedStack runs a test on each stack that a release made, with Web at 50 and today's provider.
// file is what the stack's owner has: the source if it uses the macro, and else what wire wrote.
func eachReleasedStack(t *testing.T, test func(t *testing.T, a *testkit.Account, file testkit.Template)) {
	pairs(t, "released-stacks.txtar", func(t *testing.T, source, made []byte) {
		file := testkit.Template(made)
		if usesMacro(source) {
			file = source
		}
		a := testkit.NewAccount(t, sandbox.Options{})
		a.Install(a.Handler, releasedMacro(made))
		a.Running(file, 50)
		a.Install(a.Handler, wire.Macro{})
		test(t, a, file)
	})
}

func usesMacro(file testkit.Template) bool { return file.Get("/Transform") != nil }

func expectNeverBelow(t *testing.T, a *testkit.Account, before sandbox.Service) {
	t.Helper()
	a.Expect("Web", before.Count())
	for _, change := range a.Reread(before).History[len(before.History):] {
		if change.Count < before.Count() {
			t.Errorf("the count fell: %+v", change)
		}
	}
}

func TestAReleasedStackKeepsItsCountThroughTheNextDeploys(t *testing.T) {
	eachReleasedStack(t, func(t *testing.T, a *testkit.Account, file testkit.Template) {
		before := a.Get("Web")
		a.Succeeds(file.Image("shop:2"))
		a.Succeeds(file.Image("shop:3"))
		expectNeverBelow(t, a, before)
	})
}

func TestAReleasedStackKeepsItsCountWhenItIsWiredAgain(t *testing.T) {
	eachReleasedStack(t, func(t *testing.T, a *testkit.Account, file testkit.Template) {
		if usesMacro(file) {
			return // every deploy wires it again
		}
		before := a.Get("Web")
		a.Succeeds(file.Image("shop:2").Wired())
		expectNeverBelow(t, a, before)
	})
}

// Nothing vouches for such a state, so it is good for nothing but a FAILED.
func TestAReleasedWaitFailsAtItsFirstCheckAfterAnUpgrade(t *testing.T) {
	state := testkit.Read(t, "test/contract/testdata/released-wait.json")
	for carrier, payload := range map[string][]byte{
		"the released state machine": state,
		"today's state machine":      fmt.Appendf(nil, `{"Execution": {"Name": "n", "State": %s}}`, state),
		"EventBridge":                fmt.Appendf(nil, `{"name": "n", "status": "ABORTED", "input": %q}`, state),
	} {
		t.Run(carrier, func(t *testing.T) {
			a := testkit.NewAccount(t, sandbox.Options{}).Running(testkit.Shop.With("Web.ServiceName = next"), 50)
			reply, err := a.Handler.Invoke(t.Context(), payload)
			if err != nil || testkit.Value(string(reply)).Get("Done").Text() != "true" || strings.Contains(string(reply), "/answers/") {
				t.Errorf("the reply is %s, %v", reply, err)
			}
			calls := a.TakeCalls()
			if len(calls) != 1 || calls[0].Action != sandbox.Upload {
				t.Fatalf("the calls are %+v", calls)
			}
			answer := testkit.Value(calls[0].Body)
			if answer.Get("Status").Text() != "FAILED" || answer.Get("PhysicalResourceId").Text() != "headcount-WebHandoff" {
				t.Errorf("the answer is %s", calls[0].Body)
			}
		})
	}
}
