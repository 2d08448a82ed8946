package watch

import (
	"strings"
	"testing"
)

func TestSpellings(t *testing.T) {
	const file = `S0 = (open -> S1),
		S1 = (put[1] -> S1 | abort[5]['true] -> S1 | say['v__a_20b] -> S1 | e__Send -> S1 | fork[1].get -> S1
			| get.[0] -> S1 | cell.[1].[2] -> S1 | door.shut -> S1 | go[1] -> S1 | go[2] -> S2 | close -> S0),
		S2 = (go[1] -> S1 | close -> S0).`
	for _, text := range []string{
		"put(1)", "put[1]", "put.1", "put.[1]", "PUT[1]", " Put( 1 ) ", `put("1")`, "put", "put['v__1]",
		"abort(5,true)", "abort(5, true)", "abort(5#true)", "abort[5]['true]", "abort.5.true", "abort",
		"say(a b)", `say("a b")`, "say['v__a_20b]", "Send", "send", "e__Send", "fork.1.get", "fork[1].get",
		"get", "get(0)", "get[ 0 ]", "abort[ 5 ][ 'true ]", "cell", "cell(1,2)",
		"door(shut)", "door['shut]", "go", "close()", "close(3)", "close[3]", "close.3", "Close(a, b)",
	} {
		if got := judge(t, file, "open", text); got != "holds " {
			t.Errorf("open, %s: %s", text, got)
		}
		if got := judge(t, file, text); !strings.HasPrefix(got, "violated log:1") {
			t.Errorf("%s: %s", text, got)
		}
	}
	for _, text := range []string{"close (forced)", "close.go", "close(3) failed", "putting", "put away", "door", "fork", ""} {
		if got := judge(t, file, text, "open"); got != "holds " {
			t.Errorf("%q is no event: %s", text, got)
		}
	}
	for log, want := range map[string]string{
		"open put(2)":            "incomplete log:2: put(2) has arguments that the interface does not name; its labels are put(1)",
		"open put[2]":            "incomplete",
		"open put.two":           "incomplete",
		"open put()":             "incomplete",
		"open put(1,2)":          "incomplete",
		"open cell(2,1)":         "incomplete",
		"open cell.1":            "incomplete",
		"open door(ajar)":        "incomplete",
		"put(2)":                 "incomplete",
		"open put(2) open":       "violated log:3",
		"open go close":          "holds",
		"open go(2) go":          "incomplete log:3: go may be any of go(1), go(2)",
		"open go put(1)":         "incomplete log:2: go may be any of",
		"open go open":           "violated log:3",
		"open go(2) go(3) put.1": "incomplete",
	} {
		if got := judge(t, file, strings.Fields(log)...); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s, want %s", log, got, want)
		}
	}
}
