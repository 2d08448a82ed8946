package explore

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
)

const (
	// kept is how many bytes are kept of each end of an output.
	kept = 4 << 10
	// traceLines is how much is kept of the stacks that the runtime prints.
	traceLines = 40
	// longestLine leaves room for the schedule of a crash.
	longestLine = 16 << 20
)

// An output keeps the start and the end of what a process prints, and the lines that are meant for us.
type output struct {
	note func(text string)

	head, tail []byte
	total      int
	line       []byte // that has not ended yet

	// What the runtime says when it aborts the process.
	fatal    string
	schedule string
	before   string   // the output up to then
	trace    []string // its first lines from then on
}

func (o *output) Write(text []byte) (int, error) {
	for part := range bytes.Lines(text) {
		o.line = append(o.line, part...)
		if part[len(part)-1] == '\n' || len(o.line) > longestLine {
			o.flush()
		}
	}
	return len(text), nil
}

var (
	fatalLine = regexp.MustCompile(`^(fatal error: |panic: |SIG[A-Z]+: )`)
	frameLine = regexp.MustCompile(`^\t(/.*):(\d+)( |\n)`)
	noMemory  = regexp.MustCompile(`out of memory|cannot allocate memory`)
)

// flush takes in the current line.
func (o *output) flush() {
	line := o.line
	o.line = o.line[:0]
	if _, schedule, ok := bytes.Cut(line, []byte(protocol.Crash)); ok {
		o.schedule = string(schedule)
		return
	}
	if _, note, ok := bytes.Cut(line, []byte(protocol.Note)); ok {
		o.note(string(bytes.TrimSpace(note)))
		return
	}
	if fatalLine.Match(line) {
		o.fatal, o.before, o.trace = strings.TrimSpace(string(line[:min(len(line), kept)])), o.String(), nil
	}
	if o.fatal != "" && len(o.trace) < traceLines {
		o.trace = append(o.trace, string(line[:min(len(line), kept)]))
	}
	o.total += len(line)
	room := min(len(line), kept-len(o.head))
	o.head = append(o.head, line[:room]...)
	o.tail = append(o.tail, line[room:]...)
	if len(o.tail) > 2*kept {
		o.tail = slices.Delete(o.tail, 0, len(o.tail)-kept)
	}
}

func (o *output) String() string {
	text := string(o.head)
	if lost := o.total - len(o.head) - len(o.tail); lost > 0 {
		text += fmt.Sprintf("\n... %d bytes left out ...\n", lost)
	}
	return strings.TrimRight(text+string(o.tail), "\n")
}

func (o *output) outOfMemory() bool { return noMemory.MatchString(o.fatal) }

// crash returns the finding that the runtime's last words amount to, and cuts those short.
func (o *output) crash() *protocol.Finding {
	o.head = []byte(strings.TrimLeft(o.before+"\n", "\n") + strings.Join(o.trace, ""))
	o.tail, o.total = nil, 0
	f := &protocol.Finding{Kind: protocol.Panic, Message: o.fatal}
	for numbers := strings.NewReader(o.schedule); ; {
		var d protocol.Deviation
		if _, err := fmt.Fscan(numbers, &d.Process, &d.Count, &d.Choice, &d.Take); err != nil {
			break
		}
		f.Schedule = append(f.Schedule, d)
	}
	for _, line := range o.trace {
		if m := frameLine.FindStringSubmatch(line); m != nil && !strings.Contains(m[1], Library) {
			f.Place.File = m[1]
			f.Place.Line, _ = strconv.Atoi(m[2]) // it is digits
			break
		}
	}
	return f
}
