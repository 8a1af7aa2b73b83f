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
func (h *CustomResource) observeAttribute() {
	if unknown := h.unknowableAnswer(); unknown != nil {
		h.answer = unknown
		return
	}
	seen, err := h.observer(h.Request.Settings.ServiceLogicalID).Attribute(h.Request, h.stack.Tags.After)
	if err != nil {
		h.answer = h.refuse(err)
		return
	}
	if seen.Facts.Predecessor != nil {
		h.predecessor = seen.Service
		h.foundBy = seen.Facts.FoundBy
		h.passedOver = seen.PassedOver
	}
	h.Decision = count.Decide(h.Request.Settings.Settings, seen.Facts)
	h.answer = cmp.Or(h.doubtAboutCount(h.Decision.Action), tree.Int(h.Decision.Count))

	// If the copy turns out unchanged, the rules spare a service that is gone or was released outside the stack.
	copyEdit := h.Change.Properties["Service"]
	wouldBeSpared := seen.Facts.Live == nil || ecsconfig.RunsOtherTask(h.Request.Settings.Service, seen.Service.Properties)
	if wouldBeSpared && !copyEdit.Certain {
		h.maySpare = copyEdit.Doubt
	}

	key := h.hiddenReplacement()
	takesItForUpdate := h.Decision.Action == count.Update && seen.Service != nil
	if key != "" && takesItForUpdate {
		h.answerIfMoved = h.replacementAnswer(seen, key)
	}
}

// unknowableAnswer returns an unknown count if the request fails or its service cannot be found, and otherwise nil.
func (h *CustomResource) unknowableAnswer() *tree.Node {
	if h.Failure != "" {
		return h.failedCount()
	}
	if doubt := h.doubtAbout("ServiceLogicalId"); doubt != nil {
		return doubt
	}
	serviceID := h.Request.Settings.ServiceLogicalID
	isDeployed := h.stack.Deployed.Resources[serviceID].Type == template.ServiceType
	_, isPlaced := addressOf(h.stack, serviceID)
	if isDeployed && !isPlaced {
		return template.Doubtful.Value(Unplaced)
	}
	return nil
}

// hiddenReplacement returns a replacing property of the copy whose new value only the Lambda will see.
func (h *CustomResource) hiddenReplacement() string {
	for _, key := range ecsconfig.Replacing[template.ServiceType] {
		after := template.At(h.Change.After, "Service", key)
		mayChange := template.Compare(template.At(h.Change.Before, "Service", key), after).Possible()
		if h.stack.MayBeMasked(after) {
			mayChange = mayChange || h.Change.Properties["Service"].Possible() // a change set masks a new value
		}
		if h.Request.IsUpdate && mayChange && !template.Known(after) {
			return key
		}
	}
	return ""
}

func (h *CustomResource) replacementAnswer(seen observe.Observation, key string) *tree.Node {
	facts := seen.Facts
	facts.ReplacedBy = key
	if bounds, _ := h.stack.App.Snapshot.Ranges.Get(seen.Service.Address); bounds != nil {
		facts.LiveMinimum = &bounds.Min
	}
	return cmp.Or(h.doubtAboutCount(count.Replace), tree.Int(count.Decide(h.Request.Settings.Settings, facts).Count))
}

// attribute is the DesiredCount that a Custom::DesiredCount will hold after the deploy.
func (h *CustomResource) attribute() *tree.Node {
	switch {
	case h.Change.Edit.Certain:
		return h.answer
	case h.MayRun():
		return template.Doubtful.Value("%s", h.Change.Edit.Doubt)
	}
	return h.lastAnswer()
}

// lastAnswer is the DesiredCount that it holds if it does not run.
func (h *CustomResource) lastAnswer() *tree.Node {
	if h.stack.WasRolledBack() {
		return template.Doubtful.Value("%s may still hold the count that it gave in the last rollback", h.ID)
	}
	return h.stack.StoredAnswer(h.ID)
}
