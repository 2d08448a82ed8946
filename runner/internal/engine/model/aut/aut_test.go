package aut

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/proviso-go/proviso/vm/lts"
)

// describe lists the states and edges of an LTS, with labels by name.
func describe(l *lts.LTS) string {
	text := fmt.Sprint(l.States())
	for s := range int32(l.States()) {
		var edges []string
		for _, e := range l.Edges(s) {
			label := "~"
			if e.Label != lts.Tau {
				label = l.Alphabet()[e.Label]
			}
			edges = append(edges, fmt.Sprintf(" %d[%s]%d", s, label, e.To))
		}
		slices.Sort(edges)
		text += strings.Join(edges, "")
	}
	return text
}

var readings = []struct{ text, want string }{
	{"des (0,0,1)", "1"},
	{"des (0,2,2)\n(0,\"a\",1)\n(1,a,0)\n", "2 0[a]1 1[a]0"},
	{"\n  des\t( 0 , 2 , 2 )  \n\n ( 1 ,\t\"a\" , 0 ) \n(0, b c ,1)\n \n", "2 0[b c]1 1[a]0"},
	{"des (0,4,1)\n(0,i,0)\n(0,\"i\",0)\n(0,tau,0)\n(0,\"tau\",0)", "1 0[~]0"},
	{"des (2,3,3)\n(0,a,1)\n(2,b,0)\n(0,c,2)", "3 0[b]2 2[a]1 2[c]0"},
	{"des (0,2,2)\n(0,f(1, (2,3)),1)\n(1,\" é, 4) \",0)", "2 0[f(1, (2,3))]1 1[ é, 4) ]0"},
	{"des (0,2,2)\n(0,\"say \"a\\\"\",1)\n(1,say \"b\",0)", `2 0[say "a\"]1 1[say "b"]0`},
	{"des (7,2,900000000000)\n(899999999999,a,7)\n(7,b,899999999999)", "2 0[b]1 1[a]0"},
	{"des (0,4,3)\n(1,<ERROR>,1)\n(0,a,1)\n(0,b,2)\n(2,i,1)", "2 0[a]-1 0[b]1 1[~]-1"},
	{"des (0,2,2)\n(0,<ERROR>,0)\n(1,a,0)", "1 0[~]-1"},
	{"des (0,3,2)\n(0,<ERROR>,1)\n(1,<ERROR>,1)\n(1,a,0)", "2 0[<ERROR>]1 1[<ERROR>]1 1[a]0"},

	{"", "f:1: the file is empty; " + wantHeader},
	{"(0,a,1)", "f:1:1: " + wantHeader},
	{"des (0,1)", "f:1:9: " + wantHeader},
	{"des (0,-1,1)", "f:1:8: want a number"},
	{"des (0,1,1) (0,a,0)", "f:1:13: want a new line after the header"},
	{"des (0,0,0)", "f:1:6: there is no state 0: the header has 0 states, from 0"},
	{"des (0,1,99999999999999999999)", "f:1:10: the number is too large"},
	{"des (0,2,2)\n(0,a,1)\n", "f:2: the file ends after 1 of the header's 2 transitions"},
	{"des (0,2,20)\n(0,a,1)\n(1,a,1", "f:3:6: the transition does not end with )"},
	{"des (0,1,2)\n(0,a,1)\n\n(1,a,0)", "f:4:1: there are more transitions than the header's 1"},
	{"des (0,1,2)\n(0,éé,2)", "f:2:7: there is no state 2: the header has 2 states, from 0"},
	{"des (0,1,2)\n(0,a,-1)", "f:2:6: want a label, a comma and a state's number before )"},
	{"des (0,1,2)\n(0,1)", "f:2:4: want a label, a comma and a state's number before )"},
	{"des (0,1,2)\n(0 a,1)", "f:2:4: want a comma after the first state"},
	{"des (0,1,2)\n(0,\"a,1)", "f:2:4: the label lacks its closing quote"},
	{"des (0,1,2)\n(0,\"\",1)", "f:2:4: the label is empty"},
	{"des (0,1,2)\n(0,\xe9,1)", "f:2:4: the label is not UTF-8"},
	{"des (0,1,2)\ndes (0,1,2)", "f:2:1: " + wantTransition},
}

