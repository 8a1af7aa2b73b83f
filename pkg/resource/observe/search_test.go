package observe

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/schema"
)

// takeover is a new service, by default the handoff of New in the root stack, among the deployed things.
type takeover struct {
	things
	own      thing
	at       string
	settings string // the default is OnReplacement: Live, with a range
	list     []string
	replaces string // the path of what its logical id stood for
	old      schema.Settings
	noCopy   bool
	isCreate bool
	inDoubt  bool // its name is not known, as can happen in a plan

	want    string
	without string // the reads that it must not make
}

func (c takeover) run(t *testing.T, failAt int) (string, *account, error) {
	t.Helper()
	at := cmp.Or(c.at, "New")
	c.own.fate = max(c.own.fate, stays)
	a := &account{things: maps.Clone(c.things), isCreate: c.isCreate, failAt: failAt}
	a.things[at] = c.own

	properties := "{ServiceToken: t, ServiceArn: '" + c.own.physicalID(at) + "', Cluster: prod, " + cmp.Or(c.settings, "OnReplacement: Live, MaxCapacity: 500") + "}"
	settings, err := schema.ParseSettings(schema.HandoffType, yaml(properties))
	if err != nil {
		t.Fatal(err)
	}
	settings.PreviousLogicalIDs = c.list
	s := successor{Request: Request{Settings: settings, Old: c.old}, address: c.own.address(at)}
	if !c.noCopy {
		s.properties = c.own.service(at).Properties
	}
	if c.inDoubt {
		s.properties = s.properties.With("ServiceName", template.Doubtful.Value("a parameter is not known"))
	}
	replaced := awsclient.Resource{Type: template.ServiceType}
	if c.replaces != "" {
		replaced = c.things[c.replaces].resource(c.replaces)
	}
	seen, err := s.takeOver(t.Context(), fake{account: a, at: path.Dir(at)}, replaced)
	return describe(seen, err), a, err
}

func describe(seen Observation, err error) string {
	switch {
	case err != nil:
		return "error: " + strings.SplitN(err.Error(), ":", 2)[0]
	case seen.Service == nil:
		return "nobody"
	}
	text := fmt.Sprint(seen.Service.Name, " ", *seen.Facts.Predecessor)
	if seen.Facts.Found == seen.Service.Name {
		text += " by " + seen.Facts.FoundBy
	}
	if seen.Facts.LiveMinimum != nil {
		text += fmt.Sprint(", minimum ", *seen.Facts.LiveMinimum)
	}
	if seen.PassedOver != nil {
		text += ", not " + seen.PassedOver.Name
	}
	return text
}

// check also fails each read in turn: only one that is made through Try may be done without.
func check(t *testing.T, cases map[string]takeover) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got, a, err := c.run(t, 0)
			if got != c.want {
				t.Fatalf("got %s, want %s", got, c.want)
			}
			if slices.ContainsFunc(strings.Fields(c.without), func(read string) bool { return slices.Contains(a.reads, read) }) {
				t.Errorf("it read %v, and needs none of %s", a.reads, c.without)
			}
			isFound := got != "nobody" && err == nil
			if isFound && a.reads[len(a.reads)-1] != "Service" {
				t.Errorf("the count must be the last thing read, and it read %v", a.reads)
			}
			for i, read := range a.reads {
				got, failed, err := c.run(t, i+1)
				if errors.Is(err, errRefused) != failed.needed {
					t.Errorf("where read %d (%s) fails, got %s", i+1, read, got)
				}
			}
		})
	}
}

const (
	other   = "Image: other"
	serve   = "Image: 'shop:1', Command: [serve]"
	work    = "Image: 'shop:1', Command: [work]"
	family  = "TaskDefinition: 'shop:7'"
	grouped = "LoadBalancers: [{TargetGroupArn: g}]"
	stack   = template.StackType
)

