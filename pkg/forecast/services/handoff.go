package services

import (
	"cmp"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/schema"
)

// This file foresees what a Custom::DesiredCountHandoff does.

// handOff returns the count at which a handoff leaves a service that it finds at current.
func (h *CustomResource) handOff(r *Service, current *tree.Node, isNew bool) *tree.Node {
	found := Number(current)
	if h.Failure != "" {
		return h.failedCount()
	}
	if found == nil {
		return current
	}
	address := awsclient.Address{Cluster: r.plannedCluster().Text(), Name: r.LogicalID}
	if !isNew && r.Live != nil {
		address = r.Live.Address
	}
	subject := snapshot.Subject{
		LogicalID: r.LogicalID,
		ARN:       r.ARN,
		IsNew:     isNew,
		Service:   &awsclient.Service{Address: address, Desired: *found, Properties: r.After},
	}
	action := count.Update
	if isNew {
		subject.ARN = plannedARN
		action = count.Replace
	}
	request := h.Request
	request.Settings.ServiceARN = subject.ARN
	seen, err := h.observer(r.LogicalID).Handoff(request, subject)
	if err != nil {
		return h.refuse(err)
	}
	h.predecessor = cmp.Or(seen.Predecessor, h.predecessor)
	h.foundBy = cmp.Or(seen.Facts.FoundBy, h.foundBy)
	h.passedOver = cmp.Or(seen.PassedOver, h.passedOver)
	if doubt := h.doubtAboutCount(action); doubt != nil {
		return doubt
	}
	step := count.Handoff(request.Settings.Settings, seen.Facts)
	if step.Refusal == nil {
		return tree.Int(step.Count)
	}
	if bounds := r.RangeAfter; bounds != nil && step.Count <= bounds.Min {
		h.Race = step.Refusal.Error()
		return tree.Int(step.Count)
	}
	return h.refuse(step.Refusal)
}

// observeStray finds the failure of a handoff whose ServiceArn is known, and is no Ref of a planned service.
func (h *CustomResource) observeStray() {
	if h.Type != schema.HandoffType || !h.MayRun() || h.Request.Settings.ServiceARN == plannedARN {
		return
	}
	if _, err := h.observer("").Handoff(h.Request, snapshot.Subject{}); err != nil {
		h.refuse(err)
	}
}
