package plan_test

import (
	"fmt"
	"testing"

	"github.com/headcount/headcount/test/testkit"
)

func TestAnAdoptionPassesOnlyWhereTheWholeDeployIsWiring(t *testing.T) {
	const (
		passed  = "Web update 100>100 (unguarded-rollback)"
		refused = "Web update 100>100 unguarded-rollback"
		queue   = "Queue = {Type: AWS::SQS::Queue, Properties: {DelaySeconds: 1}}"
	)
	busy := shop.With(queue)
	withJob := shop.With("Job = {Type: AWS::ECS::Service, Properties: {Cluster: !Ref Cluster, TaskDefinition: 'web:1', DesiredCount: 1}}")
	recording := func(t testkit.Template, constructs string) testkit.Template {
		return t.With("CDKMetadata = {Type: AWS::CDK::Metadata, Properties: {Analytics: " + constructs + "}}")
	}
	sam := shop.With("/Transform = [AWS::Serverless-2016-10-31]", "Job = {Type: AWS::Serverless::Function, Properties: {InlineCode: x, Runtime: nodejs22.x, Handler: h}}")
	attribute := busy.BareMacro().With(settings + ".Wiring = Attribute")
	two := shop.Times(2)
	family := parent.With(queue)
	for name, s := range map[string]scenario{
		"by the macro":       {before: busy, after: busy.BareMacro(), want: passed},
		"by wire":            {before: busy, after: busy.With(settings + ".Wiring = Attribute").Protected(), want: passed},
		"by the CDK":         {before: recording(shop, "a"), after: recording(shop, "b").Protected(), want: passed},
		"beside SAM":         {before: sam, after: sam.Protected(), want: passed},
		"of two services":    {before: two, after: two.BareMacro(), service: "Web0", want: "Web0 update 100>100 (unguarded-rollback); Web1 update 4>4"},
		"a new resource":     {before: shop, after: busy.BareMacro(), want: refused, words: "first deploy only"},
		"an edited one":      {before: busy, after: busy.With("Queue.DelaySeconds = 2").BareMacro(), want: refused},
		"a deleted one":      {before: busy, after: shop.BareMacro(), want: refused},
		"its own target":     {before: shop, after: shop.With("Scaling.MaxCapacity = 120").BareMacro(), want: refused},
		"another service":    {before: withJob, after: withJob.With("Job.PropagateTags = SERVICE").BareMacro(), want: refused + "; Job update 1>1"},
		"or only its count":  {before: withJob, after: withJob.With("Job.DesiredCount = 2").BareMacro(), want: refused + "; Job update 1>2"},
		"leaving":            {before: attribute, after: leftOut.With(queue), want: "Web update 100>100"},
		"and something else": {before: attribute, after: leftOut, want: refused},
		"in a child": {
			before: family, children: children{"app": shop}, service: "App/Web",
			after: family.With("App = " + holding("next")), childrenAfter: children{"next": shop.BareMacro()}, want: "App/" + passed,
		},
		"whose parent changes": {
			before: family, children: children{"app": shop}, service: "App/Web",
			after: family.With("App = "+holding("next"), "Queue.DelaySeconds = 2"), childrenAfter: children{"next": shop.BareMacro()}, want: "App/" + refused,
		},
	} {
		t.Run(name, s.run)
		s.changeSet = true
		t.Run(name+", in a change set", s.run)
	}
}

func TestACountThatIsLiveNeedNotBePutBack(t *testing.T) {
	const want = "Web update 40>%d unguarded-rollback? fixed-count"
	runAll(t, map[string]scenario{
		"the live one": {before: shop, live: 40, after: shop.With("Web.DesiredCount = 40"), want: fmt.Sprintf(want, 40), words: "count back; add Headcount"},
		"another":      {before: shop, live: 40, after: shop.With("Web.DesiredCount = 50"), want: fmt.Sprintf(want, 50), words: "count back; put DesiredCount back to 4"},
	})
}
