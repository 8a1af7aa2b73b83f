package plan_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

const (
	queue     = "Queue = {Type: AWS::SQS::Queue, Properties: {VisibilityTimeout: 30}}"
	inclusion = "{Name: AWS::Include}"
)

func TestMistakesThatFailTheDeploy(t *testing.T) {
	sized := leftOut.With("/Parameters.Max = {Type: String, Default: 100}", "Scaling.MaxCapacity = !Ref Max")
	queued := leftOut.With(queue, "Task.Family = !Ref Queue")
	withSAM := leftOut.With("/Transform = AWS::Serverless-2016-10-31", "Job/Type = AWS::Serverless::Function")
	runAll(t, map[string]scenario{
		"an empty maximum":          {before: sized, after: sized, parameters: map[string]string{"Max": ""}, want: "Web none 100>? will-fail", words: `MaxCapacity is ""`},
		"a negative minimum":        {before: leftOut, after: leftOut.With("Scaling.MinCapacity = -1"), want: "Web none 100>100 will-fail", words: "MinCapacity"},
		"a minimum of 0":            {before: leftOut, after: leftOut.With("Scaling.MinCapacity = 0"), want: "Web none 100>100"},
		"a count that is no number": {before: unscaled, live: 4, after: unscaled.With("Web.DesiredCount = two"), want: "Web update 4>? will-fail", words: `DesiredCount is "two"`},
		"a mistyped name in a service": {
			before: leftOut, after: leftOut.With("Web.TaskDefinition = !Ref Tusk"), want: "Web unknown 100>100 will-fail", words: "Tusk", unmodelled: true,
		},
		"in a target": {before: leftOut, after: leftOut.Renamed("Web.Name", "Wib.Name"), want: "Web none 100>100 will-fail", words: "Wib"},
		"a target outlives its service": {
			before: leftOut, after: leftOut.With("Web ="), want: "Web delete 100>0 service-deleted; will-fail", words: "no resource or parameter Web", unmodelled: true,
		},
		"a name that SAM makes":   {before: withSAM, after: withSAM.With("Task.TaskRoleArn = !GetAtt JobRole.Arn"), want: "Web update 100>100", unmodelled: true},
		"an undeclared condition": {before: leftOut, after: leftOut.With("Scaling/Condition = Prd"), want: "Web none 100>100 scaling-lost", words: "Prd is not declared", unmodelled: true},
		"a missing export, two steps away": {
			before: queued, after: queued.With("Queue.KmsMasterKeyId = !ImportValue typo"),
			want: "Web unknown 100>100 will-fail", words: "no export named typo", unmodelled: true,
		},
	})
}

func TestTargetsThatCannotBeSeen(t *testing.T) {
	ownsService := func(a *testkit.Account) {
		_, err := a.CreateService("prod", "web", 80)
		check(err)
	}
	onlyTarget := testkit.Template(otherStack)
	onlyQueue := onlyTarget.With("Range =", queue)
	hiddenID := onlyTarget.With("/Parameters.Name = {Type: String, NoEcho: true, Default: web}", "Range.ResourceId = !Sub service/prod/${Name}")
	runAll(t, map[string]scenario{
		"behind another macro": {
			first: ownsService, before: onlyTarget, after: onlyTarget.With("/Transform = Acme"), want: "not-examined", words: "--change-set", unmodelled: true,
		},
		"that has none to hide": {before: onlyQueue, after: onlyQueue.With("/Transform = Acme"), want: "not-examined?", words: "Acme", unmodelled: true},
		"moved into an inclusion": {
			before: leftOut, after: leftOut.With("Scaling =", "Fn::Transform = "+inclusion), want: "Web none 100>100; not-examined", unmodelled: true,
		},
		"beside an inclusion": {before: leftOut, after: leftOut.With("Fn::Transform = " + inclusion), want: "Web none 100>100", unmodelled: true},
		"with an inclusion in it": {
			first: ownsService, before: onlyTarget, after: onlyTarget.With("Range.MaxCapacity =", "Range.Fn::Transform = "+inclusion), want: "range-cut", unmodelled: true,
		},
		"that moves to a service in plain sight": {
			first: ownsService, then: func(a *testkit.Account) {
				_, err := a.CreateService("prod", "api", 200)
				check(err)
			},
			before: hiddenID, after: onlyTarget.With("Range.ResourceId = service/prod/api"), want: "range-cut", words: "from 200 to 100",
		},
		"for a service whose name is hidden": {
			first: ownsService, before: hiddenID, after: hiddenID.With("Range.MaxCapacity = 9"), parameters: map[string]string{"Name": "web"}, want: "range-cut",
		},
	})
}

