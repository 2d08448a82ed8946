package harness

import "slices"

// outsidePatches deal with what lies outside the program's memory. Each such thing becomes a step, or a doubt.
var outsidePatches = slices.Concat(filePatches, networkPatches, processPatches, chancePatches, measurePatches)

// controlled is like step, for what must be done in another way in quiet stretches too.
func controlled(code string) string { return "if control.Controlled() { " + code + " }" }

func giveUp(reason string) string { return `control.GiveUp("` + reason + `")` }

// during returns a head that makes a function part of the step that a call begins.
func during(call string) string { return "defer " + call + ".End()" }

// transfer returns a head for a function that reads or writes p, and calls itself again in the step.
func transfer(file, access, p, again string) string {
	return step("return " + file + ".Transfer(" + access + ", " + p + ", func() (int, error) { return " + again + " })")
}

const syscallFiles = "syscall/syscall_unix.go syscall/syscall_linux.go syscall/syscall_linux_a??64.go syscall/zsyscall_linux_a??64.go " +
	"syscall/syscall_bsd.go syscall/syscall_darwin.go syscall/zsyscall_darwin_a??64.go syscall/exec_unix.go syscall/env_unix.go"

var (
	readsPath    = during("ProvisoPath(ProvisoCwd, $1, false)")
	writesPath   = during("ProvisoPath(ProvisoCwd, $1, true)")
	movesPath    = during("ProvisoMove(ProvisoCwd, $1, ProvisoCwd, $2)")
	readsPathAt  = during("syscall.ProvisoPath($1, $2, false)")
	writesPathAt = during("syscall.ProvisoPath($1, $2, true)")
	movesPathAt  = during("syscall.ProvisoMove($1, $2, $3, $4)")
	inspects     = during("provisoUse($1, ProvisoInspect)")
	writes       = during("provisoUse($1, ProvisoWrite)")
	inspectsFD   = during("$0.provisoCall(syscall.ProvisoInspect)")
	writesFD     = during("$0.provisoCall(syscall.ProvisoWrite)")
)

const (
	changesDir = "if control.Controlled() { defer provisoChdir()() }"
	setsEnv    = `if $1 == "GODEBUG" { control.Spoil() }`
	isStream   = "if $0.proviso.streams() "
	isSocket   = "if $0.Sysfd == ProvisoSocket "
	unhandled  = "if control.Active() { return 0, false, nil }"
)

