package harness

// runtimePatches make the runtime call the functions in _goroot/runtime.
var runtimePatches = []patch{
	// Goroutines.
	{
		files: "runtime/proc.go",
		heads: map[string]string{
			"newproc": "if provisoGo($1, sys.GetCallerPC()) { return }",
			"goexit1": "if provisoOn() { proviso.Exit() }",
			"Gosched": "if ProvisoLoud() { proviso.Yield(); return }",
			"gopark":  "provisoWait($3)",
			"retake":  "if proviso.active { return 0 }",
		},
		swaps: []string{`doInit\(m\.inittasks\)`, "provisoMain(); $0"},
	},
	{files: "runtime/traceback.go", heads: map[string]string{
		// The usual way looks up the function's name, twice for each goroutine.
		"isSystemGoroutine": "if provisoRuntimeEnd != 0 && !provisoInRuntime($1.startpc) { return false }",
	}},
	{
		files: "runtime/coro.go",
		heads: map[string]string{
			"coroswitch": "provisoCoro($1)",
			"coroexit":   "if provisoOn() { proviso.Pull(unsafe.Pointer($1), false) }; provisoCoro($1)",
		},
		swaps: []string{`\tc\.f = f\b`, "$0; if provisoOn() { proviso.Pull(unsafe.Pointer(c), true) }"},
	},
	{files: "runtime/debug.go", heads: map[string]string{
		"GOMAXPROCS":           "if proviso.active { return proviso.Procs(max($1, 0)) }",
		"SetDefaultGOMAXPROCS": "if proviso.active { proviso.Procs(proviso.Procs(-1)); return }",
		"NumCPU":               "if proviso.active { return proviso.Procs(-1) }",
	}},
	{files: "runtime/panic.go", heads: map[string]string{
		"preprintpanics": "if provisoOn() { proviso.Panic($1.arg); proviso.g = 0 }",
		"startpanic_m":   "if proviso.active { proviso.Crash() }",
	}},
	{files: "runtime/time.go", heads: map[string]string{"timeSleep": "if provisoOn() { proviso.Sleep($1); return }"}},
	{files: "runtime/synctest.go", heads: map[string]string{
		"synctestRun":  "if provisoOn() { proviso.Bubble($1); return }",
		"synctestWait": "if provisoOn() { proviso.Quiesce(); return }",
	}},

	// Channels.
	{files: "runtime/chan.go", heads: map[string]string{
		"chansend":  "if provisoOn() { return provisoSend($1, $2, $3) }",
		"chanrecv":  "if provisoOn() { return provisoReceive($1, $2, $3) }",
		"closechan": "if provisoClose($1, sys.GetCallerPC()) { return }",
		"chanlen":   "if provisoOn() && $1 != nil { return proviso.Len(ProvisoChan{$1}) }",
		"chancap":   "if provisoOn() && $1 != nil { return proviso.Cap(ProvisoChan{$1}) }",
	}},
	{files: "runtime/chan.go", swaps: []string{
		`\tbubble +\*synctestBubble`, "$0; provisoBubble int",
		`c\.dataqsiz = uint\(size\)`, "$0; if provisoOn() { c.provisoBubble = proviso.InBubble() }",
	}},
	{files: "runtime/select.go", heads: map[string]string{
		"selectgo": "if provisoOn() { return provisoSelect(unsafe.Slice($1, $4+$5), $4, $6) }",
		"block":    "if provisoOn() { provisoSelect(nil, 0, true) }",
	}},

	// Accesses to memory that the runtime makes for the program.
	{files: "runtime/slice.go runtime/string.go runtime/mbarrier.go runtime/iface.go runtime/map.go runtime/map_swiss.go", swaps: []string{
		`\braceenabled\b`, "proviso.active",
		`\brace(Read|Write)ObjectPC\(`, "proviso${1}Object(",
		`\bracereadrangepc\(`, "provisoReadRange(",
		`\bracewriterangepc\(`, "provisoWriteRange(",
		`\bracereadpc\(`, "provisoMapRead(",
		`\bracewritepc\(`, "provisoMapWrite(unsafe.Pointer(t), ",
	}},
	{files: "internal/runtime/maps/runtime*.go", swaps: []string{
		`\brace\.Enabled\b`, "!$0",
		`\brace\.(ReadPC|ReadObjectPC)\(`, "proviso$1(",
		`\brace\.WritePC\(`, "provisoWritePC(typ, ",
	}},
	{files: "runtime/map.go runtime/map_swiss.go", heads: map[string]string{"mapclone": "ProvisoAccess(efaceOf(&$1).data, 1, false)"}},
	{files: "runtime/mbarrier.go", heads: map[string]string{
		"memclrHasPointers":          "provisoClear($1, $2, sys.GetCallerPC())",
		"reflect_typedmemclr":        "ProvisoAccess($2, int($1.Size_), true)",
		"reflect_typedmemclrpartial": "ProvisoAccess($2, int($4), true)",
		"reflect_typedarrayclear":    "ProvisoAccess($2, int($1.Size_)*$3, true)",
	}},
	{files: "runtime/memclr_amd64.s runtime/memclr_arm64.s", swaps: []string{`runtime·memclrNoHeapPointers`, "runtime·provisoMemclr"}},
	{files: "runtime/stubs.go", swaps: []string{
		`//go:noescape\n(func memclrNoHeapPointers\(ptr unsafe.Pointer, n uintptr\))`,
		"//go:nosplit\n$1 { provisoClear(ptr, n, sys.GetCallerPC()); provisoMemclr(ptr, n) }",
		`(?m)^package runtime$`, `$0; import "internal/runtime/sys"`,
	}},

	{files: "runtime/signal_unix.go", heads: map[string]string{"sighandler": "if provisoSprings($1, &sigctxt{$2, $3}) { return }"}},

	// The collector.
	{files: "runtime/mgc.go", heads: map[string]string{
		"gcTrigger.test": "if provisoPostpones($0) { return false }",
		"GC":             "if provisoOn() { proviso.Collect(); return }",
	}},
	{files: "runtime/mheap.go", swaps: []string{`(?s)(\ntype mspan struct \{.*?)\n\}`, "$1\nprovisoSaved uintptr }"}},

	// Chance.
	{files: "runtime/rand.go", heads: map[string]string{"rand": "if provisoOn() { return provisoRand() }"}},
	{files: "runtime/alg.go internal/runtime/maps/runtime_alg.go", swaps: []string{`([ (])bootstrapRand\(\)(\)?\n)`, "${1}0x9e3779b97f4a7c15*uint64(i+1)$2"}},
	{
		files: "internal/runtime/maps/table.go",
		heads: map[string]string{"Iter.Next": "if $0.entryIdx == provisoChooses { $0.provisoNext(); return }"},
		swaps: []string{`it\.dirOffset = rand\(\)`, "it.dirOffset = it.provisoStart()"},
	},
	{
		files: "internal/runtime/maps/map.go",
		heads: map[string]string{"Map.Delete": "if $0 != nil && $0.provisoID != 0 { $0.provisoDeletes($1, $2) }"},
		// The compiler knows the size of a map, which has four bytes to spare here.
		swaps: []string{`\tclearSeq uint64`, "provisoID uint32; $0", `\*m2 = \*m\b`, "$0; m2.provisoID = 0"},
	},
}
