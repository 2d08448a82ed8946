package tck_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/model/tck"
	"github.com/proviso-go/proviso/vm"
)

const head = `system:s
event:e
clock:1:x
clock:2:y
int:1:-5:9:0:n
int:3:0:9:1:a
process:P
location:P:from{initial:}
location:P:mid
location:P:goal{labels:goal}
`

// twoSteps begins at line 11.
func twoSteps(first, second string) string {
	return head + "edge:P:from:mid:e{" + first + "}\nedge:P:mid:goal:e{provided:" + second + "}\n"
}

// outcome words a search for the goal by its delays.
func outcome(t *testing.T, text string) string {
	r, err := search(t, text, "goal", vm.Options{})
	switch {
	case err != nil:
		return err.Error()
	case r.Incomplete != "":
		return "incomplete: " + r.Incomplete
	case r.Violations == nil:
		return "holds"
	}
	words := "waits"
	for _, step := range r.Violations[0].Trace[1:] {
		words += " " + step.Delay.RatString()
	}
	return words
}

var meanings = []struct{ first, second, want string }{
	{"do:n=2+3*2-1", "n==7", "waits 0 0"},
	{"do:n=8-2-1; a[0]=8/2/2; a[1]=8-(2-1); a[2]=8/(4/2)", "n==5&&a[0]==2&&a[1]==7&&a[2]==4", "waits 0 0"},
	{"do:n=-7/2; a[0]=-(-7%2); a[1]=1- -1", "n==-3 && a[0]==1 && a[1]==2", "waits 0 0"},
	{"do:n=1", "!n==2 && !(n&&0) && n && 0<n<=1", "waits 0 0"},
	{"do:n=1", "!n", "holds"},
	{"do:local i; local b[2]; while i<3 do b[1]=b[1]+a[i]; i=i+1; end; n=b[1]", "n==3", "waits 0 0"},
	{"do:if n then nop else local k=4; n=k end; if n>3 then local k=1; n=n+k end", "n==5", "waits 0 0"},
	{"do:n=1 : do:n=n*3 : provided:x>=1 : provided:x>=2", "n==(if a[2]&&n then 3 else 4)", "waits 2 0"},
	{"do:n=5", "n<3 && a[n]==1", "holds"},
	{"provided:1<x<2 : do:y[n+1]=0", "y[1]>0 && y[0]<2", "waits 4/3 1/3"},
	{"provided:x==2 : do:y[0]=x+3; x=1", "y[0]==9 && x==5", "waits 2 4"},
	{"provided:x>=7 : do:y[0]=x; x=0", "y[0]<7", "holds"},
	{"provided:x>=2147483647 : do:x=0", "x>=2147483647 && y[0]>-1", "waits 2147483647 2147483647"},
	{"provided:x>2147483647", "x<=2147483647", "holds"},

	{"do:n=10", "", "m.tck:11: n=10 would give n the value 10, outside its range -5..9"},
	{"provided:x<0 : do:n=10", "", "holds"},
	{"do:n=3", "a[n]", "m.tck:12: a[n] has the index 3, outside 0..2 (after e)"},
	{"do:y[n-1]=0", "", "m.tck:11: y[n-1] has the index -1, outside 0..1"},
	{"do:n=1/n", "", "m.tck:11: 1/n divides by zero"},
	{"do:n=65536*65536/65536/65536", "", "m.tck:11: 65536*65536 is 4294967296, which does not fit in 32 bits"},
	{"do:x=n-1", "", "m.tck:11: x=n-1 sets a clock by the negative value -1"},
	{"do:while 1 do nop end", "", "incomplete: m.tck:11: a while loop has not ended after 1048576 turns"},

	{"provided:x-y[0]<1", "", "m.tck:11:28: a diagonal guard, which compares two clocks, is not supported"},
	{"provided:x<y[0]", "", "m.tck:11:28: a diagonal guard"},
	{"provided:x+1<2", "", "m.tck:11:28: a clock must stand alone"},
	{"provided:x!=2", "", "m.tck:11:28: a clock cannot be compared by !="},
	{"provided:!(x<2)", "", "m.tck:11:30: clock x cannot stand here"},
	{"provided:n&&x", "", "m.tck:11:31: clock x cannot stand here"},
	{"do:if x<1 then nop end", "", "m.tck:11:25: clock x cannot stand here"},
	{"do:n=(if x<1 then 1 else 0)", "", "m.tck:11:24: clock x cannot stand here"},
	{"do:n=x", "", "m.tck:11:24: clock x cannot stand here"},
	{"do:x=y[0]-1", "", "m.tck:11:24: a clock can only be set to"},
	{"do:n=(n<1)", "", "m.tck:11:25: n<1 is a test, where a number is needed"},
	{"provided:n<1||n>2", "", "m.tck:11:31: the format has no ||"},
	{"provided:x<1.5", "", `m.tck:11:30: expected a whole number, but found "1.5"`},
	{"provided:x<2147483648", "", "m.tck:11:30: 2147483648 is outside"},
	{"provided:a==1", "", "m.tck:11:28: a is an array, and needs an index"},
	{"provided:n=1", "", `m.tck:11:29: expected the end of the attribute provided, but found '='`},
	{"do:local n", "", "m.tck:11:28: variable n is declared twice"},
	{"do:local b[n]", "", "m.tck:11:28: the size of b must be a constant"},
	{"do:if n then local k end; n=k", "", "m.tck:11:47: variable k has not been declared"},
	{"provided:" + strings.Repeat("(", 5000), "", "m.tck:11:2028: this is nested more than 1000 deep"},
	{"provided:0" + strings.Repeat("+1", 5000), "", "m.tck:11:28: this expression has more than 1000 levels"},
}

