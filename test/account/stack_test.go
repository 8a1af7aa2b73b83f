// Package account asks AWS what the sandbox can only assume. One set of checks runs against
// both: always against the sandbox, and against an account with the build tag "account".
package account

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// place is an account, real or modelled, that has the provider.
type place struct {
	config       aws.Config
	vpc, subnets string
	sleep        func(time.Duration)
	log          func() string // the provider's
	gateLog      func() string
	upload       func(template string) (url string)
}

type parameters map[string]string

// stack drives one stack through the SDK alone.
type stack struct {
	*place
	t        *testing.T
	id, body string
	values   parameters
	stacks   *cloudformation.Client
	ecs      *ecs.Client
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err) // which still runs the test's cleanups
	}
	return value
}

var ctx = context.Background() // a test's own context ends before its cleanups

func (p *place) probe(t *testing.T, values parameters) *stack {
	all := parameters{"VpcId": p.vpc}
	maps.Copy(all, values)
	return p.create(t, "testdata/probe.yaml", all)
}

func read(path string) string { return string(must(os.ReadFile(path))) }

func (p *place) create(t *testing.T, path string, values parameters) *stack {
	return p.createFrom(t, read(path), values)
}

func (p *place) createFrom(t *testing.T, template string, values parameters) *stack {
	s := &stack{p, t, "", template, values, cloudformation.NewFromConfig(p.config), ecs.NewFromConfig(p.config)}
	values["Subnets"] = p.subnets
	s.id = *must(s.stacks.CreateStack(ctx, &cloudformation.CreateStackInput{
		StackName: new(fmt.Sprint("headcount-check-", time.Now().UnixNano())), TemplateBody: &s.body, Parameters: s.parameters(),
		Capabilities: []cfn.Capability{cfn.CapabilityCapabilityAutoExpand},
	})).StackId
	t.Cleanup(func() {
		must(s.stacks.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: &s.id}))
		if err := cloudformation.NewStackDeleteCompleteWaiter(s.stacks).Wait(ctx, &cloudformation.DescribeStacksInput{StackName: &s.id}, time.Hour); err != nil {
			t.Errorf("delete %s by hand: %v", s.id, err)
		}
	})
	if status := s.rest(); status != "CREATE_COMPLETE" {
		t.Fatalf("%s ended in %s", s.id, status)
	}
	return s
}

func (s *stack) parameters() (list []cfn.Parameter) {
	for key, value := range s.values {
		list = append(list, cfn.Parameter{ParameterKey: &key, ParameterValue: &value})
	}
	return list
}

// update returns the status in which the stack comes to rest.
func (s *stack) update(values parameters, tags ...cfn.Tag) string {
	s.startUpdate(values, tags...)
	return s.rest()
}

func (s *stack) startUpdate(values parameters, tags ...cfn.Tag) {
	maps.Copy(s.values, values)
	must(s.stacks.UpdateStack(ctx, &cloudformation.UpdateStackInput{
		StackName: &s.id, TemplateBody: &s.body, Parameters: s.parameters(), Tags: tags,
		Capabilities: []cfn.Capability{cfn.CapabilityCapabilityAutoExpand},
	}))
}

func (s *stack) status() string {
	return string(must(s.stacks.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &s.id})).Stacks[0].StackStatus)
}

func (s *stack) rest() string {
	for {
		s.sleep(10 * time.Second)
		status := s.status()
		if !strings.HasSuffix(status, "_IN_PROGRESS") {
			return status
		}
	}
}

func (s *stack) physicalID(logicalID string) string {
	out := must(s.stacks.DescribeStackResource(ctx, &cloudformation.DescribeStackResourceInput{StackName: &s.id, LogicalResourceId: &logicalID}))
	return *out.StackResourceDetail.PhysicalResourceId
}

func (s *stack) service(logicalID string) types.Service {
	return must(s.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: new(s.physicalID("Cluster")), Services: []string{s.physicalID(logicalID)}})).Services[0]
}

// change updates a service outside its stack, and lets it settle.
func (s *stack) change(logicalID string, in ecs.UpdateServiceInput) {
	in.Cluster, in.Service = new(s.physicalID("Cluster")), new(s.physicalID(logicalID))
	must(s.ecs.UpdateService(ctx, &in))
	s.sleep(2 * time.Minute)
}

// lastUpdate returns the properties of a resource's latest completed update, or nil.
func (s *stack) lastUpdate(logicalID string) (properties map[string]any) {
	for _, e := range must(s.stacks.DescribeStackEvents(ctx, &cloudformation.DescribeStackEventsInput{StackName: &s.id})).StackEvents {
		if *e.LogicalResourceId == logicalID && e.ResourceStatus == cfn.ResourceStatusUpdateComplete {
			properties = map[string]any{}
			_ = json.Unmarshal([]byte(aws.ToString(e.ResourceProperties)), &properties)
			break
		}
	}
	return properties
}

func (s *stack) lastUpdated() time.Time {
	return *must(s.stacks.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &s.id})).Stacks[0].LastUpdatedTime
}

// failedAt returns when a resource's update last failed.
func (s *stack) failedAt(logicalID string) time.Time {
	for _, e := range must(s.stacks.DescribeStackEvents(ctx, &cloudformation.DescribeStackEventsInput{StackName: &s.id})).StackEvents {
		if *e.LogicalResourceId == logicalID && e.ResourceStatus == cfn.ResourceStatusUpdateFailed {
			return *e.Timestamp
		}
	}
	return time.Time{}
}
