package race

// A Kind says how memory is accessed. The zero Kind is a plain read.
type Kind uint8

// The parts of a kind.
const (
	Write Kind = 1 << iota
	Atomic
)

func (k Kind) conflicts(l Kind) bool { return (k|l)&Write != 0 && k&l&Atomic == 0 }

// covers reports whether everything that conflicts with l conflicts with k.
func (k Kind) covers(l Kind) bool { return k&Write >= l&Write && k&Atomic <= l&Atomic }

// An Access is a read or a write.
type Access struct {
	Site   uintptr // for the caller
	Thread int32
	Kind   Kind
}

// A Race is two accesses to one byte that conflict, and of which neither happens before the other.
type Race struct{ First, Second Access }

const (
	wordSize = 8
	pageSize = 512
)

// A cell records an access to some bytes of a word.
type cell struct {
	Access
	epoch Epoch
	next  int32 // the word's next cell, or 0
	bytes uint8
}

// A page has the first cell of each of its words.
type page struct {
	number uintptr
	words  [pageSize / wordSize]int32
	crowds *[pageSize / wordSize]*crowd
}

// A Detector remembers the accesses that a later one could race with. The zero Detector is ready to use.
type Detector struct {
	pages  map[uintptr]*page
	recent [256]*page // by the low bits of their numbers
	all    []*page    // the first len(pages) are in use
	cells  []cell     // cell 0 is not used
	free   int32      // the first of a list of cells

	slots  uint32
	vacant []vacancy
}

// Reset forgets everything, and keeps the memory.
func (d *Detector) Reset() {
	for _, p := range d.all[:len(d.pages)] {
		d.recent[p.number%uintptr(len(d.recent))] = nil
	}
	if len(d.pages) > 64 {
		d.pages = nil // clearing takes as long as a map was ever large
	}
	clear(d.pages)
	d.cells, d.free = d.cells[:0], 0
	d.slots, d.vacant = 0, d.vacant[:0]
}

// Empty reports whether no access has been recorded.
func (d *Detector) Empty() bool { return len(d.cells) == 0 }

// Access checks an access by t to size bytes, and records it unless t is alone. A thread is alone
// if every later access will be its own or by a thread that has acquired what it has yet to release.
func (d *Detector) Access(t *Thread, addr, size uintptr, kind Kind, site uintptr, alone bool) *Race {
	if alone && d.Empty() {
		return nil
	}
	c := cell{Access: Access{site, t.ID, kind}}
	if !alone {
		c.epoch = d.Now(t)
	}
	for end := addr + size; addr < end; {
		p := d.recent[addr/pageSize%uintptr(len(d.recent))]
		if p == nil || p.number != addr/pageSize {
			p = d.page(addr/pageSize, !alone)
		}
		if p == nil {
			addr += pageSize - addr%pageSize
			continue
		}
		n := min(wordSize-addr%wordSize, end-addr)
		c.bytes = (1<<n - 1) << (addr % wordSize)
		if first := d.visit(t, p, addr%pageSize/wordSize, &c); first != nil {
			return &Race{first.Access, c.Access}
		}
		addr += n
	}
	return nil
}

// visit returns a cell of a word that races with c. If there is none, and c has an epoch, c replaces
// the cells that it makes needless.
func (d *Detector) visit(t *Thread, p *page, i uintptr, c *cell) *cell {
	if p.crowds != nil && p.crowds[i] != nil {
		if old := p.crowds[i].visit(t, c); old != nil {
			return old
		}
	}
	word, length, record := &p.words[i], 0, c.epoch.time != 0
	for link := word; *link != 0; {
		old := &d.cells[*link]
		switch {
		case old.bytes&c.bytes == 0:
		case old.epoch == c.epoch && c.bytes&^old.bytes == 0 && old.Kind.covers(c.Kind):
			return nil
		case !t.Knows(old.epoch):
			if old.Kind.conflicts(c.Kind) {
				return old
			}
		case record && old.next == 0 && old.bytes == c.bytes && c.Kind.covers(old.Kind):
			old.Access, old.epoch = c.Access, c.epoch
			return nil
		case record && c.Kind.covers(old.Kind):
			old.bytes &^= c.bytes
			if old.bytes == 0 {
				*link, old.next, d.free = old.next, d.free, *link
				continue
			}
		}
		link = &old.next
		length++
	}
	switch {
	case !record:
	case length < crowded:
		c.next = *word
		*word = d.store(c)
	default:
		p.crowd(i).add(c)
	}
	return nil
}

func (p *page) crowd(i uintptr) *crowd {
	if p.crowds == nil {
		p.crowds = new([pageSize / wordSize]*crowd)
	}
	if p.crowds[i] == nil {
		p.crowds[i] = &crowd{index: map[member]int{}}
	}
	return p.crowds[i]
}

func (d *Detector) store(c *cell) int32 {
	if i := d.free; i != 0 {
		d.free = d.cells[i].next
		d.cells[i] = *c
		return i
	}
	if len(d.cells) == 0 {
		d.cells = append(d.cells, cell{})
	}
	d.cells = append(d.cells, *c)
	return int32(len(d.cells) - 1)
}

func (d *Detector) page(number uintptr, create bool) *page {
	p := d.pages[number]
	if p == nil {
		if !create {
			return nil
		}
		if len(d.pages) == len(d.all) {
			d.all = append(d.all, new(page))
		}
		if d.pages == nil {
			d.pages = map[uintptr]*page{}
		}
		p = d.all[len(d.pages)]
		*p = page{number: number}
		d.pages[number] = p
	}
	d.recent[number%uintptr(len(d.recent))] = p
	return p
}

// Forget drops the accesses to words that the collector has freed, since their addresses will be used again.
func (d *Detector) Forget(freed func(addr uintptr) bool) {
	for _, p := range d.all[:len(d.pages)] {
		for i := range p.words {
			word := &p.words[i]
			if *word == 0 && p.crowds == nil || !freed(p.number*pageSize+uintptr(i)*wordSize) {
				continue
			}
			if p.crowds != nil {
				p.crowds[i] = nil
			}
			for *word != 0 {
				c := &d.cells[*word]
				*word, c.next, d.free = c.next, d.free, *word
			}
		}
	}
}
