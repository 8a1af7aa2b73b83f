package sandbox_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestWhatAWSRefuses(t *testing.T) {
	const (
		stopsFirst = "Web.DeploymentConfiguration = {MinimumHealthyPercent: 50, MaximumPercent: 100}"
		stuck      = "unable to stop or start"
	)
	tracking := shop.WithTracking(50)
	onEC2 := shop.With("Web.LaunchType = EC2")
	daemon := onEC2.With("Web.SchedulingStrategy = DAEMON", "Web.DesiredCount =", "Scaling =")
	onPort := onEC2.With("Task.ContainerDefinitions = [{Name: web, Image: 'shop:1', PortMappings: [{ContainerPort: 80, HostPort: 80}]}]")
	apart := onEC2.With("Web.PlacementConstraints = [{Type: distinctInstance}]")
	for name, c := range map[string]struct {
		before, after testkit.Template
		refusal       string
	}{
		"a second policy for a metric":   {tracking, tracking.With("Track.PolicyName = next"), "only one TargetTrackingScaling"},
		"one for another metric":         {tracking, tracking.With("Track.PolicyName = next").Renamed("CPU", "Memory"), ""},
		"rebalancing, which is on":       {shop, shop.With(stopsFirst), "rebalancing"},
		"unless it is turned off":        {shop, shop.With(stopsFirst, "Web.AvailabilityZoneRebalancing = DISABLED"), ""},
		"or never was":                   {shop.With(stopsFirst), shop.With(stopsFirst).Image("shop:2"), ""},
		"100 and 100":                    {shop, shop.With("Web.DeploymentConfiguration.MaximumPercent = 100"), "cannot both be 100"},
		"a daemon above 100":             {daemon, daemon.With("Web.DeploymentConfiguration.MaximumPercent = 200"), "daemon"},
		"a host port that is taken":      {onPort, onPort.Renamed("shop:1", "shop:2"), stuck},
		"another port":                   {onPort, onPort.Renamed("HostPort: 80", "HostPort: 81"), ""},
		"the port, for a new service":    {onPort, onPort.With("Web.ServiceName = next"), "Circuit Breaker"},
		"distinct instances":             {apart, apart.Image("shop:2"), stuck},
		"which two services may share":   {apart, apart.With("Web.ServiceName = next"), ""},
		"more tasks than instances":      {apart, apart.With("Web.DesiredCount = 5"), "Circuit Breaker"},
		"a rollout that may stop a task": {apart, apart.Image("shop:2").With("Web.DeploymentConfiguration.MinimumHealthyPercent = 75"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t, sandbox.Options{})
			for range 4 {
				a.AddInstance("prod", nil)
			}
			a.Succeeds(c.before)
			result := a.Try(sandbox.Deployment{Template: c.after})
			expect(t, result.Succeeded(), c.refusal == "")
			expectText(t, result.Reason, c.refusal)
		})
	}
}

func TestTheCleanupOfATargetDeregistersItsSuccessor(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	a.Succeeds(shop)
	a.Deregister(a.Get("Web"))
	a.Succeeds(shop.Renamed("  Scaling:", "  Bounds:"))
	_, _, isRegistered := a.Range(a.Get("Web"))
	expect(t, isRegistered, false)
}

func TestAStepPolicyNeedsAnAlarm(t *testing.T) {
	stepping := shop.WithStep("Up", testkit.Step{Above: 70, Adjustment: 2})
	for edit, want := range map[string]int{"UpAlarm.Threshold = 80": 1, "UpAlarm =": 0, "UpAlarm.ActionsEnabled = false": 0} {
		a := newAccount(t, sandbox.Options{})
		a.Succeeds(stepping.With(edit))
		adding, _ := a.Policies(a.Get("Web"))
		expect(t, len(adding), want)
	}
}
