package tree

import (
	"regexp"
	"strconv"
	"strings"
)

// style is how a document is written, so that what is added can match.
type style struct {
	isJSON    bool
	respell   bool   // ignore how nodes were spelled: they may come from another format
	shortTags bool   // !Ref X rather than Ref: X
	newline   string // "\n" or "\r\n"
	indent    string // one level
	dash      string // the indentation of a list under its key
	colon     string // between key and value inside braces
	comma     string // between entries on one line
}

func (d *Document) style() style {
	s := style{isJSON: d.isJSON, newline: "\n", indent: "  ", colon: ": ", comma: ", "}
	if strings.HasPrefix(d.text[upTo(d.text, 0, "\r\n"):], "\r\n") {
		s.newline = "\r\n"
	}
	isCall := func(n *Node) bool { name, _ := n.Call(); return name != "" }
	s.shortTags = !d.isJSON && (d.Root.Contains(func(n *Node) bool { return n.tagged }) || !d.Root.Contains(isCall))
	if d.isJSON && len(d.Root.entries) > 0 {
		first := d.Root.entries[0]
		s.colon = d.text[first.keyEnd:d.Root.fields[0].Value.start]
		s.indent = strings.TrimPrefix(indentAt(d.text, first.start), indentAt(d.text, d.Root.start))
		if s.colon == ":" {
			s.comma = ","
		} else if strings.Contains(s.colon, "\n") {
			s.colon = ": "
		}
		return s
	}
	if step, found := d.firstStep(Map); found && step != "" {
		s.indent = step
	}
	s.dash = s.indent
	if step, found := d.firstStep(List); found {
		s.dash = step
	}
	return s
}

// firstStep returns how far the first block collection of a kind is indented under its key.
func (d *Document) firstStep(kind Kind) (step string, found bool) {
	found = d.Root.Contains(func(n *Node) bool {
		for i, f := range n.fields[:min(len(n.fields), len(n.entries))] {
			if child := f.Value; child.kind == kind && !child.flow && len(child.entries) > 0 && child.frozen == "" && n.frozen == "" {
				step = strings.Repeat(" ", max(column(d.text, child.entries[0].start)-column(d.text, n.entries[i].start), 0))
				return true
			}
		}
		return false
	})
	return step, found
}

var (
	plainText   = regexp.MustCompile(`^[A-Za-z]([\w.:/-]*\w)?$`)
	yamlKeyword = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

// quote writes text so that it reads back as that text, never as a number or a boolean.
func (s style) quote(text string) string {
	switch {
	case s.isJSON:
		return quoteJSON(text)
	case plainText.MatchString(text) && !yamlKeyword.MatchString(text):
		return text
	}
	return strconv.Quote(text) // Go's escapes are all YAML's too
}

// shortTag returns the tag to write n with, and what follows it.
func (s style) shortTag(n *Node) (tag string, argument *Node) {
	name, argument := n.Call()
	inner, _ := argument.Call()
	wanted := n.tagged || s.shortTags && n.line == 0
	if name == "" || s.isJSON || !wanted || inner != "" && !n.tagged || argument.Kind() == Null {
		return "", nil // YAML allows one tag on a node
	}
	if parts := argument.items; name == "Fn::GetAtt" && len(parts) == 2 && parts[0].kind == Scalar && parts[1].kind == Scalar {
		argument = String(parts[0].text + "." + parts[1].text)
	}
	return "!" + strings.TrimPrefix(name, "Fn::"), argument
}

// survivesInFlow reports whether a spelling reads the same between brackets.
func (s style) survivesInFlow(raw string) bool {
	if raw[0] == '!' {
		_, raw, _ = strings.Cut(raw, " ")
	}
	return s.isJSON || strings.IndexAny(raw, `"'[{`) == 0 || !strings.ContainsAny(raw, ",[]{}?")
}

// writeFlow writes n in brackets and braces. margin is "" for one line, or else the line
// break and indentation that its closing bracket gets.
func (s style) writeFlow(out *strings.Builder, n *Node, margin string) {
	n = n.orNull()
	if !s.respell && n.raw != "" && s.survivesInFlow(n.raw) {
		out.WriteString(n.raw)
		return
	}
	if tag, argument := s.shortTag(n); tag != "" {
		out.WriteString(tag + " ")
		s.writeFlow(out, argument, margin)
		return
	}
	switch {
	case n.kind == Null:
		out.WriteString("null")
	case n.bare && jsonLiteral.MatchString(n.text):
		out.WriteString(n.text)
	case n.kind == Scalar || n.kind == Unknown:
		out.WriteString(s.quote(n.text))
	default:
		s.writeBracketed(out, n, margin)
	}
}

func (s style) writeBracketed(out *strings.Builder, n *Node, margin string) {
	brackets, children := "[]", n.children()
	if n.kind == Map {
		brackets = "{}"
	}
	inner, comma := "", s.comma
	if margin != "" {
		inner, comma = margin+s.indent, ","
	}
	out.WriteByte(brackets[0])
	for i, child := range children {
		if i > 0 {
			out.WriteString(comma)
		}
		out.WriteString(inner)
		s.writeFlowEntry(out, n.kind, child, inner)
	}
	if len(children) > 0 {
		out.WriteString(margin)
	}
	out.WriteByte(brackets[1])
}

func (s style) writeFlowEntry(out *strings.Builder, parent Kind, child Field, margin string) {
	if parent == Map {
		out.WriteString(s.quote(child.Key))
		out.WriteString(s.colon)
	}
	s.writeFlow(out, child.Value, margin)
}

// children returns a Map's fields, or a List's items as fields without keys.
func (n *Node) children() []Field {
	if n.kind != List {
		return n.fields
	}
	children := make([]Field, len(n.items))
	for i, item := range n.items {
		children[i].Value = item
	}
	return children
}

// fitsOneLine reports whether block style writes n beside its key.
func (s style) fitsOneLine(n *Node) bool {
	if _, argument := s.shortTag(n); argument != nil {
		return n.line == 0 || s.fitsOneLine(argument)
	}
	return n.raw != "" || n.flow || len(n.items)+len(n.fields) == 0
}

// writeBlockEntry writes "key: value" or "- value". margin is the entry's line break and indentation.
func (s style) writeBlockEntry(out *strings.Builder, parent Kind, child Field, margin string) {
	if parent == Map {
		out.WriteString(s.quote(child.Key) + ":")
	} else {
		out.WriteString("-")
	}
	s.writeBlockValue(out, parent, child.Value, margin)
}

// writeBlockValue writes what follows a colon or a dash.
func (s style) writeBlockValue(out *strings.Builder, parent Kind, n *Node, margin string) {
	if n.raw != "" {
		out.WriteString(" " + n.raw)
		return
	}
	if s.fitsOneLine(n) {
		out.WriteString(" ")
		s.writeFlow(out, n, "")
		return
	}
	tag, argument := s.shortTag(n)
	if tag != "" {
		out.WriteString(" " + tag)
		n = argument
	}
	switch {
	case parent == List:
		margin += "  "
	case n.kind == List:
		margin += s.dash
	default:
		margin += s.indent
	}
	for i, child := range n.children() {
		if i == 0 && parent == List && tag == "" {
			out.WriteString(" ")
		} else {
			out.WriteString(margin)
		}
		s.writeBlockEntry(out, n.kind, child, margin)
	}
}
