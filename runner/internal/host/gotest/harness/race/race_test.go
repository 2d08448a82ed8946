package race

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A naive thread or lock has the set of all accesses that happen before it.
type naive map[int]bool

func (n naive) learn(m naive) {
	for i := range m {
		n[i] = true
	}
}

type naiveAccess struct {
	addr, size uintptr
	kind       Kind
}

func (a naiveAccess) conflicts(b naiveAccess) bool {
	overlap := a.addr < b.addr+b.size && b.addr < a.addr+a.size
	writes := a.kind&Write != 0 || b.kind&Write != 0
	return overlap && writes && (a.kind&Atomic == 0 || b.kind&Atomic == 0)
}

func TestFindsTheFirstRaceAsANaiveDetectorDoes(t *testing.T) {
	var d Detector
	races, checked := 0, 0
	defer func(n int) { crowded = n }(crowded)
	for seed := range uint64(6000) {
		crowded = []int{1, 2, 16}[seed%3]
		r := rand.New(rand.NewPCG(seed, 0))
		d.Reset()
		threads, known := []*Thread{new(Thread)}, []naive{{}}
		locks, released := [2]Vector{}, [2]naive{{}, {}}
		var accesses []naiveAccess
	steps:
		for range 150 {
			i, l := r.IntN(len(threads)), r.IntN(2)
			switch n := r.IntN(12); {
			case n == 0 && len(threads) < 4:
				threads, known = append(threads, new(Thread)), append(known, naive{})
				threads[i].Fork(threads[len(threads)-1])
				known[len(known)-1].learn(known[i])
			case n == 1 && len(threads) > 1:
				d.End(threads[i])
				threads, known = slices.Delete(threads, i, i+1), slices.Delete(known, i, i+1)
			case n < 5:
				threads[i].Release(&locks[l])
				released[l].learn(known[i])
			case n < 9:
				threads[i].Acquire(locks[l])
				known[i].learn(released[l])
			default:
				a := naiveAccess{pageSize - 20 + uintptr(r.IntN(40)), 1 + uintptr(r.IntN(3)*r.IntN(6)), Kind(r.IntN(4))}
				var want []uintptr
				for j, b := range accesses {
					if !known[i][j] && a.conflicts(b) {
						want = append(want, uintptr(j))
					}
				}
				got := d.Access(threads[i], a.addr, a.size, a.kind, uintptr(len(accesses)), len(threads) == 1)
				if got == nil && want != nil || got != nil && !slices.Contains(want, got.First.Site) {
					t.Fatalf("seed %d: access %d has the race %v, want one with any of %v", seed, len(accesses), got, want)
				}
				if checked++; got != nil {
					races++
					break steps
				}
				known[i][len(accesses)] = true
				accesses = append(accesses, a)
			}
		}
	}
	if races < 1000 || checked < 10*races {
		t.Errorf("%d of %d accesses raced, which tests little", races, checked)
	}
}

func TestForgetsFreedMemoryOnly(t *testing.T) {
	var d Detector
	var a, b Thread
	d.Access(&a, 8, 16, Write, 0, false)
	d.Forget(func(addr uintptr) bool { return addr < 16 })
	if r := d.Access(&b, 8, 8, Write, 0, false); r != nil {
		t.Error("memory that was freed still races")
	}
	if r := d.Access(&b, 16, 8, 0, 0, false); r == nil {
		t.Error("memory that was kept does not race")
	}
}
