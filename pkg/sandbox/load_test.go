package sandbox_test

import (
	"context"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// during keeps a deploy open for a while, since the policies act only then.
func during(a account, length time.Duration) {
	a.Install(lateFunction{a, a.Now().Add(length)}, nil)
	a.Try(sandbox.Deployment{Stack: "slow", Template: []byte(`Resources:
  Slow: {Type: "Custom::DesiredCount", Properties: {ServiceToken: !ImportValue headcount-ServiceToken}}`)})
}

func TestPoliciesStartFromTheRunningCount(t *testing.T) {
	for name, c := range map[string]struct {
		template testkit.Template
		load     float64
		minutes  time.Duration
		want     int
	}{
		"a step down":                  {shop.WithStep("In", testkit.Step{Adjustment: -1, Below: 30}), 0, 1, 19},
		"a step each minute":           {shop.WithStep("In", testkit.Step{Adjustment: -1, Below: 30}), 0, 3, 17},
		"a cooldown":                   {shop.WithStep("In", testkit.Step{Adjustment: -1, Below: 30, Cooldown: 300}), 0, 3, 19},
		"no alarm":                     {shop.WithStep("In", testkit.Step{Adjustment: -1, Below: 30}), 10, 3, 100},
		"a step up":                    {shop.WithStep("Out", testkit.Step{Adjustment: 5, Above: 70}), 20, 1, 25},
		"a percentage":                 {shop.WithStep("In", testkit.Step{Type: "PercentChangeInCapacity", Adjustment: -50, Below: 30}), 0, 1, 10},
		"an exact count, within range": {shop.WithStep("In", testkit.Step{Type: "ExactCapacity", Below: 30}), 0, 1, 2},
		"tracking, too soon":           {shop.WithTracking(50), 5, 14, 100},
		"tracking in":                  {shop.WithTracking(50), 5, 15, 10},
		"tracking out":                 {shop.WithTracking(50), 15, 3, 30},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t, sandbox.Options{TaskLimit: 20})
			a.Running(c.template, 100)
			a.SetLoad(testkit.SteadyLoad(c.load))
			during(a, c.minutes*time.Minute)
			a.Expect("Web", c.want)
		})
	}
}

func TestServicesShareTheLoadUnlessItStaysWithTheOldest(t *testing.T) {
	for staysWithOldest, want := range map[bool]int{false: 19, true: 20} {
		a := newAccount(t, sandbox.Options{})
		a.Running(shop.WithStep("In", testkit.Step{Adjustment: -1, Below: 30}), 20)
		must(a.CreateService("prod", "other", 20))
		load := testkit.SteadyLoad(10)
		load.StaysWithOldest = staysWithOldest
		a.SetLoad(load)
		during(a, time.Minute)
		a.Expect("Web", want)
	}
}

func TestRoomThatOneServiceFreesGoesToAnother(t *testing.T) {
	a := newAccount(t, sandbox.Options{Room: 30})
	a.Running(shop, 20)
	other := must(a.CreateService("prod", "other", 20))
	a.Sleep(time.Minute)
	expect(t, a.Serving(other, a.Now()), 10)
	a.Scale(a.Get("Web"), 15)
	expect(t, a.Serving(other, a.Now()), 10)
	a.Sleep(time.Minute)
	expect(t, a.Serving(other, a.Now()), 15)
}

func TestALiftWritesWhatItDecidedEarlier(t *testing.T) {
	a := newAccount(t, sandbox.Options{LiftDelay: 5 * time.Second})
	a.Succeeds(shop.With("Web.DesiredCount ="))
	a.Scale(a.Get("Web"), 50)
	a.Sleep(time.Minute)
	a.Expect("Web", 2)
}

type lateFunction struct {
	account
	until time.Time
}

func (f lateFunction) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	f.Sleep(f.until.Sub(f.Now()))
	return f.Handler.Invoke(ctx, payload)
}
