package strategy

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/lstar"
	"github.com/proviso-go/proviso/assumptions/internal/subcheck"
	"github.com/proviso-go/proviso/vm/lts"
)

// An oracle knows the weakest assumption of a graph: the words on which that cannot reach
// Error. It remembers the set of states that each word led to, so a query costs a search only
// for a label that is new to its set.
type oracle struct {
	prover  *Prover
	graph   *lts.LTS // no hidden edge leads to Error, unless it fails at once
	letters map[string]int32

	sets    [][]int32        // by node
	nodes   map[string]int32 // by set
	next    []int32          // by node and letter: a node, lts.Error, harmless or unasked
	reached []bool           // by state; all false between calls
}

const (
	safeForever = -2 // no longer word leads to Error
	unasked     = -3
)

// abstract runs a job that gives a graph, over those of the labels that are kept.
func (p *Prover) abstract(ctx context.Context, kind subcheck.Kind, kept labelSet, graphs ...*lts.LTS) (*lts.LTS, error) {
	out, err := p.do(ctx, subcheck.Job{Kind: kind, Graphs: graphs, Keep: kept.project(labelsOf(graphs))})
	return out.Graph, err
}

// oracleFor returns the oracle for what the product of some graphs must assume about an alphabet.
func (p *Prover) oracleFor(ctx context.Context, alphabet labelSet, graphs ...*lts.LTS) (*oracle, error) {
	l, err := p.abstract(ctx, subcheck.Compose, alphabet, graphs...)
	if err == nil {
		l, err = lts.Trim(ctx, l)
	}
	if err != nil {
		return nil, err
	}
	return p.newOracle(l), nil
}

func (p *Prover) newOracle(l *lts.LTS) *oracle {
	o := &oracle{prover: p, graph: l, letters: automata.Index(l.Alphabet()), nodes: map[string]int32{}, reached: make([]bool, l.States())}
	if !l.Fails() {
		o.node([]int32{0})
	}
	return o
}

// lettersOf returns the letters of those labels of a trace that are in the alphabet.
func (o *oracle) lettersOf(trace []string) (word []int32) {
	for _, label := range trace {
		if letter, ok := o.letters[label]; ok {
			word = append(word, letter)
		}
	}
	return word
}

// Member implements [lstar.Oracle].
func (o *oracle) Member(ctx context.Context, word []int32) (lstar.Verdict, error) {
	if len(o.sets) == 0 {
		return lstar.Out, nil
	}
	node, letters, searched := int32(0), len(o.letters), false
	for _, letter := range word {
		at := int(node)*letters + int(letter)
		if o.next[at] == unasked {
			if err := o.ask(ctx, node, letter, !searched); err != nil {
				return lstar.Out, err
			}
			searched = true
		}
		if node = o.next[at]; node < 0 {
			break
		}
	}
	if node == lts.Error {
		return lstar.Out, nil
	}
	return lstar.In, nil
}

// ask fills in where a letter leads from a node. A query counts once, however often it asks.
func (o *oracle) ask(ctx context.Context, node, letter int32, counts bool) error {
	next, queries := o.step(node, letter), 0
	o.next[int(node)*len(o.letters)+int(letter)] = next
	if counts {
		queries = 1
	}
	o.prover.Count(queries, len(o.sets))
	if o.prover.Limit > 0 && len(o.sets) > o.prover.Limit {
		return o.prover.exceeded()
	}
	return ctx.Err()
}

// refusedBy looks for a word of the weakest assumption that a conjecture refuses. It gives up
// where that would take more sets than the graph has states.
func (o *oracle) refusedBy(ctx context.Context, conjecture *lts.LTS) (word []int32, err error) {
	type place struct{ state, node int32 }
	type arrival struct {
		place
		from, letter int32
	}
	seen := map[place]bool{{}: true}
	queue := []arrival{{}}
	letters := int32(len(o.letters))
	for i := int32(0); int(i) < len(queue) && len(o.sets) <= o.graph.States(); i++ {
		from := queue[i].place
		for letter := range letters {
			to, ok := from, false
			at := int(from.node)*int(letters) + int(letter)
			if from.node != safeForever {
				if o.next[at] == unasked {
					if err := o.ask(ctx, from.node, letter, true); err != nil {
						return nil, err
					}
				}
				if to.node = o.next[at]; to.node == lts.Error {
					continue
				}
			}
			if to.state, ok = conjecture.Next(from.state, letter); !ok {
				for word = append(word, letter); i > 0; i = queue[i].from {
					word = append(word, queue[i].letter)
				}
				slices.Reverse(word)
				return word, nil
			}
			if !seen[to] {
				seen[to] = true
				queue = append(queue, arrival{to, i, letter})
			}
		}
	}
	return nil, nil
}

func (o *oracle) step(node, letter int32) int32 {
	var targets []int32
	for _, s := range o.sets[node] {
		for _, e := range o.graph.On(s, letter) {
			if e.To == lts.Error {
				return lts.Error
			}
			targets = append(targets, e.To)
		}
	}
	if targets == nil {
		return safeForever
	}
	return o.node(targets)
}

// node returns the number of the set that hidden steps reach from some states.
func (o *oracle) node(pending []int32) int32 {
	var set []int32
	for len(pending) > 0 {
		s := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !o.reached[s] {
			o.reached[s] = true
			set = append(set, s)
			for _, e := range o.graph.On(s, lts.Tau) {
				pending = append(pending, e.To)
			}
		}
	}
	slices.Sort(set)
	var key []byte
	for _, s := range set {
		o.reached[s], key = false, binary.AppendUvarint(key, uint64(s))
	}
	node, ok := o.nodes[string(key)]
	if !ok {
		node = int32(len(o.sets))
		o.nodes[string(key)] = node
		o.sets = append(o.sets, set)
		o.next = append(o.next, slices.Repeat([]int32{unasked}, len(o.letters))...)
	}
	return node
}

// safeConjecture refines a table until the oracle's graph cannot fail beside its conjecture.
// The assumption is for the components that who names.
func (o *oracle) safeConjecture(ctx context.Context, t *lstar.Table, who string) (*lts.LTS, error) {
	for {
		conjecture := t.Conjecture()
		trace, fails, err := o.prover.search(ctx, conjecture, o.graph)
		if err != nil || !fails {
			return conjecture, err
		}
		o.prover.round(conjecture.States(), "conjecture for %s: too weak", who)
		if err := t.Refine(ctx, o.lettersOf(trace)); err != nil {
			return nil, err
		}
	}
}

// failOn looks for a way in which some graphs fail while an alphabet keeps to a trace.
func (p *Prover) failOn(ctx context.Context, alphabet, trace []string, graphs ...*lts.LTS) (own []string, fails bool, err error) {
	return p.search(ctx, append([]*lts.LTS{automata.Word(alphabet, setOf(alphabet).project(trace), false)}, graphs...)...)
}

// perform looks for a way in which some graphs, which cannot fail, do an alphabet's part of a trace.
func (p *Prover) perform(ctx context.Context, alphabet, trace []string, graphs ...*lts.LTS) (own []string, can bool, err error) {
	word := setOf(alphabet).project(trace)
	if len(word) == 0 {
		return nil, true, nil
	}
	return p.search(ctx, append([]*lts.LTS{automata.Word(alphabet, word, true)}, graphs...)...)
}
