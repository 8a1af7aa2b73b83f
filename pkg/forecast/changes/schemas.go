package changes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// This file tells what an edit does to the values that a resource gives to others.

// newValueOf tells whether a resource's Ref, or one of its attributes, changes.
func (s *Stack) newValueOf(resource *template.Resource, changed *Change, attribute string) template.Difference {
	hasOwnRules := ecsconfig.Replacing[resource.Type] != nil || resource.Type == template.TargetType || template.IsCustom(resource.Type) || template.IsNested(resource.Type)
	if hasOwnRules || changed.IsNew || !changed.Replacement.Possible() {
		return changed.Replacement
	}
	if s.listed(resource.ID).InPlace && isIdentity(attribute) {
		return template.Difference{}
	}
	schema, err := s.App.Snapshot.Schemas.Get(resource.Type)
	if err != nil {
		return template.Difference{Doubt: fmt.Sprintf("%s, and plan %v; allow that, or plan a change set", changed.Replacement.Doubt, err)}
	}
	isIdentifier := slices.ContainsFunc(schema.Identifier, func(path []string) bool { return strings.Join(path, ".") == attribute })
	if !isIdentity(attribute) && !isIdentifier {
		return template.Difference{Doubt: changed.Replacement.Doubt + ", which may change its " + attribute}
	}
	return replacementBy(schema, changed)
}

var (
	identityName = regexp.MustCompile(`(^|Arn|ARN|Name|Id|ID)$`)
	revisionName = regexp.MustCompile(`Version|Revision|Latest`)
)

// isIdentity reports whether a resource that stays keeps an attribute: its Ref, ARN, name or id.
func isIdentity(attribute string) bool {
	return identityName.MatchString(attribute) && !revisionName.MatchString(attribute)
}

func replacementBy(schema awsclient.Schema, changed *Change) template.Difference {
	isSilent := schema.Legacy && schema.Replacing == nil
	if schema.Immutable || isSilent || hidesKeys(changed.After) {
		return changed.Replacement
	}
	var replacement template.Difference
	for _, path := range schema.Replacing {
		replacement = replacement.Or(changed.at(path))
	}
	for _, path := range schema.MayReplace {
		replacement = replacement.Or(inDoubt(changed.at(path), path[0]))
	}
	return replacement
}

// at tells whether the value at a schema's path changes. A * in the path stands for each item of a list.
func (c *Change) at(path []string) template.Difference {
	whole := c.Properties[path[0]]
	isHidden := !template.Compare(template.At(c.Before, path[0]), template.At(c.After, path[0])).Possible()
	switch {
	case len(path) == 1:
		return whole
	case isHidden || slices.Contains(path, "*"):
		return inDoubt(whole, path[0])
	}
	return template.Compare(template.At(c.Before, path...), template.At(c.After, path...))
}

// inDoubt turns the certain edit of a property into a reason why its resource may be replaced.
func inDoubt(edit template.Difference, key string) template.Difference {
	if edit.Certain {
		return template.Difference{Doubt: "its " + key + " changes"}
	}
	return edit
}
