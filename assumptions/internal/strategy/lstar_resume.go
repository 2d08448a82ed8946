package strategy

import (
	"maps"
	"slices"

	"github.com/proviso-go/proviso/assumptions/proof"
)

// A tableSource returns the tables of an earlier proof that were learned for what these components
// assume. Learning then goes on from them.
type tableSource func(components []string) []*proof.Table

func (p *Prover) useTables(source tableSource) { p.tables.Store(&source) }

// ForgetTables makes learning start from scratch again, after a [Prover.Repair].
func (p *Prover) ForgetTables() { p.tables.Store(nil) }

// resumeOrder is [Goal.ordered], but among equally good components it takes one whose
// stored table fits. A change must not turn the order round, for then no table would.
func (p *Prover) resumeOrder(g Goal) []proof.Component {
	source := p.tables.Load()
	if source == nil {
		return g.ordered()
	}
	level, tables := g, map[*member][]*proof.Table{}
	return g.orderedBy(func(alphabet labelSet, next []candidate) *member {
		fits := func(c candidate) bool {
			if c.growth > next[0].growth {
				return false
			}
			if _, asked := tables[c.member]; !asked {
				tables[c.member] = (*source)(level.premise([]proof.Component{c.Component}).Components)
			}
			foreign := func(label string) bool { return !alphabet[label] && !slices.Contains(c.Graph.Alphabet(), label) }
			return slices.ContainsFunc(tables[c.member], func(t *proof.Table) bool { return !slices.ContainsFunc(t.Alphabet, foreign) })
		}
		chosen := next[max(0, slices.IndexFunc(next, fits))].member
		if level.Property.Name != "" { // only the first level has it
			level = Goal{}
			clear(tables)
		}
		return chosen
	})
}

// loadTable takes the table of an earlier proof whose alphabet best fits the interface.
func (l *level) loadTable() {
	source := l.tables.Load()
	if source == nil {
		return
	}
	shared := setOf(l.shared)
	fit := func(t *proof.Table) int { return 2*len(shared.project(t.Alphabet)) - len(t.Alphabet) }
	for _, t := range (*source)(l.goal.premise(l.own).Components) {
		if l.stored == nil || fit(t) > fit(l.stored) {
			l.stored = t
		}
	}
	if l.stored != nil {
		maps.Copy(l.needed, setOf(l.stored.Alphabet))
	}
}
