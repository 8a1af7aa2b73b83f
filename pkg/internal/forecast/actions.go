package forecast

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/wiring"
)

// This file names what a deploy does to a service, and why.

func (r *row) chooseAction() {
	fault := r.newFault()
	switch {
	case r.doubt != "":
		r.set(Unknown, r.doubt)
	case r.isNew:
		r.set(Create, "is new")
	case !r.update.Possible():
		r.set(None, "")
	case fault != "":
		r.set(Unknown, fault)
	case r.replacement.Certain:
		r.set(Replace, userEdit(r))
	case r.debatable != "":
		r.set(MaybeReplace, userEdit(r)+"; AWS does not say whether this edit of "+r.debatable+" replaces a service")
	case r.replacement.Doubt != "":
		r.set(Unknown, r.replacement.Doubt)
	case r.isGone:
		r.set(Unknown, notActive)
	case r.live == nil:
		r.set(Unknown, unplaced)
	case r.update.Certain:
		r.set(Update, userEdit(r))
	default:
		r.set(Unknown, r.update.Doubt)
	}
}

const notCovered = "an Express Mode service is not covered"

func (r *row) chooseExpressAction() {
	switch {
	case r.isNew:
		r.set(Create, notCovered)
	case r.update.Possible() || r.doubt != "":
		r.set(Unknown, notCovered)
	default:
		r.set(None, notCovered)
	}
}

// userEdit says which of the user's edits changes the service.
func userEdit(r *row) string {
	edited := slices.Clone(r.edited)
	source := r.countSource()
	editsOwnCount := source == nil && r.countEdit().Certain
	dropsCount := editsOwnCount && r.plannedCount() == nil
	if editsOwnCount && !dropsCount {
		edited = append(edited, "DesiredCount")
	}
	switch {
	case edited != nil:
		return "changes " + strings.Join(edited, ", ")
	case r.stack.tags.change.Certain:
		return "changes the stack's tags"
	case dropsCount && r.Wiring == wiring.Handoff:
		return "wires the service by handoff, which leaves its count out"
	case dropsCount:
		return "leaves its count out"
	case source == nil:
		return "changes its count"
	case source.change.isNew:
		return "wires the service, which sends it its live count"
	}
	if settings := editedSettings(source); settings != nil {
		return "changes " + strings.Join(settings, ", ")
	}
	if r.edit.Possible() {
		return "may change: " + r.edit.Doubt
	}
	return "has no edit; Headcount sends it its live count, in place of the stored one"
}

// initialCount stands for InitialDesiredCount, which the macro's user writes as DesiredCount.
const initialCount = "its initial count"

// editedSettings returns the properties of a Headcount resource that change by the user's hand.
func editedSettings(h *helper) []string {
	var settings []string
	for _, key := range h.change.edited {
		switch key {
		case "Refresh", "Service", "ServiceTimeout":
			continue // the wiring keeps these up to date
		case "InitialDesiredCount":
			key = initialCount
		}
		settings = append(settings, key)
	}
	return settings
}
