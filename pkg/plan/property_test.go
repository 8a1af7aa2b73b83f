package plan_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

var (
	// hiding is the shop with a NoEcho parameter and a condition on it, for edits to use.
	hiding = shop.With("/Parameters.Key = {Type: String, NoEcho: true, Default: '3'}", "/Conditions.Three = !Equals [!Ref Key, '3']",
		"/Conditions.Never = !Equals [a, b]", policy)

	edits = []string{
		newTag, newName, "Task.Cpu = 512", "Task.Tags = [{Key: a, Value: b}]", "Cluster.ClusterName = next", "Cluster.ClusterName =",
		"Web.LaunchType = EC2", "Web.LaunchType =", "Web.SchedulingStrategy = REPLICA", "Web.ServiceName = web",
		"Web.DesiredCount = 7", "Web.DesiredCount = 100", "Web.DesiredCount =",
		"Web.LoadBalancers = [{ContainerPort: 80}]", "Web.Tags = [{Key: a, Value: é}]", "Web.Tags = [{Key: a, Value: è}]",
		"Web.ServiceConnectConfiguration = {Enabled: true, Namespace: n, Services: [{PortName: http}]}",
		"Scaling.MinCapacity = 9", "Scaling.MaxCapacity = 20", "Scaling.SuspendedState.ScheduledScalingSuspended = true", "Scaling =",
		"Queue/Type = AWS::SQS::Queue", "Web =", "Web/Condition = Never", "Scaling/Condition = Never", newImage, newImage,
		percentages(50, 200), percentages(0, 100), percentages(100, 100), percentages(100, 120), "Web.DeploymentConfiguration =",
		"Cpu =", "Cpu/Condition = Never", "Cpu.PolicyName = load", stepDown, suspend, nightAndDay, nightAndDay, nightOnly, "Scaling.MinCapacity = 1",
		settings + ".OnReplacement = Live", settings + ".OnReplacement = Initial", settings + ".OnCountEdit = Apply",
		settings + ".Wiring = Handoff", settings + ".Wiring = Attribute", settings + ".Refresh = OnChange",
	}
	hiddenEdits = []string{
		"Task.Memory = !Ref Key", "Web.DesiredCount = !Ref Key", "Web.DesiredCount = !If [Three, 3, 50]",
		"Web.ServiceName = !If [Three, web, other]", "Web.HealthCheckGracePeriodSeconds = !If [Three, 1, !Ref AWS::NoValue]",
		"Scaling.MaxCapacity = !If [Three, 30, 90]", "Scaling/Condition = Three", "Cpu/Condition = Three",
		"Scaling.ScheduledActions = [" + night + ", !If [Three, " + morning + ", !Ref AWS::NoValue]]",
	}
	wirings = map[string]func(testkit.Template) testkit.Template{
		"none":       func(t testkit.Template) testkit.Template { return t },
		"wire":       testkit.Template.Wired,
		"refresh":    testkit.Template.Refreshed,
		"protected":  testkit.Template.Protected,
		"bare macro": testkit.Template.BareMacro,
		"macro":      testkit.Template.ByMacro,
	}
)

// draw is the choices that a deployed shop and the next one share.
type draw struct {
	*rapid.T
	edits  []string
	common []string
	layout string
}

func (d draw) someEdits(label string) []string {
	return rapid.SliceOfN(rapid.SampledFrom(d.edits), 0, 3).Draw(d.T, label)
}

func (d draw) oneIn(n int, label string) bool { return rapid.IntRange(1, n).Draw(d.T, label) == n }

func (d draw) shop() testkit.Template {
	template := hiding.With(d.common...).With(d.someEdits("edits")...)
	// What is left of a resource that an edit removed goes too, and so does what depends on it.
	if template.Get("Web/Type") == nil {
		template = template.With("Web =", "Scaling =")
	}
	if template.Get("Web/Condition") != nil {
		template = template.With("Scaling/Condition = Never")
	}
	if template.Get("Scaling/Type") == nil {
		template = template.With("Scaling =", "Cpu =", "Down =")
	}
	for _, id := range []string{"Cpu", "Down"} {
		if template.Get(id+"/Type") == nil {
			template = template.With(id + " =")
		} else if condition := template.Get("Scaling/Condition"); condition != nil {
			template = template.With(id + "/Condition = " + condition.Text())
		}
	}
	return template
}

