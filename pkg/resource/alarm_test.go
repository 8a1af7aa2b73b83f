package resource_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/headcount/headcount/test/testkit"
)

// alarms returns the lines of the log that the provider stack's metric filter counts.
func alarms(t *testing.T, a *testkit.Account) string {
	t.Helper()
	pattern := testkit.Template(testkit.Read(t, "template.yaml")).Get("UnseenErrorFilter.FilterPattern").Text()
	var counted string
	for line := range strings.Lines(a.Log()) {
		var record struct{ Level, Msg string }
		must(t, json.Unmarshal([]byte(line), &record))
		if strings.Contains(pattern, `$.level = "`+record.Level+`"`) && strings.Contains(pattern, `$.msg = "`+record.Msg+`"`) {
			counted += line
		}
	}
	return counted
}

func expectAlarm(t *testing.T, a *testkit.Account, words ...string) {
	t.Helper()
	expectWords(t, alarms(t, a), words...)
}

func expectNoAlarm(t *testing.T, a *testkit.Account) {
	t.Helper()
	if lines := alarms(t, a); lines != "" {
		t.Errorf("the alarm would fire on: %s", lines)
	}
}
