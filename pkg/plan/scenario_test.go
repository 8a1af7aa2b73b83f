package plan_test

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	shop    = testkit.Shop
	leftOut = shop.With("Web.DesiredCount =")
	onEC2   = leftOut.With("Web.LaunchType = EC2")
)

const (
	newTag   = "Web.Tags = [{Key: team, Value: shop}]"
	newName  = "Web.ServiceName = next"
	settings = "Web/Metadata.Headcount"
)

func forecast(t testkit.T, a *testkit.Account, d plan.Deploy) plan.Plan {
	t.Helper()
	d.Stack = testkit.Stack
	p, err := plan.Run(context.Background(), a.Config(), d)
	if err != nil {
		t.Fatalf("plan: %v", err)
	}
	return p
}

// summary is one "path action live>after codes" for each service, then the codes about none.
// A warning whose code is usually an error ends in a question mark, the reverse in an exclamation mark,
// and an accepted finding is in brackets.
func summary(p plan.Plan) string {
	count := func(n *int) string {
		if n == nil {
			return "?"
		}
		return fmt.Sprint(*n)
	}
	var lines []string
	for _, s := range p.Services {
		line := fmt.Sprintf("%s %s %s>%s %s", s.Path(), s.Action, count(s.LiveCount), count(s.CountAfter), codes(s.Findings))
		lines = append(lines, strings.TrimSpace(line))
	}
	if len(p.Findings) > 0 {
		lines = append(lines, codes(p.Findings))
	}
	return strings.Join(lines, "; ")
}

func codes(findings []report.Finding) string {
	usualWarnings := []string{"rollout-dip", "equivalent-edit", "drift", "fixed-count", "count-edit-ignored", "new-stack", "no-refresh"}
	var words []string
	for _, f := range findings {
		isUsualWarning := slices.Contains(usualWarnings, f.Code)
		switch {
		case f.Accepted:
			f.Code = "(" + f.Code + ")"
		case f.Severity == "warning" && !isUsualWarning:
			f.Code += "?"
		case f.Severity == "error" && isUsualWarning:
			f.Code += "!"
		}
		words = append(words, f.Code)
	}
	return strings.Join(words, " ")
}

// children are nested stacks' templates, by their key in the bucket "b".
type children map[string]testkit.Template

func (c children) upload(a *testkit.Account) {
	for key, body := range c {
		a.PutObject("b", key, body)
	}
}

// scenario deploys before, scales its service, plans after, and then deploys that too: the
// sandbox must bear the forecast out.
type scenario struct {
	before, after           testkit.Template
	children, childrenAfter children
	service                 string // the one that is scaled; the default is Web
	live                    int    // the default is 100

	options sandbox.Options
	outside string                 // properties changed outside the stack
	first   func(*testkit.Account) // before the first deploy
	then    func(*testkit.Account) // after it

	tags       map[string]string
	parameters map[string]string
	changeSet  bool
	driftAware bool // the change set reverts drift

	want, words string
	// remedied is after with the remedy that the words name. It must plan as safe, and be so.
	remedied testkit.Template
	// unmodelled says that the sandbox cannot judge the deploy.
	unmodelled bool
}

