package tck_test

import (
	"context"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/assumptions/timing"
	"github.com/proviso-go/proviso/runner/internal/engine/model/tck"
	"github.com/proviso-go/proviso/vm/timed"
)

// watched fails if it gets go when 4 have passed, or when flag is set, or when w has been reset.
const watched = `process:E
location:E:e{initial:}
location:E:bad{labels:bad}
edge:E:e:e:go{provided:z<=4 && !flag : do:z=0}
edge:E:e:bad:go{provided:z>4}
edge:E:e:bad:go{provided:flag}
edge:E:e:bad:tau{provided:z>=1 && w<1}
sync:M@go:E@go
`

// component returns a network in which each line is a location or, with >, an edge of M.
func component(t *testing.T, lines ...string) *timed.Network {
	t.Helper()
	text := "system:s\nevent:go\nevent:tau\nclock:1:x\nclock:1:y\nclock:1:z\nclock:1:w\nint:1:0:1:0:flag\nint:1:0:3:0:own\nprocess:M\n"
	for _, line := range lines {
		if ends, rest, _ := strings.Cut(line, " "); strings.Index(ends, ">") == 1 {
			text += "edge:M:" + strings.Replace(ends, ">", ":", 1) + ":" + rest + "\n"
		} else {
			text += "location:M:" + line + "\n"
		}
	}
	f, err := tck.Parse("m.tck", text+watched)
	if err != nil {
		t.Fatal(err)
	}
	f.Forbidden = []string{"bad"}
	return f.Network
}

func TestMerging(t *testing.T) {
	// In the other locations nothing can be reached, so only their kinds keep them apart.
	const idle = "i{initial: : labels:i}"
	for _, m := range []struct {
		lines []string
		want  string
	}{
		{[]string{idle, "a{invariant:x<=1}", "b{invariant:x<=3}", "a>a tau"}, "location:M:a{invariant:x<=3} # stands for a, b\nedge:M:a:a:tau{provided:x<=1}"},
		{[]string{idle, "a{invariant:x<=1}", "b{invariant:x>=2&&x<=3}", "c{invariant:x>=1&&x<=2}"}, "location:M:a{invariant:x<=3} # stands for a, b, c"},
		{[]string{idle, "a{invariant:x<=1}", "b{invariant:x<1}", "c{invariant:y<=1}", "c>c go"}, "location:M:a{invariant:x<=1} # stands for a, b\nlocation:M:c{invariant:y<=1}"},
		{[]string{idle, "a{invariant:z<=1}", "b{invariant:z<=2}"}, "location:M:a{invariant:z<=1}\nlocation:M:b{invariant:z<=2}"},
		{[]string{idle, "a", "b{urgent:}", "c{committed:}", "d{labels:d}", "e"}, "location:M:a # stands for a, e\nlocation:M:b{urgent:}\nlocation:M:c{committed:}\nlocation:M:d{labels:d}"},
	} {
		a, err := timing.Synthesise(t.Context(), timing.Problem{Network: component(t, m.lines...), Holds: true})
		if err != nil || a.Cut != "" || !strings.Contains(tck.Format(a.Network), m.want) {
			t.Errorf("%q gives %v:\n%s", m.lines, err, tck.Format(a.Network))
		}
	}
}

func TestInterruptLeavesASoundAssumption(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	net := component(t, "a{initial: : invariant:x<=3}", "b{invariant:x<=3}", "a>b tau", "b>a go{do:x=0}")
	a, err := timing.Synthesise(ctx, timing.Problem{Network: net, Holds: true, Modal: true, Round: func(assumptions.Round) { cancel() }})
	if err != nil || a.Cut != "context canceled" || a.Check.Violations != nil {
		t.Errorf("got %+v, %v", a, err)
	}
}

func TestRevalidation(t *testing.T) {
	const a = "a{initial: : invariant:x<=3}"
	assumption := component(t, a, "a>a go{provided:x>=1 : do:x=0}")
	for _, r := range []struct {
		lines []string
		want  string
	}{
		{[]string{"a{initial: : invariant:y<=2}", "a>a go{provided:y>=2 : do:y=0}"}, ""},
		{[]string{"a{initial: : invariant:y<=1}", "b{invariant:y<=2}", "a>b tau{provided:y==1 : do:y=0; own=1}", "b>a go{do:y=0}"}, ""},
		{[]string{"a{initial: : invariant:y<=2}", "b{invariant:y<=2}", "a>b tau{provided:y>=1 : do:y=0}", "b>a go{do:y=0}"}, "after tau, M in b may stay longer"},
		{[]string{a, "a>a go{do:x=0}"}, "at the start, M in a can take go at a time when the assumption cannot"},
		{[]string{a, "a>a go{provided:x>=1 : do:x=0; flag=1}"}, "at the start, M in a can take go, and the assumption cannot, or not with the same effect"},
		{[]string{a, "a>a tau{do:w=0}"}, "at the start, M in a can take tau, and the assumption cannot"},
		{[]string{a, "a>a tau{do:own=own+1}"}, "after tau, tau, tau, M in a can take tau"},
		{[]string{a, "b{labels:bad}", "a>b tau"}, "after tau, M in b has the label bad"},
		{[]string{a, "a>a tau{do:y=x}"}, "m.tck:12: one clock is set from another"},
	} {
		if got := doubt(t, assumption, component(t, r.lines...)); !strings.HasPrefix(got, r.want) || r.want == "" && got != "" {
			t.Errorf("%q:\n got %s\nwant %s", r.lines, got, r.want)
		}
	}
}
