package forecast

import (
	"cmp"

	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/observe"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// This file foresees the answer of a Custom::DesiredCount.

// observeAttribute works out the answer, with the code that the Lambda runs.
func (h *helper) observeAttribute() {
	if unknown := h.unknowableAnswer(); unknown != nil {
		h.answer = unknown
		return
	}
	seen, err := h.observer().Attribute(h.request, h.stack.tags.after)
	if err != nil {
		h.answer = h.refuse(err)
		return
	}
	h.decision = count.Decide(h.request.Settings.Settings, seen.Facts)
	h.answer = cmp.Or(h.doubtAboutCount(h.decision.Action), tree.Int(h.decision.Count))

	// If the copy turns out unchanged, the rules spare a service that is gone or was released outside the stack.
	copyEdit := h.change.properties["Service"]
	wouldBeSpared := seen.Facts.Live == nil || service.RunsOtherTask(h.request.Settings.Service, seen.Service.Properties)
	if wouldBeSpared && !copyEdit.Certain {
		h.maySpare = copyEdit.Doubt
	}

	key := h.hiddenReplacement()
	takesItForUpdate := h.decision.Action == count.Update && seen.Service != nil
	if key != "" && takesItForUpdate {
		h.answerIfMoved = h.replacementAnswer(seen, key)
	}
}

// unknowableAnswer returns an unknown count if the request fails or its service cannot be found, and otherwise nil.
func (h *helper) unknowableAnswer() *tree.Node {
	if h.failure != "" {
		return h.failedCount()
	}
	if doubt := h.doubtAbout("ServiceLogicalId"); doubt != nil {
		return doubt
	}
	serviceID := h.request.Settings.ServiceLogicalID
	isDeployed := h.stack.deployed.Resources[serviceID].Type == template.ServiceType
	_, isPlaced := h.stack.addressOf(serviceID)
	if isDeployed && !isPlaced {
		return template.Doubtful.Value(unplaced)
	}
	return nil
}

// hiddenReplacement returns a replacing property of the copy whose new value only the Lambda will see.
func (h *helper) hiddenReplacement() string {
	for _, key := range service.Replacing[template.ServiceType] {
		after := template.At(h.change.after, "Service", key)
		mayChange := template.Compare(template.At(h.change.before, "Service", key), after).Possible()
		if h.stack.incoming.changeSet != nil && h.stack.app.holdsSecret(after) {
			mayChange = mayChange || h.change.properties["Service"].Possible() // a change set masks a new value
		}
		if h.request.IsUpdate && mayChange && !template.Known(after) {
			return key
		}
	}
	return ""
}

func (h *helper) replacementAnswer(seen observe.Observation, key string) *tree.Node {
	facts := seen.Facts
	facts.ReplacedBy = key
	if bounds, _ := h.stack.app.snap.Ranges.Get(seen.Service.Address); bounds != nil {
		facts.LiveMinimum = &bounds.Min
	}
	return cmp.Or(h.doubtAboutCount(count.Replace), tree.Int(count.Decide(h.request.Settings.Settings, facts).Count))
}

// attribute is the DesiredCount that a Custom::DesiredCount will hold after the deploy.
func (h *helper) attribute() *tree.Node {
	switch {
	case h.change.edit.Certain:
		return h.answer
	case h.mayRun():
		return template.Doubtful.Value("%s", h.change.edit.Doubt)
	}
	return h.lastAnswer()
}

// lastAnswer is the DesiredCount that it holds if it does not run.
func (h *helper) lastAnswer() *tree.Node {
	if h.stack.wasRolledBack() {
		return template.Doubtful.Value("%s may still hold the count that it gave in the last rollback", h.ID)
	}
	return deployedWorld{h.stack}.storedAnswer(h.ID)
}

func (s *stack) wasRolledBack() bool { return s.deployed.Status == "UPDATE_ROLLBACK_COMPLETE" }
