package forecast

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// This file holds the findings that compare spellings of a service's properties.

// staysPut lists the properties whose update starts no new tasks.
var staysPut = []string{
	"DeploymentConfiguration", "DesiredCount", "EnableECSManagedTags", "EnableExecuteCommand",
	"HealthCheckGracePeriodSeconds", "PropagateTags", "Tags",
}

func checkEquivalentEdit(r *row) []Finding {
	if !r.redeploys() || r.live == nil {
		return nil
	}
	var findings []Finding
	for _, key := range r.edited {
		isRespelled := isVisible(r.before.Get(key), r.after.Get(key)) && service.SameOn(r.live.Properties, key, r.before, r.after)
		if isRespelled && !slices.Contains(staysPut, key) {
			findings = append(findings, equivalentEdit.say("the edit of %s means the same to ECS, yet may roll or replace the service; keep the old spelling", key)...)
		}
	}
	definition := taskDefinitionOf(r.stack.after, r.LogicalID)
	if definition == nil || !slices.Contains(r.edited, "TaskDefinition") {
		return findings
	}
	changed := r.stack.change(definition)
	if !changed.isNew && changed.replacement.Certain && isVisible(changed.before, changed.after) && service.SameTask(changed.before, changed.after) {
		findings = append(findings, equivalentEdit.say("the edit of %s means the same to ECS, yet makes a new revision and rolls every task; keep the old spelling", definition.ID)...)
	}
	return findings
}

// isVisible reports whether the whole of an edit shows in the values, so that they can be judged.
func isVisible(before, after *tree.Node) bool {
	_, inDoubt := template.Cause(tree.NewList(before, after), template.Doubtful)
	return !inDoubt && !tree.Equal(before, after)
}

func checkDrift(r *row) []Finding {
	var findings []Finding
	for _, key := range drifted(r) {
		if key == "TaskDefinition" && runsSameTask(r) {
			continue
		}
		value := "its default"
		if normal := service.Normal(key, r.live.Properties); normal != nil {
			value = fmt.Sprintf("%.300s", normal.JSON())
		}
		findings = append(findings, drift.say("%s was changed outside the stack to %s, and the deploy will overwrite it; to keep it, put it in the template", key, value)...)
	}
	return findings
}

// drifted returns the properties that were changed outside the stack, and that the deploy
// will send again with another value.
func drifted(r *row) []string {
	if r.live == nil || !r.redeploys() {
		return nil
	}
	// The count has findings of its own, and CloudFormation only applies differences in tags.
	ignored := append([]string{"DesiredCount", "Tags"}, service.Replacing[template.ServiceType]...)
	// A blue/green deployment moves these itself.
	if cmp.Or(r.before.Get("DeploymentConfiguration", "Strategy").Text(), "ROLLING") != "ROLLING" {
		ignored = append(ignored, "LoadBalancers")
	}
	if isCodeDeploy(r.before) {
		ignored = append(ignored, "LoadBalancers", "TaskDefinition")
	}
	current := r.live.Properties
	var keys []string
	for _, planned := range r.after.Fields() {
		key := planned.Key
		if slices.Contains(ignored, key) || current.Get(key) == nil || service.Matches(key, r.before, current) {
			continue
		}
		isAdopted := template.Known(planned.Value) && service.Matches(key, r.after, current)
		if !isAdopted {
			keys = append(keys, key)
		}
	}
	return keys
}

// runsSameTask reports whether the live task definition is the stack's under another revision.
func runsSameTask(r *row) bool {
	declared := taskDefinition(r.stack, r.before.Get("TaskDefinition").Text())
	running := taskDefinition(r.stack, r.live.Properties.Get("TaskDefinition").Text())
	return declared != nil && service.SameTask(declared, running)
}

// taskDefinition returns a registered task definition, or nil.
func taskDefinition(s *stack, reference string) *tree.Node {
	if reference == "" {
		return nil
	}
	definition, err := s.app.snap.TaskDefinitions.Get(reference)
	s.fail(err)
	return definition
}
