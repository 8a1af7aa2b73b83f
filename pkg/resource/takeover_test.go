package resource_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

// A template holds at most 125 such services. The sample still has more of them than Lambda has executions.
var estateSize = testkit.Sample(12, 125)

// estate is many services, each with its own task definition, target and, if it has settings, handoff.
// The cluster is another stack's.
func estate(prefix, serviceExtra string) testkit.Template {
	text := "Transform: Headcount\nResources:\n"
	for i := range estateSize {
		text += strings.ReplaceAll(fmt.Sprintf(`  IDTask:
    Type: AWS::ECS::TaskDefinition
    Properties: {ContainerDefinitions: [{Name: app, Image: "app%[1]d:1"}, {Name: agent, Image: "agent:1"}]}
  ID:
    Type: AWS::ECS::Service
    Metadata: {Headcount: {Wiring: Handoff, OnReplacement: Live}}
    Properties: {Cluster: prod, TaskDefinition: !Ref IDTask, DesiredCount: 3, %[2]s}
  IDScaling:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties: {ServiceNamespace: ecs, ScalableDimension: "ecs:service:DesiredCount", ResourceId: !Sub "service/prod/${ID.Name}", MinCapacity: 2, MaxCapacity: 100}
`, i, serviceExtra), "ID", fmt.Sprint(prefix, i))
	}
	return testkit.Template(text)
}

func TestTakingOverUnderLoad(t *testing.T) {
	before := estate("Web", "LaunchType: FARGATE")
	unwired := before.Renamed("Transform: Headcount\n", "")
	for name, c := range map[string]struct {
		before, after testkit.Template
		prefix        string
	}{
		"replace":           {before, estate("Web", "LaunchType: EC2"), "Web"},
		"rename":            {before, estate("Site", "LaunchType: FARGATE"), "Site"},
		"adopt and replace": {unwired, estate("Web", "LaunchType: EC2"), "Web"},
		"adopt and rename":  {unwired, estate("Site", "LaunchType: FARGATE"), "Site"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := fleet{testkit.NewAccount(t, sandbox.Options{CloudFormationRate: 5, LambdaConcurrency: 10, TaskWarmUp: 20 * time.Minute}), estateSize}
			spreadOverManyExecutions(f.Account, 10)
			f.Try(sandbox.Deployment{Stack: "second", Template: wired})
			second, _ := f.Service("second", "Web")
			f.Scale(second, 50)
			f.Succeeds(c.before)
			for i := range estateSize {
				if web := f.service(i); f.Serving(web, f.Now()) != 3 {
					t.Fatalf("the create ended before its tasks served: %+v", web)
				}
			}
			var old []sandbox.Service
			for i := range estateSize {
				old = append(old, f.service(i))
				f.Scale(f.service(i), f.count(i))
			}
			f.Sleep(time.Hour)

			var secondResult sandbox.Result
			result := f.Try(sandbox.Deployment{Template: c.after, Meanwhile: duringWait(f.Account, func() {
				tagged := shop.With("Web.Tags = [{Key: k, Value: v}]", "Last = {Type: AWS::SQS::Queue, DependsOn: Web}").Wired()
				secondResult = f.Try(sandbox.Deployment{Stack: "second", Template: tagged, FailAt: "Last"})
			})})
			if !result.Succeeded() || secondResult.Status != "UPDATE_ROLLBACK_COMPLETE" || secondResult.FailedAt != "Last" || f.Reread(second).Count() != 50 {
				t.Fatalf("the deploy ended in %s (%s), and the second stack's in %+v", result.Status, result.Reason, secondResult)
			}
			for i := range estateSize {
				successor := f.Get(fmt.Sprint(c.prefix, i))
				f.Expect(fmt.Sprint(c.prefix, i), f.count(i))
				expectHandedOver(t, f.Account, old[i], successor, f.count(i))
			}
			expectNoAlarm(t, f.Account)
		})
	}
}

// spreadOverManyExecutions has several handlers take turns, since Lambda's executions share no memory.
func spreadOverManyExecutions(a *testkit.Account, executions int) {
	var handlers []*resource.Handler
	for range executions {
		a.Reinstall(func(*resource.Options) {})
		handlers = append(handlers, a.Handler)
	}
	var turn atomic.Int64
	a.Install(functionFunc(func(ctx context.Context, payload []byte) ([]byte, error) {
		return handlers[int(turn.Add(1))%executions].Invoke(ctx, payload)
	}), wire.Macro{})
}
