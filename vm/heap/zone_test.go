package heap_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/proviso-go/proviso/vm/heap"
)

func TestFixedZones(t *testing.T) {
	captured := time.FixedZone("z", 3600)
	var zone *time.Location
	constants := heap.NewConstants([]heap.Root{root("captured", &captured)}, nil)
	constants.Keep(heap.Elements)
	data := build(t, &zone, constants)
	stateOf := func(z *time.Location) []byte {
		zone = z
		return save(t, data)
	}
	made := stateOf(time.FixedZone("z", 3600))
	if !bytes.Equal(made, stateOf(time.FixedZone("z", 3600))) || bytes.Equal(made, stateOf(time.FixedZone("z", 7200))) {
		t.Error("a new zone is not known by its content")
	}
	data.Load(made)
	if name, offset := time.Unix(0, 0).In(zone).Zone(); name != "z" || offset != 3600 || zone == captured {
		t.Errorf("a new zone is loaded as %s, %d", name, offset)
	}
	for _, old := range []*time.Location{captured, time.UTC, time.Local, time.FixedZone("", 3600)} {
		state := stateOf(old)
		data.Load(made)
		data.Load(state)
		if zone != old {
			t.Errorf("the zone %q has lost its identity", old)
		}
	}
}
