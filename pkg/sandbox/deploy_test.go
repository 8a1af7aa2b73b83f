package sandbox_test

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

// twoChains has the slow service beside a chain of quick resources.
var twoChains = shop.With(
	"A = {Type: AWS::SQS::Queue}",
	"B = {Type: AWS::SQS::Queue, DependsOn: A}",
	"C = {Type: AWS::SQS::Queue, DependsOn: B}",
)

func TestAResourceWaitsOnlyForWhatItNeeds(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	a.Succeeds(twoChains)
	expectOrder(t, a.steps(testkit.Stack),
		"B CREATE_COMPLETE", "C CREATE_IN_PROGRESS", "C CREATE_COMPLETE", "Web CREATE_COMPLETE", "Scaling CREATE_IN_PROGRESS")
}

func TestNothingNewStartsAfterAFailure(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	result := a.Try(sandbox.Deployment{Template: twoChains, FailAt: "C"})
	steps := a.steps(testkit.Stack)
	expect(t, result.FailedAt, "C")
	expect(t, slices.Contains(steps, "Scaling CREATE_IN_PROGRESS"), false)
	expectOrder(t, steps, "Web CREATE_COMPLETE", "shop ROLLBACK_IN_PROGRESS", "shop ROLLBACK_COMPLETE")
}

func TestRollbackAndCleanupRunSideBySide(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	a.Succeeds(shop.Times(2))
	a.RollsBack(sandbox.Deployment{Template: shop.Times(2).Broken()})
	a.Succeeds(testkit.Template("Resources: {Queue: {Type: AWS::SQS::Queue}}"))
	expectOrder(t, a.steps(testkit.Stack),
		"shop UPDATE_ROLLBACK_IN_PROGRESS", "Web0 UPDATE_IN_PROGRESS", "Web1 UPDATE_IN_PROGRESS", "Web0 UPDATE_COMPLETE",
		"Web0Scaling DELETE_IN_PROGRESS", "Web1Scaling DELETE_IN_PROGRESS", "Web0Scaling DELETE_COMPLETE",
		"Web0 DELETE_IN_PROGRESS", "Web1 DELETE_COMPLETE", "Cluster DELETE_IN_PROGRESS")
}

func TestOptimisticStabilization(t *testing.T) {
	a := newAccount(t, sandbox.Options{OptimisticStabilization: true})
	a.Succeeds(shop)
	a.Succeeds(shop.Image("shop:2").With("Scaling.MinCapacity = 3"))
	expectOrder(t, a.steps(testkit.Stack),
		"Web CREATE_IN_PROGRESS CONFIGURATION_COMPLETE", "shop CREATE_IN_PROGRESS CONFIGURATION_COMPLETE",
		"Scaling CREATE_COMPLETE", "Web CREATE_COMPLETE", "shop CREATE_COMPLETE",
		"Web UPDATE_IN_PROGRESS CONFIGURATION_COMPLETE", "shop UPDATE_IN_PROGRESS CONFIGURATION_COMPLETE",
		"Web UPDATE_COMPLETE", "Scaling UPDATE_IN_PROGRESS")
}

func TestEarlierEventsStandBetweenDeploys(t *testing.T) {
	a := newAccount(t, sandbox.Options{EarlierEvents: 250})
	a.Succeeds(shop)
	a.Succeeds(shop.Image("shop:2"))
	steps := a.steps(testkit.Stack)
	between := slices.Index(steps, "shop UPDATE_IN_PROGRESS") - slices.Index(steps, "shop CREATE_COMPLETE") - 1
	expect(t, between, 250)
}

func TestTimes(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	created := a.Now()
	a.Succeeds(shop)
	expect(t, a.stack(testkit.Stack).LastUpdatedTime, nil)

	updated := a.Now()
	a.RollsBack(sandbox.Deployment{Template: shop.Broken()})
	expect(t, *a.stack(testkit.Stack).CreationTime, created)
	expect(t, *a.stack(testkit.Stack).LastUpdatedTime, updated)

	touched := map[string]bool{}
	for _, r := range must(a.stacks.ListStackResources(ctx, &cloudformation.ListStackResourcesInput{StackName: new(testkit.Stack)})).StackResourceSummaries {
		touched[*r.LogicalResourceId] = r.LastUpdatedTimestamp.After(updated)
	}
	expect(t, touched, map[string]bool{"Cluster": false, "Task": true, "Web": true, "Scaling": false})
}

func TestStoreParametersAreReadAfreshAndRestoredByARollback(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	template := shop.With("/Parameters.Count = {Type: 'AWS::SSM::Parameter::Value<String>', Default: /count}", "Web.DesiredCount = !Ref Count")
	a.SetSSMValue("/count", "5")
	a.Succeeds(template)
	a.SetSSMValue("/count", "6")
	a.succeeds(sandbox.Deployment{UsePreviousTemplate: true})
	a.Expect("Web", 6)

	a.SetSSMValue("/count", "7")
	a.RollsBack(sandbox.Deployment{Template: template, FailAt: "Scaling"})
	a.Expect("Web", 6)
	expect(t, *a.stack(testkit.Stack).Parameters[0].ResolvedValue, "6")
}

func TestPreviousTemplateRunsNoMacro(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	_, err := a.Deploy(sandbox.Deployment{Stack: testkit.Stack, UsePreviousTemplate: true})
	expectError(t, err, "no previous template")

	a.Succeeds(shop.ByMacro())
	expect(t, len(a.succeeds(sandbox.Deployment{UsePreviousTemplate: true}).Answers), 0)
	expect(t, len(a.Succeeds(shop.ByMacro()).Answers), 1)
}

