package changes

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/schema"
)

// This file tells a deploy that only wires or unwires services from one that has more that can fail.

// wiringTypes come and go with wiring. The CDK's record lists the constructs that an app uses.
var wiringTypes = []string{schema.AttributeType, schema.HandoffType, "AWS::CDK::Metadata"}

// BesidesWiring tells whether the deploy changes anything but Headcount's resources and the services' DesiredCount.
// It evaluates every resource, which may cost reads.
func (a *Application) BesidesWiring() template.Difference {
	var found template.Difference
	for _, s := range a.Stacks {
		found = found.Or(s.besidesWiring())
	}
	root := a.Stacks[0]
	if root.parametersInDoubt && root.incoming.changeSet == nil { // or no direct update could ever wire a service
		found.Doubt = ""
	}
	return found
}

func (s *Stack) besidesWiring() template.Difference {
	if s.Unseen != "" {
		return template.Difference{} // its parent shows whether it is updated
	}
	for _, old := range s.Before.Resources {
		if s.Deployed.Has(old.ID) && !s.Keeps(old.ID) && !slices.Contains(wiringTypes, old.Type) {
			return template.Difference{Certain: true}
		}
	}
	found := s.Tags.Change
	if s.isHalfDeployed() {
		found = found.Or(retry)
	}
	for _, resource := range s.After.Resources {
		if !found.Certain && s.Keeps(resource.ID) && !slices.Contains(wiringTypes, resource.Type) {
			found = found.Or(s.editBesidesWiring(resource))
		}
	}
	return found
}

func (s *Stack) editBesidesWiring(resource *template.Resource) template.Difference {
	change := s.Change(resource)
	child := s.Children[resource.ID]
	switch {
	case change.IsNew:
		return change.Edit
	case child != nil && child.Unseen != "" && change.Edit.Possible():
		return template.Difference{Doubt: child.Unseen}
	case child != nil:
		return template.Difference{} // its own resources show what changes
	}
	var found template.Difference
	for key, difference := range change.Properties {
		isNeeded := key == "Tags" && ecsconfig.IsCodeDeploy(change.After) // an update of its count alone may fail
		if !isNeeded {
			found = found.Or(difference)
		}
	}
	return found
}
