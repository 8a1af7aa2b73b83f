package report

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAStandingRiskIsPrintedOnce(t *testing.T) {
	dip := func(subject, summary string, isAccepted bool) Finding {
		return Finding{Subject: subject, Severity: Warning, Code: "rollout-dip", Message: "its own", Summary: summary, Accepted: isAccepted}
	}
	r := Report{Findings: []Finding{
		dip("Api", "of each", false), dip("New", "", false), dip("Web", "of each", false), dip("Next", "", false), dip("Old", "of each", true),
	}}
	const want = `Api, Web: warning rollout-dip
  of each

New: warning rollout-dip
  its own

Next: warning rollout-dip
  its own

Old: accepted rollout-dip
  its own
`
	if diff := cmp.Diff(want, r.Text()); diff != "" {
		t.Error(diff)
	}
}
