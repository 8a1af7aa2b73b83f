package resource_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// lineOf returns the last line of the log with a message.
func lineOf(a *testkit.Account, message string) string {
	var last string
	for line := range strings.Lines(a.Log()) {
		if strings.Contains(line, `"msg":"`+message+`"`) && !strings.Contains(line, `"request":"Delete"`) {
			last = line
		}
	}
	return last
}

func TestTheLogSaysWhatAHandoffSaved(t *testing.T) {
	a := running(t, handoff.Wired(), 50)
	old := a.Get("Web")
	a.Succeeds(renamed(handoff).Wired())
	expectWords(t, lineOf(a, "write"), `"INFO"`, `"to":50`, `"service":"`+a.Get("Site").Name)
	expectWords(t, lineOf(a, "wait"), "of 50 tasks are running")
	expectWords(t, lineOf(a, "decision"), `"INFO"`, `"desiredCount":50`, `"liveCount":`, `"templateCount":4`, `"predecessor":"`+old.Name, `"predecessorCount":50`)
	if strings.Contains(a.Log(), "/answers/") {
		t.Errorf("the log holds the response URL: %s", a.Log())
	}
}

func TestTheLogSaysWhatAnUpdateKept(t *testing.T) {
	a := running(t, wired, 50)
	a.Succeeds(shop.Image("shop:2").Wired())
	expectWords(t, lineOf(a, "decision"), `"INFO"`, `"liveCount":50`, `"templateCount":4`)
}

func TestAReplacementThatStartsBelowItsPredecessorIsAWarning(t *testing.T) {
	for _, wiring := range []string{"Attribute", "Handoff"} {
		template := shop.With("Web/Metadata.Headcount.Wiring = " + wiring)
		a := running(t, template.Wired(), 50)
		a.Succeeds(template.With("Web.ServiceName = next").Wired())
		expectWords(t, lineOf(a, "decision"), `"WARN"`, `"desiredCount":2`, `"predecessorCount":50`)
	}
}

func TestTheGuardsWriteIsLogged(t *testing.T) {
	a := running(t, wired, 50)
	a.RollsBack(sandbox.Deployment{Template: shop.Broken().Wired()})
	expectWords(t, lineOf(a, "write"), `"from":4`, `"to":50`)
}
