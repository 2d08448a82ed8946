package rtype

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"
)

// Check returns an error if types cannot be made on this processor, or with the
// release of Go that built this program.
func Check() error {
	checked.Do(func() { works = stubSize > 0 && probe() })
	if !works {
		return fmt.Errorf("the yaegi back end does not work in a command built with %s for %s; use vm.backend=native", runtime.Version(), runtime.GOARCH)
	}
	return nil
}

var (
	checked sync.Once
	works   bool
)

// probe makes a type with a method, and has compiled code use it.
func probe() (ok bool) {
	defer func() { ok = recover() == nil && ok }()
	fields := reflect.TypeFor[struct{ A, B string }]()
	d := Declare("p.T", "p", true, fields, 1)
	pointer := d.Pointer("p", 0)
	d.Embed(0)
	err := d.SetMethods([]Method{{Name: "String", Type: reflect.TypeFor[func() string](), Call: func(args []reflect.Value) []reflect.Value {
		return []reflect.Value{args[0].Field(1)}
	}}})
	v := reflect.New(d.Type)
	v.Elem().Field(1).SetString("b")
	return err == nil && v.Type() == pointer.Type && d.Type.Field(0).Anonymous && d.Type.PkgPath() == "p" &&
		fmt.Sprintf("%v %[1]T %T", v.Elem().Interface(), v.Interface()) == "b p.T *p.T"
}
