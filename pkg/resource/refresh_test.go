package resource_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

const putParameter = "ssm:PutParameter"

func TestRefreshKeepsTheCountWithNoMacro(t *testing.T) {
	for _, readOnly := range []bool{false, true} {
		template := shop.Refreshed()
		a := testkit.NewAccount(t, sandbox.Options{})
		a.Reinstall(func(o *resource.Options) { o.ReadOnly = readOnly })
		a.Running(template, 50)
		for i, team := range []string{"a", "b", "c"} {
			a.Scale(a.Get("Web"), 50+i)
			a.Try(sandbox.Deployment{Template: template, Tags: map[string]string{"team": team}})
			a.Expect("Web", 50+i)
		}
	}
}

func TestRefreshKeepsTheCountAfterARollback(t *testing.T) {
	template := shop.Refreshed()
	a := running(t, template, 50)
	a.RollsBack(sandbox.Deployment{Template: template.Broken()})
	a.Scale(a.Get("Web"), 80)
	a.Succeeds(template.With(unrelated))
	a.Expect("Web", 80)
}

func TestRefreshBesideTheMacroSurvivesThePreviousTemplate(t *testing.T) {
	a := running(t, shop.Refreshed().ByMacro(), 50)
	a.Try(sandbox.Deployment{UsePreviousTemplate: true, Tags: map[string]string{"team": "a"}})
	a.Expect("Web", 50)
}

func TestRenewalComesAfterTheAnswerAndNeverRepeatsAValue(t *testing.T) {
	template := shop.Refreshed()
	a := testkit.NewAccount(t, sandbox.Options{})
	values := map[string]bool{}
	for range 3 {
		a.Succeeds(template)
		calls := a.TakeCalls()
		last := calls[len(calls)-3:]
		if last[0].Action != sandbox.Upload || last[2].Action != putParameter {
			t.Fatalf("got %+v", last)
		}
		values[last[2].Body] = true
	}
	if len(values) != 3 {
		t.Errorf("got %v", values)
	}
}

func TestOneRenewalServesManyRequests(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{DuplicateDelivery: true})
	a.Succeeds(shop.Times(20).Refreshed())
	writes := strings.Count(strings.Join(a.Actions(), " "), putParameter)
	if writes == 0 || writes > 20 {
		t.Errorf("%d writes", writes)
	}
	expectNoAlarm(t, a)
}

func TestOtherRequestsLeaveParameterStoreAlone(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	a.Succeeds(shop.ByMacro())
	a.Succeeds(wired.With("WebDesiredCount.Refresh = mine"))
	a.Succeeds(handoff.Wired())
	actions := a.Actions()
	a.Succeeds(shop.Refreshed())
	a.TakeCalls()
	a.Succeeds(shop.With("Web.DesiredCount =")) // which deletes the resource
	actions = append(actions, a.Actions()...)
	if slices.ContainsFunc(actions, func(action string) bool { return strings.HasPrefix(action, "ssm:") }) {
		t.Error(actions)
	}
}

func TestAFailedRenewalAlarmsAndDelaysNothing(t *testing.T) {
	for _, fault := range []sandbox.Fault{sandbox.Deny, sandbox.Throttle} {
		template := shop.Refreshed()
		a := running(t, template, 50)
		a.Fail("ssm:GetParameter", fault)
		a.RollsBack(sandbox.Deployment{Template: template.Broken()})
		a.Expect("Web", 50)
		if dip(a.Get("Web"), 50) > 2*time.Second {
			t.Errorf("the guard was late: %+v", a.Get("Web").History)
		}
		expectAlarm(t, a, "refresh", "ssm:GetParameter")
	}
}

func TestARenewalThatLosesToAnotherWriterTriesAgain(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	lost := false
	intercept(a, func(action string) (int, string) {
		if action != "PutParameter" || lost {
			return passOn, ""
		}
		lost = true
		return 400, `{"__type": "TooManyUpdates"}`
	})
	a.Succeeds(shop.Refreshed())
	if !slices.Contains(a.Actions(), putParameter) {
		t.Error("the value was not renewed")
	}
	expectNoAlarm(t, a)
}

func TestAValueThatIsAlreadyOldIsNotRenewed(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	a.Succeeds(wired.With("WebDesiredCount.Refresh = headcount-refresh-earlier"))
	if actions := a.Actions(); slices.Contains(actions, putParameter) {
		t.Error(actions)
	}
}
