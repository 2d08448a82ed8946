package blackbox

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// These bound a search of an object's states, besides their number.
const (
	mostBytes = 256 << 20
	mostTime  = 10 * time.Second
)

// An Exploration records the calls that the VM makes while it searches an object's states. The VM
// restores states, so the calls form a tree. It is for a search with one worker.
type Exploration struct {
	log   *CallLog
	calls []explored // those after the start, which is the first
	// first holds the call that first led to a state. A hash will do: at worst, a
	// message has the wrong calls, or a test is wasted.
	first map[uint64]int32
	seed  maphash.Seed
	state []byte
	bytes int
	began time.Time
}

type explored struct {
	after, event int32
	number       int // in the log
	illegal      bool
}

// Explore returns an exploration that notes its calls in the log.
func (t *CallLog) Explore() *Exploration {
	return &Exploration{log: t, calls: make([]explored, 1), first: map[uint64]int32{}, seed: maphash.MakeSeed(), began: time.Now()}
}

// Follow returns the model to search. Its one component must be the object.
func (x *Exploration) Follow(model vm.Model) vm.Model {
	return func() (*vm.Network, error) {
		x.calls[0].number = x.log.begin(0, "", nil)
		net, err := model()
		x.log.end()
		if err == nil {
			net.Components[0] = &followed{net.Components[0], x}
		}
		return net, err
	}
}

type followed struct {
	vm.Component
	*Exploration
}

func (f *followed) Start(s *vm.Step) error {
	if err := f.Component.Start(s); err != nil {
		return err
	}
	return f.reach(0)
}

func (f *followed) Take(label int, s *vm.Step) error {
	key, err := f.key()
	if err != nil {
		return err
	}
	after, known := f.first[key]
	switch {
	case !known:
		return vm.Limit("its state is not the same after it has been restored")
	case f.bytes > mostBytes:
		return vm.Limit(fmt.Sprintf("its states take more than %d MiB", mostBytes>>20))
	case time.Since(f.began) > mostTime:
		return vm.Limit(fmt.Sprintf("its states take more than %v to explore", mostTime))
	}
	event, call := f.Alphabet()[label], int32(len(f.calls))
	f.calls = append(f.calls, explored{after: after, event: int32(slices.Index(f.log.Alphabet, event))})
	f.calls[call].number = f.log.begin(f.calls[after].number, event, f.wordOf(call))
	err = f.Component.Take(label, s)
	f.log.end()
	if err != nil {
		f.calls[call].illegal = errors.As(err, new(*vm.Violation))
		return err
	}
	return f.reach(call)
}

func (f *followed) key() (_ uint64, err error) {
	f.state, err = f.Data().Save(f.state[:0])
	return maphash.Bytes(f.seed, f.state), err
}

// reach notes the state that a call has led to.
func (f *followed) reach(call int32) error {
	key, err := f.key()
	if _, known := f.first[key]; !known && err == nil {
		f.first[key], f.bytes = call, f.bytes+len(f.state)
	}
	return err
}

func (x *Exploration) wordOf(call int32) func() []int32 {
	return func() (word []int32) {
		for at := call; at > 0; at = x.calls[at].after {
			word = append(word, x.calls[at].event)
		}
		slices.Reverse(word)
		return word
	}
}

// Stuck returns an error if the search has left a call behind, given why it has ended.
func (x *Exploration) Stuck(ctx context.Context, ended string, timeout time.Duration) error {
	switch call, what := x.log.current(true); {
	case call == 0:
		return nil
	case ctx.Err() != nil:
		return vm.Limit(fmt.Sprintf("%v, while %s had not returned", context.Cause(ctx), what))
	case strings.Contains(ended, "has not returned"):
		return blocks(what, timeout)
	case strings.Contains(ended, "recurses"):
		return vm.Limit(what + " recurses without end")
	default:
		return fmt.Errorf("%s does not return: %s", what, ended)
	}
}

// contradiction returns a word on which the search has seen the conjecture to be wrong, or nil.
func (x *Exploration) contradiction(conjecture *lts.LTS) []int32 {
	states := make([]int32, len(x.calls))
	for i, c := range x.calls[1:] {
		var allowed bool
		if states[i+1], allowed = conjecture.Next(states[c.after], c.event); allowed == c.illegal {
			return x.wordOf(int32(i + 1))()
		}
	}
	return nil
}
