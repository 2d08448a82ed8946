package blackbox

import (
	"iter"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm/lts"
)

// A suite is the tests of the Wp-method (Fujiwara, von Bochmann, Khendek, Amalou and Ghedamsi)
// for a minimal conjecture. An object that passes levels 0 to d has the conjecture as its
// interface, or else an interface with over d more states.
type suite struct {
	conjecture *lts.LTS
	access     [][]int32   // by state: a shortest word to it
	all        [][]int32   // words that tell any two states apart
	own        [][][]int32 // by state: those of them that tell it from the others
}

// accessWords returns a shortest word to each state.
func accessWords(l *lts.LTS) [][]int32 {
	access := make([][]int32, l.States())
	access[0] = []int32{}
	for queue := []int32{0}; len(queue) > 0; queue = queue[1:] {
		for _, e := range l.Edges(queue[0]) {
			if access[e.To] == nil {
				access[e.To] = append(slices.Clip(access[queue[0]]), e.Label)
				queue = append(queue, e.To)
			}
		}
	}
	return access
}

func newSuite(l *lts.LTS) *suite {
	n := l.States()
	s := &suite{conjecture: l, access: accessWords(l), own: make([][][]int32, n)}
	answers := make([]string, n) // by state: whether it allows each word so far
	for word := []int32{}; word != nil; word = s.separator(answers) {
		s.all = append(s.all, word)
		for state := range answers {
			answer := "0"
			if allowed := automata.Follow(l, int32(state), word); allowed == len(word) {
				answer = "1"
			}
			answers[state] += answer
		}
	}
	for state, own := range answers {
		needed := map[int]bool{0: true}
		for _, other := range answers {
			needed[firstDifference(own, other)] = true
		}
		for i, word := range s.all {
			if needed[i] {
				s.own[state] = append(s.own[state], word)
			}
		}
	}
	return s
}

func firstDifference(a, b string) int {
	for i := range len(a) {
		if a[i] != b[i] {
			return i
		}
	}
	return -1
}

// separator returns a shortest word of one more letter that parts two states with equal answers, or
// nil.
func (s *suite) separator(answers []string) (best []int32) {
	first := map[string]int32{}
	for state := range int32(len(answers)) {
		same, ok := first[answers[state]]
		if !ok {
			first[answers[state]] = state
			continue
		}
		for letter := range int32(len(s.conjecture.Alphabet())) {
			x, xOK := s.conjecture.Next(state, letter)
			y, yOK := s.conjecture.Next(same, letter)
			if xOK != yOK {
				return []int32{letter}
			} else if !xOK {
				continue
			}
			if i := firstDifference(answers[x], answers[y]); i >= 0 && (best == nil || len(s.all[i]) < len(best)-1) {
				best = append([]int32{letter}, s.all[i]...)
			}
		}
	}
	return best
}

// level returns the tests that have so many free events in the middle. Nothing follows an
// event that the conjecture refuses. A test is valid until the next is asked for.
func (s *suite) level(free int) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		var extend func(word []int32, state int32, left int, thorough bool) bool
		step := func(word []int32, state, letter int32, left int, thorough bool) bool {
			if to, ok := s.conjecture.Next(state, letter); ok {
				return extend(append(word, letter), to, left, thorough)
			}
			return yield(append(word, letter))
		}
		extend = func(word []int32, state int32, left int, thorough bool) bool {
			if left > 0 {
				for letter := range int32(len(s.conjecture.Alphabet())) {
					if !step(word, state, letter, left-1, thorough) {
						return false
					}
				}
				return true
			}
			endings := s.own[state]
			if thorough {
				endings = s.all
			}
			for _, ending := range slices.Backward(endings) { // a longer word answers for its prefixes
				if !yield(append(word, ending...)) {
					return false
				}
			}
			return true
		}
		if free == 1 && !s.neverAllowed(yield) {
			return
		}
		for state, access := range s.access {
			if !extend(slices.Clone(access), int32(state), free, true) {
				return
			}
		}
		for state, access := range s.access {
			if !extend(slices.Clone(access), int32(state), free+1, false) {
				return
			}
		}
	}
}

// neverAllowed yields the tests of level 1 that end in an event which no state allows. Few
// methods are always illegal, so these come first, in case there is no time for the rest.
func (s *suite) neverAllowed(yield func([]int32) bool) bool {
	allowed := make([]bool, len(s.conjecture.Alphabet()))
	for state := range int32(len(s.access)) {
		for _, e := range s.conjecture.Edges(state) {
			allowed[e.Label] = true
		}
	}
	for letter := range int32(len(allowed)) {
		if allowed[letter] {
			continue
		}
		for state, access := range s.access {
			for _, e := range s.conjecture.Edges(int32(state)) {
				if !yield(append(slices.Clip(access), e.Label, letter)) {
					return false
				}
			}
		}
	}
	return true
}