func TestWhichServicesAreCandidates(t *testing.T) {
	check(t, map[string]takeover{
		"one that goes":                {things: things{"Web": {tasks: 9}}, want: "Web 9 by image", without: "Range Applied"},
		"one that stays":               {things: things{"Web": {tasks: 9, fate: stays}}, want: "nobody", without: "Tasks Service"},
		"one with a condition":         {things: things{"Web": {tasks: 9, fate: hasCondition}}, want: "Web 9 by image"},
		"one that is as new":           {things: things{"Web": {tasks: 9, fate: hasCondition, isNew: true}}, want: "nobody"},
		"itself":                       {things: things{}, own: thing{tasks: 9, fate: hasCondition}, want: "nobody"},
		"a DAEMON service":             {things: things{"Web": {tasks: 9, properties: "SchedulingStrategy: DAEMON"}}, want: "nobody"},
		"a queue":                      {things: things{"Web": {tasks: 9, kind: "AWS::SQS::Queue"}}, own: thing{isDeleted: true}, want: "nobody", without: "Declared"},
		"one that is deleted":          {things: things{"Web": {tasks: 9, isDeleted: true}}, want: "nobody"},
		"one that ECS lost":            {things: things{"Web": {tasks: 9, isGone: true}}, want: "nobody", without: "Applied"},
		"one that ECS loses meanwhile": {things: things{"Web": {tasks: 9, vanishes: true}}, want: "nobody"},
		"a stale read":                 {things: things{"Web": {tasks: 9, isStale: true}}, want: "Web 9 by image", without: "Applied"},
		"a stack's first deploy":       {things: things{"Web": {tasks: 9}}, isCreate: true, want: "nobody", without: "List"},

		"deep in a stack that goes":   {things: things{"A": {kind: stack}, "A/B": {kind: stack}, "A/B/Web": {tasks: 9}}, want: "A-B-Web 9 by image"},
		"in a stack beside a service": {things: things{"A": {tasks: 5}, "B": {kind: stack}, "B/Web": {tasks: 9}}, want: "B-Web 9 by image"},
		"in a stack with a condition": {things: things{"A": {kind: stack, fate: hasCondition}, "A/Web": {tasks: 9}}, want: "A-Web 9 by image"},
		"in a stack that stays":       {things: things{"A": {kind: stack, fate: stays}, "A/Web": {tasks: 9}}, want: "nobody"},
		"in the stack above":          {things: things{"A": {kind: stack, fate: stays}, "Web": {tasks: 9}}, at: "A/New", want: "Web 9 by image"},
		"its own stack's condition":   {things: things{"A": {kind: stack, fate: hasCondition}, "A/Web": {tasks: 9, fate: stays}}, at: "A/New", want: "nobody"},
	})
}

func TestWhichCandidateWins(t *testing.T) {
	check(t, map[string]takeover{
		"none that is unlike": {things: things{"Web": {tasks: 9, container: other}}, want: "nobody"},
		"the largest":         {things: things{"A": {tasks: 5}, "B": {tasks: 9}, "C": {tasks: 7}}, want: "B 9 by image"},
		"the first of equals": {things: things{"A": {tasks: 9}, "B": {tasks: 9}}, want: "A 9 by image"},
		"the stronger sign": {things: things{"A": {tasks: 5, properties: family}, "B": {tasks: 9}, "C": {tasks: 7}, "D": {tasks: 20, container: other}},
			own: thing{properties: family}, want: "A 5 by task family, not B"},
		"a strong sign needs no task definition": {things: things{"A": {tasks: 9, properties: grouped}, "B": {tasks: 9}},
			own: thing{properties: grouped}, want: "A 9 by target group", without: "Tasks"},
		"the same command": {things: things{"Web": {tasks: 9, container: serve}, "Worker": {tasks: 5, container: work}},
			own: thing{container: work}, want: "Worker 5 by image and command, not Web"},
		"a larger one that states no command": {things: things{"Web": {tasks: 9}, "Canary": {tasks: 5, container: serve}},
			own: thing{container: serve}, want: "Web 9 by image"},

		"one that may stay rules out none that goes": {things: things{"Web": {tasks: 9, container: work}, "Canary": {tasks: 5, container: serve, fate: hasCondition}},
			own: thing{container: serve}, want: "Web 9 by image"},
		"nor, by a stronger sign, one that may stay": {things: things{"Blue": {tasks: 9, fate: hasCondition}, "Canary": {tasks: 5, properties: grouped, fate: hasCondition}},
			own: thing{properties: grouped}, want: "Blue 9 by image"},
		"but it does by its command": {things: things{"Web": {tasks: 9, container: serve, fate: hasCondition}, "Worker": {tasks: 5, container: work, fate: hasCondition}},
			own: thing{container: work}, want: "Worker 5 by image and command, not Web"},

		"with no range, an image is no sign": {things: things{"Web": {tasks: 400}}, settings: "OnReplacement: Live", want: "nobody"},
		"a family still is":                  {things: things{"Cron": {tasks: 2, properties: family}}, own: thing{properties: family}, settings: "OnReplacement: Live", want: "Cron 2 by task family"},
		"a minimum shows a range":            {things: things{"Web": {tasks: 9}}, settings: "OnReplacement: Live, MinCapacity: 1", want: "Web 9 by image"},
	})
}

func TestWhenAValueThatAPlanCannotSeeMatters(t *testing.T) {
	hidden := "error: " + ErrHiddenSign.Error()
	planned := thing{properties: "TaskDefinition: ''"}
	check(t, map[string]takeover{
		"no sign":           {inDoubt: true, things: things{"A": {tasks: 9, container: other}}, want: hidden},
		"one sign":          {inDoubt: true, things: things{"A": {tasks: 9}, "B": {container: other}}, want: "A 9 by image"},
		"two weak signs":    {inDoubt: true, things: things{"A": {tasks: 9}, "B": {tasks: 5}}, want: hidden},
		"a stronger one":    {inDoubt: true, things: things{"A": {tasks: 9, properties: family}, "B": {tasks: 5}}, own: planned, want: "A 9 by task family"},
		"one that may stay": {inDoubt: true, things: things{"A": {tasks: 9, fate: hasCondition}, "B": {container: other}}, want: hidden},
		"with no other":     {inDoubt: true, things: things{"A": {tasks: 9, fate: hasCondition}}, want: "A 9 by image"},
	})
}

