package control

import (
	"internal/bytealg"
	"internal/proviso/protocol"
	"runtime"
	"slices"
)

// Some code does what no hook reports. Each function that has any gets a trap, and the test is doubted if that springs.

// A trap is for a span.
type trap struct {
	*runtime.ProvisoTrap
	*protocol.Span
}

var traps []trap

// watch finds the functions, and sets the traps that matter from the start.
func watch() {
	if len(first.Unseen) == 0 || precise { // a replay needs none, and a debugger has its own
		return
	}
	spans := map[string][]*protocol.Span{}
	for i := range first.Unseen {
		s := &first.Unseen[i]
		spans[s.File] = append(spans[s.File], s)
	}
	of := func(file string) []*protocol.Span {
		if found := spans[file]; found != nil {
			return found
		}
		return spans[file[bytealg.LastIndexByteString(file, '/')+1:]]
	}
	isWanted := func(file string) bool { return of(file) != nil }
	runtime.ProvisoLines(isWanted, func(entry uintptr, file string, line int) {
		for _, s := range of(file) {
			if line < s.From || line > s.To {
				continue
			}
			t := trap{runtime.ProvisoTrapAt(entry), s}
			if len(traps) == 0 || traps[len(traps)-1] != t {
				traps = append(traps, t)
			}
			if s.Early {
				t.Set()
			}
		}
	})
}

var watchesShared bool

// watchShared sets the other traps. It is called before the first go statement, which may be the test's own.
func watchShared() {
	if watchesShared {
		return
	}
	watchesShared = true
	for _, t := range traps {
		t.Set()
	}
}

// misled reports whether the test has run code that behaves otherwise under control.
func misled() bool {
	return slices.ContainsFunc(traps, func(t trap) bool { return t.Sprung && t.Misleads })
}

// doubtUnseen is called at the end of an execution, or at a failure that may be its doing.
func doubtUnseen() {
	for _, t := range traps {
		if t.Sprung && !(t.Shared && machine.Sequential()) {
			doubtAt(t.Reason, protocol.Place{File: t.File, Line: t.From})
		}
	}
}
