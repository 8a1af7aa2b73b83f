package services

import (
	"cmp"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/resource/observe"
)

// This file foresees the answer of a Custom::DesiredCount.

// observeAttribute works out the answer, with the code that the Lambda runs.
func (c *CustomResource) observeAttribute() {
	if unknown := c.unknowableAnswer(); unknown != nil {
		c.answer = unknown
		return
	}
	seen, err := c.observer(c.Request.Settings.ServiceLogicalID).Attribute(c.Request, c.stack.Tags.After)
	if err != nil {
		c.answer = c.refuse(err)
		return
	}
	if seen.Facts.Predecessor != nil {
		c.predecessor = seen.Service
		c.foundBy = seen.Facts.FoundBy
		c.passedOver = seen.PassedOver
	}
	c.Decision = count.Decide(c.Request.Settings.Settings, seen.Facts)
	c.answer = cmp.Or(c.doubtAboutCount(c.Decision.Action), tree.Int(c.Decision.Count))

	// If the copy turns out unchanged, the rules spare a service that is gone or was released outside the stack.
	copyEdit := c.Change.Properties["Service"]
	wouldBeSpared := seen.Facts.Live == nil || ecsconfig.RunsOtherTask(c.Request.Settings.Service, seen.Service.Properties)
	if wouldBeSpared && !copyEdit.Certain {
		c.maySpare = copyEdit.Doubt
	}

	key := c.hiddenReplacement()
	takesItForUpdate := c.Decision.Action == count.Update && seen.Service != nil
	if key != "" && takesItForUpdate {
		c.answerIfMoved = c.replacementAnswer(seen, key)
	}
}

// unknowableAnswer returns an unknown count if the request fails or its service cannot be found, and otherwise nil.
func (c *CustomResource) unknowableAnswer() *tree.Node {
	if c.Failure != "" {
		return c.failedCount()
	}
	if doubt := c.doubtAbout("ServiceLogicalId"); doubt != nil {
		return doubt
	}
	serviceID := c.Request.Settings.ServiceLogicalID
	isDeployed := c.stack.Deployed.Resources[serviceID].Type == template.ServiceType
	_, isPlaced := addressOf(c.stack, serviceID)
	if isDeployed && !isPlaced {
		return template.Doubtful.Value(Unplaced)
	}
	return nil
}

// hiddenReplacement returns a replacing property of the copy whose new value only the Lambda will see.
func (c *CustomResource) hiddenReplacement() string {
	for _, key := range ecsconfig.Replacing[template.ServiceType] {
		after := template.At(c.Change.After, "Service", key)
		mayChange := template.Compare(template.At(c.Change.Before, "Service", key), after).Possible()
		if c.stack.MayBeMasked(after) {
			mayChange = mayChange || c.Change.Properties["Service"].Possible() // a change set masks a new value
		}
		if c.Request.IsUpdate && mayChange && !template.Known(after) {
			return key
		}
	}
	return ""
}

func (c *CustomResource) replacementAnswer(seen observe.Observation, key string) *tree.Node {
	facts := seen.Facts
	facts.ReplacedBy = key
	if bounds, _ := c.stack.App.Snapshot.Ranges.Get(seen.Service.Address); bounds != nil {
		facts.LiveMinimum = &bounds.Min
	}
	return cmp.Or(c.doubtAboutCount(count.Replace), tree.Int(count.Decide(c.Request.Settings.Settings, facts).Count))
}

// attribute is the DesiredCount that a Custom::DesiredCount will hold after the deploy.
func (c *CustomResource) attribute() *tree.Node {
	switch {
	case c.Change.Edit.Certain:
		return c.answer
	case c.MayRun():
		return template.Doubtful.Value("%s", c.Change.Edit.Doubt)
	}
	return c.lastAnswer()
}

// lastAnswer is the DesiredCount that it holds if it does not run.
func (c *CustomResource) lastAnswer() *tree.Node {
	if c.stack.WasRolledBack() {
		return template.Doubtful.Value("%s may still hold the count that it gave in the last rollback", c.ID)
	}
	return c.stack.StoredAnswer(c.ID)
}
