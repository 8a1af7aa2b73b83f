package resource_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// busy is an account that allows 5 CloudFormation calls a second, with a long history in each stack.
var busy = sandbox.Options{CloudFormationRate: 5, EarlierEvents: 10_000}

// fleet is a stack of many services, each scaled to a count of its own.
type fleet struct {
	*testkit.Account
	size int
}

func (f fleet) count(i int) int { return 10 + i%80 }

func (f fleet) service(i int) sandbox.Service { return f.Get(fmt.Sprint("Web", i)) }

func (f fleet) expect(count func(i int) int) {
	for i := range f.size {
		f.Expect(fmt.Sprint("Web", i), count(i))
	}
}

func newFleet(t *testing.T, options sandbox.Options, template testkit.Template, size int) fleet {
	t.Helper()
	f := fleet{testkit.NewAccount(t, options), size}
	f.Succeeds(template.Times(size).ByMacro())
	f.expect(func(int) int { return 4 })
	for i := range size {
		f.Scale(f.service(i), f.count(i))
	}
	f.Sleep(time.Minute)
	return f
}

func (f fleet) longestDip() time.Duration {
	var longest time.Duration
	for i := range f.size {
		longest = max(longest, dip(f.service(i), f.count(i)))
	}
	return longest
}

// TestLargeStacks logs the figures of docs/figures.md in the nightly mode. Its times are the sandbox's, so they are
// the same on every run.
func TestLargeStacks(t *testing.T) {
	for _, c := range []struct {
		wiring            string
		size, concurrency int
		longestDip        time.Duration
	}{
		{"Attribute", 20, 0, 2 * time.Second},
		{"Attribute", 125, 0, 15 * time.Second},
		{"Handoff", 125, 0, 0},
		{"Attribute", 30, 10, 2 * time.Second},
		{"Handoff", 30, 10, 0},
	} {
		t.Run(fmt.Sprintf("%s,%d services,concurrency %d", c.wiring, c.size, c.concurrency), func(t *testing.T) {
			if c.wiring == "Attribute" && c.size == 125 {
				testkit.NightlyOnly(t)
			}
			t.Parallel()
			options := busy
			options.LambdaConcurrency = c.concurrency
			template := shop.With("Web/Metadata.Headcount.Wiring = " + c.wiring)
			f := newFleet(t, options, template, c.size)

			start := f.Now()
			f.Succeeds(template.Image("shop:2").Times(c.size).ByMacro())
			updateTook := f.Now().Sub(start)
			f.expect(f.count)

			// Scale out again, so that the count which that update stored is below the live one.
			for i := range c.size {
				f.Scale(f.service(i), f.count(i)+5)
			}
			f.Sleep(time.Minute)
			f.RollsBack(sandbox.Deployment{Template: template.Broken().Times(c.size).ByMacro()})
			f.expect(func(i int) int { return f.count(i) + 5 })

			var longest time.Duration
			for i := range c.size {
				longest = max(longest, dip(f.service(i), f.count(i)+5))
			}
			t.Logf("the update took %s; the longest dip was %s", updateTook.Round(time.Second), longest.Round(100*time.Millisecond))
			if longest > c.longestDip {
				t.Errorf("a service dipped for %s", longest)
			}
			expectNoAlarm(t, f.Account)
		})
	}
}

func TestGuardsRestoreAtThreeCallsASecond(t *testing.T) {
	t.Parallel()
	f := newFleet(t, sandbox.Options{CloudFormationRate: 3}, shop, 20)
	f.RollsBack(sandbox.Deployment{Template: shop.Broken().Times(20).ByMacro()})
	f.expect(f.count)
	if f.longestDip() > 2*time.Second {
		t.Errorf("a service dipped for %s", f.longestDip())
	}
}

// These guards see no fall, or cannot tell that it was the rollback's, so each stays for a while.
func TestIdleGuardsDoNotStrandARollback(t *testing.T) {
	t.Parallel()
	for name, fresh := range map[string]bool{"no fall": true, "no new task definition": false} {
		t.Run(name, func(t *testing.T) {
			options := busy
			options.LambdaConcurrency = 10
			options.RollbackUsesFreshAttributes = fresh
			f := newFleet(t, options, shop, 30)
			tagged := shop.With("Web.Tags = [{Key: k, Value: v}]").Times(30).With(afterAll(30)).ByMacro()
			f.RollsBack(sandbox.Deployment{Template: tagged, FailAt: "Last"})
			f.expect(f.count)
			expectNoAlarm(t, f.Account)
		})
	}
}

// afterAll adds the resource Last, which waits for every service.
func afterAll(size int) string {
	edit := "Last = {Type: AWS::SQS::Queue, DependsOn: [Web0"
	for i := 1; i < size; i++ {
		edit += fmt.Sprint(", Web", i)
	}
	return edit + "]}"
}

func TestManyReplacementsRollBack(t *testing.T) {
	t.Parallel()
	size := testkit.Sample(15, 40)
	for _, wiring := range []string{"Attribute", "Handoff"} {
		template := shop.With("Web/Metadata.Headcount.Wiring = " + wiring)
		f := newFleet(t, busy, template, size)
		moved := template.With("Cluster.ClusterName = next").Times(size).With(afterAll(size)).ByMacro()
		f.RollsBack(sandbox.Deployment{Template: moved, FailAt: "Last"})
		f.expect(f.count)
	}
}
