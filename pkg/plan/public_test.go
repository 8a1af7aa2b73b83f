package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/rehearse/madeup"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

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
			if s.Action != services.Update || slices.ContainsFunc(s.Findings, func(f report.Finding) bool { return f.Code == "drift" }) {
				t.Errorf("%s: %+v", name, s)
			}
		}
	}
}

func expectUnchanged(t *testing.T, name string, p plan.Plan) {
	t.Helper()
	if len(p.Services) == 0 || fails(p) {
		t.Errorf("%s: %+v", name, p)
	}
	for _, s := range p.Services {
		// Nobody can see whether a NoEcho value from Parameter Store is still the same.
		if s.Action != services.None && !strings.Contains(s.Reason, "is NoEcho") {
			t.Errorf("%s: %+v", name, s)
		}
	}
}
