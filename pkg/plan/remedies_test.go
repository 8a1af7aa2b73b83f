package plan_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/test/testkit"
)

// This file follows the remedies that plan prints, by their words alone. Every scenario goes through it.

// step is a phrase of a remedy, and the edit that it asks for. m holds the phrase's groups.
type step struct {
	phrase string
	edit   func(t testkit.Template, service string, m []string) testkit.Template
}

var steps = []step{
	{`set ([^;]+?) in the service's Metadata.Headcount`, func(t testkit.Template, service string, m []string) testkit.Template {
		for _, setting := range testkit.Value("{" + m[1] + "}").Fields() {
			t = t.With(fmt.Sprintf("%s/Metadata.Headcount.%s = %s", service, setting.Key, setting.Value.JSON()))
		}
		return t
	}},
	{`set (?:Minimum|min)HealthyPercent: (\d+) and (?:Maximum|maxHealthy)Percent: (\d+)`, func(t testkit.Template, service string, m []string) testkit.Template {
		at := service + ".DeploymentConfiguration."
		return t.With(at+"MinimumHealthyPercent = "+m[1], at+"MaximumPercent = "+m[2])
	}},
	{`set the (M..Capacity) of (\w+) to (\d+)`, func(t testkit.Template, _ string, m []string) testkit.Template {
		return t.With(m[2] + "." + m[1] + " = " + m[3])
	}},
	{`(?:put DesiredCount back|set DesiredCount) to (\d+)`, func(t testkit.Template, service string, m []string) testkit.Template {
		return t.With(service + ".DesiredCount = " + m[1])
	}},
	{`(\w+) does not run, .*write its ServiceLogicalId as plain text`, func(t testkit.Template, service string, m []string) testkit.Template {
		return t.With(m[1] + ".ServiceLogicalId = " + service)
	}},
	{`moved the range of (\w+) to (\d+) to (\d+),.*put the live range`, func(t testkit.Template, _ string, m []string) testkit.Template {
		return t.With(m[1]+".MinCapacity = "+m[2], m[1]+".MaxCapacity = "+m[3])
	}},
	{`(\w+) turns on .*take that out of its SuspendedState`, func(t testkit.Template, _ string, m []string) testkit.Template {
		return t.With(m[1] + ".SuspendedState =")
	}},
	{`the policy (\w+) .*give it another PolicyName`, func(t testkit.Template, _ string, m []string) testkit.Template {
		return t.With(m[1] + ".PolicyName = another")
	}},
	{`the policy (\w+) .*as its ScalingTargetId`, func(t testkit.Template, _ string, m []string) testkit.Template {
		return t.With(m[1]+".ResourceId =", m[1]+".ScalingTargetId = !Ref "+targetIn(t))
	}},
	{`(\w+) was changed outside the stack to (.*), and the deploy will overwrite it`, func(t testkit.Template, service string, m []string) testkit.Template {
		return t.With(service + "." + m[1] + " = " + m[2])
	}},
	{`change ServiceName|another ServiceName$`, func(t testkit.Template, service string, _ []string) testkit.Template {
		return t.With(service + ".ServiceName = another")
	}},
	{`give it another DiscoveryName`, func(t testkit.Template, service string, _ []string) testkit.Template {
		at := service + ".ServiceConnectConfiguration.Services"
		endpoint := t.Get(at).Item(0).With("DiscoveryName", testkit.Value("another"))
		return t.With(at + " = [" + string(endpoint.JSON()) + "]")
	}},
	{`a count or a minimum above 0`, func(t testkit.Template, service string, _ []string) testkit.Template {
		return t.With(service + ".DesiredCount = 1")
	}},
	{`write (?:it as|the target's ResourceId) .* Name attribute`, func(t testkit.Template, service string, _ []string) testkit.Template {
		cluster := t.Get(service + ".Cluster").JSON()
		return t.With(fmt.Sprintf("%s.ResourceId = !Join [/, [service, %s, !GetAtt %s.Name]]", targetIn(t), cluster, service))
	}},
	{`declare the target in this stack`, func(t testkit.Template, _ string, _ []string) testkit.Template {
		return t.With("Scaling =" + valueAt(shop, "Scaling"))
	}},
	{`(\w+) will fail: (\w+) is a target for the same service.*keep only (\w+)`, func(t testkit.Template, _ string, m []string) testkit.Template {
		if m[3] == m[1] {
			return t.With(m[2] + " =")
		}
		return t.With(m[1] + " =")
	}},
	{`; leave DesiredCount out`, func(t testkit.Template, service string, _ []string) testkit.Template {
		return t.With(service + ".DesiredCount =")
	}},
	{`change one of the service's Tags`, func(t testkit.Template, service string, _ []string) testkit.Template {
		return t.With(service + ".Tags = [{Key: remedy, Value: followed}]")
	}},
	{`call Headcount.protect\(service(?:, { (.*?) })?\)|into a call of Headcount.protect`, func(t testkit.Template, service string, m []string) testkit.Template {
		return protect(t, service, m[1])
	}},
	{`list Headcount after`, func(t testkit.Template, _ string, _ []string) testkit.Template {
		return t.With("/Transform = [AWS::LanguageExtensions, Headcount]")
	}},
	{`headcount wire -w`, func(t testkit.Template, _ string, _ []string) testkit.Template {
		return t.Protected()
	}},
}

