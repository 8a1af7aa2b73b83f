package plan_test

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// This file tells from the sandbox alone what a deploy lost, and holds plan's verdict to that.

// capacity is what the shop can do at one time, in whichever stack and under whichever name its service is.
type capacity struct {
	at               time.Time
	services         []sandbox.Service
	hasTarget        bool
	minimum, maximum int
	adding, removing []string // its policies
	days             [2]day   // one that is near, and one that is far off

	isBalanced, isDiscoverable bool
}

// day is what the schedules do on a day.
type day struct{ wakes, sleeps, isPaused bool }

func (d day) neverWakes() bool { return d.sleeps && !d.wakes }

func (c capacity) wakes() bool { return c.days[0].wakes || c.days[1].wakes }

func (c capacity) runsSchedules() bool { return c.wakes() || c.days[0].sleeps || c.days[1].sleeps }

func (c capacity) onlyFalls() bool { return c.removing != nil && c.adding == nil && !c.wakes() }

func capacityOf(a *testkit.Account) capacity {
	c := capacity{at: a.Now()}
	for _, path := range []string{"Web", "Site", "App/Web", "App/Site"} {
		service, exists := a.Service(testkit.Stack, path)
		if !exists {
			continue
		}
		c.services = append(c.services, service)
		c.minimum, c.maximum, c.hasTarget = a.Range(service)
		c.adding, c.removing = a.Policies(service)
		for i, years := range []int{0, 100} {
			running, suspended := a.Schedules(service, a.Now().AddDate(years, 0, 1))
			c.days[i] = day{wakes: slices.Contains(running, "morning"), sleeps: slices.Contains(running, "night"), isPaused: suspended != nil}
		}
		out, err := ecs.NewFromConfig(a.Config()).DescribeServices(context.Background(), &ecs.DescribeServicesInput{Cluster: &service.Cluster, Services: []string{service.Name}})
		check(err)
		for _, live := range out.Services {
			isActive := *live.Status == "ACTIVE"
			c.isBalanced = isActive && len(live.LoadBalancers) > 0
			c.isDiscoverable = isActive && (len(live.ServiceRegistries) > 0 || live.Deployments[0].ServiceConnectConfiguration != nil)
		}
	}
	return c
}

func serving(a *testkit.Account, services []sandbox.Service, at time.Time) int {
	tasks := map[string]int{}
	for _, service := range services {
		tasks[service.Cluster+"/"+service.Name] = a.Serving(service, at)
	}
	total := 0
	for _, count := range tasks {
		total += count
	}
	return total
}

// loss is one way in which the shop can do less than it did.
type loss string

const (
	fewerTasks   loss = "tasks"
	dip          loss = "tasks, for a while"
	noTarget     loss = "its scalable target"
	noScaleOut   loss = "its scale-out"
	noMornings   loss = "its mornings"
	noRoom       loss = "its room to scale out"
	noSchedules  loss = "its schedules"
	noWayUp      loss = "any way back up"
	noTraffic    loss = "its traffic"
	lowerMinimum loss = "the minimum that held it up"
)

// lostSince returns all that the shop has lost.
func lostSince(a *testkit.Account, before capacity) []loss {
	a.Sleep(time.Minute)
	after := capacityOf(a)
	tasks := serving(a, before.services, before.at)
	all := slices.Concat(before.services, after.services)
	fewest := tasks
	for at := before.at; at.Before(after.at); at = at.Add(time.Second) {
		fewest = min(fewest, serving(a, all, at))
	}
	left := serving(a, all, after.at)
	stays := after.services != nil
	oversleeps := func(i int) bool { return after.days[i].neverWakes() && !before.days[i].neverWakes() }
	hasNoSchedules := after.hasTarget && !after.runsSchedules()
	gainsRoute := (after.isBalanced && !before.isBalanced) || (after.isDiscoverable && !before.isDiscoverable)
	losesRoute := (before.isBalanced && !after.isBalanced) || (before.isDiscoverable && !after.isDiscoverable)
	wasActive := tasks > 0 || before.hasTarget
	var losses []loss
	for kind, isLost := range map[loss]bool{
		fewerTasks:   left < tasks,
		dip:          fewest < min(tasks, left),
		noTarget:     stays && before.hasTarget && !after.hasTarget,
		noScaleOut:   stays && before.adding != nil && after.adding == nil,
		noMornings:   wasActive && (oversleeps(0) || oversleeps(1)),
		noRoom:       hasNoSchedules && after.maximum == tasks && before.maximum > tasks,
		noSchedules:  before.wakes() && (after.days[0].isPaused || after.days[1].isPaused || (hasNoSchedules && after.adding == nil)),
		noWayUp:      wasActive && after.onlyFalls() && !before.onlyFalls() && !before.days[0].neverWakes(),
		noTraffic:    stays && losesRoute && !gainsRoute,
		lowerMinimum: after.hasTarget && tasks <= before.minimum && after.minimum < tasks,
	} {
		if isLost {
			losses = append(losses, kind)
		}
	}
	return losses
}

