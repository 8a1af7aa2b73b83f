package contract_test

import (
	"encoding/json"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/test/testkit"
)

func TestReplacingMatchesTheRegistrySchemas(t *testing.T) {
	const script = `import json, sys
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER as schemas
def replacing(kind):
    schema = schemas.get_resource_schema("us-east-1", kind).schema
    return sorted(p.split("/")[2] for p in schema["createOnlyProperties"] + schema.get("conditionalCreateOnlyProperties", []))
print(json.dumps({kind: replacing(kind) for kind in sys.argv[1:]}))`
	out, err := exec.Command(testkit.Tool(t, "python3"), append([]string{"-c", script}, slices.Collect(maps.Keys(ecsconfig.Replacing))...)...).CombinedOutput()
	if strings.Contains(string(out), "No module named 'cfnlint'") {
		testkit.Missing(t, "cfn-lint, importable by python3")
	}
	var want map[string][]string
	if err != nil || json.Unmarshal(out, &want) != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if diff := cmp.Diff(want, ecsconfig.Replacing); diff != "" {
		t.Error(diff)
	}
}
