package tree

import (
	"regexp"
	"strconv"
	"strings"
)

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

// shortTag returns the tag to write n with, and what follows it, or "" and nil.
func (s style) shortTag(n *Node) (tag string, argument *Node) {
	name, argument := n.Call()
	if name == "" || s.isJSON || argument.Kind() == Null {
		return "", nil
	}
	inner, _ := argument.Call()
	// YAML allows one tag on a node, so a call directly inside a call rules it out.
	mayGainTag := s.shortTags && n.isBuilt() && inner == ""
	if !n.tagged && !mayGainTag {
		return "", nil
	}
	isDottable := len(argument.items) == 2 && argument.Item(0).Kind() == Scalar && argument.Item(1).Kind() == Scalar
	if name == "Fn::GetAtt" && isDottable {
		argument = String(strings.Join(argument.Texts(), "."))
	}
	return "!" + strings.TrimPrefix(name, "Fn::"), argument
}

func (n *Node) isBuilt() bool { return n.line == 0 }

// survivesInFlow reports whether a spelling reads the same between brackets.
func (s style) survivesInFlow(raw string) bool {
	if raw[0] == '!' {
		_, raw, _ = strings.Cut(raw, " ")
	}
	isEnclosed := strings.IndexAny(raw, `"'[{`) == 0
	return s.isJSON || isEnclosed || !strings.ContainsAny(raw, ",[]{}?")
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
	brackets := "[]"
	if n.kind == Map {
		brackets = "{}"
	}
	inner := ""
	comma := s.comma
	if margin != "" {
		inner = margin + s.indent
		comma = ","
	}
	children := n.children()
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
		return n.isBuilt() || s.fitsOneLine(argument)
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
		followsDash := i == 0 && parent == List && tag == ""
		if followsDash {
			out.WriteString(" ")
		} else {
			out.WriteString(margin)
		}
		s.writeBlockEntry(out, n.kind, child, margin)
	}
}
