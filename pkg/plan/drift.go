package plan

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
)

// drifted returns the properties that were changed outside the stack, and that the deploy
// will send again with another value.
func (f *forecast) drifted() (keys []string) {
	if f.live == nil || !f.redeploys() {
		return nil
	}
	// The count has findings of its own, and CloudFormation only applies differences in tags.
	ignored := append([]string{"DesiredCount", "Tags"}, service.Replacing[template.ServiceType]...)
	// A blue/green deployment moves these itself.
	if strategy := f.before.Get("DeploymentConfiguration", "Strategy").Text(); strategy != "" && strategy != "ROLLING" {
		ignored = append(ignored, "LoadBalancers")
	}
	if f.before.Get("DeploymentController", "Type").Text() == "CODE_DEPLOY" {
		ignored = append(ignored, "LoadBalancers", "TaskDefinition")
	}
	current := f.live.Properties
	for _, field := range f.after.Fields() {
		key, planned := field.Key, field.Value
		if slices.Contains(ignored, key) || current.Get(key) == nil || service.Matches(key, f.before, current) {
			continue
		}
		if adopted := template.Known(planned) && service.Matches(key, f.after, current); !adopted {
			keys = append(keys, key)
		}
	}
	return keys
}

// releases returns the stack's task definition and the live one, where they have drifted apart.
func (f *forecast) releases() []string {
	if !slices.Contains(f.drifted(), "TaskDefinition") {
		return nil
	}
	return []string{f.before.Get("TaskDefinition").Text(), f.live.Properties.Get("TaskDefinition").Text()}
}

func (p *planner) drift(f *forecast) (messages []string) {
	both := f.releases()
	for _, key := range f.drifted() {
		if key == "TaskDefinition" && p.definitions[both[0]] != nil && service.SameTask(p.definitions[both[0]], p.definitions[both[1]]) {
			continue
		}
		value := "its default"
		if normal := service.Normal(key, f.live.Properties); normal != nil {
			value = fmt.Sprintf("%.300s", normal.JSON())
		}
		messages = append(messages, key+" was changed outside the stack to "+value+", and the deploy will overwrite it; to keep it, put it in the template")
	}
	return messages
}