var filePatches = []patch{
	{files: syscallFiles, heads: map[string]string{
		"Open": "defer ProvisoOpen(ProvisoCwd, $1, $2).Opened(&fd, &err)",
		"Stat": readsPath, "Lstat": readsPath, "Readlink": readsPath, "Access": readsPath,
		"Mkdir": writesPath, "Rmdir": writesPath, "Unlink": writesPath, "Truncate": writesPath, "Mkfifo": writesPath,
		"Chmod": writesPath, "Chown": writesPath, "Lchown": writesPath, "UtimesNano": writesPath,
		"utimensat": during("ProvisoPath($1, $2, true)"),
		"Rename":    movesPath, "Link": movesPath,
		"Symlink": during("ProvisoSymlink($1, ProvisoCwd, $2)"),
		"Chdir":   changesDir, "Fchdir": changesDir,
		"Getwd": during("provisoGetwd()"),

		"Read":   transfer("ProvisoFileOf($1)", "ProvisoRead", "$2", "Read($1, $2)"),
		"Pread":  transfer("ProvisoFileOf($1)", "ProvisoInspect", "$2", "Pread($1, $2, $3)"),
		"Write":  transfer("ProvisoFileOf($1)", "ProvisoWrite", "$2", "Write($1, $2)"),
		"Pwrite": transfer("ProvisoFileOf($1)", "ProvisoWrite", "$2", "Pwrite($1, $2, $3)"),
		"Fstat":  inspects, "Fsync": inspects, "Fdatasync": inspects, "Ftruncate": writes, "Fchmod": writes,
		"Seek":  during("provisoUse($1, ProvisoRead)"),
		"Close": during("provisoUse($1, ProvisoClose)"),
		"Flock": step("return provisoFlock($1, $2)"),
		"pipe2": "control.Quiet(); defer provisoPiped($1, &err)",
		"pipe":  "control.Quiet(); defer provisoPiped($1, &err)",

		"CloseOnExec": quiet, "SetNonblock": quiet, "Getgroups": quiet, "Sysctl": quiet, "SysctlUint32": quiet,
		"Setenv": setsEnv, "Unsetenv": setsEnv, "Clearenv": "control.Spoil()",
	}},
	{
		files: "internal/syscall/unix/at.go internal/syscall/unix/at_darwin.go internal/syscall/unix/at_libc2.go internal/syscall/unix/at_fstatat*.go " +
			"internal/syscall/unix/eaccess.go internal/syscall/unix/fchmodat_linux.go",
		heads: map[string]string{
			"Openat":  "defer syscall.ProvisoOpen($1, $2, $3).Opened(&provisoFD, &provisoErr)",
			"Fstatat": readsPathAt, "Readlinkat": readsPathAt,
			"Mkdirat": writesPathAt, "Unlinkat": writesPathAt, "Fchmodat": writesPathAt, "Fchownat": writesPathAt,
			"Renameat": movesPathAt, "Linkat": movesPathAt,
			"Symlinkat": during("syscall.ProvisoSymlink($1, $2, $3)"),
			"Eaccess":   during("syscall.ProvisoPath(syscall.ProvisoCwd, $1, false)"),
		},
		swaps: []string{`(func Openat\([^)]*\)) \(int, error\)`, "$1 (provisoFD int, provisoErr error)"},
	},
	{
		files: "internal/poll/fd_unix.go internal/poll/fd_posix.go internal/poll/fd_unixjs.go internal/poll/fd_poll_runtime.go " +
			"internal/poll/fd_fsync_posix.go internal/poll/fd_fsync_darwin.go internal/poll/fstatat_unix.go",
		heads: map[string]string{
			"FD.Init":         controlled("if $2 = false; $0.Sysfd != ProvisoSocket { $0.proviso.file = syscall.ProvisoFileOf($0.Sysfd) }"),
			"FD.Read":         isStream + "{ return $0.provisoRead($1) }; " + transfer("$0.proviso.file", "syscall.ProvisoRead", "$1", "$0.Read($1)"),
			"FD.Write":        isStream + "{ return $0.provisoWrite($1) }; " + transfer("$0.proviso.file", "syscall.ProvisoWrite", "$1", "$0.Write($1)"),
			"FD.Pread":        transfer("$0.proviso.file", "syscall.ProvisoInspect", "$1", "$0.Pread($1, $2)"),
			"FD.Pwrite":       transfer("$0.proviso.file", "syscall.ProvisoWrite", "$1", "$0.Pwrite($1, $2)"),
			"FD.Seek":         during("$0.provisoCall(syscall.ProvisoRead)"),
			"FD.Fstat":        inspectsFD,
			"FD.Fstatat?":     inspectsFD,
			"FD.Fsync":        inspectsFD,
			"FD.Fchmod":       writesFD,
			"FD.Fchown":       writesFD,
			"FD.Ftruncate":    writesFD,
			"FD.Fchdir":       step("var err error; if e := $0.provisoControl(func(d uintptr) { err = syscall.Fchdir(int(d)) }); e != nil { return e }; return err"),
			"FD.Close":        controlled("defer $0.provisoClose()()"),
			"FD.RawControl":   step("return $0.provisoControl($1)"),
			"FD.RawRead":      step("return $0.provisoRaw($1)"),
			"FD.RawWrite":     step("return $0.provisoRaw($1)"),
			"setDeadlineImpl": controlled("return $1.provisoSetDeadline($2, $3)"),
		},
		swaps: []string{`(?m)^\tisFile bool$`, "$0; proviso provisoFD"},
	},
	{
		files: "os/file_unix.go os/pipe_unix.go os/pipe2_unix.go os/dir_unix.go os/dir_darwin.go os/zero_copy_linux.go os/types_unix.go",
		heads: map[string]string{
			"newFile":          "if control.Active() { $3, $4 = kindNoPoll, false }; " + quiet,
			"Pipe":             "control.Quiet(); defer provisoPiped(&r, &w)",
			"File.readdir":     during("$0.pfd.ProvisoList()"),
			"dirInfo.close":    quiet,
			"File.readFrom":    unhandled,
			"File.writeTo":     unhandled,
			"fileStat.ModTime": "$0.provisoModTime()",
		},
	},

	// A line of a log adds no schedules, if it goes to standard output or error.
	{files: "log/log.go", swaps: []string{
		`outMu sync\.Mutex`, "outMu sync.RWMutex",
		`l\.outMu\.Lock\(\)\n\tdefer l\.outMu\.Unlock\(\)(\n\t_, err := l\.out\.Write)`, "defer l.provisoLock()()\n$1",
	}},
	{files: "log/log.go log/slog/logger.go", swaps: []string{`\btime\.Now\(\)`, "time.ProvisoStamp()"}},
	{files: "log/slog/handler.go", swaps: []string{
		`h\.mu\.Lock\(\)\n\tdefer h\.mu\.Unlock\(\)`, "if _, ok := h.w.(*os.File); !ok || !control.On() { h.mu.Lock()\ndefer h.mu.Unlock() }",
		`(?m)^package slog$`, `$0; import "os"`,
	}},
	{files: "time/zoneinfo.go", swaps: []string{`localOnce\.Do\(initLocal\)`, "provisoLocal()"}},
}

