package tree

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// The YAML parser says where a node starts, by line and column. This file turns that into
// a byte offset and finds where the node ends.

const yamlLineBreaks = "\n\r\u0085\u2028\u2029"

func isLineBreak(r rune) bool {
	return (r < ' ' || r > '~') && strings.ContainsRune(yamlLineBreaks, r)
}

// cursor converts positions to offsets. It only moves forward, as nodes do.
type cursor struct {
	text             string
	line, column, at int
}

func (c *cursor) seek(line, column int) int {
	for c.at < len(c.text) && (c.line < line || c.line == line && c.column < column) {
		if b := c.text[c.at]; ' ' <= b && b <= '~' { // nearly every byte
			c.at, c.column = c.at+1, c.column+1
			continue
		}
		r, size := utf8.DecodeRuneInString(c.text[c.at:])
		if strings.HasPrefix(c.text[c.at:], "\r\n") {
			size++
		}
		if c.at, c.column = c.at+size, c.column+1; isLineBreak(r) {
			c.line, c.column = c.line+1, 1
		}
	}
	return c.at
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

// skipBlank moves past white space, comments and any of the bytes in also.
func skipBlank(text string, at int, also string) int {
	for at < len(text) {
		switch c := text[at]; {
		case c == '#':
			at = upTo(text, at, yamlLineBreaks)
		case c == ' ', c == '\t', c == '\r', c == '\n', strings.IndexByte(also, c) >= 0:
			at++
		default:
			return at
		}
	}
	return len(text)
}

// endOfProperties returns where the node's tag and anchor end.
func endOfProperties(text string, at int, y *yaml.Node) int {
	for _, present := range []bool{y.Anchor != "", y.Style&yaml.TaggedStyle != 0} {
		if present {
			at = upTo(text, skipBlank(text, at, ""), " \t\r\n,]}")
		}
	}
	return at
}

func endOfScalar(text string, at int, y *yaml.Node) int {
	content := skipBlank(text, at, "")
	switch {
	case y.Style&yaml.DoubleQuotedStyle != 0:
		return endOfDoubleQuoted(text, content)
	case y.Style&yaml.SingleQuotedStyle != 0:
		for at = content; byteAt(text, at) == '\''; { // '' reads as two strings that touch
			at = upTo(text, at+1, "'") + 1
		}
		return min(at, len(text))
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		at = upTo(text, content, yamlLineBreaks)
	case y.Value != "" && strings.HasPrefix(text[content:], y.Value):
		return content + len(y.Value)
	case y.Value != "":
		at = content
	}
	// Folding changes only white space, so the value's other characters are all in the text.
	for _, r := range y.Value {
		if !unicode.IsSpace(r) {
			at += max(strings.IndexRune(text[at:], r), 0)
			at = min(at+utf8.RuneLen(r), len(text))
		}
	}
	return at
}

func endOfDoubleQuoted(text string, at int) int {
	for at++; at < len(text) && text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return min(at+1, len(text))
}