func hasService(template testkit.Template) bool {
	return template.Get("Web") != nil && template.Get("Web/Condition") == nil
}

// running draws a shop that has its service.
func (d draw) running() testkit.Template {
	d.edits = slices.DeleteFunc(slices.Clone(d.edits), removesService)
	return d.shop()
}

func removesService(edit string) bool {
	return edit == "Web =" || strings.HasPrefix(edit, "Web/Condition")
}

// rename gives some of a shop's resources new logical ids.
func (d draw) rename(template testkit.Template) testkit.Template {
	if d.layout != "siblings" && hasService(template) && d.oneIn(4, "rename") {
		template = template.Renamed("Web", "Site")
		if d.oneIn(2, "name the predecessor") {
			template = template.With("Site/Metadata.Headcount.PreviousLogicalIds = [Web]")
		}
		if d.oneIn(2, "and all that goes with it") {
			template = template.Renamed("  Task:", "  Job:").Renamed("Ref Task", "Ref Job").Renamed("  Scaling:", "  Bounds:").Renamed("Ref Scaling", "Ref Bounds")
		}
	}
	if d.oneIn(10, "rename the policy") {
		template = template.Renamed("\n  Cpu:", "\n  Load:")
	}
	return template
}

// lay wires a shop and lays it out in stacks, uploads the children, and returns the root.
func (d draw) lay(a *testkit.Account, whole testkit.Template, wiring string) testkit.Template {
	const key = "/Parameters.Key = {Type: String, NoEcho: true, Default: '3'}"
	switch d.layout {
	case "child":
		children{"app": wirings[wiring](whole)}.upload(a)
		return parent.With(key, "App.Parameters.Key = !Ref Key")
	case "siblings":
		files := apart(whole)
		files.with("app", wirings[wiring](files["app"].With(settings+".PreviousLogicalIds = []"))).upload(a)
		return siblings.With(key, "App.Parameters.Key = !Ref Key", "Range.Parameters.Key = !Ref Key")
	}
	return wirings[wiring](whole)
}

// disturb does what happens to a service between two deploys.
func (d draw) disturb(a *testkit.Account, path string) {
	running := a.Get(path)
	if d.oneIn(4, "a schedule or another stack sets the range") {
		check(a.SetRange(running, rapid.IntRange(0, 40).Draw(d.T, "minimum"), 120))
	}
	a.Scale(running, rapid.IntRange(0, 100).Draw(d.T, "live"))
	if d.oneIn(8, "an outside release") {
		check(a.Edit(running, "TaskDefinition: pipeline:7"))
	}
	if d.oneIn(12, "deleted by hand") {
		check(a.DeleteService(running))
	}
	if d.oneIn(12, "read-only") {
		withProvider(sandbox.Provider{ReadOnly: true})(a)
	}
	a.Sleep(time.Minute)
}

