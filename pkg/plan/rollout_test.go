package plan_test

import (
	"fmt"
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// This file covers whether a rollout keeps its tasks, and whether it can finish.

const (
	onHostPort    = "Task.ContainerDefinitions = [{Name: web, Image: 'shop:1', PortMappings: [{ContainerPort: 80, HostPort: 8080}]}]"
	onePerHost    = "Web.PlacementConstraints = [{Type: distinctInstance}]"
	noRebalancing = "Web.AvailabilityZoneRebalancing = DISABLED"
	newRevision   = "Task.Memory = 512"
)

func percentages(minimum, maximum int) string {
	return fmt.Sprintf("Web.DeploymentConfiguration = {MinimumHealthyPercent: %d, MaximumPercent: %d}", minimum, maximum)
}

func TestRollouts(t *testing.T) {
	const (
		quiet   = "Web update 100>100"
		dips    = quiet + " rollout-dip"
		hotswap = "DeploymentConfiguration: {MinimumHealthyPercent: 0}"
	)
	half := leftOut.With(percentages(50, 200))
	tight := leftOut.With(percentages(100, 100))
	narrow := leftOut.With(percentages(100, 120))
	hidden := leftOut.With("/Parameters.P = {Type: Number, NoEcho: true, Default: 100}", "Web.DeploymentConfiguration.MinimumHealthyPercent = !Ref P")
	blueGreen := half.With("Web.DeploymentConfiguration.Strategy = BLUE_GREEN")
	hooked := blueGreen.With("Web.DeploymentConfiguration.LifecycleHooks = [{HookTargetArn: f, LifecycleStages: [PRE_SCALE_UP], HookDetails: {a: b}}]")
	runAll(t, map[string]scenario{
		"half may stop":          {before: half, after: half.With(newImage), want: dips, words: "down to 50 of 100"},
		"rounded up":             {before: half, live: 3, after: half.With(newImage), want: "Web update 3>3 rollout-dip", words: "down to 2 of 3"},
		"to all that there is":   {before: half, live: 1, after: half.With(newImage), want: "Web update 1>1"},
		"nothing rolls":          {before: half, after: half.With(newTag, "Web.PlacementStrategies = [{Type: random}]"), want: quiet},
		"a release is undone":    {before: half, outside: "TaskDefinition: pipeline:7", after: half.With(newTag), want: dips + " drift"},
		"blue and green":         {before: blueGreen, after: blueGreen.With(newImage), want: quiet},
		"with a hook's details":  {before: hooked, after: hooked.With(newImage), want: quiet},
		"a replacement":          {before: recommended.With(percentages(0, 100)), after: recommended.With(percentages(0, 100), newName, newImage), want: "Web replace 100>100"},
		"left at 0 by a hotswap": {before: leftOut, outside: hotswap, after: leftOut.With(newImage), want: dips + "!", words: "down to 0 of 100"},
		"and then stated":        {before: leftOut, outside: hotswap, after: leftOut.With(newImage, percentages(100, 200)), want: quiet},
		"hidden and unchanged":   {before: hidden, after: hidden.With(newImage), want: quiet},
		"hidden and given":       {before: hidden, after: hidden.With(newImage), parameters: map[string]string{"P": "50"}, changeSet: true, want: dips, words: "not known"},
		"no room":                {before: leftOut, after: tight.With(newImage), want: quiet + " will-fail"},
		"none when rounded down": {before: narrow, live: 4, after: narrow.With(newImage), want: "Web update 4>4 will-fail"},
		"room for one":           {before: narrow, live: 5, after: narrow.With(newImage), want: "Web update 5>5"},
		"nothing to stop":        {before: unscaled, then: stoppedByHand, after: unscaled.With(newImage, percentages(100, 120)), want: "Web update 0>4"},
		"no room, and no need":   {before: narrow.With(percentages(100, 200)), live: 4, after: narrow, want: "Web update 4>4"},
		"both at 100":            {before: leftOut, after: tight, want: quiet + " will-fail"},
	})
}

func TestPercentagesThatECSRefuses(t *testing.T) {
	const (
		quiet   = "Web update 100>100"
		refused = quiet + " will-fail rollout-dip"
	)
	stopsFirst := leftOut.With(percentages(50, 100))
	runAll(t, map[string]scenario{
		"rebalancing is on by default": {before: leftOut, after: stopsFirst, want: refused, words: "AvailabilityZoneRebalancing"},
		"it is turned off":             {before: leftOut, after: stopsFirst.With(noRebalancing), want: quiet + " rollout-dip"},
		"it was off":                   {before: leftOut.With(noRebalancing), after: stopsFirst, want: quiet + " rollout-dip"},
		"it is turned on":              {before: stopsFirst, after: stopsFirst.With("Web.AvailabilityZoneRebalancing = ENABLED"), want: quiet + " will-fail"},
		"with a little room":           {before: leftOut, after: leftOut.With(percentages(100, 101)), want: quiet},
		"a new service does not say":   {before: unscaled.With("Web ="), after: unscaled.With(percentages(0, 100)), want: "Web create ?>4"},
		"or asks for it":               {before: unscaled.With("Web ="), after: unscaled.With(percentages(0, 100), "Web.AvailabilityZoneRebalancing = ENABLED"), want: "Web create ?>4 will-fail"},
	})
}

func TestADaemonsRollout(t *testing.T) {
	const quiet = "Web update 10>10"
	daemon := onEC2.With("Scaling =", "Web.SchedulingStrategy = DAEMON")
	rolled := func(deployed testkit.Template, want, words string) scenario {
		return scenario{before: deployed, live: 10, after: deployed.With(newImage), want: want, words: words}
	}
	runAll(t, map[string]scenario{
		"stops all by default": rolled(daemon, quiet+" rollout-dip!", "MinimumHealthyPercent: 90 and MaximumPercent: 100"),
		"or half":              rolled(daemon.With(percentages(50, 100)), quiet+" rollout-dip", "down to 5 of 10"),
		"or one at a time":     rolled(daemon.With(percentages(90, 100)), quiet, ""),
		"or none":              rolled(daemon.With(percentages(95, 100)), quiet+" will-fail", "neither stop nor start"),
		"on its one instance":  {before: daemon, live: 1, after: daemon.With(newImage), want: "Web update 1>1"},
		"nothing rolls":        {before: daemon, live: 10, after: daemon.With(newTag), want: quiet},
		"it cannot start more": {before: daemon, live: 10, after: daemon.With(percentages(90, 200)), want: quiet + " will-fail", words: "above 100"},
		"nor be rebalanced":    {before: daemon, live: 10, after: daemon.With("Web.AvailabilityZoneRebalancing = ENABLED"), want: quiet + " will-fail"},
		"with no instances":    {before: daemon, then: stoppedByHand, after: daemon.With(newImage), want: "Web update 0>0 stopped", words: "first add one"},
	})
}

// The cluster has three instances.
func TestRolloutsThatNeedAFreeInstance(t *testing.T) {
	const (
		quiet = "Web update 3>3"
		stuck = quiet + " will-fail"
	)
	ported := recommended.With("Web.LaunchType = EC2", onHostPort)
	apart := recommended.With("Web.LaunchType = EC2", onePerHost)
	hosted := ported.Renamed(", HostPort: 8080", "").With("Task.NetworkMode = host")
	grouped := ported.With("Hosts = {Type: AWS::AutoScaling::AutoScalingGroup, Properties: {DesiredCapacity: 3}}")
	fixed := unscaled.With("Web.LaunchType = EC2", "Web.DesiredCount = 3", onHostPort)
	blueGreen := ported.With("Web.DeploymentConfiguration.Strategy = BLUE_GREEN")
	fourth := func(a *testkit.Account) { a.AddInstance("prod", nil) }
	neighbour := func(a *testkit.Account) {
		fourth(a)
		a.Try(sandbox.Deployment{Stack: "other", Template: fixed.With("Web.DesiredCount = 1")})
	}
	rolled := func(deployed testkit.Template, want string) scenario {
		return scenario{before: deployed, live: 3, after: deployed.With(newRevision), want: want}
	}
	runAll(t, map[string]scenario{
		"a host port":           {before: ported, live: 3, after: ported.With(newRevision), want: stuck, words: "host port 8080/tcp leaves no instance"},
		"the host's network":    rolled(hosted, stuck),
		"distinct instances":    rolled(apart, stuck),
		"a port that ECS picks": rolled(ported.Renamed("8080", "0"), quiet),
		"a network of its own":  rolled(ported.With("Task.NetworkMode = awsvpc"), quiet),
		"a capacity provider":   rolled(ported.With("Web.LaunchType =", "Web.CapacityProviderStrategy = [{CapacityProvider: hosts}]"), quiet),
		"one task may stop":     rolled(ported.With(percentages(50, 200)), quiet),
		"by a minimum that the template no longer states": {before: ported.With(percentages(50, 200)), live: 3, after: ported.With(newRevision), want: quiet + " rollout-dip!"},
		"all may":                   rolled(ported.With(percentages(0, 200)), quiet+" rollout-dip"),
		"a spare instance":          {before: ported, live: 3, then: fourth, after: ported.With(newRevision), want: quiet},
		"whose port is taken":       {before: ported, live: 3, then: neighbour, after: ported.With(newRevision), want: stuck},
		"that a constraint bars":    {before: ported, live: 3, then: fourth, after: ported.With(newRevision, "Web.PlacementConstraints = [{Type: memberOf, Expression: 'attribute:ecs.os-type exists'}]"), want: stuck},
		"the deploy may add one":    {before: grouped, live: 3, after: grouped.With(newRevision, "Hosts.DesiredCapacity = 4"), want: stuck + "?"},
		"or only edits their group": {before: grouped, live: 3, after: grouped.With(newRevision, "Hosts.Cooldown = 60"), want: stuck},
		"a port written as 8080.0":  {before: ported, live: 3, after: ported.Renamed("8080", "'8080.0'").With(newRevision), want: stuck, unmodelled: true},
		"blue beside green":         {before: blueGreen, live: 2, after: blueGreen.With(newRevision), want: "Web update 2>2 will-fail", words: "1 free for the 2", unmodelled: true},
		"with room for both":        {before: blueGreen.With("Scaling.MinCapacity = 1"), live: 1, after: blueGreen.With("Scaling.MinCapacity = 1", newRevision), want: "Web update 1>1"},
		"another port":              {before: ported, live: 3, after: ported.Renamed("8080", "8081"), want: quiet},
		"but distinct instances":    {before: ported.With(onePerHost), live: 3, after: ported.With(onePerHost).Renamed("8080", "8081"), want: stuck, words: "distinctInstance leaves"},
		"another protocol":          {before: ported, live: 3, after: ported.Renamed("8080", "8080, Protocol: udp"), want: quiet},
		"nothing rolls":             {before: ported, live: 3, after: ported.With(newTag), want: quiet},
		"a lower count makes room":  {before: fixed, live: 3, after: fixed.With(newRevision, "Web.DesiredCount = 2"), want: "Web update 3>2"},
		"a higher one has none":     {before: fixed, live: 3, after: fixed.With("Web.DesiredCount = 4"), want: "Web update 3>4 will-fail", words: "first add 1 instance"},
		"a replacement":             {before: ported, live: 2, after: ported.With(newName), want: "Web replace 2>2 will-fail", words: "1 free for the 2"},
		"that may share them":       {before: apart, live: 3, after: apart.With(newName), want: "Web replace 3>3"},
	})
}
