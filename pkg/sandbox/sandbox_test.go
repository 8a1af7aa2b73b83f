package sandbox_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/internal/testkit"
	"github.com/headcount/headcount/pkg/sandbox"
)

// The product's tests mean something only if the model has the problems that AWS has.
func TestModelHasTheProblem(t *testing.T) {
	type D = sandbox.Deployment
	type A = sandbox.Assumptions
	shop, tags := testkit.Shop.With("Scaling ="), map[string]string{"k": "v"}
	leftOut, wired := shop.With("Web.DesiredCount ="), testkit.Shop.Wired()
	for name, c := range map[string]struct {
		assume A
		before testkit.Template
		deploy D
		want   int
	}{
		"an update resends the count":     {A{}, shop, D{Template: shop.Image("shop:2")}, 4},
		"no change sends nothing":         {A{}, shop, D{Template: shop.With("Queue/Type = AWS::SQS::Queue")}, 50},
		"a rollback resends it":           {A{}, shop, D{Template: leftOut.Broken()}, 4},
		"left out, an update keeps it":    {A{}, leftOut, D{Template: leftOut.Image("shop:2")}, 50},
		"left out, a replacement gets 1":  {A{}, leftOut, D{Template: leftOut.With("Web.ServiceName = next")}, 1},
		"a target moves it into range":    {A{}, leftOut, D{Template: testkit.Shop.With("Web.DesiredCount =", "Scaling.MaxCapacity = 9")}, 9},
		"stack tags resend the old count": {A{}, wired, D{Template: wired, Tags: tags}, 4},
		"unless they spare it":            {A{StackTagsSpareCount: true}, wired, D{Template: wired, Tags: tags}, 50},
		"a respelling replaces":           {A{}, leftOut, D{Template: leftOut.With("Web.SchedulingStrategy = REPLICA")}, 1},
		"unless it stays in place":        {A{DoubtfulEditsStayInPlace: true}, leftOut, D{Template: leftOut.With("Web.SchedulingStrategy = REPLICA")}, 50},
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, sandbox.Options{Assumptions: c.assume}).Running(c.before, 50)
			a.Try(c.deploy)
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
	if reason := a.RollsBack(sandbox.Deployment{Template: named.With("Web.LaunchType = EC2")}).Reason; !strings.Contains(reason, "already exists") {
		t.Error(reason)
	}
	a.Expect("Web", 50)
}

func TestBadDeploysAreRefused(t *testing.T) {
	for want, template := range map[string]testkit.Template{
		"circular":    testkit.Shop.With("Task/DependsOn = Web"),
		"no default":  testkit.Shop.With("/Parameters.P.Type = String"),
		"only inside": testkit.Shop.With("/Transform = Other"),
	} {
		if _, err := sandbox.New(sandbox.Options{}).Deploy(sandbox.Deployment{Stack: "s", Template: template}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
