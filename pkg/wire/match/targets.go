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
	// Ambiguous says that two services can run at once, and nothing shows which one it scales.
	Ambiguous bool

	guessed bool // matched by name, in a cluster that only may be the service's
}

// Targets matches a template's scalable targets with its services, by cluster and by name,
// for any values of its parameters.
func Targets(t *template.Template) []Target {
	return newMatcher(t, nil).targets()
}

// Namesakes reports whether two services have one ServiceName, and can run at the same time.
func Namesakes(t *template.Template, a, b *template.Resource) bool {
	s := speller{template: t, unknowns: map[string]*tree.Node{}}
	name := s.nameOf(a, nil)
	return len(name) > 0 && slices.Equal(name, s.nameOf(b, nil)) && !exclusive(t, a, b)
}

type matcher struct {
	speller
	names []serviceName
}

// serviceName is one spelling of a service's ServiceName.
type serviceName struct {
	service *template.Resource
	name    spelling
}

func newMatcher(t *template.Template, scope *template.Scope) *matcher {
	m := &matcher{speller: speller{template: t, scope: scope, unknowns: map[string]*tree.Node{}}}
	for _, service := range m.existing(template.ServiceType) {
		for _, c := range m.choices(service.Properties.Get("ServiceName")) {
			name := m.nameOf(service, c)
			if len(name) > 0 {
				m.names = append(m.names, serviceName{service, name})
			}
		}
	}
	return m
}

// byName returns the services that have a name in any branch.
func (m *matcher) byName(name spelling) []*template.Resource {
	var services []*template.Resource
	for _, candidate := range m.names {
		if slices.Equal(candidate.name, name) {
			services = append(services, candidate.service)
		}
	}
	return slices.Compact(services)
}

func (m *matcher) existing(resourceType string) []*template.Resource {
	isOff := func(r *template.Resource) bool { return m.scope != nil && !mayExist(m.scope, r) }
	return slices.DeleteFunc(m.template.OfType(resourceType), isOff)
}

func (m *matcher) targets() []Target {
	var targets []Target
	for _, r := range m.existing(template.TargetType) {
		if ecsconfig.ScalesService(r.Properties) {
			targets = append(targets, m.match(r))
		}
	}
	return withoutWrongGuesses(targets)
}

// withoutWrongGuesses goes by the rule that a service has one target at a time. If it always
// has one, then another that only may be its own is for a namesake in another stack.
func withoutWrongGuesses(targets []Target) []Target {
	taken := map[string]bool{}
	for _, target := range targets {
		if !target.guessed && target.Condition == "" && len(target.Services) == 1 {
			taken[target.Services[0]] = true
		}
	}
	for i, target := range targets {
		if target.guessed && !target.Ambiguous {
			targets[i].Services = slices.DeleteFunc(target.Services, func(id string) bool { return taken[id] })
		}
	}
	return targets
}

func (m *matcher) match(r *template.Resource) Target {
	target := Target{Resource: r}
	id := r.Properties.Get("ResourceId")
	for _, c := range m.choices(m.involved(id)...) {
		services := m.referredTo(id, c)
		if services == nil {
			var fit likeness
			services, fit = m.named(id, c)
			target.guessed = target.guessed || fit == possible
			target.Ambiguous = target.Ambiguous || !m.takeTurns(services, c)
		}
		for _, service := range services {
			target.Services = append(target.Services, service.ID)
		}
	}
	slices.Sort(target.Services)
	target.Services = slices.Compact(target.Services)
	return target
}

// involved returns a ResourceId, and the name and cluster of each service that it may name.
func (m *matcher) involved(id *tree.Node) []*tree.Node {
	expressions := []*tree.Node{id}
	for _, c := range m.choices(id) {
		for _, service := range m.byName(m.spell(id, c).lastPart()) {
			expressions = append(expressions, service.Properties.Get("ServiceName"), service.Properties.Get("Cluster"))
		}
	}
	return expressions
}

// referredTo returns the services that a ResourceId takes its name from by Ref or Fn::GetAtt.
func (m *matcher) referredTo(id *tree.Node, c choice) []*template.Resource {
	name := m.spell(id, c).lastPart()
	services := m.servicesIn(name.unknowns())
	if services == nil && m.byName(name) == nil {
		return m.servicesIn(m.choose(id, c))
	}
	if len(services) != 1 || m.fit(id, services[0], c) == same {
		return services
	}
	// The name may only be borrowed, for a namesake in the target's cluster.
	lender := services[0]
	for _, namesake := range slices.Concat(m.byName(name), m.byName(m.nameOf(lender, c))) {
		if m.fit(id, namesake, c) == same && !exclusive(m.template, lender, namesake) {
			return []*template.Resource{namesake}
		}
	}
	return services
}

// named returns the services that have the name in a ResourceId, and fit its cluster best.
func (m *matcher) named(id *tree.Node, c choice) ([]*template.Resource, likeness) {
	name := m.spell(id, c).lastPart()
	byFit := map[likeness][]*template.Resource{}
	for _, service := range m.byName(name) {
		if slices.Equal(m.nameOf(service, c), name) {
			fit := m.fit(id, service, c)
			byFit[fit] = append(byFit[fit], service)
		}
	}
	if byFit[same] != nil {
		return byFit[same], same
	}
	return byFit[possible], possible
}

// fit compares the cluster in a ResourceId with a service's.
func (m *matcher) fit(id *tree.Node, service *template.Resource, c choice) likeness {
	beforeName, _ := m.spell(id, c).cutLast()
	if !slices.Contains(beforeName, slash) {
		return possible // the cluster is hidden in a value that holds a slash
	}
	return m.compareClusters(beforeName.lastPart(), m.clusterOf(service, c))
}

// takeTurns reports whether no two of these services, which have one name, run at once.
func (m *matcher) takeTurns(services []*template.Resource, c choice) bool {
	for i, a := range services {
		for _, b := range services[:i] {
			// ECS allows a name once in a cluster, so there any two conditions must exclude each other.
			oneCluster := slices.Equal(m.clusterOf(a, c), m.clusterOf(b, c))
			twoConditions := a.Condition != "" && b.Condition != "" && a.Condition != b.Condition
			mustAlternate := oneCluster && twoConditions
			if !mustAlternate && !exclusive(m.template, a, b) {
				return false
			}
		}
	}
	return true
}

func (s *speller) nameOf(service *template.Resource, c choice) spelling {
	return s.spell(service.Properties.Get("ServiceName"), c)
}

func (s *speller) clusterOf(service *template.Resource, c choice) spelling {
	cluster := s.spell(service.Properties.Get("Cluster"), c)
	if len(cluster) == 0 {
		return plain(ecsconfig.DefaultCluster)
	}
	return cluster.lastPart()
}
