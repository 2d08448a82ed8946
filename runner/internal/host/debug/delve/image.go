//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/proc"
)

// An image has a number for each field of a layout: the value itself, or a hash of a long one.
// It is 0 only for the zero value.
type image []uint64

// A layout lists the fields of a type, with inner structs taken apart.
type layout []field

type field struct {
	kind         fieldKind
	offset, size int64
}

type fieldKind uint8

const (
	plain     fieldKind = iota
	function            // a func value
	reference           // a pointer, a map, a channel, or the data of an interface
	elements            // a slice's pointer, which its length and capacity follow
	// A referent is no part of the object. It is what the pointer at the offset leads to.
	referent
)

const (
	wordSize = 8
	mostRead = 64 << 10 // bytes of an array or a referent
)

// locks change whenever another goroutine pleases, and say nothing of an object's past.
var locks = []string{"sync.Mutex", "sync.RWMutex", "sync.WaitGroup"}

func layoutOf(typ godwarf.Type, offset int64) (l layout) {
	if slices.Contains(locks, typ.Common().Name) {
		return nil
	}
	word := func(kind fieldKind, i int64) field { return field{kind, offset + i*wordSize, wordSize} }
	switch t := godwarf.ResolveTypedef(typ).(type) {
	case *godwarf.StructType:
		for _, f := range t.Field {
			l = append(l, layoutOf(f.Type, offset+f.ByteOffset)...)
		}
		return l
	case *godwarf.ParametricType:
		return layoutOf(t.Type, offset)
	case *godwarf.MapType:
		return layoutOf(t.Type, offset)
	case *godwarf.ChanType:
		return layoutOf(t.Type, offset)
	case *godwarf.PtrType:
		return layout{word(reference, 0), {referent, offset, t.Type.Size()}}
	case *godwarf.SliceType:
		return layout{word(elements, 0), word(plain, 1), word(plain, 2), {referent, offset, t.ElemType.Size()}}
	case *godwarf.InterfaceType:
		return layout{word(plain, 0), word(reference, 1)}
	case *godwarf.FuncType:
		return layout{word(function, 0)}
	default:
		return layout{{plain, offset, t.Size()}}
	}
}

var seed = maphash.MakeSeed()

// read returns the image of an object. Memory that cannot be read, as at nil, counts as zeros.
// The frame is the innermost of a goroutine, whose stack the object may point into.
func (l layout) read(memory proc.MemoryReader, address uint64, size int64, frame proc.Stackframe) image {
	load := func(address uint64, size int64) []byte {
		data := make([]byte, max(0, min(size, mostRead)))
		_, _ = memory.ReadMemory(data, address)
		return data
	}
	front := load(address, size)
	bytesAt := func(offset, size int64) []byte {
		if offset+size <= int64(len(front)) {
			return front[offset : offset+size]
		}
		return load(address+uint64(offset), size)
	}
	im := make(image, len(l))
	for i, f := range l {
		switch f.kind {
		case plain:
			im[i] = digest(bytesAt(f.offset, f.size))
		case referent:
			if pointer := digest(bytesAt(f.offset, wordSize)); pointer != 0 {
				im[i] = maphash.Comparable(seed, [2]uint64{stable(pointer, frame), digest(load(pointer, f.size))})
			}
		default:
			im[i] = stable(digest(bytesAt(f.offset, wordSize)), frame)
		}
	}
	return im
}

func digest(data []byte) uint64 {
	if len(data) > wordSize && slices.Max(data) > 0 {
		return maphash.Bytes(seed, data)
	}
	var word [wordSize]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint64(word[:])
}

// stable counts a pointer into the stack from its base, so that it survives a move.
func stable(pointer uint64, frame proc.Stackframe) uint64 {
	if onStack(pointer, frame) {
		return stackBase(frame) - pointer
	}
	return pointer
}

// key identifies the object's own bytes in an image. It is 0 for the zero value.
func (l layout) key(im image) uint64 {
	var data []byte
	for i, f := range l {
		if f.kind != referent {
			data = binary.LittleEndian.AppendUint64(data, im[i])
		}
	}
	return digest(data)
}

// changes returns the fields of the object itself in which two images differ.
func (l layout) changes(old, now image) (changed []int) {
	for i, f := range l {
		if f.kind != referent && old[i] != now[i] {
			changed = append(changed, i)
		}
	}
	return changed
}

// has reports whether a field of one of the kinds is not nil.
func (l layout) has(im image, kinds ...fieldKind) bool {
	for i, f := range l {
		if im[i] != 0 && slices.Contains(kinds, f.kind) {
			return true
		}
	}
	return false
}

// replaces reports whether a field that has changed has lost the memory that it led to. A slice
// that merely grows or is cut changes its capacity.
func (l layout) replaces(i int, old, now image) bool {
	kind := l[i].kind
	return old[i] != 0 && (kind == reference || kind == elements && (now[i] == 0 || old[i+2] == now[i+2]))
}
