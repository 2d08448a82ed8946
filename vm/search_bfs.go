package vm

import (
	"cmp"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/proviso-go/proviso/vm/internal/store"
	"github.com/proviso-go/proviso/vm/internal/tuning"
)

// A breadthFirst search takes states from its queue a block at a time, in three
// phases. Workers expand batches of the block. Then they insert the successors, a
// shard at a time and in their order. Last, they gather the new ones of each batch, which are
// numbered and queued in that order.
//
// So no table needs a lock, and every state gets the number and the parent that a
// single worker would give it.
type breadthFirst struct {
	*search
	queue        *store.Queue
	causes       []cause // of the states in the queue, while actions sleep
	parents      store.Parents
	batches      []*batch
	packers      [store.Shards]*store.Packer // by worker
	depth        int                         // of the states being expanded
	next         int                         // the number of the state at the front of the queue
	costPerState time.Duration               // what expanding a state has lately cost
	spacers      []any
	hasWorkers   bool
	inOrder      bool // this block's successors are inserted one by one
}

// A batch is a run of states that one worker expands.
type batch struct {
	from  []uint64
	first int // the number of the first state
	successors
	err   error    // of the last state that was expanded
	added []bitset // by worker: the successors that it found to be new

	// These are of the new successors.
	links     store.Links
	newCauses []cause

	sharded store.ShardedKeys // last, since it is long and rarely written, and another worker has the next batch
}

// stopsShort reports whether some state has not been expanded, for what it is.
func (b *batch) stopsShort() bool {
	return b.uncounted > 0 || slices.ContainsFunc(b.faults, func(f fault) bool { return f.inState && f.Kind != Deadlock })
}

const (
	batchesPerBlock = 64
	// A block has about that many successors, at least and at most. Within these bounds
	// it grows with the search, since the more a shard gets at once the better.
	fewestSuccessors = 1 << 16
	mostSuccessors   = 1 << 20
)

func (b *breadthFirst) run() error {
	b.queue = store.NewQueue(b.width)
	b.depth = -1
	b.next = None
	b.queue.Push(b.origin())
	b.causes, b.space.asleep = []cause{0}, nil
	if !b.numbered() {
		b.space.asleep = b.space.sleepSets()
	}
	for ; b.queue.Len() > 0; b.depth++ {
		for left := b.queue.Len(); left > 0; {
			n, err := b.block(left)
			if err != nil {
				return err
			}
			// After a failing step, the rest of the level may hold a failing state,
			// whose trace is shorter by one.
			if !b.opts.AllErrors && slices.ContainsFunc(b.findings, func(f finding) bool { return f.inState }) {
				return nil
			}
			left -= n
		}
		if !b.opts.AllErrors && len(b.findings) > 0 {
			return nil
		}
	}
	return nil
}

// block handles up to limit states from the queue, and returns how many.
func (b *breadthFirst) block(limit int) (int, error) {
	successors := min(max(b.result.States/4, fewestSuccessors), mostSuccessors)
	n := len(b.queue.Peek(min(limit, 1+successors/(1+b.result.Transitions/max(b.next, 1))))) / b.width
	b.inOrder = b.numbered() || n < tuning.SmallBlock
	workers, err := b.workersFor(n)
	if err != nil {
		return 0, err
	}
	atLimit := b.depth == b.opts.MaxDepth && b.depth > 0
	if atLimit {
		b.space.asleep = nil
	}
	batches, err := b.expand(n, workers)
	if err != nil {
		return 0, err
	}
	if atLimit {
		b.forgetPacked()
		for _, batch := range batches {
			b.cut(&batch.successors)
			b.pack(batch, 0, workers)
		}
	}
	if !b.inOrder {
		if err := b.insert(batches, workers); err != nil {
			return 0, err
		}
	}
	for _, batch := range batches {
		if err := b.enqueue(batch); err != nil {
			return 0, err
		}
	}
	b.queue.Drop(n)
	if b.space.asleep != nil {
		b.causes = b.causes[n:]
	}
	if b.cycles != nil {
		return n, b.cycles.keepUp()
	}
	b.publish(b.queue.Len(), 0)
	return n, nil
}

// workersFor returns how many workers should expand n states.
func (b *breadthFirst) workersFor(n int) (int, error) {
	if n < 2 || time.Duration(n)*b.costPerState < tuning.MinParallelWork {
		return 1, nil
	}
	if !b.hasWorkers {
		b.hasWorkers = true
		if err := b.addWorkers(); err != nil {
			return 0, err
		}
	}
	return min(len(b.workers), n), nil
}

