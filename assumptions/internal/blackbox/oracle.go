package blackbox

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/proviso-go/proviso/vm"
)

// An Instance is one object. Call returns nil if the call was legal.
type Instance interface {
	Call(event int) *vm.Violation
}

// An oracle runs words on fresh instances, and keeps each answer in a tree of calls.
type oracle struct {
	log   *CallLog
	fresh func() (Instance, error)

	next []int32 // by node and letter: a node, unasked, or the negative of one more than an index in why
	why  []*vm.Violation
	runs int
}

const unasked = 0 // the root is no node's successor

// collectEvery is the number of instances after which finalizers get to close what these
// have opened, since no method outside the alphabet may be called for that.
const collectEvery = 500

// Make calls a constructor, and notes that in the log.
func Make[T any](t *CallLog, constructor func() (T, error)) (T, error) {
	t.begin(0, "", nil)
	made, err := constructor()
	t.end()
	return made, err
}

func newOracle(log *CallLog, fresh func() (Instance, error)) *oracle {
	return &oracle{log: log, fresh: fresh, next: make([]int32, len(log.Alphabet))}
}

// lookUp returns how many calls of a word are legal, and why the next is not.
func (o *oracle) lookUp(word []int32) (legal int, why *vm.Violation, known bool) {
	node := 0
	for i, letter := range word {
		if node = int(o.next[node*len(o.log.Alphabet)+int(letter)]); node < 0 {
			return i, o.why[-node-1], true
		} else if node == unasked {
			return i, nil, false
		}
	}
	return len(word), nil, true
}

// ask is lookUp, after a run if that is needed.
func (o *oracle) ask(ctx context.Context, word []int32) (legal int, why *vm.Violation, err error) {
	legal, why, known := o.lookUp(word)
	if known {
		return legal, why, nil
	}
	return o.try(ctx, word, time.Time{})
}

// try runs a word, or as much of it as there is time for, if the deadline is not zero.
func (o *oracle) try(ctx context.Context, word []int32, deadline time.Time) (legal int, why *vm.Violation, err error) {
	known := len(o.why)
	if legal, why, err = o.run(ctx, word, deadline); err == nil && len(o.why) > known {
		// A legal call is repeated by each longer word, but an illegal one would never be.
		_, _, err = o.run(ctx, word[:legal+1], time.Time{})
	}
	return legal, why, err
}

func (o *oracle) run(ctx context.Context, word []int32, deadline time.Time) (legal int, why *vm.Violation, err error) {
	o.runs++
	if o.runs%collectEvery == 0 {
		runtime.GC()
	}
	instance, err := Make(o.log, o.fresh)
	if err != nil {
		return 0, nil, err
	}
	soFar := func() []int32 { return slices.Clone(word[:legal+1]) }
	letters, node, call := len(o.log.Alphabet), 0, o.log.calls
	for ; legal < len(word) && (deadline.IsZero() || time.Now().Before(deadline)); legal++ {
		if err := ctx.Err(); err != nil {
			return 0, nil, err
		}
		letter := int(word[legal])
		call = o.log.begin(call, o.log.Alphabet[letter], soFar)
		why = instance.Call(letter)
		o.log.end()

		at := node*letters + letter
		switch old := o.next[at]; {
		case old == unasked && why == nil:
			o.next[at] = int32(len(o.next) / letters)
			o.next = append(o.next, make([]int32, letters)...)
		case old == unasked:
			o.why = append(o.why, why)
			o.next[at] = -int32(len(o.why))
		case old < 0 && why == nil:
			return 0, nil, o.unrepeatable(soFar(), o.why[-old-1])
		case old > 0 && why != nil:
			return 0, nil, o.unrepeatable(soFar(), why)
		}
		node = int(o.next[at])
		if why != nil {
			break
		}
	}
	return legal, why, nil
}

func (o *oracle) unrepeatable(word []int32, why *vm.Violation) error {
	return fmt.Errorf("the object's answers are not repeatable: %s is legal on one fresh instance, and on another gives %v\n"+
		"\tit may depend on chance, time, goroutines, or state that outlives an instance, such as a package-level variable or a file",
		lastCall(o.log.labels(word)), why.Error())
}