func TestValuesThatTheDeployItselfProvides(t *testing.T) {
	base := testkit.Template("Resources: {Q: {Type: AWS::SQS::Queue}}\nOutputs: {Cpu: {Value: 2, Export: {Name: cpu}}}")
	withBase := parent.With("Base = "+holding("base"), "App/DependsOn = Base")
	passing := withBase.With("App.Parameters.Cpu = !GetAtt Base.Outputs.Cpu")
	taking := leftOut.With("/Parameters.Cpu.Type = String", "Task.Cpu = !Ref Cpu")
	importing := leftOut.With("Task.Cpu = !ImportValue cpu")
	foreign := base.With("/Transform = Acme", "/Outputs =")
	storing := func(value string) testkit.Template {
		return base.With("Size = {Type: AWS::SSM::Parameter, Properties: {Name: /cpu, Value: " + value + "}}")
	}
	stored := func(a *testkit.Account) { a.SetSSMValue("/cpu", "1") }
	reading := shop.With("/Parameters.Cpu = {Type: 'AWS::SSM::Parameter::Value<String>', Default: /cpu}", "Task.Cpu = !Ref Cpu")
	scenarios := map[string]scenario{
		"a new child's output":        {after: passing, childrenAfter: children{"base": base, "app": taking}, want: "App/Web update 100>100"},
		"that it lacks":               {after: passing, childrenAfter: children{"base": base.With("/Outputs ="), "app": taking}, want: "App/Web unknown 100>100 will-fail", words: "has no output Cpu"},
		"whose template is not there": {after: passing, childrenAfter: children{"app": taking}, want: "App/Web update 100>100; not-examined?"},
		"whose template is broken":    {after: passing, childrenAfter: children{"base": testkit.Template("{"), "app": taking}, want: "App/Web update 100>100; not-examined?"},
		"that a macro may make":       {after: passing, childrenAfter: children{"base": foreign, "app": taking}, want: "App/Web update 100>100; not-examined?"},
		"a new output of an unread child": {
			before: withBase, after: passing, children: children{"base": base.With("/Outputs ="), "app": leftOut},
			childrenAfter: children{"base": foreign, "app": taking}, want: "App/Web update 100>100; not-examined?",
		},
		"an unread child's export": {after: withBase, childrenAfter: children{"base": foreign, "app": importing}, want: "App/Web update 100>100; not-examined?"},
		"an export of no child":    {after: parent, childrenAfter: children{"app": importing}, want: "App/Web unknown 100>100 will-fail", words: "no export named cpu"},
		"a sibling stores a new value": {
			first: stored, before: withBase, after: withBase, children: children{"base": storing("1"), "app": reading},
			childrenAfter: children{"base": storing("2")}, want: "App/Web unknown 100>? possible-reset", words: "Base/Size",
		},
		"or the same one": {first: stored, before: withBase, after: withBase, children: children{"base": storing("1"), "app": reading}, want: "App/Web none 100>100"},
		"or the first one": {
			after: withBase, childrenAfter: children{"base": storing("1"), "app": reading.With("Web.DesiredCount =")}, want: "App/Web update 100>100",
		},
		"for a dynamic reference": {
			first: stored, before: withBase, after: withBase, children: children{"base": storing("1"), "app": shop.With(`Task.Cpu = "{{resolve:ssm:/cpu}}"`)},
			childrenAfter: children{"base": storing("2")}, want: "App/Web unknown 100>? possible-reset",
		},
	}
	for name, s := range scenarios {
		if s.before == nil {
			s.before = parent
			s.children = children{"app": leftOut}
		}
		s.service = "App/Web"
		s.unmodelled = true // the sandbox makes up what is missing, and its stacks do not write to Parameter Store
		t.Run(name, s.run)
	}
}

func TestResourcesThatAreSwitchedOff(t *testing.T) {
	using := func(definition, value string) testkit.Template {
		return shop.With("/Parameters.Key = {Type: String, NoEcho: true, Default: ''}", "/Conditions.HasKey = !Not [!Equals [!Ref Key, '']]",
			"Agent = "+definition, "Agent/Condition = HasKey", "Task.Cpu = !If [HasKey, "+value+", 1]")
	}
	nested := using(holding("agent"), "!GetAtt Agent.Outputs.Cpu")
	plain := using("{Type: AWS::SQS::Queue}", "!Ref Agent")
	agent := children{"agent": testkit.Template("Resources: {Q: {Type: AWS::SQS::Queue}}\nOutputs: {Cpu: {Value: 2}}")}
	always := shop.With("Agent = "+holding("agent"), "Task.Cpu = !GetAtt Agent.Outputs.Cpu")
	runAll(t, map[string]scenario{
		"a nested stack stays off": {before: nested, after: nested, children: agent, want: "Web none 100>100"},
		"a resource stays off":     {before: plain, after: plain, want: "Web none 100>100"},
		"or may come on":           {before: nested, after: nested, children: agent, parameters: map[string]string{"Key": "a"}, want: "Web unknown 100>? possible-reset"},
		"one that is needed goes off": {
			before: always, after: always.With("/Conditions.Never = !Equals [a, b]", "Agent/Condition = Never"), children: agent,
			want: "Web unknown 100>? will-fail", words: "Agent will not exist", unmodelled: true,
		},
	})
}

