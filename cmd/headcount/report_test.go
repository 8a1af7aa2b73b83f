package main

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/plan"
)

var (
	aWarning = finding{subject: "Api", severity: "warning", code: "drift", message: "it was changed"}
	anError  = finding{severity: "error", code: "not-examined", message: "cannot read App"}
)

func sampleReport() report {
	return report{
		heading:  "Stack shop in us-east-1",
		columns:  []string{"Service", "Why"},
		rows:     []row{{cells: []string{"Web", ""}, quiet: true}, {cells: []string{"App/Api", "changes Cpu"}}},
		findings: []finding{aWarning, anError},
		allClear: "All is well",
	}
}

func TestColourMarksOnlyTheLabels(t *testing.T) {
	want := strings.NewReplacer(
		"error not-examined", "\x1b[31merror not-examined\x1b[0m",
		"warning drift", "\x1b[33mwarning drift\x1b[0m",
	).Replace(sampleReport().text(uncoloured))
	if got := sampleReport().text(inColour); got != want || !strings.Contains(got, "\x1b") {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMarkdownPutsWhatMattersFirst(t *testing.T) {
	const want = "### Headcount: failed with 1 error, 1 warning\n\nStack shop in us-east-1\n\n" +
		"| Service | Why |\n|---|---|\n| App/Api | changes Cpu |\n| Web |  |\n\n" +
		"- **error** `not-examined` cannot read App\n- **warning** `drift` Api: it was changed\n"
	if diff := cmp.Diff(want, sampleReport().markdown(reportOptions{})); diff != "" {
		t.Error(diff)
	}
}

func TestVerdict(t *testing.T) {
	for _, c := range []struct {
		findings []finding
		options  reportOptions
		want     string
	}{
		{nil, reportOptions{Strict: true}, "Headcount: passed. All is well"},
		{nil, reportOptions{Ignore: []string{"drift"}}, "Headcount: passed, with some findings ignored"},
		{[]finding{aWarning}, reportOptions{}, "Headcount: passed with 0 errors, 1 warning"},
		{[]finding{aWarning}, reportOptions{Strict: true}, "Headcount: failed with 0 errors, 1 warning"},
		{[]finding{anError, anError}, reportOptions{}, "Headcount: failed with 2 errors, 0 warnings"},
	} {
		r := report{findings: c.findings, allClear: "All is well"}
		if got := r.verdict(c.options); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestTheVerdictNamesDeletions(t *testing.T) {
	const safe = "Headcount: passed. No running service loses tasks by accident"
	for _, c := range []struct {
		live, after int
		want        string
	}{
		{40, 0, "Headcount: passed. The deploy deletes 1 running service"},
		{40, 40, safe}, // it is retained
		{0, 0, safe},
	} {
		p := plan.Plan{Services: []plan.Service{{Action: plan.Delete, LiveCount: &c.live, CountAfter: &c.after}}}
		if got := planReport(p).verdict(reportOptions{}); got != c.want {
			t.Errorf("from %d to %d: got %q, want %q", c.live, c.after, got, c.want)
		}
	}
}

// reportOf has text in every place where a user's can be.
func reportOf(text string) report {
	return report{
		heading:  text,
		columns:  []string{"Service"},
		rows:     []row{{cells: []string{text}}},
		findings: []finding{{subject: text, severity: "error", code: "drift", message: text}},
		closing:  []string{text},
	}
}

var awkwardTexts = []string{
	"a|b", `a\|b`, "`a` ``b``", "</code><img src=x>", "<!-- a", "@team", "#12", "a@b.example", "*a* _b_ ~~c~~",
	"[a](b) ![c](d)", "https://example.com www.example.com", ":smile:", "$a$", "&amp;", "a\n\n# b\r\n", "\x1b[2J\t\a", `a\`,
}

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	asCode := regexp.MustCompile(`<code>((?:[[:alnum:]]|&#\d+;)*)</code>`)
	for _, text := range awkwardTexts {
		escaped := markdownText(text)
		if outside := asCode.ReplaceAllString(escaped, ""); strings.ContainsAny(outside, "|`<>@#*_~[]!:.$&\\\n") {
			t.Errorf("%q became %s", text, escaped)
		}
		if shown := html.UnescapeString(asCode.ReplaceAllString(escaped, "$1")); shown != oneLine(text) {
			t.Errorf("%q reads as %q", text, shown)
		}
		want := strings.ReplaceAll(reportOf("TEXT").markdown(reportOptions{}), "TEXT", escaped)
		if got := reportOf(text).markdown(reportOptions{}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUsersTextStaysOnItsLineInATable(t *testing.T) {
	for _, text := range awkwardTexts {
		want := strings.ReplaceAll(reportOf("TEXT").text(inColour), "TEXT", oneLine(text))
		if got := reportOf(text).text(inColour); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	r := reportOf(strings.Repeat("@ ", 50_000))
	r.findings[0].severity = "warning"
	for i := range 5000 {
		r.rows = append(r.rows, row{cells: []string{fmt.Sprint("Quiet", i)}, quiet: true})
		r.findings = append(r.findings, aWarning)
		r.closing = append(r.closing, "A line.")
	}
	r.rows = append(r.rows, row{cells: []string{"Shrinks"}})
	r.findings = append(r.findings, anError)

	got := r.markdown(reportOptions{})
	if len(got) > 65_536 {
		t.Errorf("it has %d bytes", len(got))
	}
	for _, want := range []string{"1 error, 5001 warnings", "| Shrinks |", "cannot read App", "more services.", "more findings."} {
		if !strings.Contains(got, want) {
			t.Errorf("it lacks %s", want)
		}
	}
}
