package wire_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

func orderings() map[string]wiringCase {
	const (
		ordered   = "Scaling/DependsOn = WebHandoff"
		unordered = "Scaling/DependsOn ="
		queue     = "Queue/Type = AWS::SQS::Queue"
	)
	withConditions := bare.With("/Conditions = {A: !Equals [!Ref AWS::Region, us-east-1], B: !Equals [!Ref AWS::StackName, b]}")
	byName := []string{"Web.ServiceName = web", "Scaling.ResourceId = service/prod/web", "Web.Cluster = prod"}
	shared := withConditions.With("Twin = {Type: AWS::ECS::Service, Properties: {TaskDefinition: !Ref Task}}",
		"Scaling.ResourceId = !If [A, !Sub 'service/c/${Web.Name}', !Sub 'service/c/${Twin.Name}']")
	crossed := bare.With(byName...).With("Api = {Type: AWS::ECS::Service, DependsOn: Scaling, Properties: {ServiceName: api, Cluster: prod}}",
		"ApiScaling = {Type: AWS::ApplicationAutoScaling::ScalableTarget, Properties: {ResourceId: service/prod/api}}", "Web/DependsOn = ApiScaling")

	return map[string]wiringCase{
		"a target":                {bare, []string{ordered}},
		"one that names it":       {bare.With(byName...), []string{ordered}},
		"an attribute's":          {bare.With(settings + ".Wiring = Attribute"), []string{unordered}},
		"beside a name":           {bare.With(queue, "Scaling/DependsOn = Queue"), []string{"Scaling/DependsOn = [Queue, WebHandoff]"}},
		"beside a list":           {bare.With(queue, "Scaling/DependsOn = [Queue, Task]"), []string{"Scaling/DependsOn = [Queue, Task, WebHandoff]"}},
		"stated already":          {bare.Protected().With(queue, "Scaling/DependsOn = [WebHandoff, Queue]"), []string{"Scaling/DependsOn = [WebHandoff, Queue]"}},
		"a hand-written handoff":  {bare.With("Mine = {Type: Custom::DesiredCountHandoff, Properties: {ServiceArn: !Ref Web}}"), []string{"Scaling/DependsOn = Mine"}},
		"implied by a reference":  {bare.Protected().With(unordered, "Scaling.RoleARN = !GetAtt WebHandoff.Reason"), []string{unordered}},
		"a service left alone":    {bare.Protected().With(unordered, "/Hooks.H.Type = AWS::CodeDeploy::BlueGreen"), []string{unordered}},
		"a conditional target":    {withConditions.With("Scaling/Condition = A"), []string{ordered}},
		"one condition for both":  {withConditions.With("Scaling/Condition = A", "Web/Condition = A"), []string{ordered}},
		"one of two targets":      {withConditions.With("Scaling/Condition = A", otherTarget("Other", "B")), []string{ordered, "Other/DependsOn = WebHandoff"}},
		"a narrower condition":    {withConditions.With("/Conditions.Both = !And [!Condition A, !Condition B]", "Scaling/Condition = Both", "Web/Condition = A"), []string{ordered}},
		"a conditional service":   {withConditions.With(byName...).With("Web/Condition = A"), []string{unordered}},
		"unrelated conditions":    {withConditions.With(byName...).With("Web/Condition = A", "Scaling/Condition = B"), []string{unordered}},
		"a condition comes later": {withConditions.With(byName...).Protected().With("Web/Condition = A"), []string{unordered}},
		"shared":                  {shared, []string{"Scaling/DependsOn = [TwinHandoff, WebHandoff]"}},
		"shared, taking turns":    {shared.With("/Conditions.B = !Not [!Condition A]", "Web/Condition = A", "Twin/Condition = B"), []string{unordered}},
		"the service follows it":  {bare.With(byName...).With("Web/DependsOn = Scaling"), []string{unordered}},
		"the handoff follows it":  {bare.Protected().With("WebHandoff/DependsOn = Scaling"), []string{unordered}},
		"the handoff refers to it": {
			bare.With(queue, "Queue.QueueName = !Ref Scaling", "/Metadata.Headcount.InitialDesiredCount = !GetAtt Queue.QueueName"), []string{unordered},
		},
		"a renamed service":          {bare.Protected().With("WebHandoff =").Renamed("Web:", "Site:").Renamed("${Web.", "${Site."), []string{"Scaling/DependsOn = SiteHandoff"}},
		"a handoff deleted for good": {bare.Protected().With("WebHandoff =", settings+".Wiring = None"), []string{unordered}},
		"the user's own handoff":     {bare.With("ShiftHandoff/Type = AWS::SQS::Queue", "Scaling/DependsOn = ShiftHandoff"), []string{"Scaling/DependsOn = [ShiftHandoff, WebHandoff]"}},
		"two that would cross":       {crossed, []string{ordered, "ApiScaling/DependsOn ="}},
		"switch to attribute":        {bare.Protected().With(settings + ".Wiring = Attribute"), []string{unordered}},
		"switch to none":             {bare.With(queue, "Scaling/DependsOn = Queue").Protected().With(settings + ".Wiring = None"), []string{"Scaling/DependsOn = [Queue]"}},
	}
}

