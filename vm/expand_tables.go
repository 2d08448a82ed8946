package vm

import (
	"math/bits"
	"slices"

	"github.com/proviso-go/proviso/vm/internal/store"
)

// Tables expand the states of a network of small parts without unpacking them, and nearly without
// a branch. They only repeat what the expander has done: it takes each state for which an entry is
// missing, and they learn from that. They are made anew whenever keys gain a bit.
//
// The bits of a key lie in the order in which they first varied. Look-ups by byte sort them into
// ids, which has the number of each part's state as a field. Neighbouring fields then index a table
// of the actions that they allow, and one field indexes the deltas of a move.
type tables struct {
	e           *expander
	bits, width int // of the keys
	sorters     []sorter
	groups      []group
	parties     []parties // by action
	// deltas has a key's width for each move. It is 0 if that is not known, and has [knownDelta] if it
	// has one outcome. Any other is twice an index into branches, where a count precedes the deltas.
	deltas   []uint64
	branches []uint64

	// These are of a run of states, which are entered together so that their look-ups overlap.
	ids  [8]lane
	free []lane // the actions that they can take; none if a group does not know
	at   uint8  // the state being expanded
}

// A lane has one word for each state of a run.
type lane [runLength]uint64

// A sorter moves the bits of one byte of a key into one word of the ids.
type sorter struct {
	from, shift, to uint8
	sorted          *[256]uint64
}

// A field is some bits of the ids, which index a table from an offset on.
type field struct {
	word, shift  uint8
	mask, offset uint32
}

// index returns where a field leads for the state being expanded.
func (t *tables) index(f field) int {
	return int(f.offset + uint32(t.ids[f.word&7][t.at]>>(f.shift&63))&f.mask)
}

// A group is some parts, and one word of the set of actions.
type group struct {
	field
	parts   []*cached
	actions int
	allowed []uint64 // 0 if it is not known
}

// parties has the fields of an action's moves. Most have two at most, and a missing one changes nothing.
type parties struct {
	first, second field
	all           []field
}

const (
	runLength = 256
	groupBits = 9
	// maxTables bounds the words of the deltas, beyond which the caches of the processor would not hold them.
	maxTables = 1 << 20
)

// newTables returns tables without parties if the network does not suit them.
func newTables(e *expander, width int) *tables {
	t := &tables{e: e, bits: e.codec.Bits(), width: width, free: make([]lane, len(e.absent))}
	fields, ok := t.arrange()
	if !ok {
		return t
	}
	all, size := make([]parties, len(e.actions)), 1
	for i, a := range e.actions {
		for _, p := range a.parties {
			f := fields[p.part]
			f.offset = uint32(size)
			all[i].all = append(all[i].all, f)
			if size += int(f.mask) + 1; size*width > maxTables {
				return t
			}
		}
		var two [2]field
		copy(two[:], all[i].all)
		all[i].first, all[i].second = two[0], two[1]
	}
	t.parties, t.deltas, t.branches = all, make([]uint64, size*width), make([]uint64, 1)
	t.deltas[0] = knownDelta
	return t
}

// arrange gives each part its field, and makes the sorters and the groups.
func (t *tables) arrange() (fields []field, ok bool) {
	var next field
	var open group
	for _, p := range t.e.cached {
		places, size := t.e.codec.Places(p.slot), 0
		for bit, at := range places {
			if at != 0 {
				size = bit + 1
			}
		}
		if int(next.shift)+size > 63 {
			next.word, next.shift = next.word+1, 0
		}
		if 1<<size > min(int(p.mask)+1, maxTables) || int(next.word) == len(t.ids) {
			return nil, false
		}
		next.mask = 1<<size - 1
		fields = append(fields, next)
		for bit, at := range places[:size] {
			if at != 0 && int(at) < 64*t.width {
				t.sort(at, next.word, next.shift+uint8(bit))
			}
		}
		if open.word != next.word || bits.Len32(open.mask)+size > groupBits {
			t.addGroup(open)
			open = group{field: field{word: next.word, shift: next.shift}}
		}
		open.mask, open.parts = open.mask<<size|next.mask, append(open.parts, p)
		next.shift += uint8(size)
	}
	t.addGroup(open)
	return fields, true
}

