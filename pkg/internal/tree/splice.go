package tree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Splice returns the document's text, changed as little as it takes to read as root.
// It parses the result again, and fails rather than return anything else.
func (d *Document) Splice(root *Node) ([]byte, error) {
	if Equal(d.Root, root) {
		return []byte(d.mark + d.text), nil
	}
	s := splicer{text: d.text, style: d.style()}
	// Edits work on whole lines, so lend the last line an end.
	unended := !strings.HasSuffix(s.text, "\n")
	if unended {
		s.text += s.newline
	}
	done, err := s.editInside(d.Root, root, "")
	if err != nil {
		return nil, err
	}
	text := s.apply()
	if unended {
		text = strings.TrimSuffix(text, s.newline)
	}
	result := []byte(d.mark + text)
	if len(result) > MaxBytes {
		return nil, &Error{Cause: fmt.Sprintf("the result would be larger than the limit of %d MB", MaxBytes>>20)}
	}
	if again, err := Parse(result); !done || err != nil || !Equal(again.Root, root) {
		return nil, &Error{Cause: "the file's layout cannot be edited safely; reformat it as plain block YAML or JSON"}
	}
	return result, nil
}

type splicer struct {
	style
	text  string
	edits []edit
}

// edit puts text in the place of the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

func (s *splicer) apply() string {
	// Stable, because at one offset an inner insertion must precede an outer one.
	slices.SortStableFunc(s.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	at := 0
	for _, e := range s.edits {
		out.WriteString(s.text[at:max(at, e.start)])
		out.WriteString(e.text)
		at = max(at, e.end)
	}
	out.WriteString(s.text[at:])
	return out.String()
}

// alignment says, for each entry written in the old collection, what becomes of it.
type alignment []struct {
	becomes *Node   // nil if it is removed
	then    []Field // the new entries that follow it
}

// editInside turns old into changed entry by entry. It reports false, with no edit made,
// where the value has to be written anew.
func (s *splicer) editInside(old, changed *Node, path string) (bool, error) {
	if old.kind != changed.kind || old.kind < List || old.tagged {
		return false, nil
	}
	if old.frozen != "" {
		return false, old.Errorf("%s %s", cmp.Or(path, "the template"), old.frozen)
	}
	plan, err := align(old, changed, path)
	if plan == nil || !old.flow && plan[0].becomes == nil && !opensLine(s.text, old.entries[0].start) {
		return false, err
	}
	children, keptOne := old.children(), false
	for i, fate := range plan {
		child, childPath := children[i].Value, strings.Trim(path+"."+children[i].Key, ".")
		if Equal(child, fate.becomes) {
			s.insertAfter(old, children, i, fate.then)
			keptOne = true
			continue
		}
		done, err := s.editInside(child, fate.becomes.orNull(), childPath)
		if err == nil && !done {
			err = refuseAnchors(child, childPath)
		}
		switch {
		case err != nil:
			return false, err
		case fate.becomes == nil:
			s.remove(old, children, i, keptOne)
			continue
		case !done:
			s.replace(old, i, child, fate.becomes)
		}
		s.insertAfter(old, children, i, fate.then)
		keptOne = true
	}
	return true, nil
}

// align returns nil if no entry of old survives to carry the new ones.
func align(old, changed *Node, path string) (alignment, error) {
	if old.kind == List {
		return alignItems(old.items, changed.items), nil
	}
	plan := make(alignment, len(old.entries))
	position := make(map[string]int, len(old.fields))
	for i, f := range old.fields {
		position[f.Key] = i
		if i >= len(plan) && changed.Get(f.Key) == nil {
			return nil, old.Errorf("%s gets %s through a merge key (<<), so it cannot be removed; write it out in each place", path, f.Key)
		}
	}
	last := -1
	var waiting []Field
	for _, f := range changed.fields {
		i, existed := position[f.Key]
		if existed && i < len(plan) {
			last, plan[i].becomes = i, f.Value
		} else if !existed || !Equal(old.fields[i].Value, f.Value) {
			waiting = append(waiting, f)
		}
		if last >= 0 {
			plan[last].then, waiting = append(plan[last].then, waiting...), nil
		}
	}
	if last < 0 {
		return nil, nil
	}
	return plan, nil
}

// alignItems keeps the common tail, and pairs the other items by position.
func alignItems(old, changed []*Node) alignment {
	plan := make(alignment, len(old))
	o, c := len(old), len(changed)
	for ; o > 0 && c > 0 && Equal(old[o-1], changed[c-1]); o, c = o-1, c-1 {
		plan[o-1].becomes = changed[c-1]
	}
	if len(changed) == 0 || o == 0 {
		return nil
	}
	for i, item := range changed[:c] {
		if i < o {
			plan[i].becomes = item
		} else {
			plan[o-1].then = append(plan[o-1].then, Field{Value: item})
		}
	}
	return plan
}

// refuseAnchors fails if dropping n's text would orphan an alias.
func refuseAnchors(n *Node, path string) (err error) {
	n.Contains(func(inner *Node) bool {
		if inner.anchor != "" && n.start <= inner.start && inner.end <= n.end {
			err = inner.Errorf("%s holds the anchor &%s, which is used elsewhere; write it out in each place", path, inner.anchor)
		}
		return err != nil
	})
	return err
}
