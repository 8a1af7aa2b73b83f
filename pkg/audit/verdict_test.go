package audit_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/audit"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestAReplacementStartsAtWhatTheAuditShows(t *testing.T) {
	stating := func(settings string) testkit.Template {
		return shop.With("Web/Metadata.Headcount = " + settings).BareMacro()
	}
	for name, template := range map[string]testkit.Template{
		"fixed":     shop,
		"left out":  leftOut,
		"unscaled":  leftOut.With("Scaling ="),
		"defaults":  shop.BareMacro(),
		"Minimum":   stating("{OnReplacement: Minimum}"),
		"attribute": stating("{Wiring: Attribute}"),
		"Initial":   stating("{Wiring: Attribute, OnReplacement: Initial}"),
	} {
		e := newEstate(t, sandbox.Options{})
		e.running("shop", template, 50)
		shown := e.audit(t, audit.Options{}).Services[0].ReplacementCount
		e.deploy("shop", template.With("Web.ServiceName = next"))
		if diff := cmp.Diff(new(e.service("shop", "Web").Count()), shown); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestOnlyAnAcceptanceOfAStandingRiskHoldsInAnAudit(t *testing.T) {
	for live, want := range map[int]bool{4: true, 50: false} {
		e := newEstate(t, sandbox.Options{})
		e.running("shop", shop.With("/Metadata.HeadcountAccept.Web = [count-reset, fixed-count]"), live)
		if found := e.audit(t, audit.Options{}).Services[0].Findings; len(found) != 1 || found[0].Accepted != want {
			t.Errorf("at %d: got %+v", live, found)
		}
	}
}

func TestAnOlderProviderIsAGapOnlyWhereItIsUsed(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.SetProvider(sandbox.Provider{IsOutdated: true})
	for gaps, template := range []testkit.Template{leftOut, handoff} {
		e.running("shop", template, 50)
		if found := e.audit(t, audit.Options{}).Findings; len(found) != gaps || (gaps > 0 && found[0].Code != report.NotExamined) {
			t.Errorf("want %d gaps, got %+v", gaps, found)
		}
	}
}

func TestAStaleCopyOfTheRangeIsShownWhileItStands(t *testing.T) {
	stale := shop.Protected().With("Scaling.MaxCapacity = 300")
	for warnings, template := range []testkit.Template{stale.Protected(), stale} {
		e := newEstate(t, sandbox.Options{})
		e.running("shop", template, 250)
		found := e.audit(t, audit.Options{}).Services[0].Findings
		if len(found) != warnings || (warnings > 0 && (found[0].Code != "stale-copy" || found[0].Severity != report.Warning)) {
			t.Errorf("want %d warnings, got %+v", warnings, found)
		}
	}
}