func TestRead(t *testing.T) {
	for _, test := range readings {
		l, err := Read(t.Context(), "f", iotest.OneByteReader(strings.NewReader(test.text)))
		got := fmt.Sprint(err)
		if err == nil {
			got = describe(l)
		}
		if got != test.want {
			t.Errorf("%q:\n got %s\nwant %s", test.text, got, test.want)
		}
	}
}

func TestHeadersAllocateNothing(t *testing.T) {
	for _, header := range []string{"des (0,1,1000000000)", "des (0,1000000000,1000000000)"} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _ = Read(t.Context(), "f", strings.NewReader(header+"\n(999999999,a,999999998)"))
		runtime.ReadMemStats(&after)
		if after.TotalAlloc-before.TotalAlloc > 1<<20 {
			t.Errorf("%s took %d bytes", header, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestStreamsThatFail(t *testing.T) {
	const start = "des (0,2,1)\n(0,a,0)\n(0,"
	if _, err := Read(t.Context(), "f", io.MultiReader(strings.NewReader(start), iotest.ErrReader(io.ErrClosedPipe))); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a broken stream: %v", err)
	}
	if _, err := Read(t.Context(), "f", strings.NewReader(start+strings.Repeat("a", longestLine))); fmt.Sprint(err) != "f:3: the line is longer than 16 MiB" {
		t.Errorf("a long line: %.100v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, "f", strings.NewReader(start)); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt: %v", err)
	}
	r, w := io.Pipe()
	if err := errors.Join(r.Close(), Write(w, loop("a"))); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("writing to a broken stream: %v", err)
	}
}

func loop(label string) *lts.LTS {
	return lts.Adopt([]string{"i", label}, []int{0, 1}, []lts.Edge{{Label: 1}})
}

func TestWriteRefusesWhatWouldChange(t *testing.T) {
	for _, label := range []string{"i", "tau", "<ERROR>", "", "a\nb", "a\r", "\xe9"} {
		var out bytes.Buffer
		if err := Write(&out, loop(label)); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("%q", label)) || out.Len() > 0 {
			t.Errorf("%q: wrote %q, %v", label, &out, err)
		}
	}
}

func TestRoundTripsInAnyOrder(t *testing.T) {
	alphabet := []string{"a", `"`, `"i"`, ` tau`, `\`, `\"`, `x",1)`, "é\t,"}
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		n := 1 + r.Int32N(30)
		b := lts.NewBuilder(alphabet)
		for range n {
			edges := make([]lts.Edge, 1+r.IntN(4))
			for i := range edges {
				edges[i] = lts.Edge{Label: r.Int32N(int32(len(alphabet))+1) - 1, To: r.Int32N(n+1) - 1}
			}
			b.Add(edges...)
		}
		var out strings.Builder
		if err := Write(&out, b.LTS()); err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(out.String(), "\n")
		body := lines[1:]
		if seed%2 == 0 {
			r.Shuffle(len(body), func(i, j int) { body[i], body[j] = body[j], body[i] })
		}
		l, err := Read(t.Context(), "f", strings.NewReader(strings.Join(lines, "\n")))
		if err != nil || describe(l) != describe(b.LTS()) || slices.Contains(l.Alphabet(), errorLabel) {
			t.Fatalf("seed %d: %v from\n%s", seed, err, &out)
		}
	}
}

// FuzzRead requires a place in each error, and that whatever is read survives
// minimisation and writing.
func FuzzRead(f *testing.F) {
	for _, test := range readings {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		l, err := Read(t.Context(), "f", strings.NewReader(text))
		if err != nil {
			line := 0
			_, _ = fmt.Sscanf(err.Error(), "f:%d:", &line) // an error without a place leaves it 0
			if line < 1 || line > 1+strings.Count(text, "\n") {
				t.Fatal(err)
			}
			return
		}
		for eq := lts.Strong; eq <= lts.Weak; eq++ {
			q, _, err := lts.Reduce(t.Context(), l, eq, 0)
			if err != nil {
				t.Fatal(err)
			}
			var out bytes.Buffer
			if err := Write(&out, q); err != nil {
				if slices.ContainsFunc(l.Alphabet(), func(label string) bool { return unwritable(label) != "" }) {
					return
				}
				t.Fatal(err)
			}
			again, err := Read(t.Context(), "again", &out)
			if err != nil {
				t.Fatal(err)
			}
			if d, err := lts.Compare(t.Context(), l, again, eq, 0); d != nil || err != nil {
				t.Fatalf("%v: %s became %s: %+v, %v", eq, describe(l), describe(again), d, err)
			}
		}
	})
}