var (
	usesDNS  = giveUp("asks the DNS, and only the loopback network is in memory")
	usesMore = isSocket + "{ " + giveUp("uses a socket for more than a stream of bytes") + " }"
)

var networkPatches = []patch{
	{
		files: "net/sock_posix.go net/fd_unix.go net/writev_unix.go net/ipsock_posix.go net/tcpsock.go net/tcpsock_posix.go net/mptcpsock_linux.go " +
			"net/lookup_unix.go net/file_unix.go net/interface_linux.go net/interface_bsd.go",
		heads: map[string]string{
			"socket":                    controlled("return provisoSocket($1, $2, $3, $4, $6, $7, $8, $9)"),
			"netFD.accept":              controlled("return $0.provisoAccept()"),
			"netFD.writeBuffers":        controlled("return $0.provisoWriteBuffers($1)"),
			"TCPConn.readFrom":          controlled("return genericReadFrom($0, $1)"),
			"TCPConn.writeTo":           controlled("return genericWriteTo($0, $1)"),
			"newTCPConn":                quiet,
			"ipStackCapabilities.probe": controlled("$0.ipv4Enabled, $0.ipv6Enabled, $0.ipv4MappedIPv6Enabled = true, true, true; return"),
			"supportsMultipathTCP":      controlled("return false"),
			"isUsingMultipathTCP":       controlled("return false"),
			"dupFileSocket":             giveUp("makes a connection of a file"),
			"interfaceTable":            off,
			"interfaceAddrTable":        off,
			"Resolver.lookupHost":       controlled("return provisoLookupHost($1, $2)"),
			"Resolver.lookupPort":       controlled("return goLookupPort($2, $3)"),
			"Resolver.lookupCNAME":      usesDNS, "Resolver.lookupSRV": usesDNS, "Resolver.lookupMX": usesDNS,
			"Resolver.lookupNS": usesDNS, "Resolver.lookupTXT": usesDNS, "Resolver.lookupAddr": usesDNS,
		},
	},
	{files: "net/lookup.go", swaps: []string{
		`\ttrace, _ := ctx\.Value\(nettrace\.TraceKey`, controlled("return provisoLookup(ctx, network, host)") + ";$0",
	}},
	{files: "internal/poll/fd_unix.go internal/poll/fd_posix.go internal/poll/fd_unixjs.go internal/poll/sockopt.go", heads: map[string]string{
		"SysFile.destroy":     "if $1 == ProvisoSocket { return nil }",
		"FD.Shutdown":         isSocket + "{ return $0.provisoShutdown($1) }",
		"FD.SetsockoptInt":    isSocket + "{ if $1 != syscall.SOL_SOCKET { $2 = 0 }; return $0.provisoSetOption($2, $3) }",
		"FD.SetsockoptLinger": isSocket + "{ return $0.provisoSetOption($2, int($3.Linger+1-$3.Onoff)) }",
		"FD.Dup":              usesMore, "FD.ReadFrom": usesMore, "FD.ReadMsg": usesMore, "FD.WriteMsg": usesMore,
	}},
	{files: syscallFiles, heads: map[string]string{"Socket": giveUp("opens a socket of the system"), "Socketpair": giveUp("opens a socket of the system")}},
}

