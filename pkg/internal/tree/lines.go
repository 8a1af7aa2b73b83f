package tree

import "strings"

func lineStart(text string, at int) int {
	return strings.LastIndexByte(text[:at], '\n') + 1
}

func nextLine(text string, at int) int {
	return min(upTo(text, at, "\n")+1, len(text))
}

func column(text string, at int) int { return at - lineStart(text, at) }

// indentAt returns the white space that opens the line holding at.
func indentAt(text string, at int) string {
	line := text[lineStart(text, at):at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// opensLine reports whether only white space precedes at on its line.
func opensLine(text string, at int) bool {
	before := strings.TrimRight(text[:at], " \t")
	return before == "" || strings.HasSuffix(before, "\n")
}

// blankLineAbove returns the start of the line above at, if that line is blank.
func blankLineAbove(text string, at int) (start int, found bool) {
	end := lineStart(text, at)
	if end == 0 {
		return 0, false
	}
	start = lineStart(text, end-1)
	return start, strings.TrimSpace(text[start:end]) == ""
}

// endOfBlockEntry returns the start of the first line that is not part of an entry ending
// at end. Comments indented beyond the entry belong to it.
func endOfBlockEntry(text string, end, indent int) int {
	for end = nextLine(text, end); end < len(text); end = nextLine(text, end) {
		line := text[end:nextLine(text, end)]
		content := strings.TrimLeft(line, " ")
		if !strings.HasPrefix(content, "#") || len(line)-len(content) <= indent {
			break
		}
	}
	return end
}
