package lts

// A stateSet is a set of states that costs only its size to clear.
type stateSet struct {
	l      *LTS
	has    []bool
	states []int32 // in the order of their adding
	fails  bool    // Error was added
}

func newStateSet(l *LTS) *stateSet { return &stateSet{l: l, has: make([]bool, l.States())} }

func (set *stateSet) add(s int32) {
	if s == Error {
		set.fails = true
	} else if !set.has[s] {
		set.has[s] = true
		set.states = append(set.states, s)
	}
}

// close adds all that hidden edges lead to, and returns the states.
func (set *stateSet) close() []int32 {
	for i := 0; i < len(set.states); i++ {
		for _, e := range set.l.Edges(set.states[i]) {
			if e.Label != Tau {
				break
			}
			set.add(e.To)
		}
	}
	return set.states
}

func (set *stateSet) clear() {
	for _, s := range set.states {
		set.has[s] = false
	}
	set.states, set.fails = set.states[:0], false
}
