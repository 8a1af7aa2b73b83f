package wire

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/wire/match"
)

// scaling is what the targets of one service say.
type scaling struct {
	scaled     bool     // a target is known to be its own
	conditions []string // autoscaling is on where one of these holds; always, if there is none
	minimum    *tree.Node
	maximum    *tree.Node
	twins      []string // the other services that share a target
	doubtful   string   // a target that may be its own, at any time; its range is not copied
}

func targetsByService(targets []match.Target) map[string][]match.Target {
	byService := map[string][]match.Target{}
	for _, target := range targets {
		for _, id := range target.Services {
			byService[id] = append(byService[id], target)
		}
	}
	return byService
}

func (w *wirer) scalingOf(service *template.Resource) scaling {
	var s scaling
	var always *template.Resource
	var conditional []*template.Resource
	for _, target := range w.targets[service.ID] {
		if target.Ambiguous {
			s.doubtful = target.ID
			continue
		}
		s.scaled = true
		for _, id := range target.Services {
			if id != service.ID {
				s.twins = append(s.twins, id)
			}
		}
		if target.Condition == "" || target.Condition == service.Condition {
			always = target.Resource
		} else if !slices.Contains(s.conditions, target.Condition) {
			conditional = append(conditional, target.Resource)
			s.conditions = append(s.conditions, target.Condition)
		}
	}
	if always != nil {
		s.doubtful = ""
	}
	if always != nil || s.doubtful != "" {
		s.conditions = nil
	}
	s.minimum = w.bound(service, "MinCapacity", always, conditional)
	s.maximum = w.bound(service, "MaxCapacity", always, conditional)
	return s
}

// bound returns one end of the range: that of the first conditional target that is on, or else
// that of the target that always is.
func (w *wirer) bound(service *template.Resource, key string, always *template.Resource, conditional []*template.Resource) *tree.Node {
	var bound *tree.Node
	if always != nil {
		bound = w.copyBound(service, always.Properties.Get(key))
	}
	for _, target := range slices.Backward(conditional) {
		own := whenOn(target.Properties.Get(key), target.Condition)
		bound = choose(target.Condition, w.copyBound(service, own), bound)
	}
	return bound
}

// copyBound drops a bound that depends on the service, since the service will depend on the copy.
func (w *wirer) copyBound(service *template.Resource, bound *tree.Node) *tree.Node {
	names := template.References(bound)
	if w.needs.leadsTo(service.ID, names...) {
		return nil
	}
	w.needs.add(service.ID, names...)
	return withoutSecrets(bound)
}
