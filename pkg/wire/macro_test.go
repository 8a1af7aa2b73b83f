package wire_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

func invoke(t *testing.T, template testkit.Template) (response testkit.Template, log string) {
	t.Helper()
	var out strings.Builder
	request := fmt.Appendf(nil, `{"requestId": "id-1", "params": {}, "fragment": %s}`, testkit.Value(string(template)).JSON())
	response, err := wire.Macro{Log: slog.New(slog.NewJSONHandler(&out, nil))}.Invoke(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, response, "/requestId = id-1")
	return response, out.String()
}

func TestMacroRefresh(t *testing.T) {
	for want, template := range map[string]testkit.Template{
		" id-1":                        shop,
		"":                             shop.With("/Metadata.Headcount.Refresh = OnChange"),
		" 'id-1'":                      shop.Wired().With("WebDesiredCount.Refresh = mine"),
		" !Join [' ', [!Ref P, id-1]]": shop.Wired().With("WebDesiredCount.Refresh = !Ref P"),
	} {
		response, _ := invoke(t, template)
		expect(t, response, "/status = success", "/fragment.Resources.WebDesiredCount.Properties.Refresh ="+want)
	}
}

func TestMacroLogsWhatItLeavesAndFailsWhatItWasAskedFor(t *testing.T) {
	daemon := shop.With("Web.SchedulingStrategy = DAEMON")
	response, log := invoke(t, daemon)
	if expect(t, response, "/status = success"); !strings.Contains(log, "DAEMON") {
		t.Error(log)
	}
	response, _ = invoke(t, daemon.With("Web.InitialDesiredCount = 2"))
	if expect(t, response, "/status = failure"); !strings.HasPrefix(response.Get("/errorMessage").Text(), "Web cannot be wired: it is, or may be, a DAEMON") {
		t.Error(string(response))
	}
}

func TestMacroBesideOtherTransforms(t *testing.T) {
	looped := testkit.Template(`Resources:
  Function: {Type: AWS::Serverless::Function}
  Fn::ForEach::Services:
    - Name
    - [A, B]
    - Web${Name}:
        Type: AWS::ECS::Service
        Properties: {InitialDesiredCount: 3, TaskDefinition: !Sub "${Name}:1", Tags: [{Key: role, Value: !Ref FunctionRole}]}
`)
	a := testkit.NewAccount(t, sandbox.Options{})
	_, err := a.Deploy(sandbox.Deployment{Stack: "early", Template: looped.With("/Transform = [Headcount, AWS::LanguageExtensions]")})
	if err == nil || !strings.Contains(err.Error(), "Fn::ForEach::Services: this loop") || !strings.Contains(err.Error(), "[AWS::LanguageExtensions, Headcount]") {
		t.Errorf("got %v", err)
	}
	if _, err := wire.Remove(looped.With("/Transform = [AWS::LanguageExtensions, Headcount]")); err == nil || !strings.Contains(err.Error(), "unwire cannot edit") {
		t.Errorf("got %v", err)
	}
	a.Succeeds(looped.With("/Transform = [AWS::LanguageExtensions, Headcount, AWS::Serverless-2016-10-31]"))
	a.Expect("WebA", 3)
	a.Scale(a.Get("WebB"), 9)
	a.Succeeds(looped.Renamed(":1", ":2").With("/Transform = [AWS::LanguageExtensions, AWS::Serverless-2016-10-31, Headcount]"))
	a.Expect("WebB", 9)
}
