package schema

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
)

func parse(t *testing.T, kind, yaml string) (Settings, error) {
	t.Helper()
	doc, err := tree.Parse([]byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	return ParseSettings(kind, doc.Root)
}

func TestSettings(t *testing.T) {
	got, err := parse(t, AttributeType, `{ServiceToken: t, ServiceLogicalId: Web, InitialDesiredCount: "", MinCapacity: "0",
		MaxCapacity: "9000.0", OnReplacement: "", PreviousLogicalIds: [Old, "", Web], Refresh: x}`)
	want := Settings{
		ServiceLogicalID: "Web", Refresh: "x", PreviousLogicalIDs: []string{"Old", "Web"},
		Settings: count.Settings{Minimum: new(0), Maximum: new(9000), OnReplacement: count.Minimum},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if diff := cmp.Diff([]string{"Old", "Older"}, got.Predecessors(Settings{ServiceLogicalID: "Older"})); diff != "" {
		t.Error(diff)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, bad := range []string{
		`InitialDesiredCount: -1`, `InitialDesiredCount: 5001`, `InitialDesiredCount: 2.5`, `InitialDesiredCount: [2]`,
		`MinCapacity: two`, `MaxCapacity: 99999999999`, `MinCapacity: 3, MaxCapacity: 2`, `OnReplacement: live`, `OnCountEdit: Always`,
		`PreviousLogicalIds: Old`, `PreviousLogicalIds: [a-b]`, `PreviousLogicalIds: [[a]]`, `Service: secret`, `Refresh: {a: b}`,
		`ServiceTimeout: 0`, `DesiredCount: 2`, `ServiceArn: x`, `ServiceLogicalId: ""`, `ServiceLogicalId: "arn:aws:ecs"`,
	} {
		name, _, _ := strings.Cut(bad, ":")
		if _, err := parse(t, AttributeType, "{ServiceLogicalId: Web, "+bad+"}"); err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
	for yaml, name := range map[string]string{`{}`: "ServiceArn", `{ServiceArn: web}`: "ServiceArn", `{Refresh: x}`: "Refresh"} {
		if _, err := parse(t, HandoffType, yaml); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", yaml, err)
		}
	}
}