func (s scenario) arrange(t *testing.T) *testkit.Account {
	s.options.PageSize = 2
	a := testkit.NewAccount(t, s.options)
	a.SetExport("shared-cluster", "prod")
	if s.first != nil {
		s.first(a)
	}
	s.children.upload(a)
	a.Succeeds(s.before)
	if running, exists := a.Service(testkit.Stack, cmp.Or(s.service, "Web")); exists {
		a.Scale(running, cmp.Or(s.live, 100))
	}
	a.Sleep(time.Minute)
	for _, os := range []string{"WINDOWS_SERVER_2004_CORE", "linux", "linux"} {
		a.AddInstance("prod", map[string]string{"ecs.os-type": os})
	}
	// Another stack registers the revisions that a pipeline would.
	a.Try(sandbox.Deployment{Stack: "pipeline", Template: testkit.Template(`Resources:
  Same: {Type: AWS::ECS::TaskDefinition, Properties: {Family: web, NetworkMode: awsvpc, ContainerDefinitions: [{PortMappings: [{ContainerPort: 80, HostPort: 80, Protocol: tcp}]}]}}
  Pinned: {Type: AWS::ECS::TaskDefinition, Properties: {Family: pinned, PlacementConstraints: [{Type: memberOf, Expression: "attribute:gpu exists"}]}}`)})
	if s.outside != "" {
		check(a.Edit(a.Get("Web"), s.outside))
	}
	if s.then != nil {
		s.then(a)
	}
	s.childrenAfter.upload(a)
	a.Sleep(time.Minute)
	return a
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func (s scenario) plan(t *testing.T, a *testkit.Account, template testkit.Template) plan.Plan {
	d := plan.Deploy{Template: template, Tags: s.tags, Parameters: s.parameters}
	if s.changeSet || s.driftAware {
		d = plan.Deploy{ChangeSet: createChangeSet(t, a, s.deployment(template))}
	}
	a.TakeCalls()
	p := forecast(t, a, d)
	for _, action := range a.Actions() {
		if !regexp.MustCompile(`:(Describe|List|Get)`).MatchString(action) {
			t.Errorf("plan called %s, which is not a read", action)
		}
	}
	return p
}

func (s scenario) deployment(template testkit.Template) sandbox.Deployment {
	return sandbox.Deployment{Stack: testkit.Stack, Template: template, Tags: s.tags, Parameters: s.parameters, RevertDrift: s.driftAware}
}

func (s scenario) run(t *testing.T) {
	a := s.arrange(t)
	p := s.plan(t, a, s.after)
	if summary(p) != s.want || !strings.Contains(fmt.Sprintf("%+v", p), s.words) {
		t.Fatalf("want %s, saying %q\ngot  %s\n%+v", s.want, s.words, messages(p), p.Services)
	}
	a.Inject(nil)
	if !s.unmodelled {
		bearOut(t, a, p, s.deployment(s.after))
	}
	s.followRemedies(t, p)
	if s.remedied == nil {
		return
	}
	a = s.arrange(t)
	p = s.plan(t, a, s.remedied)
	// The deploy that wires a service cannot guard its own rollback.
	p.Ignore("unguarded-rollback")
	if !passes(p) {
		t.Fatalf("with the remedy: %+v", p)
	}
	bearOut(t, a, p, s.deployment(s.remedied))
}

func runAll(t *testing.T, scenarios map[string]scenario) {
	for name, s := range scenarios {
		t.Run(name, s.run)
	}
}

func foreseesFailure(p plan.Plan, severities ...string) bool {
	return slices.ContainsFunc(findingsOf(p), func(f report.Finding) bool {
		return (f.Code == "will-fail" || f.Code == "name-collision") && slices.Contains(severities, f.Severity)
	})
}

// bearOut deploys what was planned, and holds the forecast and the gate to what happens.
func bearOut(t testkit.T, a *testkit.Account, p plan.Plan, d sandbox.Deployment) (succeeded bool) {
	t.Helper()
	before := map[string]sandbox.Service{}
	for _, s := range p.Services {
		before[s.Path()], _ = a.Service(testkit.Stack, s.Path())
	}
	result, err := a.Deploy(d)
	if err != nil || !result.Succeeded() {
		if !foreseesFailure(p, "error", "warning") {
			t.Fatalf("forecast %s, but the deploy failed: %v %s", summary(p), err, result.Reason)
		}
		return false
	}
	if foreseesFailure(p, "error") {
		t.Fatalf("the deploy succeeded, against the forecast %+v", p)
	}
	for _, s := range p.Services {
		old := before[s.Path()]
		now, exists := a.Service(testkit.Stack, s.Path())
		if !exists {
			if s.Action != services.Delete && !strings.Contains(s.Reason, "Express") && !fails(p) && !hasAccepted(p) {
				t.Fatalf("forecast %s, but %s is gone", summary(p), s.Path())
			}
			continue
		}
		did := whatHappened(old, now, slices.Contains(result.Updated, s.Path()))
		isOpen := s.Action == services.Unknown || (s.Action == services.MaybeReplace && did != services.None)
		if s.Action != did && !isOpen {
			t.Fatalf("forecast %s (%s), but it did %s", summary(p), s.Reason, did)
		}
		if s.CountAfter != nil && *s.CountAfter != now.Count() {
			t.Fatalf("forecast %s (%s), but it went to %d", summary(p), s.Reason, now.Count())
		}
		isChanged := s.CountAfter == nil || s.LiveCount == nil || *s.CountAfter != *s.LiveCount
		if isChanged && s.Reason == "" {
			t.Fatalf("forecast %s with no reason", summary(p))
		}
		isAllClear := passes(p) && !hasAccepted(p)
		_, _, isScaled := a.Range(now)
		if isAllClear && isScaled && old.ARN != "" && now.Count() < old.Count() {
			t.Fatalf("forecast %s, but %s fell from %d to %d", summary(p), s.Path(), old.Count(), now.Count())
		}
	}
	return true
}

// hasAccepted reports whether a template accepts a loss. An unguarded rollback is none while the deploy succeeds.
func hasAccepted(p plan.Plan) bool {
	return slices.ContainsFunc(findingsOf(p), func(f report.Finding) bool { return f.Accepted && f.Code != "unguarded-rollback" })
}

func whatHappened(old, now sandbox.Service, wasUpdated bool) services.Action {
	switch {
	case old.ARN == "":
		return services.Create
	case old.ARN != now.ARN || old.History[0] != now.History[0]:
		return services.Replace
	case wasUpdated:
		return services.Update
	}
	return services.None
}

func wiredWith(options wire.Options, template testkit.Template) testkit.Template {
	result, err := options.Add(template)
	check(err)
	return result.Text
}
