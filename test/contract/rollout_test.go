package contract_test

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/scripts/release"
	"github.com/headcount/headcount/test/testkit"
)

func releasedForms(t *testing.T, source testkit.Template) map[string][]byte {
	t.Helper()
	forms, err := release.Templates(source, "v1.2.3")
	if err != nil {
		t.Fatal(err)
	}
	return forms
}

// forEachStack gives a test each stack's source, and the zips of its functions.
func forEachStack(t *testing.T, test func(t *testing.T, source testkit.Template, zips map[string]string)) {
	zips := map[string]map[string]string{
		"template.yaml": {"ResourceFunction": "headcount-resource.zip", "MacroFunction": "headcount-macro.zip"},
		"gate.yaml":     {"GateFunction": "headcount-gate.zip"},
	}
	for _, file := range release.Sources {
		t.Run(file, func(t *testing.T) { test(t, testkit.Read(t, file), zips[file]) })
	}
}

// translatedBySAM returns what CloudFormation deploys for a template whose code is packaged.
func translatedBySAM(t *testing.T, source testkit.Template, zips map[string]string) testkit.Template {
	t.Helper()
	const script = `import json, sys
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
print(json.dumps(Translator({}, Parser()).translate(json.load(sys.stdin), {})))`
	for function := range zips {
		source = source.With(function + ".CodeUri = s3://code/key")
	}
	var complaints bytes.Buffer
	python := exec.Command(testkit.Tool(t, "python3"), "-c", script)
	python.Env = append(python.Environ(), "AWS_DEFAULT_REGION=us-east-1")
	python.Stdin = bytes.NewReader(testkit.Value(string(source)).JSON())
	python.Stderr = &complaints
	out, err := python.Output()
	if strings.Contains(complaints.String(), "No module named 'samtranslator'") {
		testkit.Missing(t, "SAM's translator, importable by python3")
	}
	if err != nil {
		t.Fatalf("%v: %s", err, &complaints)
	}
	return out
}

// expectSameEntries compares one section of two templates, entry by entry.
func expectSameEntries(t *testing.T, section string, got, want testkit.Template) {
	t.Helper()
	gotEntries := got.Get(section)
	wantEntries := want.Get(section)
	if len(gotEntries.Fields()) != len(wantEntries.Fields()) || wantEntries == nil {
		t.Errorf("%s has %d entries, want %d", section, len(gotEntries.Fields()), len(wantEntries.Fields()))
	}
	for _, entry := range wantEntries.Fields() {
		if !tree.Equal(gotEntries.Get(entry.Key), entry.Value) {
			t.Errorf("%s.%s is\n%s\nwant\n%s", section, entry.Key, gotEntries.Get(entry.Key).JSON(), entry.Value.JSON())
		}
	}
}

func TestStackSetFormIsWhatSAMMakes(t *testing.T) { forEachStack(t, expectWhatSAMMakes) }

func expectWhatSAMMakes(t *testing.T, source testkit.Template, zips map[string]string) {
	want := translatedBySAM(t, source, zips)
	for function, zip := range zips {
		if tags := want.Get(function + ".Tags"); !tree.Equal(tags, testkit.Value(`[{Key: "lambda:createdBy", Value: SAM}]`)) {
			t.Errorf("%s has tags besides SAM's own: %s", function, tags.JSON())
		}
		want = want.With(
			function+".Tags =",
			function+"/Metadata =",
			function+`.Code.S3Bucket = {"Fn::Sub": "${CodeBucketPrefix}-${AWS::Region}"}`,
			function+`.Code.S3Key = {"Fn::Sub": "${CodeKeyPrefix}`+zip+`"}`,
		)
	}
	got := testkit.Template(releasedForms(t, source)[release.StackSetForm])
	if prefix := got.Get("/Parameters.CodeKeyPrefix.Default").Text(); prefix != "headcount/v1.2.3/" {
		t.Errorf("the code's folder is %s, which an upgrade must change", prefix)
	}
	got = got.With("/Parameters.CodeBucketPrefix =", "/Parameters.CodeKeyPrefix =", "/Outputs.Version =")
	for _, section := range []string{"/Parameters", "/Conditions", "/Resources", "/Outputs"} {
		expectSameEntries(t, section, got, want)
	}
	if got.Get("/Transform") != nil || got.Get("/Globals") != nil {
		t.Error("the StackSet form needs a transform")
	}
}

func TestSAMFormDiffersOnlyInItsCodeAndVersion(t *testing.T) {
	forEachStack(t, func(t *testing.T, want testkit.Template, zips map[string]string) {
		got := testkit.Template(releasedForms(t, want)[release.SAMForm]).With("/Outputs.Version =")
		for function, zip := range zips {
			want = want.With(function+"/Metadata =", function+".CodeUri = "+zip)
		}
		if !tree.Equal(testkit.Value(string(got)), testkit.Value(string(want))) {
			t.Errorf("got\n%s", got)
		}
	})
}

func TestReleasedFormsHaveAVersionAndPassTheLinter(t *testing.T) {
	forms := map[string][]byte{}
	for stack, file := range release.Sources {
		for form, text := range releasedForms(t, testkit.Read(t, file)) {
			forms[stack+form] = text
		}
	}
	for name, form := range forms {
		if version := testkit.Template(form).Get("/Outputs.Version.Value").Text(); version != "v1.2.3" {
			t.Errorf("%s has the version %q", name, version)
		}
	}
	for name, findings := range testkit.Lint(t, forms) {
		t.Errorf("%s: %s", name, strings.Join(findings, "\n"))
	}
}

func TestEveryRoleTakesThePermissionsBoundary(t *testing.T) { forEachStack(t, expectBoundaries) }

func expectBoundaries(t *testing.T, source testkit.Template, _ map[string]string) {
	provider, err := template.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	const boundary = "arn:aws:iam::123456789012:policy/boundary"
	for given, want := range map[string]*tree.Node{"": nil, boundary: tree.String(boundary)} {
		scope := template.NewScope(provider, map[string]*tree.Node{"PermissionsBoundary": tree.String(given)}, names{})
		for _, role := range provider.OfType("AWS::IAM::Role") {
			if got := scope.Eval(role.Properties.Get("PermissionsBoundary")); !tree.Equal(got, want) {
				t.Errorf("given %q, %s has the boundary %s", given, role.ID, got.JSON())
			}
		}
	}
}