func TestLambdaQueuesWhileTheTimeoutRuns(t *testing.T) {
	template := testkit.Template(`Resources:
  A: {Type: Custom::DesiredCount, Properties: {ServiceTimeout: 25}}
  B: {Type: Custom::DesiredCount, Properties: {ServiceTimeout: 25}}
  C: {Type: Custom::DesiredCount, Properties: {ServiceTimeout: 25}}
`)
	for concurrency, failedAt := range map[int]string{0: "", 2: "", 1: "C"} {
		s := sandbox.New(sandbox.Options{LambdaConcurrency: concurrency})
		answerIn10s := func(_ context.Context, payload []byte) ([]byte, error) {
			s.Sleep(10 * time.Second)
			var request struct{ ResponseURL string }
			_ = json.Unmarshal(payload, &request)
			put := must(http.NewRequest(http.MethodPut, request.ResponseURL, strings.NewReader(`{"Status": "SUCCESS", "PhysicalResourceId": "id"}`)))
			reply, err := s.Client().Do(put)
			if err != nil {
				return nil, err
			}
			return nil, reply.Body.Close()
		}
		s.Install(function(answerIn10s), wire.Macro{})
		expect(t, must(s.Deploy(sandbox.Deployment{Stack: "s", Template: template})).FailedAt, failedAt)
	}
}

func TestDeploysThatFailOnAWS(t *testing.T) {
	connect := shop.With("Web.ServiceConnectConfiguration = {Enabled: true, Namespace: shop, Services: [{PortName: http}]}")
	codeDeploy := shop.With("Web.DeploymentController.Type = CODE_DEPLOY")
	for reason, c := range map[string]struct {
		before, after testkit.Template
		deleteService bool
	}{
		"unsupported service namespace": {before: shop, after: shop.With("Scaling.ResourceId = !Sub service/${Cluster.Arn}/${Web.Name}")},
		"doesn't exist":                 {before: shop, after: shop.With("Scaling.ResourceId = service/prod/other")},
		"already exists in stack":       {before: shop, after: shop.Renamed("  Scaling:", "  Range:")},
		"CODE_DEPLOY":                   {before: codeDeploy, after: codeDeploy.Image("shop:2")},
		"Service Connect name http":     {before: connect, after: connect.With("Web.ServiceName = next")},
		"not ACTIVE":                    {before: shop, after: shop.Image("shop:2"), deleteService: true},
		"was not found":                 {before: shop, after: shop.With("Scaling.MinCapacity = 3"), deleteService: true},
	} {
		t.Run(reason, func(t *testing.T) {
			a := newAccount(t, sandbox.Options{})
			a.Succeeds(c.before)
			if c.deleteService {
				expect(t, a.DeleteService(a.Get("Web")), nil)
			}
			expectText(t, a.Try(sandbox.Deployment{Template: c.after}).Reason, reason)
		})
	}
}

func TestAReplacementMayTakeAnotherServiceConnectName(t *testing.T) {
	connect := shop.With("Web.ServiceConnectConfiguration = {Enabled: true, Services: [{PortName: http, DiscoveryName: blue}]}")
	a := newAccount(t, sandbox.Options{})
	a.Succeeds(connect)
	a.Succeeds(connect.Renamed("blue", "green").With("Web.ServiceName = next"))
	expect(t, a.Get("Web").Name, "next")
}

func TestAnUpdateOfATargetResetsItsLiveRange(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	a.Succeeds(shop)
	expect(t, a.SetRange(a.Get("Web"), 120, 200), nil)
	a.Succeeds(shop.With("Queue/Type = AWS::SQS::Queue"))
	a.Expect("Web", 120)
	a.Succeeds(shop.With("Scaling.MinCapacity = 3"))
	a.Expect("Web", 100)
}

func TestExportsAndStackOutputsReachOtherStacks(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	base := testkit.Template("{Resources: {Q: {Type: AWS::SQS::Queue}}, Outputs: {Count: {Value: 7, Export: {Name: count}}}}")
	a.succeeds(sandbox.Deployment{Stack: "base", Template: base})
	a.Succeeds(shop.With("Web.DesiredCount = !ImportValue count"))
	a.Expect("Web", 7)

	changed := sandbox.Deployment{Stack: "base", Template: base.With("/Outputs.Count.Value = 8")}
	expectText(t, a.Try(changed).Reason, "as it is in use by shop")
	a.Succeeds(shop)
	a.succeeds(changed)
	a.Succeeds(shop.With("Web.DesiredCount = {'Fn::GetStackOutput': {StackName: base, OutputName: Count}}"))
	a.Expect("Web", 8)
}

func TestCountsFromOutsideTheModel(t *testing.T) {
	template := shop.With("Lookup/Type = Custom::Lookup", "Web.DesiredCount = !GetAtt Lookup.Count")
	expectText(t, newAccount(t, sandbox.Options{}).Try(sandbox.Deployment{Template: template}).Reason, "is not valid")

	a := newAccount(t, sandbox.Options{MakeUpCounts: true})
	expect(t, a.Succeeds(template).MadeUpCounts, []string{"Web.DesiredCount"})
	a.Expect("Web", 2)
	expectText(t, a.RollsBack(sandbox.Deployment{Template: shop.With("Web.DesiredCount = many")}).Reason, "is not valid")
}
