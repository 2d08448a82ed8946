package runtime

import "unsafe"

// ProvisoCallers fills pcs with the return addresses on the stack, innermost first, and returns how many there are.
//
//go:noinline
func ProvisoCallers(pcs []uintptr) int {
	return fpTracebackPCs(unsafe.Pointer(getfp()), pcs)
}

// ProvisoSite returns a hash of the innermost return addresses, which does not depend on where the program is loaded.
//
//go:noinline
func ProvisoSite() uint64 {
	var h uint64
	fp := unsafe.Pointer(getfp())
	for i := 0; i < 14 && fp != nil; i++ {
		pc := *(*uintptr)(add(fp, 8))
		h = h<<7 + h>>57 + uint64(pc-firstmoduledata.text)*0x9e3779b97f4a7c15
		fp = *(*unsafe.Pointer)(fp)
	}
	return h
}

// ProvisoStack returns a hash of the stack as it was when control was entered. At a call, no register holds anything.
func ProvisoStack() uint64 {
	var h uint64
	s := getg().stack
	for p := s.hi - proviso.depth; p < s.hi; p += 8 {
		w := *(*uintptr)(unsafe.Pointer(p))
		if s.lo <= w && w < s.hi { // stacks move
			w = ^(s.hi - w)
		}
		h = (h ^ h>>29 ^ uint64(w)) * 0x9e3779b97f4a7c15
	}
	return h
}

// ProvisoRoot returns the GOROOT with which the program was linked.
func ProvisoRoot() string { return defaultGOROOT }

// ProvisoFrames returns the calls at a return address, of which all but the last were inlined.
// For the address of a function, it returns the function that it wraps, or else itself.
func ProvisoFrames(pc uintptr) []Frame {
	f := findfunc(pc)
	switch {
	case !f.valid():
		return nil
	case f.entry() == pc:
		pc = startPCForTrace(pc)
		f = findfunc(pc)
	default:
		pc--
	}
	var frames []Frame
	for u, at := newInlineUnwinder(f, pc); at.valid(); at = u.next(at) {
		file, line := u.fileLine(at)
		frames = append(frames, Frame{Function: funcNameForPrint(u.srcFunc(at).name()), File: file, Line: line})
	}
	return frames
}
