package tree

import (
	"regexp"
	"strings"
)

var blankLine = regexp.MustCompile(`\n\s*\n`)

// margin returns the line break and indentation of an entry, or "" if it shares its line
// with others between brackets.
func (s *splicer) margin(parent *Node, i int) string {
	start := parent.entries[i].start
	switch {
	case !parent.flow:
		return s.newline + strings.Repeat(" ", column(s.text, start))
	case opensLine(s.text, start):
		return s.newline + indentAt(s.text, start)
	}
	return ""
}

func (s *splicer) replace(parent *Node, i int, old, changed *Node) {
	var out strings.Builder
	keyEnd := parent.entries[i].keyEnd
	afterColon := keyEnd
	if colon := skipBlank(s.text, keyEnd, ""); parent.kind == Map && byteAt(s.text, colon) == ':' {
		afterColon = colon + 1
	}
	s.spareComments(parent, i, old)
	beside := old.start > afterColon && !strings.Contains(s.text[afterColon:old.start], "\n")
	switch {
	case parent.flow:
		start := old.start
		if old.start == old.end && parent.kind == Map { // a key with no value
			start = keyEnd
			out.WriteString(s.colon)
		}
		s.writeFlow(&out, changed, s.margin(parent, i))
		s.edits = append(s.edits, edit{start, max(afterColon, old.end), out.String()})
	case beside && s.fitsOneLine(changed):
		s.writeBlockValue(&out, parent.kind, changed, "")
		s.edits = append(s.edits, edit{old.start, old.end, out.String()[len(" "):]})
	default:
		s.writeBlockValue(&out, parent.kind, changed, s.margin(parent, i))
		s.edits = append(s.edits, edit{afterColon, max(afterColon, old.end), out.String()})
	}
}

var comment = regexp.MustCompile(`\s(#[^\r\n]*)`)

// spareComments moves the comments inside a value that goes to above its key, and reports
// whether there were any. They are in the gaps between its scalars.
func (s *splicer) spareComments(parent *Node, i int, value *Node) bool {
	start, from := parent.entries[i].start, parent.entries[i].keyEnd
	if parent.flow || !opensLine(s.text, start) {
		return false
	}
	var lines string
	scanTo := func(end int) {
		for _, match := range comment.FindAllStringSubmatch(s.text[min(from, end):end], -1) {
			lines += indentAt(s.text, start) + match[1] + s.newline
		}
	}
	value.Contains(func(inner *Node) bool {
		if inner.kind == Scalar && from <= inner.start && inner.end <= value.end {
			scanTo(inner.start)
			from = inner.end
		}
		return false
	})
	if scanTo(value.end); lines != "" {
		s.edits = append(s.edits, edit{lineStart(s.text, start), lineStart(s.text, start), lines})
	}
	return lines != ""
}

func (s *splicer) insertAfter(parent *Node, children []Field, i int, added []Field) {
	if len(added) == 0 {
		return
	}
	var out strings.Builder
	at, margin := children[i].Value.end, s.margin(parent, i)
	if parent.flow {
		for _, child := range added {
			if margin == "" {
				out.WriteString(s.comma)
			} else {
				out.WriteString("," + margin)
			}
			s.writeFlowEntry(&out, parent.kind, child, margin)
		}
		s.edits = append(s.edits, edit{at, at, out.String()})
		return
	}
	indent := strings.TrimPrefix(margin, s.newline)
	for _, child := range added {
		if !s.fitsOneLine(child.Value) && s.spaced(parent, children, i) {
			out.WriteString(s.newline)
		}
		out.WriteString(indent)
		s.writeBlockEntry(&out, parent.kind, child, margin)
		out.WriteString(s.newline)
	}
	at = endOfBlockEntry(s.text, at, len(indent))
	s.edits = append(s.edits, edit{at, at, out.String()})
}

// spaced reports whether a blank line parts entry i from its neighbour.
func (s *splicer) spaced(parent *Node, children []Field, i int) bool {
	next := min(i+1, len(parent.entries)-1)
	if next == 0 {
		return false
	}
	end := parent.entries[next].start
	return blankLine.MatchString(s.text[min(children[next-1].Value.end, end):end])
}

// remove cuts an entry out, and keeps any comment beside it. followsOne says whether an
// earlier entry stays.
func (s *splicer) remove(parent *Node, children []Field, i int, followsOne bool) {
	start, end := parent.entries[i].start, children[i].Value.end
	if parent.flow {
		s.removeFromFlow(parent, children, i, followsOne)
		return
	}
	spared := s.spareComments(parent, i, children[i].Value)
	if hash := upTo(s.text, end, "#\n"); byteAt(s.text, hash) == '#' {
		s.edits = append(s.edits, edit{start, hash, ""})
		return
	}
	from := lineStart(s.text, start)
	if blank, found := blankLineAbove(s.text, start); found && !spared && !s.fitsOneLine(children[i].Value) {
		from = blank
	}
	s.edits = append(s.edits, edit{from, nextLine(s.text, end), ""})
}

// removeFromFlow cuts an entry with the comma before it or, for a leading entry, after it.
func (s *splicer) removeFromFlow(parent *Node, children []Field, i int, followsOne bool) {
	start, end := parent.entries[i].start, children[i].Value.end
	var gapStart, gapEnd int
	if followsOne {
		gapStart, gapEnd = children[i-1].Value.end, start
	} else {
		gapStart, gapEnd = end, parent.entries[i+1].start
	}
	if strings.Contains(s.text[min(gapStart, gapEnd):gapEnd], "#") {
		gapStart = skipBlank(s.text, gapStart, "")
		gapEnd = gapStart + len(",")
	}
	s.edits = append(s.edits, edit{start, end, ""}, edit{gapStart, gapEnd, ""})
}
