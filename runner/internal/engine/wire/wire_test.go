package wire

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// shapes has a digest of the types for each version. A released line never changes.
var shapes = map[int]string{
	2: "9ff9739a4a3695e4", 3: "37847c0e9e3824f8", 4: "a11c181d19396740", 5: "794b1f7be69dce50",
}

// describe writes all that encoding/json can see of a type.
func describe(text *strings.Builder, t reflect.Type, seen map[reflect.Type]bool) {
	fmt.Fprintln(text, t.Kind())
	switch t.Kind() {
	case reflect.Map:
		describe(text, t.Key(), seen)
		describe(text, t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		describe(text, t.Elem(), seen)
	case reflect.Struct:
		if seen[t] {
			return
		}
		seen[t] = true
		for _, f := range reflect.VisibleFields(t) {
			if f.IsExported() {
				fmt.Fprintln(text, f.Name, f.Tag)
				describe(text, f.Type, seen)
			}
		}
	}
}

func TestVersionRisesWithTheTypes(t *testing.T) {
	var text strings.Builder
	describe(&text, reflect.TypeFor[struct {
		R Request
		M Message
	}](), map[reflect.Type]bool{})
	if got := fmt.Sprintf("%.8x", sha256.Sum256([]byte(text.String()))); got != shapes[Version] {
		t.Errorf("what passes between command and driver has changed: raise Version, and give it the shape %q", got)
	}
}