func TestGuardsAndStatements(t *testing.T) {
	for _, m := range meanings {
		text := twoSteps(m.first, m.second)
		got := outcome(t, text)
		if !strings.HasPrefix(got, m.want) {
			t.Errorf("%.60s, then %s:\n got %s\nwant %s", m.first, m.second, got, m.want)
		}
		if f, err := tck.Parse("m.tck", text); err == nil && !strings.Contains(got, "m.tck") && outcome(t, tck.Format(f.Network)) != got {
			t.Errorf("%s means something else as\n%s", m.first, tck.Format(f.Network))
		}
	}
}

func TestDeclarations(t *testing.T) {
	const q = "process:Q\nlocation:Q:l{initial:}\n"
	for _, d := range []struct{ text, want string }{
		{"", "m.tck:1:1: the file has no system with a process"},
		{"event:e", "m.tck:1:1: the file must begin with system:NAME"},
		{head + "system:t", "m.tck:11:1: a file has only one system"},
		{head + "locaton:P:l", `m.tck:11:1: locaton is not a declaration; did you mean "location"?`},
		{head + "edge:P:from:gaol:e", `m.tck:11:13: location gaol has not been declared; did you mean "goal"?`},
		{head + "location:P:mid", "m.tck:11:12: location mid is declared twice"},
		{head + "edge:P:from:goal:e{do:local k}\nint:1:0:1:0:k", "m.tck:12:13: variable k is declared twice"},
		{head + "location:P:é", `m.tck:11:12: expected the name of the location, but found 'é'`},
		{head + "location:P:l{initial}", `m.tck:11:21: expected ":", but found '}'`},
		{head + "location:P:l{urgent:\n", "m.tck:11:13: this brace is not closed"},
		{head + "location:P:l{labels:a b}", "m.tck:11:21: labels are separated by commas"},
		{head + "int:1:0:1:2:k", "m.tck:11:1: the initial value 2 is outside the range 0..1"},
		{head + "int:2000000000:0:1:0:k", "m.tck:11:1: there are more than 65536 integers"},
		{head + "clock:998:z", "m.tck:11:1: there are more than 1000 clocks"},
		{head + "process:Q", "m.tck:11:1: process Q has no initial location"},
		{head + "sync:P@e:P@e", "m.tck:11:10: process P takes part twice"},
		{head + q + "edge:Q:l:l:e{provided:n}\nsync:P@e:Q@e?", "m.tck:13:1: this edge has a guard, but Q@e is synchronised weakly"},
		{head + "process:Q\nlocation:Q:l{initial: : invariant:x>0}", "the model has no initial state"},
		// Statements run in the order of the sync, and all guards see the state before them.
		{twoSteps("do:n=n*2", "n==2") + q + "edge:Q:l:l:e{provided:n!=1 : do:if !n then n=1 end}\nsync:Q@e:P@e", "waits 0 0"},
		{twoSteps("do:n=n*2", "n==2") + q + "edge:Q:l:l:e{do:if !n then n=1 end}\nsync:P@e:Q@e", "holds"},
		{strings.ReplaceAll(twoSteps("provided:x>=1", "x>=3"), "\n", " # é\n"), "waits 1 2"},
		{twoSteps("\n provided : x >= 1 &&\n n == 0 :\n do: x = 0 ;\n", "x>=3"), "waits 1 3"},
	} {
		if got := outcome(t, d.text); !strings.HasPrefix(got, d.want) {
			t.Errorf("%s:\n got %s\nwant %s", strings.TrimPrefix(d.text, head), got, d.want)
		}
	}
}