func TestAChangeSetSettlesWhetherAResourceIsReplaced(t *testing.T) {
	const (
		edit  = "Queue.VisibilityTimeout = 60"
		doubt = "Web unknown 100>? possible-reset"
	)
	byRef := shop.With(queue, "Task.Family = !Ref Queue")
	byAttribute := shop.With(queue, "Task.Family = !GetAtt Queue.Other")
	custom := byRef.With("Queue/Type = Custom::Queue", "Queue.ServiceToken = other")
	runAll(t, map[string]scenario{
		"a template cannot":       {before: byRef, after: byRef.With(edit), then: denied("cloudformation:DescribeType"), want: doubt, words: "DescribeType is denied"},
		"a change set does":       {before: byRef, after: byRef.With(edit), then: denied("cloudformation:DescribeType"), changeSet: true, want: "Web none 100>100"},
		"not for every attribute": {before: byAttribute, after: byAttribute.With(edit), changeSet: true, want: doubt},
		"nor a custom resource":   {before: custom, after: custom.With(edit), changeSet: true, want: doubt},
	})
}

func TestRemediesFitHowTheTemplateIsMade(t *testing.T) {
	const reset = "Web update 100>4 count-reset unguarded-rollback?"
	looped := func(whole testkit.Template) testkit.Template {
		body := "{'${N}': " + string(whole.Get("Web").JSON()) + "}"
		return whole.With("/Transform = [AWS::LanguageExtensions]", "Web =", "Fn::ForEach::Each = [N, [Web], "+body+"]")
	}
	const both = "/Transform = [AWS::LanguageExtensions, Headcount]"
	switched := handoff.With("/Parameters.Scale = {Type: String, Default: auto}", "/Conditions.Auto = !Equals [!Ref Scale, auto]", "Scaling/Condition = Auto").Wired()
	runAll(t, map[string]scenario{
		"a loop": {
			before: looped(shop), after: looped(shop.With(newImage)), want: reset,
			words: "list Headcount after AWS::LanguageExtensions", remedied: looped(shop.With(newImage)).With(both),
		},
		"a condition turns the wiring off": {
			before: switched, after: switched, parameters: map[string]string{"Scale": "fixed"},
			want: "Web update 100>4 count-reset scaling-lost", words: "the condition Auto is false, which turns WebHandoff off",
		},
	})
}

func TestReasonsNameTheUsersEdit(t *testing.T) {
	runAll(t, map[string]scenario{
		"adopting a handoff":    {before: shop, after: handoff.ByMacro(), want: "Web update 100>100 (unguarded-rollback)", words: "wires the service"},
		"leaving the count out": {before: shop, after: leftOut, want: "Web update 100>100 (unguarded-rollback)", words: "leaves its count out"},
		"a count that a handoff applies": {
			before: handoff.ByMacro(), live: 5, after: handoff.With("Web.DesiredCount = 8", settings+".OnCountEdit = Apply").ByMacro(),
			want: "Web none 5>8", words: "changes its initial count",
		},
	})
}

// regionRecorder notes the region for which each read of the stack "network" is signed.
type regionRecorder struct {
	next    *http.Client
	mutex   sync.Mutex
	regions []string
}

func (r *regionRecorder) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	check(err)
	request.Body = io.NopCloser(bytes.NewReader(body))
	if strings.Contains(string(body), "StackName=network") {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		scope := strings.Split(request.Header.Get("Authorization"), "/") // key, date, region, service
		r.regions = append(r.regions, scope[2])
	}
	return r.next.Do(request)
}

func TestAStackOutputIsReadInItsRegion(t *testing.T) {
	for argument, want := range map[string]string{"": sandbox.DefaultRegion, ", Region: eu-west-1": "eu-west-1"} {
		a := testkit.NewAccount(t, sandbox.Options{})
		network := testkit.Template("Resources: {Q: {Type: AWS::SQS::Queue}}\nOutputs: {Cpu: {Value: 1}}")
		a.Try(sandbox.Deployment{Stack: "network", Template: network})
		template := shop.With("Task.Cpu = {Fn::GetStackOutput: {StackName: network, OutputName: Cpu" + argument + "}}")
		a.Running(shop.With("Task.Cpu = 1"), 100)

		recorder := &regionRecorder{next: a.Client()}
		config := a.Config()
		config.HTTPClient = recorder
		config.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "test", SecretAccessKey: "test"}, nil
		})
		p, err := plan.Run(t.Context(), config, plan.Deploy{Stack: testkit.Stack, Template: template})
		check(err)
		if summary(p) != "Web none 100>100" || !slices.Equal(recorder.regions, []string{want}) {
			t.Errorf("got %s from %v, want no change from %s", summary(p), recorder.regions, want)
		}
	}
}

func TestANewStackNeedsANameThatCloudFormationTakes(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	for name, isTaken := range map[string]bool{"a,b": false, "a b": false, "1a": false, strings.Repeat("a", 129): false, "Shop-2": true} {
		_, err := plan.Run(t.Context(), a.Config(), plan.Deploy{Stack: name, Template: shop})
		if (err == nil) != isTaken {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}
