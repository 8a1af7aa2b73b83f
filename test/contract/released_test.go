package contract_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

// Users' stacks hold what these tests hold. Add to testdata/released-*, and never edit it.

func pairs(t *testing.T, name string, check func(t *testing.T, given, want []byte)) {
	files := txtar.Parse(testkit.Read(t, "test/contract/testdata/"+name)).Files
	for i := 0; i < len(files); i += 2 {
		t.Run(files[i].Name, func(t *testing.T) { check(t, files[i].Data, files[i+1].Data) })
	}
}

// covers reports whether got has all that want has. A later release may add to an answer.
func covers(got, want *tree.Node) bool {
	for _, f := range want.Fields() {
		if !covers(got.Get(f.Key), f.Value) {
			return false
		}
	}
	if want.Kind() == tree.List {
		return tree.Equal(got, want)
	}
	return got.Kind() == want.Kind() && got.Text() == want.Text()
}

func TestReleasedRequests(t *testing.T) {
	pairs(t, "released-requests.txtar", expectReleasedAnswer)
	pairs(t, "released-requests-2.txtar", expectReleasedAnswer)
	pairs(t, "released-requests-3.txtar", expectReleasedAnswer)
}

func expectReleasedAnswer(t *testing.T, request, want []byte) {
	a := testkit.NewAccount(t, sandbox.Options{}).Running(testkit.Shop.With("Web.ServiceName = web"), 50)
	var function sandbox.Function = a.Handler
	if strings.Contains(string(request), "transformId") {
		// The changelog's step keeps the attribute that the bare macro once gave.
		function = wire.Macro{}
		request = testkit.Value(string(request)).WithAt([]string{"fragment", "Metadata", "Headcount", "Wiring"}, tree.String("Attribute")).JSON()
	}
	answer, err := function.Invoke(t.Context(), request)
	for _, call := range a.TakeCalls() {
		if call.Action == sandbox.Upload {
			answer = []byte(call.Body)
		}
	}
	if err != nil || !covers(testkit.Value(string(answer)), testkit.Value(string(want))) {
		t.Errorf("got %s, %v", answer, err)
	}
}

// withTodaysTimeouts makes a released wiring what a fresh one is.
func withTodaysTimeouts(wired []byte) string {
	return strings.NewReplacer("ServiceTimeout: 120", "ServiceTimeout: 600", "ServiceTimeout: 900", "ServiceTimeout: 3600").Replace(string(wired))
}

func TestReleasedWiring(t *testing.T) {
	pairs(t, "released-wiring.txtar", expectReleasedWiring)
	pairs(t, "released-wiring-3.txtar", expectReleasedWiring)
}

// expectWiringKeeps checks that wiring a template gives all that a release wrote. It may add to that.
func expectWiringKeeps(t *testing.T, given testkit.Template, released string) {
	t.Helper()
	got := given.Wired()
	if !covers(testkit.Value(string(got)), testkit.Value(released)) {
		t.Error(cmp.Diff(released, string(got)))
	}
}

func expectReleasedWiring(t *testing.T, source, wired []byte) {
	expectWiringKeeps(t, wired, string(wired))
	expectWiringKeeps(t, source, withTodaysTimeouts(wired))
	a := testkit.NewAccount(t, sandbox.Options{}).Running(wired, 50)
	a.Succeeds(testkit.Template(wired).Renamed("shop:1", "shop:2"))
	a.Expect("Web", 50)
}

func TestAStackWiredByAReleaseFindsItsPredecessorWithNoEdit(t *testing.T) {
	pairs(t, "released-wiring-3.txtar", func(t *testing.T, _, wired []byte) {
		a := testkit.NewAccount(t, sandbox.Options{}).Running(wired, 50)
		a.Succeeds(testkit.Template(wired).Renamed("  Scaling:", "  Range:").Renamed("Web", "Site"))
		want := 4
		if strings.Contains(string(wired), "OnReplacement: Live") {
			want = 50
		}
		a.Expect("Site", want)
	})
}

func TestReleasedNames(t *testing.T) {
	provider := testkit.Template(testkit.Read(t, "template.yaml"))
	for path, want := range map[string]string{
		"ResourceFunction.FunctionName":     "headcount-resource", // with the logical id, this is the ARN
		"/Outputs.ServiceToken.Value":       "!GetAtt ResourceFunction.Arn",
		"/Outputs.ServiceToken.Export.Name": "headcount-ServiceToken",
		"Macro.Name":                        "Headcount",
		"/Parameters.Clusters.Default":      `"*"`,
		"/Parameters.ReadOnly.Default":      "false",
		"ResourceFunction.Timeout":          "900",

		"ResourceFunction.Environment.Variables.HEADCOUNT_READ_ONLY": "!Ref ReadOnly",
	} {
		if got := provider.Get(path); !tree.Equal(got, testkit.Value(want)) {
			t.Errorf("%s is %s, want %s", path, got.JSON(), want)
		}
	}
}
