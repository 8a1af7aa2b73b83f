package tree

import "strings"

// style is how a document is written, so that what is added can match.
type style struct {
	isJSON    bool
	respell   bool   // ignore how nodes were spelled: they may come from another format
	shortTags bool   // !Ref X rather than Ref: X
	newline   string // that of the first line
	indent    string // one level
	dash      string // the indentation of a list under its key
	colon     string // between key and value inside braces
	comma     string // between entries on one line
}

func firstLineEnd(text string) string {
	at := strings.IndexAny(text, "\r\n")
	switch {
	case at < 0:
		return "\n"
	case strings.HasPrefix(text[at:], "\r\n"):
		return "\r\n"
	default:
		return text[at : at+1]
	}
}

func (d *Document) style() style {
	s := style{
		isJSON:  d.isJSON,
		newline: firstLineEnd(d.source),
		indent:  "  ",
		colon:   ": ",
		comma:   ", ",
	}
	if d.isJSON {
		return d.jsonStyle(s)
	}
	return d.yamlStyle(s)
}

// jsonStyle takes after the first field.
func (d *Document) jsonStyle(s style) style {
	if len(d.Root.entries) == 0 {
		return s
	}
	first := d.Root.entries[0]
	s.indent = strings.TrimPrefix(indentAt(d.text, first.start), indentAt(d.text, d.Root.start))
	colon := d.text[first.keyEnd:d.Root.fields[0].Value.start]
	if strings.TrimSpace(colon) == ":" && !strings.Contains(colon, "\n") {
		s.colon = colon
	}
	if colon == ":" {
		s.comma = ","
	}
	return s
}

func (d *Document) yamlStyle(s style) style {
	isTagged := func(n *Node) bool { return n.tagged }
	isCall := func(n *Node) bool {
		name, _ := n.Call()
		return name != ""
	}
	s.shortTags = d.Root.Contains(isTagged) || !d.Root.Contains(isCall)
	if step, _ := d.firstStep(Map); step != "" {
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
		if n.kind != Map || n.frozen != "" {
			return false
		}
		for i, key := range n.entries {
			child := n.fields[i].Value
			if child.kind == kind && !child.flow && len(child.entries) > 0 && child.frozen == "" {
				width := column(d.text, child.entries[0].start) - column(d.text, key.start)
				step = strings.Repeat(" ", max(width, 0))
				return true
			}
		}
		return false
	})
	return step, found
}
