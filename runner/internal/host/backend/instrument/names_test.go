package instrument_test

import (
	"reflect"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/vm/heap"
)

// namingsOf analyses a package p, which has the given declarations.
func namingsOf(t *testing.T, declarations string) map[string]heap.Naming {
	t.Helper()
	const head = `package p

import ("fmt"; "os"; "strconv"; "strings"; "time")

var _, _, _, _, _ = fmt.Sprint, os.Exit, strconv.Itoa, strings.Join, time.Now
`
	return instrument.Analyze(load(t, head+declarations)).Plan.Namings
}

func TestNamesOfConstants(t *testing.T) {
	got := namingsOf(t, `
type Role int
const (Follower Role = iota; _; Leader; Default = Follower; None Role = -1)
type Phase string
const Open Phase = "o\n"
type Real float64
const Half Real = 0.5
const Untyped, Timeout = 2, time.Second

func f() { const private Role = 7; type local uint8; const (a local = iota; b); type twice int; const x twice = 1 }
func g() { type twice int }
`)
	want := map[string]heap.Naming{
		"p.Role":  {Constants: map[string]string{"0": "Follower", "2": "Leader", "-1": "None"}},
		"p.Phase": {Constants: map[string]string{`"o\n"`: "Open"}},
		"p.local": {Constants: map[string]string{"0": "a", "1": "b"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestHarmlessStringMethods(t *testing.T) {
	const others = `
type T int
type Other int
type Loud int
var (names = []string{"a"}; byValue = map[T]string{}; calls int; shared strings.Builder; hook func() string)
func (o Other) String() string { return names[o] }
func (l Loud) String() string { calls++; return "" }
func helper(t T) string { return names[t] }
func again(t T) string { return t.String() }
`
	for body, want := range map[string]bool{
		`return [...]string{"a", "b"}[t]`:                                                                    true,
		`switch t { case 0: return helper(t) }; panic(t == 1)`:                                               true,
		`return "T(" + strconv.Itoa(int(t)) + ")"`:                                                           true,
		`if s, ok := byValue[t]; ok { return s }; return fmt.Sprintf("%s%%%d", Other(t), t)`:                 true,
		`var b strings.Builder; for i := range 3 { fmt.Fprint(&b, i); b.WriteByte(1) }; return b.String()`:   true,
		`var list []string; for ; t > 0; t /= 2 { list = append(list, "x") }; return strings.Join(list, "")`: true,
		`b := make([]byte, 1); b[0] = byte(t); var a [1]struct{ n int }; a[0].n++; return string(b)`:         true,
		`return time.Duration(t).String()`:                                                                   true,

		`calls++; return ""`:                          false,
		`byValue[t] = "x"; return ""`:                 false,
		`alias := names; alias[0] = "x"; return ""`:   false,
		`p := &calls; *p = 1; return ""`:              false,
		`for calls = range 3 {}; return ""`:           false,
		`delete(byValue, t); return ""`:               false,
		`return append(names[:0], "x")[0]`:            false,
		`shared.WriteByte(1); return ""`:              false,
		`fmt.Fprint(&shared, 1); return ""`:           false,
		`return fmt.Sprint(t)`:                        false,
		`return fmt.Sprintf("%d %v", t, t)`:           false,
		`return fmt.Sprintf("%[2]d %[1]v", t, 1)`:     false,
		`return fmt.Sprint([]T{t})`:                   false,
		`return fmt.Sprint(any(t))`:                   false,
		`return fmt.Sprint(struct{ L Loud }{})`:       false,
		`return again(t)`:                             false,
		`return hook()`:                               false,
		`os.Exit(1); return ""`:                       false,
		`return time.Now().String()`:                  false,
		`go helper(t); return ""`:                     false,
		`defer func() { calls = 0 }(); return "late"`: false,
	} {
		if got := !namingsOf(t, others+"func (t T) String() string { "+body+" }")["p.T"].Unsafe; got != want {
			t.Errorf("harmless is %v, want %v: %s", got, want, body)
		}
	}
}

func TestWrappedErrorIsHarmlessIfAllErrorsAre(t *testing.T) {
	const wrapper = `
type Wrapper struct{ inner error }
type Inner int
var calls int
func (w *Wrapper) Error() string { return fmt.Sprint("in ", w.inner) }
`
	if got := namingsOf(t, wrapper+`func (Inner) Error() string { return "" }`); len(got) > 0 {
		t.Errorf("got %v", got)
	}
	got := namingsOf(t, wrapper+`func (Inner) Error() string { calls++; return "" }`)
	if !got["p.Wrapper"].Unsafe || !got["errors.joinError"].Unsafe {
		t.Errorf("got %v", got)
	}
}
