package runtime

import "unsafe"

// plant puts a breakpoint at the function's entry, and reports whether it could.
func (t *ProvisoTrap) plant() bool {
	const int3 = 0xcc
	page := unsafe.Pointer(alignDown(t.entry, physPageSize))
	if _, errno := mprotect(page, physPageSize, _PROT_READ|_PROT_WRITE|_PROT_EXEC); errno != 0 {
		return false
	}
	first := (*byte)(unsafe.Pointer(t.entry))
	t.was, *first = *first, int3
	return true
}

// provisoSprings reports whether a signal is that of a trap. If so, the function goes on as if there had been none.
func provisoSprings(sig uint32, c *sigctxt) bool {
	if sig != _SIGTRAP {
		return false
	}
	for _, t := range provisoTraps {
		if t.set && t.entry == c.sigpc()-1 {
			t.Sprung, *(*byte)(unsafe.Pointer(t.entry)) = true, t.was
			c.setsigpc(uint64(t.entry))
			return true
		}
	}
	return false
}
