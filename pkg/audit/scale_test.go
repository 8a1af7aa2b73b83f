package audit_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headcount/headcount/pkg/audit"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func expectEveryRow(t testing.TB, report audit.Report, services int) {
	t.Helper()
	if len(report.Services) != services || len(report.Findings) > 0 {
		t.Fatalf("got %d services, want %d; and %+v", len(report.Services), services, report.Findings)
	}
	for _, s := range report.Services {
		if s.Loss() != 46 || number(s.MaxCapacity) != "100" {
			t.Fatalf("got %+v", s)
		}
	}
}

func TestStacksWithNoServiceCostNothing(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.fill(25)
	e.audit(t, audit.Options{})
	before := len(e.TakeCalls())
	for i := range 300 {
		e.deploy(fmt.Sprint("more-", i), noService)
	}
	expectEveryRow(t, e.audit(t, audit.Options{}), 5)
	if after := len(e.TakeCalls()); after != before {
		t.Errorf("the calls went from %d to %d", before, after)
	}
}

// The sandbox refuses a batch that ECS would, and a look-up names only a stack's first 100 resources.
func TestAStackOfManyServices(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.deploy("shop", shop.Times(130).Renamed("${Cluster}", "prod"))
	for i := range 130 {
		e.Scale(e.service("shop", fmt.Sprint("Web", i)), 50)
	}
	expectEveryRow(t, e.audit(t, audit.Options{}), 130)
	lookUps := strings.Count(strings.Join(e.Actions(), " "), "DescribeStackResources")
	if lookUps >= 130 {
		t.Errorf("it asked about %d services, though one answer names many", lookUps)
	}
}

func TestEveryRowAtFiveCallsASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEstate(t, sandbox.Options{WallClock: true, CloudFormationRate: 5})
		stacks := testkit.Sample(150, 1000)
		e.fill(stacks)
		for way, options := range bothWays {
			start := time.Now()
			expectEveryRow(t, e.audit(t, options), stacks/5)
			t.Logf("%s: %s of the model's time", way, time.Since(start).Round(time.Second))
		}
	})
}

// BenchmarkAudit's time and memory include the sandbox's.
func BenchmarkAudit(b *testing.B) {
	for _, stacks := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(stacks, "-stacks"), func(b *testing.B) {
			e := newEstate(b, sandbox.Options{})
			e.fill(stacks)
			e.Inject(func(sandbox.Call) sandbox.Fault {
				time.Sleep(50 * time.Millisecond)
				return sandbox.NoFault
			})
			var clock sync.WaitGroup
			clock.Go(func() { e.keepRealTime(b.Context()) })
			b.Cleanup(clock.Wait)

			b.ReportAllocs()
			for b.Loop() {
				expectEveryRow(b, e.audit(b, audit.Options{}), stacks/5)
			}
			b.ReportMetric(float64(len(e.TakeCalls())), "calls/op")
		})
	}
}

// BenchmarkDeniedAudit adds no delay to a call, so that it shows how the work grows with the findings.
func BenchmarkDeniedAudit(b *testing.B) {
	for _, stacks := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(stacks, "-stacks"), func(b *testing.B) {
			e := newEstate(b, sandbox.Options{})
			for i := range stacks {
				e.deploy(fmt.Sprint("shop-", i), shop)
			}
			e.deny("cloudformation:ListStackResources", "")
			var clock sync.WaitGroup
			clock.Go(func() { e.keepRealTime(b.Context()) })
			b.Cleanup(clock.Wait)

			for b.Loop() {
				if report := e.audit(b, audit.Options{}); len(report.Findings) != stacks {
					b.Fatalf("got %d findings", len(report.Findings))
				}
			}
		})
	}
}

// keepRealTime lets ECS's rate limit, which runs in the model's time, refill as on AWS.
func (e estate) keepRealTime(ctx context.Context) {
	const step = 50 * time.Millisecond
	for range time.Tick(step) {
		if ctx.Err() != nil {
			return
		}
		e.Sleep(step)
	}
}
