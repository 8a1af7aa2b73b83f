package forecast

import (
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/snapshot"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

func checkUnplaceable(r *row) []Finding {
	var findings []Finding
	for _, constraint := range constraints(r) {
		placement, err := r.stack.app.snap.Placements.Get(constraint)
		r.stack.fail(err)
		if !placement.Met && placement.Instances > 0 && !takesDefaultProviders(r, constraint.Cluster) {
			findings = append(findings, unplaceable.say("no active instance of cluster %s (it has %d) matches %q%s; change the constraint, or add instances that match",
				constraint.Cluster, placement.Instances, constraint.Expression, attributesFound(constraint, placement))...)
		}
	}
	return findings
}

// constraints returns what the service's tasks ask of the instances that a known cluster already has.
func constraints(r *row) []snapshot.Constraint {
	cluster := r.plannedCluster().Text()
	launchType := template.At(r.after, "LaunchType")
	strategy := template.At(r.after, "CapacityProviderStrategy")
	// A capacity provider can launch an instance that matches.
	hasProviders := strategy.Kind() == tree.Unknown || len(strategy.Items()) > 0
	if cluster == "" || hasProviders || launchType.Text() == "FARGATE" || !template.Known(launchType) {
		return nil
	}
	var definition *tree.Node
	if declared := taskDefinitionOf(r.stack.after, r.LogicalID); declared != nil {
		definition = r.stack.change(declared).after
	} else {
		definition = taskDefinition(r.stack, r.after.Get("TaskDefinition").Text())
	}
	var found []snapshot.Constraint
	for _, item := range slices.Concat(r.after.Get("PlacementConstraints").Items(), definition.Get("PlacementConstraints").Items()) {
		expression := item.Get("Expression").Text()
		// task:group is about where tasks run at the moment, which the deploy itself changes.
		if item.Get("Type").Text() == "memberOf" && template.Known(item) && !strings.Contains(expression, "task:group") {
			found = append(found, snapshot.Constraint{Cluster: cluster, Expression: expression})
		}
	}
	return found
}

// takesDefaultProviders reports whether a service with no launch type gets capacity providers from its cluster.
func takesDefaultProviders(r *row, cluster string) bool {
	if r.after.Get("LaunchType") != nil {
		return false
	}
	if r.live != nil && !r.replacement.Possible() {
		return len(r.live.Properties.Get("CapacityProviderStrategy").Items()) > 0
	}
	hasDefault, _ := r.stack.app.snap.DefaultProviders.Get(cluster) // the finding stands if this may not be read
	return hasDefault
}

var attributeName = regexp.MustCompile(`attribute:([\w./\\-]+)`)

// attributesFound says what the instances report for each attribute that a constraint names.
func attributesFound(constraint snapshot.Constraint, placement snapshot.Placement) string {
	var clauses []string
	for _, match := range attributeName.FindAllStringSubmatch(constraint.Expression, -1) {
		clause := "; none has " + match[1]
		if values := placement.Attributes[match[1]]; values != nil {
			clause = "; they report " + match[1] + " as " + strings.Join(slices.Sorted(slices.Values(values)), ", ")
		}
		if !slices.Contains(clauses, clause) {
			clauses = append(clauses, clause)
		}
	}
	return strings.Join(clauses, "")
}
