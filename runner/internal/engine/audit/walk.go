package audit

import (
	"encoding"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A walk goes where code without probes may go from an operand. It uses the memory on the way,
// and marks the audit incomplete if that code may call methods which are not known.
type walk struct {
	use
	Inspection
	steps int
	seen  map[visit]bool // once the walk is long enough to be going round in circles
}

// An origin is what the audit knows of the code behind a type.
type origin int

const (
	unnamed   origin = iota // it has none
	probed                  // its methods have probes
	wrapper                 // known code, which may follow the pointers in its fields
	container               // known code, which only stores what it is given, or has insides that may not be read
	foreign                 // unknown code
)

var origins sync.Map // by reflect.Type

func originOf(t reflect.Type) origin {
	if o, ok := origins.Load(t); ok {
		return o.(origin)
	}
	o := classify(t)
	origins.Store(t, o)
	return o
}

func classify(t reflect.Type) origin {
	pkg := t.PkgPath()
	name, _, _ := strings.Cut(t.Name(), "[")
	top, _, _ := strings.Cut(pkg, "/")
	switch {
	case pkg == "":
		return unnamed
	case slices.Contains(plan.Packages, pkg):
		return probed
	case t == reflect.TypeFor[reflect.Value]():
		return wrapper // each of its methods counts as unaudited where it is named
	case Logs(pkg), Own(pkg), top == "internal", top == "crypto" && strings.Contains(pkg, "/internal/"):
		return container
	case !Known(pkg, "", name) && t.Kind() > reflect.Complex128 && t.Kind() != reflect.String &&
		reflect.PointerTo(t).NumMethod() > 0 && !reflect.PointerTo(t).Implements(reflect.TypeFor[error]()) && top != "testing":
		return foreign
	case slices.Contains([]string{"container", "context", "reflect", "regexp", "sync", "testing", "time", "unique"}, top):
		return container
	}
	return wrapper
}

// operand is given an argument or receiver, whose own memory has been used.
func (w *walk) operand(v reflect.Value) {
	target := reflect.Indirect(v)
	switch {
	case !target.IsValid():
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Interface: // as in Sprint(args...)
		for i := range v.Len() {
			w.use.operand(v.Index(i), Reach{Library: true, Inspection: w.Inspection})
		}
	case w.Inspection == Logged:
	case w.Inspection != 0 && w.formatsItself(v):
	case originOf(target.Type()) != probed || w.Inspection != 0 || target.Kind() != reflect.Struct:
		w.called(target)
	}
}

// formatsItself reports whether v has a method with probes, such as String, that a library calls in place of reflection.
func (w *walk) formatsItself(v reflect.Value) bool {
	if w.Inspection == Compared || v.NumMethod() == 0 || !v.CanInterface() || !w.call(v, AnyMethod) {
		return false
	}
	t := v.Type()
	return w.Inspection == Printed && (t.Implements(reflect.TypeFor[fmt.Stringer]()) || t.Implements(reflect.TypeFor[error]()))
}

// called goes into a value whose methods the library may call.
func (w *walk) called(v reflect.Value) {
	t := v.Type()
	if o := originOf(t); o != foreign {
		if o == container && plan.Sites[w.use].Access != Reads && !Logs(t.PkgPath()) && t.PkgPath() != "time" {
			trackOrder() // its methods touch more than the walk sees
		}
		w.inside(v)
	} else if incomplete.Load() == nil && !isConsole(v) && !trusted(t.PkgPath()) && inStep() {
		plan.Sites[w.use].markUnaudited("a step", "uses a value of type "+t.String()+", whose effects are not known", t.PkgPath())
	}
}

// isConsole reports whether v is the file of the standard output or error.
func isConsole(v reflect.Value) bool {
	if v.Type() != reflect.TypeFor[os.File]() || !v.CanAddr() {
		return false
	}
	name := (*os.File)(v.Addr().UnsafePointer()).Name()
	return name == "/dev/stdout" || name == "/dev/stderr"
}

// inside follows the references in v.
func (w *walk) inside(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface:
		if e := v.Elem(); e.IsValid() && (v.NumMethod() > 0 || w.Inspection != 0) {
			w.dynamic(e)
		}
	case reflect.Pointer:
		if target := v.Elem(); target.IsValid() && w.follows(target.Type()) && w.enter(v, target.Type().Size()) {
			w.inside(target)
		}
	case reflect.Slice:
		if w.enter(v, uintptr(v.Len())*v.Type().Elem().Size()) {
			w.elements(v)
		}
	case reflect.Array:
		w.elements(v)
	case reflect.Map:
		if w.enter(v, 1) && (w.Inspection != 0 || originOf(v.Type()) == wrapper) {
			w.checkKeys(v)
			for key, value := range v.Seq2() {
				w.part(key)
				w.part(value)
			}
		}
	case reflect.Struct:
		w.fields(v)
	}
}

