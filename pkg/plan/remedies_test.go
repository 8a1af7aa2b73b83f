package plan_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/test/testkit"
)

// This file follows the steps of plan's remedies. Every scenario goes through it.

// take applies a step to a template.
func take(step report.Step, deployed, t testkit.Template) testkit.Template {
	at := strings.TrimSuffix(step.Resource+"."+step.Property, ".")
	switch step.Action {
	case report.Set:
		return t.With(strings.TrimSpace(at + " = " + step.Value))
	case report.Change:
		return t.With(changed(t, step))
	case report.Restore:
		return restored(deployed, t, at)
	case report.Configure:
		return t.With(step.Resource + "/Metadata.Headcount." + strings.Replace(step.Value, ":", " =", 1))
	case report.Wire:
		return rewired(t, step.Resource)
	case report.Attach:
		return attached(t, step.Resource)
	case report.Accept:
		at = "/Metadata.HeadcountAccept." + step.Resource
		return t.With(at + " = [" + strings.Join(append(t.Get(at).Texts(), step.Value), ", ") + "]")
	default:
		return t
	}
}

func changed(t testkit.Template, step report.Step) (edit string) {
	switch step.Property {
	case "Tags":
		return step.Resource + ".Tags = [{Key: remedy, Value: followed}]"
	case "DiscoveryName":
		at := step.Resource + ".ServiceConnectConfiguration.Services"
		return at + " = [" + string(t.Get(at).Item(0).With("DiscoveryName", testkit.Value("another")).JSON()) + "]"
	}
	return step.Resource + "." + step.Property + " = another"
}

func restored(deployed, t testkit.Template, at string) testkit.Template {
	if at != "" {
		return t.With(at + " =" + valueAt(deployed, at))
	}
	for _, resource := range deployed.Get("/Resources").Fields() {
		if t.Get(resource.Key) == nil {
			t = t.With(resource.Key + " =" + valueAt(deployed, resource.Key))
		}
	}
	return t
}

// rewired has whatever wires a template act on it: the macro, the CDK or wire.
func rewired(t testkit.Template, service string) testkit.Template {
	parsed, err := template.Parse(t)
	check(err)
	switch {
	case parsed.UsesMacro():
		return t
	case len(parsed.Loops) > 0 && t.Get(service) == nil:
		return t.With("/Transform = [AWS::LanguageExtensions, Headcount]")
	case t.Get(service+"/Metadata.aws:cdk:path") != nil:
		return protect(t, service)
	}
	return t.Protected()
}

// protect does to a template what Headcount.protect(service) does, which is to write what wire writes.
func protect(t testkit.Template, service string, settings ...string) testkit.Template {
	at := service + "/Metadata.Headcount"
	if t.Get(at+".OnReplacement") == nil {
		t = t.With(at + ".OnReplacement = Live")
	}
	for _, setting := range settings {
		t = t.With(at + "." + setting)
	}
	return t.With("/Metadata.Headcount =").Protected().With(at + " =")
}

func attached(t testkit.Template, service string) testkit.Template {
	for _, resource := range t.Get("/Resources").Fields() {
		if resource.Value.Get("Type").Text() == template.TargetType {
			return t.With(fmt.Sprintf("%s.ResourceId = !Join [/, [service, %s, !GetAtt %s.Name]]", resource.Key, t.Get(service+".Cluster").JSON(), service))
		}
	}
	return t.With("Scaling =" + valueAt(shop, "Scaling"))
}

// stepsToTake returns the edits that a finding asks for, or else its acceptance if it offers that.
// Only a service that is written out in the root template, on one side of the deploy, is edited.
func stepsToTake(f report.Finding, service string, deployed, next testkit.Template) []report.Step {
	isAcceptance := func(step report.Step) bool { return step.Action == report.Accept }
	edits := slices.DeleteFunc(slices.Clone(f.Steps), isAcceptance)
	isInRoot := service != "" && !strings.Contains(service, "/") && cmp.Or(next.Get(service), deployed.Get(service)) != nil
	restoresNothing := slices.ContainsFunc(edits, func(step report.Step) bool { return step.Action == report.Restore }) && deployed.Get(service) == nil
	if isInRoot && len(edits) > 0 && !restoresNothing {
		return edits
	}
	return slices.DeleteFunc(slices.Clone(f.Steps), func(step report.Step) bool { return !isAcceptance(step) })
}

// followAll follows every remedy of a plan at once. first is the deployed template with those that
// must be deployed by themselves, or nil.
func followAll(p plan.Plan, deployed, next testkit.Template) (first, second testkit.Template, allAreEdits bool) {
	for _, s := range append(slices.Clone(p.Services), plan.Service{Findings: p.Findings}) {
		for _, f := range s.Findings {
			if f.Accepted {
				continue
			}
			steps := stepsToTake(f, s.Path(), deployed, next)
			if len(steps) == 0 {
				return nil, nil, false
			}
			for _, step := range steps {
				next = take(step, deployed, next)
			}
			if steps[len(steps)-1].Action != report.Alone {
				continue
			}
			deployed = deployed.With("/Transform ="+valueAt(next, "/Transform"), "/Metadata.Headcount ="+valueAt(next, "/Metadata.Headcount"))
			for _, step := range steps {
				deployed = take(step, deployed, deployed)
			}
			first = deployed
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

func (s scenario) mustPass(t *testing.T, a *testkit.Account, next testkit.Template, followed plan.Plan) {
	p := s.plan(t, a, next)
	// Where a value from outside has changed, no deploy can wire the service and do nothing else.
	if s.first != nil {
		p.Ignore("unguarded-rollback")
	}
	if !passes(p) {
		t.Fatalf("following %s\ngives %s", messages(followed), messages(p))
	}
	a.Inject(nil)
	bearOut(t, a, p, s.deployment(next))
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