// outcomeOfEdit is a deploy that succeeded, as the templates and the sandbox show it.
type outcomeOfEdit struct {
	first, next   testkit.Template // the shop before and after, in one template
	wired         testkit.Template // next, as it was deployed
	before, after capacity
	losses        []loss
	isKnown       bool // no value is hidden from plan
}

var choosesLowStart = regexp.MustCompile(`OnReplacement"?: "?(Minimum|Initial)`)

// isAskedFor reports whether the template plainly asks for a loss.
func (o outcomeOfEdit) isAskedFor(lost loss) bool {
	if o.after.services == nil {
		return false
	}
	old, now := o.before.services[0], o.after.services[0]
	isChosenDrop := old.ARN != now.ARN && choosesLowStart.Match(o.wired)
	stored := o.first.Get("Web.DesiredCount").Text()
	ranItsTemplate := stored == strconv.Itoa(old.Count()) || (stored == "" && o.first.Get("Web.DesiredCount") != nil)
	isOnlyTemplates := !o.before.hasTarget && !o.after.hasTarget && ranItsTemplate
	switch lost {
	case fewerTasks:
		return isChosenDrop || isOnlyTemplates
	case dip:
		return isChosenDrop || isOnlyTemplates || strings.Contains(string(o.next), "MinimumHealthyPercent")
	}
	return lost == lowerMinimum
}

// isAboutMore reports whether an error is right though the deploy, as it went, lost nothing.
func (o outcomeOfEdit) isAboutMore(f report.Finding) bool {
	switch f.Code {
	case "unguarded-rollback", "settings-unused": // had it failed; the protection that was asked for
		return true
	case "stopped":
		return o.after.services[0].Count() == 0
	case "range-reset":
		return o.after.minimum < o.before.minimum
	}
	isRace := o.next.Get("Down.PolicyName").Text() == "cpu" // the policy that is written last stays
	isGone := func(policy string) bool { return !slices.Contains(o.after.adding, policy) }
	isNewDeadEnd := o.after.onlyFalls() && !o.before.onlyFalls() // of a service that had neither tasks nor a target to lose
	return f.Code == "scaling-lost" && (isRace || isNewDeadEnd || slices.ContainsFunc(o.before.adding, isGone))
}

// verdictCounts is what a run of the property test saw. A miss and a false alarm also fail it.
type verdictCounts struct {
	Deploys, Losses, LossesAskedFor, Misses int

	// Of the deploys that lose nothing, and whose every value is known.
	Harmless, FalseAlarms, RefusedForARisk, PrintAnything int
	Refused, Printed                                      map[string]int // by code: the errors that isAboutMore allows, and all findings
}

// judge requires that plan refuses each loss which the template does not ask for, and passes a deploy that loses nothing.
func (c *verdictCounts) judge(t testkit.T, p plan.Plan, o outcomeOfEdit) {
	errors := slices.DeleteFunc(findingsOf(p), func(f report.Finding) bool { return f.Severity != "error" || f.Accepted })
	// An error about something else must not hide a miss.
	alarms := slices.DeleteFunc(slices.Clone(errors), func(f report.Finding) bool { return f.Code == "unguarded-rollback" || f.Code == "settings-unused" })
	unasked := slices.DeleteFunc(slices.Clone(o.losses), o.isAskedFor)
	c.Deploys++
	switch {
	case len(unasked) > 0 && len(alarms) == 0:
		c.Misses++
		t.Fatalf("it passed as %s, yet lost: %q", messages(p), unasked)
	case len(unasked) > 0:
		c.Losses++
	case len(o.losses) > 0:
		c.LossesAskedFor++
	case o.isKnown:
		c.judgeHarmless(t, p, errors, o)
	}
}

func (c *verdictCounts) judgeHarmless(t testkit.T, p plan.Plan, errors []report.Finding, o outcomeOfEdit) {
	c.Harmless++
	for _, f := range errors {
		if !o.isAboutMore(f) {
			c.FalseAlarms++
			t.Fatalf("it lost nothing, yet gave %s", messages(p))
		}
		c.Refused[f.Code]++
	}
	for _, f := range findingsOf(p) {
		c.Printed[f.Code]++
	}
	if len(errors) > 0 {
		c.RefusedForARisk++
	}
	if len(findingsOf(p)) > 0 {
		c.PrintAnything++
	}
}
