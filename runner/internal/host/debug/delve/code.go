//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/proc"
	"golang.org/x/arch/x86/x86asm"
)

// A code is the control flow of a function, and what it does with its frame. Debug information
// cannot serve for this, because it leaves out the variable behind &T{}.
type code struct {
	entry        uint64
	instructions []instruction // nil, except on amd64
	index        map[uint64]int
	calls        map[uint64]transfer // by return address
	returns      []uint64
}

// A transfer is a set of kinds of dispatch by which calls reach their code.
type transfer uint8

const (
	direct transfer = 0
	// throughValue is a call of a func value or, except on amd64, of an interface's method.
	throughValue     transfer = 1
	throughInterface transfer = 2
)

// A slot is a range of bytes above the stack pointer.
type slot struct{ from, to int64 }

func (s slot) overlaps(t slot) bool { return s.from < t.to && t.from < s.to }

type instruction struct {
	pc       uint64
	next     []int
	computed bool // it jumps through a table
	slot     slot // that it reads, writes or takes the address of
	fills    bool // it writes the slot, or begins to
}

var neverReturns = regexp.MustCompile(`^runtime\.(panic|gopanic|goPanic|throw)`)

func (c *code) decode(text []proc.AsmInstruction) {
	c.index = map[uint64]int{}
	decoded := make([]x86asm.Inst, len(text))
	for i, in := range text {
		c.index[in.Loc.PC] = i
		decoded[i], _ = x86asm.Decode(in.Bytes, 64) // one that is unknown does nothing of note
	}
	for i, x := range decoded {
		in := instruction{pc: text[i].Loc.PC}
		if i+1 < len(text) && x.Op != x86asm.JMP && x.Op != x86asm.RET && !neverReturns.MatchString(callee(text[i])) {
			in.next = []int{i + 1}
		}
		if distance, direct := x.Args[0].(x86asm.Rel); !direct {
			in.computed = x.Op == x86asm.JMP
		} else if to, ok := c.index[in.pc+uint64(x.Len)+uint64(distance)]; ok && x.Op != x86asm.CALL {
			in.next = append(in.next, to)
		}
		if x.Op == x86asm.CALL && isFromMethodTable(x.Args[0], decoded[:i]) {
			c.calls[in.pc+uint64(x.Len)] = throughInterface
		}
		for _, arg := range x.Args {
			if mem, ok := arg.(x86asm.Mem); ok && mem.Base == x86asm.RSP {
				size, fills := int64(x.MemBytes), storesVia(x, x86asm.RSP)
				if x.Op == x86asm.LEA {
					size = filledAfter(i, decoded, text)
					fills = size > 0
				}
				in.slot, in.fills = slot{mem.Disp, mem.Disp + max(size, 1)}, fills && mem.Index == 0
			}
		}
		c.instructions = append(c.instructions, in)
	}
}

// isFromMethodTable reports whether a register was last loaded from the methods in an interface's
// table. They follow three words, and the code of a func value is its first.
func isFromMethodTable(register x86asm.Arg, before []x86asm.Inst) bool {
	for _, x := range slices.Backward(before) {
		if x.Op != x86asm.CALL && (x.Op == x86asm.TEST || !sameRegister(x.Args[0], register)) {
			continue
		}
		if source, ok := x.Args[1].(x86asm.Reg); ok && x.Op == x86asm.MOV {
			register = source
			continue
		}
		mem, ok := x.Args[1].(x86asm.Mem)
		return ok && x.Op == x86asm.MOV && mem.Base != x86asm.RSP && mem.Base != x86asm.RIP && mem.Disp >= 3*wordSize
	}
	return false
}

func storesVia(x x86asm.Inst, register x86asm.Arg) bool {
	mem, ok := x.Args[0].(x86asm.Mem)
	return ok && mem.Base == register && (strings.HasPrefix(x.Op.String(), "MOV") || strings.HasPrefix(x.Op.String(), "STOS"))
}

