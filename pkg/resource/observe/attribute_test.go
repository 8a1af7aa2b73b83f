package observe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/schema"
)

// deployed is a stack whose services were last given a count of 2, and the tag team: red.
type deployed struct{ fake }

func (d deployed) Applied(context.Context, awsclient.Resource) (*tree.Node, error) {
	return yaml("DesiredCount: 2"), d.read("Applied")
}

func (d deployed) Tags(context.Context, awsclient.Address) (map[string]string, error) {
	return map[string]string{"team": "red"}, d.read("Tags")
}

func describeFacts(f count.Facts) string {
	var said []string
	say := func(what string, value *int) {
		if value != nil {
			said = append(said, fmt.Sprint(what, " ", *value))
		}
	}
	say("live", f.Live)
	say("predecessor", f.Predecessor)
	say("minimum", f.LiveMinimum)
	if f.Spare {
		say("spared at", f.Stored)
	}
	if f.ReplacedBy != "" {
		said = append(said, "replaced by "+f.ReplacedBy)
	}
	return strings.Join(said, ", ")
}

// expectObserved also fails each read in turn: only one that is made through Try may be done without.
func expectObserved(t *testing.T, all things, want string, observe func(fake) (string, error)) {
	t.Helper()
	a := &account{things: all}
	got, err := observe(fake{account: a, at: "."})
	if err != nil {
		got = "error: " + err.Error()
	}
	isRightError := err != nil && strings.HasPrefix(want, "error: ") && strings.HasPrefix(got, want)
	if got != want && !isRightError {
		t.Fatalf("got %s, want %s", got, want)
	}
	for i, read := range a.reads {
		failing := &account{things: all, failAt: i + 1}
		_, err := observe(fake{account: failing, at: "."})
		if errors.Is(err, errRefused) != failing.needed {
			t.Errorf("when read %d fails (%s), the error is %v", i+1, read, err)
		}
	}
}

func TestWhatAnAttributeObserves(t *testing.T) {
	const (
		copied   = "Service: {TaskDefinition: 'web:1'}"
		edited   = "Service: {TaskDefinition: 'web:2'}"
		renamed  = "Service: {TaskDefinition: 'web:1', ServiceName: next}"
		two      = "InitialDesiredCount: 2, "
		eight    = "InitialDesiredCount: 8, OnCountEdit: Apply, "
		isDaemon = "error: Web is a DAEMON service"
	)
	running := thing{tasks: 50, properties: "TaskDefinition: 'web:1'"}
	released := thing{tasks: 50, properties: "TaskDefinition: 'web:9'"}
	for name, c := range map[string]struct {
		web      thing
		old, now string
		team     string // the stack's tag
		want     string
	}{
		"an update":                   {web: running, old: copied, now: edited, want: "live 50"},
		"no edit for the service":     {web: running, old: copied, now: copied, want: "live 50"},
		"a replacement":               {web: running, old: copied, now: "OnReplacement: Live, " + renamed, want: "live 50, replaced by ServiceName"},
		"that starts at the minimum":  {web: running, old: copied, now: "OnReplacement: Minimum, " + renamed, want: "live 50, minimum 3, replaced by ServiceName"},
		"no replacement, so no range": {web: running, old: copied, now: "OnReplacement: Minimum, " + edited, want: "live 50"},

		"an edit with no range":   {web: running, old: two + copied, now: eight + copied, want: "live 50, minimum 3"},
		"an edit with no maximum": {web: running, old: two + copied, now: eight + "MinCapacity: 1, " + copied, want: "live 50, minimum 3"},
		"an edit with no minimum": {web: running, old: two + copied, now: eight + "MaxCapacity: 9, " + copied, want: "live 50, minimum 3"},
		"an edit with a range":    {web: running, old: two + copied, now: eight + "MinCapacity: 1, MaxCapacity: 9, " + copied, want: "live 50"},

		"an outside release":             {web: released, old: copied, now: copied, want: "live 50, spared at 2"},
		"with the stack's tags":          {web: released, old: copied, now: copied, team: "red", want: "live 50, spared at 2"},
		"that a new tag will undo":       {web: released, old: copied, now: copied, team: "blue", want: "live 50"},
		"that the deploy will undo":      {web: released, old: copied, now: edited, want: "live 50"},
		"that an applied edit will undo": {web: released, old: two + copied, now: eight + "MinCapacity: 1, MaxCapacity: 9, " + copied, want: "live 50"},

		"a deleted service":       {web: thing{isGone: true, fate: stays}, old: copied, now: copied, want: "spared at 2"},
		"that the deploy updates": {web: thing{isGone: true, fate: stays}, old: copied, now: edited, want: ""},
		"with no copy to tell":    {web: thing{isGone: true, fate: stays}, want: ""},

		"a short ARN":            {web: thing{tasks: 50, shortARN: true}, old: "Service: {Cluster: prod}", now: "Service: {Cluster: prod}", want: "live 50"},
		"in the default cluster": {web: thing{tasks: 50, shortARN: true, cluster: "default"}, want: "live 50"},
		"in a cluster not named": {web: thing{tasks: 50, shortARN: true}, want: "error: cannot find service Web"},
		"gone from a named one":  {web: thing{isGone: true, shortARN: true, fate: stays}, now: "Service: {Cluster: prod}", want: ""},
		"a queue":                {web: thing{kind: "AWS::SQS::Queue"}, want: "error: ServiceLogicalId is Web, which is an AWS::SQS::Queue"},
		"a daemon":               {web: thing{properties: "SchedulingStrategy: DAEMON"}, want: isDaemon},
		"that is to become one":  {web: running, now: "Service: {SchedulingStrategy: DAEMON}", want: isDaemon},
	} {
		t.Run(name, func(t *testing.T) {
			q := updateOf(t, schema.AttributeType, "ServiceLogicalId: Web, "+c.old, "ServiceLogicalId: Web, "+c.now)
			tags := map[string]string{}
			if c.team != "" {
				tags["team"] = c.team
			}
			expectObserved(t, things{"Web": c.web}, c.want, func(f fake) (string, error) {
				seen, err := Attribute(t.Context(), deployed{f}, q, c.web.resource("Web"), tags)
				return describeFacts(seen.Facts), err
			})
		})
	}
}

func updateOf(t *testing.T, resourceType, old, now string) Request {
	t.Helper()
	return Request{Settings: settingsOf(t, resourceType, now), Old: settingsOf(t, resourceType, old), IsUpdate: true}
}

func settingsOf(t *testing.T, resourceType, properties string) schema.Settings {
	t.Helper()
	settings, err := schema.ParseSettings(resourceType, yaml("{ServiceToken: t, "+properties+"}"))
	if err != nil {
		t.Fatal(err)
	}
	return settings
}
