package models

import (
	"bufio"
	crypto "crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"log"
	"log/slog"
	"math/rand"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// want incomplete:
// want a step calls os.Getenv, whose effects are not known
// want +vm.trusted=os
func UnknownCall() *sc.Chart {
	return ticker("a", func(*sc.Step) {
		_ = os.Getenv("HOME") // here
	})
}

// want 1 states
// trusting os
func VouchedCall() *sc.Chart { return UnknownCall() }

// want 1 states
// trusting time
func VouchedClock() *sc.Chart { return ticker("a", func(*sc.Step) { time.Now() }) }

// want 3 states
func UnknownCallThatNoStepReaches() *sc.Chart {
	n, home := 0, os.Getenv("HOME")
	return ticker("a", func(*sc.Step) {
		if cycle(&n); n > 3 && os.Getenv("HOME") == home {
			*(*int)(unsafe.Pointer(&n)) = 0
		}
	}).Data(&n)
}

// want violation: assertion: real
func ViolationBesideUnauditedCode() *sc.Chart {
	return ticker("a", func(s *sc.Step) { s.Assert(os.Getpid() < 0, "real") })
}

// want 1 states
func KnownLibraries() *sc.Chart {
	var out io.Writer = os.Stderr
	header := http.Header{"A": {"b"}}
	return ticker("a", func(s *sc.Step) {
		text, _ := json.Marshal(header)
		hash := sha256.New()
		_, _ = io.Copy(hash, strings.NewReader(filepath.Join("a", string(text))))
		_, _ = fmt.Fprint(out, "")
		_, _ = os.Stderr.WriteString("")
		slog.Debug("tick", "header", header, "client", http.DefaultClient)
		s.Assert(reflect.DeepEqual(hash.Sum(nil), hash.Sum(nil)) && header.Get("a") == "b" && http.StatusText(200) == "OK", "known")
	})
}

// want incomplete:
// want a step uses a value of type os.File
func FileInAnInterface() *sc.Chart {
	var r io.Reader
	r, _ = os.Open(os.DevNull)
	return ticker("a", func(*sc.Step) {
		_, _ = r.Read(nil) // here
	})
}

// want incomplete:
// want a step uses a value of type os.File
func FileInsideWrappers() *sc.Chart {
	f, _ := os.Open(os.DevNull)
	r := io.TeeReader(struct{ io.Reader }{embedsFile{f}}, io.Discard)
	return ticker("a", func(*sc.Step) { _, _ = io.ReadAll(r) })
}

type embedsFile struct{ *os.File }

// want incomplete:
// want a step uses a value of type os.File
func WrittenFile() *sc.Chart {
	f, _ := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	return ticker("a", func(*sc.Step) { _, _ = fmt.Fprint(f, "x") })
}

// want incomplete:
// want rand.Reader
func RandomBehindABuffer() *sc.Chart {
	source := crypto.Reader
	return ticker("a", func(*sc.Step) { _, _ = bufio.NewReader(source).ReadByte() })
}

// want incomplete:
// want a step calls sync.Pool.Get
func Pool() *sc.Chart {
	var pool sync.Pool
	return ticker("a", func(*sc.Step) { pool.Get() })
}

// want incomplete:
// want keeps functions from iter.Pull
func Pulled() *sc.Chart {
	next, _ := iter.Pull(func(func(int) bool) {})
	return ticker("a", func(*sc.Step) { next() })
}

// want incomplete:
// want a step calls a function from strings.Lines
func SingleUseIterator() *sc.Chart {
	lines := strings.Lines("a\nb\n")
	return ticker("a", func(*sc.Step) {
		for range lines {
		}
	})
}

var three = sync.OnceValue(func() int { return 3 })

// want 3 states
func MadeFunctionsThatDoNotOutliveTheirPhase() *sc.Chart {
	n, limit := 0, three()
	return ticker("a", func(*sc.Step) {
		words := strings.FieldsSeq("a")
		for range words {
			n = (n + 1) % limit
		}
	}).Data(&n)
}

// want incomplete:
// want a step converts an unsafe.Pointer
func Unsafe() *sc.Chart {
	p := reflect.ValueOf(new(int)).UnsafePointer()
	return ticker("a", func(*sc.Step) {
		goto use
	use:
		_ = (*int)(p) // here
	})
}

// want incomplete:
// want a step calls reflect.ValueOf
func Reflection() *sc.Chart { return ticker("a", func(*sc.Step) { reflect.ValueOf(1) }) }

// want incomplete:
// want a step calls sync.Map.Range
func RangeOfASyncMap() *sc.Chart {
	var m sync.Map
	return ticker("a", func(*sc.Step) { m.Range(func(_, _ any) bool { return true }) })
}

type lineCounter struct{ lines int }

func (t *lineCounter) Write(p []byte) (int, error) { t.lines++; return len(p), nil }

// want incomplete:
// want logs to w, which keeps state
func StateBehindALogger() *sc.Chart {
	w := &lineCounter{}
	logger := log.New(w, "", 0)
	return ticker("a", func(s *sc.Step) {
		logger.Print("tick")
		s.Assert(w.lines < 1e9, "full")
	})
}

// want incomplete:
// want the code that builds the model calls rand.Intn
func RandomWhileBuilding() *sc.Chart {
	rare := rand.Intn(1e9) == 0 // here
	return ticker("a", func(s *sc.Step) { s.Assert(!rare, "rare") })
}

var leapDay = time.Now().YearDay() == 400

// want incomplete:
// want the code that builds the model calls time.Now
func ClockWhileInitialising() *sc.Chart {
	return ticker("a", func(s *sc.Step) { s.Assert(!leapDay, "leap") })
}

// want 1 states
func ClockThatIsOnlyLogged() *sc.Chart {
	began := time.Now()
	defer func() { slog.Debug("built", "in", time.Since(began).Seconds()) }()
	return ticker("a", func(*sc.Step) {})
}

// want incomplete:
// want the code that builds the model starts a goroutine
func GoroutineWhileBuilding() *sc.Chart {
	stopped := false
	go func() { time.Sleep(time.Hour); stopped = true }()
	return ticker("a", func(s *sc.Step) { s.Assert(!stopped, "stopped") })
}

var calls int

// want incomplete:
// want gives first another value
func FirstCallDiffers() *sc.Chart {
	calls++
	first := calls == 1
	return ticker("a", func(s *sc.Step) { s.Assert(!first, "first") })
}

var advances int

type Meddler struct{}

func (Meddler) StateAdvanced(vm.Transition) { advances++ }

// want error:
// want or a listener, changes advances
// with Meddler
func ListenerChangesWhatStepsRead() *sc.Chart {
	return deep(func(s *sc.Step) { s.Assert(advances < 1e9, "late") })
}

// want incomplete:
// want a step goes into a crc32.Table
func CounterInASharedTable() *sc.Chart {
	return ticker("a", func(*sc.Step) { crc32.MakeTable(crc32.Castagnoli)[0]++ })
}

// want incomplete:
// want a step uses the error of log.Logger.Output
func ErrorOfALog() *sc.Chart {
	logger := log.New(io.Discard, "", 0)
	return ticker("a", func(s *sc.Step) { s.Assert(logger.Output(1, "x") == nil, "full") })
}

// want 1 states
func ChecksumsAndLogsAsTheyAreMeant() *sc.Chart {
	logger := log.New(io.Discard, "", 0)
	return ticker("a", func(*sc.Step) {
		table := crc32.MakeTable(crc32.Castagnoli)
		_ = logger.Output(1, fmt.Sprint(crc32.Checksum(nil, table)))
	})
}

var timesBuilt int

// want incomplete:
// want each call of the model's function changes timesBuilt, which it also reads
// want unknown.go:259
func LateCallDiffers() *sc.Chart {
	timesBuilt++
	return failsIf(timesBuilt > 1000)
}

func failsIf(late bool) *sc.Chart {
	if late {
		return ticker("a", func(s *sc.Step) { s.Assert(false, "late") })
	}
	return ticker("a", func(*sc.Step) {})
}

type census struct{ byName map[string]int }

func (t census) add(name string)       { t.byName[name]++ }
func (t census) many(name string) bool { return t.byName[name] > 1000 }

var (
	history  []string
	counts   = census{map[string]int{}}
	serial   atomic.Int64
	dice     = rand.New(rand.NewSource(1))
	nextCall = func() func() int { calls := 0; return func() int { calls = calls + 1; return calls } }()
)

// want incomplete:
// want changes history,
func CallsInASlice() *sc.Chart {
	history = append(history, "built")
	return failsIf(len(history) > 1000)
}

// want incomplete:
// want changes counts,
func CallsBehindMethods() *sc.Chart {
	counts.add("a")
	return failsIf(counts.many("a"))
}

// want incomplete:
// want changes serial,
func CallsInAnAtomic() *sc.Chart { return failsIf(serial.Add(1) > 1000) }

// want incomplete:
// want changes dice,
func CallsInAGenerator() *sc.Chart { return failsIf(dice.Intn(1e9) == 0) }

// want error: the variable calls changes
func CallsInAClosure() *sc.Chart { return failsIf(nextCall() > 1000) }

// want 1 states
func CallsThatAreOnlyRecorded() *sc.Chart {
	history = append(history, "built")
	timesBuilt = timesBuilt + 1
	counts.add("a")
	serial.Add(1)
	slog.Debug("built", "times", timesBuilt)
	return failsIf(false)
}

var lastState *sc.State

// want 1 states
func VariablesThatEachCallLeavesAlike() *sc.Chart {
	if history == nil {
		history = []string{"a"}
	}
	c := sc.New(history[0])
	lastState = c.State("s")
	lastState.On("tick")
	return c
}

// A code is a map key that is encoded as its last digit, if it is not negative.
type code int

func (c code) MarshalText() ([]byte, error) {
	if c < 0 {
		return nil, fmt.Errorf("bad code %d", int(c))
	}
	return []byte{'0' + byte(c%10)}, nil
}

// want incomplete:
// want a step encodes a map whose order shows
func TwoKeysFail() *sc.Chart {
	return ticker("a", func(*sc.Step) {
		_, _ = json.Marshal(map[code]int{-1: 1, -2: 2}) // here
	})
}

// want incomplete:
// want a step encodes a map whose order shows
func TwoKeysHaveOneText() *sc.Chart {
	message := struct{ Codes any }{map[code]int{1: 1, 11: 2}}
	return ticker("a", func(*sc.Step) { _ = json.NewEncoder(io.Discard).Encode(message) })
}

// want 1 states
func KeysThatAreEncodedInOneWay() *sc.Chart {
	return ticker("a", func(s *sc.Step) {
		text, _ := json.Marshal(map[code]int{1: 1, 12: 2})
		_, err := json.Marshal(map[code]int{1: 1, 11: 2, -1: 3})
		s.Assert(string(text) == `{"1":1,"2":2}` && err != nil, "encoded")
	})
}
