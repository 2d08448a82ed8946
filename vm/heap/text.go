package heap

import (
	"fmt"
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

// ownText calls a value's Error or String method, if it has one that returns.
func ownText(v any) (text string, ok bool) {
	defer func() {
		if recover() != nil {
			text, ok = "", false
		}
	}()
	switch v := v.(type) {
	case error:
		text = v.Error()
	case fmt.Stringer:
		text = v.String()
	default:
		return "", false
	}
	if text == "" { // which would read as an absent field
		text = `""`
	}
	return text, true
}

// leafText returns the text of an open value that is shown as one word.
func leafText(v reflect.Value) (string, bool) {
	switch t := v.Type(); {
	case isBasic(t):
		if text, ok := ownText(copyOf(v).Addr().Interface()); ok {
			return text, true
		}
		return basicText(v), true
	case t.Kind() == reflect.Struct:
		if printsItself(t) {
			return ownText(v.Addr().Interface())
		}
	case t.Kind() == reflect.Array:
	case v.IsNil():
		return "nil", true
	case t.Kind() == reflect.Interface:
		if t.Implements(errorType) || holdsImmutable(v.Elem().Type()) {
			return ownText(v.Interface())
		}
	case t.Kind() == reflect.Pointer:
		if ownershipOf(t.Elem()) != owned {
			return ownText(v.Interface())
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
func keyText(v reflect.Value) string { return literal(v, 1, nil) }

// literal follows so many references. Name, if not nil, may give a pointer a name instead.
func literal(v reflect.Value, depth int, name func(reflect.Value) (string, bool)) string {
	v = content(v)
	if text, ok := leafText(v); ok {
		return text
	}
	var parts []string
	switch kind := v.Kind(); {
	case kind == reflect.Interface && depth >= 0 && v.Elem().Kind() == reflect.Pointer:
		return literal(open(v.Elem()), depth, name)
	case kind == reflect.Interface && depth >= 0:
		return literal(open(v.Elem()), depth-1, name)
	case kind == reflect.Struct && !isForeign(v.Type()):
		for i := range v.NumField() {
			parts = append(parts, literal(open(v.Field(i)), depth, name))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case kind == reflect.Pointer:
		if name != nil {
			if text, ok := name(v); ok {
				return text
			}
		}
		if depth > 0 {
			return "&" + literal(open(v.Elem()), depth-1, name)
		}
	case kind == reflect.Array, kind == reflect.Slice && depth > 0:
		if kind == reflect.Slice {
			depth--
		}
		for i := range v.Len() {
			parts = append(parts, literal(open(v.Index(i)), depth, name))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case kind == reflect.Map && depth > 0:
		for key, value := range v.Seq2() {
			parts = append(parts, literal(open(key), depth-1, name)+":"+literal(open(value), depth-1, name))
		}
		slices.Sort(parts)
		return "map[" + strings.Join(parts, " ") + "]"
	}
	return "…"
}
