package gate_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/gatekit"
	"github.com/headcount/headcount/test/testkit"
)

// underEveryUnknown runs a test for a direct update and for a change set, under each setting.
// The sample has each switch both off and on, for both kinds of deploy.
func underEveryUnknown(t *testing.T, test func(t testkit.T, hook sandbox.Hook, byChangeSet bool)) {
	sample := []int{0b000000, 0b011111, 0b101010}
	for bits := range 1 << gatekit.UnknownSwitches {
		if !testkit.Nightly() && !slices.Contains(sample, bits) {
			continue
		}
		hook := gatekit.Unknowns(bits)
		test(labelled{t, fmt.Sprintf("change set, %+v", hook)}, hook, true)
		if !hook.SeesChangeSetUnready {
			test(labelled{t, fmt.Sprintf("direct, %+v", hook)}, hook, false)
		}
	}
}

type labelled struct {
	*testing.T
	label string
}

func (l labelled) Fatalf(format string, args ...any) {
	l.Helper()
	l.T.Fatalf("%s\n%s", l.label, fmt.Sprintf(format, args...))
}

// hookCase deploys before, scales its service to 100, installs the gate, and deploys after.
type hookCase struct {
	before, after           testkit.Template
	children, childrenAfter children
	first, then             func(*testkit.Account)
	revertsDrift            bool
	parameters              map[string]string

	refuses string // a pattern of the code; "" if the deploy passes
	words   string
}

func (c hookCase) run(t testkit.T, hook sandbox.Hook, byChangeSet bool) {
	t.Helper()
	a := testkit.NewAccount(t, sandbox.Options{HookEvents: true})
	if c.first != nil {
		c.first(a)
	}
	c.children.upload(a)
	a.Succeeds(c.before)
	id := "Web"
	if c.children != nil {
		id = "App/Web"
	}
	web := a.Get(id)
	a.Scale(web, 100)
	if c.then != nil {
		c.then(a)
	}
	c.childrenAfter.upload(a)
	a.Sleep(time.Minute)
	web = a.Reread(web)

	g := gatekit.Install(a, hook)
	answer := g.Submit(t, sandbox.Deployment{Template: c.after, Parameters: c.parameters, RevertDrift: c.revertsDrift}, byChangeSet)
	if g.Answers == nil && hook.SkipsSameTemplate && string(c.before) == string(c.after) {
		return
	}
	isAsExpected := answer.Refuses() == (c.refuses != "") && strings.Contains(answer.Message, c.words)
	if !isAsExpected || len(answer.Message) > 900 || strings.Contains(g.GateLog.String(), "ERROR") {
		t.Fatalf("want %q saying %q, got %+v\n%s", c.refuses, c.words, answer, &g.GateLog)
	}
	if c.refuses == "" {
		return
	}
	failed := answer.Annotations[slices.IndexFunc(answer.Annotations, func(a gatekit.Annotation) bool { return a.Status == "FAILED" })]
	isNamed, _ := path.Match(c.refuses, failed.AnnotationName)
	if answer.ErrorCode != "NonCompliant" || !isNamed {
		t.Fatalf("want %s, got %+v", c.refuses, answer)
	}
	if now := a.Get(id); now.ARN != web.ARN || len(now.History) != len(web.History) {
		t.Fatalf("the refused deploy touched the service: %+v", now)
	}
}

func runHookCases(t *testing.T, cases map[string]hookCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			underEveryUnknown(t, c.run)
		})
	}
}

var byParameter = shop.With("/Parameters.Image = {Type: String, Default: 'shop:1'}", "Task.ContainerDefinitions = [{Name: web, Image: !Ref Image}]")

func scheduled(a *testkit.Account) { check(a.SetRange(a.Get("Web"), 90, 100)) }

func marked(t testkit.Template) testkit.Template {
	return testkit.Template("\ufeff# The shop\r\n" + string(t))
}