func TestWhenANameEndsTheSearch(t *testing.T) {
	beside := func(named thing) things {
		named.container = other
		return things{"Web": {tasks: 9}, "Old": named}
	}
	nested := func(holder thing) things {
		return things{"Web": {tasks: 9}, "A": holder, "A/Old": {tasks: 50, container: other}}
	}
	old := []string{"Old"}
	check(t, map[string]takeover{
		"a replacement":                           {things: beside(thing{tasks: 5, fate: stays}), replaces: "Old", want: "Old 5", without: "Declared"},
		"even with no tasks":                      {things: beside(thing{}), replaces: "Old", want: "Old 0"},
		"a service that goes":                     {things: beside(thing{tasks: 5}), list: old, want: "Old 5", without: "List Parent"},
		"the largest that is named":               {things: things{"A": {tasks: 5}, "B": {tasks: 9, fate: stays}, "C": {tasks: 7, fate: stays}}, list: []string{"A", "B", "C"}, want: "B 9", without: "List"},
		"also where it is named last":             {things: things{"A": {tasks: 5}, "B": {tasks: 7}, "C": {tasks: 9}}, list: []string{"A", "B", "C"}, want: "C 9", without: "List"},
		"not one with no tasks":                   {things: beside(thing{}), list: old, want: "Web 9 by image"},
		"not one that ECS lost":                   {things: beside(thing{tasks: 5, isGone: true}), list: old, want: "Web 9 by image"},
		"not a queue":                             {things: beside(thing{tasks: 50, kind: "AWS::SQS::Queue"}), list: old, want: "Web 9 by image", without: "Applied"},
		"not a typo":                              {things: beside(thing{tasks: 5}), list: []string{"Odl"}, want: "Web 9 by image"},
		"not its own":                             {things: beside(thing{}), own: thing{tasks: 50}, list: []string{"New", "/New"}, want: "Web 9 by image"},
		"not one that stays":                      {things: beside(thing{tasks: 5, fate: stays}), list: old, want: "Web 9 by image"},
		"which wins if it is larger":              {things: beside(thing{tasks: 50, fate: stays}), list: old, want: "Old 50"},
		"a twin ends the search among conditions": {things: things{"Web": {tasks: 9, fate: hasCondition}, "Old": {tasks: 5, fate: hasCondition}}, list: old, want: "Old 5"},

		"a path":                         {things: nested(thing{kind: stack, fate: stays}), list: []string{"A/Old"}, want: "A-Old 50"},
		"a path begins at the root":      {things: nested(thing{kind: stack, fate: stays}), at: "B/C/New", list: []string{"A/Old"}, want: "A-Old 50"},
		"a service of the root":          {things: beside(thing{tasks: 50}), at: "B/New", list: []string{"/Old"}, want: "Old 50"},
		"a leftover path":                {things: beside(thing{tasks: 5, fate: stays}), at: "B/New", list: []string{"/Old"}, want: "Web 9 by image"},
		"a path through a queue":         {things: nested(thing{kind: "AWS::SQS::Queue"}), list: []string{"A/Old"}, want: "Web 9 by image"},
		"a path through a deleted stack": {things: nested(thing{kind: stack, isDeleted: true}), list: []string{"A/Old"}, want: "Web 9 by image"},

		"an empty list":        {things: beside(thing{}), list: []string{}, want: "nobody", without: "List"},
		"no copy to compare":   {things: beside(thing{}), noCopy: true, want: "nobody", without: "List"},
		"Minimum":              {things: beside(thing{}), settings: "OnReplacement: Minimum", want: "nobody", without: "List Range"},
		"Minimum, with a name": {things: beside(thing{tasks: 5}), list: old, settings: "OnReplacement: Minimum", want: "Old 5, minimum 3", without: "Declared"},
	})
}

func TestAShortARNIsLookedForUntilItsClusterIsKnown(t *testing.T) {
	moved := thing{tasks: 9, shortARN: true, cluster: "old"}
	lost := moved
	lost.noEvents = true
	check(t, map[string]takeover{
		"in the same cluster":   {things: things{"Web": {tasks: 9, shortARN: true}}, want: "Web 9 by image", without: "Applied"},
		"by the stack's events": {things: things{"Web": moved}, want: "Web 9 by image"},
		"with no events":        {things: things{"Web": lost}, list: []string{"Web"}, want: "error: cannot find Web, the service to take over from"},
		"by the old properties": {things: things{"Web": lost}, replaces: "Web", old: schema.Settings{ServiceARN: lost.physicalID("Web"), Cluster: "old"}, want: "Web 9"},
		"which may name none":   {things: things{"Web": moved}, replaces: "Web", old: schema.Settings{ServiceARN: moved.physicalID("Web")}, want: "Web 9"},
		"or be another's":       {things: things{"Web": moved}, list: []string{"Web"}, old: schema.Settings{ServiceARN: "another", Cluster: "third"}, want: "Web 9"},
		"not as its namesake":   {things: things{"Web": moved}, own: thing{name: "Web", tasks: 1}, want: "Web 9 by image"},
	})
}
