package tree

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// The YAML parser says where a node starts, by line and column. This file turns that into
// a byte offset and finds where the node ends.

const (
	yamlLineBreaks = "\n\r\u0085\u2028\u2029"
	blockStyles    = yaml.LiteralStyle | yaml.FoldedStyle
)

func isPrintableASCII(r rune) bool { return ' ' <= r && r <= '~' }

func isLineBreak(r rune) bool {
	return !isPrintableASCII(r) && strings.ContainsRune(yamlLineBreaks, r)
}

// cursor converts positions to offsets. It only moves forward, as nodes do.
type cursor struct {
	text   string
	at     int
	line   int
	column int
}

func newCursor(text string) cursor { return cursor{text: text, line: 1, column: 1} }

func (c *cursor) seek(line, column int) int {
	for c.at < len(c.text) && c.isBefore(line, column) {
		c.column++
		if isPrintableASCII(rune(c.text[c.at])) { // nearly every byte
			c.at++
			continue
		}
		r, size := utf8.DecodeRuneInString(c.text[c.at:])
		if strings.HasPrefix(c.text[c.at:], "\r\n") {
			size++
		}
		c.at += size
		if isLineBreak(r) {
			c.line++
			c.column = 1
		}
	}
	return c.at
}

func (c *cursor) isBefore(line, column int) bool {
	if c.line == line {
		return c.column < column
	}
	return c.line < line
}

// byteAt returns 0 past the end.
func byteAt(text string, at int) byte {
	if at >= len(text) {
		return 0
	}
	return text[at]
}

// upTo returns the offset of the first of chars from at on, or the end of the text.
func upTo(text string, at int, chars string) int {
	at = min(at, len(text))
	if i := strings.IndexAny(text[at:], chars); i >= 0 {
		return at + i
	}
	return len(text)
}

// skipBlank moves past white space and comments.
func skipBlank(text string, at int) int {
	for at < len(text) {
		switch text[at] {
		case '#':
			at = upTo(text, at, yamlLineBreaks)
		case ' ', '\t', '\r', '\n':
			at++
		default:
			return at
		}
	}
	return len(text)
}

// endOfBrackets returns the end of the closing bracket, given the end of the last value.
func endOfBrackets(text string, at int) int {
	at = skipBlank(text, at)
	for byteAt(text, at) == ',' || byteAt(text, at) == ':' {
		at = skipBlank(text, at+1)
	}
	return min(at+1, len(text))
}

// endOfProperties returns where the node's tag and anchor end.
func endOfProperties(text string, at int, y *yaml.Node) int {
	if y.Anchor != "" {
		at = endOfWord(text, at)
	}
	if y.Style&yaml.TaggedStyle != 0 {
		at = endOfWord(text, at)
	}
	return at
}

func endOfWord(text string, at int) int { return upTo(text, skipBlank(text, at), " \t\r\n,]}") }

func endOfScalar(text string, at int, y *yaml.Node) int {
	content := skipBlank(text, at)
	switch {
	case y.Style&yaml.DoubleQuotedStyle != 0:
		return endOfDoubleQuoted(text, content)
	case y.Style&yaml.SingleQuotedStyle != 0:
		return endOfSingleQuoted(text, content)
	case y.Style&blockStyles != 0:
		return endOfFolded(text, upTo(text, content, yamlLineBreaks), y.Value)
	case y.Value == "":
		return at
	case strings.HasPrefix(text[content:], y.Value):
		return content + len(y.Value)
	}
	return endOfFolded(text, content, y.Value)
}

// endOfFolded finds a value's last visible character. Folding changes only white space, so
// all the others are in the text.
func endOfFolded(text string, at int, value string) int {
	for _, r := range value {
		if !unicode.IsSpace(r) {
			at += max(strings.IndexRune(text[at:], r), 0)
			at = min(at+utf8.RuneLen(r), len(text))
		}
	}
	return at
}

func endOfSingleQuoted(text string, at int) int {
	for byteAt(text, at) == '\'' { // '' reads as two strings that touch
		at = upTo(text, at+1, "'") + 1
	}
	return min(at, len(text))
}

func endOfDoubleQuoted(text string, at int) int {
	for at++; at < len(text) && text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return min(at+1, len(text))
}

// isOpenEnded reports whether a block scalar's value takes in what follows its last visible
// character: blank lines, or the lack of a line end where the file ends.
func isOpenEnded(text string, header, end int, value string) bool {
	indicators := text[header:upTo(text, header, " \t\r\n")]
	if strings.Contains(indicators, "+") {
		return true
	}
	tail := value[len(strings.TrimRightFunc(value, unicode.IsSpace)):]
	holdsBlankLines := strings.Contains(strings.TrimSuffix(tail, "\n"), "\n")
	lacksLineEnd := upTo(text, end, "\n") == len(text) && !strings.Contains(indicators, "-")
	return holdsBlankLines || lacksLineEnd
}