// sort makes a position of the keys a bit of the ids.
func (t *tables) sort(position uint32, word, bit uint8) {
	s := sorter{from: uint8(position / 64), shift: uint8(position % 64 &^ 7), to: word}
	i := slices.IndexFunc(t.sorters, func(other sorter) bool { other.sorted = nil; return other == s })
	if i < 0 {
		s.sorted = new([256]uint64)
		i, t.sorters = len(t.sorters), append(t.sorters, s)
	}
	for value := range 256 {
		t.sorters[i].sorted[value] |= uint64(value>>(position%8)&1) << bit
	}
}

// addGroup adds a group for each word in which its parts have actions. One of properties gets the
// first, since it must still tell which of their states are known.
func (t *tables) addGroup(g group) {
	var words []int
	for _, p := range g.parts {
		words = append(words, p.words...)
	}
	if words == nil && g.parts != nil {
		words = []int{0}
	}
	slices.Sort(words)
	for _, g.actions = range slices.Compact(words) {
		g.allowed = make([]uint64, g.mask+1)
		t.groups = append(t.groups, g)
	}
}

// tablesFor returns the tables for keys of a width, or nil.
func (e *expander) tablesFor(width int) *tables {
	if e.claim != nil || e.tree != nil || len(e.listeners.monitors) > 0 {
		return nil
	}
	if e.tables == nil || e.tables.bits != e.codec.Bits() || e.tables.width != width {
		e.tables = newTables(e, width)
	}
	if e.tables.parties == nil {
		return nil
	}
	return e.tables
}

// enter finds the ids and the actions of up to [runLength] states.
func (t *tables) enter(keys []uint64) {
	n, width := len(keys)/t.width, t.width
	for word := range t.groups[len(t.groups)-1].word + 1 {
		clear(t.ids[word][:n])
	}
	for _, s := range t.sorters {
		ids, words, shift := t.ids[s.to][:n], keys[s.from:], s.shift&63
		for i := range ids {
			ids[i] |= s.sorted[uint8(words[i*width]>>shift)]
		}
	}
	for word, absent := range t.e.absent {
		for i := range t.free[word][:n] {
			t.free[word][i] = ^absent
		}
	}
	var unknown [runLength]bool
	for _, g := range t.groups {
		ids, free, shift, mask := t.ids[g.word][:n], t.free[g.actions][:n], g.shift&63, uint64(g.mask)
		for i, id := range ids {
			allowed := g.allowed[id>>shift&mask]
			free[i] &= allowed
			if allowed == 0 {
				unknown[i] = true
			}
		}
	}
	for i, lacks := range unknown[:n] {
		for word := 0; lacks && word < len(t.free); word++ {
			t.free[word][i] = 0
		}
	}
}

// expand appends the successors of one of those states, as the expander would, or else reports false.
func (t *tables) expand(at int, key []uint64, by cause, out *successors) bool {
	e := t.e
	t.at = uint8(at)
	var steps, twins uint64
	for i := range t.free {
		free := t.free[i][t.at]
		steps, twins = steps|free&e.ofComponent[i], twins|free&e.twins[i]
	}
	if steps == 0 || twins != 0 || e.examiner.test != nil && !t.passes(key) {
		return false
	}
	first, transitions := len(out.causes), 0
	for i, asleep := range e.asleep[int(by)*len(t.free):][:len(t.free)] {
		free := t.free[i][t.at]
		more, ok := t.fire(free&^asleep, i, key, out)
		for odd := free & asleep & e.branching[i]; odd != 0 && ok; odd &= odd - 1 {
			n := t.count(i*64 + bits.TrailingZeros64(odd))
			more, ok = more+n-1, n > 0
		}
		if !ok {
			out.keys, out.causes = out.keys[:first*len(key)], out.causes[:first]
			return false
		}
		transitions += bits.OnesCount64(free) + more
	}
	out.transitions += transitions
	out.ends = append(out.ends, len(out.causes))
	return true
}

// passes reports whether a state keeps the network's invariants and constraints.
func (t *tables) passes(key []uint64) bool {
	t.e.codec.Unpack(key)
	cut, v, err := t.e.examiner.examine()
	return !cut && v == nil && err == nil
}

