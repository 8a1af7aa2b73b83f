package rehearse_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/test/testkit"
)

const madeUp = "Web: The table rests on made-up values: "

func TestCountsFromOutsideAreMadeUp(t *testing.T) {
	template := testkit.Shop.With("Lookup/Type = Custom::Lookup", "/Parameters.Text.Type = String")
	for _, count := range []string{
		"!GetAtt Lookup.Count", "!ImportValue count", "!Sub '${Text}'", "'{{resolve:ssm:/count}}'",
		"{'Fn::GetStackOutput': {StackName: sizes, OutputName: Count}}",
	} {
		expectLines(t, template.With("Web.DesiredCount = "+count, "Scaling.MaxCapacity = "+count), rehearse.Options{},
			"new image | 2 ! | 100 | 100", madeUp+"Web.DesiredCount and Scaling.MaxCapacity.")
	}
	expectError(t, template.With("Web.DesiredCount = many"), rehearse.Options{}, `DesiredCount "many" is not valid`)
}

func TestAMadeUpMaximumLiesAboveTheMinimum(t *testing.T) {
	template := testkit.Shop.With("Web.DesiredCount = 150", "Scaling.MinCapacity = 150", "Scaling.MaxCapacity = !ImportValue max")
	expectLines(t, template, rehearse.Options{}, "new image | 150 ! | 300 | 300")
}

var sized = testkit.Shop.With("/Parameters = {Env: {Type: String}, Max: {Type: Number}, Port: {Type: Number}}",
	"/Mappings.Sizes = {prod: {Count: 6}, dev: {Count: 3}}",
	"Web.DesiredCount = !FindInMap [Sizes, !Ref Env, Count]", "Scaling.MaxCapacity = !Ref Max", "Web.LoadBalancers = [ContainerPort: !Ref Port]")

func TestMadeUpParametersSuitTheirUse(t *testing.T) {
	expectLines(t, sized, rehearse.Options{}, "new image | 6 ! | 100 | 100", madeUp+"Env=prod and Max=100.")
	expectLines(t, sized.With("/Parameters.Max.MaxValue = 30"), rehearse.Options{Parameters: map[string]string{"Env": "dev"}},
		"new image | 3 ! | 30 | 30", madeUp+"Max=30.")
}

func TestAMistypedNumberIsRefusedAndNotMadeUp(t *testing.T) {
	expectError(t, sized, rehearse.Options{Parameters: map[string]string{"Max": "1O0"}}, `parameter Max must be a number, not "1O0"`)
}

func TestMadeUpValuesSuitTheChildren(t *testing.T) {
	source, options := folder{
		"root.yaml": `Parameters: {Stage: {Type: String}, Most: {Type: Number}}
Resources:
  App: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: shop.yaml, Parameters: {Env: !Ref Stage, Max: !Ref Most, Port: 80}}}
`,
		"shop.yaml": string(sized.With("/Parameters.Env.AllowedValues = [dev, prod]",
			"/Mappings.Floors = {eu-west-2: {Min: 2}}", "Scaling.MinCapacity = !FindInMap [Floors, !Ref AWS::Region, Min]")),
	}.save(t)
	expectLines(t, source, options, "new image | 3 ! | 100 | 100", madeUp+"Stage=dev and Most=100.")
}

func TestAMadeUpParameterThatTurnsATargetOffIsNamed(t *testing.T) {
	template := testkit.Shop.With("/Parameters.Env = {Type: String, AllowedValues: [dev, prod]}",
		"/Conditions.Prod = !Equals [!Ref Env, prod]", "Scaling/Condition = Prod")
	expectLines(t, template, rehearse.Options{}, madeUp+"Env=dev.")
}

func TestARefusalNamesMadeUpParametersIfTheyMayBeTheCause(t *testing.T) {
	expectError(t, sized.With("Scaling.MinCapacity = 200"), rehearse.Options{}, "values were made up for Env, Max and Port")
	_, err := rehearse.Run(sized.With("Web =", "Scaling ="), rehearse.Options{})
	if err == nil || err.Error() != "no service to rehearse: the template has no AWS::ECS::Service" {
		t.Errorf("got %v", err)
	}
}

func TestATargetFindsItsServiceDespiteMadeUpClusters(t *testing.T) {
	for _, cluster := range []string{"!ImportValue ClusterName", "!Select [1, !Split [/, !ImportValue ClusterArn]]"} {
		template := testkit.Shop.With("Web.Cluster = !ImportValue ClusterArn",
			"Scaling.ResourceId = !Join [/, [service, "+cluster+", !GetAtt Web.Name]]")
		report := expectLines(t, template, rehearse.Options{}, "new image | 4 ! | 100 | 100", "replacement | 4 ! | 2 (1) ! | 100")
		if notes := report.Services[0].Notes; len(notes) != 1 || !strings.HasPrefix(notes[0], "The table assumes that Scaling scales it") {
			t.Errorf("got %q", notes)
		}
	}
}
