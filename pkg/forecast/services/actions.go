package services

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/wire/match"
)

// Action is what a deploy does to a service.
type Action string

// The actions.
const (
	Create       Action = "create"
	None         Action = "none"
	Update       Action = "update"
	Replace      Action = "replace"
	MaybeReplace Action = "maybe-replace"
	Delete       Action = "delete"
	Unknown      Action = "unknown"
)

func (r *Service) set(action Action, reason string) {
	r.Action = action
	r.Reason = reason
}

func (r *Service) addReason(reason string) {
	r.Reason = strings.TrimPrefix(r.Reason+"; "+reason, "; ")
}

func (r *Service) chooseAction() {
	fault := r.NewFault()
	switch {
	case r.Planned.Doubt != "":
		r.set(Unknown, r.Planned.Doubt)
	case r.IsNew:
		r.set(Create, "is new")
	case !r.Update.Possible():
		r.set(None, "")
	case fault != "":
		r.set(Unknown, fault)
	case r.Replacement.Certain:
		r.set(Replace, userEdit(r))
	case r.Debatable != "":
		r.set(MaybeReplace, userEdit(r)+"; AWS does not say whether this edit of "+r.Debatable+" replaces a service")
	case r.Replacement.Doubt != "":
		r.set(Unknown, r.Replacement.Doubt)
	case r.Live.IsGone:
		r.set(Unknown, notActive)
	case r.Live.Service == nil:
		r.set(Unknown, Unplaced)
	case r.Update.Certain:
		r.set(Update, userEdit(r))
	default:
		r.set(Unknown, r.Update.Doubt)
	}
}

// NotCovered is the reason of an Express Mode service.
const NotCovered = "an Express Mode service is not covered"

func (r *Service) chooseExpressAction() {
	switch {
	case r.IsNew:
		r.set(Create, NotCovered)
	case r.Update.Possible() || r.Planned.Doubt != "":
		r.set(Unknown, NotCovered)
	default:
		r.set(None, NotCovered)
	}
}

// userEdit says which of the user's edits changes the service.
func userEdit(r *Service) string {
	edited := slices.Clone(r.Edited)
	source := r.CountSource()
	editsOwnCount := source == nil && r.countEdit().Certain
	dropsCount := editsOwnCount && r.plannedCount() == nil
	if editsOwnCount && !dropsCount {
		edited = append(edited, "DesiredCount")
	}
	switch {
	case edited != nil:
		return "changes " + strings.Join(edited, ", ")
	case r.stack.Tags.Change.Certain:
		return "changes the stack's tags"
	case dropsCount && r.Planned.Wiring == match.Handoff:
		return "wires the service by handoff, which leaves its count out"
	case dropsCount:
		return "leaves its count out"
	case source == nil:
		return "changes its count"
	case source.Change.IsNew:
		return "wires the service, which sends it its live count"
	}
	if settings := editedSettings(source); settings != nil {
		return "changes " + strings.Join(settings, ", ")
	}
	if r.Edit.Possible() {
		return "may change: " + r.Edit.Doubt
	}
	return "has no edit; Headcount sends it its live count, in place of the stored one"
}

// initialCount stands for InitialDesiredCount, which the macro's user writes as DesiredCount.
const initialCount = "its initial count"

// editedSettings returns the properties of a Headcount resource that change by the user's hand.
func editedSettings(c *CustomResource) []string {
	var settings []string
	for _, key := range c.Change.Edited {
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
