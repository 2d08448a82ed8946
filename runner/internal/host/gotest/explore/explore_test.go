//go:build linux || darwin

package explore

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
)

// TestMain lets this binary stand in for one with the harness.
func TestMain(m *testing.M) {
	if paths := os.Getenv(protocol.Variable); paths != "" {
		os.Exit(serve(paths))
	}
	os.Exit(m.Run())
}

// A fake replies to requests as the test of some name would.
type fake struct {
	name     string
	in, out  *os.File
	position int // of the reduced search
}

func serve(paths string) (status int) {
	in, out, _ := strings.Cut(paths, "\n")
	f := &fake{}
	f.in, _ = os.Open(in)
	f.out, _ = os.OpenFile(out, os.O_WRONLY, 0)
	for req := (protocol.Request{}); f.receive(&req); req = (protocol.Request{}) {
		if f.name == "" {
			f.name, f.position = req.Test, len(req.Frontier)
		}
		reply := f.reply(req)
		f.send(&reply)
	}
	if f.name == "bad teardown" {
		fmt.Println("found leftovers")
		return 4
	}
	return 0
}

func (f *fake) receive(m protocol.Message) bool {
	return protocol.Receive(func(b []byte) error {
		_, err := io.ReadFull(f.in, b)
		return err
	}, m) == nil
}

func (f *fake) send(m protocol.Message) {
	_ = protocol.Send(func(b []byte) error {
		_, err := f.out.Write(b)
		return err
	}, m)
}

func deviations(counts ...int) (schedule []protocol.Deviation) {
	for _, n := range counts {
		schedule = append(schedule, protocol.Deviation{Process: -7, Count: n, Choice: n%2 == 0, Take: 1})
	}
	return schedule
}

func (f *fake) reply(req protocol.Request) protocol.Reply {
	has := func(n int) bool { return slices.Contains(req.Schedule, deviations(n)[0]) }
	isReduced, isReplay := req.Strategy == protocol.Reduced, req.Strategy == protocol.Replay
	r := protocol.Reply{Schedules: 1}
	switch f.name {
	case "sequential", "bad teardown":
		r.Exhausted = true
	case "skips":
		r.Exhausted, r.Skipped = true, true
	case "doubtful":
		r.Exhausted, r.Doubts = true, []protocol.Doubt{{Reason: "draws random numbers"}}
	case "hopeless":
		r.Hopeless, r.Doubts = true, []protocol.Doubt{{Reason: "waits on a socket"}}
	case "spends":
		r.Spent = true
		if isReduced {
			r.Frontier, r.Exhausted = make([]byte, f.position+1), f.position == 19
		}
	case "endless":
		r.Schedules = min(req.Runs, 7)
	case "rare", "abandoned": // only a random schedule has the two deviations that fail
		r.Abandoned = isReduced && f.name == "abandoned"
		if req.Strategy == protocol.Random {
			req.Schedule = deviations(1, 2, 3, 4, 5, 6, 7, 8, 9)
		}
		if has(3) {
			fmt.Println("narrated:", req.Narrate)
			r.Spent, r.Finding = true, &protocol.Finding{Kind: protocol.Leak, Schedule: req.Schedule}
		}
		if has(3) && has(8) {
			r.Finding.Kind = protocol.Deadlock
		}
	case "flaky":
		if isReduced {
			r.Spent, r.Finding = true, &protocol.Finding{Kind: protocol.Race}
		}
	case "emits":
		var answer protocol.Answer
		for answer.Violation == "" {
			f.send(&protocol.Reply{Question: &protocol.Question{State: answer.State, Event: "tick"}})
			f.receive(&answer)
		}
		r.Spent, r.Finding = true, &protocol.Finding{Kind: protocol.Property, Message: answer.Violation}
	case "crashes":
		if !isReplay || has(2) {
			fmt.Print(strings.Repeat("noise\n", 10_000), "fatal error: stack overflow\n", protocol.Crash, " -7 1 0 1 -7 2 1 1\n")
			fmt.Print("runtime.throw()\n\t/a/proviso-goroot/src/runtime/panic.go:9 +0x1\nsort.Sort()\n\t/b/proviso-goroot/src/sort/sort.go:4\nm.f()\n\t/m/f.go:12 +0x2\n")
			os.Exit(2)
		}
	case "bad setup":
		fmt.Println("no database")
		os.Exit(3)
	case "hangs":
		child := exec.Command("sleep", "600")
		child.Stdout, _ = os.OpenFile("fifo", os.O_WRONLY, 0)
		_ = child.Start()
		_ = os.WriteFile(filepath.Join(os.TempDir(), "litter"), nil, 0o666)
		time.Sleep(time.Hour)
	case "grows":
		hoard := slices.Repeat([]byte{1}, 64<<20)
		time.Sleep(time.Hour)
		runtime.KeepAlive(hoard)
	}
	return r
}

func newTest(t *testing.T, name string) *Test {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return &Test{Name: name, Binary: self, Env: append(os.Environ(), "GORACE=atexit_sleep_ms=0"), Dir: t.TempDir(), Scratch: t.TempDir()}
}

