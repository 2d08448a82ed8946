//go:build linux && amd64

// Code that the harness cannot see counts against the tests that run it, and against no other.
package unseen

import (
	"sync"
	"testing"
	"time"
	"unsafe"
)

func twice(f func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Go(f)
	wg.Wait()
}

var count int64

//go:norace
func bump() { count++ }

//go:linkname nanotime runtime.nanotime
func nanotime() int64

//go:linkname move  runtime.memmove
func move(to, from unsafe.Pointer, n uintptr)

func init() { Increment(new(int64)) }

func TestHoldsWithoutAny(*testing.T)     { twice(func() {}) }
func TestIncompleteNoRace(*testing.T)    { twice(bump) }
func TestIncompleteAssembly(*testing.T)  { twice(func() { Increment(&count) }) }
func TestIncompleteRealClock(*testing.T) { nanotime() }
func TestRaceBesideAssembly(*testing.T)  { twice(func() { Increment(new(int64)); count++ }) }
func TestIncompleteLinkedMove(t *testing.T) {
	twice(func() { move(unsafe.Pointer(&count), unsafe.Pointer(new(int64)), 8) })
}

func TestIncompleteSleepIsNotReal(t *testing.T) {
	start := nanotime()
	if time.Sleep(time.Hour); nanotime()-start < int64(time.Hour) {
		t.Error("it has woken early")
	}
}

// This is how package x/sys/unix goes past package syscall.
const SYS_GETTID = 186

func RawSyscallNoError(uintptr, ...uintptr) {}

func TestIncompleteDirectCall(*testing.T) { RawSyscallNoError(SYS_GETTID, 0, 0, 0) }

func TestHoldsAlone(t *testing.T) {
	bump()
	Increment(&count)
	if Increment(&count); count != 3 {
		t.Error(count)
	}
}
