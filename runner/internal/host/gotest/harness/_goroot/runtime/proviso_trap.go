package runtime

// A ProvisoTrap tells whether a function has been called, at no cost to later calls.
type ProvisoTrap struct {
	Sprung bool
	entry  uintptr
	set    bool
	was    byte // at the entry
}

var provisoTraps []*ProvisoTrap

// ProvisoTrapAt returns the trap for a function. Calls for one function must follow each other.
func ProvisoTrapAt(entry uintptr) *ProvisoTrap {
	if n := len(provisoTraps); n == 0 || provisoTraps[n-1].entry != entry {
		provisoTraps = append(provisoTraps, &ProvisoTrap{entry: entry})
	}
	return provisoTraps[len(provisoTraps)-1]
}

// Set readies the trap. Where that cannot be done, it counts as sprung.
func (t *ProvisoTrap) Set() {
	if !t.set {
		t.set, t.Sprung = true, !t.plant()
	}
}

// ProvisoLines visits each function, with each line that it has of the wanted files, also by inlining.
func ProvisoLines(isWanted func(file string) bool, visit func(entry uintptr, file string, line int)) {
	module := &firstmoduledata
	for _, e := range module.ftab[:len(module.ftab)-1] {
		f := findfunc(module.textAddr(e.entryoff))
		provisoRuns(f, f.pcfile, func(from, to uintptr, number int32) {
			file := funcfile(f, number)
			if !isWanted(file) {
				return
			}
			provisoRuns(f, f.pcln, func(begin, end uintptr, line int32) {
				if begin < to && from < end {
					visit(f.entry(), file, int(line))
				}
			})
		})
	}
}

// provisoRuns visits the stretches of a function for which one of its tables has the same value.
func provisoRuns(f funcInfo, table uint32, visit func(from, to uintptr, value int32)) {
	if table == 0 {
		return
	}
	p, pc, value := f.datap.pctab[table:], f.entry(), int32(-1)
	for {
		from, ok := pc, false
		if p, ok = step(p, &pc, &value, pc == f.entry()); !ok {
			return
		}
		if value >= 0 {
			visit(from, pc, value)
		}
	}
}
