package wire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

var (
	switched = conditional.With(settings+".Wiring = Handoff", "/Conditions.B = !Equals [!Ref AWS::Region, b]", "/Conditions.C = !Equals [!Ref AWS::StackName, c]")
	// earlier is the handoff as the first release wired it: always there.
	earlier = switched.Protected().With("WebHandoff/Condition =",
		"WebHandoff.MinCapacity = !If [Auto, 2, !Ref AWS::NoValue]", "WebHandoff.MaxCapacity = !If [Auto, 100, !Ref AWS::NoValue]")
)

func otherTarget(id, condition string) string {
	return fmt.Sprintf("%s = {Type: AWS::ApplicationAutoScaling::ScalableTarget, Condition: %s, Properties: {ResourceId: !GetAtt Web.Name, MinCapacity: 7, MaxCapacity: 9}}", id, condition)
}

func TestHandoffExistsOnlyWithAutoscaling(t *testing.T) {
	const generated = "/Conditions.WebIsAutoscaled"
	several := switched.With(otherTarget("Other", "B"))
	for name, c := range map[string]wiringCase{
		"one target": {switched, []string{"WebHandoff/Condition = Auto", "WebHandoff.MaxCapacity = 100", "Web.DesiredCount = !If [Auto, !Ref AWS::NoValue, 4]"}},
		"several targets": {several, []string{
			"WebHandoff/Condition = WebIsAutoscaled", generated + " = !Or [!Condition Auto, !Condition B]", "WebHandoff.MinCapacity = !If [Auto, 2, 7]",
		}},
		"a service with a condition":         {switched.With("Web/Condition = C"), []string{generated + " = !And [!Condition C, !Condition Auto]"}},
		"which the target's implies":         {switched.With("/Conditions.Auto = !And [!Condition B, !Condition C]", "Web/Condition = C"), []string{"WebHandoff/Condition = Auto"}},
		"which implies the target's":         {switched.With("/Conditions.C = !And [!Condition B, !Condition Auto]", "Web/Condition = C"), []string{"WebHandoff/Condition = C"}},
		"targets that cover every case":      {several.With("/Conditions.B = !Not [!Condition Auto]"), []string{"WebHandoff/Condition ="}},
		"a count on the service's condition": {switched.With("Web/Condition = C", "Web.DesiredCount = !If [C, !Ref AWS::NoValue, 4]"), []string{"WebHandoff/Condition = WebIsAutoscaled"}},
		"an output awaits it":                {switched.With("/Outputs.O.Value = !GetAtt WebHandoff.Reason"), []string{"WebHandoff/Condition =", "WebHandoff.ServiceArn = !Ref Web"}},
		"a target is added": {switched.Protected().With(otherTarget("Other", "B")), []string{
			"WebHandoff/Condition = WebIsAutoscaled", "Web.DesiredCount = !If [Auto, !Ref AWS::NoValue, !If [B, !Ref AWS::NoValue, 4]]",
		}},
		"one of two goes":              {several.Protected().With("Scaling ="), []string{"WebHandoff/Condition = B", generated + " =", "Web.DesiredCount = !If [B, !Ref AWS::NoValue, 4]"}},
		"the only one goes":            {switched.Protected().With("Scaling ="), []string{"WebHandoff/Condition = Auto"}},
		"a target loses its condition": {switched.Protected().With("Scaling/Condition ="), []string{"WebHandoff/Condition =", "Web.DesiredCount ="}},
		"a target gains a condition":   {switched.With("Scaling/Condition =").Protected().With("Scaling/Condition = B"), []string{"WebHandoff/Condition = B"}},
		"switch to attribute":          {several.Protected().With(settings + ".Wiring = Attribute"), []string{"WebDesiredCount/Condition =", generated + " ="}},
		"switch to none":               {several.Protected().With(settings + ".Wiring = None"), []string{generated + " ="}},
		"its condition is used":        {several.Protected().With(settings+".Wiring = None", "Task/Condition = WebIsAutoscaled"), []string{generated + " = !Or [!Condition Auto, !Condition B]"}},
		"an earlier one is corrected":  {earlier, []string{"WebHandoff/Condition = Auto", "WebHandoff.MinCapacity = 2"}},
		"with an output that follows":  {earlier.With("/Outputs.O.Value = !If [Auto, !GetAtt WebHandoff.Reason, none]"), []string{"WebHandoff/Condition = Auto"}},
	} {
		t.Run(name, c.check)
	}
}

func TestHandoffThatOthersNeedStaysWithAWarning(t *testing.T) {
	for user, template := range map[string]testkit.Template{
		"Why":   earlier.With("/Outputs.Why.Value = !GetAtt WebHandoff.Reason"),
		"Queue": earlier.With("Queue = {Type: AWS::SQS::Queue, DependsOn: WebHandoff}"),
	} {
		result := add(t, wire.Options{}, template)
		note := result.Notes[0]
		if string(result.Text) != string(template) || !note.Warning || !strings.Contains(note.Message, "give "+user+" the scalable target's Condition") {
			t.Errorf("got %+v", note)
		}
	}
}

func TestManyConditionsFitFnOr(t *testing.T) {
	template := switched
	for i := range 11 {
		template = template.With(otherTarget(fmt.Sprint("T", i), fmt.Sprint("C", i)))
	}
	operands := template.Protected().Get("/Conditions.WebIsAutoscaled.Fn::Or")
	if len(operands.Items()) != 10 || len(operands.Item(9).Get("Fn::Or").Items()) != 3 {
		t.Errorf("got %s", operands.JSON())
	}
}

func TestReplacementGetsTheTemplatesCountWithAutoscalingOff(t *testing.T) {
	off := switched.With("/Parameters.Scaled.Default = 'no'")
	for name, template := range map[string]testkit.Template{
		"wire":            off.Protected(),
		"macro":           off.BareMacro(),
		"several targets": off.With(otherTarget("Other", "B")).BareMacro(),
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, sandbox.Options{})
			a.Succeeds(template)
			a.Scale(a.Get("Web"), 20)
			a.Succeeds(template.With("Web.ServiceName = next"))
			a.Expect("Web", 4)
		})
	}
}
