package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// GitHub refuses a comment of more than 65,536 characters. These add up to less.
const (
	roomForFindings = 30_000
	roomForRows     = 20_000
	roomForClosing  = 4_000
	longestText     = 800 // of one name or message; escaping makes it at most ten times as long
)

// Markdown is the report as a pull-request comment.
func (r Report) Markdown(o Policy) string {
	r = r.folded()
	paragraphs := []string{"### " + r.verdict(o) + "\n"}
	if r.Heading != "" {
		paragraphs = append(paragraphs, markdownText(r.Heading)+"\n")
	}
	if len(r.Rows) > 0 {
		paragraphs = append(paragraphs, r.markdownTable())
	}
	if len(r.Findings) > 0 {
		paragraphs = append(paragraphs, r.markdownFindings())
	}
	if len(r.Closing) > 0 {
		items := each(r.Closing, func(line string) string { return markdownText(line) + "  \n" }) // two spaces break the line
		paragraphs = append(paragraphs, fit(items, roomForClosing, "line"))
	}
	if len(o.Ignore) > 0 {
		paragraphs = append(paragraphs, "Ignored: "+markdownText(strings.Join(o.Ignore, ", "))+".\n")
	}
	return strings.Join(paragraphs, "\n")
}

func (r Report) markdownTable() string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	var notable, quiet []string
	for _, row := range r.Rows {
		text := line(each(row.Cells, markdownText))
		if row.Quiet {
			quiet = append(quiet, text)
		} else {
			notable = append(notable, text)
		}
	}
	rule := strings.Repeat("|---", len(r.Columns)) + "|\n"
	return line(r.Columns) + rule + fit(slices.Concat(notable, quiet), roomForRows, "service")
}

func (r Report) markdownFindings() string {
	var errors, warnings []string
	for _, f := range r.Findings {
		text := markdownText(f.Message)
		if f.Subject != "" {
			text = markdownText(f.Subject) + ": " + text
		}
		item := fmt.Sprintf("- **%s** `%s` %s\n", f.status(), f.Code, text)
		if f.isError() {
			errors = append(errors, item)
		} else {
			warnings = append(warnings, item)
		}
	}
	return fit(slices.Concat(errors, warnings), roomForFindings, "finding")
}

// fit joins as many lines as there is room for, and counts the rest.
func fit(lines []string, room int, noun string) string {
	var out strings.Builder
	for i, line := range lines {
		if out.Len()+len(line) > room {
			fmt.Fprintf(&out, "\nNo room for %s. Run without `--markdown` to see all.\n", Plural(len(lines)-i, "more "+noun))
			break
		}
		out.WriteString(line)
	}
	return out.String()
}

// plainWord matches a word that means nothing to Markdown or to GitHub. A dot or a colon
// inside a word could make it a link or an emoji.
var plainWord = regexp.MustCompile(`^[\pL\pN,;'"()/=?%+-]*[.:]?$`)

// markdownText keeps text from acting as markup. Escapes alone would not stop GitHub from
// acting on @name, #1 or a URL, so any word that is not plain is also marked as code.
func markdownText(text string) string {
	characters := []rune(OneLine(text))
	if len(characters) > longestText {
		characters = append(characters[:longestText], []rune(" (cut)")...)
	}
	words := strings.Split(string(characters), " ")
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "<code>" + withEntities(word) + "</code>"
		}
	}
	return strings.Join(words, " ")
}

func withEntities(word string) string {
	var out strings.Builder
	for _, character := range word {
		isHarmless := unicode.IsLetter(character) || unicode.IsDigit(character) || character > unicode.MaxASCII
		if isHarmless {
			out.WriteRune(character)
		} else {
			fmt.Fprintf(&out, "&#%d;", character)
		}
	}
	return out.String()
}
