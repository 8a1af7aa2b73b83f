package observe

import (
	"cmp"
	"context"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/schema"
)

// deploying is a stack in the middle of a deploy, as CloudFormation tells of it and of its service Web.
type deploying struct {
	fake
	status, parent string
	webStatus      string
	webIsTouched   bool
	events         awsclient.Change
}

func (d deploying) Stack() awsclient.Stack {
	return awsclient.Stack{Status: cmp.Or(d.status, "UPDATE_IN_PROGRESS"), ParentID: d.parent, Started: deployBegan}
}

func (d deploying) List(context.Context) (map[string]awsclient.Resource, error) {
	listed := d.listed()
	web := listed["Web"]
	web.Status = cmp.Or(d.webStatus, "CREATE_COMPLETE")
	if d.webIsTouched {
		web.Updated = deployBegan.Add(time.Second)
	}
	listed["Web"] = web
	return listed, d.read("List")
}

func (d deploying) Change(context.Context, awsclient.Resource) (awsclient.Change, error) {
	return d.events, d.read("Change")
}

func describeHandoff(f count.HandoffFacts) string {
	text := describeFacts(f.Facts)
	if f.IsNew {
		text += ", new"
	}
	if f.MayReplace {
		text += ", may replace"
	}
	return text
}

func TestWhatAHandoffObserves(t *testing.T) {
	web := thing{tasks: 1, fate: stays}
	old := thing{tasks: 50, fate: stays}
	gone := thing{isGone: true, fate: stays}
	ofWeb := "ServiceArn: '" + web.physicalID("Web") + "', OnReplacement: Live, "
	ofOld := "ServiceArn: '" + old.physicalID("Old") + "', "
	const creating = "CREATE_IN_PROGRESS"
	for name, c := range map[string]struct {
		web    thing
		stack  deploying
		before string // the old properties of an Update
		now    string
		want   string
	}{
		"an old service":           {web: web, want: "live 1"},
		"updated by this deploy":   {web: web, stack: deploying{webStatus: "UPDATE_COMPLETE", webIsTouched: true}, want: "live 1"},
		"new by its status":        {web: web, stack: deploying{webIsTouched: true}, want: "live 1, new, may replace"},
		"new by the events":        {web: web, stack: deploying{events: awsclient.Change{Created: true}}, want: "live 1, new, may replace"},
		"new by ECS":               {web: thing{tasks: 1, fate: stays, isNew: true}, want: "live 1, new, may replace"},
		"in a new stack":           {web: web, stack: deploying{status: creating}, want: "live 1, new"},
		"in a new nested stack":    {web: web, stack: deploying{status: creating, parent: "root"}, want: "live 1, new, may replace"},
		"replacing, by the events": {web: web, stack: deploying{events: awsclient.Change{Created: true, Outgoing: old.physicalID("Old")}}, want: "live 1, predecessor 50, new, may replace"},
		"replacing, by its ARN":    {web: web, before: ofOld, want: "live 1, predecessor 50, new, may replace"},

		"an edit":             {web: web, before: ofWeb + "InitialDesiredCount: 2", now: "InitialDesiredCount: 8, OnCountEdit: Apply", want: "live 1, minimum 3"},
		"an edit that is not": {web: web, before: ofWeb + "InitialDesiredCount: 2", now: "InitialDesiredCount: 8, OnCountEdit: Keep", want: "live 1"},

		"deleted long ago":          {web: gone, want: ""},
		"deleted during the deploy": {web: gone, stack: deploying{webIsTouched: true}, want: "error: service Web was deleted during the deploy"},
		"a daemon":                  {web: thing{properties: "SchedulingStrategy: DAEMON"}, want: "error: Web is a DAEMON service"},
		"another stack's service":   {web: thing{cluster: "other"}, want: "error: service Web is not a resource of this stack"},
	} {
		t.Run(name, func(t *testing.T) {
			q := Request{Settings: settingsOf(t, schema.HandoffType, ofWeb+c.now)}
			if c.before != "" {
				q = updateOf(t, schema.HandoffType, c.before, ofWeb+c.now)
			}
			expectObserved(t, things{"Web": c.web, "Old": old}, c.want, func(f fake) (string, error) {
				c.stack.fake = f
				seen, err := Handoff(t.Context(), c.stack, q)
				return describeHandoff(seen.Facts), err
			})
		})
	}
}

func TestWithoutTheStackOnlyAgeOrSizeShowsThatAServiceIsOld(t *testing.T) {
	now := deployBegan
	steady := count.Health{Steady: now}
	type S = count.Settings
	for name, c := range map[string]struct {
		settings S
		service  awsclient.Service
		age      time.Duration
		want     bool
	}{
		"as old as a new one can be": {S{}, awsclient.Service{}, 4 * time.Hour, false},
		"older":                      {S{}, awsclient.Service{}, 4*time.Hour + time.Second, true},
		"one task":                   {S{Minimum: new(0)}, awsclient.Service{Desired: 1, Running: 1, Health: steady}, time.Minute, false},
		"two tasks":                  {S{}, awsclient.Service{Desired: 2, Running: 2, Health: steady}, time.Minute, true},
		"at its minimum":             {S{Minimum: new(5)}, awsclient.Service{Desired: 5, Running: 5, Health: steady}, time.Minute, true},
		"below the template's count": {S{Initial: new(7)}, awsclient.Service{Desired: 6, Running: 6, Health: steady}, time.Minute, false},
		"with a task missing":        {S{Minimum: new(5)}, awsclient.Service{Desired: 6, Running: 5, Health: steady}, time.Minute, false},
		"not yet steady":             {S{Minimum: new(5)}, awsclient.Service{Desired: 6, Running: 6}, time.Minute, false},
	} {
		c.service.Created = now.Add(-c.age)
		q := Request{Settings: schema.Settings{Settings: c.settings}}
		if got := predatesDeploy(&c.service, awsclient.Stack{}, q, now); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
