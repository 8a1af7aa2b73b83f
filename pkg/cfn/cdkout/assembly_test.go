package cdkout

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

const shop = `"Shop": {"type": "aws:cloudformation:stack", "environment": "aws://unknown-account/eu-west-1", "properties": {"templateFile": "shop.json"}}`

func manifestOf(version, artifacts string) string {
	return `{"version": "` + version + `", "artifacts": {` + artifacts + `}}`
}

func folderOf(t *testing.T, files map[string]string) string {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	folder := t.TempDir()
	if err := os.CopyFS(folder, tree); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestABadAssemblyGetsAClearMessage(t *testing.T) {
	good := manifestOf("55.0.0", shop)
	stage := func(folder string) string {
		return manifestOf("55.0.0", shop+`, "Prod": {"type": "cdk:cloud-assembly", "properties": {"directoryName": "`+folder+`"}}`)
	}
	for want, files := range map[string]map[string]string{
		"has no manifest.json, so it is half written": {"shop.json": "{}"},
		"cdk synth is running, or was stopped":        {"manifest.json": good, "synth.lock": "12"},
		"manifest.json is half written or damaged":    {"manifest.json": good[:40]},
		"it has no version":                           {"manifest.json": `{"name": "a web app"}`},
		"holds no stack":                              {"manifest.json": manifestOf("55.0.0", "")},
		"since vpc-provider was not looked up":        {"manifest.json": `{"version": "55.0.0", "missing": [{"key": "vpc-provider"}]}`},
		"there is no cloud assembly at":               {"manifest.json": stage("gone")},
		"is no cloud assembly; give the folder":       {"manifest.json": stage("manifest.json")},
		"twice":                                       {"manifest.json": stage(".")},
		"Shop depends on itself":                      {"manifest.json": strings.Replace(good, `"properties"`, `"dependencies": ["Shop"], "properties"`, 1)},
		"which is not aws://ACCOUNT/REGION":           {"manifest.json": strings.Replace(good, "aws://", "", 1)},
		"names no template":                           {"manifest.json": strings.Replace(good, "shop.json", "", 1)},
		"may hold stacks; its schema 99.0.0 is newer": {"manifest.json": manifestOf("99.0.0", shop+`, "Fleet": {"type": "cdk:fleet"}`)},
		"its schema 98.0.0 is newer":                  {"manifest.json": `{"version": "98.0.0", "artifacts": []}`},
	} {
		if _, err := Read(folderOf(t, files)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestANewerSchemaIsReadAndNamed(t *testing.T) {
	for version, want := range map[string]string{"36.0.0": "", "55.1.0": "", "56.0.0": "56.0.0"} {
		folder := folderOf(t, map[string]string{"manifest.json": "\ufeff" + manifestOf(version, shop) + "\r\n"})
		a, err := Read(folder)
		if err != nil {
			t.Fatal(err)
		}
		s := a.Stacks[0]
		isRight := s.Name == "Shop" && s.Account == "" && s.Region == "eu-west-1" && s.TemplateFile == filepath.Join(folder, "shop.json")
		if a.NewerSchema != want || !isRight {
			t.Errorf("%s: got %q and %+v", version, a.NewerSchema, s)
		}
	}
}

func TestWhatMayHoldAService(t *testing.T) {
	nested := func(file string) string {
		return `{"Resources": {"A": {"Type": "AWS::CloudFormation::Stack", "Metadata": {"aws:asset:path": "` + file + `"}}}}`
	}
	const topic = `{"Resources": {"A": {"Type": "AWS::SNS::Topic"}}}`
	for template, want := range map[string]bool{
		topic:                                   false,
		nested("topic"):                         false,
		nested("root"):                          false,
		nested("service"):                       true,
		nested("gone"):                          true,
		nested(""):                              true,
		topic[:20]:                              true,
		`{"Resources": {"Fn::ForEach::A": []}}`: true,
	} {
		folder := folderOf(t, map[string]string{"root": template, "topic": topic, "service": `{"Resources": {"Web": {"Type": "AWS::ECS::Service"}}}`})
		stack := Stack{TemplateFile: filepath.Join(folder, "root")}
		if got := stack.Glance().MayHoldService; got != want {
			t.Errorf("%s: got %t", template, got)
		}
	}
}
