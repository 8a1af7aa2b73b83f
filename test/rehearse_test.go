package test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// withEstate returns a shell whose app.yaml nests a stack for each of 20 services, of every kind.
func withEstate(t *testing.T) *shell {
	shop := string(must(os.ReadFile("testdata/shop.yaml")))
	unscaled, _, _ := strings.Cut(shop, "  Scaling:")
	kinds := []struct{ name, template string }{
		{"Fixed", shop},
		{"LeftOut", strings.Replace(shop, "DesiredCount: 2", "", 1)},
		{"Protected", "Transform: Headcount\n" + shop},
		{"Imported", strings.Replace(shop, "DesiredCount: 2", "DesiredCount: !ImportValue count", 1)},
		{"Unscaled", unscaled},
	}
	s := newShell(t, "http://127.0.0.1:9")
	root := "Resources:\n"
	for _, kind := range kinds {
		s.write(kind.name+".yaml", strings.Replace(kind.template, "ServiceName: web", "", 1))
		for i := range 4 {
			root += fmt.Sprintf("  %s%d: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: %[1]s.yaml}}\n", kind.name, i)
		}
	}
	s.write("app.yaml", root)
	return s
}

func TestTwentyServicesFitAScreen(t *testing.T) {
	t.Parallel()
	out := withEstate(t).exits(0, "headcount rehearse app.yaml")
	expectLines(t, out,
		"SERVICE SCALING AS WRITTEN WITH HEADCOUNT",
		"Fixed0/Web 2-100 100 to 2 (new image) no loss",
		"LeftOut1/Web 2-100 100 to 1 (replacement) no loss",
		"Protected2/Web 2-100 no loss no loss",
		"Imported3/Web ? cannot tell cannot tell",
		"Unscaled0/Web none - -",
		"At risk: 8 of 20 services, and perhaps 4 more.",
		"4 services with no scalable target",
	)
	if lines := strings.Count(out, "\n"); lines > 40 {
		t.Errorf("%d lines:\n%s", lines, out)
	}
}

func TestTheSummaryCountsALongListOfWhatWasSkipped(t *testing.T) {
	t.Parallel()
	s := newShell(t, "http://127.0.0.1:9")
	template := string(must(os.ReadFile("testdata/shop.yaml"))) + "  Api: {Type: AWS::ECS::Service, Properties: {TaskDefinition: 'api:1'}}\n"
	for i := range 9 {
		template += fmt.Sprintf("  Site%d: {Type: AWS::ECS::ExpressGatewayService}\n", i)
	}
	s.write("app.yaml", template)
	expectLines(t, s.exits(0, "headcount rehearse app.yaml"), "Not rehearsed: Site1 is an Express", "Not rehearsed: 7 more, which --tables lists.")
	expectLines(t, s.exits(0, "headcount rehearse app.yaml --tables"), "Not rehearsed: Site8 is an Express")
}

func TestRehearsePrintsTablesWhenAsked(t *testing.T) {
	t.Parallel()
	s := withEstate(t)
	for flags, want := range map[string]int{"--tables": 20, "--service Fixed0/Web --service Unscaled1/Web": 2} {
		if got := strings.Count(s.exits(0, "headcount rehearse app.yaml "+flags), "\nscale out "); got != want {
			t.Errorf("%s gave %d tables", flags, got)
		}
	}
	s.exits(1, "headcount rehearse app.yaml --tables --json")
}

func TestRehearseJSON(t *testing.T) {
	t.Parallel()
	out := withEstate(t).exits(0, "headcount rehearse app.yaml --json --service Fixed0/Web --service Imported0/Web --service Unscaled0/Web")
	compact := string(must(json.Marshal(json.RawMessage(out))))
	for _, want := range []string{
		`{"services":[{"nestedStack":"Fixed0","logicalId":"Web","scaling":{"minCapacity":2,"maxCapacity":100},"verdict":"loses","atRisk":true,` +
			`"guesses":[],"notes":[],"results":[`,
		`{"step":"replacement","wiring":"count left out","count":2,"lowest":1,"lost":true}`,
		`{"step":"rename","wiring":"with Headcount","count":100,"lowest":100,"lost":false}`,
		`{"step":"count edit","wiring":"count left out","count":null,"lowest":null,"lost":false}`,
		`"verdict":"cannot-tell","atRisk":false,"guesses":["Imported0/Web.DesiredCount"]`,
		`"scaling":null,"verdict":"not-scaled","atRisk":false`,
		`"skipped":[],"conclusion":["At risk: 1 of 3 services, and perhaps 1 more.",`,
	} {
		if !strings.Contains(compact, want) {
			t.Errorf("no %s in %s", want, compact)
		}
	}
	if diff := cmp.Diff(3*9*3, strings.Count(compact, `"step"`)); diff != "" {
		t.Errorf("every cell should be there: %s", diff)
	}
}
