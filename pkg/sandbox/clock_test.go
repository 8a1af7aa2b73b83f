package sandbox_test

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestSideBySideTakesAsLongAsTheLongestTask(t *testing.T) {
	check := func(t *testing.T, s *sandbox.Sandbox) {
		start := s.Now()
		sleep := func(d time.Duration) func() { return func() { s.Sleep(d) } }
		s.SideBySide()
		s.SideBySide(sleep(time.Hour), func() {
			s.Sleep(time.Hour)
			s.SideBySide(sleep(time.Hour), sleep(2*time.Hour))
		})
		expect(t, s.Now().Sub(start), 3*time.Hour)
	}
	check(t, sandbox.New(sandbox.Options{}))
	synctest.Test(t, func(t *testing.T) { check(t, sandbox.New(sandbox.Options{WallClock: true})) })
}

func TestTasksTakeTurnsByTimeAndThenByArrival(t *testing.T) {
	s := sandbox.New(sandbox.Options{})
	var order string
	after := func(d time.Duration, name string) func() {
		return func() {
			s.Sleep(d)
			order += name
		}
	}
	s.SideBySide(after(2*time.Second, "d"), after(time.Second, "b"), after(time.Second, "c"), after(-time.Hour, "a"))
	expect(t, order, "abcd")
}

func TestPlainGoroutinesMayWaitAndCallBesideADeploy(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	a.Inject(func(sandbox.Call) sandbox.Fault {
		a.Sleep(50 * time.Millisecond)
		return sandbox.NoFault
	})
	list := func() { must(a.stacks.ListStacks(ctx, &cloudformation.ListStacksInput{})) }
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() { a.SideBySide(list, list) })
		group.Go(func() {
			result := must(a.Deploy(sandbox.Deployment{Stack: fmt.Sprint("s", i), Template: shop}))
			expect(t, result.Status, "CREATE_COMPLETE")
		})
	}
	group.Wait()
	expect(t, len(a.TakeCalls()), 40)
}

func TestHangPassesTheModelsTime(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	a.Fail("cloudformation:ListStacks", sandbox.Hang)
	start := a.Now()
	_, err := a.stacks.ListStacks(ctx, &cloudformation.ListStacksInput{})
	expectError(t, err, os.ErrDeadlineExceeded.Error())
	expect(t, a.Now().Sub(start), 10*time.Second)
}

func TestRunsRepeat(t *testing.T) {
	run := func() []string {
		a := newAccount(t, sandbox.Options{OptimisticStabilization: true})
		a.Succeeds(shop.Times(8))
		a.RollsBack(sandbox.Deployment{Template: shop.Times(8).Broken()})
		return append(a.steps(testkit.Stack), a.Now().String())
	}
	expect(t, run(), run())
}

func BenchmarkLargeStack(b *testing.B) {
	template := shop.Times(125)
	for b.Loop() {
		a := testkit.NewAccount(b, sandbox.Options{EarlierEvents: 10_000})
		a.Succeeds(template)
		a.Succeeds(template.Image("shop:2"))
		a.RollsBack(sandbox.Deployment{Template: template.Broken()})
	}
}

func BenchmarkManyStacks(b *testing.B) {
	for _, stacks := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(stacks), func(b *testing.B) {
			for b.Loop() {
				a := testkit.NewAccount(b, sandbox.Options{})
				for i := range stacks {
					a.Try(sandbox.Deployment{Stack: fmt.Sprint("s", i), Template: shop})
				}
			}
		})
	}
}
