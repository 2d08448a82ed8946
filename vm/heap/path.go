package heap

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// whole is a size that no part of a node can hold, so it stands for the node itself.
const whole = ^uintptr(0) >> 1

// maxSteps bounds the references that a path spells out.
const maxSteps = 16

// path names a range of a node, by the way that the walk first came there.
func (w *walker) path(node int, offset, size uintptr, root func(node int, offset, size uintptr) string) string {
	var steps []string
	for ; w.nodes[node].parent >= 0; node, offset, size = int(w.nodes[node].parent), w.nodes[node].offset, 1 {
		if len(steps) < maxSteps {
			steps = append(steps, w.within(node, offset, size)+w.wrapped[location{node, offset}])
		} else if len(steps) == maxSteps {
			steps = append(steps, "…")
		}
	}
	steps = append(steps, root(node, offset, size)+w.wrapped[location{node, offset}])
	slices.Reverse(steps)
	return strings.Join(steps, "")
}

// nameWrapper notes the way to the pointer in a struct that is nothing but that
// pointer, which an interface holds in its own word.
func (w *walker) nameWrapper(t reflect.Type, word unsafe.Pointer) {
	if way := selectors(t, 0, 1); way != "" {
		if w.wrapped == nil {
			w.wrapped = map[location]string{}
		}
		w.wrapped[w.locate(word)] = way
	}
}

// within returns the selectors and indexes that lead from a node to a range of it.
func (w *walker) within(node int, offset, size uintptr) string {
	n := &w.nodes[node]
	switch {
	case size == whole || n.kind == identity:
		return ""
	case n.kind == mapEntries:
		p := n.plan.table
		key := keyText(p.key.at(p.entry.index(w.kept[node], int(offset/p.entry.size))))
		offset %= p.entry.size
		if offset < p.valueOffset {
			return "[key " + key + "]"
		}
		return "[" + key + "]" + selectors(p.value.typ, offset-p.valueOffset, size)
	case n.kind == elements:
		return indexes(n.plan.typ, offset, size)
	}
	return selectors(n.plan.typ, offset, size)
}

// selectors leads from a value to the smallest part of it that holds a range.
func selectors(t reflect.Type, offset, size uintptr) string {
	if size >= t.Size() && size > 1 || isAtomic(t) || isForeign(t) || printsItself(t) {
		return ""
	}
	switch t.Kind() {
	case reflect.Array:
		return indexes(t.Elem(), offset, size)
	case reflect.Struct:
		for i := range t.NumField() {
			if f := t.Field(i); f.Offset <= offset && offset+size <= f.Offset+f.Type.Size() {
				return "." + f.Name + selectors(f.Type, offset-f.Offset, size)
			}
		}
	}
	return ""
}

func indexes(elem reflect.Type, offset, size uintptr) string {
	if elem.Size() == 0 || offset%elem.Size()+size > elem.Size() {
		return ""
	}
	return fmt.Sprintf("[%d]%s", offset/elem.Size(), selectors(elem, offset%elem.Size(), size))
}

func isAtomic(t reflect.Type) bool { return t.PkgPath() == "sync/atomic" && t.Kind() == reflect.Struct }

const aliasedUnsafely = "a reference to memory that also has another type"

func describeRefused(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Chan:
		return "a channel"
	case reflect.Func:
		return "a function"
	case reflect.UnsafePointer:
		return "an unsafe.Pointer"
	}
	return "of type " + t.String()
}

func refused(path, what string) error {
	if path = strings.TrimPrefix(path, "."); path == "" {
		path = "the data"
	}
	return errors.New(path + " is " + what + ", which cannot be part of a state")
}

// check reports a root that points to no variable.
func (r Root) check() error {
	name := r.Name
	if name == "" {
		name = "the data"
	}
	switch v := reflect.ValueOf(r.Pointer); {
	case !v.IsValid():
		return fmt.Errorf("%s is nil, not a pointer to a variable", name)
	case v.Kind() != reflect.Pointer:
		return fmt.Errorf("%s is of type %s, not a pointer: pass the address of the variable", name, v.Type())
	case v.IsNil():
		return fmt.Errorf("%s is a nil %s, not a pointer to a variable", name, v.Type())
	}
	return nil
}

// checkType reports what a value of some type could hold that no state can.
func (c *Constants) checkType(path string, p *plan, checked map[*plan]bool) error {
	if checked[p] || p.flat {
		return nil
	}
	checked[p] = true
	return c.checkOps(path, p.typ, 0, p, checked)
}

// checkOps checks the part of a value of type t that lies at an offset and has plan p.
func (c *Constants) checkOps(root string, t reflect.Type, offset uintptr, p *plan, checked map[*plan]bool) error {
	for _, o := range p.ops {
		var err error
		path := root + selectors(t, offset+o.offset, 1)
		switch o.kind {
		case opWord, opForeign:
			err = refused(path, describeRefused(o.typ))
		case opArray:
			err = c.checkOps(root, t, offset+o.offset, o.elem, checked)
		case opPointer:
			if o.ownership == owned && !c.opaqueTypes[o.typ] {
				err = c.checkType(path, o.elem, checked)
			}
		case opSlice:
			err = c.checkType(path+"[i]", o.elem, checked)
		case opMap:
			if err = c.checkType(path+"[key]", o.elem.table.value, checked); err == nil {
				err = c.checkType("a key of "+path, o.elem.table.key, checked)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
