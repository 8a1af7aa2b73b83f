package tree

import "strings"

func lineOf(text string, at int) int { return 1 + strings.Count(text[:at], "\n") }

func lineStart(text string, at int) int {
	return strings.LastIndexByte(text[:at], '\n') + 1
}

func nextLine(text string, at int) int {
	return min(upTo(text, at, "\n")+1, len(text))
}

// restOfLine returns the text from at to the start of the next line.
func restOfLine(text string, at int) string { return text[at:nextLine(text, at)] }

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

func isBlank(line string) bool { return line != "" && strings.TrimSpace(line) == "" }

// lineAbove returns the line above the one that holds at, or "" for the first.
func lineAbove(text string, at int) string {
	end := lineStart(text, at)
	if end == 0 {
		return ""
	}
	return text[lineStart(text, end-1):end]
}

// pastBlankLines returns the start of the first line from at on that is not blank.
func pastBlankLines(text string, at int) int {
	for isBlank(restOfLine(text, at)) {
		at = nextLine(text, at)
	}
	return at
}

// startOfBlockEntry returns the start of an entry's first line. Comments right above it, at its
// indentation, belong to it, unless they open the file.
func startOfBlockEntry(text string, at int) int {
	comment := indentAt(text, at) + "#"
	start := lineStart(text, at)
	for strings.HasPrefix(lineAbove(text, start), comment) {
		start -= len(lineAbove(text, start))
	}
	if start == 0 {
		return lineStart(text, at)
	}
	return start
}

// endOfBlockEntry returns the start of the first line that is not part of an entry ending
// at end. Comments indented beyond the entry belong to it.
func endOfBlockEntry(text string, end, indent int) int {
	for {
		end = nextLine(text, end)
		line := restOfLine(text, end)
		content := strings.TrimLeft(line, " ")
		if !strings.HasPrefix(content, "#") || len(line)-len(content) <= indent {
			return end
		}
	}
}
