//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/proc"

	outcomes "github.com/proviso-go/proviso/vm/object"
)

// The debug information does not say where a result is at a function's last instruction. This file
// follows Go's calling convention, as src/cmd/compile/abi-internal.md gives it.

// results says where a method leaves those that make its outcome: its last bool and its errors, if it has any.
type results struct {
	truth    *position
	failures []position
}

// A position is the first word of a value: an integer register, or else an offset from the start of the arguments on the stack.
type position struct {
	register int
	offset   int64
	size     int64 // of the value, in bytes
}

const onTheStack = -1

// floatRegisters counts those for arguments.
var floatRegisters = map[string]int{"amd64": 15, "arm64": 16}

func (t *watchedType) resultsOf(fn *proc.Function) (r results, err error) {
	parameters, returned, err := t.signatureOf(fn)
	if err != nil {
		return r, err
	}
	arch := t.BinInfo().Arch.Name
	var end int64
	assign := func(types []godwarf.Type) (positions []position) {
		integers, floats := 0, 0
		end = align(end, wordSize)
		for _, t := range types {
			i, f, fits := registersFor(t)
			if fits && integers+i <= len(argumentRegisters[arch]) && floats+f <= floatRegisters[arch] {
				positions = append(positions, position{register: integers, size: t.Size()})
				integers, floats = integers+i, floats+f
				continue
			}
			end = align(end, t.Align())
			positions = append(positions, position{onTheStack, end, t.Size()})
			end += t.Size()
		}
		return positions
	}
	assign(parameters)
	for i, s := range assign(returned) {
		switch kind := godwarf.ResolveTypedef(returned[i]).Common().ReflectKind; {
		case kind == reflect.Bool:
			r.truth = &s
		case !t.isError(returned[i]):
		case kind == reflect.Struct || kind == reflect.String || kind == reflect.Array:
			return r, fmt.Errorf("its error is a %s, whose first word does not tell if the call has failed", returned[i].Common().Name)
		default:
			r.failures = append(r.failures, s)
		}
	}
	return r, nil
}

// errorName matches that of a type which is meant as an error.
var errorName = regexp.MustCompile(`(^error|\.error|Error|Err|Errno)$`)

// isError reports whether a type is an error. The debug
// information lists no methods, and the linker drops those that are never called, so the name may have to tell.
func (t *watchedType) isError(typ godwarf.Type) bool {
	name := strings.TrimPrefix(typ.Common().Name, "*")
	dot := strings.LastIndexByte(name, '.') + 1
	functions := t.BinInfo().LookupFunc()
	return errorName.MatchString(name) || strings.Contains(name, "Error() string") || functions[name+".Error"] != nil ||
		name != typ.Common().Name && functions[name[:dot]+"(*"+name[dot:]+").Error"] != nil ||
		name[:dot] == t.pkg+"." && t.source != nil && slices.Contains(t.source.errors, name[dot:])
}

func align(n, to int64) int64 { return (n + max(to, 1) - 1) / max(to, 1) * max(to, 1) }

// signatureOf returns the types of a function's parameters, the receiver and any dictionary among them, and of its results.
func (p *process) signatureOf(fn *proc.Function) (parameters, results []godwarf.Type, err error) {
	image := p.BinInfo().PCToImage(fn.Entry)
	entries, origins := image.DwarfReader(), image.DwarfReader()
	for {
		e, err := entries.Next()
		if e == nil {
			return nil, nil, cmp.Or(err, errors.New("the debug information lacks it"))
		}
		start, _ := e.Val(dwarf.AttrLowpc).(uint64)
		if e.Tag == dwarf.TagSubprogram && start+image.StaticBase == fn.Entry {
			if !e.Children {
				return nil, nil, nil
			}
			break
		}
		if e.Tag != dwarf.TagCompileUnit || e.Val(dwarf.AttrName) != fn.CompilationUnitName() {
			entries.SkipChildren()
		}
	}
	seen := map[string]bool{}
	for e, _ := entries.Next(); e != nil && e.Tag != 0; e, _ = entries.Next() {
		entries.SkipChildren()
		child, _ := godwarf.LoadAbstractOriginAndSpecification(e, origins.Reader)
		name, _ := child.Val(dwarf.AttrName).(string)
		if e.Tag != dwarf.TagFormalParameter || seen[name] { // some releases list a result twice
			continue
		}
		seen[name] = true
		offset, _ := child.Val(dwarf.AttrType).(dwarf.Offset)
		t, err := image.Type(offset)
		if err != nil {
			return nil, nil, err
		}
		if isResult, _ := child.Val(dwarf.AttrVarParam).(bool); isResult {
			results = append(results, t)
		} else {
			parameters = append(parameters, t)
		}
	}
	return parameters, results, nil
}

// registersFor counts those that a value needs, unless it has an array that keeps it out of them.
func registersFor(t godwarf.Type) (integers, floats int, fits bool) {
	switch t := godwarf.ResolveTypedef(t).(type) {
	case *godwarf.FloatType:
		return 0, 1, true
	case *godwarf.ComplexType:
		return 0, 2, true
	case *godwarf.ArrayType:
		if t.Count == 1 {
			return registersFor(t.Type)
		}
		return 0, 0, t.Count == 0
	case *godwarf.StructType:
		fits = true
		for _, field := range t.Field {
			i, f, ok := registersFor(field.Type)
			integers, floats, fits = integers+i, floats+f, fits && ok
		}
		return integers, floats, fits
	default:
		return int(align(t.Size(), wordSize) / wordSize), 0, true
	}
}

// outcomeOf reads that of a method which stands at its last instruction.
func (p *process) outcomeOf(r results, f proc.Stackframe) (outcomes.Outcome, error) {
	read := func(s *position) (uint64, error) {
		if s.register != onTheStack {
			return p.argument(f, s.register), nil
		}
		var word [wordSize]byte
		_, err := p.Memory().ReadMemory(word[:], f.Regs.SP()+wordSize+uint64(s.offset))
		return binary.LittleEndian.Uint64(word[:]), err
	}
	for _, s := range r.failures {
		// What lies beyond a short value is not defined.
		if word, err := read(&s); word<<(8*max(wordSize-s.size, 0)) != 0 || err != nil {
			return outcomes.Failed, err
		}
	}
	if r.truth == nil {
		return outcomes.Succeeded, nil
	}
	word, err := read(r.truth)
	if byte(word) == 0 {
		return outcomes.False, err
	}
	return outcomes.True, err
}