// addWorkers builds the other workers' instances, unless they would share their data.
func (b *breadthFirst) addWorkers() error {
	wanted := b.opts.Workers
	if wanted <= 0 {
		wanted = runtime.GOMAXPROCS(0)
	}
	defer b.workers[0].forget()
	for len(b.workers) < min(wanted, store.Shards) {
		b.spacers = appendSpacers(b.spacers)
		in, err := b.build()
		if err != nil || in.sharesData(b.first.parts) {
			return err
		}
		b.workers = append(b.workers, newExpander(&b.space, in))
	}
	return nil
}

// appendSpacers allocates two cache lines of objects of each small size. Go puts objects of one size
// side by side, so the data of two instances could otherwise share a line, which both write at every step.
func appendSpacers(spacers []any) []any {
	const apart, word = 128, 8
	for size := word; size <= 1024; size += max(word, size/16/word*word) {
		for range (apart + size - 1) / size {
			spacers = append(spacers, make([]byte, size), make([]*byte, size/word))
		}
	}
	return spacers
}

// expand finds the successors of the first n states in the queue.
func (b *breadthFirst) expand(n, workers int) ([]*batch, error) {
	for {
		began := time.Now()
		batches := b.split(b.queue.Peek(n), n)
		shareOddities(b.workers)
		err := inParallel(len(batches), workers, func(i, worker int) { b.fill(batches[i], worker, workers) })
		if err != nil {
			return nil, err
		}
		if b.result.States > warmUp {
			b.costPerState = time.Since(began) * time.Duration(workers) / time.Duration(n)
		}
		switch {
		case b.overflowed():
			b.widenAll()
		case b.space.asleep != nil && slices.ContainsFunc(batches, (*batch).stopsShort):
			b.space.asleep = nil
			b.forgetPacked()
		default:
			return batches, nil
		}
	}
}

func (b *breadthFirst) forgetPacked() {
	for _, p := range b.packers {
		if p != nil {
			p.Forget()
		}
	}
}

// widenAll makes room in all stored keys.
func (b *breadthFirst) widenAll() {
	b.forgetPacked()
	recode := b.widen()
	b.queue.Recode(b.width, recode)
	if b.cycles != nil {
		b.cycles.recode(recode)
	}
}

// warmUp is the number of states that say little about the cost of a state, since their
// steps are repeated and no cache has them.
const warmUp = 200

// split cuts n keys into batches, in the same way for any number of workers.
func (b *breadthFirst) split(keys []uint64, n int) []*batch {
	count, size := 0, (n+batchesPerBlock-1)/batchesPerBlock
	if !b.inOrder {
		size = max(size, tuning.SmallBlock/4) // packing has a fixed cost
	}
	for from := range slices.Chunk(keys, size*b.width) {
		if count == len(b.batches) {
			b.batches = append(b.batches, &batch{successors: successors{detailed: b.numbered()}})
		}
		b.batches[count].from, b.batches[count].first = from, b.next+count*size
		count++
	}
	return b.batches[:count]
}

func (b *breadthFirst) fill(batch *batch, worker, workers int) {
	e := b.workers[worker]
	batch.reset()
	batch.err, batch.caused = nil, b.space.asleep != nil && !b.inOrder
	var t *tables
	if batch.caused {
		t = e.tablesFor(b.width)
	}
	for from := batch.from; len(from) > 0 && batch.err == nil && !e.codec.Overflow; from = from[b.width:] {
		key, number, at := from[:b.width], batch.first+len(batch.ends), len(batch.ends)%runLength
		if t != nil && at == 0 {
			t.enter(from[:min(len(from), runLength*b.width)])
		}
		if batch.caused {
			e.cause = b.causes[number-b.next]
		}
		switch {
		case e.stop.Load():
			batch.err = errStopped
		case t != nil && t.expand(at, key, e.cause, &batch.successors):
		default:
			batch.err = e.expandStored(key, number, &batch.successors)
			if t != nil && batch.err == nil {
				t.learn()
			}
		}
	}
	e.cause = 0
	b.pack(batch, worker, workers)
}

