package strategy

import (
	"context"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/lstar"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file has the asymmetric rule: a component keeps a property if it assumes something, and
// the later components keep that assumption. The second premise is a goal like the first, so
// there is a level for each component. A conjecture goes down to the next level as its
// property, and a trace that breaks it comes back up.

// mostTooStrong is how many conjectures of a level may prove too strong before it compares them
// with the weakest assumption itself. That one may be larger than need be, but each counterexample
// that comes from the later levels makes them all start again.
const mostTooStrong = 3

// A chain is the state of one such proof.
type chain struct {
	*Prover
	lastUser map[string]int // by label: the deepest level whose component has it
	// needed has the labels that assumptions may speak of. What one level has had to add, the
	// levels that pass it on would soon add too.
	needed labelSet
}

// A level learns what its component must assume.
type level struct {
	*chain
	depth int
	goal  Goal              // without the Others
	own   []proof.Component // one, unless the property is alone
	name  string

	graphs     []*lts.LTS // of the component and the property
	shared     []string   // their labels that later components have
	oracle     *oracle
	table      *lstar.Table // nil if no assumption over the oracle's alphabet will do
	assumption *lts.LTS

	// These are kept when the property changes. The later components can perform each of the witnesses.
	stored    *proof.Table
	witnesses [][]string
	tooStrong int // counts the conjectures that were too strong
}

// Learn uses the asymmetric rule, and learns each assumption with L*.
func (p *Prover) Learn(ctx context.Context, g Goal) (Answer, error) {
	order := p.resumeOrder(g)
	c := &chain{Prover: p, lastUser: map[string]int{}, needed: setOf(g.Property.Graph.Alphabet())}
	levels := make([]level, max(1, len(order)))
	for i := range levels {
		levels[i] = level{chain: c, depth: i, own: order[i:min(i+1, len(order))], name: g.Property.Name}
	}
	for i, component := range order {
		levels[i].name = component.Name
		for _, label := range component.Graph.Alphabet() {
			c.lastUser[label] = i
		}
	}
	depth, err := 0, levels[0].enter(ctx, g.Property)
	for err == nil {
		l := &levels[depth]
		if l.oracle.graph.Transitions() == 0 { // the property cannot fail, whatever the later ones do
			return Answer{Proof: chainProof(levels[:depth+1])}, nil
		}
		var trace []string
		var fails bool
		switch trace, fails, err = l.conjecture(ctx); {
		case err != nil:
		case !fails:
			depth++
			err = levels[depth].enter(ctx, proof.Component{Graph: automata.ErrorLTS(l.assumption)})
		case depth == 0:
			return Answer{Trace: trace}, nil
		default:
			l.oracle, l.graphs = nil, nil
			depth--
			levels[depth].witnesses = append(levels[depth].witnesses, trace)
		}
	}
	return Answer{}, err
}

// enter gives the level a new property.
func (l *level) enter(ctx context.Context, property proof.Component) error {
	first := l.goal.Property.Graph == nil
	l.goal.Property = property
	l.graphs = append(graphsOf(l.own), property.Graph)
	l.shared = slices.DeleteFunc(labelsOf(l.graphs), func(label string) bool { return l.lastUser[label] <= l.depth })
	if first {
		l.loadTable()
	}
	return l.resume(ctx)
}

// resume goes on learning, after a change of the property or of the alphabet.
func (l *level) resume(ctx context.Context) (err error) {
	if l.oracle, err = l.oracleFor(ctx, setOf(l.needed.project(l.shared)), l.graphs...); err == nil {
		l.table, err = lstar.Resume(ctx, l.oracle.graph.Alphabet(), l.oracle, l.stored)
	}
	return err
}

// conjecture finds an assumption under which the property holds, and which no witness breaks;
// or else a trace of this component and the later ones on which the property fails.
func (l *level) conjecture(ctx context.Context) (trace []string, fails bool, err error) {
	for err == nil && !fails {
		if l.table == nil { // it fails before the first label of the alphabet
			trace, fails, err = l.analyse(ctx, nil)
			continue
		}
		if l.assumption, err = l.oracle.safeConjecture(ctx, l.table, l.name); err != nil {
			break
		}
		i := slices.IndexFunc(l.witnesses, func(w []string) bool { return !automata.Allows(l.assumption, l.oracle.lettersOf(w)) })
		if i >= 0 {
			trace, fails, err = l.analyse(ctx, l.witnesses[i])
			continue
		}
		var word []int32
		if l.tooStrong >= mostTooStrong {
			word, err = l.oracle.refusedBy(ctx, l.assumption)
		}
		if word == nil {
			l.round(l.assumption.States(), "conjecture for %s: safe, and left to the later components", l.name)
			break
		}
		l.round(l.assumption.States(), "conjecture for %s: stronger than it need be", l.name)
		err = l.table.Refine(ctx, word)
	}
	return trace, fails, err
}

// analyse learns from a witness that the assumption refuses, unless that is a counterexample.
func (l *level) analyse(ctx context.Context, witness []string) (trace []string, fails bool, err error) {
	report := func(format string, args ...any) {
		if l.table != nil {
			l.round(l.assumption.States(), "conjecture for %s: "+format, append([]any{l.name}, args...)...)
		}
	}
	word := l.oracle.lettersOf(witness)
	if verdict, err := l.oracle.Member(ctx, word); err != nil {
		return nil, false, err
	} else if verdict == lstar.In {
		l.tooStrong++
		report("too strong")
		return nil, false, l.table.Refine(ctx, word)
	}
	if l.table != nil {
		l.stored = l.table.Stored()
	}
	own, fails, err := l.failOn(ctx, l.shared, witness, l.graphs...)
	if err != nil {
		return nil, false, err
	} else if fails {
		report("broken, and so is its property")
		return setOf(l.shared).interleave(witness, own), true, nil
	}
	alphabet := l.oracle.graph.Alphabet()
	if own, _, err = l.failOn(ctx, alphabet, witness, l.graphs...); err != nil {
		return nil, false, err
	}
	l.needed.widen(alphabet, l.shared, own, witness)
	known := setOf(alphabet)
	added := slices.DeleteFunc(l.needed.project(l.shared), func(label string) bool { return known[label] })
	report("its alphabet needs %s", strings.Join(added, ", "))
	return nil, false, l.resume(ctx)
}

// chainProof returns the premises of some levels, of which the last assumes nothing.
func chainProof(levels []level) *Node {
	var below []*Node
	for i := len(levels) - 1; i > 0; i-- {
		n := levels[i].goal.premise(levels[i].own, below...).setGuarantee(levels[i-1].assumption)
		n.Table, below = levels[i-1].table.Stored(), []*Node{n}
	}
	return levels[0].goal.premise(levels[0].own, below...)
}
