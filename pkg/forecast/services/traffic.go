package services

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file works out how traffic reaches a running service, on each side of the deploy.

// Route is one of a service's properties, as a way in which traffic reaches it.
type Route struct {
	Property      string
	Kind          string // another route of the same kind can take its place
	Before, After bool   // whether it brings traffic, or may
	Doubt         string // why it may not after all
	Forwarder     string // the listener or rule that no longer forwards to its target group
}

var routes = []Route{
	{Property: "LoadBalancers", Kind: "load balancer"},
	{Property: "VpcLatticeConfigurations", Kind: "load balancer"},
	{Property: "ServiceRegistries", Kind: "service discovery entry"},
	{Property: "ServiceConnectConfiguration", Kind: "service discovery entry"},
}

func (f *Forecast) routesOf(r *Service) []Route {
	old := r.Takeover.Outgoing
	if old == nil {
		return nil
	}
	all := slices.Clone(routes)
	for i := range all {
		route := &all[i]
		live := old.Live.Service.Properties.Get(route.Property)
		planned := template.At(r.After, route.Property)
		edit := r.Properties[route.Property].Or(template.Compare(template.At(old.Before, route.Property), planned))
		isSent := r.Replacement.Possible() || edit.Possible() || (planned != nil && r.Update.Possible())
		if !isSent {
			planned = live
		}
		entries := entriesOf(planned)
		route.Before = len(entriesOf(live)) > 0
		route.After = len(entries) > 0
		if edit.Possible() && !slices.ContainsFunc(entries, isCertainEntry) {
			route.Doubt = template.Why(planned)
		}
		// Any other release moves the traffic between two target groups, so both must be known.
		areGroupsKnown := r.MayRoll() || len(groupsOf(entries...)) > len(entries)
		if route.Property == "LoadBalancers" && route.Before && areGroupsKnown {
			f.followListeners(route, entriesOf(live), entries)
		}
	}
	return all
}

// entriesOf returns the items of a route's property. One that is not known stands for any.
func entriesOf(value *tree.Node) []*tree.Node {
	isEnabled := value.Get("Enabled")
	if isTrue(isEnabled) {
		return itemsOf(value.Get("Services"))
	}
	return itemsOf(cmp.Or(isEnabled, value))
}

func isCertainEntry(entry *tree.Node) bool { return entry.Kind() == tree.Map }

// followListeners ends a route if each of its target groups loses the last listener or rule that forwards to it.
func (f *Forecast) followListeners(route *Route, live, entries []*tree.Node) {
	listeners := f.partsOf("AWS::ElasticLoadBalancingV2::Listener").with(f.partsOf("AWS::ElasticLoadBalancingV2::ListenerRule"))
	var lost, doubt string
	for _, entry := range entries {
		had, _ := forwarderTo(groupsOf(entry), listeners.before)
		has, why := forwarderTo(groupsOf(entry), listeners.after)
		if had == "" && f.movesToOwnGroup(entry, live) {
			had, _ = forwarderTo(groupsOf(live...), listeners.before)
		}
		if had == "" || (has != "" && why == "") {
			return
		}
		lost = had
		doubt = cmp.Or(doubt, why)
	}
	route.Forwarder = lost
	route.Doubt = cmp.Or(doubt, route.Doubt)
	route.After = doubt != ""
}

// movesToOwnGroup reports whether an entry's target group is new to the service, and is declared by the application.
func (f *Forecast) movesToOwnGroup(entry *tree.Node, live []*tree.Node) bool {
	group := entry.Get("TargetGroupArn")
	isIt := func(p part) bool { return p.isNamedBy(group) }
	return !isAmong(group, groupsOf(live...)) && slices.ContainsFunc(f.partsOf("AWS::ElasticLoadBalancingV2::TargetGroup").after, isIt)
}

func groupsOf(entries ...*tree.Node) []*tree.Node {
	var groups []*tree.Node
	for _, entry := range entries {
		groups = append(groups, entry.Get("TargetGroupArn"), entry.Get("AdvancedConfiguration", "AlternateTargetGroupArn"))
	}
	return slices.DeleteFunc(groups, func(group *tree.Node) bool { return group == nil })
}

func isAmong(value *tree.Node, values []*tree.Node) bool {
	return slices.ContainsFunc(values, func(other *tree.Node) bool { return tree.Equal(value, other) })
}

func forwarderTo(groups []*tree.Node, listeners []part) (path, doubt string) {
	for _, listener := range listeners {
		forwards, why := listener.refersTo(func(value *tree.Node) bool { return isAmong(value, groups) }, "Actions", "DefaultActions")
		if forwards && why == "" {
			return listener.path, ""
		}
		if forwards {
			path = listener.path
			doubt = why
		}
	}
	return path, doubt
}
