package backend

import (
	"bytes"
	"io"
	"regexp"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/journal"
	"github.com/proviso-go/proviso/vm/object"
)

// This file tells why the runtime has ended a process.

// NoMemory is the reason of a job whose process the runtime has ended for that.
const NoMemory = "the system had no more memory to give"

// exhaustion matches the lines with which Go's runtime begins to say so.
var exhaustion = regexp.MustCompile(`^(fatal error|runtime|runtime/cgo): .*(out of memory|cannot allocate memory|errno=1455|failed to reserve|failed to create new OS thread|pthread_create failed)`)

// A CrashFilter passes the standard error of a process on, and keeps the line with which the runtime
// ends it. If that is for lack of memory, the rest is dropped: no stack is to blame.
type CrashFilter struct {
	To          io.Writer
	OutOfMemory bool

	line  []byte // the start of the current line
	held  []byte // all of it, if it may be the runtime's, which writes a line in pieces
	cause string
}

func (w *CrashFilter) Write(text []byte) (int, error) {
	const longest = 300
	for part := range bytes.Lines(text) {
		w.line = append(w.line, part[:min(len(part), longest-len(w.line))]...)
		w.held = append(w.held, part...)
		line := string(w.line)
		w.OutOfMemory = w.OutOfMemory || exhaustion.MatchString(line)
		if part[len(part)-1] == '\n' {
			if strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "panic: ") {
				w.cause = strings.TrimSpace(line)
			}
			w.line = w.line[:0]
		} else if len(line) < longest && (strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "runtime")) {
			continue
		}
		w.Flush()
	}
	return len(text), nil
}

// Flush passes on what has been held back.
func (w *CrashFilter) Flush() {
	if !w.OutOfMemory {
		_, _ = w.To.Write(w.held) // as the process's own printing would fail: in silence
	}
	w.held = w.held[:0]
}

// latestCall names the last call in a journal, if there is one.
func latestCall(path string) (call string, bypassed, ok bool) {
	events, ok := journal.Latest(path)
	if bypassed = len(events) > 0 && events[0] == object.Bypassed; bypassed {
		events = events[1:]
	}
	if len(events) == 0 {
		return "the constructor", bypassed, ok
	}
	return "the last call of " + object.Sequence(events), bypassed, ok
}
