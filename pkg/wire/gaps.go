package wire

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/wire/match"
)

// This file warns of what may leave a service unprotected though wiring has nothing to change.

// warnOfStrayTargets names each target that matches no service. It keeps quiet where the user
// has already settled what becomes of every service in the template.
func (w *wirer) warnOfStrayTargets() {
	services := w.OfType(template.ServiceType)
	allAreSettled := len(services) > 0 && !slices.ContainsFunc(services, w.isUnsettled)
	isOptedOut := w.defaults.Get("Wiring").Text() == noWiring
	if allAreSettled || isOptedOut {
		return
	}
	for _, target := range w.allTargets {
		if len(target.Services) == 0 {
			w.warn(target.ID, "not checked: its ResourceId matches no service in this template; give the service that it scales Metadata.Headcount")
		}
	}
}

func (w *wirer) isUnsettled(service *template.Resource) bool {
	hasSettings := service.Node.Get("Metadata", "Headcount") != nil || service.Properties.Get(initialCount) != nil
	isWired := w.targets[service.ID] != nil || w.customResources[service.ID] != nil
	return !hasSettings && !isWired && !slices.Contains(w.Services, service.ID)
}

// warnOfStraySettings names settings that are never read, since they are on a resource that is no service.
func (w *wirer) warnOfStraySettings() {
	for _, r := range w.Resources {
		isOther := r.Type != template.ServiceType && r.Type != ""
		if isOther && r.Node.Get("Metadata", "Headcount") != nil {
			w.warn(r.ID, "its Metadata.Headcount does nothing; put it on the "+template.ServiceType)
		}
	}
}

// warnOfFixedBranch speaks up for a count that is wired in one branch of Fn::If, and fixed in
// another where autoscaling can be on.
func (w *wirer) warnOfFixedBranch(j *job, desired *tree.Node, customID string) {
	if !j.scaled {
		return
	}
	conditions := j.conditions
	if conditions == nil {
		conditions = []string{""} // always true
	}
	for _, condition := range conditions {
		fixed := w.fixedBranch(desired, customID, []string{j.Condition, condition}, nil)
		if fixed != nil {
			j.warn("in one branch its DesiredCount is still " + show(fixed) + " while it is autoscaled, so a deploy can reset the count; take that branch out")
			return
		}
	}
}

// fixedBranch returns a count that does not come from the attribute, and that can apply while
// the conditions in on hold and those in off do not. A count of 0 parks the service on purpose.
func (w *wirer) fixedBranch(count *tree.Node, customID string, on, off []string) *tree.Node {
	if f := forkOf(count); f != nil {
		if fixed := w.fixedBranch(f.yes, customID, append(slices.Clip(on), f.condition), off); fixed != nil {
			return fixed
		}
		return w.fixedBranch(f.no, customID, on, append(slices.Clip(off), f.condition))
	}
	isFixed := count != nil && !isZero(count) && !refersTo(count, customID)
	if isFixed && match.CanBe(w.Template, on, off) {
		return count
	}
	return nil
}
