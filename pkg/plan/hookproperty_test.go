package plan_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/rehearse/madeup"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/gatekit"
	"github.com/headcount/headcount/test/testkit"
)

// blockedByPlan returns the codes of plan's errors, less those of a deploy that AWS refuses by itself.
func blockedByPlan(p plan.Plan) []string {
	var found []string
	for _, f := range findingsOf(p) {
		isLeftToAWS := f.Code == "will-fail" || f.Code == "name-collision"
		if f.Severity == "error" && !f.Accepted && !isLeftToAWS {
			found = append(found, f.Code)
		}
	}
	return found
}

// The edits use no parameter, so the gate sees all that plan does.
func TestTheGateRefusesWhatPlanBlocks(t *testing.T) {
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		d := newDraw(t, "flat", "flat", "child")
		d.common = slices.DeleteFunc(d.someEdits("common"), spoilsTheStart)
		wiring := rapid.SampledFrom(slices.Sorted(maps.Keys(wirings))).Draw(t, "wiring")
		a := testkit.NewAccount(t, sandbox.Options{HookEvents: true})
		lay := func(whole testkit.Template, wiring, key string) testkit.Template {
			wired := wirings[wiring](whole.With("/Parameters =", "/Conditions.Three ="))
			if d.layout == "flat" {
				return wired
			}
			children{key: wired}.upload(a)
			return parent.With("App = " + holding(key))
		}
		first := d.running()
		a.Succeeds(lay(first, wiring, "first"))
		web := a.Get(map[string]string{"flat": "Web", "child": "App/Web"}[d.layout])
		isScaledByHand := !d.oneIn(4, "left as it is")
		if isScaledByHand {
			d.scale(a, web, 10)
		}
		a.Sleep(time.Minute)

		next := d.rename(d.shop())
		wiring = rapid.SampledFrom([]string{wiring, wiring, wiring, "none", "macro", "bare macro"}).Draw(t, "next wiring")
		deployment := sandbox.Deployment{Stack: testkit.Stack, Template: lay(next, wiring, "next")}
		byChangeSet := rapid.Bool().Draw(t, "change set")
		deploy := plan.Deploy{Template: deployment.Template}
		if byChangeSet {
			deploy = plan.Deploy{ChangeSet: createChangeSet(t, a, deployment)}
		}
		p, err := plan.Run(t.Context(), a.Config(), withStack(deploy))
		if err != nil {
			return // it changes nothing
		}

		hook := gatekit.Unknowns(rapid.IntRange(0, 1<<gatekit.UnknownSwitches-1).Draw(t, "unknowns"))
		hook.SkipsSameTemplate = false
		answer := gatekit.Install(a, hook).Submit(t, deployment, byChangeSet)
		blocked := blockedByPlan(p)
		if answer.Refuses() != (len(blocked) > 0) {
			t.Fatalf("plan blocks %v: %s\nthe gate: %+v\n%s\n%s", blocked, messages(p), answer, first, deployment.Template)
		}
		verdicts[answer.Refuses()]++
	})
	if verdicts[true] == 0 || verdicts[false] == 0 {
		t.Errorf("the verdicts were %v", verdicts)
	}
	t.Log(verdicts)
}

// Here the edits use a parameter, whose new value the gate may not be shown once the change set runs.
func TestTheGateRefusesNoChangeSetThatPlanPasses(t *testing.T) {
	passed := 0
	rapid.Check(t, func(t *rapid.T) {
		d := newDraw(t, "flat")
		d.edits = slices.Concat(d.edits, hiddenEdits, hiddenEdits, hiddenEdits)
		d.common = append(slices.DeleteFunc(d.someEdits("common"), spoilsTheStart), fmt.Sprint("/Parameters.Key.NoEcho = ", d.oneIn(3, "NoEcho")))
		wiring := rapid.SampledFrom(slices.Sorted(maps.Keys(wirings))).Draw(t, "wiring")
		a := testkit.NewAccount(t, sandbox.Options{HookEvents: true})
		a.Succeeds(d.lay(a, d.running(), wiring))
		d.disturb(a, "Web")

		deployment := sandbox.Deployment{Stack: testkit.Stack, Template: d.lay(a, d.rename(d.shop()), wiring)}
		deployment.Parameters = rapid.SampledFrom([]map[string]string{nil, {"Key": "3"}, {"Key": "5"}}).Draw(t, "parameters")
		p, err := plan.Run(t.Context(), a.Config(), withStack(plan.Deploy{ChangeSet: createChangeSet(t, a, deployment)}))
		if err != nil || fails(p) {
			return
		}
		hook := gatekit.Unknowns(rapid.IntRange(0, 1<<gatekit.UnknownSwitches-1).Draw(t, "unknowns"))
		if answer := gatekit.Install(a, hook).Submit(t, deployment, true); answer.Refuses() {
			t.Fatalf("plan passes: %s\nthe gate, under %+v: %s\n%s", messages(p), hook, answer.Message, deployment.Template)
		}
		passed++
	})
	t.Logf("plan and the gate passed %d change sets", passed)
}