// undoings are the phrases that ask to keep something as it is deployed, each with the path of that.
// $1 is the phrase's group, and SERVICE stands for the service's logical id.
var undoings = map[string]string{
	`a schedule of (\w+) .*keep or add a schedule`:  "$1.ScheduledActions",
	`the edit of (\w+) .*replace the service; keep`: "SERVICE.$1",
	`the edit of (\w+) .*rolls every task; keep`:    "$1",
	`a new TaskDefinition .*keep the deployed one`:  "Task",
	`a new (\w+) on a CODE_DEPLOY .*keep the`:       "SERVICE.$1",
	`the count is applied.*undo that edit`:          "SERVICE.DesiredCount",
}

var keepsWhatGoes = regexp.MustCompile(`keep (it in the stack|the target|that policy)`)

// undo follows the remedies of that kind.
func undo(deployed, t testkit.Template, service, message string) (edited testkit.Template, isEdit bool) {
	if service == "" || deployed.Get(service) == nil {
		return t, false
	}
	var paths []string
	for _, resource := range deployed.Get("/Resources").Fields() {
		if keepsWhatGoes.MatchString(message) && t.Get(resource.Key) == nil {
			paths = append(paths, resource.Key)
		}
	}
	for phrase, path := range undoings {
		if m := regexp.MustCompile(phrase).FindStringSubmatch(message); m != nil {
			paths = append(paths, strings.NewReplacer("SERVICE", service, "$1", m[len(m)-1]).Replace(path))
		}
	}
	for _, path := range paths {
		t = t.With(path + " =" + valueAt(deployed, path))
	}
	return t, paths != nil
}

// protect does to a template what Headcount.protect(service, { props }) does, which is to write what wire writes.
func protect(t testkit.Template, service, props string) testkit.Template {
	asSettings := strings.NewReplacer("OnReplacement.LIVE", "Live", "OnReplacement.MINIMUM", "Minimum", "OnCountEdit.APPLY", "Apply",
		"onReplacement", "OnReplacement", "onCountEdit", "OnCountEdit", "previousLogicalIds", "PreviousLogicalIds")
	at := service + "/Metadata.Headcount"
	t = t.With("/Metadata.Headcount =", at+" = {OnReplacement: Live}")
	for _, setting := range testkit.Value("{" + asSettings.Replace(props) + "}").Fields() {
		t = t.With(fmt.Sprintf("%s.%s = %s", at, setting.Key, setting.Value.JSON()))
	}
	return t.Protected().With(at + " =")
}

func targetIn(t testkit.Template) string {
	for _, f := range t.Get("/Resources").Fields() {
		if strings.HasSuffix(f.Value.Get("Type").Text(), "::ScalableTarget") {
			return f.Key
		}
	}
	panic("no target")
}

