package heap

import (
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"
)

// This file holds all that the package knows about particular library types.

var errorType = reflect.TypeFor[error]()

// An ownership says what a pointer's target is to the state.
type ownership uint8

const (
	owned     ownership = iota // part of it
	immutable                  // immutable: kept by identity if it is there at the build, else owned
	interned                   // always kept by identity
)

func ownershipOf(target reflect.Type) ownership {
	switch nameOf(target) {
	case "time.Location", "reflect.rtype", "internal/abi.Type":
		return interned
	case "errors.errorString", "errors.joinError", "fmt.wrapError", "fmt.wrapErrors", "fmt.errorString", "regexp.Regexp":
		return immutable
	}
	return owned
}

// isNewZone reports whether an interned pointer is to what [time.FixedZone] makes afresh on each
// call. Its identity would differ each time that a step is taken, so it is saved as an object.
func isNewZone(target *plan, p unsafe.Pointer) bool {
	if target.typ != reflect.TypeFor[time.Location]() || isStatic(p) {
		return false
	}
	t := time.Unix(0, 0).In((*time.Location)(p))
	start, end := t.ZoneBounds()
	_, offset := t.Zone()
	return start.IsZero() && end.IsZero() && t.Location() != time.FixedZone("", offset) // which shares whole hours
}

// bufferOwners hide their slices' capacity. Load never puts one back in its old array,
// since a strings.Builder hands its array out as a string.
var bufferOwners = []string{"strings.Builder", "bytes.Buffer", "math/big.Int", "math/big.Float"}

// A byteBuffer is the layout of a bytes.Buffer.
type byteBuffer struct {
	buf      []byte
	off      int
	lastRead int8
}

// isForeign reports whether a struct belongs to the world outside the model:
// it may change by itself, or under another goroutine's hands.
func isForeign(t reflect.Type) bool {
	switch t.PkgPath() {
	case "testing", "runtime", "internal/poll", "weak", "go.uber.org/zap":
		return true
	}
	switch nameOf(t) {
	case "os.File", "os.Process", "os.Root", "sync.Pool", "sync.Map", "sync.Cond",
		"time.Timer", "time.Ticker", "log.Logger", "log/slog.Logger", "strings.Replacer",
		"reflect.Value", "context.cancelCtx", "net.netFD", "net.Resolver", "database/sql.DB",
		"net/http.Client", "net/http.Server", "net/http.Transport", "internal/godebug.Setting",
		"github.com/sirupsen/logrus.TextFormatter":
		return true
	}
	return false
}

// printsItself reports whether a struct's String method says more than its fields.
func printsItself(t reflect.Type) bool {
	return slices.Contains([]string{"time", "math/big", "net/netip", "regexp", "reflect"}, t.PkgPath()) ||
		slices.Contains(bufferOwners, nameOf(t))
}

// atomicTarget returns *T for an atomic.Pointer[T], whose only word is an unsafe.Pointer.
func atomicTarget(t reflect.Type) reflect.Type {
	return t.Field(0).Type.Elem() // the field is _ [0]*T
}

// nameOf returns the type's full name without its type arguments.
func nameOf(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	return t.PkgPath() + "." + name
}
