package contract_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// files returns the content of the repository's files that match, by their path.
func files(t *testing.T, patterns ...string) map[string]string {
	found := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(testkit.Path(pattern))
		if paths == nil {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			relative, _ := filepath.Rel(testkit.Path("."), path)
			found[relative] = string(testkit.Read(t, relative))
		}
	}
	return found
}

func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

// overlay lays a snippet over a whole template.
func overlay(base, snippet *tree.Node) *tree.Node {
	if call, _ := snippet.Call(); call != "" || base.Kind() != tree.Map || snippet.Kind() != tree.Map {
		return snippet
	}
	for _, f := range snippet.Fields() {
		base = base.With(f.Key, overlay(base.Get(f.Key), f.Value))
	}
	return base
}

// TestTemplatesAndSnippets completes each of the manual's YAML snippets into a template, and
// deploys it. cfn-lint then reads those, wired, and every template of the repository.
func TestTemplatesAndSnippets(t *testing.T) {
	templates := map[string][]byte{}
	for path, text := range files(t, "template.yaml", "gate.yaml", "template/*.yaml", "test/account/testdata/*.yaml") {
		templates[filepath.Base(path)] = []byte(text)
	}
	base := testkit.Value(string(testkit.Shop.With("Web.LaunchType =")))
	for path, page := range files(t, "README.md", "docs/*.md") {
		for i, snippet := range blocks(page, "yaml") {
			whole := testkit.Template(overlay(base, testkit.Value(snippet)).JSON())
			testkit.NewAccount(t, sandbox.Options{}).Succeeds(whole)
			templates[fmt.Sprint(filepath.Base(path), i, ".json")] = whole.Protected()
		}
	}
	for name, findings := range testkit.Lint(t, templates) {
		t.Errorf("%s: %s", name, strings.Join(findings, "\n"))
	}
}

func TestCDKSnippetIsTheExamples(t *testing.T) {
	snippets := blocks(string(testkit.Read(t, "docs/cdk.md")), "js")
	if len(snippets) == 0 || !strings.Contains(string(testkit.Read(t, "template/cdk/app.js")), snippets[0]) {
		t.Errorf("got %q", snippets)
	}
}

func TestHandWiredExamplesAreUpToDate(t *testing.T) {
	for path, text := range files(t, "template/fargate-service.yaml", "template/handoff-service.yaml") {
		if string(testkit.Template(text).Protected()) != text {
			t.Errorf("%s has a stale copy", path)
		}
	}
}

func TestNothingToCopyAssumesAPartition(t *testing.T) {
	for path, text := range files(t, "README.md", "docs/*.md", "template.yaml", "gate.yaml", "template/*.yaml", "scripts/*.sh") {
		if strings.Contains(text, "arn:aws:") {
			t.Errorf("%s has an ARN that is wrong in China and GovCloud", path)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := files(t, "README.md", "docs/*.md")
	links := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for path, page := range pages {
		for _, link := range links.FindAllStringSubmatch(page, -1) {
			file, anchor := link[1], link[2]
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(testkit.Path(target)); err != nil {
				t.Errorf("%s links to %s", path, file)
			}
			if anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s links to #%s, which is no heading of %s", path, anchor, target)
			}
		}
	}
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(page string) []string {
	punctuation := regexp.MustCompile(`[^\w -]`)
	var names []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}
