package protocol

import (
	"bytes"
	"io"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"
)

// Each field is filled at random, so one that Code leaves out shows.
func TestMessagesArriveWhole(t *testing.T) {
	r := rand.New(rand.NewSource(1))
	for _, typ := range []reflect.Type{reflect.TypeFor[Request](), reflect.TypeFor[Reply](), reflect.TypeFor[Answer]()} {
		for range 20 {
			value, _ := quick.Value(typ, r)
			sent, received := reflect.New(typ), reflect.New(typ)
			sent.Elem().Set(value)
			emptyToNil(sent)
			var pipe bytes.Buffer
			write := func(b []byte) error { _, err := pipe.Write(b); return err }
			fill := func(b []byte) error { _, err := io.ReadFull(&pipe, b); return err }
			if err := Send(write, sent.Interface().(Message)); err != nil {
				t.Fatal(err)
			}
			if err := Receive(fill, received.Interface().(Message)); err != nil {
				t.Fatal(err)
			}
			if !reflect.DeepEqual(sent.Interface(), received.Interface()) {
				t.Fatalf("sent %+v, received %+v", sent, received)
			}
		}
	}
}

func emptyToNil(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		emptyToNil(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			emptyToNil(v.Field(i))
		}
	case reflect.Slice:
		if v.Len() == 0 {
			v.SetZero()
		}
		for i := range v.Len() {
			emptyToNil(v.Index(i))
		}
	}
}
