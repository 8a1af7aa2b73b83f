package plan_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestCases(t *testing.T) {
	scaled := func(a *testkit.Account) { check(a.SetRange(a.Get("Web"), 3, 60)) }
	network := func(a *testkit.Account) {
		a.Try(sandbox.Deployment{Stack: "network", Template: []byte("Resources: {Q: {Type: AWS::SQS::Queue}}\nOutputs: {Subnet: {Value: a}}")})
	}
	scheduled := func(a *testkit.Account) { check(a.SetRange(a.Get("Web"), 30, 90)) }
	wired := []string{"scheduled-bounds-reset", "replacement-loses-target", "service-connect-replacement", "count-edit-ignored", "handoff-acts-with-scaling-off"}
	for name, s := range map[string]scenario{
		"noecho-count":                   {then: scaled, want: "Web update 40>? possible-reset"},
		"noecho-mapping":                 {then: scaled, want: "Web unknown 40>? possible-reset"},
		"untaken-branch":                 {then: scaled, want: "Web unknown 40>? replacement-drop scaling-lost"},
		"non-ascii":                      {then: scaled, want: "Web none 40>40", unmodelled: true},
		"control-character":              {then: scaled, want: "Web none 40>40"},
		"yaml-boolean":                   {then: scaled, want: "Web none 40>40"},
		"get-stack-output":               {first: network, then: scaled, want: "Web none 40>40"},
		"logical-id-by-ref":              {then: scaled, want: "Web update 40>0 count-reset stale-copy unguarded-rollback stopped"},
		"bad-handoff-setting":            {then: scaled, want: "Web none 40>? will-fail", words: "OnReplacement"},
		"scheduled-bounds-reset":         {live: 80, then: scheduled, want: "Web none 80>60 range-reset"},
		"replacement-loses-target":       {want: "Web replace 40>40 scaling-lost"},
		"target-id-holds-arn":            {live: 1, want: "Web none 1>1 will-fail"},
		"target-renamed":                 {want: "Web none 40>40 will-fail"},
		"codedeploy-new-task-definition": {want: "Web update 40>40 will-fail"},
		"service-connect-replacement":    {want: "Web replace 40>40 will-fail"},
		"service-gone-live":              {then: deletedByHand, want: "Web unknown ?>? will-fail"},
		"az-rebalancing-spelled-out":     {outside: "AvailabilityZoneRebalancing: DISABLED", want: "Web update 40>40"}, // it starts no deployment
		"count-edit-ignored":             {live: 3, want: "Web none 3>3 count-edit-ignored"},
		"target-elsewhere":               {then: scaled, want: "Web update 40>2 count-reset unguarded-rollback?", words: "Metadata.Headcount"},
		"handoff-acts-with-scaling-off":  {live: 20, want: "Web replace 20>2 replacement-drop"},
		"express-service":                {want: "Site unknown ?>? not-examined", words: "not covered"},
	} {
		t.Run(name, func(t *testing.T) {
			s.before = testkit.Case(t, name+"/deployed.yaml")
			s.after = testkit.Case(t, name+"/new.yaml")
			if slices.Contains(wired, name) {
				s.before = s.before.Wired()
				s.after = s.after.Wired()
			}
			s.live = cmp.Or(s.live, 40)
			s.run(t)
		})
	}
}

func TestCasesOfLostCapacity(t *testing.T) {
	wired := []string{"remedy-stopped", "scaling-removed-count-ignored"}
	released := func(a *testkit.Account) { check(a.Edit(a.Get("Web"), "TaskDefinition: web:23")) }
	const zero = "DeploymentConfiguration: {MinimumHealthyPercent: 0}"
	for name, s := range map[string]scenario{
		"service-deleted":                  {want: "Web delete 40>0 service-deleted"},
		"rollout-stops-all":                {want: "Web update 40>40 rollout-dip", words: "down to 0 of 40"},
		"hotswap-left-zero":                {outside: zero, want: "Web update 40>40 rollout-dip!"},
		"hotswap-left-zero, at 100":        {want: "Web update 40>40"},
		"rollout-100-100":                  {want: "Web update 40>40 will-fail"},
		"last-policy-removed":              {want: "Web none 40>40 scaling-lost"},
		"policy-left-behind":               {want: "Web replace 40>40 scaling-lost", words: "still names web-a"},
		"scale-out-suspended":              {want: "Web none 40>40 scaling-lost"},
		"morning-removed":                  {want: "Web none 40>40 scaling-lost"},
		"minimum-cut":                      {live: 100, want: "Web none 100>100 range-cut?"},
		"leave-codedeploy":                 {then: released, want: "Web update 40>40 drift"},
		"lambda-code-false-alarm":          {want: "Web none 40>40"},
		"adoption":                         {live: 100, want: "Web update 100>100 (unguarded-rollback)"},
		"own-count-resource":               {options: sandbox.Options{MakeUpCounts: true}, want: "Web update 40>? possible-reset?", words: "up to that resource"},
		"remedy-does-nothing":              {want: "Web update 40>2 count-reset unguarded-rollback?", words: "Metadata.Headcount"},
		"remedy-does-nothing, drift-aware": {driftAware: true, want: "Web update 40>40"},
		"codedeploy-remedies-conflict":     {want: "Web update 40>40 will-fail? (unguarded-rollback)"},
		"remedy-stopped":                   {then: stoppedByHand, want: "Web update 0>0 stopped", words: "--desired-count 3"},
		"scaling-removed-count-ignored":    {live: 10, want: "Web none 10>10 scaling-lost count-edit-ignored"},
	} {
		t.Run(name, func(t *testing.T) {
			folder, _, _ := strings.Cut(name, ",")
			s.before = testkit.Case(t, folder+"/deployed.yaml")
			s.after = testkit.Case(t, folder+"/new.yaml")
			if slices.Contains(wired, folder) {
				s.before = s.before.Wired()
			}
			if folder == "remedy-stopped" {
				s.after = s.after.Wired()
			}
			s.live = cmp.Or(s.live, 40)
			s.run(t)
		})
	}
}

