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
		balanced, "Web.Tags = [{Key: a, Value: é}]", "Web.Tags = [{Key: a, Value: è}]",
		connected,
		"Scaling.MinCapacity = 9", "Scaling.MaxCapacity = 20", pause, "Scaling =",
		"Queue/Type = AWS::SQS::Queue", "Web =", "Web/Condition = Never", "Scaling/Condition = Never", newImage, newImage,
		percentages(50, 200), percentages(0, 100), percentages(100, 100), percentages(100, 120), "Web.DeploymentConfiguration =",
		"Cpu =", "Cpu/Condition = Never", "Cpu.PolicyName = load", suspend, nightAndDay, nightAndDay, nightOnly, "Scaling.MinCapacity = 1",
		settings + ".OnReplacement = Live", settings + ".OnReplacement = Initial", settings + ".OnCountEdit = Apply",
		settings + ".Wiring = Handoff", settings + ".Wiring = Attribute", settings + ".Refresh = OnChange",
	}
	themes = []theme{
		{},
		{},
		{start: hiding.With("Cpu =").WithStep("Up", stepUp).WithStep("Down", stepDown), edits: []string{
			"UpAlarm =", "UpAlarm.ActionsEnabled = false", "UpAlarm.AlarmActions = [!Ref Down]", "UpAlarm.Threshold = 80", "DownAlarm =",
			"Up =", "Up.PolicyName = more", policy, suspend, newName,
		}},
		{start: hiding.WithStep("Down", stepDown), edits: []string{
			"Cpu.PolicyName = load", namesake, "Down.PolicyName = less", "Cpu =", newName, "Web.LaunchType =",
			"Cpu.TargetTrackingScalingPolicyConfiguration.PredefinedMetricSpecification.PredefinedMetricType = ECSServiceAverageMemoryUtilization",
		}},
		{start: hiding.With(nightAndDay), edits: []string{
			schedules(night, having(morning, ended)), schedules(night, having(morning, endsLater)), schedules(night, having(morning, startsLate)),
			schedules(having(night, ended), morning), schedules(morning), nightOnly, "Scaling.ScheduledActions =", pause, "Cpu =",
		}},
		{start: hiding.With(ownResource("Night", night), ownResource("Morning", morning)), edits: []string{
			"Morning =", "Night =", "Morning.EndTime = '2020-01-01T00:00:00Z'", "Night.StartTime = '2099-01-01T00:00:00Z'", pause, "Cpu =", newName,
		}},
		{start: hiding.With(balanced), edits: []string{unbalanced, "Web.LoadBalancers =", registered, registered, unregistered, connected, newName}},
		{start: hiding.With("Web.LaunchType = EC2", onHostPort), hasInstances: true, edits: []string{
			newRevision, newRevision, newImage, onePerHost, strings.ReplaceAll(onHostPort, "8080", "8081"), newName,
			percentages(50, 200), percentages(99, 200), percentages(50, 100), noRebalancing,
		}},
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

const namesake = "Down.PolicyName = cpu"

// theme is a shop to start from, and the edits that bear on it. They make up most of those that are drawn.
type theme struct {
	start        testkit.Template
	edits        []string
	hasInstances bool
}

// draw is the choices that a deployed shop and the next one share.
type draw struct {
	*rapid.T
	edits  []string
	common []string
	layout string
	theme  theme
}

func newDraw(t *rapid.T, layouts ...string) draw {
	d := draw{T: t, edits: edits, layout: rapid.SampledFrom(layouts).Draw(t, "layout")}
	d.theme = themes[rapid.IntRange(0, len(themes)-1).Draw(t, "theme")]
	if d.theme.start == nil {
		d.theme.start = hiding
	}
	for range 15 {
		d.edits = slices.Concat(d.theme.edits, d.edits)
	}
	return d
}

func (d draw) someEdits(label string) []string {
	return rapid.SliceOfN(rapid.SampledFrom(d.edits), 0, 3).Draw(d.T, label)
}

func (d draw) oneIn(n int, label string) bool { return rapid.IntRange(1, n).Draw(d.T, label) == n }

func (d draw) shop() testkit.Template {
	template := d.theme.start.With(d.common...).With(d.someEdits("edits")...)
	// What is left of a resource that an edit removed goes too, and so does what depends on it.
	if template.Get("Web/Type") == nil {
		template = template.With("Web =", "Scaling =")
	}
	if template.Get("Web/Condition") != nil {
		template = template.With("Scaling/Condition = Never")
	}
	if template.Get("Scaling/Type") == nil {
		template = template.With("Scaling =")
	}
	for _, id := range []string{"Cpu", "Up", "Down", "UpAlarm", "DownAlarm", "Night", "Morning"} {
		needed := "Scaling"
		if policy, isAlarm := strings.CutSuffix(id, "Alarm"); isAlarm {
			needed = policy
		}
		if template.Get(id+"/Type") == nil || template.Get(needed) == nil {
			template = template.With(id + " =")
		} else if condition := template.Get(needed + "/Condition"); condition != nil {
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
	d.edits = slices.DeleteFunc(slices.Clone(d.edits), spoilsTheStart)
	return d.shop()
}

func removesService(edit string) bool {
	return edit == "Web =" || strings.HasPrefix(edit, "Web/Condition")
}

// spoilsTheStart reports whether an edit leaves no service, is refused, or has a result that hangs on the order of work.
func spoilsTheStart(edit string) bool {
	return removesService(edit) || edit == percentages(100, 100) || edit == namesake
}

// rename gives some of a shop's resources new logical ids.
func (d draw) rename(template testkit.Template) testkit.Template {
	if d.layout != "siblings" && hasService(template) && d.oneIn(4, "rename") {
		template = template.Renamed("Web", "Site")
		if d.oneIn(2, "name the predecessor") {
			template = template.With("Site/Metadata.Headcount.PreviousLogicalIds = [Web]")
		}
		if d.oneIn(2, "and all that goes with it") {
			template = template.Renamed("  Task:", "  Job:").Renamed("Ref Task", "Ref Job").Renamed("  Scaling:", "  Bounds:").Renamed("Ref Scaling", "Ref Bounds").
				Renamed("DependsOn: Scaling", "DependsOn: Bounds")
		}
	}
	if d.oneIn(8, "rename the policy") {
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

// scale gives a service its live count, and its cluster about as many instances if it needs them.
func (d draw) scale(a *testkit.Account, running sandbox.Service, fewest int) {
	if !d.theme.hasInstances {
		a.Scale(running, rapid.IntRange(fewest, 100).Draw(d.T, "live"))
		return
	}
	tasks := rapid.IntRange(fewest, 12).Draw(d.T, "live")
	a.Scale(running, tasks)
	for range tasks + rapid.SampledFrom([]int{0, 0, 1, tasks}).Draw(d.T, "spare instances") {
		a.AddInstance(running.Cluster, nil)
	}
}

// disturb does what happens to a service between two deploys.
func (d draw) disturb(a *testkit.Account, path string) {
	running := a.Get(path)
	if d.oneIn(4, "a schedule or another stack sets the range") {
		check(a.SetRange(running, rapid.IntRange(0, 40).Draw(d.T, "minimum"), 120))
	}
	d.scale(a, running, 0)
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
		d := newDraw(t, "flat", "flat", "child", "siblings")
		hides := d.oneIn(3, "NoEcho")
		if hides {
			d.edits = slices.Concat(d.edits, hiddenEdits, hiddenEdits, hiddenEdits)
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
		d.common = slices.DeleteFunc(d.someEdits("common"), spoilsTheStart)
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
		// The sandbox does not model a cleanup that deletes a service's namesake.
		if !strings.Contains(fmt.Sprint(p), "cleanup of the old one may") {
			before := capacityOf(a)
			succeeded := bearOut(t, a, p, deployment)
			if succeeded {
				losses := lostSince(a, before)
				counts.judge(t, p, outcomeOfEdit{
					first: first, next: next, wired: wirings[wiring](next),
					before: before, after: capacityOf(a), losses: losses,
					isKnown: !isObscured && s.Action != services.MaybeReplace,
				})
			}
		}
	})
}
