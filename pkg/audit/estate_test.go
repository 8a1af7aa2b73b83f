package audit_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/audit"
	"github.com/headcount/headcount/pkg/awsclient/identity"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// shop starts at 4 and scales from 2 to 100. Its cluster is not its own, so it can be deployed many times.
var shop = testkit.Shop.With("/Resources.Cluster =", "Web.Cluster = prod", "Scaling.ResourceId = !Sub service/prod/${Web.Name}")

var (
	noService = testkit.Template("Resources: {Topic: {Type: AWS::SNS::Topic}}")
	leftOut   = shop.With("Web.DesiredCount =")
	handoff   = shop.With("Web/Metadata.Headcount.Wiring = Handoff").Wired()
)

// estate is an account with many stacks.
type estate struct {
	*testkit.Account
	t testkit.T
}

func newEstate(t testkit.T, options sandbox.Options) estate {
	return estate{testkit.NewAccount(t, options), t}
}

func (e estate) deploy(stack string, template testkit.Template) {
	e.t.Helper()
	if result := e.Try(sandbox.Deployment{Stack: stack, Template: template}); !result.Succeeded() {
		e.t.Fatalf("%s: %+v", stack, result)
	}
}

func (e estate) service(stack, path string) sandbox.Service {
	e.t.Helper()
	service, found := e.Service(stack, path)
	if !found {
		e.t.Fatalf("%s has no service %s", stack, path)
	}
	return service
}

// running deploys a stack, and scales its service Web.
func (e estate) running(stack string, template testkit.Template, count int) {
	e.t.Helper()
	e.deploy(stack, template)
	e.Scale(e.service(stack, "Web"), count)
}

// nesting returns a template whose nested stack App has the given one.
func (e estate) nesting(key string, child testkit.Template) testkit.Template {
	e.PutObject("templates", key, child)
	return fmt.Appendf(nil, "Resources:\n  App:\n    Type: AWS::CloudFormation::Stack\n    Properties:\n      TemplateURL: https://templates.s3.amazonaws.com/%s\n", key)
}

// fill deploys many stacks, of which one in five holds a service at 50. They share four clusters.
func (e estate) fill(stacks int) {
	for i := range stacks {
		if i%5 == 0 {
			e.running(fmt.Sprint("shop-", i), shop.Renamed("prod", fmt.Sprint("prod-", i/5%4)), 50)
		} else {
			e.deploy(fmt.Sprint("other-", i), noService)
		}
	}
}

func (e estate) audit(t testing.TB, options audit.Options) audit.Report {
	t.Helper()
	e.TakeCalls()
	report, err := audit.Run(t.Context(), []identity.Profile{{Config: e.Config()}}, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func (e estate) deny(action, stack string) {
	e.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Action == action && strings.HasPrefix(call.Stack, stack) {
			return sandbox.Deny
		}
		return sandbox.NoFault
	})
}

func number(count *int) string {
	if count == nil {
		return "?"
	}
	return strconv.Itoa(*count)
}

// expect compares a report with lines like "shop Web fixed 2-100 50>4 count-reset", which its
// other findings follow as "not-examined STACK".
func expect(t *testing.T, report audit.Report, want ...string) {
	t.Helper()
	var got []string
	for _, s := range report.Services {
		line := fmt.Sprintf("%s %s %s %s-%s %s>%s", s.Stack, s.Path(), s.Wiring,
			number(s.MinCapacity), number(s.MaxCapacity), number(s.LiveCount), number(s.CountAfter))
		for _, finding := range s.Findings {
			line += " " + finding.Code
		}
		got = append(got, line)
	}
	for _, finding := range report.Findings {
		got = append(got, strings.TrimSpace(finding.Code+" "+finding.Stack))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s\n%+v", diff, report)
	}
}
