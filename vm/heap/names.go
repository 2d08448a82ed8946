package heap

import (
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
)

// This file finds the name of a value: what its String method says, or the constant that it equals.

// A Wording says which names a text uses.
type Wording uint8

const (
	// Named uses the String and Error methods that are not [Naming.Unsafe], and the names of constants.
	Named Wording = iota
	// Unnamed leaves out the names of constants.
	Unnamed
	// Printed uses every such method and no constants, so it is the same whether or not the source has been read.
	Printed
)

// A Naming is what the source says of a type, and package reflect does not.
type Naming struct {
	// Constants holds their names by value, as in 2, true or "leader" with its quotes.
	Constants map[string]string `json:",omitempty"`
	// Unsafe says that its String or Error method may change something, or call itself.
	Unsafe bool `json:",omitempty"`
}

var namings atomic.Pointer[map[string]Naming]

// SetNamings tells this process of the program's types, by import path and name, as in "example.com/raft.Role".
func SetNamings(types map[string]Naming) { namings.Store(&types) }

func namingOf(t reflect.Type) Naming {
	known := namings.Load()
	if known == nil {
		return Naming{}
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return (*known)[nameOf(t)]
}

// methodTimeout is how long a user's String method may take.
const methodTimeout = time.Second

// hung holds the types whose method has not returned. It is not called again.
var hung sync.Map

// usersText is [ownText] for a method that may be the user's.
func (w Wording) usersText(v any) (string, bool) {
	_, isError := v.(error)
	if _, isStringer := v.(fmt.Stringer); !isError && !isStringer {
		return "", false
	}
	t := reflect.TypeOf(v)
	if _, hangs := hung.Load(t); hangs || w != Printed && namingOf(t).Unsafe {
		return "", false
	}
	result := make(chan string, 1)
	go func() {
		defer close(result)
		if text, ok := ownText(v); ok {
			result <- text
		}
	}()
	timer := time.NewTimer(methodTimeout)
	defer timer.Stop()
	select {
	case text, ok := <-result:
		return text, ok
	case <-timer.C:
		hung.Store(t, true)
		return "", false
	}
}

// ownText calls a value's Error or String method, if it has one that does not panic.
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

// A typedValue is a basic value, by its plain text.
type typedValue struct {
	typ  reflect.Type
	text string
}

// word returns the name of a basic value, or else its plain text.
func (s *speller) word(v reflect.Value) string {
	plain := typedValue{v.Type(), basicText(v)}
	if plain.typ.PkgPath() == "" {
		return plain.text
	}
	if text, ok := s.words[plain]; ok {
		return text
	}
	text, ok := s.usersText(copyOf(v).Addr().Interface())
	if !ok && s.Wording == Named {
		text, ok = namingOf(plain.typ).Constants[plain.text]
	}
	if !ok {
		text = plain.text
	}
	if s.words == nil {
		s.words = map[typedValue]string{}
	}
	s.words[plain] = text
	return text
}
