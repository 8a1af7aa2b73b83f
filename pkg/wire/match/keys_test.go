package match_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/wire/match"
)

func TestCheckKeys(t *testing.T) {
	const web = "Resources:\n  Web:\n    Type: AWS::ECS::Service\n"
	for name, c := range map[string]struct{ source, want string }{
		"the template's key": {web + "Metadata: {headcount: {}}", "Metadata.headcount would do nothing; spell it Headcount"},
		"a service's key":    {web + "    Metadata: {HeadCount: {}}", "Web: its Metadata.HeadCount"},
		"an acceptance":      {web + "Metadata: {Headcountaccept: {}}", "spell it HeadcountAccept"},
		"the right case":     {web + "Metadata: {Headcount: {}, HeadcountAccept: {}, HeadcountNotes: x}", ""},

		"a hidden macro":          {"Transform: Headcount\nTransform: Other\n" + web, "Transform twice (lines 1 and 2)"},
		"in a list":               {"Transform: [A, Headcount]\nTransform: A\n" + web, "Transform twice"},
		"beside a YAML boolean":   {"Transform: Headcount\nTransform: A\nDescription: yes\n" + web, "Transform twice"},
		"in JSON":                 {`{"Transform": "Headcount", "Transform": "A", "Resources": {}}`, "Transform twice"},
		"the macro comes last":    {"Transform: Other\nTransform: Headcount\n" + web, ""},
		"both list the macro":     {"Transform: Headcount\nTransform: [A, Headcount]\n" + web, ""},
		"hidden settings":         {"Metadata: {Headcount: {}}\n" + web + "Metadata: {A: b}", "Metadata twice (lines 1 and 5)"},
		"hidden acceptances":      {web + "Metadata: {HeadcountAccept: {A: [b]}, HeadcountAccept: {}}", "HeadcountAccept twice"},
		"a service's settings":    {web + "    Metadata: {Headcount: {}}\n    Metadata: {A: b}", "Metadata twice"},
		"one setting":             {web + "Metadata: {Headcount: {Wiring: None, Wiring: Handoff}}", "Wiring twice"},
		"the same settings twice": {web + "Metadata: {Headcount: {}}\nMetadata: {Headcount: {}}", ""},
		"other metadata":          {web + "Metadata: {A: b}\nMetadata: {Headcount: {}}", ""},
		"another key":             {"Description: Headcount\nDescription: b\n" + web, ""},
	} {
		parsed, err := template.Parse([]byte(c.source))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := ""
		if err := match.CheckKeys(parsed); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