var (
	acceptance = regexp.MustCompile(`(?:put |call Headcount.accept\(stack, ")([\w/]+)(?:: \[|", ")([a-z-]+)(?:\] in the template's Metadata.HeadcountAccept|"\))`)
	// Such a remedy changes the wiring, which is deployed before the rest.
	byItself = regexp.MustCompile(`deploy that first, by itself`)
)

// follow makes the edits that a message asks for, or else accepts the finding if the message offers that.
func follow(t testkit.Template, service, message string) (edited testkit.Template, isEdit bool) {
	canEdit := service != "" && t.Get(service) != nil // it is written out in the root template
	for _, s := range steps {
		if m := regexp.MustCompile(s.phrase).FindStringSubmatch(message); m != nil && canEdit {
			t = s.edit(t, service, m)
			isEdit = true
		}
	}
	if m := acceptance.FindStringSubmatch(message); m != nil && !isEdit {
		at := "/Metadata.HeadcountAccept." + m[1]
		codes := append(t.Get(at).Texts(), m[2])
		return t.With(at + " = [" + strings.Join(codes, ", ") + "]"), true
	}
	return t, isEdit
}

// followAll follows every remedy of a plan at once. first is the deployed template with those that
// must be deployed by themselves, or nil.
func followAll(p plan.Plan, deployed, next testkit.Template) (first, second testkit.Template, allAreEdits bool) {
	for _, s := range append(slices.Clone(p.Services), plan.Service{Findings: p.Findings}) {
		for _, f := range s.Findings {
			if f.Accepted {
				continue
			}
			edited, isEdit := undo(deployed, next, s.Path(), f.Message)
			if !isEdit {
				edited, isEdit = follow(next, s.Path(), f.Message)
			}
			if !isEdit {
				return nil, nil, false
			}
			next = edited
			if byItself.MatchString(f.Message) && next.Get(s.Path()) != nil {
				deployed = deployed.With("/Transform ="+valueAt(next, "/Transform"), "/Metadata.Headcount ="+valueAt(next, "/Metadata.Headcount"))
				deployed, _ = follow(deployed, s.Path(), f.Message)
				first = deployed
			}
		}
	}
	return first, next, true
}

// valueAt returns what follows the = of an edit that copies a value, or its absence.
func valueAt(t testkit.Template, path string) string {
	if t.Get(path) == nil {
		return ""
	}
	return " " + string(t.Get(path).JSON())
}

func fails(p plan.Plan) bool  { return report.Policy{}.Fails(findingsOf(p)) }
func passes(p plan.Plan) bool { return !report.Policy{Strict: true}.Fails(findingsOf(p)) }

// followRemedies requires that the deploys which follow a plan's remedies pass --strict, and lose nothing.
func (s scenario) followRemedies(t *testing.T, p plan.Plan) {
	first, second, allAreEdits := followAll(p, s.before, s.after)
	if passes(p) || !allAreEdits || s.unmodelled {
		return
	}
	if first != nil {
		alone := s
		alone.tags = nil
		alone.parameters = nil
		then := s.then
		s.then = func(a *testkit.Account) {
			if then != nil {
				then(a)
			}
			alone.changeSet = false
			alone.mustPass(t, a, first, p)
		}
	}
	s.mustPass(t, s.arrange(t), second, p)
}

func (s scenario) mustPass(t *testing.T, a *testkit.Account, template testkit.Template, followed plan.Plan) {
	p := s.plan(t, a, template)
	// Where a value from outside has changed, no deploy can wire the service and do nothing else.
	if s.first != nil {
		p.Ignore("unguarded-rollback")
	}
	if !passes(p) {
		t.Fatalf("following %s\ngives %s", messages(followed), messages(p))
	}
	a.Inject(nil)
	bearOut(t, a, p, s.deployment(template))
}

func messages(p plan.Plan) string {
	text := summary(p)
	for _, f := range findingsOf(p) {
		text += "\n  " + f.Message
	}
	return text
}

func findingsOf(p plan.Plan) []report.Finding {
	findings := slices.Clone(p.Findings)
	for _, s := range p.Services {
		findings = append(findings, s.Findings...)
	}
	return findings
}
