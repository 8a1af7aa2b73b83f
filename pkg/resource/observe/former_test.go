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