func TestGateRefusesEachBlockingFinding(t *testing.T) {
	spent := leftOut.With("/Metadata.HeadcountAccept.Web = [range-cut]")
	beside := byParameter.With("App = {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: 'https://private.s3.amazonaws.com/app'}}")
	hidden := shop.With("/Parameters.Count = {Type: Number, NoEcho: true, Default: 4}", "Web.DesiredCount = !Ref Count")
	sam := shop.With("/Transform = AWS::Serverless-2016-10-31", "Job = {Type: AWS::Serverless::Function, Properties: {InlineCode: x, Runtime: nodejs22.x, Handler: h}}")
	runHookCases(t, map[string]hookCase{
		"a new image": {
			before: shop, after: shop.With(newImage), refuses: "count-reset",
			words: "Web: [count-reset] in the template's Metadata.HeadcountAccept",
		},
		"through a parameter": {before: byParameter, after: byParameter, parameters: map[string]string{"Image": "shop:2"}, refuses: "*-reset"},
		"in a SAM template":   {before: sam, after: sam.With(newImage), refuses: "count-reset", words: "100"},
		"in a nested stack": {
			before: parent, children: children{"app": shop}, after: parent.With("App = " + holding("next")), childrenAfter: children{"next": shop.With(newImage)},
			refuses: "count-reset", words: "App/Web: [count-reset] in the root template's",
		},
		"a hidden count": {before: hidden, after: hidden.With(newImage), refuses: "*-reset"},
		"beside a child that it cannot read": {
			before: beside, after: beside, parameters: map[string]string{"Image": "shop:2"}, refuses: "*-reset",
			first: func(a *testkit.Account) {
				a.PutObject("private", "app", []byte("Resources: {Queue: {Type: AWS::SQS::Queue}}"))
			},
		},
		"after a byte order mark": {before: marked(shop), after: marked(shop.With(newImage)), refuses: "count-reset"},
		"a range":                 {before: leftOut, then: scheduled, after: leftOut.With("Scaling.SuspendedState.DynamicScalingInSuspended = true"), refuses: "range-reset"},
		"a stale copy":            {before: shop.Wired(), after: shop.Wired().With("Web.PropagateTags = SERVICE", "/Metadata.HeadcountAccept.Web = [count-reset]"), refuses: "stale-copy"},
		"a cut":                   {before: leftOut, after: leftOut.With("Scaling.MaxCapacity = 9"), refuses: "range-cut"},
		"a lost policy":           {before: leftOut.With(policy), after: leftOut, refuses: "scaling-lost"},
		"a drop in spite of Live": {before: recommended, after: recommended.With(newName, "Scaling.MaxCapacity = 2"), refuses: "replacement-drop"},
		"an adoption and an edit": {before: shop, after: recommended.With(newImage), refuses: "unguarded-rollback"},
		"a spent acceptance":      {before: spent, after: spent.With("Scaling.MaxCapacity = 9"), refuses: "range-cut", words: "spent"},
		"a mistyped acceptance":   {before: leftOut, after: leftOut.With("/Metadata.HeadcountAccept.Wbe = [range-cut]"), refuses: "settings-unused", words: "Wbe"},
		"an unknown code":         {before: leftOut, after: leftOut.With("/Metadata.HeadcountAccept.Web = [typo]"), refuses: "settings-unused", words: "typo"},
		"a hidden macro":          {before: recommended, after: testkit.Template("Transform: Headcount\nTransform: AWS::LanguageExtensions\n" + string(leftOut)), refuses: "settings-unused", words: "twice"},
		"a mistake in a child": {
			before: parent, children: children{"app": leftOut}, after: parent.With("App = " + holding("next")),
			childrenAfter: children{"next": leftOut.With("/Metadata.headcount = {}")}, refuses: "settings-unused", words: "App: ",
		},
		"a deletion":    {before: leftOut, after: leftOut.With("Web =", "Scaling ="), refuses: "service-deleted"},
		"a replacement": {before: leftOut, after: leftOut.With(newName), refuses: "replacement-drop", words: "starts at 2, where the old one has 100"},
	})
}

