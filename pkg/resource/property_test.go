package resource_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// life is a stack's state, from which its template follows. Beside the service that changes
// its name and logical id it has a peer, which competes for calls and Lambda slots.
type life struct {
	wiring, policy                            string
	image, tag, name, id, previousID, maximum int
}

func (l life) serviceID() string { return fmt.Sprint("Web", l.id) }

func (l life) template() testkit.Template {
	template := shop.With(
		fmt.Sprintf("Task.ContainerDefinitions = [{Image: 'shop:%d'}]", l.image),
		fmt.Sprintf("Web.Tags = [{Key: k, Value: %d}]", l.tag),
		fmt.Sprintf("Web.ServiceName = web-%d", l.name),
		fmt.Sprint("Scaling.MaxCapacity = ", 100+l.maximum),
		"Peer = {Type: AWS::ECS::Service, Properties: {Cluster: !Ref Cluster, TaskDefinition: !Ref Task}}",
	)
	if l.wiring == "" {
		template = template.With("Web.DesiredCount =")
	} else {
		template = template.ByMacro().With(
			fmt.Sprintf("Web/Metadata.Headcount = {Wiring: %s, OnReplacement: %s, PreviousLogicalIds: [Old]}", l.wiring, l.policy),
			fmt.Sprintf("Peer/Metadata.Headcount = {Wiring: %s, InitialDesiredCount: 3}", l.wiring),
		)
	}
	return template.Renamed("Web", l.serviceID()).Renamed("Old", fmt.Sprint("Web", l.previousID))
}

func (l life) leftOut() life {
	l.wiring = ""
	return l
}

func drawConditions(t *rapid.T) sandbox.Options {
	return sandbox.Options{
		PageSize:                rapid.SampledFrom([]int{100, 5}).Draw(t, "page"),
		DuplicateDelivery:       rapid.Bool().Draw(t, "duplicates"),
		ShortARNs:               rapid.Bool().Draw(t, "short"),
		CloudFormationRate:      rapid.SampledFrom([]int{0, 1, 5}).Draw(t, "rate"),
		LambdaConcurrency:       rapid.SampledFrom([]int{0, 1, 2}).Draw(t, "concurrency"),
		StaleReads:              rapid.SampledFrom([]time.Duration{0, 3 * time.Second, 20 * time.Second}).Draw(t, "stale"),
		StaleReadsNeverFlip:     rapid.Bool().Draw(t, "never flip"),
		EarlierEvents:           rapid.SampledFrom([]int{0, 0, 200}).Draw(t, "events"),
		OptimisticStabilization: rapid.Bool().Draw(t, "optimistic"),
		Assumptions: sandbox.Assumptions{
			RollbackUsesFreshAttributes: rapid.Bool().Draw(t, "fresh"),
			StackTagsSpareCount:         rapid.Bool().Draw(t, "spare"),
		},
	}
}

// step is one deploy, and what happens around it.
type step struct {
	next     life
	count    int // of both services, beforehand
	released bool
	peerGone bool
	tags     map[string]string
	broken   bool
	failAt   string
	scalesTo int // 0 for no scaling during the deploy
	scalesAt time.Duration
}

func drawStep(t *rapid.T, l life, serial int) step {
	s := step{
		next:     l,
		count:    rapid.IntRange(2, 100).Draw(t, "count"),
		released: rapid.IntRange(0, 4).Draw(t, "released outside") == 4,
		peerGone: rapid.IntRange(0, 9).Draw(t, "peer deleted") == 9,
	}
	switch rapid.SampledFrom([]string{"image", "tag", "stack tag", "range", "replace", "rename", "nothing"}).Draw(t, "edit") {
	case "image":
		s.next.image = serial
	case "tag":
		s.next.tag = serial
	case "stack tag":
		s.tags = map[string]string{"team": fmt.Sprint(serial)}
	case "range":
		s.next.maximum = serial
	case "replace":
		s.next.name = serial
	case "rename":
		s.next.name = serial
		s.next.id = serial
		s.next.previousID = l.id
	}
	switch rapid.IntRange(0, 3).Draw(t, "failure") {
	case 1:
		s.broken = true
	case 2:
		s.failAt = rapid.SampledFrom([]string{"Task", s.next.serviceID(), "Scaling"}).Draw(t, "at")
	}
	if rapid.Bool().Draw(t, "scales meanwhile") {
		tenths := rapid.OneOf(rapid.IntRange(0, 300), rapid.IntRange(1900, 2100)).Draw(t, "tenths")
		s.scalesAt = time.Duration(tenths) * time.Second / 10
		s.scalesTo = rapid.IntRange(2, 100).Draw(t, "to")
	}
	return s
}