func TestTargetsFollowTheHandoff(t *testing.T) {
	for name, c := range orderings() {
		t.Run(name, func(t *testing.T) {
			c.check(t)
			if _, err := parse(t, c.template.Protected()).Waves(); err != nil {
				t.Error(err)
			}
			unwired, err := wire.Remove(c.template.Protected())
			if err == nil && strings.Contains(string(unwired.Text), "WebHandoff") {
				t.Errorf("unwire leaves:\n%s", unwired.Text)
			}
		})
	}
}

func TestADependencyThatWireCannotSeeStays(t *testing.T) {
	for name, template := range map[string]testkit.Template{
		"Typo":         bare,
		"ShiftHandoff": bare.With(`/Resources.Fn::ForEach::Q = [N, [Shift], {"${N}Handoff": {Type: AWS::SQS::Queue}}]`),
		"OtherHandoff": bare.With("/Resources.Fn::Transform = {Name: AWS::Include}"),
	} {
		expect(t, template.With("Scaling/DependsOn = "+name).Protected(), "Scaling/DependsOn = ["+name+", WebHandoff]")
	}
}

func TestACommentDoesNotMoveToTheHandoff(t *testing.T) {
	const target = "    Type: AWS::ApplicationAutoScaling::ScalableTarget\n"
	for written, want := range map[string]string{
		"DependsOn: Task # why\n":        "DependsOn: # why\n      - Task\n      - WebHandoff\n",
		"DependsOn: 'Task'   # a # b\n":  "DependsOn:   # a # b\n      - 'Task'\n      - WebHandoff\n",
		"DependsOn:\n      Task # why\n": "DependsOn: # why\n      - Task\n      - WebHandoff\n",
		"DependsOn: Task\n    # next\n":  "DependsOn:\n      - Task\n      - WebHandoff\n    # next\n",
		"DependsOn: [Task] # why\n":      "DependsOn: [Task, WebHandoff] # why\n",
	} {
		for _, newline := range []string{"\n", "\r\n", "\r"} {
			got := bare.Renamed(target, target+"    "+written).Renamed("\n", newline).Protected()
			if !strings.Contains(string(got), strings.ReplaceAll(want, "\n", newline)) {
				t.Errorf("%q: got\n%q", written, got)
			}
		}
	}
}

func TestCfnLintTakesEachDependency(t *testing.T) {
	testkit.NightlyOnly(t)
	t.Parallel()
	templates := map[string][]byte{}
	for name, c := range orderings() {
		templates[name+".yaml"] = c.template.Protected()
	}
	dependencyRules := []string{"E3004", "E3005", "W3005"}
	for name, findings := range testkit.Lint(t, templates) {
		for _, finding := range findings {
			rule, _, _ := strings.Cut(finding, ":")
			if slices.Contains(dependencyRules, rule) {
				t.Errorf("%s: %s", name, finding)
			}
		}
	}
}