const (
	judged   = "runtime.ProvisoSyscall(provisoJudge, $1, $2, $3)"
	callsC   = "ProvisoSyscall(provisoCallsC, 0, 0, 0)"
	noSignal = "if control.Active() { return }"
)

var processPatches = []patch{
	{files: syscallFiles, heads: map[string]string{
		"forkExec": controlled("defer provisoSpawn(&pid)()"),
		"Wait4":    step("return provisoWait($1, $2, $3, $4)"),
		"Kill":     step("return provisoKill($1, $2)"),
		"Exec":     giveUp("replaces its process"),
	}},
	{files: "syscall/syscall_linux.go", heads: map[string]string{"Syscall": judged, "Syscall6": judged, "RawSyscall6": judged}},
	{files: "os/pidfd_linux.go os/wait_waitid.go", heads: map[string]string{
		"pidfdWorks":                 "if control.Active() { return false }",
		"Process.blockUntilWaitable": "if control.Active() { return false, nil }",
	}},
	{files: "os/signal/signal_unix.go", heads: map[string]string{"enableSignal": noSignal, "disableSignal": noSignal, "ignoreSignal": "control.Spoil()"}},
	{files: "os/signal/signal.go", swaps: []string{
		`if watchSignalLoop != nil`, "$0 && !control.Active()",
		`\tsignalWaitUntilIdle\(\)`, "if !control.Active() { $0 }",
	}},
	{files: "runtime/cgocall.go runtime/proc.go", heads: map[string]string{
		"cgocall":        callsC,
		"entersyscall":   `if GOOS == "darwin" { ` + callsC + " }",
		"LockOSThread":   "if provisoOn() { return }",
		"UnlockOSThread": "if provisoOn() { return }",
	}},
	{files: "plugin/plugin.go", heads: map[string]string{"Open": giveUp("loads a plugin")}},
}

const (
	draws     = "control.Draw(control.Random)"
	numbers   = "control.Number()"
	compares  = "$0.provisoTell(control.Compare, $1)"
	rounds    = "if $1 > 0 { control.Round() }"
	seedsPair = "if control.FromClock($1 | $2) { control.Doubt(control.Clocked) }"
	seedsKey  = "if control.FromClock(1 << 63) { control.Doubt(control.Clocked) }"
)