// take makes the step in an account whose stack is in the state l, and deploys the state next.
func (s step) take(t *rapid.T, a *testkit.Account, l, next life) (sandbox.Service, sandbox.Result) {
	a.Scale(a.Get(l.serviceID()), s.count)
	a.Scale(a.Get("Peer"), s.count)
	if s.released {
		if err := a.Edit(a.Get(l.serviceID()), "TaskDefinition: pipeline:7"); err != nil {
			t.Fatal(err)
		}
	}
	if s.peerGone {
		_ = a.DeleteService(a.Get("Peer")) // it may be gone already
	}
	a.Sleep(time.Minute)
	before := a.Get(l.serviceID())
	d := sandbox.Deployment{Template: next.template(), Tags: s.tags, FailAt: s.failAt}
	if s.broken {
		d.Template = next.template().Broken()
	}
	if s.scalesTo > 0 {
		d.Meanwhile = func() {
			a.Sleep(s.scalesAt)
			a.Scale(before, s.scalesTo)
		}
	}
	return before, a.Try(d) // which requires that every request is answered
}

// TestRandomLives holds a wired stack against its oracle: the same deploys with the count left out.
func TestRandomLives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		conditions := drawConditions(t)
		ours := testkit.NewAccount(t, conditions)
		oracle := testkit.NewAccount(t, conditions)
		l := life{
			wiring: rapid.SampledFrom([]string{"Attribute", "Handoff"}).Draw(t, "wiring"),
			policy: rapid.SampledFrom([]string{"Minimum", "Live"}).Draw(t, "policy"),
		}
		ours.Succeeds(l.template())
		ours.Expect(l.serviceID(), 4)
		oracle.Succeeds(l.leftOut().template())

		for i := range rapid.IntRange(1, 4).Draw(t, "steps") {
			s := drawStep(t, l, i+1)
			_, expected := s.take(t, oracle, l.leftOut(), s.next.leftOut())
			if !strings.HasSuffix(expected.Status, "_COMPLETE") {
				return
			}
			before, result := s.take(t, ours, l, s.next)
			if result.Status != expected.Status {
				t.Fatalf("with the count left out the stack ends in %s, but wired: %+v", expected.Status, result)
			}
			if result.Succeeded() {
				l = s.next
			}
			for _, id := range []string{l.serviceID(), "Peer"} {
				expectNoLower(t, l, conditions, ours.Get(id), oracle.Get(id))
			}
			if s.scalesTo == 0 {
				expectTheRules(t, l, conditions, before, ours.Get(l.serviceID()), result)
			}
		}
	})
}

func expectNoLower(t *rapid.T, l life, conditions sandbox.Options, ours, oracle sandbox.Service) {
	for i, change := range ours.History[1:] {
		isOurs := change.By == sandbox.ByAPI || (change.By == sandbox.ByCloudFormation && l.wiring == "Handoff")
		isDeletion := change.Count == 0
		if isOurs && !isDeletion && change.Count < ours.History[i].Count && !overwroteUnseenScaling(ours.History[:i+2], conditions) {
			t.Fatalf("%s lowered the count: %+v", change.By, ours.History)
		}
	}
	excused := l.wiring == "Attribute" && overwroteUnseenScaling(ours.History, conditions)
	if ours.Count() < oracle.Count() && !excused {
		t.Fatalf("it ends at %d, and with the count left out at %d: %+v", ours.Count(), oracle.Count(), ours.History)
	}
}

// overwroteUnseenScaling is the documented limit: a scale-out that no read could have shown yet is overwritten.
func overwroteUnseenScaling(history []sandbox.Change, conditions sandbox.Options) bool {
	const readToWrite = 3 * time.Second
	for i, change := range slices.Backward(history) {
		if change.By == sandbox.ByAutoscaling {
			return i+1 < len(history) && history[i+1].At.Sub(change.At) <= conditions.StaleReads+readToWrite
		}
	}
	return false
}

// expectTheRules checks the exact count, where nothing scaled the service during the deploy.
func expectTheRules(t *rapid.T, l life, conditions sandbox.Options, before, after sandbox.Service, result sandbox.Result) {
	kept := after.ARN == before.ARN
	want := before.Count()
	if !kept && l.policy == "Minimum" {
		want = 2
	}
	// By attribute a rollback may raise the count to the stored one, and nothing lowers it again.
	raised := !result.Succeeded() && l.wiring == "Attribute" && after.Count() > before.Count()
	// A handoff's second delivery may find the predecessor gone, and give the initial count.
	raisedAgain := !kept && l.wiring == "Handoff" && conditions.DuplicateDelivery && after.Count() == max(want, 4)
	if after.Count() != want && !raised && !raisedAgain {
		t.Fatalf("the count went from %d to %d, want %d: %+v", before.Count(), after.Count(), want, after.History)
	}
	moved := func(c sandbox.Change) bool { return c.Count != want }
	if kept && result.Succeeded() && slices.ContainsFunc(after.History[len(before.History):], moved) {
		t.Fatalf("a successful deploy moved the count on the way: %+v", after.History)
	}
}
