package heap

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// This file deals with foreign values, such as a sync.Map or a context. Their memory is never
// read, so it asks their methods what they hold.

// behindForeign returns roots for the memory that the constants' foreign values lead
// to. It skips the values that have been seen, and adds the others to them.
func (c *Constants) behindForeign(seen map[unsafe.Pointer]bool) (roots []Root) {
	for _, a := range c.byID {
		if a.kind != regionArea || a.elem.flat {
			continue
		}
		a.elem.leaves(0, a.count, func(o *op, offset uintptr) bool {
			if p := unsafe.Add(a.ptr, offset); o.kind == opForeign && !seen[p] {
				seen[p] = true
				for _, root := range contents(reflect.NewAt(o.typ, p)) {
					roots = append(roots, Root{c.pathOf(uintptr(p), 1) + root.Name, root.Pointer})
				}
			}
			return true
		})
	}
	return roots
}

// contents returns what a foreign value can hand out, named from that value.
func contents(foreign reflect.Value) (roots []Root) {
	add := func(name string, v reflect.Value) {
		if v.IsValid() && !planOf(v.Type()).flat {
			roots = append(roots, Root{name, copyOf(v).Addr().Interface()})
		}
	}
	switch f := foreign.Interface().(type) {
	case *sync.Map:
		for key, value := range f.Range {
			text := keyText(reflect.ValueOf(&key).Elem())
			add("[key "+text+"]", reflect.ValueOf(key))
			add("["+text+"]", reflect.ValueOf(value))
		}
		slices.SortFunc(roots, func(a, b Root) int { return strings.Compare(a.Name, b.Name) })
	case *sync.Cond:
		add(".L", reflect.ValueOf(f.L))
	case *reflect.Value:
		if f.CanAddr() {
			add("", open(*f).Addr())
		} else if f.IsValid() && f.CanInterface() {
			add("", *f)
		}
	case context.Context:
		add("", foreign.Elem().FieldByName("Context")) // its parent
		add(".cause", reflect.ValueOf(context.Cause(f)))
	}
	return roots
}

// readerOf returns the way to watch a channel or foreign value, or nil. Each call of it
// takes a copy, and returns the comparison with that.
func readerOf(variable reflect.Value) func() func() (same bool) {
	if variable.Kind() == reflect.Chan {
		return reader(variable.Len)
	}
	switch f := variable.Addr().Interface().(type) {
	case *sync.Map:
		return func() func() bool { return compareSyncMap(f) }
	case *reflect.Value:
		return reader(func() reflect.Value { return *f })
	case context.Context:
		return reader(f.Err)
	}
	return nil
}

func reader[T comparable](get func() T) func() func() bool {
	return func() func() bool {
		old := get()
		return func() bool { return get() == old }
	}
}

func compareSyncMap(m *sync.Map) func() bool {
	entries := map[any]iface{}
	for key, value := range m.Range {
		entries[key] = unpack(value)
	}
	return func() bool {
		count := 0
		for key, value := range m.Range {
			if old, ok := entries[key]; !ok || old != unpack(value) {
				return false
			}
			count++
		}
		return count == len(entries)
	}
}
