package changes_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/test/testkit"
)

var deployed = testkit.Template(`
Parameters:
  Key: {Type: String, NoEcho: true}
Resources:
  Task: {Type: AWS::ECS::TaskDefinition, Properties: {Cpu: 256, Memory: !Ref Key}}
  Web: {Type: AWS::ECS::Service, Properties: {Cluster: prod, TaskDefinition: !Ref Task, DesiredCount: 2}}
`)

func parse(t *testing.T, text testkit.Template) *template.Template {
	parsed, err := template.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func word(d template.Difference) string {
	switch {
	case d.Certain:
		return "yes"
	case d.Possible():
		return "maybe"
	}
	return "no"
}

func TestHowAnEditReachesAService(t *testing.T) {
	root := &snapshot.Stack{
		Stack:    awsclient.Stack{ID: "arn:aws:cloudformation:us-east-1:123456789012:stack/shop/1", Name: "shop"},
		Template: parse(t, deployed),
		Resources: map[string]awsclient.Resource{
			"Task": {Type: template.TaskDefinitionType, PhysicalID: "web:1", Status: "CREATE_COMPLETE"},
			"Web":  {Type: template.ServiceType, PhysicalID: "arn:aws:ecs:us-east-1:123456789012:service/prod/web", Status: "CREATE_COMPLETE"},
		},
	}
	for _, c := range []struct {
		edit             string
		parameters       map[string]string
		edited, replaced string
	}{
		{edit: "/Description = new", edited: "no", replaced: "no"},
		{edit: "Web.DesiredCount = 3", edited: "no", replaced: "no"}, // package services compares the count
		{edit: "Task.Tags = [{Key: a, Value: b}]", edited: "no", replaced: "no"},
		{edit: "Task.Cpu = 512", edited: "yes", replaced: "no"},
		{edit: "/Description = new", parameters: map[string]string{"Key": "again"}, edited: "maybe", replaced: "no"},
		{edit: "Web.Cluster = other", edited: "yes", replaced: "yes"},
		{edit: "Web.LaunchType = EC2", edited: "yes", replaced: "maybe"},
	} {
		deploy := changes.Deploy{Stack: "shop", Template: parse(t, deployed.With(c.edit)), Parameters: c.parameters}
		app, err := changes.Of(&snapshot.Snapshot{Root: root}, deploy, nil)
		if err != nil {
			t.Fatal(err)
		}
		stack := app.Stacks[0]
		change := stack.Change(stack.After.Resource("Web"))
		if word(change.Edit) != c.edited || word(change.Replacement) != c.replaced {
			t.Errorf("%s %v: edited %+v, replaced %+v", c.edit, c.parameters, change.Edit, change.Replacement)
		}
	}
}
