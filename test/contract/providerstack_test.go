package contract_test

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/test/testkit"
)

func providerTemplate(t *testing.T) testkit.Template {
	t.Helper()
	return testkit.Read(t, "template.yaml")
}

func TestUpgradeReplacesNothing(t *testing.T) {
	for _, name := range []string{"released-provider.yaml", "released-provider-2.yaml", "released-provider-3.yaml"} {
		t.Run(name, func(t *testing.T) { expectNoReplacement(t, testkit.Read(t, "test/contract/testdata/"+name)) })
	}
}

// expectNoReplacement holds the provider against a released one. A resource is replaced when
// its logical id, its type, or a property that is fixed at creation changes.
func expectNoReplacement(t *testing.T, released testkit.Template) {
	fixedAtCreation := map[string][]string{
		"AWS::Serverless::Function":  {"FunctionName", "PackageType", "TenancyConfig", "DurableConfig"},
		"AWS::Logs::LogGroup":        {"LogGroupName", "LogGroupClass"},
		"AWS::IAM::Role":             {"RoleName", "Path"},
		"AWS::CloudFormation::Macro": {"Name"},
		"AWS::SSM::Parameter":        {"Name", "Value"},
		"AWS::Logs::MetricFilter":    {"FilterName", "LogGroupName"},
		"AWS::CloudWatch::Alarm":     {"AlarmName"},

		"AWS::StepFunctions::StateMachine": {"StateMachineName", "StateMachineType"},
		"AWS::Events::Rule":                {"Name", "EventBusName"},
		"AWS::Lambda::Permission":          {"FunctionName", "Action", "Principal", "SourceArn", "SourceAccount"},
	}
	current := providerTemplate(t)

	paths := []string{"/Outputs.ServiceToken.Value", "/Outputs.ServiceToken.Export"}
	for _, resource := range released.Get("/Resources").Fields() {
		paths = append(paths, resource.Key+"/Type", resource.Key+"/Condition")
		properties := fixedAtCreation[resource.Value.Get("Type").Text()]
		if properties == nil {
			t.Fatalf("this test does not know what replaces %s", resource.Key)
		}
		for _, property := range properties {
			paths = append(paths, resource.Key+"."+property, "/Globals.Function."+property)
		}
	}
	for _, parameter := range released.Get("/Parameters").Fields() {
		paths = append(paths, "/Parameters."+parameter.Key+".Type", "/Parameters."+parameter.Key+".Default")
	}
	for _, path := range paths {
		if !tree.Equal(released.Get(path), current.Get(path)) {
			t.Errorf("%s was %s, and is now %s", path, released.Get(path).JSON(), current.Get(path).JSON())
		}
	}
	for _, parameter := range current.Get("/Parameters").Fields() {
		if parameter.Value.Get("Default") == nil {
			t.Errorf("an upgrade would have to give %s a value", parameter.Key)
		}
	}
}

