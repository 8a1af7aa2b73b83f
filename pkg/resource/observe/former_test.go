package observe

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/schema"
)

// recorded is a stack whose events hold the properties of each thing.
type recorded struct{ deploying }

func (r recorded) List(ctx context.Context) (map[string]awsclient.Resource, error) {
	listed, err := r.deploying.List(ctx)
	for id, resource := range listed {
		if r.things[id].isNew {
			resource.Updated = deployBegan.Add(time.Second)
			listed[id] = resource
		}
	}
	return listed, err
}

func (r recorded) AppliedBeforeDeploy(_ context.Context, resource awsclient.Resource) (*tree.Node, error) {
	return yaml("{" + r.things[resource.LogicalID].properties + "}"), r.read("AppliedBeforeDeploy")
}

func TestANewResourceFindsAnEditFromZero(t *testing.T) {
	parked := thing{fate: stays, properties: "DesiredCount: 0"}
	stopped := thing{fate: stays, properties: "DesiredCount: 2"}
	ofWeb := "ServiceArn: '" + parked.physicalID("Web") + "', "
	attribute := func(service string, initial int) thing {
		return thing{kind: schema.AttributeType, properties: fmt.Sprintf("ServiceLogicalId: %s, InitialDesiredCount: %d", service, initial)}
	}
	handoff := thing{kind: schema.HandoffType, properties: ofWeb + "InitialDesiredCount: 0"}
	justMade := attribute("Web", 3)
	justMade.isNew = true
	const three = "InitialDesiredCount: 3"
	for name, c := range map[string]struct {
		things   things
		settings string
		want     string // the count that the service gets
	}{
		"the template had 0":              {things{"Web": parked}, three, "3"},
		"it was stopped by hand":          {things{"Web": stopped}, three, "0"},
		"it has no count on record":       {things{"Web": {fate: stays}}, three, "0"},
		"it has been started since":       {things{"Web": {tasks: 1, properties: "DesiredCount: 0"}}, three, "1"},
		"with Keep":                       {things{"Web": parked}, three + ", OnCountEdit: Keep", "0"},
		"with no count":                   {things{"Web": parked}, "MinCapacity: 3", "0"},
		"its attribute had 0":             {things{"Web": stopped, "Count": attribute("Web", 0)}, three, "3"},
		"its handoff had 0":               {things{"Web": stopped, "Count": handoff}, three, "3"},
		"its attribute only stored a 0":   {things{"Web": parked, "Count": attribute("Web", 2)}, three, "0"},
		"another service's attribute":     {things{"Web": stopped, "Count": attribute("Api", 0)}, three, "0"},
		"an attribute of this deploy":     {things{"Web": parked, "Count": justMade}, three, "3"},
		"its attribute, after some other": {things{"Web": parked, "Api": {fate: stays}, "Count": attribute("Api", 0), "Last": attribute("Web", 2)}, three, "0"},
	} {
		t.Run(name, func(t *testing.T) {
			expectObserved(t, c.things, c.want, func(f fake) (string, error) {
				q := Request{Settings: settingsOf(t, schema.AttributeType, "ServiceLogicalId: Web, "+c.settings)}
				seen, err := Attribute(t.Context(), recorded{deploying{fake: f}}, q, parked.resource("Web"), nil)
				return fmt.Sprint(count.Decide(q.Settings.Settings, seen.Facts).Count), err
			})
			expectObserved(t, c.things, c.want, func(f fake) (string, error) {
				q := Request{Settings: settingsOf(t, schema.HandoffType, ofWeb+c.settings)}
				seen, err := Handoff(t.Context(), recorded{deploying{fake: f}}, q)
				return fmt.Sprint(count.Handoff(q.Settings.Settings, seen.Facts).Count), err
			})
		})
	}
}

func TestAReplacementFindsAnEditFromZero(t *testing.T) {
	web := thing{tasks: 1, fate: stays}
	for name, c := range map[string]struct {
		old  thing
		want string // whether the edit is found
	}{
		"the template had 0":        {thing{fate: stays, properties: "DesiredCount: 0"}, "true"},
		"it was stopped by hand":    {thing{fate: stays, properties: "DesiredCount: 2"}, "false"},
		"it has been started since": {thing{fate: stays, tasks: 1, properties: "DesiredCount: 0"}, "false"},
	} {
		t.Run(name, func(t *testing.T) {
			web.properties = c.old.properties // the two share a logical id, and so its events
			replacing := awsclient.Change{Created: true, Outgoing: c.old.physicalID("Old")}
			q := Request{Settings: settingsOf(t, schema.HandoffType, "InitialDesiredCount: 3, ServiceArn: '"+web.physicalID("Web")+"'")}
			expectObserved(t, things{"Web": web, "Old": c.old}, c.want, func(f fake) (string, error) {
				seen, err := Handoff(t.Context(), recorded{deploying{fake: f, events: replacing}}, q)
				return fmt.Sprint(seen.Facts.OldInitial != nil), err
			})
		})
	}
}

// A read of the events can fail a deploy, so no other request makes it.
func TestOnlyACreateThatCouldStartAServiceLooksForAnEditFromZero(t *testing.T) {
	type S = count.Settings
	for name, c := range map[string]struct {
		settings S
		isUpdate bool
		tasks    *int
		want     bool
	}{
		"it could":          {S{Initial: new(1)}, false, new(0), true},
		"an Update":         {S{Initial: new(1)}, true, new(0), false},
		"with Keep":         {S{Initial: new(1), OnCountEdit: count.Keep}, false, new(0), false},
		"a count of 0":      {S{Initial: new(0)}, false, new(0), false},
		"no count":          {S{}, false, new(0), false},
		"a running service": {S{Initial: new(1)}, false, new(1), false},
		"no service":        {S{Initial: new(1)}, false, nil, false},
	} {
		q := Request{Settings: schema.Settings{Settings: c.settings}, IsUpdate: c.isUpdate}
		if got := q.mayStartService(c.tasks); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
