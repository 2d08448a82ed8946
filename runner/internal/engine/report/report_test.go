package report

import (
	"slices"
	"testing"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
)

func TestFilledFieldIsNotGone(t *testing.T) {
	changes := []heap.Change{{Path: "q", Old: "nil"}, {Path: "q[0]", New: "1"}, {Path: "qs[0]", Old: "2"}}
	got := NewStep(vm.Record{Effects: []vm.Effect{{Changes: changes}}}, false).Effects[0].Changes
	if want := []Change{{"q[0]", "", "1"}, {"qs[0]", "2", ""}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