var chancePatches = []patch{
	{
		files: "math/rand/rand.go math/rand/rng.go",
		heads: map[string]string{
			"runtimeSource.Int63": draws, "runtimeSource.Uint64": draws,
			"rngSource.Seed":   "$0.provisoClocked = control.FromClock(uint64($1))",
			"rngSource.Uint64": "if $0.provisoClocked { control.Doubt(control.Clocked) }",
		},
		swaps: []string{`type rngSource struct \{`, "$0 provisoClocked bool"},
	},
	// This file has a generic method in Go 1.27, which an older parser refuses.
	{files: "math/rand/v2/rand.go", swaps: []string{`func \(runtimeSource\) Uint64\(\) uint64 \{`, "$0 " + draws}},
	{files: "math/rand/v2/pcg.go math/rand/v2/chacha8.go", heads: map[string]string{
		"NewPCG": seedsPair, "PCG.Seed": seedsPair, "NewChaCha8": seedsKey, "ChaCha8.Seed": seedsKey,
	}},
	{files: "time/time.go time/format.go", heads: map[string]string{
		"Time.Unix": numbers, "Time.UnixMilli": numbers, "Time.UnixMicro": numbers, "Time.UnixNano": numbers, "Time.Nanosecond": numbers,
		"Time.Second": numbers,
		"Time.After":  compares, "Time.Before": compares, "Time.Compare": compares, "Time.Sub": compares + "; $0.provisoTell(control.Subtract, $1)",
		"Time.Truncate": rounds, "Time.Round": rounds, "Time.AppendFormat": "control.Round()", "Time.Format": "control.Round()", "Time.Clock": "control.Round()",
	}},
	{files: "os/exec.go", heads: map[string]string{"Getpid": numbers, "Getppid": numbers}},
	{files: syscallFiles, heads: map[string]string{"Getpid": numbers, "Gettimeofday": `control.Distrust("reads the real clock")`}},
	{files: "crypto/internal/sysrand/rand.go", heads: map[string]string{"Read": controlled("control.Fill($1); return")}},
	{
		files: "runtime/rand.go",
		heads: map[string]string{"legacy_fastrand": "provisoDraws()", "legacy_fastrandn": "provisoDraws()", "legacy_fastrand64": "provisoDraws()"},
		swaps: []string{`(?m)^//go:linkname (cheaprand(64|n)?)$`, "$0 runtime.proviso_$1"},
	},
	{files: "hash/maphash/maphash.go", heads: map[string]string{"MakeSeed": `control.Draw("makes a random seed for hashing, whose values are only sampled")`}},
	{files: "database/sql/sql.go", swaps: []string{`rand\.IntN\((len\(s\.s\))\)`, "control.Pick($1, rand.IntN)"}},
}

const (
	measures = "if provisoOn() { defer provisoMeasured(provisoMeasure()) }"
	tunes    = "control.Spoil(); " + off
)

var measurePatches = []patch{
	{files: "runtime/mfinal.go runtime/mcleanup.go runtime/mgc.go runtime/debug.go runtime/mprof.go runtime/mstats.go runtime/metrics.go", heads: map[string]string{
		"SetFinalizer": "if provisoFinalizer($2 != nil) { return }",
		"AddCleanup":   "if provisoFinalizer(true) { return Cleanup{} }",
		"GC":           "if provisoOn() { provisoCollects() }",
		"NumGoroutine": "if provisoOn() { provisoCountsGoroutines() }",
		"Stack":        "if $2 && provisoOn() { provisoListsGoroutines(); $2 = false }",
		"ReadMemStats": measures, "readMetrics": measures, "readGCStats": measures, "goroutineProfileWithLabels": measures, "memProfileInternal": measures,
	}},
	{files: "weak/pointer.go", heads: map[string]string{"Make": "control.Weak(unsafe.Pointer($1))"}},
	{files: "runtime/debug/garbage.go", heads: map[string]string{
		"SetGCPercent": tunes, "SetMemoryLimit": tunes, "SetMaxThreads": tunes,
		"SetMaxStack": `control.Doubt("limits the stack, which is deeper under control"); control.Spoil(); if control.Active() { $1 = max($1, 1e9) }`,
	}},
	{files: "runtime/pprof/pprof.go", heads: map[string]string{
		"StartCPUProfile": giveUp("profiles itself"),
		"Profile.WriteTo": `control.Distrust("writes a profile, which differs under control")`,
	}},
	{files: "runtime/trace/trace.go runtime/trace/flightrecorder.go", heads: map[string]string{"Start": giveUp("traces itself"), "FlightRecorder.Start": giveUp("traces itself")}},
	{files: "testing/benchmark.go", heads: map[string]string{"Benchmark": giveUp("runs a benchmark, which takes no time on a virtual clock")}},
}
