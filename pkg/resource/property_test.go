package resource_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headcount/headcount/pkg/internal/testkit"
	"github.com/headcount/headcount/pkg/sandbox"
)

// life is a stack's state, from which its template follows.
type life struct {
	wiring, policy                   string
	image, tag, name, id, previousID int
}

func (l life) serviceID() string { return fmt.Sprint("Web", l.id) }

func (l life) template() testkit.Template {
	return shop.With(
		"/Transform = Headcount",
		fmt.Sprintf("Task.ContainerDefinitions = [{Image: 'shop:%d'}]", l.image),
		fmt.Sprintf("Web.Tags = [{Key: k, Value: %d}]", l.tag),
		fmt.Sprintf("Web.ServiceName = web-%d", l.name),
		fmt.Sprintf("Web/Metadata.Headcount = {Wiring: %s, OnReplacement: %s, PreviousLogicalIds: [Old]}", l.wiring, l.policy),
	).Renamed("Web", l.serviceID()).Renamed("Old", fmt.Sprint("Web", l.previousID))
}

func TestRandomLives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := testkit.NewAccount(t, sandbox.Options{
			PageSize: rapid.SampledFrom([]int{5, 100}).Draw(t, "page"), DuplicateDelivery: rapid.Bool().Draw(t, "duplicates"), ShortARNs: rapid.Bool().Draw(t, "short"),
			Assumptions: sandbox.Assumptions{RollbackUsesFreshAttributes: rapid.Bool().Draw(t, "fresh"), StackTagsSpareCount: rapid.Bool().Draw(t, "spare")},
		})
		l := life{wiring: rapid.SampledFrom([]string{"Attribute", "Handoff"}).Draw(t, "wiring"), policy: rapid.SampledFrom([]string{"Minimum", "Live"}).Draw(t, "policy")}
		a.Succeeds(l.template())
		for step := range rapid.IntRange(1, 4).Draw(t, "steps") {
			a.Scale(a.Get(l.serviceID()), rapid.IntRange(2, 100).Draw(t, "count"))
			l = l.deploy(t, a, step+1)
		}
	})
}

// deploy makes one random deploy, checks the invariants, and returns the stack's new state.
func (l life) deploy(t *rapid.T, a *testkit.Account, step int) life {
	next, before := l, a.Get(l.serviceID())
	var d sandbox.Deployment
	switch rapid.SampledFrom([]string{"image", "tag", "stack tag", "replace", "rename", "nothing"}).Draw(t, "edit") {
	case "image":
		next.image = step
	case "tag":
		next.tag = step
	case "stack tag":
		d.Tags = map[string]string{"k": fmt.Sprint(step)}
	case "replace":
		next.name = step
	case "rename":
		next.name, next.id, next.previousID = step, step, l.id
	}
	d.Template = next.template()
	switch rapid.IntRange(0, 5).Draw(t, "failure") {
	case 1:
		d.Template = next.template().Broken()
	case 2:
		d.FailAt = rapid.SampledFrom([]string{"Task", next.serviceID(), "Scaling"}).Draw(t, "at")
	}
	if rapid.Bool().Draw(t, "scales meanwhile") {
		after := time.Duration(rapid.OneOf(rapid.IntRange(0, 300), rapid.IntRange(1900, 2100)).Draw(t, "tenths")) * time.Second / 10
		count := rapid.IntRange(2, 100).Draw(t, "to")
		d.Meanwhile = func() { a.Sleep(after); a.Scale(before, count) }
	}

	result := a.Try(d) // which requires that every request is answered
	if !result.Succeeded() {
		if next = l; result.Status != "UPDATE_ROLLBACK_COMPLETE" {
			t.Fatalf("the stack is stuck: %+v", result)
		}
	}
	after := a.Get(next.serviceID())
	kept := after.ARN == before.ARN
	for i, change := range after.History[1:] {
		byDeploy := change.By == sandbox.ByCloudFormation && l.wiring == "Handoff"
		if change.Count < after.History[i].Count && (change.By == sandbox.ByAPI || byDeploy) {
			t.Fatalf("%s lowered the count: %+v", change.By, after.History)
		}
	}
	// By attribute a rollback may raise the count to the stored one, and nothing lowers it again.
	raised := !result.Succeeded() && l.wiring == "Attribute" && after.Count() > before.Count()
	want := before.Count()
	if !kept && l.policy == "Minimum" {
		want = 2
	}
	if d.Meanwhile == nil && after.Count() != want && !raised {
		t.Fatalf("the count went from %d to %d, want %d: %+v", before.Count(), after.Count(), want, after.History)
	}
	if kept && result.Succeeded() && d.Meanwhile == nil && slices.ContainsFunc(after.History[len(before.History):], func(c sandbox.Change) bool { return c.Count != want }) {
		t.Fatalf("a successful deploy moved the count on the way: %+v", after.History)
	}
	return next
}
