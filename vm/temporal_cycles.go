package vm

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/proviso-go/proviso/vm/internal/store"
	"github.com/proviso-go/proviso/vm/internal/tuning"
)

// A cycleSearch looks for a fair cycle that the automaton accepts, by Couvreur's algorithm: a
// depth-first search merges the states of each cycle that it closes, and tallies them.
//
// It starts from the seeds that the breadth-first search gives it, and takes turns with that
// search. It leaves all other violations to it, which finds their shortest traces.
type cycleSearch struct {
	b *breadthFirst
	e *expander
	*duties

	seeds  []uint64
	seeded []int // the state of the breadth-first search that each came from
	next   int   // the index of the first seed that has not been searched
	origin int   // the state that the last came from

	visited *store.Set // numbered in the order of the search
	count   int
	dead    bitset   // by number: the states whose component is complete
	live    []uint32 // the others

	frames  []cycleFrame
	pending []uint64 // the successors of the frames that were new when they were found
	marks   []mark   // theirs

	roots    []root // of the components that are not complete
	rootKeys []uint64
	tallies  tally

	key     []uint64 // of the state being expanded
	out     successors
	numbers []int // of its successors
}

// A cycleFrame is a state on the stack, and where its pending successors begin.
type cycleFrame struct{ number, first uint32 }

// A root is the first state of a component, and the edge that led to it.
type root struct {
	number uint32
	entry  mark
}

// lead is how many states the search for cycles may visit for each of the other search, while that
// is not complete. So an endless path cannot keep the other from its violations.
const lead = 4

// errFound ends the search for cycles.
var errFound = errors.New("a lasso was found")

func newCycleSearch(b *breadthFirst) *cycleSearch {
	return &cycleSearch{b: b, e: b.workers[0], duties: b.space.claim.duties, visited: store.NewSet(b.width, true)}
}

// settled reports whether a lasso would be of no use.
func (c *cycleSearch) settled() bool {
	v := c.b.space.claim.violation
	return len(c.b.findings) > 0 && !c.b.opts.AllErrors || c.b.sites[site{v.Kind, v.Site}] != nil
}

// sow adds the seeds of a run of states.
func (c *cycleSearch) sow(out *successors, first int) {
	if c.settled() {
		return
	}
	if c.next > len(c.seeded)/2 {
		c.seeds, c.seeded = slices.Delete(c.seeds, 0, c.next*c.b.width), slices.Delete(c.seeded, 0, c.next)
		c.next = 0
	}
	c.seeds = append(c.seeds, out.seeds...)
	for _, i := range out.seeded {
		c.seeded = append(c.seeded, first+i)
	}
}

func (c *cycleSearch) recode(recode func([]uint64) []uint64) {
	c.seeds, c.pending, c.rootKeys, c.key = recode(c.seeds), recode(c.pending), recode(c.rootKeys), recode(c.key)
}

// keepUp takes a turn.
func (c *cycleSearch) keepUp() error {
	c.publish(0)
	if c.b.result.States < tuning.HeadStart {
		return nil
	}
	return c.run(lead * c.b.result.States)
}

// finish takes the last turn, after the other search has ended with that error.
func (c *cycleSearch) finish(err error) error {
	defer func() { c.visited.Release() }()
	most := lead * c.b.result.States
	if _, limited := err.(Limit); err != nil && !limited {
		return err
	} else if err == nil && c.b.result.Incomplete == "" {
		most = math.MaxInt
	}
	if own := c.run(most); own != nil {
		return own
	}
	return err
}

// publish tells the size of the stacks, and of that many more bytes.
func (c *cycleSearch) publish(more int) {
	c.b.publish(c.b.queue.Len(), int64(more+8*max(len(c.seeds), len(c.pending), len(c.tallies), 2*len(c.frames))))
}

// run goes on until it has visited that many states in all.
func (c *cycleSearch) run(most int) (err error) {
	if c.settled() {
		return nil
	}
	defer c.e.track(staying)()
	for err == nil && c.count < most {
		width := c.b.width
		switch top, last := len(c.frames)-1, len(c.marks)-1; {
		case top >= 0 && int(c.frames[top].first) <= last:
			key, m := c.pending[last*width:], c.marks[last]
			c.pending, c.marks = c.pending[:last*width], c.marks[:last]
			err = c.visit(key, m)
		case top >= 0:
			err = c.pop()
		case c.next < len(c.seeded):
			const ahead = 16
			seeds := c.seeds[c.next*width:]
			if c.next%ahead == 0 && len(seeds) >= 2*ahead*width {
				c.visited.Prefetch(seeds[ahead*width:][:ahead*width])
			}
			c.origin = c.seeded[c.next]
			c.next++
			err = c.visit(seeds[:width], mark{})
		default:
			return nil
		}
	}
	if errors.Is(err, errFound) {
		return nil
	}
	return err
}

