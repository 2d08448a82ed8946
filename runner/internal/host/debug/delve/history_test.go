//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/debug/watch"
)

// A file is an object as its program has it. A copy takes the state along.
type file struct{ open, reads, name uint64 }

const (
	opens = iota
	reads
	closes
)

// call reports whether the event is legal.
func (f *file) call(event int) bool {
	legal := (f.open == 0) == (event == opens)
	switch event {
	case opens:
		f.open = 1
	case reads:
		f.reads++
	case closes:
		f.open = 0
	}
	return legal
}

func (f *file) image() image { return image{f.open, f.reads, f.name} }

// A bench shows files to a history, as the breakpoints do.
type bench struct {
	*history
	watcher *watch.Watcher
	tracks  map[*file]*track
	begun   int
}

func (b *bench) begin(f *file) *track {
	b.begun++
	b.tracks[f] = &track{Object: b.watcher.NewObject(), number: b.begun}
	return b.tracks[f]
}

func (b *bench) call(f *file, event int) (legal bool) {
	t := b.tracks[f]
	switch {
	case t == nil:
		t = b.begin(f)
		b.arrived(t, f.image(), "copy")
	case b.isReset(t, f.image()):
		t = b.begin(f)
		b.born(t, f.image())
	default:
		b.between(t, f.image(), "overwritten")
	}
	t.last = f.image()
	before := t.States()
	if refusal := b.watcher.Step(t.Object, watch.Call{Event: event}); refusal != nil {
		b.watcher.Fail(refusal, t.Object, "", func(uint64) string { return "" }, nil)
	}
	t.running = []*activeCall{{moves: !slices.Equal(before, t.States())}}
	legal = f.call(event)
	b.during(t, f.image(), 0, "overwritten")
	t.last, t.running = f.image(), nil
	b.returned(t)
	return legal
}

// The reference is the program's own knowledge of its objects.
func TestHistoryAgainstProgram(t *testing.T) {
	spec, err := fsp.ParseInterface(t.Context(), "f", "S0 = (open -> S1), S1 = (read -> S1 | close -> S0).")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]int{}
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 0))
		w, _ := watch.New("f", spec)
		b := &bench{history: newHistory(make(layout, 3), 24, seed%2 == 0), watcher: w, tracks: map[*file]*track{}}
		files, legal, ordinary := []*file{{}}, true, seed%3 == 0
		for step := 0; step < 20 && legal; step++ {
			f, other := files[r.IntN(len(files))], files[r.IntN(len(files))]
			switch n := r.IntN(16); {
			case n == 0:
				files = append(files, &file{name: r.Uint64N(3)})
			case n == 1:
				f.name = r.Uint64()
			case n == 2 && !ordinary:
				*f = file{name: r.Uint64N(3)}
			case n == 3 && !ordinary:
				*f = *other
			case n == 4 && !ordinary:
				files = append(files, &file{f.open, f.reads, f.name})
			case r.IntN(20) == 0:
				legal = b.call(f, r.IntN(3))
			case f.open == 0:
				b.call(f, opens)
			default:
				b.call(f, reads+r.IntN(2))
			}
		}
		got := w.Report("no call")
		switch {
		case got.Verdict == report.Holds && !legal, got.Verdict == report.Violated && legal:
			t.Fatalf("seed %d: %s", seed, got.Verdict)
		case got.Verdict == report.Incomplete && ordinary && legal && got.Reason != "no call":
			t.Fatalf("seed %d: an ordinary program is incomplete: %s", seed, got.Reason)
		case !ordinary:
			seen[got.Verdict]++
		}
	}
	if len(seen) < 3 {
		t.Errorf("too few kinds of verdict: %v", seen)
	}
	t.Log(seen)
}
