package plan_test

import (
	"html"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestDriftAwareChangeSets(t *testing.T) {
	runAll(t, map[string]scenario{
		"the count is left alone": {before: shop, after: shop.With(newImage), driftAware: true, want: "Web update 100>100"},
		"unless it is edited":     {before: shop, after: shop.With("Web.DesiredCount = 5"), driftAware: true, want: "Web update 100>5 count-reset"},
		"or nothing scales it":    {before: unscaled, after: unscaled.With(newImage), driftAware: true, want: "Web update 100>4 count-reset"},
		"or it is replaced":       {before: shop, after: shop.With(newName), driftAware: true, want: "Web replace 100>4 replacement-drop"},
	})
}

func TestARangeThatAWSManages(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{}).Running(leftOut, 50)
	check(a.SetRange(a.Get("Web"), 30, 100))
	arn := createChangeSet(t, a, sandbox.Deployment{Template: leftOut.With(nightAndDay), RevertDrift: true})
	for reason, want := range map[string]string{"MANAGED_BY_AWS": "Web none 50>50", "WRITE_ONLY_PROPERTY": "Web none 50>50 range-reset"} {
		ignored := "$0<member><Path>/Properties/MinCapacity</Path><Reason>" + reason + "</Reason></member>"
		if got := outcome(t, editing(a, "DescribeChangeSet", "<ResourceDriftIgnoredAttributes>", ignored), plan.Deploy{ChangeSet: arn}); got != want {
			t.Errorf("%s: got %s", reason, got)
		}
	}
}

// planImport plans a change set that imports the service web, which runs 40 tasks, and its target.
func planImport(t *testing.T, deployed, next testkit.Template, target string, identifier func(arn string) string) string {
	a := testkit.NewAccount(t, sandbox.Options{})
	if deployed != nil {
		a.Succeeds(deployed)
	}
	web, err := a.CreateService("prod", "web", 40)
	check(err)
	check(a.SetRange(web, 2, 60))
	set := sandbox.ChangeSet{Name: "next", Deployment: sandbox.Deployment{Stack: testkit.Stack, Template: next}}
	if identifier != nil {
		set.Import = map[string]string{"Web": identifier(web.ARN), target: "service/prod/web|ecs:service:DesiredCount|ecs"}
	}
	arn, err := a.CreateChangeSet(set)
	check(err)
	return summary(forecast(t, a, plan.Deploy{ChangeSet: arn}))
}

func asItIs(arn string) string { return arn }

func TestImports(t *testing.T) {
	deployed := shop.With("Web =", "Scaling =")
	next := shop.With("/Parameters.Name = {Type: String, Default: web}", "/Conditions.Named = !Equals [!Ref Name, web]", "Web.ServiceName = !If [Named, !Ref Name, x]")
	alone := next.With("Cluster =", "Task =", "Web.Cluster = prod", "Web.TaskDefinition = web").Renamed("${Cluster}", "prod")
	withCluster := func(arn string) string { return strings.Replace(arn, "/prod", "", 1) + "|prod" }
	for name, c := range map[string]struct{ got, want string }{
		"an import":           {planImport(t, deployed, next, "Scaling", asItIs), "Web none 40>40"},
		"by ARN and cluster":  {planImport(t, deployed, next, "Scaling", withCluster), "Web none 40>40"},
		"that makes a stack":  {planImport(t, nil, alone, "Scaling", asItIs), "Web none 40>40"},
		"a create, otherwise": {planImport(t, deployed, next, "Scaling", nil), "Web create ?>4 name-collision fixed-count"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %s", name, c.got)
		}
	}
}

func TestPlaceholdersProveNoChange(t *testing.T) {
	bare := siblings.With("Range =")
	wired := apart(shop.With(settings + " = {}"))
	wired["app"] = wired["app"].Wired()
	for name, s := range map[string]scenario{
		"no false alarm": {children: apart(shop), want: "App/Web none 100>100"},
		"a real edit":    {children: apart(shop), childrenAfter: apart(shop.With(newImage)), want: "App/Web update 100>4 count-reset unguarded-rollback?"},
		"an edit beyond ASCII": {
			children: apart(shop.With("Web.Tags = [{Key: a, Value: é}]")), childrenAfter: apart(shop.With("Web.Tags = [{Key: a, Value: è}]")), want: "App/Web unknown 100>? possible-reset",
		},
		// The placeholder is in the attribute's copy too, yet does not wake it.
		"no false pass": {children: wired, tags: map[string]string{"a": "b"}, want: "App/Web update 100>4 count-reset stale-copy unguarded-rollback"},
	} {
		s.before = bare
		s.after = bare
		s.service = "App/Web"
		s.changeSet = true
		t.Run(name, s.run)
	}
}

func TestARemovalBesidePlaceholdersIsInDoubt(t *testing.T) {
	const key = "/Parameters.Key = {Type: String, NoEcho: true, Default: a}"
	root := siblings.With(key, "Range.Parameters.Key = !Ref Key")
	files := apart(leftOut.With(key, policy, "/Conditions.On = !Equals [!Ref Key, a]", "Cpu/Condition = On"))
	for value, want := range map[string]string{"a": "App/Web none 100>100", "b": "App/Web none 100>100 scaling-lost"} {
		s := scenario{before: root, after: root, children: files, service: "App/Web", parameters: map[string]string{"Key": value}, changeSet: true, want: want}
		t.Run(value, s.run)
	}
}

// TestAStackThatWasNotRolledBack has a deploy that failed before it reached the service.
func TestAStackThatWasNotRolledBack(t *testing.T) {
	gone := leftOut.With("Web =", "Scaling =")
	for name, c := range map[string]struct {
		running, failed, next testkit.Template
		want                  string
	}{
		"a replacement may be due": {leftOut, onEC2, onEC2, "Web unknown 100>? replacement-drop"},
		"which a handoff covers":   {leftOut.With(settings + ".OnReplacement = Live").Wired(), nil, nil, "Web unknown 100>100"},
		"its name shows one":       {leftOut, leftOut.With(newName), leftOut.With(newName), "Web replace 100>2 replacement-drop"},
		"or rules it out":          {named, nil, nil, "Web unknown 100>100"},
		"half deleted":             {leftOut, gone, gone, "Web delete 100>0 service-deleted"},
		"and put back":             {named, gone, named, "Web unknown 100>100"},
	} {
		a := testkit.NewAccount(t, sandbox.Options{}).Running(c.running, 100)
		if c.failed == nil {
			c.failed = c.running
			c.next = c.running
		}
		body := "<TemplateBody>" + strings.ReplaceAll(html.EscapeString(string(c.failed)), "$", "$$") + "</TemplateBody>"
		config := edited(editing(a, "DescribeStacks", "CREATE_COMPLETE", "UPDATE_FAILED"), "GetTemplate", "<TemplateBody>.*</TemplateBody>", body)
		if got := outcome(t, config, plan.Deploy{Template: c.next}); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