// TestForecastIsWhatTheDeployDoes also holds the verdict, both ways: see verdictCounts.judge.
func TestForecastIsWhatTheDeployDoes(t *testing.T) {
	counts := verdictCounts{Refused: map[string]int{}, Printed: map[string]int{}}
	defer func() { t.Logf("%+v", counts) }()
	rapid.Check(t, func(t *rapid.T) {
		d := draw{T: t, edits: edits, layout: rapid.SampledFrom([]string{"flat", "flat", "child", "siblings"}).Draw(t, "layout")}
		hides := d.oneIn(3, "NoEcho")
		if hides {
			d.edits = slices.Concat(edits, hiddenEdits, hiddenEdits)
		}
		if d.layout != "siblings" {
			d.edits = append(slices.Clip(d.edits), "Web.Cluster = !GetAtt Cluster.Arn")
		}
		// The sandbox gives new services short ARNs too, so one that kept its name would keep its ARN.
		shortARNs := !hides && d.oneIn(5, "short ARNs")
		if shortARNs {
			d.edits = slices.DeleteFunc(slices.Clone(d.edits), func(edit string) bool { return strings.Contains(edit, "ServiceName") })
		}
		if d.layout == "siblings" {
			d.edits = slices.DeleteFunc(slices.Clone(d.edits), removesService) // its output would be missing
		}
		d.common = slices.DeleteFunc(d.someEdits("common"), removesService)
		wiring := rapid.SampledFrom(slices.Sorted(maps.Keys(wirings))).Draw(t, "wiring")
		a := testkit.NewAccount(t, sandbox.Options{
			Assumptions: sandbox.Assumptions{DoubtfulEditsStayInPlace: rapid.Bool().Draw(t, "in place")},
			ShortARNs:   shortARNs,
		})
		first := d.running()
		a.Succeeds(d.lay(a, first, wiring))
		if d.layout == "flat" {
			d.disturb(a, "Web")
		} else {
			d.disturb(a, "App/Web")
		}

		rolledBack := d.layout == "flat" && d.oneIn(8, "a deploy fails first")
		if rolledBack {
			a.Try(sandbox.Deployment{Template: d.lay(a, first.With(newImage), wiring), FailAt: "Web"})
		}

		next := d.rename(d.shop())
		if d.layout != "siblings" && d.oneIn(10, "move to another stack") {
			d.layout = map[string]string{"flat": "child", "child": "flat"}[d.layout]
		}
		isCDK := d.layout == "flat" && d.oneIn(3, "CDK")
		if isCDK {
			next = byCDK(next)
		}
		wiring = rapid.SampledFrom([]string{wiring, wiring, wiring, "none", "macro", "bare macro"}).Draw(t, "next wiring")
		deployment := sandbox.Deployment{Stack: testkit.Stack, Template: d.lay(a, next, wiring)}
		deployment.Tags = rapid.SampledFrom([]map[string]string{nil, nil, {"k": "v"}}).Draw(t, "tags")
		if hides {
			deployment.Parameters = rapid.SampledFrom([]map[string]string{nil, {"Key": "3"}, {"Key": "5"}}).Draw(t, "parameters")
		}
		deploy := plan.Deploy{Template: deployment.Template, Tags: deployment.Tags, Parameters: deployment.Parameters}
		if d.oneIn(4, "change set") {
			arn, err := a.CreateChangeSet(sandbox.ChangeSet{Name: "next", Deployment: deployment, IncludeNestedStacks: rapid.Bool().Draw(t, "nested change sets")})
			check(err)
			deploy = plan.Deploy{ChangeSet: arn}
		}
		p := forecast(t, a, deploy)
		if isCDK {
			speaksCDK(t, p)
		}
		s := p.Services[0]
		isMangled := deploy.ChangeSet != "" && strings.ContainsAny(string(next), "éè") // a change set's template has ? for them
		isObscured := hides || isMangled || rolledBack
		mustBeKnown := !isObscured && s.LiveCount != nil && !foreseesFailure(p, "error") && s.Action != services.MaybeReplace
		if mustBeKnown && (s.Action == services.Unknown || s.CountAfter == nil) {
			t.Fatalf("nothing is hidden, yet: %+v", p)
		}
		// The sandbox does not model a cleanup that deletes a namesake.
		if !strings.Contains(fmt.Sprint(p), "cleanup of the old one") {
			before := capacityOf(a)
			succeeded := bearOut(t, a, p, deployment)
			if succeeded {
				losses := before.lost(a)
				counts.judge(t, p, outcomeOfEdit{
					first: first, next: next, wired: wirings[wiring](next),
					before: before, after: capacityOf(a), losses: losses,
					isKnown: !isObscured && s.Action != services.MaybeReplace,
				})
			}
		}
	})
}
