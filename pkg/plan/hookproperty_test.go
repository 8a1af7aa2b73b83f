package plan_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/rehearse/madeup"
	"github.com/headcount/headcount/pkg/sandbox"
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
		d := draw{T: t, edits: edits, layout: rapid.SampledFrom([]string{"flat", "flat", "child"}).Draw(t, "layout")}
		d.common = slices.DeleteFunc(d.someEdits("common"), removesService)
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
			a.Scale(web, rapid.IntRange(10, 99).Draw(t, "live"))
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

		hook := unknowns(rapid.IntRange(0, 1<<unknownSwitches-1).Draw(t, "unknowns"))
		hook.SkipsSameTemplate = false
		answer := installGate(a, hook).deploy(t, deployment, byChangeSet)
		blocked := blockedByPlan(p)
		if answer.refuses() != (len(blocked) > 0) {
			t.Fatalf("plan blocks %v: %s\nthe gate: %+v\n%s\n%s", blocked, messages(p), answer, first, deployment.Template)
		}
		verdicts[answer.refuses()]++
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
		d := draw{T: t, edits: slices.Concat(edits, hiddenEdits, hiddenEdits), layout: "flat"}
		d.common = append(slices.DeleteFunc(d.someEdits("common"), removesService), fmt.Sprint("/Parameters.Key.NoEcho = ", d.oneIn(3, "NoEcho")))
		wiring := rapid.SampledFrom(slices.Sorted(maps.Keys(wirings))).Draw(t, "wiring")
		a := testkit.NewAccount(t, sandbox.Options{HookEvents: true})
		a.Succeeds(d.lay(a, d.running(), wiring))
		d.disturb(a, "Web")

		deployment := sandbox.Deployment{Stack: testkit.Stack, Template: d.lay(a, d.rename(d.shop()), wiring)}
		deployment.Parameters = rapid.SampledFrom([]map[string]string{nil, {"Key": "3"}, {"Key": "5"}}).Draw(t, "parameters")
		p, err := plan.Run(t.Context(), a.Config(), withStack(plan.Deploy{ChangeSet: createChangeSet(t, a, deployment)}))
		if err != nil || p.Serious() {
			return
		}
		hook := unknowns(rapid.IntRange(0, 1<<unknownSwitches-1).Draw(t, "unknowns"))
		if answer := installGate(a, hook).deploy(t, deployment, true); answer.refuses() {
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
	for name, source := range testkit.PublicTemplates(t) {
		parsed, err := template.Parse(source)
		check(err)
		a := testkit.NewAccount(t, madeup.Account(parsed))
		deployment := sandbox.Deployment{Template: source, Parameters: madeup.Parameters(parsed)}
		a.Try(deployment)
		resetsOnAnyUpdate := strings.Contains(summary(forecast(t, a, plan.Deploy{Template: source, Tags: map[string]string{"k": "v"}})), "count-reset")
		for _, hook := range []sandbox.Hook{{}, {SeesOldTemplate: true, SeesOldParameters: true, SeesChangeSetUnready: true}} {
			for _, byChangeSet := range []bool{false, true} {
				g := installGate(a, hook)
				answer := g.deploy(t, deployment, byChangeSet)
				// AWS runs a direct update of the same template only if a parameter or a tag is new.
				isAtRisk := !byChangeSet && strings.Contains(answer.Message, "may give any parameter a new value") && resetsOnAnyUpdate
				if answer.refuses() != isAtRisk || g.answers == nil || strings.Contains(answer.Message, "nothing was checked") {
					t.Errorf("%s: %s", name, answer.Message)
				}
			}
		}
	}
}
