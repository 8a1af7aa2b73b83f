package forecast

import (
	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/observe"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// This file foresees what a Custom::DesiredCountHandoff does.

// handOff returns the count at which a handoff leaves a service that it finds at current.
func (h *helper) handOff(r *row, current *tree.Node, arrival observe.Arrival) *tree.Node {
	found := number(current)
	if h.failure != "" {
		return h.failedCount()
	}
	if found == nil {
		return current
	}
	address := live.Address{Cluster: r.plannedCluster().Text(), Name: r.LogicalID}
	subject := &live.Service{Address: address, Desired: *found, Properties: r.after}
	seen, err := h.observer().Handoff(h.request, subject, arrival)
	if err != nil {
		return h.refuse(err)
	}
	action := count.Update
	if arrival.New {
		action = count.Replace
	}
	if doubt := h.doubtAboutCount(action); doubt != nil {
		return doubt
	}
	raised := count.Handoff(h.request.Settings.Settings, seen.Facts, *found).Count
	if raised == *found || !h.provider().ReadOnly {
		return tree.Int(raised)
	}
	refusal := observe.ReadOnlyError(r.LogicalID, raised)
	if bounds := r.rangeAfter(); bounds != nil && raised <= bounds.Min {
		h.race = refusal.Error()
		return tree.Int(raised)
	}
	return h.refuse(refusal)
}

// arrival is how a handoff sees its service come, where that is made or replaced.
func (h *helper) arrival(r *row) observe.Arrival {
	if h.request.IsUpdate {
		return observe.Arrival{New: true, Outgoing: h.request.Old.ServiceARN}
	}
	return observe.Arrival{New: true, Outgoing: r.ARN}
}

// foreignService returns the failure of a handoff that is pointed at a service outside its stack, or "".
func (h *helper) foreignService() string {
	arn := h.request.Settings.ServiceARN
	if h.Type != wiring.HandoffType || arn == plannedARN || arn == h.request.Old.ServiceARN {
		return ""
	}
	for _, resource := range h.stack.deployed.Resources {
		if resource.Type == template.ServiceType && resource.PhysicalID == arn {
			return ""
		}
	}
	return observe.ForeignServiceError(arn).Error()
}