func TestGateLetsPass(t *testing.T) {
	const harmless = "it takes no tasks or scaling"
	stated := handoff.With(settings + ".OnReplacement = Minimum").ByMacro()
	recommended := handoff.With(settings + ".OnReplacement = Live").ByMacro()
	asWritten := func(a *testkit.Account) { a.Scale(a.Get("Web"), 4) }
	withParameter := shop.With("/Parameters.Delay = {Type: Number, Default: 1}", "Queue = {Type: AWS::SQS::Queue, Properties: {DelaySeconds: !Ref Delay}}")
	runHookCases(t, map[string]hookCase{
		"a neighbour's edit":          {before: withParameter, after: withParameter.With("Queue.VisibilityTimeout = 5"), parameters: map[string]string{"Delay": "2"}, words: harmless},
		"a count that is left out":    {before: leftOut, after: leftOut.With(newImage), words: harmless},
		"the macro":                   {before: shop.ByMacro(), after: shop.With(newImage).ByMacro(), words: harmless},
		"the remedy":                  {before: shop, after: recommended, words: harmless},
		"the remedy as it is printed": {before: shop, after: shop.Protected(), words: harmless},
		"its other remedy":            {before: shop, after: leftOut, words: harmless},
		"a rename":                    {before: recommended, after: recommended.Renamed("Web", "Site"), words: harmless},
		"a stated OnReplacement":      {before: stated, after: stated.With(newName), words: harmless},
		"a lower count that is meant": {before: unscaled, then: asWritten, after: unscaled.With("Web.DesiredCount = 1"), words: harmless},
		"an accepted finding": {
			before: shop, after: shop.With(newImage, "/Metadata.HeadcountAccept.Web = [count-reset]"), words: "the template accepts 1 finding",
		},
		"what AWS will refuse": {before: leftOut, after: leftOut.With("Scaling.MinCapacity = 101"), words: harmless},
		"a warning":            {before: leftOut, after: leftOut.With(newImage, "Web.DeploymentConfiguration = {MinimumHealthyPercent: 0, MaximumPercent: 100}"), words: harmless},
	})
}

func TestGateNeverTakesItsOwnBlindnessForARisk(t *testing.T) {
	minimum := leftOut.With("/Parameters.Min = {Type: Number, Default: 10}", "Scaling.MinCapacity = !Ref Min")
	lower := map[string]string{"Min": "5"}
	inCluster := leftOut.With("/Parameters.Name = {Type: String, Default: prod}", "Web.Cluster = !Ref Name", "Scaling.ResourceId = !Sub service/${Name}/${Web.Name}")
	named := func(parameter string) testkit.Template {
		return leftOut.With("/Parameters."+parameter+" = {Type: String, Default: web}", "Web.ServiceName = !Ref "+parameter)
	}
	hiddenCount := unscaled.With("/Parameters.Count = {Type: Number, NoEcho: true, Default: 100}", "Web.DesiredCount = !Ref Count")
	runHookCases(t, map[string]hookCase{
		"a parameter lowers the minimum": {before: minimum, after: minimum, parameters: lower},
		"beside another edit":            {before: minimum, after: minimum.With("Scaling.MaxCapacity = 120"), parameters: lower},
		"a schedule holds the range":     {before: inCluster, then: scheduled, after: inCluster.With(newImage)},
		"a parameter is renamed":         {before: named("Env"), after: named("Stage")},
		"a new parameter keeps the service": {
			before: leftOut, parameters: map[string]string{"On": "a"},
			after: leftOut.With("/Parameters.On = {Type: String, Default: b}", "/Conditions.IsOn = !Equals [!Ref 'On', a]", "Web/Condition = IsOn", "Scaling/Condition = IsOn"),
		},
		"a hidden count that nothing scales": {before: hiddenCount, after: hiddenCount.With(newImage)},
		"an accepted reset, through a parameter": {
			before: byParameter, after: byParameter.With("/Metadata.HeadcountAccept.Web = [count-reset]"), parameters: map[string]string{"Image": "shop:2"},
		},
	})
	underEveryUnknown(t, func(t testkit.T, hook sandbox.Hook, _ bool) {
		hookCase{before: shop, after: shop.With(newImage), revertsDrift: true}.run(t, hook, true)
	})
}

func TestADirectUpdatesAllClearSaysWhatItCannotSee(t *testing.T) {
	for _, byChangeSet := range []bool{false, true} {
		g := gatekit.Install(testkit.NewAccount(t, sandbox.Options{}).Running(leftOut, 100), sandbox.Hook{})
		answer := g.Submit(t, sandbox.Deployment{Template: leftOut.With(newImage)}, byChangeSet)
		if strings.Contains(answer.Message, "unless through a parameter") == byChangeSet {
			t.Errorf("got %s", answer.Message)
		}
	}
}

