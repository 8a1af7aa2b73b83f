package sandbox

import "slices"

// index is a map that keeps its keys in the order in which they came, so a page of it costs
// no more in a large account than in a small one.
type index[T any] struct {
	keys   []string
	values map[string]*T
}

// get returns nil for a key that the index lacks.
func (x *index[T]) get(key string) *T { return x.values[key] }

func (x *index[T]) set(key string, value *T) {
	if x.values == nil {
		x.values = map[string]*T{}
	}
	if x.values[key] == nil {
		x.keys = append(x.keys, key)
	}
	x.values[key] = value
}

func (x *index[T]) remove(key string) {
	if x.values[key] == nil {
		return
	}
	delete(x.values, key)
	i := slices.Index(x.keys, key)
	x.keys = slices.Delete(x.keys, i, i+1)
}
