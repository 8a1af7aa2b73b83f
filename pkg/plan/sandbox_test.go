package plan_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/headcount/headcount/pkg/internal/madeup"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/testkit"
	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
)

var edits = []string{
	newTag, newName, "Task.Cpu = 512", "Task.Tags = [{Key: a, Value: b}]", "Cluster.ClusterName = next", "Web.Cluster = !GetAtt Cluster.Arn",
	"Web.LaunchType = EC2", "Web.LaunchType =", "Web.SchedulingStrategy = REPLICA", "Web.DesiredCount = 7", "Web.DesiredCount =",
	"Web.LoadBalancers = [{ContainerPort: 80}]", "Scaling.MinCapacity = 9", "Scaling.MaxCapacity = 20", "Scaling =", "Queue/Type = AWS::SQS::Queue",
	settings + ".OnReplacement = Live", settings + ".OnReplacement = Initial", settings + ".Wiring = Handoff", settings + ".Wiring = Attribute", settings + ".Refresh = OnChange",
}

func randomTemplate(t *rapid.T, common []string) testkit.Template {
	template := shop.With(common...).With(rapid.SliceOfN(rapid.SampledFrom(edits), 0, 3).Draw(t, "edits")...)
	if template.Get("Scaling.ResourceId") == nil {
		template = template.With("Scaling =")
	}
	return template
}

func TestForecastIsWhatTheDeployDoes(t *testing.T) {
	wirings := []func(testkit.Template) testkit.Template{func(t testkit.Template) testkit.Template { return t }, testkit.Template.Wired, testkit.Template.ByMacro}
	rapid.Check(t, func(t *rapid.T) {
		common := rapid.SliceOfN(rapid.SampledFrom(edits), 0, 3).Draw(t, "common")
		wiring := rapid.IntRange(0, 2).Draw(t, "wiring")
		a := testkit.NewAccount(t, sandbox.Options{Assumptions: sandbox.Assumptions{DoubtfulEditsStayInPlace: rapid.Bool().Draw(t, "in place")}})
		a.Running(wirings[wiring](randomTemplate(t, common)), rapid.IntRange(0, 100).Draw(t, "live"))
		next, id := randomTemplate(t, common), "Web"
		if rapid.IntRange(0, 5).Draw(t, "rename") == 5 {
			next, id = next.Renamed("Web", "Site").With("Site/Metadata.Headcount.PreviousLogicalIds = [Web]"), "Site"
		}
		next = wirings[rapid.SampledFrom([]int{wiring, wiring, 0, 2}).Draw(t, "next wiring")](next)
		tags := rapid.SampledFrom([]map[string]string{nil, nil, {"k": "v"}}).Draw(t, "tags")

		before := a.Get("Web")
		p := forecast(t, a, plan.Deploy{Template: next, Tags: tags})
		s := p.Services[0]
		result := a.Try(sandbox.Deployment{Template: next, Tags: tags})
		if collides := slices.ContainsFunc(s.Findings, func(f plan.Finding) bool { return f.Code == "name-collision" }); collides || !result.Succeeded() {
			if collides == result.Succeeded() && s.Action != plan.MaybeReplace {
				t.Fatalf("forecast %s, but: %+v", summary(p), result)
			}
			return
		}
		after, did := a.Get(id), plan.None
		switch {
		case id != "Web":
			did = plan.Create
		case after.ARN != before.ARN:
			did = plan.Replace
		case slices.Contains(result.Updated, id):
			did = plan.Update
		}
		if s.Action != did && (s.Action != plan.MaybeReplace || did == plan.None) || s.CountAfter == nil && s.Action != plan.MaybeReplace || s.CountAfter != nil && *s.CountAfter != after.Count() {
			t.Fatalf("forecast %s (%s), but it did %s, to %d", summary(p), s.Reason, did, after.Count())
		}
	})
}

func TestPublicTemplatesPlanAsUnchanged(t *testing.T) {
	for name, source := range testkit.PublicTemplates(t) {
		parsed, err := template.Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		a := testkit.NewAccount(t, madeup.Account(parsed))
		if result := a.Try(sandbox.Deployment{Template: source, Parameters: madeup.Parameters(parsed)}); !result.Succeeded() {
			t.Fatalf("%s: %+v", name, result)
		}
		expectUnchanged(t, name, forecast(t, a, plan.Deploy{Template: source}))
		// Drift is reported only where a deploy would overwrite it, so force an update.
		for _, s := range forecast(t, a, plan.Deploy{Template: source, Tags: map[string]string{"k": "v"}}).Services {
			if s.Action != plan.Update || slices.ContainsFunc(s.Findings, func(f plan.Finding) bool { return f.Code == "drift" }) {
				t.Errorf("%s: %+v", name, s)
			}
		}
	}
}

func expectUnchanged(t *testing.T, name string, p plan.Plan) {
	t.Helper()
	if len(p.Services) == 0 || p.Serious() {
		t.Errorf("%s: %+v", name, p)
	}
	for _, s := range p.Services {
		// Nobody can see whether a NoEcho value from Parameter Store is still the same.
		if s.Action != plan.None && !strings.Contains(s.Reason, "is NoEcho") {
			t.Errorf("%s: %+v", name, s)
		}
	}
}
