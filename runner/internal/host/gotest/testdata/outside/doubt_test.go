package outside

import (
	"context"
	crand "crypto/rand"
	"hash/maphash"
	"io"
	oldrand "math/rand"
	"math/rand/v2"
	"mime/multipart"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"runtime/pprof"
	"strings"
	"syscall"
	"testing"
	"time"
	"unique"
	_ "unsafe" // for go:linkname
	"weak"
)

func TestIncompleteRandom(t *testing.T)       { rand.Int() }
func TestIncompleteOldRandom(t *testing.T)    { oldrand.Int() }
func TestIncompleteCryptoRandom(t *testing.T) { crand.Text() }
func TestIncompleteHashSeed(t *testing.T)     { maphash.MakeSeed() }
func TestHoldsFixedSeed(t *testing.T)         { oldrand.New(oldrand.NewSource(20240101)).Int() }
func TestHoldsUnusedClockSeed(t *testing.T)   { oldrand.NewSource(time.Now().UnixNano()) }
func TestHoldsBoundary(t *testing.T)          { multipart.NewWriter(io.Discard) }

func TestIncompleteClockSeed(t *testing.T) {
	oldrand.New(oldrand.NewSource(time.Now().UnixNano())).Int()
}

func TestIncompleteClockSeedOfPCG(t *testing.T) {
	rand.NewPCG(uint64(time.Now().UnixNano()), 0).Uint64()
}

func TestIncompleteGoroutineCount(t *testing.T) {
	before := runtime.NumGoroutine()
	go branch()
	for runtime.NumGoroutine() > before {
	}
}

func TestIncompleteAllStacks(t *testing.T) {
	done := make(chan bool)
	defer close(done)
	go func() { <-done }()
	time.Sleep(10 * time.Millisecond)
	b := make([]byte, 1<<16)
	if !strings.Contains(string(b[:runtime.Stack(b, true)]), "chan receive") {
		t.Fatal("nobody waits")
	}
}

func TestHoldsOwnStack(t *testing.T)     { debug.Stack() }
func TestIncompleteProfile(t *testing.T) { pprof.Lookup("goroutine").WriteTo(io.Discard, 1) }

func TestIncompleteCPUProfile(t *testing.T) {
	pprof.StartCPUProfile(io.Discard)
	pprof.StopCPUProfile()
}

func TestIncompleteMetrics(t *testing.T) {
	branch()
	metrics.Read([]metrics.Sample{{Name: "/gc/heap/allocs:bytes"}})
}

func TestIncompleteAllocations(t *testing.T) {
	c := make(chan int, 1)
	if n := testing.AllocsPerRun(10, func() { c <- 1; <-c }); n != 0 {
		t.Fatal(n)
	}
}

func TestIncompleteBenchmark(t *testing.T) { testing.Benchmark(func(*testing.B) {}) }

func TestIncompleteFinalizer(t *testing.T) {
	done := make(chan bool)
	runtime.SetFinalizer(new([64]byte), func(*[64]byte) { close(done) })
	runtime.GC()
	<-done
}

func TestIncompleteCleanup(t *testing.T) {
	done := make(chan bool)
	runtime.AddCleanup(new([64]byte), func(c chan bool) { close(c) }, done)
	go func() { <-done }()
}

func TestIncompleteWeakPointer(t *testing.T) {
	p := weak.Make(new([64]byte))
	runtime.GC()
	if p.Value() != nil {
		t.Fatal("not collected")
	}
}

func TestAssertionDespiteFinalizer(t *testing.T) {
	runtime.SetFinalizer(new([64]byte), func(*[64]byte) {})
	c := make(chan int, 2)
	both(func() { c <- 1 }, func() { c <- 2 })
	if <-c != 1 {
		t.Fatal("overtaken")
	}
}

func TestHoldsUnique(t *testing.T) {
	many(func(i int) { unique.Make(i % 2) })
	runtime.GC()
}

func TestHoldsTuning(t *testing.T) {
	branch()
	if debug.SetGCPercent(7) == 7 {
		t.Fatal("the last execution shows")
	}
	debug.FreeOSMemory()
}

func TestHoldsLockedThread(t *testing.T) {
	both(func() { runtime.LockOSThread(); branch() }, branch)
}

func TestHoldsIdentity(t *testing.T) {
	must(os.Hostname())
	must(os.Executable())
	must(exec.LookPath("sh"))
}

func TestIncompleteChild(t *testing.T) {
	cmd := exec.Command("cat")
	cmd.Stdin = strings.NewReader("text")
	if got := must(cmd.Output()); string(got) != "text" {
		t.Fatalf("got %q", got)
	}
}

func TestIncompleteChildKilled(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if exec.CommandContext(ctx, "sleep", "10").Run() == nil {
		t.Fatal("not killed")
	}
}

func TestRaceBesideChild(t *testing.T) {
	if got := must(exec.Command("echo", "text").Output()); string(got) == "text\n" {
		n := 0
		both(func() { n++ }, func() { n++ })
	}
}

func TestHoldsOwnSignal(t *testing.T) {
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	defer stop()
	check(must(os.FindProcess(os.Getpid())).Signal(os.Interrupt))
	<-ctx.Done()
}

func TestIncompleteMappedMemory(t *testing.T) {
	check(syscall.Munmap(must(syscall.Mmap(-1, 0, 4096, syscall.PROT_READ, syscall.MAP_ANON|syscall.MAP_PRIVATE))))
}

func TestAssertionRandomNumbersAreSampled(t *testing.T) {
	if rand.IntN(10) == 3 {
		t.Error("3")
	}
}

//go:linkname fastrand runtime.fastrand
func fastrand() uint32

func TestIncompleteRandomOfTheRuntime(*testing.T) { fastrand() }

//go:linkname cheaprand runtime.cheaprand
func cheaprand() uint32

func TestIncompleteCheapRandomOfTheRuntime(*testing.T) { cheaprand() }
