package vm

import (
	"context"
	"fmt"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/proviso-go/proviso/vm/internal/store"
	"github.com/proviso-go/proviso/vm/internal/system"
)

// Progress is how far a search has come.
type Progress struct {
	States, Depth int
	Queue         int   // the states that wait, or those on the stack
	Memory        int64 // of the process, in bytes
	Elapsed       time.Duration
}

// A memoryBudget is how much memory the process may use. If it is 0, the first check sets it
// to what the system has free.
type memoryBudget int64

// check returns an error if the process, with that much more, would come close to it.
func (b *memoryBudget) check(growth int64) error {
	used := memoryInUse()
	if *b == 0 {
		*b = math.MaxInt64
		if free, ok := system.FreeMemory(); ok {
			*b = memoryBudget(used + free/10*9)
		}
	}
	if used+used/8+growth <= int64(*b) {
		return nil
	}
	// Much of it may be garbage. The margin is wider now, so that this is not done again
	// at the next tick.
	debug.FreeOSMemory()
	if used = memoryInUse(); used+used/4+growth <= int64(*b) {
		return nil
	}
	return Limit(fmt.Sprintf("the memory budget of %d MiB was reached", *b>>20))
}

// WithMemoryBudget returns a context that ends before the process uses that many bytes,
// as a search does with Options.MaxMemory. It is for the work between searches.
func WithMemoryBudget(ctx context.Context, bytes int64) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancelCause(ctx)
	go func() {
		for b, ticks := memoryBudget(bytes), time.Tick(tick); ctx.Err() == nil; <-ticks {
			// Such work keeps its tables in Go's heap, where one may double at any time.
			if err := b.check(metric("/gc/heap/live:bytes") / 4); err != nil {
				stop(err)
			}
		}
	}()
	return ctx, func() { stop(nil) }
}

// MemoryLeft returns a function that tells how many bytes of a budget this process leaves
// unused, so that a process which it starts can be held to the rest. A budget of 0 is what the
// system has free.
func MemoryLeft(bytes int64) func() int64 {
	b := memoryBudget(bytes)
	_ = b.check(0) // this settles a budget of 0; one that is used up leaves nothing
	return func() int64 { return max(int64(b)-memoryInUse(), 0) }
}

// A progressMeter reports the progress of a search, and checks its memory budget.
type progressMeter struct {
	memoryBudget
	report func(Progress)
	began  time.Time
	ticks  int
}

func newProgressMeter(opts Options) progressMeter {
	return progressMeter{memoryBudget: memoryBudget(opts.MaxMemory), report: opts.Progress, began: time.Now()}
}

// ticksPerReport is how often progress is reported.
const ticksPerReport = 4

// onTick is called at each tick, with the largest allocation that may come.
func (m *progressMeter) onTick(p Progress, growth int64) error {
	m.ticks++
	if m.report != nil && m.ticks%ticksPerReport == 0 {
		p.Memory, p.Elapsed = memoryInUse(), time.Since(m.began)
		m.report(p)
	}
	return m.check(growth)
}

// poll gives the meter the figures of a running search. The watchdog's goroutine calls it.
func (s *search) poll(m *progressMeter, stop func(cause error)) {
	s.mu.Lock()
	p, growth := s.published.Progress, s.nextGrowth()
	s.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	if err := m.onTick(p, growth); err != nil {
		stop(err)
	}
}

// nextGrowth estimates the largest single allocation that may come. The visited set
// and the queue grow in small pieces, but the interners and the stack do not.
func (s *search) nextGrowth() int64 {
	growth := s.published.stack * 5 / 4
	for _, interners := range [...][]store.Interner{s.space.locals, s.space.inboxes, s.space.sections} {
		for i := range interners {
			growth = max(growth, interners[i].NextGrowth())
		}
	}
	if s.space.tree != nil {
		growth = max(growth, s.space.tree.NextGrowth())
	}
	return growth
}

func memoryInUse() int64 {
	return metric("/memory/classes/total:bytes") - metric("/memory/classes/heap/released:bytes") + store.Mapped()
}

func metric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
