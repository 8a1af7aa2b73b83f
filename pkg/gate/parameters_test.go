package gate_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/gatekit"
	"github.com/headcount/headcount/test/testkit"
)

// This file covers change sets that run, whose old parameters the gate is no longer shown.

const sizeParameter = "/Parameters.Size = {Type: String, Default: '3'}"

func expectChangeSetPasses(t *testing.T, before testkit.Template, after sandbox.Deployment) {
	t.Helper()
	a := testkit.NewAccount(t, sandbox.Options{HookEvents: true}).Running(before, 19)
	after.Stack = testkit.Stack
	if answer := gatekit.Install(a, sandbox.Hook{}).Submit(t, after, true); answer.Refuses() {
		t.Error(answer.Message)
	}
}

func TestATagOnATaskDefinitionThatUsesAParameter(t *testing.T) {
	sized := shop.With(sizeParameter, "Task.Memory = !Ref Size")
	expectChangeSetPasses(t, sized, sandbox.Deployment{Template: sized.With("Task.Tags = [{Key: a, Value: b}]")})
}

func TestAScheduleThatAParameterTurnsOff(t *testing.T) {
	const morning = "{ScheduledActionName: morning, ScalableTargetAction: {MinCapacity: 20}}"
	chosen := recommended.With(policy, sizeParameter, "/Conditions.Three = !Equals [!Ref Size, '3']",
		"Scaling.ScheduledActions = [!If [Three, "+morning+", !Ref AWS::NoValue]]")
	expectChangeSetPasses(t, chosen, sandbox.Deployment{Template: chosen.With(newName), Parameters: map[string]string{"Size": "5"}})
}

func TestAConditionThatNoParameterDecides(t *testing.T) {
	chosen := shop.With(sizeParameter, "/Conditions.Never = !Equals [a, b]", "Web.DesiredCount = !If [Never, 9, 4]")
	a := testkit.NewAccount(t, sandbox.Options{HookEvents: true}).Running(chosen, 19)
	next := sandbox.Deployment{Stack: testkit.Stack, Template: chosen.With("Queue/Type = AWS::SQS::Queue")}
	if answer := gatekit.Install(a, sandbox.Hook{}).Submit(t, next, false); answer.Refuses() {
		t.Error(answer.Message)
	}
}

func TestACountThatTheOldParameterLeftOut(t *testing.T) {
	conditional := shop.With(sizeParameter, "/Conditions.Three = !Equals [!Ref Size, '3']", "Scaling/Condition = Three")
	next := conditional.With("Scaling/Condition =", "Web.Tags = [{Key: a, Value: b}]")
	a := testkit.NewAccount(t, sandbox.Options{HookEvents: true}).Running(conditional.BareMacro(), 19)
	deployment := sandbox.Deployment{Stack: testkit.Stack, Template: next.BareMacro(), Parameters: map[string]string{"Size": "5"}}
	if answer := gatekit.Install(a, sandbox.Hook{SeesOldTemplate: true}).Submit(t, deployment, true); answer.Refuses() {
		t.Error(answer.Message)
	}
}

func TestAHiddenCountThatTheChangeSetLeavesAlone(t *testing.T) {
	hidden := shop.With(sizeParameter, "/Parameters.Size.NoEcho = true", "/Conditions.Three = !Equals [!Ref Size, '3']", "Web.DesiredCount = !If [Three, 3, 50]")
	expectChangeSetPasses(t, hidden, sandbox.Deployment{Template: hidden.With("Queue/Type = AWS::SQS::Queue")})
}

func TestATargetThatOnlyLooksEditedUnderTheNewParameter(t *testing.T) {
	const morning = "{ScheduledActionName: morning, ScalableTargetAction: {MinCapacity: 20}}"
	chosen := recommended.With(sizeParameter, "/Conditions.Three = !Equals [!Ref Size, '3']", "Scaling.MaxCapacity = 20",
		"Scaling.ScheduledActions = [!If [Three, "+morning+", !Ref AWS::NoValue]]")
	a := testkit.NewAccount(t, sandbox.Options{HookEvents: true}).Running(chosen, 37)
	if err := a.SetRange(a.Get("Web"), 1, 120); err != nil {
		t.Fatal(err)
	}
	next := sandbox.Deployment{Template: chosen.With("Scaling.ScheduledActions = ["+morning+"]", "Queue/Type = AWS::SQS::Queue"), Parameters: map[string]string{"Size": "5"}}
	if answer := gatekit.Install(a, sandbox.Hook{}).Submit(t, next, true); answer.Refuses() {
		t.Error(answer.Message)
	}
}
