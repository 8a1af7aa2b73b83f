package services

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/forecast/changes"
)

// overwritten returns the properties whose drift the deploy certainly undoes, and that matters.
func (r *Service) overwritten() []string {
	if r.Live.Service == nil || !r.Redeploys() {
		return nil
	}
	return slices.DeleteFunc(r.drifted(), func(key string) bool { return key == "TaskDefinition" && runsSameTask(r) })
}

// drifted returns the properties that were changed outside the stack, and that an update
// sends again with another value.
func (r *Service) drifted() []string {
	// The count has findings of its own, and CloudFormation only applies differences in tags.
	ignored := append([]string{"DesiredCount", "Tags"}, ecsconfig.Replacing[template.ServiceType]...)
	// A blue/green deployment moves these itself.
	if cmp.Or(r.Before.Get("DeploymentConfiguration", "Strategy").Text(), "ROLLING") != "ROLLING" {
		ignored = append(ignored, "LoadBalancers")
	}
	if ecsconfig.IsCodeDeploy(r.Before) && ecsconfig.IsCodeDeploy(r.After) {
		ignored = append(ignored, "LoadBalancers", "TaskDefinition")
	}
	current := r.Live.Service.Properties
	// A percentage that the template leaves out stays as it is, and one that it edits is chosen anew.
	for _, key := range percentages {
		path := []string{"DeploymentConfiguration", key}
		if r.After.Get(path...) == nil || !tree.Equal(r.Before.Get(path...), r.After.Get(path...)) {
			current = current.WithAt(path, r.Before.Get(path...))
		}
	}
	var keys []string
	for _, planned := range r.After.Fields() {
		key := planned.Key
		if slices.Contains(ignored, key) || current.Get(key) == nil || ecsconfig.Matches(key, r.Before, current) {
			continue
		}
		isAdopted := template.Known(planned.Value) && ecsconfig.Matches(key, r.After, r.Live.Service.Properties)
		if !isAdopted && !r.leavesAlone(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (r *Service) leavesAlone(key string) bool {
	return r.stack.LeftAlone(r.LogicalID, key) && !r.Properties[key].Possible()
}

// runsSameTask reports whether the live task definition is the stack's under another revision.
func runsSameTask(r *Service) bool {
	declared := taskDefinition(r.stack, r.Before.Get("TaskDefinition").Text())
	running := taskDefinition(r.stack, r.Live.Service.Properties.Get("TaskDefinition").Text())
	return declared != nil && ecsconfig.SameTask(declared, running)
}

// taskDefinition returns a registered task definition, or nil.
func taskDefinition(s *changes.Stack, reference string) *tree.Node {
	if reference == "" {
		return nil
	}
	definition, err := s.App.Snapshot.TaskDefinitions.Get(reference)
	s.Fail(err)
	return definition
}
