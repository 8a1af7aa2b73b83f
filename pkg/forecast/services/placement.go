package services

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
)

// Unmet is a placement constraint that none of a cluster's instances meets.
type Unmet struct {
	snapshot.Constraint
	snapshot.Placement
}

func (r *Service) unmetConstraints() []Unmet {
	var unmet []Unmet
	for _, constraint := range constraints(r) {
		placement, err := r.stack.App.Snapshot.Placements.Get(constraint)
		r.stack.Fail(err)
		if !placement.Met && placement.Instances > 0 && !takesDefaultProviders(r, constraint.Cluster) {
			unmet = append(unmet, Unmet{constraint, placement})
		}
	}
	return unmet
}

// constraints returns what the service's tasks ask of the instances that a known cluster already has.
func constraints(r *Service) []snapshot.Constraint {
	cluster := r.plannedCluster().Text()
	launchType := template.At(r.After, "LaunchType")
	strategy := template.At(r.After, "CapacityProviderStrategy")
	// A capacity provider can launch an instance that matches.
	hasProviders := strategy.Kind() == tree.Unknown || len(strategy.Items()) > 0
	if cluster == "" || hasProviders || launchType.Text() == "FARGATE" || !template.Known(launchType) {
		return nil
	}
	var definition *tree.Node
	if r.Planned.Task != nil {
		definition = r.Planned.Task.After
	} else {
		definition = taskDefinition(r.stack, r.After.Get("TaskDefinition").Text())
	}
	var found []snapshot.Constraint
	for _, item := range slices.Concat(r.After.Get("PlacementConstraints").Items(), definition.Get("PlacementConstraints").Items()) {
		expression := item.Get("Expression").Text()
		// task:group is about where tasks run at the moment, which the deploy itself changes.
		if item.Get("Type").Text() == "memberOf" && template.Known(item) && !strings.Contains(expression, "task:group") {
			found = append(found, snapshot.Constraint{Cluster: cluster, Expression: expression})
		}
	}
	return found
}

// takesDefaultProviders reports whether a service with no launch type gets capacity providers from its cluster.
func takesDefaultProviders(r *Service, cluster string) bool {
	if r.After.Get("LaunchType") != nil {
		return false
	}
	if r.Live.Service != nil && !r.Replacement.Possible() {
		return len(r.Live.Service.Properties.Get("CapacityProviderStrategy").Items()) > 0
	}
	hasDefault, _ := r.stack.App.Snapshot.DefaultProviders.Get(cluster) // the finding stands if this may not be read
	return hasDefault
}
