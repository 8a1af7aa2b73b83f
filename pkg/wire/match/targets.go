// Package match finds in a template the scalable target and the Headcount resource that belong to a service.
package match

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// Target is a scalable target of an ECS service.
type Target struct {
	*template.Resource
	// Services are the logical ids that it points at in any branch, sorted. Several are twins,
	// which take turns, unless Ambiguous is set. It is empty for a service of another stack.
	Services []string
	// Ambiguous says that it may scale any of the services, and nothing shows which one.
	Ambiguous bool

	fit fit // the weakest of its branches
}

// fit is how well a ResourceId fits a service. The services that fit best are the target's.
type fit int

const (
	unfit     fit = iota
	possible      // it has a ServiceName, which may turn out to be the one
	mentioned     // the ResourceId refers to it, though not for the name
	named         // the name is written as its ServiceName is
	referred      // the name is a reference to it
	placed        // both the name and the cluster are written as its own are
	certain       // referred and placed
)

// candidate is a service, with each spelling of its name and of its cluster's.
type candidate struct {
	*template.Resource
	names, clusters []*tree.Node
}

// Targets matches a template's scalable targets with its services, for any values of its parameters.
func Targets(t *template.Template) []Target { return targetsAmong(t, t.Resources) }

// targetsAmong matches some of a template's resources, whose properties may have been simplified.
func targetsAmong(t *template.Template, resources []*template.Resource) []Target {
	var candidates []candidate
	for _, r := range resources {
		if r.Type == template.ServiceType {
			candidates = append(candidates, newCandidate(r))
		}
	}
	var targets []Target
	for _, r := range resources {
		if r.Type == template.TargetType && ecsconfig.ScalesService(r.Properties) {
			targets = append(targets, newTarget(t, r, candidates))
		}
	}
	return withoutWrongGuesses(targets)
}

func newCandidate(service *template.Resource) candidate {
	c := candidate{Resource: service}
	c.names = slices.DeleteFunc(spellings(service.Properties.Get("ServiceName")), isEmpty)
	for _, nameOrARN := range spellings(service.Properties.Get("Cluster")) {
		_, name := lastTwo(nameOrARN)
		if isEmpty(name) {
			name = tree.String(ecsconfig.DefaultCluster)
		}
		c.clusters = append(c.clusters, name)
	}
	return c
}

func isEmpty(text *tree.Node) bool { return template.Known(text) && text.Text() == "" }

func newTarget(t *template.Template, r *template.Resource, candidates []candidate) Target {
	target := Target{Resource: t.Resource(r.ID), fit: certain}
	var possibles []string
	for _, id := range spellings(r.Properties.Get("ResourceId")) {
		services, fit := bestFits(id, candidates)
		if fit <= possible {
			possibles = append(possibles, services...)
			continue
		}
		isByName := fit == named || fit == placed
		target.Ambiguous = target.Ambiguous || (isByName && !takeTurns(t, services))
		target.Services = append(target.Services, services...)
		target.fit = min(target.fit, fit)
	}
	if target.Services == nil {
		target.Services = possibles
		target.Ambiguous = possibles != nil
		target.fit = possible
	}
	slices.Sort(target.Services)
	target.Services = slices.Compact(target.Services)
	return target
}

// bestFits reads one spelling of service/<cluster>/<name>.
func bestFits(id *tree.Node, candidates []candidate) (services []string, best fit) {
	cluster, name := lastTwo(id)
	// A service's name may be borrowed, for its namesake in another cluster.
	names := []*tree.Node{name}
	for _, c := range candidates {
		if refersTo(name, c.ID) {
			names = append(names, c.names...)
		}
	}
	byFit := map[fit][]string{}
	for _, c := range candidates {
		isReferred := refersTo(name, c.ID)
		hasName := slices.ContainsFunc(names, func(n *tree.Node) bool { return includes(c.names, n) })
		var own fit
		switch {
		case isReferred && includes(c.clusters, cluster):
			own = certain
		case hasName && includes(c.clusters, cluster):
			own = placed
		case isReferred:
			own = referred
		case hasName && mayInclude(c.clusters, cluster):
			own = named
		case refersTo(id, c.ID):
			own = mentioned
		case mayInclude(c.names, name) && mayInclude(c.clusters, cluster):
			own = possible
		default:
			continue
		}
		byFit[own] = append(byFit[own], c.ID)
		best = max(best, own)
	}
	return byFit[best], best
}

// takeTurns reports whether no two of these services, which have one name, run at once.
func takeTurns(t *template.Template, ids []string) bool {
	for i, id := range ids {
		for _, otherID := range ids[:i] {
			a, b := t.Resource(id), t.Resource(otherID)
			// ECS allows a name once in a cluster, so there any two conditions must exclude each other.
			oneCluster := tree.Equal(a.Properties.Get("Cluster"), b.Properties.Get("Cluster"))
			twoConditions := a.Condition != "" && b.Condition != "" && a.Condition != b.Condition
			mustAlternate := oneCluster && twoConditions
			if !mustAlternate && CanBe(t, []string{a.Condition, b.Condition}, nil) {
				return false
			}
		}
	}
	return true
}

// withoutWrongGuesses goes by the rule that a service has one target at a time. If it always
// has one, then another that only may be its own is for a namesake.
func withoutWrongGuesses(targets []Target) []Target {
	taken := map[string]bool{}
	for _, target := range targets {
		if target.fit >= referred && target.Condition == "" && len(target.Services) == 1 {
			taken[target.Services[0]] = true
		}
	}
	for i, target := range targets {
		if target.fit < referred {
			targets[i].Services = slices.DeleteFunc(target.Services, func(id string) bool { return taken[id] })
		}
	}
	return targets
}
