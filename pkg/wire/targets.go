package wire

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// target is a scalable target, and the services that it points at in any branch.
type target struct {
	*template.Resource
	services []string
}

// findTargets returns the scalable targets of each service.
func findTargets(t *template.Template) map[string][]target {
	byName := map[string][]*template.Resource{}
	for _, service := range t.OfType(template.ServiceType) {
		for _, name := range spellings(service.Properties.Get("ServiceName")) {
			byName[name] = append(byName[name], service)
		}
	}
	delete(byName, "")
	targets := map[string][]target{}
	for _, r := range t.OfType(template.TargetType) {
		if !scalesService(r.Properties) {
			continue
		}
		id := r.Properties.Get("ResourceId")
		services := slices.DeleteFunc(template.References(id), func(name string) bool {
			return t.Resource(name) == nil || t.Resource(name).Type != template.ServiceType
		})
		for _, spelling := range spellings(id) {
			services = append(services, servicesNamed(spelling, byName)...)
		}
		slices.Sort(services)
		services = slices.Compact(services)
		for _, service := range services {
			targets[service] = append(targets[service], target{r, services})
		}
	}
	return targets
}

func scalesService(properties *tree.Node) bool {
	namespace := properties.Get("ServiceNamespace")
	return namespace.Kind() != tree.Scalar || namespace.Text() == "ecs"
}

// servicesNamed returns the services that a ResourceId ends in. The cluster settles a tie.
func servicesNamed(resourceID string, byName map[string][]*template.Resource) []string {
	name := resourceID[strings.LastIndexByte(resourceID, '/')+1:]
	var all, inCluster []string
	for _, service := range byName[name] {
		all = append(all, service.ID)
		if slices.ContainsFunc(spellings(service.Properties.Get("Cluster")), func(cluster string) bool { return resourceID == "service/"+cluster+"/"+name }) {
			inCluster = append(inCluster, service.ID)
		}
	}
	if inCluster != nil {
		return inCluster
	}
	return all
}

// spellings returns the text of an expression for each way that its conditions can fall,
// the same whether Fn::Sub or Fn::Join builds it.
func spellings(n *tree.Node) []string {
	const mostConditions = 6
	var conditions []string
	n.Contains(func(inner *tree.Node) bool {
		if function, arguments := inner.Call(); function == "Fn::If" && !slices.Contains(conditions, arguments.Item(0).Text()) {
			conditions = append(conditions, arguments.Item(0).Text())
		}
		return len(conditions) == mostConditions
	})
	all := make([]string, 1<<len(conditions))
	for bits := range all {
		all[bits] = spell(n, func(condition string) bool {
			i := slices.Index(conditions, condition)
			return i < 0 || bits>>i&1 == 1
		})
	}
	return all
}

func spell(n *tree.Node, holds func(condition string) bool) string {
	const longest = 1 << 12 // beyond any ResourceId; nested variables could grow without bound
	part := func(inner *tree.Node) string {
		text := spell(inner, holds)
		return text[max(len(text)-longest, 0):]
	}
	switch function, argument := n.Call(); {
	case function == "" || tree.Equal(n, noValue):
		return n.Text()
	case function == "Fn::Sub":
		return template.Substitute(argument, part)
	case function == "Fn::Join" && argument.Item(1).Kind() == tree.List:
		var parts []string
		for _, item := range argument.Item(1).Items() {
			parts = append(parts, part(item))
		}
		return strings.Join(parts, argument.Item(0).Text())
	case function == "Fn::If" && holds(argument.Item(0).Text()):
		return part(argument.Item(1))
	case function == "Fn::If":
		return part(argument.Item(2))
	}
	// Any other expression is a token with no slash in it.
	if name, attribute := template.Referent(n); name != "" {
		return "${" + name + "." + attribute + "}"
	}
	return "${" + hex.EncodeToString(n.JSON()) + "}"
}

// scaling is what the targets of one service say.
type scaling struct {
	conditions       []string // autoscaling is on where one of these holds; always, if there is none
	minimum, maximum *tree.Node
	twins            []string // the other services that share a target
}

func (w *wirer) scalingOf(service *template.Resource) (s scaling) {
	var conditional []target
	var always *target
	for _, t := range w.targets[service.ID] {
		s.twins = append(s.twins, slices.DeleteFunc(slices.Clone(t.services), func(id string) bool { return id == service.ID })...)
		if t.Condition == "" || t.Condition == service.Condition {
			always = &t
		} else if !slices.Contains(s.conditions, t.Condition) {
			conditional, s.conditions = append(conditional, t), append(s.conditions, t.Condition)
		}
	}
	bound := func(key string) (n *tree.Node) {
		if always != nil {
			n = w.copyBound(always.Properties.Get(key), service.ID)
		}
		for _, t := range slices.Backward(conditional) {
			n = choose(t.Condition, w.copyBound(assuming(t.Properties.Get(key), true, t.Condition), service.ID), n)
		}
		return n
	}
	if s.minimum, s.maximum = bound("MinCapacity"), bound("MaxCapacity"); always != nil {
		s.conditions = nil
	}
	return s
}

// copyBound drops a bound that depends on the service, since the service will depend on the copy.
func (w *wirer) copyBound(bound *tree.Node, serviceID string) *tree.Node {
	names := template.References(bound)
	seen := map[string]bool{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if queue[0] == serviceID {
			return nil
		}
		if r := w.Resource(queue[0]); r != nil && !seen[r.ID] {
			seen[r.ID] = true
			queue = append(append(queue, r.Needs()...), w.newNeeds[r.ID]...)
		}
	}
	w.newNeeds[serviceID] = append(w.newNeeds[serviceID], names...)
	return withoutSecrets(bound)
}
