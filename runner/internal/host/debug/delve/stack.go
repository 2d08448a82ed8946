//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"fmt"

	"github.com/go-delve/delve/pkg/proc"
)

// An object on a stack lives in a slot of one frame, its home. The slot gets a new object when
// the function is called again, or when a loop comes back to the code that fills it. Breakpoints
// at those places end the old one.

// A birth is an instruction that begins a new object's lifetime, as one goroutine runs it in the
// frame at that offset.
type birth struct {
	goroutine int64
	pc        uint64
	offset    int64
}

func (m *methodTracer) reborn(b birth) {
	for id := range m.births[b] {
		delete(m.objects, id)
	}
	delete(m.births, b)
}

func stackBase(f proc.Stackframe) uint64 { return uint64(f.Regs.CFA - f.FrameOffset()) }

// onStack reports whether an address lies in the stack whose innermost frame is given.
func onStack(address uint64, f proc.Stackframe) bool {
	return f.Regs.SP() <= address && address < stackBase(f)
}

// homeOf returns the index of the frame whose variable lies at an address.
func (m *methodTracer) homeOf(address uint64, size int64, frames []proc.Stackframe) (int, error) {
	inner := 0
	for i, f := range frames {
		if f.Inlined || f.Current.Fn == nil {
			continue
		}
		if address >= uint64(f.Regs.CFA) {
			inner = i
			continue
		}
		// A parameter lies in the frame of the caller.
		c, err := m.codeOf(frames[inner].Current.Fn)
		if err == nil && inner > 0 && c.uses(slotAt(address, size, frames[inner])) {
			return inner, nil
		}
		return i, err
	}
	return 0, unwatchable{fmt.Errorf("a %s lies on a stack, in no frame that can be read; %s", m.typ, escape)}
}

const escape = "allocate it on the heap, or name a field that tells objects apart with --instance"

func slotAt(address uint64, size int64, f proc.Stackframe) slot {
	offset := int64(address - f.Regs.SP())
	return slot{offset, offset + size}
}

// awaitRebirth sets the breakpoints that end an object. One that may end unseen is not judged.
func (m *methodTracer) awaitRebirth(o *object, r receiver, home proc.Stackframe) error {
	c, err := m.codeOf(home.Current.Fn)
	if err != nil {
		return err
	}
	places, known := []uint64(nil), true
	if r.at < uint64(home.Regs.CFA) { // else it is a parameter
		places, known = c.births(slotAt(r.at, r.size, home), home.Current.PC)
	}
	if !known {
		m.stopJudging(o, fmt.Sprintf("%s: a %s lies on the stack, where a new one in its place cannot be told from the old; %s", placeOf(home), m.typ, escape))
	}
	for _, pc := range append(places, c.entry) {
		b := birth{r.goroutine, pc, home.FrameOffset()}
		if m.births[b] == nil {
			m.births[b] = map[identity]bool{}
		}
		m.births[b][r.identity] = true
		if err := m.breakAt(pc); err != nil {
			return err
		}
	}
	return nil
}

func (m *methodTracer) codeOf(fn *proc.Function) (*code, error) {
	if m.code[fn] == nil {
		entry, err := m.entry(fn)
		if err != nil {
			return nil, err
		}
		text, err := m.disassemble(fn)
		if err != nil {
			return nil, err
		}
		c := &code{entry: entry, calls: map[uint64]transfer{}}
		for _, in := range text {
			if in.IsCall() && in.DestLoc == nil {
				c.calls[in.Loc.PC+uint64(in.Size)] = throughValue
			} else if in.IsRet() {
				c.returns = append(c.returns, in.Loc.PC)
			}
		}
		m.code[fn] = c
		if m.BinInfo().Arch.Name == "amd64" {
			c.decode(text)
		}
	}
	return m.code[fn], nil
}
