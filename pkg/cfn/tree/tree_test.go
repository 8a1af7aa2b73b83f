package tree

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func parse(t testing.TB, text string) *Document {
	t.Helper()
	doc, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestValuesSurviveReading(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1.10\nb: 012345678901\nc: True\nd: '7'\ne:":               `{"a":1.10,"b":"012345678901","c":true,"d":"7","e":null}`,
		"a: !GetAZs\nb: !GetAtt X.Y.Z\nc: !Condition C":               `{"a":{"Fn::GetAZs":""},"b":{"Fn::GetAtt":["X","Y.Z"]},"c":{"Condition":"C"}}`,
		"a: &x {k: 1, l: 2}\nb:\n  <<: *x\n  k: 3":                    `{"a":{"k":1,"l":2},"b":{"k":3,"l":2}}`,
		"a: !Join [-, [x, -], '[-,']":                                 `{"a":{"Fn::Join":["-",["x","-"],"[-,"]}}`,
		"a: 1\na: 2":                                                  `{"a":2}`,
		"\ufeff{\r\n\t\"a\": \"\\ud83d\\ude00\\/<\",\r\n\t\"b\": []}": `{"a":"😀/<","b":[]}`,
	} {
		if got := string(parse(t, text).Root.JSON()); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestBadInputGetsItsLineAndCause(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	nested := func(n int, inner string) string { return strings.Repeat("[", n) + inner + strings.Repeat("]", n) }
	for text, want := range map[string]string{
		"":                                "empty",
		"a: 1\n\tb: 2":                    "line 2: not valid YAML: found a tab",
		"a:\n\tb: 2":                      `in "\tb: 2"`,
		"a: 1\rb: caf\xe9":                "line 2: the text is not UTF-8",
		"a: 1\nb: *x":                     "line 2: not valid YAML: unknown anchor",
		"a: 1\n---\nb: 2":                 "line 2: a second YAML document",
		"a: 1\nb: {{ name }}":             "line 2: a key must be text",
		"a: &x [*x]":                      "inside its own anchor",
		"a: 1\nb: caf\xe9":                "line 2: the text is not UTF-8",
		"\xff\xfea\x00":                   "line 1: the text is not UTF-8",
		"{\"a\": 1,\n\"b\": 2,\n}":        "line 3: not valid JSON",
		"{\"a\": 1,\n":                    "line 1: not valid JSON",
		strings.Repeat("#", 9<<20):        "limit of 8 MB",
		nested(300, ""):                   "limit of 200 levels",
		`{"a":` + nested(300, "") + `}`:   "limit of 200 levels",
		`{"a":` + nested(30000, "") + `}`: "limit of 200 levels",
		"a: &x " + nested(150, "") + "\nb: " + nested(150, "*x"): "limit of 200 levels",
		"a: [" + strings.Repeat("1,", 500_000) + "]":             "too many values",
		`{"a": [` + strings.Repeat("[[]],", 200_000) + "1]}":     "too many values",
		strings.Repeat("- - 1\n", 300_000):                       "too many values",
		bomb:                                                     "aliases expand to more than the limit of 8 MB",
		"a: &x " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*x,", 9) + "]": "aliases expand",
	} {
		_, err := Parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestSplice(t *testing.T) {
	added := Pair("k", NewList(Pair("x", Pair("Ref", String("y"))).With("z", String("no"))))
	for name, c := range map[string]struct {
		text, path string
		value      *Node
		want       string
	}{
		"keeps a comment":      {"a:   1 # why\nb: 2\n", "a", Int(3), "a:   3 # why\nb: 2\n"},
		"block for scalar":     {"a: 1\n", "a", added, "a:\n  k:\n    - x: !Ref \"y\"\n      z: \"no\"\n"},
		"scalar for block":     {"a:\n  - 1\nb: 2", "a", Int(3), "a: 3\nb: 2"},
		"inner comments":       {"m:\n  a: !If # why\n    # four\n    - '# x' # one\n    - 2\n", "m.a", Int(3), "m:\n  # why\n  # four\n  # one\n  a: 3\n"},
		"also on removal":      {"a: 1\nb:\n  # why\n  - 2\nc: 3\n", "b", nil, "a: 1\n# why\nc: 3\n"},
		"fills a null":         {"a:\nb: {c, d: }\n", "b.c", Int(1), "a:\nb: {c: 1, d: }\n"},
		"the file's style":     {"a:\n    l:\n    - Ref: x\n", "a.b", added, "a:\n    l:\n    - Ref: x\n    b:\n        k:\n        - x:\n              Ref: \"y\"\n          z: \"no\"\n"},
		"after a literal":      {"a:\n  s: |\n    é\n    # text\n   # note\n# next\nb: 1\n", "a.t", Int(1), "a:\n  s: |\n    é\n    # text\n   # note\n  t: 1\n# next\nb: 1\n"},
		"CRLF and a mark":      {"\ufeffa: 'it''s'\r\nb: 1", "c", Int(2), "\ufeffa: 'it''s'\r\nb: 1\r\nc: 2"},
		"removes a line":       {"a: 1\nb: 2\n", "a", nil, "b: 2\n"},
		"spares a comment":     {"a: 1 # why\nb: 2\n", "a", nil, "# why\nb: 2\n"},
		"overrides a merge":    {"a: &x {k: 1}\nb:\n  <<: *x\n  l: 2\n", "b.k", Int(3), "a: &x {k: 1}\nb:\n  <<: *x\n  l: 2\n  k: 3\n"},
		"replaces an alias":    {"a: &x 1\nb: *x\n", "b", Int(2), "a: &x 1\nb: 2\n"},
		"appends an item":      {"a:\n- x # one\n", "a", Strings("x", "z"), "a:\n- x # one\n- z\n"},
		"drops an item":        {"a: [x, w, z]\n", "a", Strings("x", "z"), "a: [x, z]\n"},
		"flow, first":          {"m: {a: 1, b: 2}\n", "m.a", nil, "m: {b: 2}\n"},
		"flow, comments":       {"m: {a: 1, # one\n  b: 2}\n", "m.b", nil, "m: {a: 1 # one\n  }\n"},
		"JSON with tabs":       {"{\n\t\"a\" : 1\n}", "b", Strings("<é>"), "{\n\t\"a\" : 1,\n\t\"b\" : [\n\t\t\"<é>\"\n\t]\n}"},
		"minified JSON":        {`{"a":1}`, "b", Strings("x", "y"), `{"a":1,"b":["x","y"]}`},
		"CR line ends":         {"a:\r  k: 1 # one\rb: 1\r", "a.l", Strings("x"), "a:\r  k: 1 # one\r  l:\r    - x\rb: 1\r"},
		"CR in JSON":           {"{\r  \"a\": 1\r}", "b", Int(2), "{\r  \"a\": 1,\r  \"b\": 2\r}"},
		"kept blank lines":     {"# top\nz: 1\n# on a\na: |+\n  x\n\n", "b", Int(2), "# top\nz: 1\nb: 2\n# on a\na: |+\n  x\n\n"},
		"no more of them":      {"m:\n  a: |+\n    x\n  b: 1\n\nc: 1\n", "m.b", nil, "m:\n  a: |+\n    x\nc: 1\n"},
		"nor fewer":            {"a: |+\n  x\n\nb:\n  - 1\n", "b", nil, "a: |+\n  x\n\n"},
		"spaces in a literal":  {"a: |\n  x\n     \n", "b", Int(2), "b: 2\na: |\n  x\n     \n"},
		"an unended literal":   {"m:\n  a: !Sub |\n    x", "b", Int(2), "b: 2\nm:\n  a: !Sub |\n    x"},
		"a literal comes last": {"a: |\n  x\nb: 1", "b", nil, "a: |\n  x\n"},
		"text stays text":      {"a: 1\n", "b", String("012: #\n\u2028"), "a: 1\nb: \"012: #\\n\\u2028\"\n"},
	} {
		doc := parse(t, c.text)
		got, err := doc.Splice(doc.Root.WithAt(strings.Split(c.path, "."), c.value))
		if diff := cmp.Diff(c.want, string(got)); diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func TestSpliceRefusesWhatIsSharedOrAmbiguous(t *testing.T) {
	for _, c := range []struct{ text, path, want string }{
		{"a: &x {k: 1, l: 2}\nb: *x\n", "a.k", "line 1: a is shared through the anchor &x"},
		{"a: &x {k: 1, l: 2}\nb: *x\n", "b.k", "line 2: b is shared through the anchor &x"},
		{"a: &x 1\nb: *x\n", "a", "anchor &x"},
		{"a: &x {k: 1}\nb:\n  <<: *x\n  l: 2\n", "b.k", "b gets k through a merge key"},
		{"a:\n  k: 1\n  k: 2\n  l: 3\n", "a.l", "a has the key k twice (lines 2 and 3)"},
	} {
		doc := parse(t, c.text)
		_, err := doc.Splice(doc.Root.WithAt(strings.Split(c.path, "."), nil))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestSpliceAddsAFirstField(t *testing.T) {
	for text, want := range map[string]string{
		"# top\na: 1\n\nb: 2\n": "# top\nk:\n  - x\n\na: 1\n\nb: 2\n",
		"{a: 1}":                "{k: [x], a: 1}",
		"{\n \"a\": 1\n}":       "{\n \"k\": [\n  \"x\"\n ],\n \"a\": 1\n}",
	} {
		doc := parse(t, text)
		got, err := doc.Splice(NewMap(append([]Field{{"k", Strings("x")}}, doc.Root.Fields()...)...))
		if string(got) != want {
			t.Fatalf("got %q, %v", got, err)
		}
		back, err := parse(t, want).Splice(doc.Root)
		if string(back) != text {
			t.Errorf("got back %q, %v", back, err)
		}
	}
}

// Only the second parse can tell that these edits go wrong.
func TestSpliceRefusesWhatReadsBackWrong(t *testing.T) {
	for text, want := range map[string]string{
		"z: 1\na:\n- k: |+\n    x\n\n": "line 3: the layout", // the scalar would lose its blank line
		"z: 1\na:\n- ? k\n  : 1\n":     "line 5: the layout", // the result would not parse
	} {
		doc := parse(t, text)
		item := doc.Root.Get("a").Item(0).With("l", Int(1))
		got, err := doc.Splice(doc.Root.With("a", NewList(item)))
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestCopiesKeepAYAMLBooleanPlain(t *testing.T) {
	doc := parse(t, "a: yes\nb: &x off\nc: 'on'\n")
	root := doc.Root
	got, err := doc.Splice(root.With("d", NewList(root.Get("a"), root.Get("b"), root.Get("c"))))
	if !strings.HasSuffix(string(got), "d:\n  - yes\n  - off\n  - 'on'\n") || !root.Get("b").Unquoted() {
		t.Errorf("got %q, %v", got, err)
	}
}
