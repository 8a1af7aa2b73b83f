package contract_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/test/testkit"
)

func TestReleasedRefreshAndConditions(t *testing.T) {
	wirings := map[string][]byte{}
	pairs(t, "released-wiring-2.txtar", func(t *testing.T, source, wired []byte) {
		expectWiringKeeps(t, wired, string(wired))
		expectWiringKeeps(t, source, withTodaysTimeouts(wired))
		wirings[strings.ReplaceAll(t.Name(), "/", "-")+".yaml"] = wired
	})
	t.Run("cfn-lint", func(t *testing.T) {
		testkit.NightlyOnly(t) // these files never change, so only a new cfn-lint can fail them
		for name, findings := range testkit.Lint(t, wirings) {
			t.Errorf("%s: %s", name, strings.Join(findings, "\n"))
		}
	})
}
