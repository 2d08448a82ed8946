package strategy

import (
	"math/rand/v2"
	"testing"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/lstar"
	"github.com/proviso-go/proviso/assumptions/internal/subcheck"
	"github.com/proviso-go/proviso/vm/lts"
)

func TestAnOracleTeachesTheWeakestAssumption(t *testing.T) {
	t.Parallel()
	ctx, p, compared, refusals := t.Context(), &Prover{}, 0, 0
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for seed := range seeds(1500) {
		g := randomComponent(rand.New(rand.NewPCG(seed, 7)), "", 4, 4).Graph
		o, err := p.oracleFor(ctx, setOf(g.Alphabet()), g)
		must(err)
		table, err := lstar.Resume(ctx, o.graph.Alphabet(), o, nil)
		must(err)
		if table == nil {
			continue
		}
		var got *lts.LTS
		for {
			got, err = o.safeConjecture(ctx, table, "test")
			must(err)
			word, err := o.refusedBy(ctx, got)
			must(err)
			if word == nil {
				break
			}
			refusals++
			must(table.Refine(ctx, word))
		}
		if len(o.sets) > o.graph.States() { // it has given up
			continue
		}
		failures, err := p.abstract(ctx, subcheck.Failures, setOf(g.Alphabet()), g)
		must(err)
		if word, differ, err := lts.Distinguish(ctx, got, automata.Assumption(failures), 0); differ || err != nil {
			t.Fatalf("seed %d: they differ on %q, %v", seed, word, err)
		}
		compared++
	}
	if compared < int(seeds(500)) || refusals < int(seeds(100)) {
		t.Errorf("only %d assumptions were compared, after %d refusals", compared, refusals)
	}
}