func TestGateRefusesALowerCountOfAServiceScaledByHand(t *testing.T) {
	underEveryUnknown(t, hookCase{before: unscaled, after: unscaled.With("Web.DesiredCount = 1"), refuses: "count-reset"}.run)
}

func TestGateInWarnModeOnlySays(t *testing.T) {
	underEveryUnknown(t, func(t testkit.T, hook sandbox.Hook, byChangeSet bool) {
		hook.Warn = true
		g := gatekit.Install(testkit.NewAccount(t, sandbox.Options{}).Running(shop.With("Web.DesiredCount = 2"), 100), hook)
		answer := g.Submit(t, sandbox.Deployment{Template: shop.With("Web.DesiredCount = 2", newImage)}, byChangeSet)
		if !answer.Refuses() || !strings.Contains(answer.Message, "from 100 to 2") {
			t.Fatalf("got %+v", answer)
		}
		g.Expect("Web", 2)
	})
}

func TestGateNeverRefusesARollback(t *testing.T) {
	underEveryUnknown(t, func(t testkit.T, hook sandbox.Hook, _ bool) {
		// Going back puts the fixed count in force, which the gate would refuse in a deploy.
		g := gatekit.Install(testkit.NewAccount(t, sandbox.Options{}).Running(shop, 100), hook)
		g.RollsBack(sandbox.Deployment{Template: leftOut.Broken().With("/Metadata.HeadcountAccept.Web = [unguarded-rollback]")})
		last := g.Answers[len(g.Answers)-1]
		if slices.ContainsFunc(g.Answers, gatekit.Answer.Refuses) || strings.Contains(last.Message, "rollback") != hook.RunsInRollback {
			t.Fatalf("got %+v", g.Answers)
		}
	})
}

func TestGateSpendsFewCallsWhereNothingIsAtStake(t *testing.T) {
	queue := testkit.Template("Resources: {Queue: {Type: AWS::SQS::Queue}}")
	underEveryUnknown(t, func(t testkit.T, hook sandbox.Hook, byChangeSet bool) {
		g := gatekit.Install(testkit.NewAccount(t, sandbox.Options{}), hook)
		children{"app": leftOut}.upload(g.Account)
		for _, next := range []testkit.Template{queue, queue.With("Queue.DelaySeconds = 1"), parent} {
			g.Submit(t, sandbox.Deployment{Template: next}, byChangeSet)
			for _, answer := range g.Answers {
				if answer.Refuses() || len(answer.Calls) > 2 {
					t.Fatalf("got %+v", answer)
				}
			}
		}
		children{"next": leftOut.With(newImage)}.upload(g.Account)
		g.Submit(t, sandbox.Deployment{Template: parent.With("App = " + holding("next"))}, byChangeSet)
		last := g.Answers[len(g.Answers)-1]
		if hook.RunsForNestedStacks && (len(last.Calls) != 1 || !strings.Contains(last.Message, "judged with its root")) {
			t.Fatalf("got %+v", last)
		}
	})
}

func TestTheBareMacrosChangeOfWiringIsAnAdoption(t *testing.T) {
	protected := shop.BareMacro()
	older := func(a *testkit.Account) { a.Install(a.Handler, testkit.OlderMacro{}) }
	upgrade := func(a *testkit.Account) { a.Install(a.Handler, wire.Macro{}) }
	runHookCases(t, map[string]hookCase{
		"the gate passes it":   {first: older, before: protected, then: upgrade, after: protected.With("/Description = upgraded")},
		"but not with an edit": {first: older, before: protected, then: upgrade, after: protected.With(newImage), refuses: "unguarded-rollback"},
	})
}

func TestAnAdoptionPassesOnlyWhereTheWholeDeployIsWiring(t *testing.T) {
	busy := byParameter.With("/Parameters.Delay = {Type: Number, Default: 1}", "Queue = {Type: AWS::SQS::Queue, Properties: {DelaySeconds: !Ref Delay}}")
	runHookCases(t, map[string]hookCase{
		"among parameters":   {before: busy, after: busy.BareMacro()},
		"a neighbour's edit": {before: busy, after: busy.With("Queue.VisibilityTimeout = 5").BareMacro(), refuses: "unguarded-rollback"},
	})
}
