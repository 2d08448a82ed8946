package blackbox

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/object"
)

// An Instance is one object. It makes a call, whose result has a violation if that was illegal.
type Instance func(call int) object.Result

// A Letter is a call with one of its outcomes. A word is legal if each of its calls is, and has that outcome.
type Letter struct {
	Call    int
	Outcome object.Outcome
}

// otherwise is why a word is not legal if a call in it has another outcome.
var otherwise = &vm.Violation{Kind: "another outcome"}

// An oracle runs words on fresh instances, and keeps each answer in a tree of calls.
type oracle struct {
	log     *CallLog
	fresh   func() (Instance, error)
	letters []Letter
	calls   int // of an instance

	next     []int32          // by node and call: a node, unasked, or the negative of one more than an index in why
	outcomes []object.Outcome // by node, of the call that has led to it
	why      []*vm.Violation
	runs     int
	last     run
}

// A run is an instance that has come to a node.
type run struct {
	instance    Instance // nil after an illegal call
	node, depth int
	number      int // of its last call, in the log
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

func newOracle(log *CallLog, fresh func() (Instance, error), letters []Letter) *oracle {
	for call := len(letters); call < len(log.Alphabet); call++ {
		letters = append(letters, Letter{Call: call})
	}
	calls := letters[len(letters)-1].Call + 1
	return &oracle{log: log, fresh: fresh, letters: letters, calls: calls, next: make([]int32, calls), outcomes: make([]object.Outcome, 1)}
}

// follow returns the node after as much of a word as is known to be legal, how much that is, and why the next call is not.
func (o *oracle) follow(word []int32) (node, legal int, why *vm.Violation) {
	for i, letter := range word {
		switch next := int(o.next[node*o.calls+o.letters[letter].Call]); {
		case next == unasked:
			return node, i, nil
		case next < 0:
			return node, i, o.why[-next-1]
		case o.outcomes[next] != o.letters[letter].Outcome:
			return node, i, otherwise
		default:
			node = next
		}
	}
	return node, len(word), nil
}

// lookUp returns how many calls of a word are legal, and why the next is not.
func (o *oracle) lookUp(word []int32) (legal int, why *vm.Violation, known bool) {
	_, legal, why = o.follow(word)
	return legal, why, why != nil || legal == len(word)
}

// ask is lookUp, after a run if that is needed.
func (o *oracle) ask(ctx context.Context, word []int32) (legal int, why *vm.Violation, err error) {
	legal, why, known := o.lookUp(word)
	if known {
		return legal, why, nil
	}
	return o.try(ctx, word, time.Time{})
}

// query runs a word, on the last instance if that has had a prefix of it. It says how many calls that took.
func (o *oracle) query(ctx context.Context, word []int32) (why *vm.Violation, calls int, err error) {
	if node, legal, _ := o.follow(word[:min(o.last.depth, len(word))]); o.last.instance == nil || node != o.last.node || legal != o.last.depth {
		if err := o.restart(); err != nil {
			return nil, 0, err
		}
	}
	before, known := o.last.depth, len(o.why)
	legal, why, err := o.resume(ctx, word, time.Time{})
	if err == nil {
		err = o.confirm(ctx, word[:min(legal+1, len(word))], known)
	}
	return why, min(legal+1, len(word)) - before, err
}

// try runs a word on a fresh instance, or as much of it as there is time for, if the deadline is not zero.
func (o *oracle) try(ctx context.Context, word []int32, deadline time.Time) (legal int, why *vm.Violation, err error) {
	known := len(o.why)
	if err = o.restart(); err == nil {
		legal, why, err = o.resume(ctx, word, deadline)
	}
	if err == nil {
		err = o.confirm(ctx, word[:min(legal+1, len(word))], known)
	}
	return legal, why, err
}

// confirm runs a word again if its violation is new. A legal call is repeated by each longer word, but an illegal one would never be.
func (o *oracle) confirm(ctx context.Context, word []int32, known int) error {
	if len(o.why) == known {
		return nil
	}
	_, _, err := o.try(ctx, word, time.Time{})
	return err
}

// collect comes before each new instance.
func (o *oracle) collect() {
	if o.runs++; o.runs%collectEvery == 0 {
		runtime.GC()
	}
}

func (o *oracle) restart() error {
	o.collect()
	instance, err := Make(o.log, o.fresh)
	o.last = run{instance: instance, number: o.log.calls}
	return err
}

// resume gives the last instance the rest of a word.
func (o *oracle) resume(ctx context.Context, word []int32, deadline time.Time) (legal int, why *vm.Violation, err error) {
	r := &o.last
	soFar := func() []int32 { return slices.Clone(word[:legal+1]) }
	for legal = r.depth; legal < len(word) && !passed(deadline); legal++ {
		if err := ctx.Err(); err != nil {
			return 0, nil, err
		}
		letter := o.letters[word[legal]]
		r.number = o.log.begin(r.number, o.log.Alphabet[word[legal]], soFar)
		result := r.instance(letter.Call)
		o.log.end()

		at := r.node*o.calls + letter.Call
		if err := o.record(at, result); err != nil {
			return 0, nil, fmt.Errorf("the object's answers are not repeatable: %s %w\n"+
				"\tit may depend on chance, time, goroutines, or state that outlives an instance, such as a package-level variable or a file",
				lastCall(o.log.labels(soFar())), err)
		}
		if result.Violation != nil {
			r.instance = nil
			return legal, result.Violation, nil
		}
		r.node, r.depth = int(o.next[at]), r.depth+1
		if result.Outcome != letter.Outcome {
			return legal, otherwise, nil
		}
	}
	return legal, nil, nil
}

// record enters a result in the tree, or says how it differs from the one that is there.
func (o *oracle) record(at int, result object.Result) error {
	why := result.Violation
	switch old := o.next[at]; {
	case old == unasked && why == nil:
		o.next[at] = int32(len(o.outcomes))
		o.next, o.outcomes = append(o.next, make([]int32, o.calls)...), append(o.outcomes, result.Outcome)
		return nil
	case old == unasked:
		o.why = append(o.why, why)
		o.next[at] = -int32(len(o.why))
		return nil
	case old < 0 && why == nil:
		why = o.why[-old-1]
	case old > 0 && why == nil && o.outcomes[old] != result.Outcome:
		return fmt.Errorf("ends as %s on one fresh instance, and on another as %s", o.outcomes[old].Label("call"), result.Label("call"))
	case old < 0 || why == nil:
		return nil
	}
	return fmt.Errorf("is legal on one fresh instance, and on another gives %v", why.Error())
}