// visit follows an edge from the top of the stack, or starts from a seed.
func (c *cycleSearch) visit(key []uint64, m mark) error {
	number, added := c.visited.Insert(key, c.count)
	if added {
		return c.push(key, m)
	}
	if c.dead.has(number) {
		return nil
	}
	c.merge(number, m)
	return c.test()
}

// expand finds the edges of the state c.key, and reports whether keys have changed their form.
func (c *cycleSearch) expand() (recoded bool, err error) {
	for ; !c.e.stop.Load(); recoded = true {
		c.out.reset()
		c.e.tracker.steps.reset() // a state that breaks an invariant has none
		if err := c.e.expandStored(c.key, unnumbered, &c.out); err != nil || !c.b.overflowed() {
			return recoded, err
		}
		c.b.widenAll()
	}
	return recoded, errStopped
}

// push expands a new state. It takes the edges to known states at once, which closes cycles early
// and keeps the stack small.
func (c *cycleSearch) push(key []uint64, entry mark) error {
	if max(int64(c.count), int64(len(c.marks))) >= math.MaxUint32 {
		return Limit(fmt.Sprintf("the search for cycles has reached its limit of %d states", uint32(math.MaxUint32)))
	}
	c.key = store.Append(c.key[:0], key)
	if _, err := c.expand(); err != nil {
		return err
	}
	c.numbers = c.visited.Numbers(c.numbers[:0], c.out.keys)
	number := uint32(c.count)
	if c.count++; number%64 == 0 {
		c.dead = append(c.dead, 0)
	}
	if number%4096 == 0 {
		c.publish(0)
	}
	if !slices.ContainsFunc(c.numbers, func(to int) bool { return to == None || !c.dead.has(to) }) {
		c.dead.set(int(number)) // it is on no cycle
		return nil
	}
	c.live, c.frames = append(c.live, number), append(c.frames, cycleFrame{number, uint32(len(c.marks))})
	c.roots, c.rootKeys = append(c.roots, root{number, entry}), store.Append(c.rootKeys, c.key)
	c.tallies = c.appendState(c.tallies, c.e.tracker)

	width, merged := c.b.width, false
	for i := len(c.numbers) - 1; i >= 0; i-- {
		if to := c.numbers[i]; to == None {
			c.pending, c.marks = store.Append(c.pending, c.out.keys[i*width:][:width]), append(c.marks, c.out.moves[i].mark)
		} else if !c.dead.has(to) {
			c.merge(to, c.out.moves[i].mark)
			merged = true
		}
	}
	if !merged {
		return nil
	}
	return c.test()
}

// merge takes an edge to a live state, which makes one component of all that have begun since.
func (c *cycleSearch) merge(to int, m mark) {
	top := len(c.roots) - 1
	for ; int(c.roots[top].number) > to; top-- {
		below := c.at(c.tallies, top-1)
		below.add(c.at(c.tallies, top))
		c.addEdge(below, c.roots[top].entry)
	}
	c.keepRoots(top + 1)
	c.addEdge(c.at(c.tallies, top), m)
}

func (c *cycleSearch) keepRoots(n int) {
	c.roots, c.rootKeys, c.tallies = c.roots[:n], c.rootKeys[:n*c.b.width], c.tallies[:2*n*c.words]
}

// test ends the search if the newest component has a violation. With fair choice, only a complete
// component can tell.
func (c *cycleSearch) test() error {
	if c.b.space.claim.property.Choice || !c.at(c.tallies, len(c.roots)-1).met() {
		return nil
	}
	return c.report()
}

// pop leaves a state whose edges have all been taken.
func (c *cycleSearch) pop() error {
	number, top := c.frames[len(c.frames)-1].number, len(c.roots)-1
	c.frames = c.frames[:len(c.frames)-1]
	if c.roots[top].number != number {
		return nil
	}
	if c.hopeful(c.at(c.tallies, top)) {
		g, err := c.graph(top, 0)
		if err != nil {
			return err
		}
		if _, found, err := g.violating(); err != nil {
			return err
		} else if found {
			return c.report()
		}
	}
	for len(c.live) > 0 && c.live[len(c.live)-1] >= number {
		c.dead.set(int(c.live[len(c.live)-1]))
		c.live = c.live[:len(c.live)-1]
	}
	c.keepRoots(top)
	return nil
}

// report notes a short lasso. The path of a depth-first search is anything but short, so this looks
// at all live states again, and at the nearest that have not been visited.
func (c *cycleSearch) report() error {
	g, err := c.graph(0, tuning.Nearby)
	if err != nil {
		return err
	}
	l, err := g.lasso()
	if err != nil {
		return err
	}
	v := c.b.space.claim.violation
	c.b.sites.add(v)
	c.b.mu.Lock()
	defer c.b.mu.Unlock()
	c.b.findings = append(c.b.findings, finding{fault{Violation: v, inState: true}, c.b.parents.Path(c.origin), l})
	return errFound
}
