package plan_test

import (
	"testing"

	"github.com/headcount/headcount/test/testkit"
)

// This file covers whether a service's traffic still reaches it.

const (
	balanced     = "Web.LoadBalancers = [{ContainerPort: 80, TargetGroupArn: group}]"
	unbalanced   = "Web.LoadBalancers = []"
	registered   = "Web.ServiceRegistries = [{RegistryArn: registry}]"
	unregistered = "Web.ServiceRegistries = []"
	connected    = "Web.ServiceConnectConfiguration = {Enabled: true, Namespace: n, Services: [{PortName: http}]}"
)

func TestLostTraffic(t *testing.T) {
	const (
		quiet = "Web update 100>100"
		lost  = quiet + " traffic-lost"
	)
	public := recommended.With(balanced)
	private := recommended.With(registered)
	both := public.With(registered)
	hidden := public.With("/Parameters.Key = {Type: String, NoEcho: true, Default: a}", "/Conditions.On = !Equals [!Ref Key, a]",
		"Web.LoadBalancers = [!If [On, {TargetGroupArn: group}, !Ref AWS::NoValue]]")
	const byHand = "LoadBalancers: [{TargetGroupArn: group}]"
	runAll(t, map[string]scenario{
		"an empty list":           {before: public, after: public.With(unbalanced), want: lost, words: "last load balancer"},
		"the property goes":       {before: public, after: recommended, want: lost},
		"the registry goes":       {before: private, after: private.With(unregistered), want: lost, words: "last service discovery entry"},
		"both, in one finding":    {before: both, after: recommended, want: lost},
		"the registry stays":      {before: both, after: private, want: lost},
		"only a client is left":   {before: recommended.With(connected), after: recommended.With(connected, "Web.ServiceConnectConfiguration.Services ="), want: lost},
		"with a new logical id":   {before: public, after: recommended.Renamed("Web", "Site"), want: "Site create ?>100 traffic-lost; Web delete 100>0"},
		"one of two":              {before: public.Renamed("group}", "group}, {TargetGroupArn: other}"), after: public, want: quiet},
		"another target group":    {before: public, after: public.Renamed("group", "other"), want: quiet},
		"to Service Connect":      {before: private.With(connected), after: recommended.With(connected), want: quiet},
		"to VPC Lattice":          {before: public, after: public.With(unbalanced, "Web.VpcLatticeConfigurations = [{PortName: http}]"), want: quiet},
		"to the other kind":       {before: public, after: private, want: quiet},
		"it never had one":        {before: recommended, after: recommended.With(newImage), want: quiet},
		"one added by hand stays": {before: recommended, outside: byHand, after: recommended.With(newImage), want: quiet},
		"but not on a new one":    {before: recommended, outside: byHand, after: recommended.With(newName), want: "Web replace 100>100 traffic-lost", unmodelled: true},
		"hidden and unchanged":    {before: hidden, after: hidden.With(newImage), want: quiet},
		"hidden and given":        {before: hidden, after: hidden.With(newImage), parameters: map[string]string{"Key": "b"}, changeSet: true, want: lost, words: "may lose"},
	})
}

func TestAListenerThatNoLongerForwards(t *testing.T) {
	const (
		quiet = "Web none 100>100"
		lost  = quiet + " traffic-lost"
	)
	forwarded := recommended.With("Group/Type = AWS::ElasticLoadBalancingV2::TargetGroup", "Web.LoadBalancers = [{TargetGroupArn: !Ref Group}]",
		"Rule = {Type: AWS::ElasticLoadBalancingV2::ListenerRule, Properties: {Actions: [{TargetGroupArn: !Ref Group}]}}")
	const listener = "Https = {Type: AWS::ElasticLoadBalancingV2::Listener, Properties: {DefaultActions: [{ForwardConfig: {TargetGroups: [{TargetGroupArn: !Ref Group}]}}]}}"
	blueGreen := forwarded.With("Web.DeploymentConfiguration.Strategy = BLUE_GREEN")
	spare := forwarded.With("Next/Type = AWS::ElasticLoadBalancingV2::TargetGroup")
	const moved = "Web.LoadBalancers = [{TargetGroupArn: !Ref Next}]"
	alternating := spare.With("Web.DeploymentConfiguration.Strategy = BLUE_GREEN",
		"Web.LoadBalancers = [{TargetGroupArn: !Ref Group, AdvancedConfiguration: {AlternateTargetGroupArn: !Ref Next}}]")
	weighted := func(group, next string) string {
		return "Rule.Actions = [{ForwardConfig: {TargetGroups: [{TargetGroupArn: !Ref Group, Weight: " + group + "}, {TargetGroupArn: !Ref Next, Weight: " + next + "}]}}]"
	}
	edited := func(after testkit.Template, want string) scenario {
		return scenario{before: forwarded, after: after, want: want}
	}
	runAll(t, map[string]scenario{
		"the rule goes":            edited(forwarded.With("Rule ="), lost),
		"it answers by itself":     edited(forwarded.With("Rule.Actions = [{Type: fixed-response}]"), lost),
		"its weight is 0":          edited(spare.With(weighted("0", "100")), lost),
		"or only lower":            edited(spare.With(weighted("1", "99")), quiet),
		"it moves by itself":       edited(spare.With(moved), "Web update 100>100 traffic-lost"),
		"or with its rule":         edited(spare.With(moved, weighted("0", "1")), "Web update 100>100"),
		"or to another's group":    edited(forwarded.With("Rule =", balanced), "Web update 100>100"),
		"a new group has no rule":  edited(forwarded.With("Group.Name = next", "Rule ="), "Web update 100>100 traffic-lost"),
		"its alternate takes over": {before: alternating, after: alternating.With(weighted("0", "1")), want: quiet},
		"neither of the two does":  {before: alternating, after: alternating.With("Rule ="), want: lost},
		"a listener takes over":    edited(forwarded.With("Rule =", listener), quiet),
		"it has a new priority":    edited(forwarded.With("Rule.Priority = 2"), quiet),
		"the group is replaced":    edited(forwarded.With("Group.Name = next"), "Web update 100>100"),
		"blue gives way to green":  {before: blueGreen, after: blueGreen.With("Rule.Actions = [{TargetGroupArn: green}]"), want: quiet},
		"it is another stack's":    {before: forwarded.With("Rule ="), after: forwarded.With("Rule =", queue), want: quiet},
		"it stays, out of a stack": {before: forwarded.With("Rule/DeletionPolicy = Retain"), after: forwarded.With("Rule ="), want: quiet},
	})
}