func TestProviderCreatesTheRefreshParameter(t *testing.T) {
	provider := providerTemplate(t)
	for path, want := range map[string]string{
		"RefreshParameter/Type":      "AWS::SSM::Parameter",
		"RefreshParameter/Condition": "", // ReadOnly is about ECS
		"RefreshParameter.Name":      "/headcount/refresh",
		"RefreshParameter.Type":      "String",
		"RefreshParameter.Value":     "headcount-refresh-0",
	} {
		if got := provider.Get(path).Text(); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

// matchesFilter evaluates the one shape of CloudWatch Logs pattern that the provider uses:
// an equality, and a bracket of alternatives.
func matchesFilter(t *testing.T, pattern string, line []byte) bool {
	t.Helper()
	const equality = `\$\.(\w+) = "(\w+)"`
	shape := regexp.MustCompile(`^\{ ` + equality + ` && \(` + equality + `( \|\| ` + equality + `)*\) \}$`)
	if !shape.MatchString(pattern) {
		t.Fatalf("this test cannot evaluate %s", pattern)
	}
	var fields map[string]string
	if err := json.Unmarshal(line, &fields); err != nil {
		t.Fatal(err)
	}
	holds := func(term []string) bool { return fields[term[1]] == term[2] }
	terms := regexp.MustCompile(equality).FindAllStringSubmatch(pattern, -1)
	return holds(terms[0]) && slices.ContainsFunc(terms[1:], holds)
}

func TestAlarmCountsOnlyErrorsThatNobodyElseSees(t *testing.T) {
	pattern := providerTemplate(t).Get("UnseenErrorFilter.FilterPattern").Text()
	for _, c := range []struct {
		level   slog.Level
		message string
		fires   bool
	}{
		{slog.LevelError, "guard", true},
		{slog.LevelError, "undelivered", true},
		{slog.LevelError, "refresh", true},
		{slog.LevelError, "wait", true},
		{slog.LevelError, "adoption", true},
		{slog.LevelInfo, "wait", false},
		{slog.LevelError, "decision", false},
		{slog.LevelInfo, "guard", false},
		{slog.LevelInfo, "refresh", false},
	} {
		var line bytes.Buffer
		slog.New(slog.NewJSONHandler(&line, nil)).Log(t.Context(), c.level, c.message)
		if got := matchesFilter(t, pattern, line.Bytes()); got != c.fires {
			t.Errorf("the filter gives %t for %s", got, &line)
		}
	}
}

func TestAlarmWatchesTheFilterAndTellsTheTopic(t *testing.T) {
	provider := providerTemplate(t)
	metric := provider.Get("UnseenErrorFilter.MetricTransformations").Item(0)
	var watched []string
	for _, query := range provider.Get("Alarm.Metrics").Items() {
		named := query.Get("MetricStat", "Metric")
		watched = append(watched, query.Get("Expression").Text()+named.Get("Namespace").Text()+" "+named.Get("MetricName").Text())
	}
	logged := metric.Get("MetricNamespace").Text() + " " + metric.Get("MetricName").Text()
	if !slices.Equal(watched, []string{"SUM(METRICS()) ", logged, "AWS/States ExecutionsFailed", "AWS/States ExecutionsTimedOut"}) {
		t.Errorf("the alarm watches %q", watched)
	}
	for path, want := range map[string]*tree.Node{
		"UnseenErrorFilter.LogGroupName": provider.Get("ResourceFunction.LoggingConfig.LogGroup"),
		"Alarm.Threshold":                metric.Get("MetricValue"),
		"Alarm.ComparisonOperator":       tree.String("GreaterThanOrEqualToThreshold"),
		"Alarm.TreatMissingData":         tree.String("notBreaching"),
		"Alarm.AlarmActions":             testkit.Value("!If [HasAlarmTopic, [!Ref AlarmTopic], !Ref AWS::NoValue]"),
		"/Conditions.HasAlarmTopic":      testkit.Value(`!Not [!Equals [!Ref AlarmTopic, ""]]`),
	} {
		if got := provider.Get(path); got == nil || !tree.Equal(got, want) {
			t.Errorf("%s is %s, want %s", path, got.JSON(), want.JSON())
		}
	}
}

func TestSAMDeploysOnlyWhatItBuilt(t *testing.T) {
	const setting = `template_file = ".aws-sam/build/template.yaml"`
	config := string(testkit.Read(t, "samconfig.toml"))
	// Anywhere else, the setting would make `sam build` read its own output.
	others, deploy, _ := strings.Cut(config, "[default.deploy.parameters]\n")
	deploy, _, _ = strings.Cut(deploy, "\n[")
	if !slices.Contains(strings.Split(deploy, "\n"), setting) || strings.Contains(others, "template_file") {
		t.Errorf("the deploy parameters, and no others, need %s", setting)
	}
}

func TestTheFunctionKnowsItsStateMachine(t *testing.T) {
	provider := providerTemplate(t)
	arn := provider.Get("ResourceFunction.Environment.Variables.HEADCOUNT_STATE_MACHINE.Fn::Sub").Text()
	if !strings.HasSuffix(arn, ":stateMachine:"+provider.Get("WaitStateMachine.StateMachineName").Text()) {
		t.Errorf("it starts %s", arn)
	}
}

func TestOnlyTheFunctionReadsTheSealingKey(t *testing.T) {
	provider := providerTemplate(t)
	const denial = `[{Sid: OnlyTheFunctionReads, Effect: Deny, Principal: "*", Action: "secretsmanager:GetSecretValue", Resource: "*", ` +
		`Condition: {ArnNotEquals: {"aws:PrincipalArn": !GetAtt ResourceRole.Arn}}}]`
	for path, want := range map[string]string{
		"ResourceFunction.Environment.Variables.HEADCOUNT_SEALING_KEY": "!Ref SealingKey",

		"SealingKey.GenerateSecretString":           "{PasswordLength: 64}", // an edit would change the key
		"SealingKeyPolicy.SecretId":                 "!Ref SealingKey",
		"SealingKeyPolicy.ResourcePolicy.Statement": denial,
	} {
		if got := provider.Get(path); !tree.Equal(got, testkit.Value(want)) {
			t.Errorf("%s is %s, want %s", path, got.JSON(), want)
		}
	}
	if provider.Get("SealingKey.Name") != nil {
		t.Error("a deleted secret may keep its name for a while, and a new install would fail")
	}
	for _, statement := range statements(t, "ResourceRole", "true", "*") {
		readsSecrets := strings.Contains(string(statement.Get("Action").JSON()), "secretsmanager:")
		if readsSecrets && statement.Get("Resource").Text() != "SealingKey" {
			t.Errorf("the function may %s", statement.JSON())
		}
	}
}
