package tree

import (
	"cmp"
	"slices"
	"strings"
)

// Splice returns the document's text, changed as little as it takes to read as root.
// It parses the result again, and fails rather than return anything else.
func (d *Document) Splice(root *Node) ([]byte, error) {
	if Equal(d.Root, root) {
		return []byte(d.mark + d.source), nil
	}
	s := splicer{style: d.style(), text: d.text, source: d.source}
	// Edits work on whole lines, so lend the last line an end.
	unended := !strings.HasSuffix(d.text, "\n")
	if unended {
		s.text += withLineFeeds(s.newline)
		s.source += s.newline
	}
	if _, err := s.editInside(d.Root, root, ""); err != nil {
		return nil, err
	}
	edited := d.mark + s.apply()
	if len(edited) > MaxBytes {
		return nil, &Error{Cause: "the result would be larger than " + sizeLimit}
	}

	candidates := []string{edited}
	if unended {
		// The loan is taken back, unless a block scalar now ends the file and needs it.
		candidates = []string{strings.TrimSuffix(edited, s.newline), edited}
	}
	var misread *Node
	for _, candidate := range candidates {
		again, err := Parse([]byte(candidate))
		if err != nil {
			continue
		}
		if Equal(again.Root, root) {
			return []byte(candidate), nil
		}
		misread = again.Root
	}
	return nil, &Error{s.troubleLine(d.Root, root, misread), "the layout here cannot be edited safely; rewrite this part as plain block YAML or JSON"}
}

type splicer struct {
	style
	text   string // what is searched
	source string // what is copied
	edits  []edit
}

// edit puts text in the place of the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

func (s *splicer) put(start, end int, text string) { s.edits = append(s.edits, edit{start, end, text}) }
func (s *splicer) insert(at int, text string)      { s.put(at, at, text) }
func (s *splicer) cut(start, end int)              { s.put(start, end, "") }

func (s *splicer) apply() string {
	// Stable, because at one offset an inner insertion must precede an outer one.
	slices.SortStableFunc(s.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	out.Grow(len(s.source))
	at := 0
	for _, e := range s.edits {
		out.WriteString(s.source[at:max(at, e.start)])
		out.WriteString(e.text)
		at = max(at, e.end)
	}
	out.WriteString(s.source[at:])
	return out.String()
}

// troubleLine returns the line at which the edits went wrong. misread is what the edited text
// reads as, or nil if it does not parse.
func (s *splicer) troubleLine(old, wanted, misread *Node) int {
	if misread == nil && len(s.edits) > 0 {
		return lineOf(s.text, s.edits[0].start)
	}
	for _, key := range keysOf(wanted, misread) {
		if old.Get(key) != nil && !Equal(wanted.Get(key), misread.Get(key)) {
			return s.troubleLine(old.Get(key), wanted.Get(key), misread.Get(key))
		}
	}
	for i, item := range old.Items() {
		if !Equal(wanted.Item(i), misread.Item(i)) {
			return s.troubleLine(item, wanted.Item(i), misread.Item(i))
		}
	}
	return old.Line()
}

func keysOf(a, b *Node) []string {
	var keys []string
	for _, f := range slices.Concat(a.Fields(), b.Fields()) {
		keys = append(keys, f.Key)
	}
	return keys
}

// editInside turns old into changed entry by entry. It reports false, with no edit made,
// where the value has to be written anew.
func (s *splicer) editInside(old, changed *Node, path string) (bool, error) {
	isCollection := old.kind == List || old.kind == Map
	if !isCollection || old.kind != changed.Kind() || old.tagged {
		return false, nil
	}
	if old.frozen != "" {
		return false, old.Errorf("%s %s", cmp.Or(path, "the template"), old.frozen)
	}
	plan, err := align(old, changed, path)
	if err != nil || plan == nil {
		return false, err
	}
	// The first entry of "- key: value" shares its line with the dash, and cannot simply be cut.
	if !old.flow && plan[0].becomes == nil && !opensLine(s.text, old.entries[0].start) {
		return false, nil
	}
	at := slot{Node: old, children: old.children()}
	for i, fate := range plan {
		at.index = i
		if err := s.editEntry(at, fate, path); err != nil {
			return false, err
		}
		if fate.becomes != nil {
			at.followsOne = true
			at.followsOpenEnd = endsOpen(at.value(), fate.becomes)
		}
	}
	return true, nil
}

func (s *splicer) editEntry(at slot, fate fate, parentPath string) error {
	path := strings.Trim(parentPath+"."+at.children[at.index].Key, ".")
	if fate.becomes == nil {
		if err := refuseAnchors(at.value(), path); err != nil {
			return err
		}
		s.remove(at)
		return nil
	}
	before, after := s.sides(at, fate)
	s.insertBefore(at, before)
	if err := s.editValue(at, fate.becomes, path); err != nil {
		return err
	}
	s.insertAfter(at, after)
	return nil
}

// sides moves new fields to the other side of an entry, where one side has no room for them.
func (s *splicer) sides(at slot, fate fate) (before, after []Field) {
	if at.flow || at.kind == List {
		return fate.before, fate.after
	}
	if !opensLine(s.text, at.entry().start) {
		return nil, slices.Concat(fate.before, fate.after)
	}
	if endsOpen(at.value(), fate.becomes) {
		return slices.Concat(fate.before, fate.after), nil
	}
	return fate.before, fate.after
}

// endsOpen reports whether a value's text will be open-ended once it is edited.
func endsOpen(old, changed *Node) bool {
	if old.kind != Map || old.tagged || old.flow || old.frozen != "" {
		return old.openEnded
	}
	for _, f := range slices.Backward(old.fields[:len(old.entries)]) {
		if kept := changed.Get(f.Key); kept != nil {
			return endsOpen(f.Value, kept)
		}
	}
	return false
}

func (s *splicer) editValue(at slot, changed *Node, path string) error {
	if Equal(at.value(), changed) {
		return nil
	}
	done, err := s.editInside(at.value(), changed, path)
	if err != nil || done {
		return err
	}
	if err := refuseAnchors(at.value(), path); err != nil {
		return err
	}
	s.replace(at, changed)
	return nil
}

// refuseAnchors fails if dropping n's text would orphan an alias.
func refuseAnchors(n *Node, path string) error {
	var anchored *Node
	found := n.Contains(func(inner *Node) bool {
		anchored = inner
		return inner.anchor != "" && n.start <= inner.start && inner.end <= n.end
	})
	if found {
		return anchored.Errorf("%s holds the anchor &%s, which is used elsewhere; write it out in each place", path, anchored.anchor)
	}
	return nil
}
