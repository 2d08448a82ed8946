package flow

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

func (t *translator) allocate(site, name string, of types.Type) *object {
	t.allocations++
	return &object{site: site, name: name, of: of, age: t.allocations}
}

func (t *translator) followed(v value) reference {
	r, ok := v.(reference)
	if !ok {
		t.refuse("the use of a pointer, slice, function or interface that comes from outside")
	}
	return r
}

// nonNil adds the panic of a nil reference, and returns the other alternatives.
func (t *translator) nonNil(s *state, v value) (r reference) {
	for _, a := range t.followed(v) {
		if !a.isNil() {
			r = append(r, a)
		} else if !t.require(s, smt.Not(a.when)) {
			return nil
		}
	}
	if len(r) == 1 {
		return only(r[0])
	}
	return r
}

// narrow changes each alternative of a pointer. It returns nil if that is always nil.
func (t *translator) narrow(s *state, v value, change func(*alternative)) value {
	r := t.nonNil(s, v)
	for i := range r {
		change(&r[i])
	}
	if r == nil {
		return nil
	}
	return r
}

func (t *translator) load(s *state, pointer value, of types.Type) (v value) {
	for i, a := range t.nonNil(s, pointer) {
		content, ok := s.memory[a.object]
		if !ok {
			content = t.constants[a.object]
		}
		part := t.interfere(s, a, t.read(content, a.path, a.parts, of), of)
		if i == 0 {
			v = part
		} else {
			v = choose(a.when, part, v)
		}
	}
	return v
}

// read returns the part of a value at a path, whose indexes are within bounds.
func (t *translator) read(v value, path []int, indexes record, of types.Type) value {
	r, followed := v.(record)
	switch {
	case len(path) == 0:
		return v
	case !followed:
		return t.unknown(of, "an element of an array this large")
	case path[0] != computed:
		return t.read(r[path[0]], path[1:], indexes, of)
	}
	i, part := indexes[0].(*smt.Term), value(nil)
	for k := range slices.Backward(r) {
		if here := smt.Eq(i, index(int64(k))); here != smt.False && part == nil {
			part = t.read(r[k], path[1:], indexes[1:], of)
			// The last element is read only at its own index, as the others are.
			if term, ok := part.(*smt.Term); ok && term.Op == smt.OpIte && term.Args[0] == here {
				part = term.Args[1]
			}
		} else if here != smt.False {
			part = choose(here, t.read(r[k], path[1:], indexes[1:], of), part)
		}
	}
	if part == nil { // no run gets here
		return t.zero(of)
	}
	return part
}

func (t *translator) store(s *state, pointer, v value, of types.Type) bool {
	r := t.nonNil(s, pointer)
	for _, a := range r {
		t.checkOrder(s, a)
		s.memory[a.object] = write(s.memory[a.object], a.path, a.parts, a.when, v)
		if a.object.variable != nil || s.published[a.object] {
			t.publish(s, v, of)
		}
	}
	return r != nil
}

// write returns a value in which the part at a path is replaced, if a condition holds.
func write(old value, path []int, indexes record, condition *smt.Term, v value) value {
	r, followed := old.(record)
	switch {
	case len(path) == 0:
		return choose(condition, v, old)
	case !followed || condition == smt.False:
		return old
	}
	r = slices.Clone(r)
	if path[0] != computed {
		r[path[0]] = write(r[path[0]], path[1:], indexes, condition, v)
		return r
	}
	for k := range r {
		r[k] = write(r[k], path[1:], indexes[1:], smt.And(condition, smt.Eq(indexes[0].(*smt.Term), index(int64(k)))), v)
	}
	return r
}

// checkOrder refuses a change to what a statement may or may not have read yet.
func (t *translator) checkOrder(s *state, changed alternative) {
	for _, f := range s.stack {
		for _, address := range f.unordered[f.instruction()] {
			read, _ := t.get(f, address).(reference)
			if slices.ContainsFunc(read, func(a alternative) bool { return a.overlaps(changed) != smt.False }) {
				t.at = f.instruction()
				t.refuse("a statement that reads %s and calls a function that changes it, in an order that Go leaves open,", changed.object.name)
			}
		}
	}
}

// overlaps says when two pointers lead to one place, or one leads into the other's.
func (a alternative) overlaps(b alternative) *smt.Term {
	n := min(len(a.path), len(b.path))
	if a.object != b.object || !slices.Equal(a.path[:n], b.path[:n]) {
		return smt.False
	}
	same := smt.True
	for i := range min(len(a.parts), len(b.parts)) {
		same = smt.And(same, smt.Eq(a.parts[i].(*smt.Term), b.parts[i].(*smt.Term)))
	}
	return same
}

// asSlice returns a slice as it is, and a pointer to an array as a slice of all of it.
func (t *translator) asSlice(s *state, v value, of types.Type) reference {
	pointer, ok := of.Underlying().(*types.Pointer)
	if !ok {
		return t.followed(v)
	}
	n := index(pointer.Elem().Underlying().(*types.Array).Len())
	r, _ := t.narrow(s, v, func(a *alternative) { a.parts = append(slices.Clip(a.parts), index(0), n, n) }).(reference)
	return r
}

// window returns the indexes that lead to a slice's array, and the slice's part of that.
func (a alternative) window() (indexes record, offset, length, capacity *smt.Term) {
	if a.isNil() {
		return nil, index(0), index(0), index(0)
	}
	n := len(a.parts) - 3
	return a.parts[:n:n], a.parts[n].(*smt.Term), a.parts[n+1].(*smt.Term), a.parts[n+2].(*smt.Term)
}

func (r reference) size() (length, capacity *smt.Term) {
	length, capacity = index(0), index(0)
	for _, a := range r {
		_, _, l, c := a.window()
		length, capacity = smt.Ite(a.when, l, length), smt.Ite(a.when, c, capacity)
	}
	return length, capacity
}

func (t *translator) element(s *state, slice reference, i *smt.Term) value {
	if length, _ := slice.size(); slice == nil || !t.require(s, smt.Less(i, length, false)) {
		return nil
	}
	return t.narrow(s, slice, func(a *alternative) {
		indexes, offset, _, _ := a.window()
		a.path = append(slices.Clip(a.path), computed)
		a.parts = append(indexes, smt.Add(offset, i))
	})
}

// slice returns r[low:high:most]. A bound that is left out is nil.
func (t *translator) slice(s *state, r reference, low, high, most *smt.Term) value {
	length, capacity := r.size()
	low = cmp.Or(low, index(0))
	high = cmp.Or(high, length)
	most = cmp.Or(most, capacity)
	if r == nil || !t.require(s, smt.Not(smt.Or(smt.Less(capacity, most, false), smt.Less(most, high, false), smt.Less(high, low, false)))) {
		return nil
	}
	r = slices.Clone(r)
	for i, a := range r {
		indexes, offset, _, _ := a.window()
		if !a.isNil() {
			r[i].parts = append(indexes, smt.Add(offset, low), smt.Sub(high, low), smt.Sub(most, low))
		}
	}
	return r
}
