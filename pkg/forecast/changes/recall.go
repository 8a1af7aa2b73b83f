package changes

import (
	"bytes"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file recovers what the deployed template does not show of the last deploy.

// unmangle puts back the characters for which CloudFormation returns ?, from the planned template.
// That is a guess, which recall checks for the resources that matter.
func unmangle(s *Stack, plannedValues map[string]*tree.Node) {
	for name, value := range s.deployedValues {
		s.deployedValues[name] = template.Unmangle(value, plannedValues[name])
		s.unmangled = s.unmangled || s.deployedValues[name] != value
	}
	root := template.Unmangle(s.Deployed.Template.Root, s.After.Root)
	restored, err := template.New(root)
	if err != nil {
		return
	}
	s.unmangled = s.unmangled || root != s.Deployed.Template.Root
	s.Before = template.NewScope(restored, s.deployedValues, deployedWorld{s})
}

// recall corrects a deployed resource's evaluated properties from what AWS has on record.
func recall(s *Stack, resource *template.Resource, properties *tree.Node) *tree.Node {
	if _, inDoubt := template.Cause(properties, template.Doubtful); inDoubt {
		properties = fillDoubts(properties, lastApplied(s, resource))
	}
	isBeyondASCII := func(value *tree.Node) bool { return template.Mangle(value.Text()) != value.Text() }
	if s.unmangled && properties.Contains(isBeyondASCII) {
		properties = template.SpellingsIn(recordOf(s, resource)).Respell(properties)
	}
	return properties
}

// lastApplied returns the properties in a resource's last event, or nil.
func lastApplied(s *Stack, resource *template.Resource) *tree.Node {
	properties, err := s.App.Snapshot.Applied.Get(s.Deployed.HistoryOf(resource.ID))
	s.Fail(err)
	return properties
}

// recordOf returns a record of a resource that holds its text as it was sent, or nil.
func recordOf(s *Stack, resource *template.Resource) *tree.Node {
	if resource.Type != template.TaskDefinitionType {
		return lastApplied(s, resource)
	}
	definition, err := s.App.Snapshot.TaskDefinitions.Get(s.Deployed.Resources[resource.ID].PhysicalID)
	if err != nil {
		return lastApplied(s, resource)
	}
	return definition
}

// fillDoubts replaces each value in doubt with the one that was applied in its place.
func fillDoubts(value, applied *tree.Node) *tree.Node {
	if value.Kind() == tree.Unknown {
		_, inDoubt := template.Cause(value, template.Doubtful)
		isOnRecord := applied != nil && !bytes.Contains(applied.JSON(), []byte(masked))
		if inDoubt && isOnRecord {
			return applied
		}
		return value
	}
	index := -1
	return value.Rewrite(func(key string, child *tree.Node) *tree.Node {
		index++
		if value.Kind() == tree.List {
			return fillDoubts(child, applied.Item(index))
		}
		return fillDoubts(child, applied.Get(key))
	})
}
