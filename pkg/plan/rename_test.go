package plan_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestARenameIsNoFindingWhereTheProviderSearches(t *testing.T) {
	recommended := shop.With(settings + " = {Wiring: Handoff, OnReplacement: Live}")
	rename := func(template testkit.Template) testkit.Template {
		return template.Renamed("Web", "Site").Renamed("  Task:", "  Job:").Renamed("Ref Task", "Ref Job").Wired()
	}
	inRepository := recommended.With("Repository = {Type: AWS::ECR::Repository}", "Task.ContainerDefinitions = [{Name: web, Image: !GetAtt Repository.RepositoryUri}]")
	tagged := func(image string) testkit.Template {
		return inRepository.With("Other = {Type: AWS::ECR::Repository}", "Task.ContainerDefinitions = [{Name: web, Image: !Sub '"+image+"'}]")
	}
	inCloudMap := recommended.With("Name = {Type: AWS::ServiceDiscovery::Service}", "Web.ServiceRegistries = [{RegistryArn: !GetAtt Name.Arn}]")
	inFamily := recommended.With("Task.Family = shop")
	besideALargerOne := inFamily.With("Large = {Type: AWS::ECS::Service, Properties: {Cluster: !Ref Cluster, TaskDefinition: !Ref Old, DesiredCount: 80}}",
		"Old = {Type: AWS::ECS::TaskDefinition, Properties: {ContainerDefinitions: [{Name: web, Image: 'shop:0'}]}}")
	runAll(t, map[string]scenario{
		"found":                 {before: recommended.Wired(), after: rename(recommended), want: "Site create ?>100; Web delete 100>0"},
		"by an image not known": {before: inRepository.Wired(), after: rename(inRepository), want: "Site create ?>100; Web delete 100>0"},
		"by a repository not known": {before: tagged("${Repository.RepositoryUri}:1").Wired(), after: rename(tagged("${Repository.RepositoryUri}:2")),
			want: "Site create ?>100; Web delete 100>0"},
		"a repository that may be the same": {before: tagged("${Repository.RepositoryUri}:1").Wired(), after: rename(tagged("${Other.RepositoryUri}:1")),
			want: "Site create ?>? replacement-drop likely-rename; Web delete 100>0", words: "depends on a value that is not known"},
		"a Cloud Map service not known": {before: inCloudMap.Wired(), after: rename(inCloudMap.Image("other:1")),
			want: "Site create ?>? replacement-drop likely-rename; Web delete 100>0"},
		"a larger one is passed over": {before: besideALargerOne.Wired(), after: rename(inFamily), live: 5,
			want: "Site create ?>5; Web delete 5>0; Large delete 80>0 service-deleted", words: "for Site to take over from both"},
		"only the target moves": {before: recommended.Wired(), after: rename(recommended.Image("other:1")), want: "Site create ?>4 replacement-drop likely-rename; Web delete 100>0"},
		"task definitions denied": {before: recommended.Wired(), after: rename(recommended), unmodelled: true,
			then: func(a *testkit.Account) { a.Fail("ecs:DescribeTaskDefinition", sandbox.Deny) },
			want: "Site create ?>? replacement-drop likely-rename; Web delete 100>0", words: "ecs:DescribeTaskDefinition"},
	})
}

func TestRenameCase(t *testing.T) {
	before := testkit.Case(t, "rename-everything/deployed.yaml")
	after := testkit.Case(t, "rename-everything/new.yaml")
	runAll(t, map[string]scenario{
		"found": {before: before, after: after, want: "Front create ?>100; Web delete 100>0"},
	})
}

// member is a service of a generated application.
type member struct {
	wiring, image, command, family, group string
	hasCondition                          bool
}

// layout is an application: its services by path, as App/Inner/S3.
type layout map[string]member

var stacksOfALayout = []string{"", "", "A/", "B/", "A/In/"}

func drawMember(t *rapid.T) member {
	return member{
		wiring:  rapid.SampledFrom([]string{"Handoff", "Attribute"}).Draw(t, "wiring"),
		image:   rapid.SampledFrom([]string{"a:1", "a:2", "b:1", "c:1"}).Draw(t, "image"),
		command: rapid.SampledFrom([]string{"", "serve", "work"}).Draw(t, "command"),
		family:  rapid.SampledFrom([]string{"", "", "f", "g"}).Draw(t, "family"),
		group:   rapid.SampledFrom([]string{"", "", "", "arn:group"}).Draw(t, "group"),

		hasCondition: rapid.Bool().Draw(t, "condition"),
	}
}

