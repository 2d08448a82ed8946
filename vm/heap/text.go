package heap

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// open returns v as a variable whose fields can all be read, exported or not.
func open(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
	}
	return copyOf(v)
}

func copyOf(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}

// content returns what an atomic value holds, and any other value as it is.
func content(v reflect.Value) reflect.Value {
	switch t := v.Type(); {
	case !isAtomic(t):
		return v
	case nameOf(t) == "sync/atomic.Pointer":
		return reflect.NewAt(atomicTarget(t), v.Addr().UnsafePointer()).Elem()
	case t.Name() == "Bool":
		return copyOf(reflect.ValueOf(!v.IsZero()))
	}
	return open(v.Field(v.NumField() - 1))
}

func isBasic(t reflect.Type) bool {
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

// A speller writes values as text.
type speller struct {
	Wording
	keyed bool                               // structs show the names of their fields
	name  func(reflect.Value) (string, bool) // if not nil, may give a pointer a name
	words map[typedValue]string
}

// Text writes any value on one line, as in Vote{From: Leader, Terms: [1 2]}. It is for people to
// read: two values may have the same text, and it depends on [SetNamings].
func Text(value any) string {
	const depth = 6
	s := speller{keyed: true}
	return s.literal(reflect.ValueOf(&value).Elem(), depth)
}

// leafText returns the text of an open value that is shown as one word.
func (s *speller) leafText(v reflect.Value) (string, bool) {
	switch t := v.Type(); {
	case isBasic(t):
		return s.word(v), true
	case t.Kind() == reflect.Struct:
		if printsItself(t) {
			return ownText(v.Addr().Interface())
		}
		if s.keyed {
			return s.usersText(copyOf(v).Addr().Interface())
		}
	case t.Kind() == reflect.Array:
	case v.IsNil():
		return "nil", true
	case t.Kind() == reflect.Interface:
		if t.Implements(errorType) || holdsImmutable(v.Elem().Type()) {
			return s.usersText(v.Interface())
		}
	case t.Kind() == reflect.Pointer:
		if ownershipOf(t.Elem()) != owned {
			return s.usersText(v.Interface())
		}
	case t.Kind() != reflect.Slice && t.Kind() != reflect.Map:
		return t.String(), true
	}
	return "", false
}

func holdsImmutable(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && ownershipOf(t.Elem()) != owned
}

func basicText(v reflect.Value) string {
	switch {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	case v.CanComplex():
		return strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits())
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool())
	}
	return strconv.Quote(v.String())
}

// keyText writes an open value on one line, without any address.
func keyText(v reflect.Value) string { return new(speller).literal(v, 1) }

// literal follows so many references.
func (s *speller) literal(v reflect.Value, depth int) string {
	v = content(v)
	if text, ok := s.leafText(v); ok {
		return text
	}
	var parts []string
	switch kind := v.Kind(); {
	case kind == reflect.Interface && depth >= 0 && v.Elem().Kind() == reflect.Pointer:
		return s.literal(open(v.Elem()), depth)
	case kind == reflect.Interface && depth >= 0:
		return s.typed(open(v.Elem()), depth-1)
	case kind == reflect.Struct && !isForeign(v.Type()):
		return s.structText(v, depth)
	case kind == reflect.Pointer:
		if s.name != nil {
			if text, ok := s.name(v); ok {
				return text
			}
		}
		if depth > 0 {
			return "&" + s.typed(open(v.Elem()), depth-1)
		}
	case kind == reflect.Array, kind == reflect.Slice && depth > 0:
		if kind == reflect.Slice {
			depth--
		}
		return "[" + strings.Join(s.elements(v, depth), " ") + "]"
	case kind == reflect.Map && depth > 0:
		for key, value := range v.Seq2() {
			parts = append(parts, s.literal(open(key), depth-1)+":"+s.literal(open(value), depth-1))
		}
		slices.Sort(parts)
		return "map[" + strings.Join(parts, " ") + "]"
	}
	return "…"
}

// typed is literal for a value whose type the reader cannot tell from its place.
func (s *speller) typed(v reflect.Value, depth int) string {
	text := s.literal(v, depth)
	name, _, _ := strings.Cut(v.Type().Name(), "[")
	switch {
	case !s.keyed || v.Type().PkgPath() == "":
		return text
	case v.Kind() == reflect.Struct && strings.HasPrefix(text, "{"):
		return name + text
	case isBasic(v.Type()) && text == basicText(v), v.Kind() == reflect.Slice, v.Kind() == reflect.Map, v.Kind() == reflect.Array:
		return name + "(" + text + ")"
	}
	return text
}

func (s *speller) elements(v reflect.Value, depth int) []string {
	texts := make([]string, v.Len())
	for i := range texts {
		texts[i] = s.literal(open(v.Index(i)), depth)
	}
	return texts
}

func (s *speller) structText(v reflect.Value, depth int) string {
	var parts []string
	for i := range v.NumField() {
		text := s.literal(open(v.Field(i)), depth)
		if s.keyed {
			text = v.Type().Field(i).Name + ": " + text
		}
		parts = append(parts, text)
	}
	if s.keyed {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "{" + strings.Join(parts, " ") + "}"
}
