package gate_test

import (
	"testing"

	"github.com/headcount/headcount/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	shop        = testkit.Shop
	leftOut     = shop.With("Web.DesiredCount =")
	unscaled    = shop.With("Scaling =")
	handoff     = shop.With(settings + ".Wiring = Handoff")
	recommended = leftOut.With(settings + " = {Wiring: Handoff, OnReplacement: Live}").ByMacro()
	parent      = testkit.Template("Resources: {App: " + holding("app") + "}")
)

const (
	newImage = `Task.ContainerDefinitions = [{Name: web, Image: "shop:2"}]`
	newName  = "Web.ServiceName = next"
	settings = "Web/Metadata.Headcount"
	policy   = "Cpu = {Type: AWS::ApplicationAutoScaling::ScalingPolicy, Properties: {PolicyName: cpu, PolicyType: TargetTrackingScaling, ScalingTargetId: !Ref Scaling}}"
)

func holding(key string) string {
	return "{Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: 'https://b.s3.amazonaws.com/" + key + "'}}"
}

// children are nested stacks' templates, by their key in the bucket "b".
type children map[string]testkit.Template

func (c children) upload(a *testkit.Account) {
	for key, body := range c {
		a.PutObject("b", key, body)
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
