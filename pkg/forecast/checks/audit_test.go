package checks_test

import (
	"errors"
	"testing"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/forecast/checks"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
)

// The tests of pkg/plan and pkg/audit hold this package against the sandbox.

func TestAnUnreadChildsOutputsAreNotMissing(t *testing.T) {
	parsed, err := template.Parse([]byte(`Resources:
  Base: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: base.yaml}}
  Web: {Type: AWS::ECS::Service, Properties: {PlatformVersion: !GetAtt Base.Outputs.Version}}`))
	if err != nil {
		t.Fatal(err)
	}
	child := snapshot.Absent()
	child.Err = errors.New("denied")
	root := &snapshot.Stack{
		Stack:    awsclient.Stack{ID: "shop"},
		Template: parsed,
		Children: map[string]*snapshot.Stack{"Base": child},
		Resources: map[string]awsclient.Resource{
			"Base": {Type: template.StackType, PhysicalID: "base"},
			"Web":  {Type: template.ServiceType, PhysicalID: "service/prod/web"},
		},
	}
	snap := &snapshot.Snapshot{Root: root}
	address := awsclient.Address{Cluster: "prod", Name: "web"}
	snap.Services.Put(address, &awsclient.Service{Address: address, Desired: 9}, nil)
	snap.Ranges.Put(address, nil, nil)

	result, err := checks.Audit(snap)
	if err != nil || len(result.Findings[nil]) != 1 || result.Findings[nil][0].Code != "not-examined" {
		t.Fatalf("got %+v, %v", result, err)
	}
	if web := result.Services[0]; len(result.Findings[web]) > 0 || web.Action != services.Update {
		t.Errorf("got %+v", web)
	}
}
