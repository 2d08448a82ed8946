// Package rtype makes the types that package reflect cannot: named and recursive
// ones, interfaces, structs with embedded fields, and any of them with methods.
//
// They are laid out as the compiler would, so compiled code cannot tell them from
// its own: fmt finds a String method, and the VM finds a listener's hooks.
// The runtime does not promise that layout, so call [Check] first.
// A type is never freed.
package rtype

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"go/token"
	"hash/crc32"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// A header begins every type. After it come the part that depends on the kind,
// the extras, a function's parameters, and the methods.
type header struct {
	size, pointerBytes             uintptr
	hash                           uint32
	flags, align, fieldAlign, kind uint8
	equal, pointerMask             unsafe.Pointer
	text, pointerTo                int32
}

const (
	hasExtras = 1 << iota
	textHasStar
	isNamed
)

type (
	extras struct {
		pkgPath           int32
		methods, exported uint16
		methodsAt, _      uint32
	}
	methodEntry    struct{ name, signature, viaInterface, direct int32 }
	interfaceEntry struct{ name, signature int32 }
	fieldEntry     struct {
		name *byte
		_    *header
		_    uintptr // the offset
	}
	// A list is the part of a struct or an interface that follows the header.
	list[T any] struct {
		pkgPath *byte
		entries []T
	}
)

const word = unsafe.Sizeof(uintptr(0))

// addReflectOff returns a number that stands for p inside types made at run time.
//
//go:linkname addReflectOff reflect.addReflectOff
func addReflectOff(p unsafe.Pointer) int32

// kept holds all that the types point to, since the collector does not look into them.
var kept struct {
	sync.Mutex
	values []any
}

func keep[T any](x T) T {
	kept.Lock()
	defer kept.Unlock()
	kept.values = append(kept.values, x)
	return x
}

type iface struct{ typ, data unsafe.Pointer }

func address(t reflect.Type) unsafe.Pointer { return (*iface)(unsafe.Pointer(&t)).data }

func bytesOf(t reflect.Type, from, to uintptr) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(address(t), from)), to-from)
}

type (
	sampleInt       int
	sampleArray     [1]int
	sampleChan      chan int
	sampleFunc      func()
	sampleInterface interface{}
	sampleMap       map[int]int
	samplePointer   *int
	sampleSlice     []int
	sampleStruct    struct{}
)

// extrasAt returns where the extras of a kind of type begin, which the runtime calls its uncommon part.
// Those of all the samples have the same bytes, so it searches for these.
func extrasAt(kind reflect.Kind) uintptr {
	at := unsafe.Sizeof(header{})
	for _, sample := range []any{new(sampleArray), new(sampleChan), new(sampleFunc), new(sampleInterface), new(sampleMap), new(samplePointer), new(sampleSlice), new(sampleStruct)} {
		if t := reflect.TypeOf(sample).Elem(); t.Kind() == kind {
			const size = unsafe.Sizeof(extras{})
			for want := bytesOf(reflect.TypeFor[sampleInt](), at, at+size); !bytes.Equal(bytesOf(t, at, at+size), want); {
				at += word
			}
		}
	}
	return at
}

const (
	exportedName = 1 << iota
	taggedName
	qualifiedName
	embeddedName
)

// encode returns a name in the runtime's form.
func encode(name, tag, pkgPath string, flags byte) *byte {
	text := append(binary.AppendUvarint([]byte{flags}, uint64(len(name))), name...)
	if token.IsExported(name) {
		text[0] |= exportedName
	}
	if tag != "" {
		text[0] |= taggedName
		text = append(binary.AppendUvarint(text, uint64(len(tag))), tag...)
	}
	if pkgPath != "" {
		text[0] |= qualifiedName
		text = binary.NativeEndian.AppendUint32(text, uint32(nameID(pkgPath, "")))
	}
	return keep(&text[0])
}

func nameID(name, pkgPath string) int32 {
	return addReflectOff(unsafe.Pointer(encode(name, "", pkgPath, 0)))
}

// A Draft is a type that is being made. Other types may refer to it at once, but
// there must be no value of it until it is defined and has its methods.
type Draft struct {
	Type   reflect.Type
	header *header
	extras *extras
}

// Declare begins a type that prints as text, and has room for that many methods.
// It has a name if named is set. The shape is any type of the same kind and memory
// layout, and for a function, with as many parameters and results.
func Declare(text, pkgPath string, named bool, shape reflect.Type, methods int) *Draft {
	at := extrasAt(shape.Kind())
	methodsAt := unsafe.Sizeof(extras{})
	if shape.Kind() == reflect.Func {
		methodsAt += word * uintptr(shape.NumIn()+shape.NumOut())
	}
	size := at + methodsAt + uintptr(methods+1)*unsafe.Sizeof(methodEntry{}) // a spare keeps an empty table inside
	memory := unsafe.Pointer(keep(&make([]uintptr, size/word)[0]))
	d := &Draft{Type: shape, header: (*header)(memory), extras: (*extras)(unsafe.Add(memory, at))}
	(*iface)(unsafe.Pointer(&d.Type)).data = memory

	copy(bytesOf(d.Type, 0, at), bytesOf(shape, 0, at))
	h := d.header
	h.text = nameID(text, "")
	h.pointerTo = 0
	h.hash = crc32.ChecksumIEEE([]byte(pkgPath + text))
	h.flags = h.flags&^(textHasStar|isNamed) | hasExtras
	if named {
		h.flags |= isNamed
	}
	*d.extras = extras{pkgPath: nameID(pkgPath, ""), methodsAt: uint32(methodsAt)}
	d.Define(shape)
	return d
}