// filledAfter returns how many bytes are at least written at the address that a LEA has just
// taken. The compiler clears and copies with a row of stores, a counted loop of them, or REP.
func filledAfter(lea int, decoded []x86asm.Inst, text []proc.AsmInstruction) (size int64) {
	register := decoded[lea].Args[0]
	var stride, shift int64
	for i := lea + 1; i < len(decoded); i++ {
		x := decoded[i]
		switch amount, isConstant := x.Args[1].(x86asm.Imm); {
		case storesVia(x, register) && x.Prefix[0]&0xff == x86asm.PrefixREP && (x.Op == x86asm.STOSQ || x.Op == x86asm.MOVSQ):
			return 8 * constantIn(x86asm.ECX, decoded[:i])
		case storesVia(x, register) && x.Args[0].(x86asm.Mem).Index == 0:
			size = max(size, shift+int64(int32(x.Args[0].(x86asm.Mem).Disp))+int64(x.MemBytes))
		case x.Op == x86asm.ADD && x.Args[0] == register && isConstant:
			stride = int64(amount)
		case x.Op == x86asm.JNE && decoded[i-1].Op == x86asm.DEC && stride > 0:
			shift = stride * constantIn(decoded[i-1].Args[0], decoded[:i-1])
			size = max(size, shift)
		case x.Op == x86asm.CALL && register == x86asm.RDI && strings.HasPrefix(callee(text[i]), "runtime.duff"):
			return 1
		case isBranch(x), x.Op != x86asm.TEST && sameRegister(x.Args[0], register):
			return size
		}
	}
	return size
}

// constantIn returns the number that straight code has last put in a register, or 0.
func constantIn(register x86asm.Arg, before []x86asm.Inst) int64 {
	for _, x := range slices.Backward(before) {
		if isBranch(x) || sameRegister(x.Args[0], register) {
			if n, ok := x.Args[1].(x86asm.Imm); ok && x.Op == x86asm.MOV {
				return int64(n)
			}
			break
		}
	}
	return 0
}

func isBranch(x x86asm.Inst) bool {
	_, relative := x.Args[0].(x86asm.Rel)
	return relative || x.Op == x86asm.CALL || x.Op == x86asm.JMP || x.Op == x86asm.RET
}

// sameRegister takes the lower half of a register for the whole.
func sameRegister(a, b x86asm.Arg) bool {
	whole := func(arg x86asm.Arg) x86asm.Arg {
		if r, ok := arg.(x86asm.Reg); ok && x86asm.EAX <= r && r <= x86asm.R15L {
			return r - x86asm.EAX + x86asm.RAX
		}
		return arg
	}
	return whole(a) == whole(b)
}

// loopsToEntry reports whether a jump leads to the very first instruction, where that is the entry.
func (c *code) loopsToEntry() bool {
	return c.index[c.entry] == 0 && slices.ContainsFunc(c.instructions, func(in instruction) bool { return slices.Contains(in.next, 0) })
}

func (c *code) uses(s slot) bool {
	return slices.ContainsFunc(c.instructions, func(in instruction) bool { return in.slot.overlaps(s) })
}

// births returns the instructions by which a loop puts a new object in the slot that a call uses.
// Every object is filled before anything else touches it, so those are the first uses.
func (c *code) births(s slot, returnAddress uint64) (pcs []uint64, known bool) {
	after, ok := c.index[returnAddress]
	if !ok {
		return nil, false
	}
	call := after - 1
	if !c.repeats(call) {
		return nil, true
	}
	first, unavoidable := c.firstUses(s, call)
	if unavoidable && !slices.ContainsFunc(first, func(i int) bool { return !c.instructions[i].fills }) {
		for _, i := range first {
			pcs = append(pcs, c.instructions[i].pc)
		}
		return pcs, true
	}
	// It is a part of something that is filled from a lower address on. The nearest such address
	// may be of another part, so this can show only that the whole is made before the loop.
	whole := slot{0, s.to}
	for _, in := range c.instructions {
		if in.fills && in.slot.from <= s.from {
			whole.from = max(whole.from, in.slot.from)
		}
	}
	first, unavoidable = c.firstUses(whole, call)
	return nil, unavoidable && !slices.ContainsFunc(first, c.repeats)
}

// firstUses returns the uses of a slot that may come before all others, and whether every path
// to the goal has one.
func (c *code) firstUses(s slot, goal int) (first []int, unavoidable bool) {
	avoided := c.reaches([]int{c.index[c.entry]}, goal, func(i int) bool {
		if c.instructions[i].slot.overlaps(s) {
			first = append(first, i)
			return true
		}
		return false
	})
	return first, !avoided
}

func (c *code) repeats(i int) bool {
	return c.reaches(c.instructions[i].next, i, func(int) bool { return false })
}

// reaches reports whether control may get to the goal, on paths that end where they are blocked.
func (c *code) reaches(from []int, goal int, blocked func(int) bool) (reached bool) {
	seen := make([]bool, len(c.instructions))
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if i := queue[0]; !seen[i] {
			seen[i] = true
			if !blocked(i) {
				reached = reached || i == goal || c.instructions[i].computed
				queue = append(queue, c.instructions[i].next...)
			}
		}
	}
	return reached
}
