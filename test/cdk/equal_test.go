//go:build !race

package cdk

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/wire"
)

// customResources is how many Headcount resources each app of cdk/test/equal-apps.js must get, since two templates that
// both lack one would be equal too.
var customResources = map[string]int{
	"loadBalanced": 1, "queueProcessing": 1, "ec2AndFargate": 2, "cfnServices": 2, "settings": 4, "nestedStacks": 2,
	"stage": 2, "tokens": 4, "conditions": 6, "dependencies": 6, "importedCluster": 2, "secrets": 1, "zero": 8, "namesakes": 4, "doubts": 2,
}

func TestThePackageWritesWhatWireAndTheMacroWrite(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	node(t, nil, "test/equal-apps.js", out)
	if apps := must(os.ReadDir(out)); len(apps) != len(customResources) {
		t.Errorf("the apps are %v", apps)
	}
	for app, want := range customResources {
		t.Run(app, func(t *testing.T) {
			unwired := templatesIn(t, filepath.Join(out, app, "metadata"))
			found := 0
			for name, template := range templatesIn(t, filepath.Join(out, app, "package")) {
				found += strings.Count(string(template), "Custom::DesiredCount")
				expectEqual(t, name+" and wire's", template, must(wire.Options{}.Add(unwired[name])).Text)
				expectEqual(t, name+" and the macro's", withoutRefresh(template), withoutRefresh(byMacro(t, unwired[name])))
			}
			if found != want {
				t.Errorf("it has %d Headcount resources, want %d", found, want)
			}
		})
	}
}

// templatesIn returns those of an assembly and its stages, by path.
func templatesIn(t *testing.T, folder string) map[string][]byte {
	templates := map[string][]byte{}
	assembly := os.DirFS(folder)
	err := fs.WalkDir(assembly, ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".template.json") {
			templates[path], err = fs.ReadFile(assembly, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return templates
}

func byMacro(t *testing.T, template []byte) []byte {
	request := `{"requestId": "1", "fragment": ` + string(template) + `}`
	var response struct {
		Fragment     json.RawMessage
		ErrorMessage string
	}
	err := json.Unmarshal(must(wire.Macro{}.Invoke(t.Context(), []byte(request))), &response)
	if err != nil || response.ErrorMessage != "" {
		t.Fatal(err, response.ErrorMessage)
	}
	return response.Fragment
}

// withoutRefresh leaves out the one difference: the macro uses its request id, and needs no parameter.
func withoutRefresh(text []byte) []byte {
	var template map[string]any
	if err := json.Unmarshal(text, &template); err != nil {
		panic(err)
	}
	parameters, _ := template["Parameters"].(map[string]any)
	delete(parameters, "HeadcountRefresh")
	resources, _ := template["Resources"].(map[string]any)
	for _, value := range resources {
		resource, _ := value.(map[string]any)
		properties, _ := resource["Properties"].(map[string]any)
		if properties["Refresh"] != nil {
			properties["Refresh"] = "new on every deploy"
		}
	}
	return must(json.Marshal(template))
}

func expectEqual(t *testing.T, what string, got, want []byte) {
	t.Helper()
	gotLines := canonical(t, got)
	wantLines := canonical(t, want)
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			around := func(lines []string) string { return strings.Join(lines[max(i-10, 0):min(i+10, len(lines))], "\n") }
			t.Fatalf("%s differ:\n%s\nagainst\n%s", what, around(gotLines), around(wantLines))
		}
	}
}

// canonical returns a template's lines with sorted keys. It leaves out the settings, which only
// wire needs, and a nested stack's URL, which holds a hash of the template before wire saw it.
func canonical(t *testing.T, text []byte) []string {
	var template map[string]any
	if err := json.Unmarshal(text, &template); err != nil {
		t.Fatal(err)
	}
	dropSettings(template)
	resources, _ := template["Resources"].(map[string]any)
	for _, value := range resources {
		resource, _ := value.(map[string]any)
		dropSettings(resource)
		properties, _ := resource["Properties"].(map[string]any)
		delete(properties, "TemplateURL")
	}
	return strings.Split(string(must(json.MarshalIndent(template, "", " "))), "\n")
}

func dropSettings(owner map[string]any) {
	metadata, _ := owner["Metadata"].(map[string]any)
	delete(metadata, "Headcount")
	if len(metadata) == 0 {
		delete(owner, "Metadata")
	}
}
