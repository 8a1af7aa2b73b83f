package tree

import (
	"regexp"
	"strings"
)

var (
	blankLine = regexp.MustCompile(`\n\s*\n`)
	comment   = regexp.MustCompile(`\s(#[^\r\n]*)`)
)

// slot is one written entry of a list or a map.
type slot struct {
	*Node          // the list or the map
	children       []Field
	index          int
	followsOne     bool // an earlier entry stays
	followsOpenEnd bool // the nearest such entry is open-ended
}

func (at slot) entry() entry { return at.entries[at.index] }
func (at slot) value() *Node { return at.children[at.index].Value }

// margin returns the line break and indentation of an entry, or "" if it shares its line
// with others between brackets.
func (s *splicer) margin(at slot) string {
	start := at.entry().start
	switch {
	case !at.flow:
		return s.newline + strings.Repeat(" ", column(s.text, start))
	case opensLine(s.text, start):
		return s.newline + indentAt(s.text, start)
	}
	return ""
}

func (s *splicer) replace(at slot, changed *Node) {
	old := at.value()
	afterColon := at.entry().keyEnd
	if colon := skipBlank(s.text, afterColon); at.kind == Map && byteAt(s.text, colon) == ':' {
		afterColon = colon + 1
	}
	end := max(afterColon, old.end)
	var out strings.Builder

	if at.flow {
		start := old.start
		if old.start == old.end && at.kind == Map { // a key with no value
			start = at.entry().keyEnd
			out.WriteString(s.colon)
		}
		s.writeFlow(&out, changed, s.margin(at))
		s.put(start, end, out.String())
		return
	}

	s.insert(lineStart(s.text, at.entry().start), s.commentsInside(at))
	s.writeBlockValue(&out, at.kind, changed, s.margin(at))
	isBesideKey := old.start > afterColon && !strings.Contains(s.text[afterColon:old.start], "\n")
	if isBesideKey && s.fitsOneLine(changed) {
		s.put(old.start, old.end, strings.TrimPrefix(out.String(), " ")) // keeps the author's spacing
		return
	}
	// A comment after the old value moves up beside the key, or it would seem to be about the last entry.
	written := out.String()
	rest := s.text[end:upTo(s.text, end, "\r\n")]
	if firstLine, others, isBlock := strings.Cut(written, s.newline); isBlock && strings.Contains(rest, "#") {
		written = firstLine + rest + s.newline + others
		end += len(rest)
	}
	s.put(afterColon, end, written)
}

// commentsInside returns the comments inside a value that goes, as lines to put above its
// key. They are in the gaps between its scalars.
func (s *splicer) commentsInside(at slot) string {
	if !opensLine(s.text, at.entry().start) {
		return ""
	}
	var gaps []string
	from := at.entry().keyEnd
	end := at.value().end
	at.value().Contains(func(inner *Node) bool {
		if inner.kind == Scalar && from <= inner.start && inner.end <= end {
			gaps = append(gaps, s.text[from:inner.start])
			from = inner.end
		}
		return false
	})
	gaps = append(gaps, s.text[min(from, end):end])

	var lines strings.Builder
	for _, gap := range gaps {
		for _, match := range comment.FindAllStringSubmatch(gap, -1) {
			lines.WriteString(indentAt(s.text, at.entry().start) + match[1] + s.newline)
		}
	}
	return lines.String()
}

func (s *splicer) insertBefore(at slot, added []Field) {
	for _, child := range added {
		if at.flow {
			s.insert(at.entry().start, s.flowEntry(at, child)+s.separator(at))
		} else {
			s.insert(startOfBlockEntry(s.text, at.entry().start), s.blockEntry(at, child)+s.spacing(at, child))
		}
	}
}

func (s *splicer) insertAfter(at slot, added []Field) {
	for _, child := range added {
		if at.flow {
			s.insert(at.value().end, s.separator(at)+s.flowEntry(at, child))
		} else {
			end := endOfBlockEntry(s.text, at.value().end, column(s.text, at.entry().start))
			s.insert(end, s.spacing(at, child)+s.blockEntry(at, child))
		}
	}
}

func (s *splicer) flowEntry(at slot, child Field) string {
	var out strings.Builder
	s.writeFlowEntry(&out, at.kind, child, s.margin(at))
	return out.String()
}

// separator is what stands between an entry in brackets and its neighbour.
func (s *splicer) separator(at slot) string {
	margin := s.margin(at)
	if margin == "" {
		return s.comma
	}
	return "," + margin
}

// blockEntry returns the whole lines of a new entry.
func (s *splicer) blockEntry(at slot, child Field) string {
	margin := s.margin(at)
	var out strings.Builder
	out.WriteString(strings.TrimPrefix(margin, s.newline))
	s.writeBlockEntry(&out, at.kind, child, margin)
	out.WriteString(s.newline)
	return out.String()
}

// spacing is a blank line for a new entry of several lines, if one parts its neighbours.
func (s *splicer) spacing(at slot, child Field) string {
	next := min(at.index+1, len(at.entries)-1)
	if next == 0 || s.fitsOneLine(child.Value) {
		return ""
	}
	end := at.entries[next].start
	gap := s.text[min(at.children[next-1].Value.end, end):end]
	if !blankLine.MatchString(gap) {
		return ""
	}
	return s.newline
}

// remove cuts an entry out, and keeps any comment in it or beside it.
func (s *splicer) remove(at slot) {
	if at.flow {
		s.removeFromFlow(at)
		return
	}
	start := lineStart(s.text, at.entry().start)
	comments := s.commentsInside(at)
	s.insert(start, comments)
	if hash := upTo(s.text, at.value().end, "#\n"); byteAt(s.text, hash) == '#' {
		s.cut(at.entry().start, hash)
		return
	}

	end := nextLine(s.text, at.value().end)
	hadSpacing := comments == "" && !s.fitsOneLine(at.value())
	switch {
	case at.followsOpenEnd:
		end = pastBlankLines(s.text, end) // they would join the block scalar above
	case hadSpacing && isBlank(lineAbove(s.text, start)):
		start -= len(lineAbove(s.text, start))
	case hadSpacing && at.index == 0:
		end = pastBlankLines(s.text, end)
	}
	s.cut(start, end)
}

// removeFromFlow cuts an entry with the comma before it or, for a leading entry, after it.
func (s *splicer) removeFromFlow(at slot) {
	s.cut(at.entry().start, at.value().end)
	if at.followsOne {
		s.cutComma(at.children[at.index-1].Value.end, at.entry().start)
	} else {
		s.cutComma(at.value().end, at.entries[at.index+1].start)
	}
}

// cutComma cuts the gap between two entries, or only its comma if it holds a comment.
func (s *splicer) cutComma(start, end int) {
	if strings.Contains(s.text[min(start, end):end], "#") {
		start = skipBlank(s.text, start)
		end = start + len(",")
	}
	s.cut(start, end)
}
