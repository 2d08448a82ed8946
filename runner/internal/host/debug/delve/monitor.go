//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/go-delve/delve/pkg/proc"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/debug/watch"
)

// Monitor gives a watcher the method calls of a program, until that ends, the watcher has seen
// enough, or ctx ends.
func Monitor(ctx context.Context, w *watch.Watcher, s Subject) (*report.Report, error) {
	// No signal may end this process while another has its breakpoints.
	fatal := []os.Signal{syscall.SIGQUIT, syscall.SIGPIPE}
	if !signal.Ignored(syscall.SIGHUP) {
		fatal = append(fatal, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, fatal...)
	defer stop()
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(ignored)

	p, err := start(s)
	if err != nil {
		return nil, err
	}
	m := &methodTracer{
		process: p, watcher: w, instance: s.Instance, library: libraryOf(p.BinInfo(), p.build),
		objects: map[identity]*object{}, active: map[int64][]*activeCall{}, placeNumbers: map[string]uint64{},
		births: map[birth]map[identity]bool{}, code: map[*proc.Function]*code{},
		histories: map[string]*history{}, takesData: map[*proc.Function]bool{},
	}
	// A process that is in service is not kept waiting for the compiler.
	if err = m.prepare(s.Type); err == nil && !p.attached {
		err = m.typ.askCompiler(ctx, w)
	}
	if err == nil {
		s.Ready()
		err = m.run(ctx)
	}
	if err := p.release(); err != nil {
		return nil, fmt.Errorf("cannot let go of %s: %w", p.name, err)
	}
	if err == nil && p.attached {
		w.Incomplete("the calls before attaching were not seen")
		err = m.typ.askCompiler(context.WithoutCancel(ctx), w)
	}
	if errors.As(err, new(unwatchable)) {
		w.Retract(err.Error())
	} else if err != nil {
		return nil, err
	}
	return w.Report(fmt.Sprintf("%s called none of the methods of %s that the interface names", p.name, m.typ)), nil
}

// An unwatchable is a reason why a program's calls cannot be seen, and what to do about it.
type unwatchable struct{ error }

// A methodTracer turns the stops of a process into events.
type methodTracer struct {
	*process
	watcher  *watch.Watcher
	instance string
	library  library
	typ      *watchedType
	watched  map[*proc.Function]bool

	// These are the breakpoints, besides those of births.
	methods map[uint64]method
	returns map[uint64]bool
	exits   map[uint64]func(proc.Thread)
	sweep   uint64

	objects      map[identity]*object
	begun        int                     // objects so far
	histories    map[string]*history     // by type, of which a generic one has several
	active       map[int64][]*activeCall // by goroutine, outermost first
	places       []string
	placeNumbers map[string]uint64

	heap      *heap // nil before the first collection
	births    map[birth]map[identity]bool
	code      map[*proc.Function]*code
	makers    map[uint64][]proc.Location // of method values; nil until one is called back
	takesData map[*proc.Function]bool    // methods that have no func or interface parameter
}

// prepare finds the methods, and sets the breakpoints.
func (m *methodTracer) prepare(typeName string) (err error) {
	if m.typ, err = findType(m.process, typeName); err != nil {
		return err
	}
	methods, err := m.typ.methods(m.watcher, m.library, m.instance != "")
	if err != nil {
		return err
	}
	m.methods = map[uint64]method{}
	m.returns = map[uint64]bool{}
	m.watched = map[*proc.Function]bool{}
	for _, method := range methods {
		c, err := m.codeOf(method.Function)
		if err != nil {
			return err
		}
		if c.loopsToEntry() {
			return unwatchable{fmt.Errorf("%s begins with a loop, whose turns would count as calls; %s", method.Name, rebuild)}
		}
		method.stopsAtReturn = m.instance == "" || method.event.Branches || method.failures != nil
		m.methods[c.entry], m.watched[method.Function] = method, true
		stops := []uint64{c.entry}
		if method.stopsAtReturn {
			for _, pc := range c.returns {
				stops = append(stops, pc)
				m.returns[pc] = true
			}
		}
		for _, pc := range stops {
			if err := m.breakAt(pc); err != nil {
				return err
			}
		}
	}
	if err := m.watchExits(); err != nil {
		return err
	}
	if m.instance == "" {
		return m.watchSweeps()
	}
	return nil
}

func (m *methodTracer) breakIn(fn *proc.Function) (uint64, error) {
	pc, err := m.entry(fn)
	if err != nil {
		return 0, err
	}
	return pc, m.breakAt(pc)
}

func (m *methodTracer) run(ctx context.Context) error {
	for !m.watcher.Done() {
		var exit proc.ErrProcessExited
		switch err := m.resume(ctx); {
		case errors.As(err, &exit):
			if exit.Status < 0 {
				m.watcher.Incomplete("%s was ended by a signal (%v)", m.name, syscall.Signal(-exit.Status))
			} else if exit.Status > 0 {
				m.watcher.Incomplete("%s failed with exit status %d", m.name, exit.Status)
			}
			return nil
		case err != nil:
			m.watcher.Incomplete("Delve lost track of %s: %v", m.name, err)
			return nil
		case ctx.Err() != nil:
			m.watcher.Incomplete("%v", context.Cause(ctx))
			return nil
		}
		// Several threads may have come to a breakpoint at once.
		for _, thread := range m.ThreadList() {
			if b := thread.Breakpoint(); b.Breakpoint != nil && !m.watcher.Done() {
				if err := m.stopped(thread, b.Addr); errors.As(err, new(unwatchable)) {
					m.watcher.Incomplete("%v", err) // what was found up to here stands
					return nil
				} else if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// maxFrames bounds the stacks that are read, and shownFrames those that are reported.
const (
	maxFrames   = 1 << 16
	shownFrames = 50
)

func (m *methodTracer) stopped(thread proc.Thread, pc uint64) error {
	if pc == m.sweep {
		m.forgetGarbage(thread)
		return nil
	}
	if exit := m.exits[pc]; exit != nil {
		exit(thread)
		return nil
	}
	method, isCall := m.methods[pc]
	g, err := proc.GetG(thread)
	if err != nil || g == nil {
		return unwatchable{fmt.Errorf("cannot tell which goroutine of %s is running: %v", m.name, err)}
	}
	// Delve allocates for the whole depth that it is given, so that begins small.
	frames, err := proc.ThreadStacktrace(m.Target, thread, 0)
	for depth := 0; isCall && err == nil && len(frames) > depth && depth < maxFrames; {
		depth = max(16, 4*depth)
		frames, err = proc.ThreadStacktrace(m.Target, thread, depth)
	}
	if err != nil {
		return unwatchable{fmt.Errorf("cannot read a stack of %s: %w", m.name, err)}
	}
	m.reborn(birth{g.ID, pc, frames[0].FrameOffset()})
	if isCall {
		err = m.called(method, thread, g.ID, frames)
	}
	if m.returns[pc] { // which in an empty method is the entry too
		err = cmp.Or(err, m.returned(g.ID, frames))
	}
	return err
}

func (m *methodTracer) called(method method, thread proc.Thread, goroutine int64, frames []proc.Stackframe) error {
	r, err := m.receiverOf(method, thread, goroutine, frames)
	if err == nil && r.at != 0 && m.instance != "" {
		err = m.watchSweeps() // the field holds an address, which may be used again
	}
	if err != nil {
		return err
	}
	m.endPanicked(r.identity, goroutine)
	call := m.enter(r.identity, goroutine, frames)
	if call.origin == own {
		return nil
	}
	m.readArguments(call, thread, frames[0])
	o, err := m.objectOf(r, method, goroutine, frames)
	if err != nil {
		return err
	}
	if call.origin == unknown {
		o.StopJudging()
	}
	m.step(o, call, r, method, frames)
	return nil
}

// callSite numbers the line that has made a call, looking through the standard library.
func (m *methodTracer) callSite(frames []proc.Stackframe) uint64 {
	callers := slices.DeleteFunc(slices.Clone(frames[1:]), isGenerated)
	place := "?"
	if len(callers) > 0 {
		place = placeOf(callers[max(0, slices.IndexFunc(callers, func(f proc.Stackframe) bool { return !m.library.has(f.Call) }))])
	}
	n, ok := m.placeNumbers[place]
	if !ok {
		n = uint64(len(m.places))
		m.placeNumbers[place] = n
		m.places = append(m.places, place)
	}
	return n
}

const generatedFile = "<autogenerated>"

func isGenerated(f proc.Stackframe) bool { return f.Call.Fn == nil || f.Call.File == generatedFile }

func placeOf(f proc.Stackframe) string { return fmt.Sprintf("%s:%d", f.Call.File, f.Call.Line) }

func reportStack(frames []proc.Stackframe) (stack []report.Frame) {
	for _, f := range frames {
		if !isGenerated(f) && f.Call.Fn.Name != "runtime.main" && f.Call.Fn.Name != "runtime.goexit" {
			stack = append(stack, report.Frame{Function: f.Call.Fn.Name, Place: placeOf(f)})
		}
	}
	stack = slices.Compact(stack) // a recursion is shown once
	return stack[:min(len(stack), shownFrames)]
}
