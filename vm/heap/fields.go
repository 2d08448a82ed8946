package heap

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// A Field is one value of the data, such as "craft.Stack[2]", as a user would write it.
type Field struct {
	Path, Value string

	elements string // of a short slice, which is one field; each ends in a zero byte
}

const (
	maxShortSlice = 16  // a longer slice of basic values has a field for each element
	maxPathLength = 160 // a longer path is replaced by a number
)

// Fields lists the current values, in the order of their declaration. It follows
// pointers without a mark, and shows a further pointer to the same value as
// "&path". No value is empty.
func (d *Data) Fields() []Field { return d.FieldsIn(Named) }

// HasFields reports whether any root has a name. It calls none of the user's methods.
func (d *Data) HasFields() bool {
	return slices.ContainsFunc(d.built.roots, func(r Root) bool { return r.Name != "" })
}

// FieldsIn is [Data.Fields] in any wording.
func (d *Data) FieldsIn(w Wording) []Field {
	l := lister{data: d, speller: speller{Wording: w}, shown: map[variable]string{}, views: map[view]string{}}
	l.speller.name = l.name
	top := &item{}
	for _, root := range d.built.roots {
		v := reflect.ValueOf(root.Pointer)
		if _, repeated := l.shown[variable{v.UnsafePointer(), v.Type().Elem()}]; root.Name != "" && !repeated {
			l.list(top, root.Name, v.Elem(), false)
		}
	}
	for {
		i := slices.IndexFunc(l.queues[:], func(q []*item) bool { return len(q) > 0 })
		if i < 0 {
			break
		}
		next := l.queues[i][0]
		l.queues[i] = l.queues[i][1:]
		l.follow(next)
	}

	var fields []Field
	for stack := []*item{top}; len(stack) > 0; {
		it := stack[len(stack)-1]
		if it.Value != "" {
			fields = append(fields, it.Field)
		}
		slices.Reverse(it.parts)
		stack = append(stack[:len(stack)-1], it.parts...)
	}
	return fields
}

// An item is a field, or a reference with the fields that it leads to.
type item struct {
	Field
	reference reflect.Value
	element   bool // of an array, slice or map
	parts     []*item
}

// References wait in queues, so that depth costs no stack, and so that an object
// is shown at nodes[2], which is stable, rather than at a cursor that points to it.
const (
	containers = iota
	cursors
	pointerKeys // maps whose keys are best named once all else is
	queueCount
)

// A variable is an address with a type, since a struct and its first field have the same address.
type variable struct {
	address unsafe.Pointer
	typ     reflect.Type
}

// A view is what a slice shows of an array.
type view struct {
	variable
	len int
}

type lister struct {
	speller
	data    *Data
	shown   map[variable]string
	views   map[view]string
	queues  [queueCount][]*item
	renamed int
}

// list adds the fields of an open value.
func (l *lister) list(parent *item, path string, v reflect.Value, element bool) {
	if at := (variable{v.Addr().UnsafePointer(), v.Type()}); v.Type().Size() > 0 && l.shown[at] == "" {
		l.shown[at] = path
	}
	v = content(v)
	it := &item{Field: Field{Path: path}, reference: v, element: element}
	parent.parts = append(parent.parts, it)
	var isLeaf bool
	if it.Value, isLeaf = l.leafText(v); isLeaf {
		return
	}
	queue := containers
	switch t := v.Type(); t.Kind() {
	case reflect.Struct:
		if t.Size() == 0 || isForeign(t) {
			it.Value = "{}"
			return
		}
		for i := range t.NumField() {
			if f := t.Field(i); f.Name != "_" && f.Type.Size() > 0 {
				l.list(it, path+"."+f.Name, open(v.Field(i)), false)
			}
		}
		return
	case reflect.Array:
		l.listElements(it, path, v)
		return
	case reflect.Pointer:
		if !element {
			queue = cursors
		}
	case reflect.Map:
		if mayLookAlike(t.Key()) {
			queue = pointerKeys
		}
	}
	l.queues[queue] = append(l.queues[queue], it)
}

