package advice_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/wire/advice"
	"github.com/headcount/headcount/test/testkit"
)

// web returns the shop's autoscaled service, after some edits.
func web(t *testing.T, edits ...string) advice.Service {
	written, err := template.Parse(testkit.Shop.With(edits...))
	if err != nil {
		t.Fatal(err)
	}
	return advice.Service{Written: written, Resource: written.Resource("Web"), HasTarget: written.Resource("Scaling") != nil}
}

func TestWhyAServiceIsLeftAlone(t *testing.T) {
	const pickedOut = "Web/Metadata.Headcount = {}"
	for _, c := range []struct {
		edits []string
		want  advice.Obstacle
	}{
		{nil, ""},
		{[]string{"Scaling ="}, advice.NoTarget},
		{[]string{"Scaling =", pickedOut}, ""},
		{[]string{"Web.DeploymentController.Type = CODE_DEPLOY"}, advice.Controlled},
		{[]string{"Web.DeploymentController.Type = CODE_DEPLOY", "Web.DesiredCount ="}, ""},
		{[]string{"Web.DeploymentController.Type = CODE_DEPLOY", "Web.DesiredCount =", "/Metadata.Headcount.Wiring = Attribute"}, advice.Controlled},
		{[]string{"Web.DeploymentController.Type = CODE_DEPLOY", "Web.DesiredCount =", "/Metadata.Headcount.InitialDesiredCount = 0"}, advice.Controlled},
		{[]string{"Web.DeploymentController.Type = EXTERNAL", "Web.DesiredCount ="}, advice.Controlled},
		{[]string{"Web.SchedulingStrategy = DAEMON", pickedOut}, advice.Daemon},
		{[]string{"/Metadata.Headcount.Wiring = None"}, advice.OptedOut},
	} {
		if got := web(t, c.edits...).LeftAlone(); got != c.want {
			t.Errorf("%v: got %q", c.edits, got)
		}
	}
}

func TestOneEditIsWordedForEachKindOfTemplate(t *testing.T) {
	for kind, want := range map[string]string{
		"/Description = wired in its file":     "set OnReplacement: Live in the service's Metadata.Headcount and run headcount wire -w",
		"/Transform = Headcount":               "set OnReplacement: Live in the service's Metadata.Headcount",
		"Web/Metadata = {'aws:cdk:path': App}": "call Headcount.protect(service, { onReplacement: OnReplacement.LIVE })",
	} {
		if got := web(t, kind).Set(advice.Edit{KeepLiveCount: true}); got != want {
			t.Errorf("%s: got %q", kind, got)
		}
	}
}

func TestAServiceWithNoTargetMustBePickedOut(t *testing.T) {
	for count, want := range map[string]string{"4": "set Wiring: Handoff ", "0": "set Wiring: Attribute "} {
		service := web(t, "Scaling =", "Web.DesiredCount = "+count)
		for _, got := range []string{service.Wire(advice.Edit{}), service.WireNested("App", advice.Edit{})} {
			if !strings.HasPrefix(got, want) {
				t.Errorf("at %s: got %q", count, got)
			}
		}
	}
}
