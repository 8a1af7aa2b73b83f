package sandbox_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// The product's tests mean something only if the model has the problems that AWS has.
func TestModelHasTheProblem(t *testing.T) {
	fixed := shop.With("Scaling =")
	leftOut := fixed.With("Web.DesiredCount =")
	respelled := leftOut.With("Web.SchedulingStrategy = REPLICA")
	wired := shop.Wired()
	tags := map[string]string{"k": "v"}
	for name, c := range map[string]struct {
		assume        sandbox.Assumptions
		before, after testkit.Template
		tags          map[string]string
		want          int
	}{
		"an update resends the count":     {before: fixed, after: fixed.Image("shop:2"), want: 4},
		"no change sends nothing":         {before: fixed, after: fixed.With("Queue/Type = AWS::SQS::Queue"), want: 50},
		"a rollback resends it":           {before: fixed, after: leftOut.Broken(), want: 4},
		"left out, an update keeps it":    {before: leftOut, after: leftOut.Image("shop:2"), want: 50},
		"left out, a replacement gets 1":  {before: leftOut, after: leftOut.With("Web.ServiceName = next"), want: 1},
		"a target moves it into range":    {before: leftOut, after: shop.With("Web.DesiredCount =", "Scaling.MaxCapacity = 9"), want: 9},
		"stack tags resend the old count": {before: wired, after: wired, tags: tags, want: 4},
		"unless they spare it":            {assume: sandbox.Assumptions{StackTagsSpareCount: true}, before: wired, after: wired, tags: tags, want: 50},
		"a respelling replaces":           {before: leftOut, after: respelled, want: 1},
		"unless it stays in place":        {assume: sandbox.Assumptions{DoubtfulEditsStayInPlace: true}, before: leftOut, after: respelled, want: 50},
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, sandbox.Options{Assumptions: c.assume}).Running(c.before, 50)
			a.Try(sandbox.Deployment{Template: c.after, Tags: c.tags})
			a.Expect("Web", c.want)
		})
	}
}

func TestRollbackAnswerMayReachTheNextDeploy(t *testing.T) {
	wired := testkit.Shop.Wired()
	for restores, want := range map[bool]int{false: 50, true: 80} {
		a := testkit.NewAccount(t, sandbox.Options{Assumptions: sandbox.Assumptions{RollbackRestoresAttributes: restores}}).Running(wired, 50)
		a.RollsBack(sandbox.Deployment{Template: wired.Broken()})
		a.Scale(a.Get("Web"), 80)
		a.Succeeds(wired.With("Queue/Type = AWS::SQS::Queue"))
		a.Expect("Web", want)
	}
}

func TestReplacementNeedsAnotherName(t *testing.T) {
	named := testkit.Shop.With("Web.ServiceName = web")
	a := testkit.NewAccount(t, sandbox.Options{}).Running(named, 50)
	result := a.RollsBack(sandbox.Deployment{Template: named.With("Web.LaunchType = EC2")})
	expectText(t, result.Reason, "already exists")
	a.Expect("Web", 50)
}

func TestBadDeploysAreRefused(t *testing.T) {
	for want, template := range map[string]testkit.Template{
		"circular":    testkit.Shop.With("Task/DependsOn = Web"),
		"no default":  testkit.Shop.With("/Parameters.P.Type = String"),
		"only inside": testkit.Shop.With("/Transform = Other"),
	} {
		_, err := sandbox.New(sandbox.Options{}).Deploy(sandbox.Deployment{Stack: "s", Template: template})
		expectError(t, err, want)
	}
}
