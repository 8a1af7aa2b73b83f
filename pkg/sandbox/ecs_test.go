package sandbox_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/headcount/headcount/pkg/sandbox"
)

func TestStaleReadsFlipBetweenWholeStates(t *testing.T) {
	const old, fresh = "ACTIVE 50/50 web:1", "ACTIVE 4/4 web:2"
	for neverFlip, want := range map[bool][]string{false: {old, fresh, old}, true: {old, old, old}} {
		a := newAccount(t, sandbox.Options{StaleReads: 5 * time.Second, StaleReadsNeverFlip: neverFlip})
		web := must(a.CreateService("prod", "web", 50))
		other := must(a.CreateService("prod", "other", 1))
		a.Sleep(time.Minute)
		out := must(a.ecs.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: new("prod"), Service: new("web"), DesiredCount: new(int32(4)), TaskDefinition: new("web:2")}))
		expect(t, out.Service.DesiredCount, 4)
		expect(t, a.read(other), "ACTIVE 1/1 other:1")
		expect(t, []string{a.read(web), a.read(web), a.read(web)}, want)

		a.Sleep(5 * time.Second)
		expect(t, []string{a.read(web), a.read(web)}, []string{fresh, fresh})
		expect(t, a.DeleteService(web), nil)
		expect(t, a.read(web), fresh)
	}
}

func TestANewServiceIsMissingAtFirst(t *testing.T) {
	a := newAccount(t, sandbox.Options{StaleReads: 5 * time.Second})
	web := must(a.CreateService("prod", "web", 1))
	expect(t, []string{a.read(web), a.read(web)}, []string{"MISSING", "ACTIVE 0/1 web:1"})
	_, err := a.setCount(web, 9)
	expect(t, code(err), "ServiceNotFoundException")
	_, err = a.setCount(web, 9)
	expect(t, err, nil)
}

func TestCreatedAtHasFractions(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	a.Sleep(1250 * time.Millisecond)
	web := must(a.CreateService("prod", "web", 1))
	expect(t, *must(a.setCount(web, 2)).Service.CreatedAt, a.Now())
}

func TestANumberIsReportedByValueHoweverItWasSpelled(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	a.Succeeds(shop.With("Scaling =", "Web.DesiredCount = '07'", "Web.HealthCheckGracePeriodSeconds = '+030'"))
	web := a.Get("Web")
	out := must(a.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: &web.Cluster, Services: []string{web.Name}}))
	expect(t, out.Services[0].Deployments[0].DesiredCount, 7)
	expect(t, *out.Services[0].HealthCheckGracePeriodSeconds, 30)
}

func TestByHand(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	a.Succeeds(shop.With("Scaling ="))
	web := a.Get("Web")
	expectError(t, a.SetRange(web, 9, 3), "range")
	expect(t, a.SetRange(web, 10, 20), nil)
	a.Expect("Web", 10)
	minimum, maximum, _ := a.Range(web)
	expect(t, []int{minimum, maximum}, []int{10, 20})

	expect(t, a.DeleteService(web), nil)
	expectText(t, a.read(web), "INACTIVE 0/0")
	_, _, hasTarget := a.Range(web)
	expect(t, hasTarget, false)
	_, err := a.setCount(web, 1)
	expect(t, code(err), "ServiceNotActiveException")
}

func TestListsOfECSArePaged(t *testing.T) {
	a := newAccount(t, sandbox.Options{ShortARNs: true, MigratedARNs: true})
	for i := range 61 {
		expect(t, a.SetRange(must(a.CreateService("prod", fmt.Sprint("web", i), 1)), 1, 5), nil)
	}
	expect(t, a.DeleteService(sandbox.Service{Cluster: "prod", Name: "web0"}), nil)
	expect(t, must(a.ecs.ListClusters(ctx, &ecs.ListClustersInput{})).ClusterArns, []string{"arn:aws:ecs:us-east-1:123456789012:cluster/prod"})

	var arns []string
	for pages := ecs.NewListServicesPaginator(a.ecs, &ecs.ListServicesInput{Cluster: new("prod")}); pages.HasMorePages(); {
		page := must(pages.NextPage(ctx)).ServiceArns
		expect(t, len(page) <= 10, true)
		arns = append(arns, page...)
	}
	expect(t, len(arns), 60)
	expectText(t, arns[0], ":service/prod/web1")

	scaling := applicationautoscaling.NewFromConfig(a.config)
	var lengths []int
	all := &applicationautoscaling.DescribeScalableTargetsInput{ServiceNamespace: "ecs"}
	for pages := applicationautoscaling.NewDescribeScalableTargetsPaginator(scaling, all); pages.HasMorePages(); {
		lengths = append(lengths, len(must(pages.NextPage(ctx)).ScalableTargets))
	}
	expect(t, lengths, []int{50, 10})

	_, err := scaling.DescribeScalableTargets(ctx, &applicationautoscaling.DescribeScalableTargetsInput{ServiceNamespace: "ecs", ResourceIds: arns[:51]})
	expect(t, code(err), "ValidationException")
	_, err = a.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: new("prod"), Services: arns[:11]})
	expect(t, code(err), "InvalidParameterException")
}
