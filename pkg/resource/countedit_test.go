package resource_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func counted(wiring, policy string, count int, edits ...string) testkit.Template {
	settings := fmt.Sprintf("Web/Metadata.Headcount = {Wiring: %s, OnCountEdit: %s}", wiring, policy)
	return shop.With(settings, fmt.Sprint("Web.DesiredCount = ", count)).With(edits...).ByMacro()
}

func TestAnEditOfTheCount(t *testing.T) {
	for _, c := range []struct {
		wiring, policy string
		count          int
		edit           string
		want           int
		reason         string
	}{
		{"Attribute", "Keep", 80, unrelated, 50, "from 4 to 80 is not applied; set OnCountEdit to Apply"},
		{"Handoff", "Keep", 80, unrelated, 50, "from 4 to 80 is not applied; set OnCountEdit to Apply"},
		{"Attribute", "Apply", 80, unrelated, 80, "edited"},
		{"Handoff", "Apply", 80, unrelated, 80, "edited"},
		{"Attribute", "Apply", 8, unrelated, 8, "edited"},
		{"Handoff", "Apply", 8, unrelated, 50, "never lowers it to 8. The edit of InitialDesiredCount from 4 to 8 is not applied"},
		{"Attribute", "Apply", 1, unrelated, 2, "MinCapacity"},
		{"Attribute", "Apply", 500, unrelated, 100, "MaxCapacity"},
		{"Handoff", "Apply", 500, unrelated, 100, "MaxCapacity"},
		{"Attribute", "Apply", 30, "Web.ServiceName = next", 30, "edited"},
		{"Handoff", "Apply", 30, "Web.ServiceName = next", 30, "edited"},
		{"Attribute", "Apply", 4, "Task.Cpu = 512", 50, "keeps its live count"},
	} {
		t.Run(fmt.Sprint(c.wiring, " ", c.policy, " ", c.count), func(t *testing.T) {
			a := running(t, counted(c.wiring, c.policy, 4), 50)
			answer := a.Succeeds(counted(c.wiring, c.policy, c.count, c.edit)).Answers[0]
			a.Expect("Web", c.want)
			expectWords(t, answer.Data["Reason"], c.reason)
		})
	}
}

func TestAdoptionIsNoEdit(t *testing.T) {
	for _, wiring := range []string{"Attribute", "Handoff"} {
		a := running(t, shop, 50)
		a.Succeeds(counted(wiring, "Apply", 80))
		a.Expect("Web", 50)
	}
}

// A rollback's request has old and new swapped, and so looks like an edit too.
func TestARollbackIsNoEdit(t *testing.T) {
	const last = "Last = {Type: AWS::SQS::Queue, DependsOn: [Scaling, WebHandoff]}"
	a := running(t, counted("Handoff", "Apply", 80), 50)
	a.RollsBack(sandbox.Deployment{Template: counted("Handoff", "Apply", 10, last), FailAt: "Last"})
	a.Expect("Web", 50)
}

func TestAnEditTakesNoTasksFromAHandoffsReplacement(t *testing.T) {
	const carried = "Web/Metadata.Headcount.OnReplacement = Live"
	for edited, want := range map[int]int{5: 50, 80: 80} {
		a := running(t, counted("Handoff", "Apply", 4, carried), 50)
		a.Succeeds(counted("Handoff", "Apply", edited, carried, "Web.ServiceName = next"))
		a.Expect("Web", want)
	}
}

func TestAnEditThatNeedsNoWriteNeedsNoCloudFormation(t *testing.T) {
	const last = "Last = {Type: AWS::SQS::Queue, DependsOn: [Scaling, WebHandoff]}"
	a := running(t, counted("Handoff", "Apply", 4), 50)
	hasAnswered := false
	a.Inject(func(call sandbox.Call) sandbox.Fault {
		hasAnswered = hasAnswered || call.Action == sandbox.Upload
		if hasAnswered && strings.HasPrefix(call.Action, "cloudformation:") {
			return sandbox.ServerError
		}
		return sandbox.NoFault
	})
	a.RollsBack(sandbox.Deployment{Template: counted("Handoff", "Apply", 80, last), FailAt: "Last"})
	a.Expect("Web", 80)

	answer := a.Succeeds(counted("Handoff", "Apply", 8)).Answers[0]
	expectWords(t, answer.Data["Reason"], "from 4 to 8 is not applied")

	// An edit that does need a write is never passed over.
	a.RollsBack(sandbox.Deployment{Template: counted("Handoff", "Apply", 90)})
	a.Expect("Web", 80)
}

// The new service's one task meets the edit, but the old service's tasks are still to be carried over.
func TestAReplacementIsNotTakenForAnEditThatIsMet(t *testing.T) {
	const carried = "Web/Metadata.Headcount.OnReplacement = Live"
	const floor = "Scaling.MinCapacity = 1"
	a := running(t, counted("Handoff", "Apply", 4, carried, floor), 50)
	hasFailed := false
	a.Inject(func(call sandbox.Call) sandbox.Fault {
		if hasFailed || call.Action != "cloudformation:DescribeStacks" {
			return sandbox.NoFault
		}
		hasFailed = true
		return sandbox.ServerError
	})
	a.Succeeds(counted("Handoff", "Apply", 1, carried, floor, "Web.ServiceName = next"))
	a.Expect("Web", 50)
}

func TestAnEditKeepsToTheRangeOfATargetInAnotherStack(t *testing.T) {
	for _, c := range []struct {
		wiring, edit string
		count, want  int
	}{
		{"Attribute", unrelated, 0, 5},
		{"Attribute", unrelated, 30, 30},
		{"Attribute", unrelated, 500, 60},
		{"Attribute", "Web.ServiceName = next", 500, 60},
		{"Handoff", unrelated, 500, 60},
		{"Handoff", "Web.ServiceName = next", 500, 60},
	} {
		const carried = "Web/Metadata.Headcount.OnReplacement = Live"
		a := running(t, counted(c.wiring, "Apply", 4, "/Resources.Scaling =", carried), 50)
		must(t, a.SetRange(a.Get("Web"), 5, 60))
		a.Succeeds(counted(c.wiring, "Apply", c.count, "/Resources.Scaling =", carried, c.edit))
		a.Expect("Web", c.want)
	}
}

func TestAnEditReadsTheLiveRangeOnlyWhereItNeedsIt(t *testing.T) {
	for _, wiring := range []string{"Attribute", "Handoff"} {
		for target, want := range map[string]string{unrelated: "UPDATE_COMPLETE", "/Resources.Scaling =": "UPDATE_ROLLBACK_COMPLETE"} {
			a := running(t, counted(wiring, "Apply", 4, target), 50)
			a.Fail("application-autoscaling:DescribeScalableTargets", sandbox.Deny)
			if result := a.Try(sandbox.Deployment{Template: counted(wiring, "Apply", 80, target)}); result.Status != want {
				t.Errorf("%s: got %+v, want %s", wiring, result, want)
			}
		}
	}
}
