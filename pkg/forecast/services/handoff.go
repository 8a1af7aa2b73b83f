package services

import (
	"cmp"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/schema"
)

// This file foresees what a Custom::DesiredCountHandoff does.

// handOff returns the count at which a handoff leaves a service that it finds at current.
func (c *CustomResource) handOff(r *Service, current *tree.Node, isNew bool) *tree.Node {
	found := template.Number(current)
	if c.Failure != "" {
		return c.failedCount()
	}
	if found == nil {
		return current
	}
	address := awsclient.Address{Cluster: r.plannedCluster().Text(), Name: r.LogicalID}
	if !isNew && r.Live.Service != nil {
		address = r.Live.Service.Address
	}
	subject := snapshot.Subject{
		LogicalID: r.LogicalID,
		ARN:       r.Live.ARN,
		IsNew:     isNew,
		Service:   &awsclient.Service{Address: address, Desired: *found, Properties: r.After},
	}
	action := count.Update
	if isNew {
		subject.ARN = plannedARN
		action = count.Replace
	}
	request := c.Request
	request.Settings.ServiceARN = subject.ARN
	seen, err := c.observer(r.LogicalID).Handoff(request, subject)
	if err != nil {
		return c.refuse(err)
	}
	c.predecessor = cmp.Or(seen.Predecessor, c.predecessor)
	c.foundBy = cmp.Or(seen.Facts.FoundBy, c.foundBy)
	c.passedOver = cmp.Or(seen.PassedOver, c.passedOver)
	if doubt := c.doubtAboutCount(action); doubt != nil {
		if c.Provider.ReadOnly {
			c.MayFail = "if it must raise the service: the provider is read-only"
		}
		return doubt
	}
	step := count.Handoff(request.Settings.Settings, seen.Facts)
	mayBeOff := c.stack.PresenceOf(c.Resource).Doubt
	if step.Raise && mayBeOff != "" && r.Planned.Doubt == "" {
		return template.Doubtful.Value("%s may be switched off: %s", c.ID, mayBeOff)
	}
	if step.Refusal == nil {
		return tree.Int(step.Count)
	}
	if bounds := r.Scaling.Range; bounds != nil && step.Count <= bounds.Min {
		c.MayFail = "unless the scalable target lifts the service first: " + step.Refusal.Error()
		return tree.Int(step.Count)
	}
	if isNew && !r.Replacement.Certain {
		c.MayFail = "if the service is replaced: " + step.Refusal.Error()
		return tree.Int(step.Count)
	}
	return c.refuse(step.Refusal)
}

// observeUnmatched finds the failure of a handoff whose ServiceArn is known, and is no Ref of a planned service.
func (c *CustomResource) observeUnmatched() {
	if c.Type != schema.HandoffType || !c.MayRun() || c.Request.Settings.ServiceARN == plannedARN {
		return
	}
	if _, err := c.observer("").Handoff(c.Request, snapshot.Subject{}); err != nil {
		c.refuse(err)
	}
}
