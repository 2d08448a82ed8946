package graphs_test

import (
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/job/jobtest"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/graphs"
)

var files = jobtest.Files{"m.lts": `
	ONE = (a -> ONE).
	TWO = (a -> a -> TWO).
	SLOW = (a -> h -> SLOW).
	MORE = (a -> MORE | b -> MORE).
	ENDS = (a -> END).`,
}

func TestExport(t *testing.T) {
	jobtest.Check(t, graphs.Export, files, nil, []jobtest.Case{
		{Settings: "target=m.lts:TWO output=o.aut", Want: `holds: "states":2,"transitions":2`},
		{Settings: "target=m.lts:ENDS output=o.aut", Want: "holds: an .aut file cannot say that a state is a proper end"},
		{Settings: "target=m.lts:ENDS output=o.lts", Want: `holds: "transitions":1}`},
		{Settings: "target=m.lts:TWO output=o.aut search.max_states=1", Want: "incomplete:"},
		{Settings: "target=m.lts:TWO output=o.tck", Want: "error: must end in .aut, .fsp or .lts"},
		{Settings: "target=m.lts:TWO", Want: "error: export needs a file"},
	})
}

func TestReduce(t *testing.T) {
	jobtest.Check(t, graphs.Reduce, files, nil, []jobtest.Case{
		{Settings: "target=m.lts:TWO", Want: `holds: "states":1,"transitions":1,"peak_states":2`},
		{Settings: "target=m.lts:SLOW target.hide=h", Want: `holds: "states":2`},
		{Settings: "target=m.lts:SLOW target.hide=h equivalence=branching", Want: `holds: "states":1`},
	})
}

func TestCompare(t *testing.T) {
	jobtest.Check(t, graphs.Compare, files, nil, []jobtest.Case{
		{Settings: "target=m.lts:ONE compare.target=m.lts:TWO", Want: "holds: equivalent under strong"},
		{Settings: "target=m.lts:ONE compare.target=m.lts:TWO compose.strategy=leaf", Want: "holds:"},
		{Settings: "target=m.lts:ONE compare.target=m.lts:MORE", Want: "violated: only the second model"},
		{Settings: "target=m.lts:ONE compare.target=m.lts:MORE compare.inclusion=true", Want: "holds: included under weaktrace"},
		{Settings: "target=m.lts:ONE compare.target=m.lts:SLOW compare.hide=h equivalence=weak", Want: "holds:"},
		// The first model's keys are not the second's.
		{Settings: "target=m.lts:SLOW target.hide=h compare.target=m.lts:SLOW equivalence=weak", Want: "violated:"},
		{Settings: "target=m.lts:ONE compare.target=m.lts:TWO search.max_states=1", Want: "incomplete: in the second model"},
		{Settings: "target=m.lts:ONE", Want: "error: compare needs two models"},
	})
}
