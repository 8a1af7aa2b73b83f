package audit_test

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"slices"
	"testing"

	"github.com/headcount/headcount/pkg/audit"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/rehearse/madeup"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// auditScaledOut scales every service to 500, and requires that those with a fixed count are reset, and no other.
func (e estate) auditScaledOut(t *testing.T) audit.Report {
	t.Helper()
	for _, s := range e.audit(t, audit.Options{}).Services {
		e.Scale(e.service(s.Stack, s.Path()), 500)
	}
	result := e.audit(t, audit.Options{})
	for _, s := range result.Services {
		s.Findings = slices.DeleteFunc(s.Findings, func(f report.Finding) bool { return f.Code == "rollout-dip" }) // the CDK's default
		isReset := len(s.Findings) == 1 && s.Findings[0].Code == "count-reset" && s.Loss() > 0
		isKept := len(s.Findings) == 0 && number(s.CountAfter) == "500"
		if isReset != (s.Wiring == "fixed") || isKept != (s.Wiring == "left-out") {
			t.Errorf("got %+v", s)
		}
	}
	if others := result.Regions[0].OtherServices; others != nil {
		t.Errorf("%v are said to be in no stack", others)
	}
	return result
}

func TestPublicTemplates(t *testing.T) {
	for name, source := range testkit.PublicTemplates(t) {
		t.Run(name, func(t *testing.T) {
			parsed, err := template.Parse(source)
			if err != nil {
				t.Fatal(err)
			}
			e := newEstate(t, madeup.Account(parsed))
			e.Try(sandbox.Deployment{Template: source, Parameters: madeup.Parameters(parsed)})
			result := e.auditScaledOut(t)
			if len(result.Services) == 0 && !bytes.Contains(source, []byte("DAEMON")) {
				t.Error("it found no service")
			}
			// The templates of nested stacks are not at hand, so the sandbox has no such stacks.
			hasChildren := len(parsed.OfType(template.StackType, template.ApplicationType)) > 0
			for _, f := range result.Findings {
				if !hasChildren || f.Code != report.NotExamined {
					t.Errorf("got %+v", f)
				}
			}
		})
	}
}

func TestPublicApplicationsOfNestedStacks(t *testing.T) {
	for _, root := range []string{"ecs-refarch/master.yaml", "service-discovery/parent.yml"} {
		t.Run(root, func(t *testing.T) {
			folder := os.DirFS(testkit.Public(t, "nested/"+path.Dir(root)))
			read := func(name string) ([]byte, error) { return fs.ReadFile(folder, path.Clean(name)) }
			source, err := read(path.Base(root))
			if err != nil {
				t.Fatal(err)
			}
			e := newEstate(t, sandbox.Options{})
			for _, pattern := range []string{"*/*.yaml", "*/*/*.yaml"} {
				keys, _ := fs.Glob(folder, pattern)
				for _, key := range keys {
					child, err := read(key)
					if err != nil {
						t.Fatal(err)
					}
					e.PutObject("ecs-refarch-cloudformation", key, child)
				}
			}
			e.Try(sandbox.Deployment{Template: source, Files: read})
			// A new machine image changes the cluster's stack, and not its services.
			e.SetSSMValue("/aws/service/ecs/optimized-ami/amazon-linux/recommended/image_id", "ami-new")

			result := e.auditScaledOut(t)
			if len(result.Services) != 2 || len(result.Findings) > 0 {
				t.Errorf("got %+v", result)
			}
		})
	}
}
