package rules

import (
	"context"
	"iter"
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// The limits of the search for rules.
const (
	baseWork    = 1 << 22 // edges, shared among the forbidden labels
	passes      = 16      // over the automaton, that each forbidden label gets at least
	maxGuesses  = 1000    // for one word
	maxMisses   = 3       // forbidden edges without a rule, before a label is given up
	maxRules    = 40      // more would not be read, and each costs a trace
	maxOpenings = 5
)

// A Set is a list of rules that hold, simplest first. Each refuses a forbidden
// word that the others allow.
type Set struct {
	Rules []*Rule
	// Complete says that every forbidden word breaks a rule, and Gap that some
	// word was found which does not. If the check was too large, neither is true.
	Complete, Gap bool

	whole   *lts.LTS
	hides   bool
	checker *checker // has one label of each class
	labels  []int32  // those with a forbidden edge
	edges   [][]int  // their forbidden edges, by label
	done    map[int]bool
	legal   [][]int32 // words that have refuted guesses for the current label
}

// Derive finds rules for the automaton. The hidden labels are the model's others.
// Where no general sentence fits, it adds a few about single words: always if
// fallback is set, and otherwise only if they make the set complete.
func Derive(ctx context.Context, whole *lts.LTS, hidden []string, fallback bool) (*Set, error) {
	return derive(ctx, whole, newVocabulary(whole, hidden), len(hidden) > 0, fallback)
}

// DeriveForCalls is like Derive, for labels that are the calls of a real object with their outcomes.
func DeriveForCalls(ctx context.Context, whole *lts.LTS) (*Set, error) {
	v := newVocabulary(whole, nil)
	v.wordOutcomes(whole.Alphabet())
	return derive(ctx, whole, v, false, true)
}

func derive(ctx context.Context, whole *lts.LTS, v *vocabulary, hides, fallback bool) (*Set, error) {
	l := v.keepRepresentatives(whole)
	c := newChecker(ctx, l, v)
	s := &Set{whole: whole, hides: hides, checker: c, edges: make([][]int, len(l.Alphabet())), done: map[int]bool{}}
	for state := range int32(l.States()) {
		for i, e := range l.Edges(state) {
			if e.To != lts.Error {
				continue
			}
			if s.edges[e.Label] == nil {
				s.labels = append(s.labels, e.Label)
			}
			s.edges[e.Label] = append(s.edges[e.Label], c.first[state]+i)
		}
	}
	good, bad := s.shortestWords()
	for _, label := range s.labels {
		c.work = max(baseWork/len(s.labels), passes*l.Transitions())
		s.explain(label, good[label])
	}
	slices.SortStableFunc(s.Rules, byCost)
	s.prune()
	if len(s.Rules) > maxRules {
		s.Rules = s.Rules[:maxRules]
		clear(s.done)
	}
	s.checkComplete()
	if !s.Complete {
		general := len(s.Rules)
		for word := range bad {
			if len(s.Rules) == general+maxOpenings {
				break
			}
			s.addOpening(word)
		}
		gap := s.Gap
		s.checkComplete()
		if !s.Complete && !fallback {
			s.Rules, s.Gap = s.Rules[:general], gap
		}
	}
	return s, ctx.Err()
}

// Hides reports whether the model has labels that the rules do not see.
func (s *Set) Hides() bool { return s.hides }

// GivenUp returns the labels that a rule "never X" forbids, and nil for any other rule.
func (s *Set) GivenUp(r *Rule) (labels []string) {
	if r.form != quota || r.n > 0 {
		return nil
	}
	for i, label := range s.whole.Alphabet() {
		if _, allowed := r.step(0, int32(i)); !allowed {
			labels = append(labels, label)
		}
	}
	return labels
}

// shortestWords returns for each label a shortest legal word that ends in it, and
// a shortest word for each forbidden edge, the shortest of those first.
func (s *Set) shortestWords() (good [][]int32, bad iter.Seq[[]int32]) {
	l := s.checker.l
	tree := checker{nodes: []node{{}}}
	seen := make([]bool, l.States())
	seen[0] = true
	good = make([][]int32, len(l.Alphabet()))
	for i := 0; i < len(tree.nodes); i++ {
		for _, e := range l.Edges(tree.nodes[i].state) {
			if e.To == lts.Error {
				continue
			}
			if good[e.Label] == nil && s.edges[e.Label] != nil {
				good[e.Label] = tree.word(i, e.Label)
			}
			if !seen[e.To] {
				seen[e.To] = true
				tree.nodes = append(tree.nodes, node{state: e.To, label: e.Label, parent: i})
			}
		}
	}
	return good, func(yield func([]int32) bool) {
		for i, n := range tree.nodes {
			for j, e := range l.Edges(n.state) {
				if e.To == lts.Error && !s.done[s.checker.first[n.state]+j] && !yield(tree.word(i, e.Label)) {
					return
				}
			}
		}
	}
}

// open counts the label's forbidden edges at which no one rule refuses every word.
func (s *Set) open(label int32) (n int) {
	for _, edge := range s.edges[label] {
		n += count(!s.done[edge])
	}
	return n
}

// explain adds rules until they refuse every forbidden word that ends in the label.
func (s *Set) explain(label int32, good []int32) {
	s.legal = s.legal[:0]
	if good != nil {
		s.legal = append(s.legal, good)
	}
	for missed := map[int]bool{}; len(missed) < maxMisses && len(s.Rules) < 2*maxRules && s.open(label) > 0; {
		bad, edge, _ := s.checker.unexplained(label, s.Rules, nil, missed)
		if bad == nil {
			return
		}
		r, v := s.best(bad, good)
		if r == nil {
			missed[edge] = true
			continue
		}
		s.Rules = append(s.Rules, r)
		for _, edge := range v.always {
			s.done[edge] = true
		}
	}
}

// best returns, of the rules that hold and refuse a bad word, the one that
// explains the most for its cost.
func (s *Set) best(bad, good []int32) (best *Rule, proof verdict) {
	c, label := s.checker, bad[len(bad)-1]
	guesses := c.v.guesses(bad, good, s.disablers(label))
	c.work -= len(guesses) * len(bad)
	tried := map[Rule]bool{}
	score, enough := 0.0, false
	for i := 0; i < len(guesses) && i < maxGuesses && c.work > 0; i++ {
		r := guesses[i]
		if tried[*r] || enough && r.cost() > best.cost() && r.form != alternate {
			continue
		}
		tried[*r] = true
		v := s.test(r)
		if v.against != nil && !enough {
			c.work -= recentEvents * (len(bad) + len(v.against))
			guesses = append(guesses, r.relax(bad, v.against)...)
		}
		if !v.holds {
			continue
		}
		gain, settled := 0, 0
		for _, edge := range v.always {
			if !s.done[edge] {
				_, ours := slices.BinarySearch(s.edges[label], edge)
				gain, settled = gain+3, settled+count(ours)
			}
		}
		for _, edge := range v.sometimes {
			gain += count(!s.done[edge])
		}
		if worth := float64(gain) / float64(r.cost()); worth > score {
			// Only a bare name could do better than a rule that settles the label.
			best = r
			proof = v
			score = worth
			enough = settled == s.open(label) && r.x == c.v.bare[label]
		}
	}
	return best, proof
}

// disablers returns a few events that take a label from allowed to forbidden.
func (s *Set) disablers(label int32) []event {
	c := s.checker
	var events []event
	for state := int32(0); int(state) < min(c.l.States(), 100) && len(events) < recentPairs; state++ {
		if to, _ := c.l.Next(state, label); to == lts.Error {
			continue
		}
		c.work -= len(c.l.Edges(state))
		for _, e := range c.l.Edges(state) {
			if e.To == lts.Error || e.To == state {
				continue
			}
			if to, ok := c.l.Next(e.To, label); ok && to == lts.Error {
				events = union(events, c.v.events(e.Label))
			}
		}
	}
	return events
}

// test is check, but first tries the words that have refuted other guesses.
func (s *Set) test(r *Rule) verdict {
	for _, word := range s.legal {
		s.checker.work -= len(word)
		if r.refuses(word) {
			return verdict{against: word}
		}
	}
	v := s.checker.check(r)
	if v.against != nil {
		s.legal = append(s.legal, v.against)
	}
	return v
}

func (s *Set) refill() { s.checker.work = max(baseWork, 4*passes*s.checker.l.Transitions()) }

// prune drops the rules that others make needless, the costliest first.
func (s *Set) prune() {
	for i := len(s.Rules) - 1; i >= 0; i-- {
		r := s.Rules[i]
		s.refill()
		needed := slices.ContainsFunc(r.guarded(), func(label int32) bool {
			if s.edges[label] == nil {
				return false
			}
			word, _, sure := s.checker.unexplained(label, s.Rules, r, nil)
			return word != nil || !sure
		})
		if !needed {
			s.Rules = slices.Delete(s.Rules, i, i+1)
		}
	}
}

// checkComplete finds out whether the rules refuse every forbidden word.
func (s *Set) checkComplete() {
	s.Complete, s.Gap = true, false
	for _, label := range s.labels {
		if s.open(label) == 0 {
			continue
		}
		s.refill()
		if word, _, sure := s.checker.unexplained(label, s.Rules, nil, nil); word != nil || !sure {
			s.Complete, s.Gap = false, sure
			return
		}
	}
}

// addOpening forbids one word, unless some rule does. It needs no check: the
// automaton is deterministic, and forbids the word.
func (s *Set) addOpening(word []int32) {
	if slices.ContainsFunc(s.Rules, func(r *Rule) bool { return r.refuses(word) }) {
		return
	}
	v, last := s.checker.v, len(word)-1
	before, state := word[:last], int32(0)
	for _, label := range before {
		state, _ = s.checker.l.Next(state, label)
	}
	r := v.rule(opening, v.bare[word[last]])
	if slices.ContainsFunc(r.guarded(), func(label int32) bool {
		to, ok := s.checker.l.Next(state, label)
		return !ok || to != lts.Error || slices.ContainsFunc(s.Rules, func(r *Rule) bool { return r.refuses(append(before[:last:last], label)) })
	}) {
		r.x = v.exact[word[last]]
	}
	r.word = &before
	s.Rules = append(s.Rules, r)
}