// fire takes the actions of one word, and returns how many more transitions than actions there are.
func (t *tables) fire(actions uint64, word int, key []uint64, out *successors) (more int, ok bool) {
	deltas, width := t.deltas, len(key)
	for ; actions != 0; actions &= actions - 1 {
		action := word*64 + bits.TrailingZeros64(actions)
		p := &t.parties[action]
		i, j := t.index(p.first)*width, t.index(p.second)*width
		if deltas[i]&deltas[j]&knownDelta == 0 || len(p.all) > 2 {
			n := t.fireAny(action, key, out)
			if n == 0 {
				return 0, false
			}
			more += n - 1
			continue
		}
		if width == 1 && deltas[i] == deltas[j] { // it changes nothing
			continue
		}
		out.keys, out.causes = append(out.keys, key[0]^deltas[i]^deltas[j]), append(out.causes, cause(action+1))
		for w := 1; w < width; w++ {
			out.keys = append(out.keys, key[w]^deltas[i+w]^deltas[j+w])
		}
	}
	return more, true
}

// outcomes returns the deltas of a move, or nil if they are not known.
func (t *tables) outcomes(f field) []uint64 {
	delta := t.deltas[t.index(f)*t.width:][:t.width]
	if delta[0]&knownDelta != 0 {
		return delta
	}
	branch := t.branches[delta[0]/2:]
	return branch[1:][:branch[0]]
}

// count returns how many outcomes an action has, or 0 if that is not known.
func (t *tables) count(action int) int {
	n := 1
	for _, f := range t.parties[action].all {
		if delta := t.deltas[t.index(f)*t.width]; delta&knownDelta == 0 {
			n *= int(uint32(t.branches[delta/2]) / uint32(t.width))
		}
	}
	return n
}

// fireAny takes an action with any number of parties and outcomes, and returns the count.
func (t *tables) fireAny(action int, key []uint64, out *successors) int {
	n, first, width := t.count(action), len(out.keys), len(key)
	for range n {
		out.keys, out.causes = store.Append(out.keys, key), append(out.causes, cause(action+1))
	}
	// The last party's outcome changes fastest.
	keys, run := out.keys[first:], 1
	for _, f := range slices.Backward(t.parties[action].all) {
		deltas := t.outcomes(f)
		for at, d, left := 0, 0, run; at < len(keys); at += width {
			for w := range width {
				keys[at+w] ^= deltas[d+w]
			}
			keys[at] |= knownDelta
			if left--; left > 0 {
				continue
			}
			if d, left = d+width, run; d == len(deltas) {
				d = 0
			}
		}
		run *= int(uint32(len(deltas)) / uint32(width))
	}
	return n
}

// learn copies what the caches know of the state, once the expander has taken it.
func (t *tables) learn() {
	e := t.e
	if e.cut || e.codec.Overflow {
		return
	}
	blocked := append(e.awake[:0], e.absent...)
	for _, g := range t.groups {
		var blocks uint64
		for _, p := range g.parts {
			if i := slices.Index(p.words, g.actions); i >= 0 {
				blocks |= e.blocks[p.entries[i]]
			}
		}
		g.allowed[t.index(g.field)] = ^blocks
		blocked[g.actions] |= blocks
	}
	for action := range blocked.others() {
		a := &e.actions[action]
		for j, f := range t.parties[action].all {
			if a.cacheable != 0 && len(t.outcomes(f)) == 0 {
				t.learnMove(a.parties[j], t.deltas[t.index(f)*t.width:][:t.width])
			}
		}
	}
	e.awake = blocked
}

func (t *tables) learnMove(party party, delta []uint64) {
	e, p := t.e, t.e.parts[party.part]
	flip := func(delta []uint64, next uint32) { e.codec.Flip(delta, p.slot, e.codec.Slots[p.slot]^uint64(next)) }
	switch m := p.moves[p.at*p.labels+party.label]; {
	case m >= firstState:
		flip(delta, uint32(m-firstState))
		delta[0] |= knownDelta
	case m < 0 && p.rows[p.at].branches[^m].faults == nil && len(p.rows[p.at].branches[^m].next) > 0:
		next := p.rows[p.at].branches[^m].next
		delta[0] = uint64(2 * len(t.branches))
		t.branches = append(t.branches, uint64(len(next)*t.width))
		for _, id := range next {
			t.branches = append(t.branches, make([]uint64, t.width)...)
			flip(t.branches[len(t.branches)-t.width:], id)
		}
	}
}
