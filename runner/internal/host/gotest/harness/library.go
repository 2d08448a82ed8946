package harness

import (
	"bytes"
	"fmt"
	"strings"
)

// step returns a head that does an operation in another way, if the goroutine's operations are steps.
func step(code string) string { return "if control.On() { " + code + " }" }

// timed is like step, for an operation on time, which is virtual in quiet stretches too.
func timed(condition, code string) string {
	return "if control.Controlled() && " + condition + " { " + code + " }"
}

const (
	off       = "defer control.Off().End()"
	quiet     = "control.Quiet(); defer control.Loud()"
	readKey   = "$0.provisoKey($1, false); defer control.Loud()"
	writeKey  = "$0.provisoKey($1, true); defer control.Loud()"
	readValue = "control.Value(unsafe.Pointer($0), false); defer control.Loud()"
	editValue = "control.Value(unsafe.Pointer($0), true); defer control.Loud()"
)

// libraryPatches make the standard library call package control.
var libraryPatches = []patch{
	{files: "sync/mutex.go sync/rwmutex.go sync/waitgroup.go sync/once.go sync/cond.go sync/pool.go", heads: map[string]string{
		"Mutex.Lock":       step("control.Lock(provisoWord($0), false); return"),
		"Mutex.TryLock":    step("return control.TryLock(provisoWord($0), false)"),
		"Mutex.Unlock":     step(`control.Unlock(provisoWord($0), false, "sync: unlock of unlocked mutex"); return`),
		"RWMutex.Lock":     step("control.Lock(provisoWord($0), false); return"),
		"RWMutex.RLock":    step("control.Lock(provisoWord($0), true); return"),
		"RWMutex.TryLock":  step("return control.TryLock(provisoWord($0), false)"),
		"RWMutex.TryRLock": step("return control.TryLock(provisoWord($0), true)"),
		"RWMutex.Unlock":   step(`control.Unlock(provisoWord($0), false, "sync: Unlock of unlocked RWMutex"); return`),
		"RWMutex.RUnlock":  step(`control.Unlock(provisoWord($0), true, "sync: RUnlock of unlocked RWMutex"); return`),
		"WaitGroup.Add":    step("control.Add(provisoWord($0), &$0.sema, $1); return"),
		"WaitGroup.Wait":   step("control.Wait(provisoWord($0), &$0.sema); return"),
		"Once.Do":          step("$0.provisoDo($1); return"),
		"Cond.Wait":        step("$0.provisoWait(); return"),
		"Cond.Signal":      step("$0.provisoNotify(false); return"),
		"Cond.Broadcast":   step("$0.provisoNotify(true); return"),
		"Pool.Put":         "if control.Active() { $0.provisoPut($1); return }",
		"Pool.Get":         "if control.Active() { return $0.provisoGet() }",
	}},
	{files: "sync/map.go sync/hashtriemap.go", heads: map[string]string{
		"Map.Load":             step(readKey),
		"Map.Store":            step(writeKey),
		"Map.LoadOrStore":      step("if v, ok := $0.Load($1); ok { return v, true }; " + writeKey),
		"Map.LoadAndDelete":    step(writeKey),
		"Map.Delete":           step(writeKey),
		"Map.Swap":             step(writeKey),
		"Map.CompareAndSwap":   step(writeKey),
		"Map.CompareAndDelete": step(writeKey),
		"Map.Clear":            step("$0.provisoAll(true); defer control.Loud()"),
		"Map.Range":            step("$0.provisoRange($1); return"),
	}},

	// The functions of package atomic get other names, and atomics wraps them.
	{files: "sync/atomic/doc*.go", swaps: []string{`(?m)^(func|//go:linkname\w*) ([A-Z])`, "$1 raw$2"}},
	{files: "sync/atomic/asm.s", swaps: []string{`TEXT ·`, "${0}raw"}},
	{files: "runtime/atomic_pointer.go", swaps: []string{`(//go:linkname \w+ sync/atomic\.)`, "${1}raw"}},
	{files: "sync/atomic/value.go", heads: map[string]string{
		"Value.Load":           step(readValue),
		"Value.Store":          step(editValue),
		"Value.Swap":           step(editValue),
		"Value.CompareAndSwap": step(editValue),
	}},

	{files: "time/time.go time/sleep.go time/tick.go", heads: map[string]string{
		"Now":          timed("true", "return provisoTime(control.Now())"),
		"Since":        timed("true", "return Now().Sub($1)"),
		"Until":        timed("true", "return $1.Sub(Now())"),
		"NewTimer":     timed("true", "return provisoNewTimer($1, 0)"),
		"AfterFunc":    timed("true", "return provisoAfterFunc($1, $2)"),
		"NewTicker":    timed("$1 > 0", "return (*Ticker)(unsafe.Pointer(provisoNewTimer($1, $1)))"),
		"Timer.Stop":   timed("$0.initTimer", "return provisoControl($0).Stop()"),
		"Timer.Reset":  timed("$0.initTimer", "return provisoControl($0).Set(int64($1), 0)"),
		"Ticker.Stop":  timed("$0.initTicker", "provisoControl($0).Stop(); return"),
		"Ticker.Reset": timed("$0.initTicker && $1 > 0", "provisoControl($0).Set(int64($1), int64($1)); return"),
	}},

	{
		files: "testing/testing.go testing/testing_other.go testing/match.go",
		heads: map[string]string{
			"M.Run":                  "if control.Active() { $0.exitCode = $0.provisoRun(); return $0.exitCode }",
			"common.Fail":            "$0.provisoFail()",
			"common.Context":         "if $0 == provisoTest { return provisoContext() }",
			"T.report":               "if control.Active() && !$0.failed { return }",
			"T.Parallel":             "control.Parallel(&$0.common == provisoTest)",
			"common.Cleanup":         step(`$0.provisoCleanups("adds a cleanup", control.Writes)`),
			"common.runCleanup":      "$0.provisoCleans()",
			"T.Run":                  step(`$0.provisoCleanups("", control.Reads)`),
			"common.log":             "$0.provisoLog($1)",
			"highPrecisionTimeNow":   "if control.Active() { return highPrecisionTime{} }",
			"highPrecisionTimeSince": "if control.Active() { return 0 }",
		},
		swaps: []string{
			`\bsync\.(RW)?Mutex\b`, "provisoMutex",
			`\batomic\.Bool\b`, "provisoBool",
			`\bcleanupStarted +provisoBool`, "$0; provisoStepped bool",
			`\bvar cleanup func\(\)`, "$0; c.provisoCleans()",
			`\bt\.signal <- signal`, "if t.signal != nil { $0 }",
			`\brunning sync\.Map\b`, "running provisoRunning",
			`\bdoPanic := func\(err any\) \{`, "$0 t.provisoPanic(err);",
			`\bt\.runner = callerName\(0\)`, `t.runner = "testing.tRunner"`,
			`\bt\.done = true`, "control.Done(&t.done); $0",
			`(?m)^var matchMutex`, "var _ sync.Locker; $0",
		},
	},
	{files: "os/proc.go", heads: map[string]string{"Exit": "control.Exit($1)"}},

	// Types that reflect makes are known to the runtime, and settings come from it, so their caches must last.
	{files: "reflect/type.go reflect/map.go reflect/map_swiss.go", heads: map[string]string{
		"rtype.ptrTo": off, "ChanOf": off, "MapOf": off, "FuncOf": off, "SliceOf": off, "StructOf": off, "ArrayOf": off, "funcLayout": off,
		"mapIterStart": "runtime.ProvisoAccess(unsafe.Pointer($2), 1, false)",
		"mapIterNext":  "runtime.ProvisoAccess(unsafe.Pointer($1.Map()), 1, false)",
	}},
	{files: "reflect/map.go reflect/map_swiss.go", swaps: []string{`(?m)^package reflect\b`, `$0; import "runtime"`}},
	// With reports of its accesses, this function needs more stack on arm64 than it may have.
	{files: "reflect/makefunc.go", swaps: []string{`//\n(//go:nosplit\nfunc moveMakeFuncArgPtrs)`, "//go:norace\n$1"}},
	{files: "internal/godebug/godebug.go", heads: map[string]string{"Setting.Value": off, "Setting.IncNonDefault": off, "update": off}},
	{files: "unique/handle.go", heads: map[string]string{"Make": off}},
}

