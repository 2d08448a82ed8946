package heap_test

import (
	"runtime"
	"testing"

	"github.com/proviso-go/proviso/vm/heap"
)

type (
	rank     int
	noisy    int
	quitting int
	stalling int
	ballot   struct{ Round, Owner int }
	election struct {
		Rank   rank
		Votes  map[rank]bool
		Ballot ballot
		Next   *election
		Any    any
	}
)

var (
	noisyCalls int
	unstall    = make(chan struct{})
)

func (noisy) String() string    { noisyCalls++; return "printed" }
func (quitting) String() string { runtime.Goexit(); return "" }
func (stalling) String() string { <-unstall; return "" }
func (ballot) String() string   { return "1.2" }

func setNamings(t *testing.T) {
	const path = "github.com/proviso-go/proviso/vm/heap_test."
	heap.SetNamings(map[string]heap.Naming{
		path + "rank":  {Constants: map[string]string{"1": "Leader"}},
		path + "stage": {Constants: map[string]string{"0": "first", "2": "third"}},
		path + "noisy": {Constants: map[string]string{"0": "quiet"}, Unsafe: true},
	})
	t.Cleanup(func() { heap.SetNamings(nil) })
}

func TestText(t *testing.T) {
	setNamings(t)
	cycle := &link{}
	cycle.next = cycle
	for want, value := range map[string]any{
		"nil":         nil,
		`"a"`:         "a",
		"[Leader 2]":  []rank{1, 2},
		"[LAS third]": []stage{0, 2}, // its String panics on the second
		"quiet":       noisy(0),
		"quitting(3)": quitting(3),
		"election{Rank: Leader, Votes: map[0:false Leader:true], Ballot: 1.2, Next: nil, Any: link{n: 1, next: nil}}": election{
			Rank: 1, Votes: map[rank]bool{1: true, 0: false}, Any: link{n: 1},
		},
		"&link{n: 0, next: &link{n: 0, next: &link{n: 0, next: &link{n: 0, next: &link{n: 0, next: &link{n: 0, next: …}}}}}}": cycle,
	} {
		if got := heap.Text(value); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if noisyCalls > 0 {
		t.Error("an unsafe method was called")
	}
}

func TestWordings(t *testing.T) {
	setNamings(t)
	defer func() { noisyCalls = 0 }()
	byRank := map[rank]noisy{1: 0}
	data, err := heap.New([]heap.Root{root("m", &byRank)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for wording, want := range map[heap.Wording]string{heap.Named: "m[Leader] = quiet", heap.Unnamed: "m[1] = 0", heap.Printed: "m[1] = printed"} {
		if f := data.FieldsIn(wording)[0]; f.Path+" = "+f.Value != want {
			t.Errorf("got %v, want %s", f, want)
		}
	}
}

func TestStringThatDoesNotReturn(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the method")
	}
	if got := heap.Text([]stalling{1, 2}); got != "[1 2]" {
		t.Errorf("got %s", got)
	}
}
