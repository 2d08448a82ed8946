package race

// A crowd has the accesses to a word by many threads that do not conflict with each other, such as the
// readers of a table. One more of those need not look at them all.
type crowd struct {
	cells []cell
	index map[member]int
	bytes [Write | Atomic + 1]uint8 // that some cell of each kind has accessed
}

type member struct {
	slot  uint32
	kind  Kind
	bytes uint8
}

// crowded is the number of cells in a word's list from which on they go to its crowd.
var crowded = 16

func (g *crowd) add(c *cell) {
	key := member{c.epoch.slot, c.Kind, c.bytes}
	i, ok := g.index[key]
	if !ok {
		i, g.index[key] = len(g.cells), len(g.cells)
		g.cells = append(g.cells, cell{})
	}
	g.cells[i] = *c
	g.bytes[c.Kind] |= c.bytes
}

// visit is like that of a detector, and records nothing.
func (g *crowd) visit(t *Thread, c *cell) *cell {
	var conflicting uint8
	for kind, bytes := range g.bytes {
		if Kind(kind).conflicts(c.Kind) {
			conflicting |= bytes
		}
	}
	if conflicting&c.bytes == 0 {
		return nil
	}
	all := g.cells
	*g = crowd{index: map[member]int{}}
	for i := range all {
		old := &all[i]
		known := t.Knows(old.epoch)
		if !known && old.bytes&c.bytes != 0 && old.Kind.conflicts(c.Kind) {
			return old
		}
		if !known || old.bytes&^c.bytes != 0 || !c.Kind.covers(old.Kind) {
			g.add(old)
		}
	}
	return nil
}
