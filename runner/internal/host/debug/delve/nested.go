//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"encoding/binary"
	"math"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/proc"

	outcomes "github.com/proviso-go/proviso/vm/object"
)

// An interface speaks of what clients do. When tar.Writer's Close calls its own Flush, that is
// no event. This file tells the two apart.

// An activation is a function's frame, by its distance from the base of the stack.
type activation struct {
	fn     *proc.Function
	offset int64
}

func activationOf(f proc.Stackframe) activation { return activation{f.Current.Fn, f.FrameOffset()} }

// An activeCall is a watched call that has not been seen to return.
type activeCall struct {
	activation
	goroutine int64
	receiver  identity
	origin    origin

	// These are what its client has passed.
	functions []uint64 // by their code
	itself    bool     // the receiver, in an interface

	// These are set if it is an event.
	method   method
	conclude func(outcomes.Outcome, []proc.Stackframe)
	mayUndo  bool // it matters to later calls whether it has panicked

	// These are set if its object has a history.
	object      *object
	moves       bool   // it has changed the automaton's state
	overwritten string // why the verdict is incomplete, if the object seems to be replaced during it
}

// end takes a call off its object.
func (c *activeCall) end(panicked bool) {
	if panicked && c.conclude != nil && c.method.stopsAtReturn {
		c.conclude(outcomes.Failed, nil)
	}
	if o := c.object; o != nil {
		o.running = slices.DeleteFunc(o.running, func(other *activeCall) bool { return other == c })
		o.interrupted = o.interrupted || panicked
	}
}

// An origin says who has made a call: the type's own code, or a client's.
type origin uint8

const (
	own origin = iota
	client
	unknown
)

// enter notes a call, and finds its origin. An earlier call is over when its frame is no longer on
// the stack, as after a panic. Another call that took the frame's place would have been noted.
func (m *methodTracer) enter(receiver identity, goroutine int64, frames []proc.Stackframe) *activeCall {
	call := &activeCall{activation: activationOf(frames[0]), goroutine: goroutine, receiver: receiver, origin: client}
	var active []*activeCall
	var outer *activeCall
	var depth int
	for _, c := range m.active[goroutine] {
		i := slices.IndexFunc(frames, func(f proc.Stackframe) bool { return !f.Inlined && activationOf(f) == c.activation })
		if i <= 0 {
			c.end(true)
			continue
		}
		active = append(active, c)
		if c.receiver == receiver && c.origin != own {
			outer, depth = c, i
		}
	}
	m.active[goroutine] = append(active, call)
	if outer != nil {
		call.origin = m.originOf(outer, frames[:depth+1])
	}
	// A call that was under way on attaching has an unknown receiver, which may be this one.
	if m.attached && slices.ContainsFunc(frames[1:], func(f proc.Stackframe) bool {
		return m.watched[f.Current.Fn] && !slices.ContainsFunc(active, func(c *activeCall) bool { return c.activation == activationOf(f) })
	}) {
		call.origin = own
	}
	return call
}

// endPanicked ends the calls on a receiver that other goroutines have left without returning.
func (m *methodTracer) endPanicked(receiver identity, current int64) {
	for id, active := range m.active {
		if id == current || !slices.ContainsFunc(active, func(c *activeCall) bool { return c.receiver == receiver && c.mayUndo }) {
			continue
		}
		frames, ok := m.stackOf(id)
		for ok && len(active) > 0 {
			last := active[len(active)-1]
			if slices.ContainsFunc(frames, func(f proc.Stackframe) bool { return activationOf(f) == last.activation }) {
				break
			}
			last.end(true)
			active = active[:len(active)-1]
		}
		if m.active[id] = active; len(active) == 0 {
			delete(m.active, id)
		}
	}
}

// stackOf returns the whole stack of a goroutine, which is empty if that has ended.
func (m *methodTracer) stackOf(id int64) (frames []proc.Stackframe, ok bool) {
	all, _, err := proc.GoroutinesInfo(m.Target, 0, 0)
	i := slices.IndexFunc(all, func(g *proc.G) bool { return g.ID == id })
	if err != nil || i < 0 {
		return nil, err == nil
	}
	const depth = 256
	frames, err = proc.GoroutineStacktrace(m.Target, all[i], depth, 0)
	if err != nil || len(frames) == 0 {
		return nil, false
	}
	last := frames[len(frames)-1].Current.Fn
	return frames, last != nil && last.Name == "runtime.goexit"
}