// pack prepares a batch's successors for insert.
func (b *breadthFirst) pack(batch *batch, worker, workers int) {
	if b.inOrder {
		return
	}
	if b.packers[worker] == nil {
		b.packers[worker] = &store.Packer{}
	}
	b.packers[worker].Pack(&batch.sharded, batch.keys, b.width)
	batch.added = slices.Grow(batch.added[:0], workers)[:workers]
	for w, added := range batch.added {
		batch.added[w] = append(added[:0], make(bitset, (len(batch.keys)/b.width+63)/64)...)
	}
}

// insert leaves each batch with just its new successors.
func (b *breadthFirst) insert(batches []*batch, workers int) error {
	err := inParallel(store.Shards, workers, func(shard, worker int) {
		for _, batch := range batches {
			b.space.visited.InsertShard(&batch.sharded, shard, batch.added[worker])
		}
	})
	if err != nil {
		return err
	}
	return inParallel(len(batches), workers, func(i, _ int) { batches[i].gather(b.width, len(b.wiring.actions)) })
}

// gather drops the keys that were not added, and links the others to their parents.
func (b *batch) gather(width, actions int) {
	keys, parent, firstKey := b.keys[:0], 0, 0
	b.newCauses = b.newCauses[:0]
	for i, word := range b.added[0] {
		for _, added := range b.added[1:] {
			word |= added[i]
		}
		for ; word != 0; word &= word - 1 {
			j := i*64 + bits.TrailingZeros64(word)
			for ; b.ends[parent] <= j; parent++ {
				firstKey = b.ends[parent]
			}
			keys = store.Append(keys, b.keys[j*width:][:width])
			b.links.Add(b.first+parent, b.link(j, firstKey, actions))
			if b.caused {
				b.newCauses = append(b.newCauses, b.causes[j])
			}
		}
	}
	b.keys = keys
}

// enqueue notes the faults of a batch, and queues its new successors.
func (b *breadthFirst) enqueue(batch *batch) error {
	first := batch.first
	b.next += len(batch.ends)
	b.tally(&batch.successors)
	if batch.err == errStopped {
		return errStopped
	}
	if batch.err != nil {
		for _, f := range batch.faults {
			b.note(f, func() []int { return b.parents.Path(first + f.from) })
		}
		return failure{batch.err, b.parents.Path(b.next - 1)}
	}
	if b.cycles != nil {
		b.cycles.sow(&batch.successors, first)
	}
	if b.inOrder {
		return b.enqueueInOrder(batch, first)
	}
	for _, f := range batch.faults {
		b.note(f, func() []int { return b.parents.Path(first + f.from) })
	}
	b.queue.Push(batch.keys)
	b.parents.Take(&batch.links)
	b.causes = append(b.causes, batch.newCauses...)
	return b.count(len(batch.keys)/b.width, b.depth+1)
}

// enqueueInOrder also does the inserting, for small blocks, and for searches that need the
// number of each successor.
func (b *breadthFirst) enqueueInOrder(batch *batch, first int) error {
	faults := batch.faults
	for i := range batch.ends {
		state := first + i
		start, end := batch.span(i)
		keys := batch.keys[start*b.width : end*b.width]
		b.space.visited.Prefetch(keys)
		var actions []*action
		if batch.detailed {
			actions = batch.actions[start:end]
		}
		for j := range end - start {
			key := keys[j*b.width:][:b.width]
			if _, added, err := b.visit(state, j, b.depth+1, key, actions); err != nil {
				return err
			} else if added {
				b.queue.Push(key)
				b.parents.Add(state, j)
				if b.space.asleep != nil {
					b.causes = append(b.causes, 0)
				}
			}
		}
		for ; len(faults) > 0 && faults[0].from == i; faults = faults[1:] {
			b.report(state, faults[0], func() []int { return b.parents.Path(state) })
		}
		if state != None {
			b.listeners.stateBacktracked(state)
		}
	}
	return nil
}

// inParallel has some workers do n tasks, each taking the next as it comes free.
func inParallel(n, workers int, do func(task, worker int)) error {
	if workers == 1 {
		for task := range n {
			do(task, 0)
		}
		return nil
	}
	var taken atomic.Int32
	var wg sync.WaitGroup
	errs := make([]error, workers)
	wg.Add(workers)
	for worker := range workers {
		go runContained(func() error {
			for task := int(taken.Add(1)) - 1; task < n; task = int(taken.Add(1)) - 1 {
				do(task, worker)
			}
			return nil
		}, func(err error) { errs[worker] = err; wg.Done() })
	}
	wg.Wait()
	return cmp.Or(errs...)
}