func TestUnknownAttributesAreNamed(t *testing.T) {
	f, err := tck.Parse("m.tck", head+"location:P:k{colour:red}\nlocation:P:l{colour:x marks it}")
	if want := `[m.tck:11: the location attribute colour is ignored]`; err != nil || fmt.Sprint(f.Warnings) != want {
		t.Errorf("got %v, %v", f, err)
	}
}

func TestAttributeThatSeemsMeantIsRefused(t *testing.T) {
	for line, want := range map[string]string{
		"location:P:k{invarient:x<1}":    `m.tck:11:14: there is no location attribute invarient; did you mean "invariant"?`,
		"location:P:k{label:bad}":        `did you mean "labels"?`,
		"edge:P:from:mid:e{urgent:}":     "the attribute urgent is for each location, and means nothing for this edge",
		"edge:P:from:mid:e{reset:x = 0}": "what it says of x would be lost",
		"edge:P:from:mid:e{guard:1<n}":   "what it says of n would be lost",
		"edge:P:from:mid:e{set:a[0]=1}":  "what it says of a would be lost",
	} {
		if _, err := tck.Parse("m.tck", head+line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

// The zone of the longer way includes that of the shorter one, which is still waiting.
func TestTraceIsShortest(t *testing.T) {
	text := head + `location:P:round
edge:P:from:round:e
edge:P:from:mid:e{provided:x>=2}
edge:P:round:mid:e
edge:P:mid:goal:e{provided:x<=5}`
	if got := outcome(t, text); got != "waits 2 0" {
		t.Error(got)
	}
}

func TestLimits(t *testing.T) {
	endless := strings.Replace(head, "-5:9", "0:2000000000", 1) + "edge:P:from:from:e{do:n=n+1}"
	// Every combination of edges is tried, and the last guard refuses each.
	futile, sync := head+"edge:P:from:from:e{provided:n}\n", "sync"
	for i := range 60 {
		futile += strings.ReplaceAll("process:Q\nlocation:Q:l{initial:}\nedge:Q:l:l:e\nedge:Q:l:l:e\n", "Q", fmt.Sprint("Q", i))
		sync += fmt.Sprintf(":Q%d@e", i)
	}
	for _, l := range []struct {
		text, want string
		opts       vm.Options
		time       time.Duration
	}{
		{endless, "the limit of 7 states was reached", vm.Options{MaxStates: 7}, time.Hour},
		{endless, "the depth limit of 3 steps was reached", vm.Options{MaxDepth: 3}, time.Hour},
		{endless, "the memory budget of 1 MiB was reached", vm.Options{MaxMemory: 1 << 20}, time.Hour},
		{futile + sync + ":P@e", "context deadline exceeded", vm.Options{}, 20 * time.Millisecond},
	} {
		f, err := tck.Parse("m.tck", l.text)
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), l.time)
		r, err := (&vm.Timed{Network: f.Network}).Search(ctx, l.opts)
		cancel()
		if err != nil || r.Incomplete != l.want {
			t.Errorf("got %+v, %v; want %s", r, err, l.want)
		}
	}
}

// FuzzParse requires that what is read is written in a form that reads the same, and that its
// search ends without a defect.
func FuzzParse(f *testing.F) {
	for _, m := range meanings[:14] {
		f.Add(twoSteps(m.first, m.second) + "process:Q\nlocation:Q:l{initial: : invariant:y[1]<=9 : urgent:}\nedge:Q:l:l:e\nsync:P@e:Q@e?")
	}
	f.Fuzz(func(t *testing.T, text string) {
		read, err := tck.Parse("m.tck", text)
		if err != nil {
			return
		}
		written := tck.Format(read.Network)
		again, err := tck.Parse("m.tck", written)
		if err != nil || tck.Format(again.Network) != written {
			t.Fatalf("%v\n%s", err, written)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		read.Forbidden = []string{"goal"}
		if _, err := (&vm.Timed{Network: read.Network}).Search(ctx, vm.Options{Deadlock: true, AllErrors: true, MaxStates: 200}); err != nil && strings.Contains(err.Error(), "defect") {
			t.Fatal(err)
		}
	})
}