func TestCasesOfOneVerdict(t *testing.T) {
	for name, s := range map[string]scenario{
		"bare-transform-rename":     {want: "Site create ?>40; Web delete 40>0"},
		"count-from-zero":           {then: stoppedByHand, want: "Web update 0>3"},
		"acceptance-left-behind":    {want: "Web none 40>6 range-cut", words: "spent"},
		"count-raised-below-live":   {want: "Web none 40>40"},
		"fixed-count-lowered":       {live: 4, want: "Web update 4>3"},
		"unprotected-service-added": {want: "Web create ?>2 fixed-count"},
	} {
		t.Run(name, func(t *testing.T) {
			s.before = testkit.Case(t, name+"/deployed.yaml")
			s.after = testkit.Case(t, name+"/new.yaml")
			s.live = cmp.Or(s.live, 40)
			s.run(t)
		})
	}
}

func TestCasesOfServingAndScaling(t *testing.T) {
	fourth := func(a *testkit.Account) { a.AddInstance("prod", nil) }
	for name, s := range map[string]scenario{
		"scale-out-alarm-deleted":           {want: "Web none 40>40 scaling-lost", words: "no alarm will trigger the policy Up"},
		"morning-already-ended":             {want: "Web none 40>40 scaling-lost", words: "lowers MaxCapacity to 0"},
		"community-morning-removed":         {want: "Web none 40>40 scaling-lost", words: "lowers MaxCapacity to 0"},
		"load-balancer-removed":             {want: "Web update 40>40 traffic-lost"},
		"second-policy-for-a-metric":        {want: "Web none 40>40 will-fail", words: "keep Cpu under its logical id"},
		"host-port-full-cluster":            {live: 3, want: "Web update 3>3 will-fail", words: "lets no task stop"},
		"host-port-full-cluster, with room": {live: 3, then: fourth, want: "Web update 3>3"},
		"rebalancing-with-no-headroom":      {want: "Web update 40>40 will-fail rollout-dip", words: "AvailabilityZoneRebalancing"},
	} {
		t.Run(name, func(t *testing.T) {
			folder, _, _ := strings.Cut(name, ",")
			s.before = testkit.Case(t, folder+"/deployed.yaml")
			s.after = testkit.Case(t, folder+"/new.yaml")
			s.live = cmp.Or(s.live, 40)
			s.run(t)
		})
	}
}

func TestCaseOfARepeatedTransform(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{}).Running(testkit.Case(t, "transform-repeated/deployed.yaml"), 40)
	got := outcome(t, a.Config(), plan.Deploy{Template: testkit.Case(t, "transform-repeated/new.yaml")})
	if !strings.Contains(got, "lines 1 and 3") {
		t.Errorf("got %s", got)
	}
}

func TestCaseOfAForgottenTransform(t *testing.T) {
	template := testkit.Case(t, "transform-forgotten/template.yaml")
	scenario{before: template, after: template, live: 40, want: "Web none 40>40 settings-unused"}.run(t)
}

func TestImportCase(t *testing.T) {
	deployed := testkit.Case(t, "import-running-service/deployed.yaml")
	if got := planImport(t, deployed, testkit.Case(t, "import-running-service/new.yaml"), "Target", asItIs); got != "Web none 40>40" {
		t.Errorf("got %s", got)
	}
}

func TestNestedCase(t *testing.T) {
	deployment, d := inFolder(t, testkit.Path(testkit.Cases+"nested/root.yaml"))
	a := testkit.NewAccount(t, sandbox.Options{})
	a.Try(deployment)
	a.Scale(a.Get("App/Web"), 100)
	d.Parameters = map[string]string{"Image": "nginx:2"}
	if got := summary(forecast(t, a, d)); got != "App/Web update 100>2 count-reset unguarded-rollback?" {
		t.Errorf("got %s", got)
	}
}
