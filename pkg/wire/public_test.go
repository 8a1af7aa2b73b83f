package wire_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

// TestPublicTemplates holds the tally in docs/figures.md.
func TestPublicTemplates(t *testing.T) {
	t.Parallel()
	tally := map[string]int{}
	for name, source := range testkit.PublicTemplates(t) {
		tally["templates"]++
		checkWiring(t, source)
		if _, err := byMacro(parse(t, source)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		result := add(t, wire.Options{}, source)
		if _, err := parse(t, result.Text).Waves(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for _, note := range result.Notes {
			outcome := strings.Join(strings.Fields(note.Message)[:3], " ")
			tally[outcome]++
		}
		if !bytes.Equal(source, result.Text) {
			tally["templates wired"]++
		}
	}
	want := map[string]int{
		"templates": 45, "templates wired": 22, "wired by handoff": 23, "wired by attribute": 1,
		"left alone: no": 32, "left alone: CODE_DEPLOY": 2, "left alone: it": 1,
	}
	if diff := cmp.Diff(want, tally); diff != "" {
		t.Error(diff)
	}
}

func TestWiringGivesCfnLintNothingNew(t *testing.T) {
	t.Parallel()
	var names []string
	templates := map[string][]byte{}
	for name, source := range testkit.SomePublicTemplates(t) {
		if wired := testkit.Template(source).Protected(); !bytes.Equal(wired, source) {
			names = append(names, name)
			templates[name] = source
			templates["wired-"+name] = wired
		}
	}
	if names == nil {
		t.Fatal("no template was wired")
	}
	findings := testkit.Lint(t, templates)
	for _, name := range names {
		known := findings[name]
		for _, finding := range findings["wired-"+name] {
			if i := slices.Index(known, finding); i >= 0 {
				known = slices.Delete(known, i, i+1)
			} else {
				t.Errorf("%s: %s", name, finding)
			}
		}
	}
}
