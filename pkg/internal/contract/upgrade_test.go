package contract_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/headcount/headcount/pkg/internal/testkit"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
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
