package changes

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file holds what a change set adds to the comparison of two templates.

// listed returns what the stack's change set says about a resource, if there is one and it does.
func (s *Stack) listed(logicalID string) awsclient.ResourceChange {
	if s.incoming.changeSet == nil {
		return awsclient.ResourceChange{}
	}
	return s.incoming.changeSet.Changes[logicalID]
}

// ListedEdit is what a change set shows of a property's change, and the templates may hide:
// a new NoEcho value, an edit beyond ASCII, or drift that is reverted.
func (s *Stack) ListedEdit(logicalID, key string, after *tree.Node) template.Difference {
	listed := s.listed(logicalID)
	if listed.Action != "Modify" {
		return template.Difference{}
	}
	hasDetails := listed.Certain != nil || listed.Possible != nil
	mayBeMeant := !hasDetails || slices.Contains(listed.Possible, key)
	switch {
	case slices.Contains(listed.Certain, key):
		return template.Difference{Certain: true}
	case mayBeMeant && s.App.holdsSecret(after):
		return template.Difference{Doubt: newSecret}
	case mayBeMeant && after.Contains(mayBeMangled):
		return template.Difference{Doubt: "the change set does not settle what it changes, and may hide an edit beyond ASCII in " + key}
	}
	return template.Difference{}
}

func mayBeMangled(value *tree.Node) bool { return strings.Contains(value.Text(), "?") }

// LeftAlone reports whether a drift-aware change set does not send a property unless it is edited.
func (s *Stack) LeftAlone(logicalID, key string) bool {
	return slices.Contains(s.listed(logicalID).LeftAlone, key)
}

// RevertsDrift reports whether the deploy is a drift-aware change set, whose rollback restores what is live.
func (s *Stack) RevertsDrift() bool {
	return s.incoming.changeSet != nil && s.incoming.changeSet.RevertsDrift
}

// OutsideEdit is whether something other than its properties makes CloudFormation update a resource.
func (s *Stack) OutsideEdit(logicalID string) template.Difference {
	set := s.incoming.changeSet
	switch {
	case set == nil:
		return s.Tags.Change
	case s.listed(logicalID).Imported != "":
		return template.Difference{}
	case s.listed(logicalID).Action == "":
		return template.Difference{Certain: s.Tags.Change.Certain}
	case set.RevertsDrift:
		return s.Tags.Change.Or(template.Difference{Doubt: "the change set reverts drift"})
	}
	return s.Tags.Change
}

// MayBeMasked reports whether a planned value holds a NoEcho parameter to which a change set may give a new value.
func (s *Stack) MayBeMasked(value *tree.Node) bool {
	return s.incoming.changeSet != nil && s.App.holdsSecret(value)
}
