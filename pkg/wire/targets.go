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
	part := func(inner *tree.Node) string { return spell(inner, holds) }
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
