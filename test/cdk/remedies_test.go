//go:build !race

package cdk

import (
	"regexp"
	"strings"
	"testing"
)

// firstCall finds the first call in a finding's message. Any later one is an alternative.
var firstCall = regexp.MustCompile(`call (Headcount\.\w+\(.*?\)).*`)

// followRemedies pastes into the app the calls that plan prints. The gate must then pass.
func followRemedies(t *testing.T, folder string) {
	for _, c := range []struct {
		deployed, step, code string
		count                int
	}{
		{"unprotected", "unprotectedNewImage", "count-reset", tasks},
		{"unprotected", "unprotectedNewName", "replacement-drop", tasks},
		{"unprotected", "unprotectedRenamed", "likely-rename", tasks},
		{"package", "unprotected", "count-reset", tasks},
		{"package", "removed", "service-deleted", 0},
	} {
		t.Run(c.step, func(t *testing.T) {
			j := startJourney(t, folder)
			j.deploy(j.deployment(c.deployed))
			printed := j.exits(2, j.gate(c.step))
			if !strings.Contains(printed, c.code) {
				t.Fatal(printed)
			}
			var calls []string
			for _, match := range firstCall.FindAllStringSubmatch(printed, -1) {
				calls = append(calls, match[1])
			}
			base := c.step
			if strings.Contains(printed, "deploy that first, by itself") {
				base = c.deployed
			}
			node(t, nil, "test/journey-app.js", folder, base, strings.Join(calls, ";"))

			j.exits(0, j.gate("remedied"))
			j.deploy(j.deployment("remedied"))
			if c.count > 0 && j.service("remedied").Count() != c.count {
				t.Errorf("after %s the count is %d", calls, j.service("remedied").Count())
			}
		})
	}
}
