package wire_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

func TestRecognize(t *testing.T) {
	yaml := string(shop)
	json := string(testkit.Value(yaml).JSON())
	indented := "  " + strings.ReplaceAll(yaml, "\n", "\n  ")
	serverless := "service: shop\nprovider: {name: aws}\nresources:\n" + indented
	versioned := func(section string) string {
		return "AWSTemplateFormatVersion: '2010-09-09'\n" + strings.Replace(yaml, "Resources:", section, 1)
	}
	for name, c := range map[string]struct {
		text       string
		isTemplate bool
		warning    string
	}{
		"YAML":                     {text: yaml, isTemplate: true},
		"JSON":                     {text: json, isTemplate: true},
		"indented":                 {text: indented, isTemplate: true},
		"a tab":                    {text: "\ufeff" + yaml + "\tx: 1", isTemplate: true},
		"cut short":                {text: json[:len(json)-1], isTemplate: true},
		"a merge conflict":         {text: yaml + "<<<<<<< HEAD\n", isTemplate: true},
		"a second document":        {text: yaml + "---\na: 1\n", isTemplate: true},
		"Latin-1":                  {text: "# caf\xe9\n" + yaml, isTemplate: true},
		"UTF-16":                   {text: "\xff\xfe" + strings.Join(strings.Split(yaml, ""), "\x00"), isTemplate: true},
		"an unquoted reference":    {text: yaml + "      Role: {{resolve:ssm:role}}\n", isTemplate: true},
		"braces in a broken file":  {text: yaml + "      Role: '{{ name }}'\n\tx: 1", isTemplate: true},
		"lost indentation":         {text: strings.ReplaceAll(yaml, "\n  ", "\n"), isTemplate: true},
		"Resources out of line":    {text: versioned(" Resources:"), isTemplate: true},
		"Resources misspelled":     {text: versioned("Resource:"), isTemplate: true},
		"Serverless in parts":      {text: "service: shop\nprovider: {name: aws}\nresources: [{Transform: Headcount}, " + json + "]"},
		"empty":                    {},
		"binary":                   {text: "\x89PNG\x00\xff"},
		"a huge lock file":         {text: strings.Repeat("a: 1\n", tree.MaxBytes/4)},
		"Kubernetes":               {text: "kind: A\n---\ntemplate: |\n" + indented},
		"Helm":                     {text: "{{- if .Values.on }}\nresources: {{ toYaml .Values.r }}\n{{- end }}\n"},
		"appspec":                  {text: "version: 0.0\nResources:\n  - Target:\n      Type: AWS::ECS::Service\n"},
		"GetTemplate's answer":     {text: `{"TemplateBody": ` + json + "}"},
		"Jinja":                    {text: yaml + "{% endif %}\n", warning: "the file that it renders"},
		"a Jinja value":            {text: yaml + "      Role: {{ role }}\n", warning: "the file that it renders"},
		"Jinja with no service":    {text: "Resources:\n  {{name}}:\n    Type: AWS::SQS::Queue\n"},
		"Serverless":               {text: serverless, warning: "put Transform: Headcount"},
		"Serverless that has that": {text: serverless + "Transform: Headcount\n"},
	} {
		isTemplate, warning := wire.Recognize([]byte(c.text))
		if isTemplate != c.isTemplate || !strings.Contains(warning, c.warning) || (warning == "") != (c.warning == "") {
			t.Errorf("%s: got %v, %q", name, isTemplate, warning)
		}
	}
}