func (l *lister) listElements(parent *item, path string, v reflect.Value) {
	for i := range v.Len() {
		l.list(parent, elementPath(path, i), open(v.Index(i)), true)
	}
}

// follow lists what a reference leads to.
func (l *lister) follow(it *item) {
	v, path := it.reference, it.Path
	if len(path) > maxPathLength {
		l.renamed++
		path = fmt.Sprintf("%s…#%d", path[:strings.IndexAny(path+".", ".[…")], l.renamed)
	}
	switch v.Kind() {
	case reflect.Pointer:
		var named bool
		if it.Value, named = l.name(v); !named {
			l.list(it, path, open(v.Elem()), false)
		}
	case reflect.Interface:
		if t := v.Elem().Type(); !isBasic(t) && !l.data.built.constants.opaqueTypes[t] {
			it.parts = append(it.parts, &item{Field: Field{Path: path + ".(type)", Value: t.String()}})
		}
		l.list(it, path, open(v.Elem()), it.element)
	case reflect.Slice:
		l.followSlice(it, path)
	case reflect.Map:
		l.followMap(it, path)
	}
}

// name returns the text of a pointer that is not to be followed.
func (l *lister) name(pointer reflect.Value) (string, bool) {
	p, t, b := pointer.UnsafePointer(), pointer.Type().Elem(), &l.data.built
	if b.constants.opaque[p] {
		if text, ok := ownText(pointer.Interface()); ok {
			return text, true
		}
		return pointer.Type().String(), true
	}
	if path, ok := l.shown[variable{p, t}]; ok {
		return "&" + path, true
	}
	if a := b.overlap(p, 1); t.Size() > 0 && (a == nil || !a.contains(p, t.Size())) {
		if path := b.constants.pathOf(uintptr(p), t.Size()); path != "" {
			return "&" + path, true
		}
	}
	return "", false
}

func (l *lister) followSlice(it *item, path string) {
	v := it.reference
	if v.Len() == 0 || v.Len() <= maxShortSlice && isBasic(v.Type().Elem()) {
		elements := l.elements(v, 0)
		it.Value, it.elements = "["+strings.Join(elements, " ")+"]", packElements(elements)
		return
	}
	same := view{variable{v.UnsafePointer(), v.Type()}, v.Len()}
	if earlier, ok := l.views[same]; ok && v.Type().Elem().Size() > 0 {
		it.Value = "&" + earlier
		return
	}
	l.views[same] = path
	l.listElements(it, path, v)
}

func (l *lister) followMap(it *item, path string) {
	v := it.reference
	same := variable{address: v.UnsafePointer()}
	if earlier, ok := l.shown[same]; ok {
		it.Value = "&" + earlier
		return
	}
	l.shown[same] = path
	if v.Len() == 0 {
		it.Value = "map[]"
		return
	}
	type entry struct {
		key, value reflect.Value
		text       string
	}
	var entries []entry
	for key, value := range v.Seq2() {
		entries = append(entries, entry{key, open(value), l.literal(open(key), 2)})
	}
	slices.SortFunc(entries, func(a, b entry) int {
		switch {
		case a.key.CanInt():
			return cmp.Compare(a.key.Int(), b.key.Int())
		case a.key.CanUint():
			return cmp.Compare(a.key.Uint(), b.key.Uint())
		case a.text != b.text:
			return cmp.Compare(a.text, b.text)
		}
		return cmp.Compare(l.literal(a.value, 3), l.literal(b.value, 3))
	})
	alike := map[string]int{}
	for _, e := range entries {
		alike[e.text]++
		if alike[e.text] > 1 {
			e.text += fmt.Sprint("#", alike[e.text])
		}
		l.list(it, path+"["+e.text+"]", e.value, true)
	}
}