// template returns the stack at a path, and uploads those below it.
func (l layout) template(a *testkit.Account, stack, moreSettings string) testkit.Template {
	template := noServices
	for _, path := range slices.Sorted(maps.Keys(l)) {
		rest, isInside := strings.CutPrefix(path, stack)
		id, _, isNested := strings.Cut(rest, "/")
		if !isInside {
			continue
		}
		if isNested {
			template = template.With(id + " = " + a.Nested(l.template(a, stack+id+"/", moreSettings)))
			continue
		}
		m := l[path]
		template = template.With(
			id+"Task = {Type: AWS::ECS::TaskDefinition, Properties: {ContainerDefinitions: [{Name: app, Image: '"+m.image+"', Command: ["+m.command+"]}]}}",
			id+" = {Type: AWS::ECS::Service, Properties: {Cluster: prod, TaskDefinition: !Ref "+id+"Task, DesiredCount: 5}}",
			id+"/Metadata.Headcount = {Wiring: "+m.wiring+", OnReplacement: Live"+moreSettings+"}",
			id+"Scaling = {Type: AWS::ApplicationAutoScaling::ScalableTarget, Properties: {ServiceNamespace: ecs, MinCapacity: 1, MaxCapacity: 50, "+
				"ScalableDimension: 'ecs:service:DesiredCount', ResourceId: !Sub 'service/prod/${"+id+".Name}'}}")
		if m.hasCondition {
			template = template.With(id + "/Condition = Always")
		}
		if m.family != "" {
			template = template.With(id + "Task.Family = " + m.family)
		}
		if m.group != "" {
			template = template.With(id + ".LoadBalancers = [{TargetGroupArn: '" + m.group + "'}]")
		}
	}
	return template.Wired()
}

// drawMoves keeps, deletes or moves each service, and may add one.
func drawMoves(t *rapid.T, before layout) layout {
	after := layout{}
	place := func(id string) string { return rapid.SampledFrom(stacksOfALayout).Draw(t, "stack") + id }
	for i, path := range slices.Sorted(maps.Keys(before)) {
		m := before[path]
		switch rapid.SampledFrom([]string{"move", "move with another image", "keep", "delete"}).Draw(t, "edit") {
		case "keep":
			after[path] = m
		case "move with another image":
			m.image = drawMember(t).image
			after[place(fmt.Sprint("N", i))] = m
		case "move":
			after[place(fmt.Sprint("N", i))] = m
		}
	}
	if rapid.Bool().Draw(t, "adds") {
		after[place("Added")] = drawMember(t)
	}
	return after
}

// Each old service has a count of its own, above the initial one, so a new service's count names its predecessor.
func TestPlanAndTheLambdaFindTheSamePredecessor(t *testing.T) {
	t.Parallel()
	found := 0
	rapid.Check(t, func(t *rapid.T) {
		before := layout{}
		for i := range rapid.IntRange(1, 4).Draw(t, "services") {
			before[rapid.SampledFrom(stacksOfALayout).Draw(t, "stack")+fmt.Sprint("S", i)] = drawMember(t)
		}
		after := drawMoves(t, before)
		counts := rapid.Permutation([]int{1, 20, 30, 40}).Draw(t, "counts")

		deploy := func(moreSettings string) (*testkit.Account, plan.Plan) {
			a := testkit.NewAccount(t, sandbox.Options{})
			a.Try(sandbox.Deployment{Stack: "base", Template: []byte("Resources: {C: {Type: AWS::ECS::Cluster, Properties: {ClusterName: prod}}}")})
			a.Succeeds(before.template(a, "", moreSettings))
			for i, path := range slices.Sorted(maps.Keys(before)) {
				a.Scale(a.Get(path), counts[i])
			}
			a.Sleep(time.Minute)
			template := after.template(a, "", moreSettings)
			p := forecast(t, a, plan.Deploy{Template: template})
			a.Succeeds(template)
			return a, p
		}
		searching, p := deploy("")
		plain, _ := deploy(", PreviousLogicalIds: []")
		for _, s := range p.Services {
			if s.Action != services.Create {
				continue
			}
			got := searching.Get(s.Path()).Count()
			if s.CountAfter == nil || *s.CountAfter != got || got < plain.Get(s.Path()).Count() {
				t.Fatalf("%s has %d, and %d with no search; the forecast is %s", s.Path(), got, plain.Get(s.Path()).Count(), summary(p))
			}
			if got > 5 {
				found++
			}
		}
	})
	if found == 0 {
		t.Error("no deploy found a predecessor")
	}
}
