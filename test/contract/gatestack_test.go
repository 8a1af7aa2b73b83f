package contract_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/test/testkit"
)

// gateResource returns a resource's properties in a stack named my-gate, under parameters like "Mode=Warn".
func gateResource(t *testing.T, id string, parameters ...string) *tree.Node {
	t.Helper()
	gate, err := template.Parse(testkit.Read(t, "gate.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	values := template.PseudoParameters("aws", "r", "1", "", "")
	values["AWS::StackName"] = tree.String("my-gate")
	for _, parameter := range gate.Parameters() {
		text := parameter.Node.Get("Default").Text()
		for _, given := range parameters {
			value, isThis := strings.CutPrefix(given, parameter.Name+"=")
			if isThis {
				text = value
			}
		}
		values[parameter.Name] = parameter.ValueOf(tree.String(text))
	}
	return template.NewScope(gate, values, names{}).Eval(gate.Resource(id).Properties)
}

func TestTheGateWarnsUntilItIsToldToEnforce(t *testing.T) {
	for want, parameters := range map[string][]string{"WARN": nil, "FAIL": {"Mode=Enforce"}} {
		hook := gateResource(t, "Hook", parameters...)
		targets := hook.Get("TargetOperations").Texts()
		if hook.Get("FailureMode").Text() != want || !slices.Equal(targets, []string{"STACK", "CHANGE_SET"}) || hook.Get("TargetFilters") != nil {
			t.Errorf("got %s", hook.JSON())
		}
	}
}

func TestTheGateNeverSeesItselfOrTheProvider(t *testing.T) {
	ours := []string{"my-gate", "headcount", "StackSet-headcount-0a1b", "StackSet-headcount-gate-0a1b"}
	for given, want := range map[string][]string{"": ours, "legacy-*,shop": append([]string{"legacy-api", "shop"}, ours...)} {
		patterns := gateResource(t, "Hook", "ExcludedStacks="+given).Get("StackFilters", "StackNames", "Exclude").Texts()
		for _, stack := range append([]string{"legacy-api", "shop", "other"}, ours...) {
			isExcluded := slices.ContainsFunc(patterns, func(pattern string) bool {
				matches, _ := path.Match(pattern, stack)
				return matches
			})
			if isExcluded != slices.Contains(want, stack) || slices.Contains(patterns, "") {
				t.Errorf("%q and the stack %s", patterns, stack)
			}
		}
	}
}

func TestTheGatesListsBecomeARNs(t *testing.T) {
	if roles := gateResource(t, "Hook").Get("StackFilters", "StackRoles"); roles != nil {
		t.Errorf("by default it excludes %s", roles.JSON())
	}
	roles := gateResource(t, "Hook", "ExcludedRoles=rescue,ops/*").Get("StackFilters", "StackRoles", "Exclude").Texts()
	if !slices.Equal(roles, []string{"arn:*:iam::*:role/rescue", "arn:*:iam::*:role/ops/*"}) {
		t.Errorf("it excludes %q", roles)
	}
	if role := string(gateResource(t, "GateRole").JSON()); strings.Contains(role, "s3:") {
		t.Errorf("by default it may read S3: %s", role)
	}
	if role := string(gateResource(t, "GateRole", "TemplateBuckets=a,cdk-*").JSON()); !strings.Contains(role, `["arn:*:s3:::a/*","arn:*:s3:::cdk-*/*"]`) {
		t.Errorf("got %s", role)
	}
}

func TestTheGatesAlarmCountsUncheckedDeploys(t *testing.T) {
	filter := gateResource(t, "UncheckedFilter")
	pattern := filter.Get("FilterPattern").Text()
	if !matchesFilter(t, pattern, []byte(`{"level": "ERROR", "msg": "verdict"}`)) || matchesFilter(t, pattern, []byte(`{"level": "INFO", "msg": "verdict"}`)) {
		t.Errorf("the filter is %s", pattern)
	}
	metric := filter.Get("MetricTransformations").Item(0).Get("MetricName")
	alarm := gateResource(t, "Alarm", "AlarmTopic=topic")
	if !strings.Contains(string(alarm.Get("Metrics").JSON()), string(metric.JSON())) || alarm.Get("AlarmActions").Item(0).Text() != "topic" {
		t.Errorf("the alarm is %s", alarm.JSON())
	}
}