func TestSearch(t *testing.T) {
	for name, want := range map[string]string{
		"sequential":   "1 exhausted",
		"skips":        "1 exhausted skipped",
		"doubtful":     "1 exhausted; draws random numbers",
		"hopeless":     "1; waits on a socket",
		"spends":       "20 exhausted",
		"endless":      "100; the limit of 100 schedules was reached",
		"flaky":        "100; once ended in race, but did not when that schedule was replayed; the limit of 100 schedules was reached",
		"bad setup":    "0; the test's binary ended before the test did (exit status 3), in init, in TestMain or from outside; no database",
		"bad teardown": "1 exhausted; is followed by a failure of its binary, with exit status 4; found leftovers",
	} {
		for workers := 1; workers <= 3; workers += 2 {
			t.Run(fmt.Sprint(name, " ", workers), func(t *testing.T) {
				t.Parallel()
				opts := Options{Workers: workers}
				if strings.HasPrefix(want, "100") {
					opts.MaxSchedules = 100
				}
				r := newTest(t, name).Search(t.Context(), opts)
				got := fmt.Sprint(r.Schedules, map[bool]string{true: " exhausted"}[r.Exhausted], map[bool]string{true: " skipped"}[r.Skipped])
				for _, d := range r.Doubts {
					got += "; " + d.Reason
				}
				got = strings.TrimRight(got+"; "+r.Limit, "; ")
				got = strings.TrimRight(got+"; "+r.Output, "; ")
				if got != want || r.Counterexample != nil {
					t.Errorf("got  %s (%v)\nwant %s", got, r.Counterexample, want)
				}
			})
		}
	}
}

func TestRandomFindingIsShortenedAndKeepsItsKind(t *testing.T) {
	for _, name := range []string{"rare", "abandoned"} {
		for workers := 1; workers <= 2; workers++ {
			c := newTest(t, name).Search(t.Context(), Options{Workers: workers}).Counterexample
			if c == nil || c.Kind != protocol.Deadlock || !slices.Equal(c.Schedule, deviations(3, 8)) || c.Output != "narrated: true" {
				t.Errorf("%s, %d workers: got %+v", name, workers, c)
			}
		}
	}
}

func TestCrash(t *testing.T) {
	c := newTest(t, "crashes").Search(t.Context(), Options{Workers: 1}).Counterexample
	if c == nil || c.Kind != protocol.Panic || c.Message != "fatal error: stack overflow" || !slices.Equal(c.Schedule, deviations(1, 2)) {
		t.Fatalf("got %+v", c)
	}
	if c.Place != (protocol.Place{File: "/m/f.go", Line: 12}) || len(c.Output) > 4*kept || !strings.HasSuffix(c.Output, "+0x2") {
		t.Errorf("got %v, and %d bytes of output", c.Place, len(c.Output))
	}
}

// A debugger starts the binary on a file with the input of the replay.
func TestInputRepeatsADialogue(t *testing.T) {
	test := newTest(t, "emits")
	test.Monitor = func(q protocol.Question) protocol.Answer {
		return protocol.Answer{State: q.State + 1, Violation: map[int]string{2: "a third " + q.Event}[q.State]}
	}
	c := test.Search(t.Context(), Options{Workers: 1}).Counterexample
	if c == nil || c.Message != "a third tick" {
		t.Fatalf("got %+v", c)
	}
	requests := filepath.Join(test.Dir, "requests")
	if err := os.WriteFile(requests, c.Input, 0o666); err != nil {
		t.Fatal(err)
	}
	again := exec.Command(test.Binary)
	again.Env = test.Control(requests, "/dev/stdout", test.Scratch)
	if replies, err := again.Output(); err != nil || !strings.Contains(string(replies), c.Message) {
		t.Errorf("got %q, %v", replies, err)
	}
}

func TestOverrunLeavesNothing(t *testing.T) {
	t.Parallel()
	test := newTest(t, "hangs")
	path := filepath.Join(test.Dir, "fifo")
	if err := syscall.Mkfifo(path, 0o666); err != nil {
		t.Fatal(err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	result := make(chan Result)
	go func() { result <- test.Search(ctx, Options{Workers: 2}) }()
	fifo, err := os.Open(path)
	interrupt()
	if err != nil {
		t.Fatal(err)
	}
	defer closeAll(fifo)
	if r := <-result; r.Exhausted || !strings.HasSuffix(r.Limit, "an execution had not ended") {
		t.Errorf("got %+v", r)
	}
	_, err = io.ReadAll(fifo) // which ends only if the test's child has ended too
	if left, _ := os.ReadDir(test.Scratch); err != nil || len(left) > 0 {
		t.Errorf("%v is left (%v)", left, err)
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	test := newTest(t, "grows")
	test.Memory = 32 << 20
	if r := test.Search(t.Context(), Options{Workers: 1}); r.Limit != "the memory budget of 32 MiB was reached" {
		t.Errorf("got %+v", r)
	}
	if r := newTest(t, "endless").Search(t.Context(), Options{Workers: 2, Budget: slice}); !strings.HasPrefix(r.Limit, "the budget of 40ms was used up") {
		t.Errorf("got %+v", r)
	}
}

func TestMinimise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		list := random.Perm(random.IntN(40))
		// It fails with all of some items, or with all of some others.
		causes := [2][]int{}
		for _, item := range list {
			if i := random.IntN(12); i < len(causes) {
				causes[i] = append(causes[i], item)
			}
		}
		fails := func(items []int) ([]int, bool) {
			return items, slices.ContainsFunc(causes[:], func(cause []int) bool {
				return !slices.ContainsFunc(cause, func(item int) bool { return !slices.Contains(items, item) })
			})
		}
		if got := minimise(t.Context(), list, fails); !slices.Equal(got, causes[0]) && !slices.Equal(got, causes[1]) {
			t.Fatalf("%v, failing with %v, gives %v", list, causes, got)
		}
	}
}
