package plan_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestALocalChildThatDiffersFromItsUploadIsNamed(t *testing.T) {
	root := local("https://templates.s3.amazonaws.com/v1/services/root.yaml")
	edited := string(shop.With(newImage))
	for name, c := range map[string]struct {
		files  map[string]string
		warned bool
	}{
		"edited":              {map[string]string{"services/root.yaml": edited}, true},
		"broken":              {map[string]string{"services/root.yaml": "{"}, true},
		"saved another way":   {map[string]string{"services/root.yaml": "\ufeff# A shop\r\n" + strings.ReplaceAll(string(shop), "\n", "\r\n")}, false},
		"one of two is equal": {map[string]string{"services/root.yaml": string(shop), "v1/services/root.yaml": edited}, false},
		"another path":        {map[string]string{"others/root.yaml": edited}, false},
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, sandbox.Options{})
			a.PutObject("templates", "v1/services/root.yaml", shop)
			a.Succeeds(testkit.Template(root))
			folder := t.TempDir()
			c.files["root.yaml"] = root
			writeFiles(folder, c.files)

			p, err := plan.Run(t.Context(), a.Config(), plan.Deploy{Stack: testkit.Stack, Template: []byte(root), TemplatePath: filepath.Join(folder, "root.yaml")})
			findings := fmt.Sprint(p.Findings)
			warned := strings.Contains(findings, "not-examined warning") && strings.Contains(findings, filepath.Join(folder, "services", "root.yaml"))
			if err != nil || warned != c.warned || (len(p.Findings) > 0) != c.warned {
				t.Errorf("got %s, and %v", findings, err)
			}
		})
	}
}

func TestTheLimitOnNestedStacksIsExact(t *testing.T) {
	holding := func(children int, file string) string {
		text := "Resources:\n"
		for i := range children {
			text += fmt.Sprintf("  C%d: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: %s}}\n", i, file)
		}
		return text
	}
	const branches = 20
	folder := t.TempDir()
	writeFiles(folder, map[string]string{
		"branch": holding(template.MaxNestedStacks/branches-1, "leaf"),
		"leaf":   "Resources: {Topic: {Type: AWS::SNS::Topic}}",
	})
	full := holding(branches, "branch")
	oneMore := full + "  Extra: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: leaf}}\n"
	for root, refused := range map[string]bool{full: false, oneMore: true} {
		deploy := plan.Deploy{Stack: testkit.Stack, Template: []byte(root), TemplatePath: filepath.Join(folder, "root")}
		_, err := plan.Run(t.Context(), sandbox.New(sandbox.Options{}).Config(), deploy)
		if (err != nil) != refused {
			t.Errorf("got %v; should it be refused: %t", err, refused)
		}
	}
}
