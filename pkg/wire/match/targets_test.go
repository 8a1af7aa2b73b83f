package match

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

const sections = `Parameters:
  Env: {Type: String, AllowedValues: [prod, dev]}
  Id: {Type: String}
Conditions:
  Prod: !Equals [!Ref Env, prod]
  Dev: !Equals [dev, !Ref Env]
  NotProd: !Not [!Condition Prod]
  Big: !Equals [!Ref Size, big]
  BigProd: !And [!Condition Big, !Condition Prod]
  Loop: !Not [!Condition Loop]
Resources:
  Blue: {Type: AWS::ECS::Cluster}
  Green: {Type: AWS::ECS::Cluster}
  Named: {Type: AWS::ECS::Cluster, Properties: {ClusterName: named}}
`

func parseTemplate(t *testing.T, resources string) *template.Template {
	t.Helper()
	parsed, err := template.Parse([]byte(sections + resources))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// inProd binds Env and Id. Nothing in these tests looks outside the template.
func inProd(parsed *template.Template) *template.Scope {
	values := map[string]*tree.Node{"Env": tree.String("prod"), "Id": tree.String("A"), "Size": template.Kept.Value("NoEcho")}
	return template.NewScope(parsed, values, nil)
}

// namesakes has the services A and B, both named web, and one target.
type namesakes struct {
	id                     string
	clusterA, clusterB     string
	conditionA, conditionB string
}

func (n namesakes) resources() string {
	const service = "  %s: {Type: AWS::ECS::Service, Condition: %q, Properties: {ServiceName: web, Cluster: %s }}\n"
	return fmt.Sprintf(service, "A", n.conditionA, n.clusterA) +
		fmt.Sprintf(service, "B", n.conditionB, n.clusterB) +
		"  T: {Type: AWS::ApplicationAutoScaling::ScalableTarget, Properties: {ResourceId: " + n.id + " }}\n"
}

func describe(target Target) string {
	if target.Ambiguous {
		return "maybe " + strings.Join(target.Services, " ")
	}
	return strings.Join(target.Services, " ")
}

func TestTargetsAreMatchedByClusterAndName(t *testing.T) {
	for _, c := range []struct {
		want string
		namesakes
	}{
		{"A", namesakes{id: "!Sub 'service/${Blue}/web'", clusterA: "!GetAtt Blue.Arn", clusterB: "!GetAtt Green.Arn"}},
		{"maybe A B", namesakes{id: "service/named/web", clusterA: "!Ref Blue", clusterB: "!GetAtt Named.Arn"}},
		{"maybe A B", namesakes{id: "!Sub 'service/${Named}/web'", clusterA: "!Ref P", clusterB: "named"}},
		{"A", namesakes{id: "service/one/web", clusterA: "!Sub 'arn:${AWS::Partition}:ecs:r:1:cluster/one'", clusterB: "two"}},
		{"A", namesakes{id: "service/default/web", clusterB: "!Ref P"}},
		{"B", namesakes{id: "!Join [/, [service, !ImportValue two, web]]", clusterA: "!ImportValue one", clusterB: "!ImportValue two"}},
		{"maybe A B", namesakes{id: "!Join [/, [service, !Select [1, !Split [/, !Ref P]], web]]", clusterA: "!Ref P", clusterB: "!Ref Q"}},
		{"maybe A B", namesakes{id: "!Sub 'service/${Name}/web'", clusterA: "!Ref Blue", clusterB: "!Ref Arn"}},
		{"maybe A B", namesakes{id: "!Sub 'service/${Env}-b/web'", clusterA: "!Sub '${Stage}-a'", clusterB: "!Ref Arn"}},
		{"maybe A B", namesakes{id: "service/shop-Blue-x1/web", clusterA: "!Ref Blue", clusterB: "!Ref Green"}},
		{"B", namesakes{id: "!Join [/, [service, !Select [1, !Split [/, !Ref A]], web]]", clusterA: "!Ref P", clusterB: "!Select [1, !Split [/, !Ref A]]"}},
		{"A", namesakes{id: "service/one/web", clusterA: "!Ref Arn", clusterB: "two"}},
		{"A", namesakes{id: "service/one/web", clusterA: "'{{resolve:ssm:/shop/cluster}}'", clusterB: "two"}},
		{"A", namesakes{id: "!If [Prod, !GetAtt A.Name, !Ref Elsewhere]", clusterA: "one", clusterB: "two"}},
		{"maybe A", namesakes{id: "!Sub 'service/one/${Name}'", clusterA: "one", clusterB: "two"}},
		{"maybe A B", namesakes{id: "!ImportValue id", clusterA: "one", clusterB: "two"}},
		{"", namesakes{id: "service/one/api", clusterA: "one", clusterB: "!Ref P"}},
		{"", namesakes{id: "service/three/web", clusterA: "one", clusterB: "three-more"}},
		{"A", namesakes{id: "!Sub 'service/${Name}/${A.Name}'", clusterA: "!Ref P", clusterB: "!Ref Q"}},
		{"B", namesakes{id: "!Sub 'service/two/${A.Name}'", clusterA: "one", clusterB: "two"}},
		{"A", namesakes{id: "!Select [5, !Split [':', !Ref A]]", clusterA: "one", clusterB: "two"}},
		{"maybe A B", namesakes{id: "!If [Prod, service/one/web, service/two/web]", clusterA: "!If [Prod, one, two]", clusterB: "!If [Prod, two, one]"}},
		{"maybe A B", namesakes{id: "!Sub 'service/${Name}/web'", clusterA: "!Ref P", clusterB: "!Ref Q"}},
		{"maybe A B", namesakes{id: "!Sub 'service/${Name}/web'", clusterA: "one", clusterB: "two", conditionA: "Prod", conditionB: "Big"}},
		{"A B", namesakes{id: "!Sub 'service/${Name}/web'", clusterA: "one", clusterB: "two", conditionA: "BigProd", conditionB: "Dev"}},
		{"A B", namesakes{id: "!Sub 'service/${Name}/web'", clusterA: "!Ref P", clusterB: "!Ref P", conditionA: "Prod", conditionB: "Big"}},
	} {
		got := describe(Targets(parseTemplate(t, c.resources()))[0])
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestServiceHasOneTargetAtATime(t *testing.T) {
	const own = "  Own: {Type: AWS::ApplicationAutoScaling::ScalableTarget, Properties: {ResourceId: !Sub 'service/${P}/web'}}\n"
	elsewhere := namesakes{id: "service/other/web", clusterA: "!Ref P", clusterB: "two"}
	targets := Targets(parseTemplate(t, elsewhere.resources()+own))
	if describe(targets[0]) != "" || describe(targets[1]) != "A" {
		t.Errorf("got %+v", targets)
	}
}

func TestManyBranchesAreNotAllSpelled(t *testing.T) {
	id := "!Join ['', [" + strings.Repeat("!If [Prod, a, b], ", 100) + "/, !GetAtt A.Name]]"
	if got := describe(Targets(parseTemplate(t, namesakes{id: id}.resources()))[0]); got != "A" {
		t.Errorf("got %q", got)
	}
}

func TestParametersSettleATarget(t *testing.T) {
	for _, c := range []namesakes{
		{id: "service/one/web", clusterA: "!If [Prod, one, two]", clusterB: "!If [Prod, two, one]"},
		{id: "service/one/web", clusterA: "one", clusterB: "one", conditionA: "Prod", conditionB: "Dev"},
		{id: "!If [Prod, !GetAtt A.Name, !GetAtt B.Name]"},
	} {
		got := describe(TargetsIn(inProd(parseTemplate(t, c.resources())))[0])
		if got != "A" {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestConditionsThatCannotBe(t *testing.T) {
	parsed := parseTemplate(t, "")
	for _, c := range []struct {
		on, off string
		want    bool
	}{
		{"Prod Dev", "", false},
		{"Prod NotProd", "", false},
		{"BigProd", "Prod", false},
		{"", "Prod Dev", false},
		{"Prod", "BigProd", true},
		{"Dev Big", "Prod", true},
		{"Loop", "", true},
		{"Undeclared", "Other", true},
	} {
		if CanBe(parsed, strings.Fields(c.on), strings.Fields(c.off)) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestResourceIDs(t *testing.T) {
	want := ecsconfig.ResourceID{Cluster: "prod", Service: "web"}
	parsed, err := ecsconfig.ParseResourceID(want.String())
	if parsed != want || err != nil {
		t.Errorf("got %v, %v", parsed, err)
	}
	for _, got := range []ecsconfig.ResourceID{ecsconfig.ResourceIDOf("arn:aws:ecs:r:1:cluster/prod", "web"), ecsconfig.ResourceIDOf("", "arn:aws:ecs:r:1:service/prod/web")} {
		if got != want {
			t.Errorf("got %v", got)
		}
	}
	for text, cause := range map[string]string{
		"service/arn:aws:ecs:r:1:cluster/prod/web": "holds an ARN",
		"service/web":     "does not name",
		"service//web":    "does not name",
		"services/a/web":  "does not name",
		"service/a/b/web": "does not name",
	} {
		_, err := ecsconfig.ParseResourceID(text)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestWiringOfAService(t *testing.T) {
	const (
		attribute = "{Type: Custom::DesiredCount, Properties: {ServiceLogicalId: !Ref Id}}"
		handoff   = "{Type: Custom::DesiredCountHandoff, Condition: %s, Properties: {ServiceArn: !Sub '${A}'}}"
	)
	for _, c := range []struct {
		count, custom     string
		mode              Mode
		hasCustomResource bool
	}{
		{count: "!GetAtt H.DesiredCount", custom: attribute, mode: Attribute, hasCustomResource: true},
		{count: "!If [Dev, !GetAtt H.DesiredCount, 2]", custom: attribute, mode: Fixed, hasCustomResource: true},
		{count: "!If [Big, !GetAtt H.DesiredCount, 2]", custom: attribute, mode: Attribute, hasCustomResource: true},
		{count: "!GetAtt H.DesiredCount", custom: strings.Replace(attribute, "!Ref Id", "B", 1), mode: Fixed},
		{count: "!If [Prod, !Ref AWS::NoValue, 2]", custom: fmt.Sprintf(handoff, "Prod"), mode: Handoff, hasCustomResource: true},
		{custom: fmt.Sprintf(handoff, "Big"), mode: Handoff, hasCustomResource: true},
		{custom: fmt.Sprintf(handoff, "Dev"), mode: LeftOut},
	} {
		parsed := parseTemplate(t, "  H: "+c.custom+"\n  A: {Type: AWS::ECS::Service, Properties: {DesiredCount: "+c.count+" }}\n")
		got := Of(inProd(parsed), parsed.Resource("A"))
		if got.Mode != c.mode || (got.CustomResource != nil) != c.hasCustomResource {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
