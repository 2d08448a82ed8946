//go:build proviso

package schedules

import (
	"sync"
	"sync/atomic"
	"testing"
)

// ABA: a compare-and-swap sees that the head is A, as it was. It cannot see that A has left and come back.

// A freeList hands out slots without a lock. Slot 0 ends the list.
type freeList struct {
	head atomic.Uint64 // the first slot in the low half, and a version in the high half
	next [4]atomic.Uint32
	tick uint64 // what each change adds to the version
}

func (l *freeList) swap(old uint64, first uint32) bool {
	version := old>>32 + l.tick
	return l.head.CompareAndSwap(old, version<<32|uint64(first))
}

func (l *freeList) take() uint32 {
	for {
		head := l.head.Load()
		slot := uint32(head)
		if l.swap(head, l.next[slot].Load()) {
			return slot
		}
	}
}

func (l *freeList) give(slot uint32) {
	for {
		head := l.head.Load()
		l.next[slot].Store(uint32(head))
		if l.swap(head, slot) {
			return
		}
	}
}

func TestABA(t *testing.T) { shareSlots(t, &freeList{tick: 0}) }

// With a version that counts the changes, the head never comes back to an old value.
func TestABAMended(t *testing.T) { shareSlots(t, &freeList{tick: 1}) }

func shareSlots(t *testing.T, l *freeList) {
	l.give(3)
	l.give(2)
	l.give(1)
	var kept uint32
	var wg sync.WaitGroup
	wg.Go(func() {
		borrowed := l.take()
		kept = l.take()
		l.give(borrowed)
	})
	l.take()
	wg.Wait()
	if l.take() == kept {
		t.Errorf("slot %d is handed out twice", kept)
	}
}
