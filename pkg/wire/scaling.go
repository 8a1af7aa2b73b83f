package wire

import (
	"slices"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// scaling is what the targets of one service say.
type scaling struct {
	scaled           bool     // it has a target at all
	conditions       []string // autoscaling is on where one of these holds; always, if there is none
	minimum, maximum *tree.Node
	twins            []string // the other services that share a target
}

func (w *wirer) scalingOf(service *template.Resource) (s scaling) {
	s.scaled = w.targets[service.ID] != nil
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
	if w.leadsTo(serviceID, names...) {
		return nil
	}
	w.newNeeds[serviceID] = append(w.newNeeds[serviceID], names...)
	return withoutSecrets(bound)
}

// leadsTo reports whether any of names is the service, or depends on it.
func (w *wirer) leadsTo(serviceID string, names ...string) bool {
	seen := map[string]bool{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if queue[0] == serviceID {
			return true
		}
		if r := w.Resource(queue[0]); r != nil && !seen[r.ID] {
			seen[r.ID] = true
			queue = append(append(queue, r.Needs()...), w.newNeeds[r.ID]...)
		}
	}
	return false
}