func withStack(d plan.Deploy) plan.Deploy {
	d.Stack = testkit.Stack
	return d
}

func TestPublicTemplatesPassTheGateUnchanged(t *testing.T) {
	for name, source := range testkit.SomePublicTemplates(t) {
		parsed, err := template.Parse(source)
		check(err)
		a := testkit.NewAccount(t, madeup.Account(parsed))
		deployment := sandbox.Deployment{Template: source, Parameters: madeup.Parameters(parsed)}
		a.Try(deployment)
		resetsOnAnyUpdate := strings.Contains(summary(forecast(t, a, plan.Deploy{Template: source, Tags: map[string]string{"k": "v"}})), "count-reset")
		for _, hook := range []sandbox.Hook{{}, {SeesOldTemplate: true, SeesOldParameters: true, SeesChangeSetUnready: true}} {
			for _, byChangeSet := range []bool{false, true} {
				g := gatekit.Install(a, hook)
				answer := g.Submit(t, deployment, byChangeSet)
				// AWS runs a direct update of the same template only if a parameter or a tag is new.
				isAtRisk := !byChangeSet && strings.Contains(answer.Message, "may give any parameter a new value") && resetsOnAnyUpdate
				if answer.Refuses() != isAtRisk || g.Answers == nil || strings.Contains(answer.Message, "nothing was checked") {
					t.Errorf("%s: %s", name, answer.Message)
				}
			}
		}
	}
}

func TestTheGatesRoleIsExactlyTheCallsMade(t *testing.T) {
	made := map[string]bool{"s3:GetObjectVersion": true} // GetObject, by its name for a URL with a version
	record := func(g *gatekit.Account, d sandbox.Deployment, byChangeSet bool) {
		g.Submit(t, d, byChangeSet)
		for _, answer := range g.Answers {
			for _, action := range answer.Calls {
				made[action] = true
			}
		}
	}
	for _, byChangeSet := range []bool{false, true} {
		a, _ := everyRead(t)
		g := gatekit.Install(a, sandbox.Hook{Warn: true})
		next := everyReadTemplate.With(settings+".OnReplacement = Live", "Queue.DelaySeconds = 1", "Child = "+a.Nested(leftOut.With("Cluster.ClusterName = other")))
		record(g, sandbox.Deployment{Template: next.With(newName)}, byChangeSet)
		record(g, sandbox.Deployment{Template: next.Renamed("Web", "Site")}, byChangeSet)

		counted := shop.With("/Parameters.Count = {Type: Number, Default: 4}", "Web.DesiredCount = !Ref Count")
		g = gatekit.Install(testkit.NewAccount(t, sandbox.Options{}).Running(counted, 100), sandbox.Hook{})
		record(g, sandbox.Deployment{Template: counted.With(newImage)}, byChangeSet)
		record(g, sandbox.Deployment{Template: counted.With(newImage, settings+".OnReplacement = Live").ByMacro().Renamed("Web", "Site")}, byChangeSet)
	}

	var allowed []string
	policy := testkit.Template(testkit.Read(t, "gate.yaml")).Get("GateRole.Policies").Item(0)
	for _, statement := range policy.Get("PolicyDocument", "Statement").Items() {
		if branches := statement.Get("Fn::If"); branches != nil {
			statement = branches.Item(1)
		}
		if statement.Get("Effect").Text() == "Allow" && statement.Get("Sid").Text() != "Log" {
			allowed = append(allowed, statement.Get("Action").Texts()...)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(allowed)), slices.Sorted(maps.Keys(made))); diff != "" {
		t.Error(diff)
	}
}