// readArguments notes the ways to call back that a client passes. Most methods take none.
func (m *methodTracer) readArguments(call *activeCall, thread proc.Thread, frame proc.Stackframe) {
	if m.takesData[call.fn] {
		return
	}
	scope, err := proc.GoroutineScope(m.Target, thread)
	if err != nil {
		return
	}
	args, err := scope.FunctionArguments(proc.LoadConfig{})
	args = slices.DeleteFunc(args, func(v *proc.Variable) bool { return v.Flags&proc.VariableReturnArgument != 0 })
	m.takesData[call.fn] = err == nil && !slices.ContainsFunc(args, func(v *proc.Variable) bool { return v.Kind == reflect.Func || v.Kind == reflect.Interface })
	words := 0
	if m.typ.generic {
		words++ // for its dictionary
	}
	for _, v := range args {
		words += int(v.RealType.Size()+wordSize-1) / wordSize
		if v.Kind == reflect.Func {
			// Delve cannot follow a func value that is still in its register.
			call.functions = append(call.functions, v.Base, m.codeAt(m.argument(frame, words-1)))
		} else if v.Kind == reflect.Interface && len(v.Children) > 0 {
			data := v.Children[0]
			call.itself = call.itself || data.Kind == reflect.Pointer && len(data.Children) > 0 && data.Children[0].Addr == m.argument(frame, 0)
		}
	}
}

// codeAt returns the first word of a func value, or 0.
func (m *methodTracer) codeAt(address uint64) uint64 {
	var word [wordSize]byte
	_, _ = m.Memory().ReadMemory(word[:], address)
	return digest(word[:])
}

// closure matches what the name of a function literal adds to that of its function.
var closure = regexp.MustCompile(`(\.(func|deferwrap|gowrap)\d+|-range\d+).*`)

// isMethodValue reports whether a function is the code behind a value such as f.Close.
func isMethodValue(fn *proc.Function) bool { return strings.HasSuffix(fn.Name, "-fm") }

// originOf tells whose code lies in the frames from an inner call up to an outer one. A client's is
// what it has passed or made, a function of a third package, a literal from a function that is not
// among the frames, or a function of the type's own package that it may have handed in.
func (m *methodTracer) originOf(outer *activeCall, frames []proc.Stackframe) (result origin) {
	var handed transfer // since the type's own code
	for i, f := range slices.Backward(frames) {
		found := own
		switch fn := f.Call.Fn; {
		case fn == nil:
		case handed != direct && !f.Inlined && slices.Contains(outer.functions, fn.Entry):
			found = client
		case isMethodValue(fn):
			found, handed = m.makerOf(frames, i), direct
		case isGenerated(f) && !f.Inlined: // Delve gives real code the file of a wrapper that inlines it
		case m.typ.declares(fn):
			if handed != direct && !closure.MatchString(fn.Name) {
				found = m.methodOrigin(outer, handed, frames[i:])
			}
			handed = direct
		case fn.PackageName() != m.typ.pkg:
			if !m.library.has(f.Call) {
				found = client
			}
		case closure.MatchString(fn.Name):
			if !hasFrame(frames, closure.ReplaceAllString(fn.Name, "")) {
				found = client
			}
			handed = direct
		case handed != direct:
			found = m.packageOrigin(f.Call)
		}
		if found == client {
			return client
		}
		if found == unknown {
			m.watcher.Incomplete("%s: %s may be a client's callback or a part of %s, so its object was not judged; wrap a callback in a function literal",
				m.places[m.callSite(frames[i:])], strings.TrimSuffix(f.Call.Fn.Name, "-fm"), m.typ)
			result = unknown
		}
		if i > 0 && !frames[i-1].Inlined && f.Current.Fn != nil {
			handed |= m.transferAt(f.Current)
		}
	}
	return result
}