// checkKeys looks for the two cases in which json.Marshal shows the order of a map: two keys
// have the same text, or MarshalText fails for two with different errors.
func (w *walk) checkKeys(m reflect.Value) {
	key := m.Type().Key()
	if w.Inspection != Encoded || m.Len() < 2 || key.Kind() == reflect.String || !key.Implements(reflect.TypeFor[encoding.TextMarshaler]()) || !m.CanInterface() {
		return
	}
	texts, failures := map[string]bool{}, map[string]bool{}
	for key := range m.Seq() {
		if text, err := keyText(key); err != nil {
			failures[err.Error()] = true
		} else {
			texts[text] = true
		}
	}
	if (len(failures) > 1 || len(failures) == 0 && len(texts) < m.Len()) && inStep() {
		s := &plan.Sites[w.use]
		s.markUnaudited("a step", "encodes a map whose order shows, since MarshalText fails or gives the same text for several keys", s.Package)
	}
}

func keyText(key reflect.Value) (text string, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	if key.Kind() == reflect.Pointer && key.IsNil() {
		return "", nil
	}
	b, err := key.Interface().(encoding.TextMarshaler).MarshalText()
	return string(b), err
}

// dynamic goes into the value of an interface.
func (w *walk) dynamic(v reflect.Value) {
	target := reflect.Indirect(v)
	switch {
	case !target.IsValid():
	case originOf(target.Type()) == foreign:
		w.called(target)
	case w.Inspection == 0 && w.call(v, AnyMethod):
	default:
		w.part(v)
	}
}

// part goes into a field or element.
func (w *walk) part(v reflect.Value) {
	if w.Inspection == 0 || v.Kind() == reflect.Interface || !w.formatsItself(v) {
		w.inside(v)
	}
}

// follows reports whether the library may go through a pointer that it finds in its operand.
func (w *walk) follows(target reflect.Type) bool {
	o := originOf(target)
	switch w.Inspection {
	case 0:
		return o != probed
	case Printed:
		return o != probed && reflect.PointerTo(target).Implements(reflect.TypeFor[fmt.Stringer]())
	}
	return true
}

// enter uses the memory that v refers to, and reports whether that is new to the walk.
func (w *walk) enter(v reflect.Value, size uintptr) bool {
	w.memory(v.Pointer(), size)
	const short = 32
	w.steps++
	if w.steps <= short {
		return true
	}
	if w.seen == nil {
		w.seen = map[visit]bool{}
	}
	key := visit{v.Pointer(), size, v.Type()}
	known := w.seen[key]
	w.seen[key] = true
	return !known
}

func (w *walk) elements(v reflect.Value) {
	if kind := v.Type().Elem().Kind(); kind > reflect.Complex128 && kind != reflect.String {
		for i := range v.Len() {
			w.part(v.Index(i))
		}
	}
}

func (w *walk) fields(v reflect.Value) {
	t := v.Type()
	switch o := originOf(t); {
	case t == reflect.TypeFor[reflect.Value]():
		w.memory(v.FieldByName("ptr").Pointer(), 1)
		return
	case o == foreign, o == container, o == probed && w.Inspection == 0:
		return
	}
	for i := range v.NumField() {
		if w.Inspection == 0 && t.Name() == "" && t.Field(i).Anonymous { // whose methods it has, in no plan
			w.use.operand(v.Field(i), Reach{})
			w.use.operand(v.Field(i), Reach{Method: AnyMethod})
		} else if w.Inspection != Encoded || originOf(t) == wrapper || encoded(t.Field(i)) {
			w.part(v.Field(i))
		}
	}
}

func encoded(f reflect.StructField) bool {
	return f.Anonymous || f.IsExported() && f.Tag.Get("json") != "-"
}