// atomics returns the functions of package atomic, each of which lets control do its work.
func atomics() []byte {
	var b bytes.Buffer
	b.WriteString("package atomic\n\nimport (\n\"internal/proviso/control\"\n\"runtime\"\n\"unsafe\"\n)\n")
	// In these, T is the type, and was is what the word held.
	functions := []struct{ name, parameters, result, value, returns string }{
		{"Load", "", "T", "0, 0", "return from(was)"},
		{"Store", ", v T", "", "word(v), 0", "_ = was; runtime.KeepAlive(v); return"},
		{"Swap", ", v T", "T", "word(v), 0", "runtime.KeepAlive(v); return from(was)"},
		{"CompareAndSwap", ", old, v T", "bool", "word(v), word(old)", "runtime.KeepAlive(v); return from(was) == old"},
		{"Add", ", v T", "T", "word(v), 0", "return from(was) + v"},
		{"And", ", v T", "T", "word(v), 0", "return from(was)"},
		{"Or", ", v T", "T", "word(v), 0", "return from(was)"},
	}
	for _, name := range []string{"Int32", "Int64", "Uint32", "Uint64", "Uintptr", "Pointer"} {
		typ, unsigned, count := strings.ToLower(name), "uintptr", len(functions)
		if strings.HasSuffix(name, "32") {
			unsigned = "uint32"
		}
		if name == "Pointer" {
			typ, count = "unsafe.Pointer", 4
		}
		fill := strings.NewReplacer(" T", " "+typ, "*T", "*"+typ, "from(was)", typ+"("+unsigned+"(was))",
			"word(v)", "uint64("+unsigned+"(v))", "word(old)", "uint64("+unsigned+"(old))")
		for _, f := range functions[:count] {
			call := fmt.Sprintf("raw%s%s(addr%s)", f.name, name, strings.TrimSuffix(f.parameters, " T"))
			if f.result != "" {
				call = "return " + call
			}
			b.WriteString(fill.Replace(fmt.Sprintf(`
func %[1]s%[2]s(addr *T%[3]s) %[4]s {
	if control.Controlled() {
		was := control.Atomic(control.Atomic%[1]s, unsafe.Pointer(addr), unsafe.Sizeof(*addr), %[5]s)
		%[6]s
	}
	%[7]s
}
`, f.name, name, f.parameters, f.result, f.value, f.returns, call)))
		}
	}
	return b.Bytes()
}
