package gate_test

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/gatekit"
	"github.com/headcount/headcount/test/testkit"
)

// rewritePayloads has the gate download each payload with its words replaced.
func rewritePayloads(g *gatekit.Account, words *strings.Replacer) {
	aws := g.Gate.AWS.HTTPClient
	g.Gate.AWS.HTTPClient = &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		reply, err := aws.Do(r)
		if err != nil || !strings.Contains(r.URL.Path, "hook-payloads") {
			return reply, err
		}
		body, err := io.ReadAll(reply.Body)
		reply.Body = io.NopCloser(bytes.NewBufferString(words.Replace(string(body))))
		return reply, err
	})}
}

// A change set that is being made lists nothing yet, so only the payload shows what a NoEcho parameter does.
func TestTheGateTakesEitherSpellingOfAnAction(t *testing.T) {
	hidden := "/Parameters.Key = {Type: String, NoEcho: true, Default: a}"
	switched := []string{hidden, "/Conditions.IsOn = !Equals [!Ref Key, a]", "Web/Condition = IsOn", "Scaling/Condition = IsOn"}
	queue := "Queue = {Type: AWS::SQS::Queue, Properties: {DelaySeconds: !Ref Key}}"
	for name, c := range map[string]struct {
		template testkit.Template
		words    string
	}{
		"an update":     {shop.With(hidden, "Web.PlatformVersion = !Ref Key"), "Web: "},
		"a deletion":    {leftOut.With(switched...), "service-deleted"},
		"a neighbour's": {shop.With(hidden, queue), "it takes no tasks"},
	} {
		for spelling, words := range map[string]*strings.Replacer{
			"the hook's":          strings.NewReplacer(),
			"DescribeChangeSet's": strings.NewReplacer(`"CREATE"`, `"Add"`, `"UPDATE"`, `"Modify"`, `"DELETE"`, `"Remove"`),
		} {
			g := gatekit.Install(testkit.NewAccount(t, sandbox.Options{}).Running(c.template, 100), sandbox.Hook{SeesChangeSetUnready: true})
			rewritePayloads(g, words)
			g.Submit(t, sandbox.Deployment{Template: c.template, Parameters: map[string]string{"Key": "b"}}, true)
			if answer := g.Answers[0]; !strings.Contains(answer.Message, c.words) {
				t.Errorf("%s, in %s words: %s", name, spelling, answer.Message)
			}
		}
	}
}

func TestAChangeSetIsJudgedAtAnyInvocationPoint(t *testing.T) {
	g, request := resetAttempt(t, sandbox.Options{}, shop, "Web")
	for _, point := range []string{"UPDATE_PRE_PROVISION", "DELETE_PRE_PROVISION", ""} {
		if answer := ask(t, g, strings.Replace(request, "CREATE_PRE_PROVISION", point, 1)); !answer.Refuses() {
			t.Errorf("%q: %s", point, answer.Message)
		}
	}
}

func TestTheGateReadsNothingTwice(t *testing.T) {
	for _, byChangeSet := range []bool{false, true} {
		g := gatekit.Install(testkit.NewAccount(t, sandbox.Options{}).Running(shop, 100), sandbox.Hook{})
		answer := g.Submit(t, sandbox.Deployment{Template: shop.With(newImage)}, byChangeSet)
		calls := slices.Sorted(slices.Values(answer.Calls))
		if !answer.Refuses() || len(slices.Compact(calls)) != len(answer.Calls) {
			t.Errorf("got %+v", answer)
		}
	}
}
