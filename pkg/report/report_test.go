package report

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	aWarning = Finding{Subject: "Api", Severity: "warning", Code: "drift", Message: "it was changed"}
	anError  = Finding{Severity: "error", Code: "not-examined", Message: "cannot read App"}
)

func sampleReport() Report {
	return Report{
		Heading:  "Stack shop in us-east-1",
		Columns:  []string{"Service", "Why"},
		Rows:     []Row{{Cells: []string{"Web", ""}, Quiet: true}, {Cells: []string{"App/Api", "changes Cpu"}}},
		Findings: []Finding{aWarning, anError},
		AllClear: "All is well",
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
	if diff := cmp.Diff(want, sampleReport().Markdown(Policy{})); diff != "" {
		t.Error(diff)
	}
}

func TestVerdict(t *testing.T) {
	for _, c := range []struct {
		findings []Finding
		options  Policy
		want     string
	}{
		{nil, Policy{Strict: true}, "Headcount: passed. All is well"},
		{nil, Policy{Ignore: []string{"drift"}}, "Headcount: passed, with some findings ignored"},
		{[]Finding{aWarning}, Policy{}, "Headcount: passed with 0 errors, 1 warning"},
		{[]Finding{aWarning}, Policy{Strict: true}, "Headcount: failed with 0 errors, 1 warning"},
		{[]Finding{{Severity: Error, Accepted: true}}, Policy{Strict: true}, "Headcount: passed with 0 errors, 0 warnings, 1 accepted"},
		{[]Finding{anError, anError}, Policy{}, "Headcount: failed with 2 errors, 0 warnings"},
	} {
		r := Report{Findings: c.findings, AllClear: "All is well"}
		if got := r.verdict(c.options); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// reportOf has text in every place where a user's can be.
func reportOf(text string) Report {
	return Report{
		Heading:  text,
		Columns:  []string{"Service"},
		Rows:     []Row{{Cells: []string{text}}},
		Findings: []Finding{{Subject: text, Severity: "error", Code: "drift", Message: text}},
		Closing:  []string{text},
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
		if shown := html.UnescapeString(asCode.ReplaceAllString(escaped, "$1")); shown != OneLine(text) {
			t.Errorf("%q reads as %q", text, shown)
		}
		want := strings.ReplaceAll(reportOf("TEXT").Markdown(Policy{}), "TEXT", escaped)
		if got := reportOf(text).Markdown(Policy{}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUsersTextStaysOnItsLineInATable(t *testing.T) {
	for _, text := range awkwardTexts {
		want := strings.ReplaceAll(reportOf("TEXT").text(inColour), "TEXT", OneLine(text))
		if got := reportOf(text).text(inColour); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	r := reportOf(strings.Repeat("@ ", 50_000))
	r.Findings[0].Severity = "warning"
	for i := range 5000 {
		r.Rows = append(r.Rows, Row{Cells: []string{fmt.Sprint("Quiet", i)}, Quiet: true})
		r.Findings = append(r.Findings, aWarning)
		r.Closing = append(r.Closing, "A line.")
	}
	r.Rows = append(r.Rows, Row{Cells: []string{"Shrinks"}})
	r.Findings = append(r.Findings, anError)

	got := r.Markdown(Policy{})
	if len(got) > 65_536 {
		t.Errorf("it has %d bytes", len(got))
	}
	for _, want := range []string{"1 error, 5001 warnings", "| Shrinks |", "cannot read App", "more services.", "more findings."} {
		if !strings.Contains(got, want) {
			t.Errorf("it lacks %s", want)
		}
	}
}
