// Package lstar learns a prefix-closed regular language from a teacher, by
// Angluin's L* with Rivest and Schapire's analysis of counterexamples, or by L#.
//
// A word is a list of indices into the alphabet. A conjecture is a deterministic
// LTS that accepts the words which it can spell. A language may leave words open;
// the conjecture is then three-valued, with a verdict for each state.
package lstar

import (
	"context"
	"errors"

	"github.com/proviso-go/proviso/vm/lts"
)

// A Verdict says whether a language holds a word.
type Verdict byte

// The verdicts, as the cells of a stored table show them.
const (
	Out    Verdict = '0' // and so is every longer word
	In     Verdict = '1'
	Either Verdict = '?' // and no longer word is In
)

// An Oracle knows the language. The learner never knows how.
type Oracle interface {
	// Member gives the verdict on a word, which it must not keep.
	Member(ctx context.Context, word []int32) (Verdict, error)
}

// A Teacher also judges conjectures.
type Teacher interface {
	Oracle
	// Counterexample returns a word on which the conjecture is wrong, or nil to
	// accept the conjecture.
	Counterexample(ctx context.Context, conjecture *lts.LTS) ([]int32, error)
}

// A Learner is a [Table] or a [Tree]. It always has a conjecture.
type Learner interface {
	Conjecture() *lts.LTS
	// Refine makes the conjecture right about a counterexample.
	Refine(ctx context.Context, word []int32) error
	// States returns their number so far. An oracle may ask this in the middle of a refinement.
	States() int
	// Access returns a word that leads to a state.
	Access(state int32) []int32
}

// errInconsistent says that the teacher's answers fit no prefix-closed language.
var errInconsistent = errors.New("the teacher's counterexample contradicts its answers to queries")

// Learn returns the first conjecture that the teacher accepts, or nil if the
// language is empty. No automaton for the language has fewer states.
func Learn(ctx context.Context, alphabet []string, teacher Teacher) (*lts.LTS, error) {
	t, err := Resume(ctx, alphabet, teacher, nil)
	if t == nil {
		return nil, err
	}
	return converge(ctx, t, teacher)
}

func converge(ctx context.Context, t Learner, teacher Teacher) (*lts.LTS, error) {
	for {
		conjecture := t.Conjecture()
		word, err := teacher.Counterexample(ctx, conjecture)
		if err != nil {
			return nil, err
		}
		if word == nil {
			return conjecture, nil
		}
		if err := t.Refine(ctx, word); err != nil {
			return nil, err
		}
	}
}
