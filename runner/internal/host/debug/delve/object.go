//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"fmt"
	"slices"

	"github.com/go-delve/delve/pkg/proc"

	"github.com/proviso-go/proviso/runner/internal/host/debug/watch"
	"github.com/proviso-go/proviso/vm"
	outcomes "github.com/proviso-go/proviso/vm/object"
)

// An identity tells an object from all others that are alive.
type identity struct {
	// On a goroutine's stack, the address counts from the base, and so survives a move.
	goroutine int64
	address   uint64
	field     string // under --instance; the address is then the one in the field, if any
}

// A receiver is what a call shows of its object.
type receiver struct {
	identity
	at   uint64 // where the identity's address is now
	size int64  // of what lies there
	home int    // the frame that holds it, or -1
	// anchors holds further addresses in the field. The identity ends with any of them.
	anchors []uint64
}

type object struct {
	track
	history *history   // nil under --instance
	home    activation // if it is on a stack
	anchors []uint64
	reset   bool // it has replaced another in its place
}

// receiverOf finds the object of the call at which a thread stands.
func (m *methodTracer) receiverOf(method method, thread proc.Thread, goroutine int64, frames []proc.Stackframe) (r receiver, err error) {
	r = receiver{at: m.argument(frames[0], 0), size: method.size}
	if m.instance != "" {
		if r, err = m.readInstance(method, thread, frames[0]); err != nil {
			return r, err
		}
	}
	r.address, r.home = stable(r.at, frames[0]), -1
	if onStack(r.at, frames[0]) {
		r.goroutine = goroutine
		r.home, err = m.homeOf(r.at, r.size, frames)
	}
	return r, err
}

// objectOf returns the object that a call is made on, in the states that it may be in.
func (m *methodTracer) objectOf(r receiver, method method, goroutine int64, frames []proc.Stackframe) (*object, error) {
	h := m.historyOf(method)
	o := m.objects[r.identity]
	if o != nil && o.history == h && (r.home < 0 || o.home == activationOf(frames[r.home])) {
		if h != nil {
			m.inspect(o, r.at, goroutine, frames)
		}
		return o, nil
	}
	o = &object{history: h, anchors: r.anchors}
	m.objects[r.identity] = o
	m.begin(o)
	if h != nil {
		now := h.read(m.Memory(), r.at, h.size, frames[0])
		if m.attached {
			o.birth, o.last = now, now
		} else if reason := m.uncertainty(frames, "may be a copy of another"); !h.arrived(&o.track, now, reason) {
			m.stopJudging(o, reason)
		}
	}
	if r.home < 0 {
		return o, nil
	}
	o.home = activationOf(frames[r.home])
	return o, m.awaitRebirth(o, r, frames[r.home])
}

// begin gives an object a fresh automaton.
func (m *methodTracer) begin(o *object) {
	m.begun++
	o.number = m.begun
	if m.attached {
		o.Object = m.watcher.OldObject()
	} else {
		o.Object = m.watcher.NewObject()
	}
}

// stopJudging lets an object take any call, which rules out "holds".
func (m *methodTracer) stopJudging(o *object, reason string) {
	o.StopJudging()
	m.watcher.Incomplete("%s", reason)
}

func (m *methodTracer) uncertainty(frames []proc.Stackframe, what string) string {
	return fmt.Sprintf("%s: this %s %s, so its calls cannot be judged; name a field that tells objects apart with --instance", m.places[m.callSite(frames)], m.typ, what)
}

func (m *methodTracer) historyOf(method method) *history {
	if m.instance != "" {
		return nil
	}
	if m.histories[method.receiver] == nil {
		var l layout
		if typ, err := m.BinInfo().FindType(method.receiver); err == nil {
			l = layoutOf(typ, 0)
		} else {
			m.watcher.Incomplete("the fields of %s are not known (%v), so a copy or a reset may be missed", method.receiver, err)
		}
		m.histories[method.receiver] = newHistory(l, method.size, m.typ.isSealed(m.watched))
	}
	return m.histories[method.receiver]
}

// inspect compares an object with what it was when one of its calls last began or returned.
func (m *methodTracer) inspect(o *object, address uint64, goroutine int64, frames []proc.Stackframe) {
	h := o.history
	now := h.read(m.Memory(), address, h.size, frames[0])
	switch {
	case slices.Equal(now, o.last):
	case len(o.running) > 0:
		h.during(&o.track, now, goroutine, o.running[len(o.running)-1].overwritten)
	case h.isReset(&o.track, now):
		m.begin(o)
		h.born(&o.track, now)
		o.reset = true
	default:
		h.between(&o.track, now, m.uncertainty(frames, overwritten))
	}
	o.last, o.interrupted = now, false
	if h.isShared(now) && len(o.States()) > 0 {
		m.stopJudging(o, m.uncertainty(frames, "shares memory with a copy"))
	}
}

const overwritten = "may have been reset or overwritten"

// step gives an object its event, and reports a refusal.
func (m *methodTracer) step(o *object, call *activeCall, r receiver, method method, frames []proc.Stackframe) {
	before := o.States()
	pending, refusal := m.watcher.Begin(o.Object, method.event, watch.Call{Where: m.callSite(frames), Goroutine: call.goroutine})
	call.method, call.mayUndo = method, method.stopsAtReturn && m.watcher.MayUndo(pending)
	call.conclude = func(outcome outcomes.Outcome, frames []proc.Stackframe) {
		m.fail(m.watcher.End(pending, outcome), o, r, frames)
	}
	if o.history != nil {
		call.object = o
		call.moves = !slices.Equal(before, o.States())
		call.overwritten = m.uncertainty(frames, overwritten)
		o.running = append(o.running, call)
	}
	m.fail(refusal, o, r, frames)
}

// fail reports a refusal, if there is one.
func (m *methodTracer) fail(refusal *vm.Violation, o *object, r receiver, frames []proc.Stackframe) {
	if refusal == nil {
		return
	}
	name := fmt.Sprintf("%s at %#x", m.typ, r.at)
	if m.instance != "" {
		name = fmt.Sprintf("%s with %s %s", m.typ, m.instance, r.name())
	} else if o.reset {
		name += ", since it was reset"
	}
	m.watcher.Fail(refusal, o.Object, name, func(n uint64) string { return m.places[n] }, reportStack(frames))
}

// returned is called at the last instruction of a watched method.
func (m *methodTracer) returned(goroutine int64, frames []proc.Stackframe) error {
	active := m.active[goroutine]
	i := slices.IndexFunc(active, func(c *activeCall) bool { return c.activation == activationOf(frames[0]) })
	if i < 0 {
		return nil // it began before attaching
	}
	call := active[i]
	for _, inner := range active[i+1:] {
		inner.end(true)
	}
	m.active[goroutine] = active[:i]
	if i == 0 {
		delete(m.active, goroutine)
	}
	if call.conclude != nil {
		outcome, err := m.outcomeOf(call.method.results, frames[0])
		if err != nil {
			return unwatchable{fmt.Errorf("cannot read what %s has returned: %w", call.fn.Name, err)}
		}
		call.conclude(outcome, frames)
		call.moves = call.moves && outcome != outcomes.Failed
	}
	if o := call.object; o != nil && o == m.objects[call.receiver] {
		address := call.receiver.address
		if call.receiver.goroutine != 0 {
			address = stackBase(frames[0]) - address
		}
		m.inspect(o, address, goroutine, frames)
		o.history.returned(&o.track)
	}
	call.end(false)
	return nil
}
