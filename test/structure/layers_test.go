package structure

import (
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/headcount/headcount/"

// layers runs from top to bottom. A package imports only those in the rows below its own.
var layers = [][]string{
	{"cmd", "lambda", "test", "contract"},
	{"testkit", "tables", "app", "gate"},
	{"rehearse", "plan", "audit", "release"},
	{"resource", "wire", "madeup"},
	{"checks"},
	{"forecast"},
	{"changes"},
	{"snapshot"},
	{"observe"},
	{"live"},
	{"service", "wiring", "advice", "sandbox"},
	{"count", "template", "identity", "rehearsal", "sealed"},
	{"tree", "clock", "report", "assembly", "hook", "noredirect"},
}

// The sandbox judges the product's rules, so it shares none of them.
var (
	sandboxMayImport = []string{"template", "tree", "clock"}
	mayImportSandbox = []string{"cmd", "test", "testkit", "rehearse", "madeup"}
)

// The pure packages compute from what they are given.
var (
	pure    = []string{"checks", "forecast", "changes", "advice", "count"}
	doingIO = []string{"context", "io/fs", "io/ioutil", "log", "net", "os", "syscall", "github.com/aws"}
)

// unit returns the name by which layers knows a folder.
func unit(folder string) string {
	folder = strings.TrimPrefix(folder, "pkg/")
	folder = strings.TrimPrefix(folder, "internal/")
	name, _, _ := strings.Cut(folder, "/")
	return name
}

func depth(name string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) })
}

func isPublic(folder string) bool { return path.Dir(folder) == "pkg" }

// objection says why a file may not import a package, or returns "".
func objection(file source, imported string) string {
	from := unit(file.folder())
	importedFolder, isOurs := strings.CutPrefix(imported, module)
	if !isOurs {
		isUnder := func(prefix string) bool { return strings.HasPrefix(imported+"/", prefix+"/") }
		if slices.Contains(pure, from) && !file.isTest() && slices.ContainsFunc(doingIO, isUnder) {
			return from + " does no I/O"
		}
		return ""
	}

	to := unit(importedFolder)
	// A public package's external tests use the product as a program would, from above.
	isUser := isPublic(file.folder()) && strings.HasSuffix(file.syntax.Name.Name, "_test")
	switch {
	case from == to:
		return ""
	case isUser && (to == "testkit" || to == "gate" || isPublic(importedFolder)):
		return ""
	case depth(to) <= depth(from) && from != "sandbox":
		return fmt.Sprintf("%s is not below %s", to, from)
	case from == "sandbox" && !slices.Contains(sandboxMayImport, to):
		return "the sandbox shares no rule with the product"
	case to == "sandbox" && !file.isTest() && !slices.Contains(mayImportSandbox, from):
		return "the product does not depend on its model"
	}
	return ""
}

func TestImportsPointDown(t *testing.T) {
	for _, file := range sources(t) {
		if depth(unit(file.folder())) < 0 {
			t.Errorf("%s is in no layer", file.path)
			continue
		}
		for _, spec := range file.syntax.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if why := objection(file, imported); why != "" {
				t.Errorf("%s imports %s, but %s", file.path, strings.TrimPrefix(imported, module), why)
			}
		}
	}
}

func TestObjections(t *testing.T) {
	for _, c := range []struct {
		file, name, imported string
		allowed              bool
	}{
		{"pkg/plan/a.go", "plan", module + "pkg/awsclient", true},
		{"pkg/plan/a.go", "plan", module + "pkg/audit", false},
		{"pkg/plan/a.go", "plan", module + "pkg/sandbox", false},
		{"pkg/plan/a_test.go", "plan_test", module + "test/testkit", true},
		{"pkg/plan/a_test.go", "plan", module + "test/testkit", false},
		{"pkg/cfn/tree/a_test.go", "tree_test", module + "test/testkit", false},
		{"pkg/awsclient/a.go", "live", module + "pkg/resource/observe", false},
		{"pkg/sandbox/a.go", "sandbox", module + "pkg/cfn/template", true},
		{"pkg/sandbox/a.go", "sandbox", module + "pkg/count", false},
		{"pkg/forecast/services/a.go", "forecast", "net/http", false},
		{"pkg/count/a.go", "count", "strings", true},
	} {
		why := objection(parseText(t, c.file, "package "+c.name), c.imported)
		if (why == "") != c.allowed {
			t.Errorf("%+v: got %q", c, why)
		}
	}
}

func TestTheProvidersFunctionsLinkNothingOfPlanOrTheGate(t *testing.T) {
	sources(t) // so that a cached result does not outlive an edit
	list := exec.Command("go", "list", "-deps", "./lambda/resource", "./lambda/macro")
	list.Dir = root
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	linked := strings.Fields(string(out))
	if !slices.Contains(linked, module+"pkg/resource") {
		t.Fatalf("go list gave %s", out)
	}
	for _, unwanted := range []string{"github.com/aws/aws-sdk-go-v2/service/s3", module + "pkg/sandbox", module + "pkg/forecast/services", module + "pkg/gate"} {
		if slices.Contains(linked, unwanted) {
			t.Errorf("a Lambda links %s", unwanted)
		}
	}
}

func TestALambdaCouldJudgeADeploy(t *testing.T) {
	sources(t)
	list := exec.Command("go", "list", "-deps", "./pkg/forecast/checks", "./pkg/report", "./pkg/wire")
	list.Dir = root
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, unwanted := range []string{"github.com/aws/aws-sdk-go-v2/service/s3", module + "pkg/sandbox"} {
		if slices.Contains(strings.Fields(string(out)), unwanted) {
			t.Errorf("the checks link %s", unwanted)
		}
	}
}
