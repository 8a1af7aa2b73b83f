//go:build !race

package cdk

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/forecast/checks"
	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

func TestTheExampleSynthesizesWiredAndLosesNoTasks(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	node(t, []string{"CDK_OUTDIR=" + out}, "app.js")
	template := must(os.ReadFile(filepath.Join(out, "Shop.template.json")))
	result := must(wire.Options{}.Add(template))
	if string(result.Text) != string(template) || !strings.HasPrefix(result.Notes[0].Message, "already wired by handoff") {
		t.Errorf("wire says %+v of %s", result.Notes, template)
	}
	report := must(rehearse.Run(template, rehearse.Options{}))
	if report.Services[0].Verdict != rehearse.Keeps {
		t.Error(report)
	}
}

// In cdk/ the package's tests have the oldest aws-cdk-lib that it supports. Here they have the example's.
func TestThePackageOnANewCDK(t *testing.T) {
	testkit.NightlyOnly(t) // the other tests here use the new CDK too
	t.Parallel()
	args := []string{"--test"}
	for _, path := range must(filepath.Glob(source + "/test/*.test.js")) {
		args = append(args, filepath.Join("test", filepath.Base(path)))
	}
	node(t, nil, args...)
}

func TestAcceptKnowsEveryCode(t *testing.T) {
	t.Parallel()
	printed := node(t, nil, "--print", `require("./node_modules/headcount-cdk/lib/codes").FINDING_CODES.join(" ")`)
	got := slices.Sorted(slices.Values(strings.Fields(printed)))
	codes := slices.Concat(checks.PlanCodes(), checks.AuditCodes())
	want := slices.Compact(slices.Sorted(slices.Values(codes)))
	if !slices.Equal(got, want) {
		t.Errorf("cdk/src/codes.ts has\n%s\nbut plan and audit have\n%s", got, want)
	}
}
