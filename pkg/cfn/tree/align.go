package tree

// alignment says what becomes of each entry that is written in a collection.
type alignment []fate

type fate struct {
	becomes *Node   // nil if the entry is removed
	before  []Field // new entries that precede it
	after   []Field // new entries that follow it
}

// align returns nil if no entry of old survives to carry the new ones.
func align(old, changed *Node, path string) (alignment, error) {
	if old.kind == List {
		return alignItems(old.items, changed.items), nil
	}
	for _, merged := range old.fields[len(old.entries):] {
		if changed.Get(merged.Key) == nil {
			return nil, old.Errorf("%s gets %s through a merge key (<<), so it cannot be removed; write it out in each place", path, merged.Key)
		}
	}
	return alignFields(old, changed), nil
}

func alignFields(old, changed *Node) alignment {
	position := make(map[string]int, len(old.fields))
	for i, f := range old.fields {
		position[f.Key] = i
	}
	plan := make(alignment, len(old.entries))
	var last *fate // of the latest entry that survives
	var leading []Field
	for _, f := range changed.fields {
		i, existed := position[f.Key]
		if existed && i < len(plan) {
			plan[i].becomes = f.Value
			if last == nil {
				plan[i].before = leading
			}
			last = &plan[i]
			continue
		}
		if existed && Equal(old.fields[i].Value, f.Value) {
			continue // the merge key still brings it in
		}
		if last == nil {
			leading = append(leading, f)
		} else {
			last.after = append(last.after, f)
		}
	}
	if last == nil {
		return nil
	}
	return plan
}

// alignItems keeps the common tail, and pairs the other items by position.
func alignItems(old, changed []*Node) alignment {
	if len(changed) == 0 {
		return nil
	}
	plan := make(alignment, len(old))
	for len(old) > 0 && len(changed) > 0 && Equal(old[len(old)-1], changed[len(changed)-1]) {
		plan[len(old)-1].becomes = changed[len(changed)-1]
		old = old[:len(old)-1]
		changed = changed[:len(changed)-1]
	}
	if len(old) == 0 {
		return nil
	}
	last := &plan[len(old)-1]
	for i, item := range changed {
		if i < len(old) {
			plan[i].becomes = item
		} else {
			last.after = append(last.after, Field{Value: item})
		}
	}
	return plan
}
