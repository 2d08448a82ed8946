package label

import (
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for list, want := range map[string][]string{
		"":                         nil,
		" , ;":                     nil,
		",a; b ,,go home\u00a0":    {"a", "b", "go home"},
		"abort(5000, true),e(1;2)": {"abort(5000, true)", "e(1;2)"},
		`say("a), \"b"),c`:         {`say("a), \"b")`, "c"},
		` "a, b" ,"",3`:            {`"a, b"`, `""`, "3"},
		`5" disk,8" disk`:          {`5" disk`, `8" disk`},
		"a`,b,`null,c` ,``,d`":     {"a,b", "null", "c ", "`", "d`"},
		"say(\"`\"),x":             {"say(\"`\")", "x"},
		"a),b(,c":                  {"a)", "b(,c"},
		"déjà;vu":                  {"déjà", "vu"},
	} {
		if got := Split(list); !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, want %q", list, got, want)
		}
	}
}

var alphabet = []string{
	"send", "abort(5000,true)", "abort(1,false)", "abort", "put(1)", `put("1")`,
	`say("a, b")`, "say(hi)", `say("x#y")`, "go home", "a,b",
}

func TestResolve(t *testing.T) {
	for list, want := range map[string][]string{
		"go home,send,go home":     {"go home", "send"},
		"abort(1,false),abort":     {"abort(1,false)", "abort(5000,true)", "abort"},
		"abort ( 5000 , true )":    {"abort(5000,true)"},
		"abort(1#false),abort()":   {"abort(1,false)", "abort"},
		`put( "1" ),put( 1 )`:      {`put("1")`, "put(1)"},
		`say( "a, b" ),say("hi")`:  {`say("a, b")`, "say(hi)"},
		`say( "x#y"),"a,b",send()`: {`say("x#y")`, "a,b", "send"},
	} {
		if got, err := Resolve(Split(list), alphabet); err != nil || !slices.Equal(got, want) {
			t.Errorf("Resolve(%q) = %q, %v, want %q", list, got, err, want)
		}
	}
}

func TestResolveErrors(t *testing.T) {
	for name, want := range map[string]string{
		"sned":            `unknown event "sned"; did you mean "send"?`,
		"abrot(1,false)":  `unknown event "abrot"; did you mean "abort"?`,
		"launch":          `unknown event "launch"; the events are send, abort, put, say, go home, a,b`,
		"abort(500,true)": `event "abort" has no label abort(500,true); did you mean "abort(5000,true)"?`,
		"send(123456)":    `event "send" has no label send(123456); its labels are send`,
		"put()":           `event "put" has no label put(); did you mean "put(1)"?`,
	} {
		if _, err := Resolve([]string{name}, alphabet); err == nil || err.Error() != want {
			t.Errorf("Resolve(%q): %v, want %s", name, err, want)
		}
	}
	_, err := Resolve([]string{"launch"}, strings.Split("abcdefghijklmnopqrst", ""))
	if err == nil || !strings.HasSuffix(err.Error(), "k, l and 8 more") {
		t.Errorf("with many events: %v", err)
	}
}

func FuzzResolve(f *testing.F) {
	for _, l := range append(alphabet, "e()", "e(", `e(")`, "(,)", "e(a(b),c)") {
		f.Add(l)
	}
	f.Fuzz(func(t *testing.T, l string) {
		if got, err := Resolve([]string{l}, []string{l}); err != nil || !slices.Equal(got, []string{l}) {
			t.Errorf("%q resolves to %q, %v", l, got, err)
		}
		if slices.Contains(Split(l), "") {
			t.Errorf("Split(%q) has an empty item", l)
		}
	})
}