// methodOrigin returns the origin of an indirect call of the method in the first frame.
func (m *methodTracer) methodOrigin(outer *activeCall, handed transfer, frames []proc.Stackframe) origin {
	callers := slices.DeleteFunc(slices.Clone(frames[1:]), isGenerated)
	switch {
	case handed&throughInterface != 0 && outer.itself:
		return client
	case m.library.has(frames[0].Call):
		return own
	case handed == throughValue, len(callers) > 0 && m.typ.declares(callers[0].Call.Fn):
		return unknown // someone has stored a method expression, or the receiver in an interface
	}
	return own // it has passed itself to a helper, as in fmt.Fprint(f, x)
}

func hasFrame(frames []proc.Stackframe, function string) bool {
	return slices.ContainsFunc(frames, func(f proc.Stackframe) bool { return f.Call.Fn != nil && f.Call.Fn.Name == function })
}

// transferAt tells how the call was made that returns to a place.
func (m *methodTracer) transferAt(at proc.Location) transfer {
	c, err := m.codeOf(at.Fn)
	switch {
	case err != nil:
		return throughValue
	case c.calls[at.PC] != direct && m.library.has(at):
		return throughInterface // it gives a func value no receiver of ours
	}
	return c.calls[at.PC]
}

// packageOrigin returns the origin of a function in the type's package that is no method of it.
func (m *methodTracer) packageOrigin(at proc.Location) origin {
	switch {
	case m.library.has(at):
		return own
	case m.typ.pkg == "main" || strings.HasSuffix(at.File, "_test.go"):
		return client
	}
	return unknown
}

// makerOf returns the origin of the method value in a frame, by the functions that create such a value.
func (m *methodTracer) makerOf(frames []proc.Stackframe, i int) origin {
	if m.makers == nil {
		m.makers = m.findMakers()
	}
	var origins []origin
	for _, at := range m.makers[frames[i].Call.Fn.Entry] {
		switch {
		case hasFrame(frames[min(i+2, len(frames)):], at.Fn.Name):
			return own // it has passed the value on, as to sync.Once
		case m.typ.declares(at.Fn), m.library.has(at), hasFrame(frames, at.Fn.Name):
			origins = append(origins, own)
		case at.Fn.PackageName() != m.typ.pkg && path.Dir(at.File) != path.Dir(frames[0].Call.File):
			origins = append(origins, client)
		default:
			origins = append(origins, m.packageOrigin(at))
		}
	}
	if origins = slices.Compact(origins); len(origins) != 1 {
		return unknown
	}
	return origins[0]
}

// findMakers returns the places that take the address of each method value's code. On amd64 that
// is a LEA relative to the next instruction. Elsewhere none is found.
func (m *methodTracer) findMakers() map[uint64][]proc.Location {
	const lea, operandMask, relative, length = 0x8d, 0xc7, 0x05, 6
	bi, makers, values := m.BinInfo(), map[uint64][]proc.Location{}, map[uint64]bool{}
	for i := range bi.Functions {
		values[bi.Functions[i].Entry] = isMethodValue(&bi.Functions[i])
	}
	for i := range bi.Functions {
		fn := &bi.Functions[i]
		if fn.Entry == 0 || bi.Arch.Name != "amd64" {
			continue
		}
		text := make([]byte, fn.End-fn.Entry)
		if _, err := m.Memory().ReadMemory(text, fn.Entry); err != nil {
			return map[uint64][]proc.Location{}
		}
		for pc := fn.Entry; len(text) >= length; pc, text = pc+1, text[1:] {
			if text[0] != lea || text[1]&operandMask != relative {
				continue
			}
			if target := pc + length + uint64(int32(binary.LittleEndian.Uint32(text[2:]))); values[target] {
				makers[target] = append(makers[target], writtenAt(bi, pc-1)) // which has the instruction's prefix
			}
		}
	}
	return makers
}

// writtenAt returns the file and the function in which an instruction was written, even if that
// function is inlined.
func writtenAt(bi *proc.BinaryInfo, pc uint64) (at proc.Location) {
	at.File, _, at.Fn = bi.PCToLine(pc)
	size := uint64(math.MaxUint64)
	for i := range bi.Functions {
		for _, call := range bi.Functions[i].InlinedCalls {
			if call.LowPC <= pc && pc < call.HighPC && call.HighPC-call.LowPC < size {
				at.Fn, size = &bi.Functions[i], call.HighPC-call.LowPC
			}
		}
	}
	return at
}