// Pointer makes the type of pointers to d, with room for that many methods.
func (d *Draft) Pointer(pkgPath string, methods int) *Draft {
	p := Declare("*"+d.Type.String(), pkgPath, false, reflect.TypeFor[*byte](), methods)
	*(**header)(p.body()) = d.header
	d.header.pointerTo = addReflectOff(unsafe.Pointer(p.header))
	return p
}

func (d *Draft) body() unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(d.header), unsafe.Sizeof(header{}))
}

// Define gives the type the elements, fields or parameters of another.
func (d *Draft) Define(underlying reflect.Type) {
	from, to := unsafe.Sizeof(header{}), extrasAt(underlying.Kind())
	copy(bytesOf(d.Type, from, to), bytesOf(keep(underlying), from, to))
	if underlying.Kind() != reflect.Func {
		return
	}
	in := underlying.NumIn()
	params := unsafe.Slice((*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(d.extras), unsafe.Sizeof(extras{}))), in+underlying.NumOut())
	for i := range params {
		if i < in {
			params[i] = address(underlying.In(i))
		} else {
			params[i] = address(underlying.Out(i - in))
		}
	}
}

// Embed marks a field of a defined struct as embedded. It promotes no methods.
func (d *Draft) Embed(field int) {
	f := d.Type.Field(field)
	body := (*list[fieldEntry])(d.body())
	body.entries = keep(slices.Clone(body.entries))
	body.entries[field].name = encode(f.Name, string(f.Tag), "", embeddedName)
}

// A Method is a method of a type or of an interface.
type Method struct {
	Name    string
	PkgPath string       // empty if the name is exported
	Type    reflect.Type // without the receiver
	// Call gets the receiver, and then the arguments. It is nil for an interface.
	Call func(args []reflect.Value) []reflect.Value
}

// SetMethods gives the type all its methods.
func (d *Draft) SetMethods(methods []Method) error {
	slices.SortFunc(methods, func(a, b Method) int {
		return cmp.Or(min(len(a.PkgPath), 1)-min(len(b.PkgPath), 1), cmp.Compare(a.Name, b.Name), cmp.Compare(a.PkgPath, b.PkgPath))
	})
	if d.Type.Kind() == reflect.Interface {
		entries := keep(make([]interfaceEntry, len(methods)))
		for i, m := range methods {
			entries[i] = interfaceEntry{nameID(m.Name, m.PkgPath), addReflectOff(address(m.Type))}
		}
		*(*list[interfaceEntry])(d.body()) = list[interfaceEntry]{entries: entries}
		return nil
	}
	entries := unsafe.Slice((*methodEntry)(unsafe.Add(unsafe.Pointer(d.extras), d.extras.methodsAt)), len(methods))
	for i, m := range methods {
		direct, err1 := entryPoint(d.Type, m.Type, m.Call)
		viaInterface, err2 := entryPoint(reflect.TypeFor[unsafe.Pointer](), m.Type, func(args []reflect.Value) []reflect.Value {
			args[0] = d.receiver(args[0].UnsafePointer())
			return m.Call(args)
		})
		if err := cmp.Or(err1, err2); err != nil {
			return err
		}
		entries[i] = methodEntry{nameID(m.Name, m.PkgPath), addReflectOff(address(m.Type)), viaInterface, direct}
		d.extras.methods++
		if m.PkgPath == "" {
			d.extras.exported++
		}
	}
	return nil
}

// receiver returns the value for which an interface holds the given word.
func (d *Draft) receiver(data unsafe.Pointer) reflect.Value {
	return reflect.ValueOf(*(*any)(unsafe.Pointer(&iface{unsafe.Pointer(d.header), data})))
}

// WithReceiver returns a signature with one more parameter in front.
func WithReceiver(receiver, signature reflect.Type) reflect.Type {
	in, out := []reflect.Type{receiver}, []reflect.Type{}
	for i := range signature.NumIn() {
		in = append(in, signature.In(i))
	}
	for i := range signature.NumOut() {
		out = append(out, signature.Out(i))
	}
	return reflect.FuncOf(in, out, signature.IsVariadic())
}

// A method table holds bare code, with no room for a closure. So there is a fixed
// number of stubs in assembly, each of which jumps to one of these.
var (
	closures [8192]unsafe.Pointer
	taken    int
)

// entryPoint returns the number of a stub that calls f.
func entryPoint(receiver, signature reflect.Type, f func([]reflect.Value) []reflect.Value) (int32, error) {
	closure := reflect.MakeFunc(WithReceiver(receiver, signature), f).Interface()
	kept.Lock()
	defer kept.Unlock()
	if taken == len(closures) {
		return 0, errors.New("the model's types have too many methods")
	}
	closures[taken] = (*iface)(unsafe.Pointer(&closure)).data
	taken++
	return addReflectOff(unsafe.Add(firstStub(), (taken-1)*stubSize)), nil
}

// Compiled returns a method, which may be unexported, of the non-nil interface
// value x. Package reflect only calls exported ones.
func Compiled(x reflect.Value, method int) func(args []reflect.Value) []reflect.Value {
	type table struct {
		_, _ unsafe.Pointer
		_    uint32
		code unsafe.Pointer // the first of several
	}
	held := reflect.New(x.Type())
	held.Elem().Set(x)
	pair := (*iface)(held.UnsafePointer())
	closure := unsafe.Add(unsafe.Pointer(&(*table)(pair.typ).code), uintptr(method)*word)
	f := reflect.NewAt(WithReceiver(reflect.TypeFor[unsafe.Pointer](), x.Type().Method(method).Type), unsafe.Pointer(&closure)).Elem()
	return func(args []reflect.Value) []reflect.Value {
		args = append([]reflect.Value{reflect.ValueOf(pair.data)}, args...)
		if f.Type().IsVariadic() {
			return f.CallSlice(args)
		}
		return f.Call(args)
	}
}
