package check_test

import (
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/job/jobtest"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/check"
)

func TestCheck(t *testing.T) {
	files := jobtest.Files{
		"m.lts": `
			P = (a -> b -> P).
			DEAD = (a -> STOP).
			SPIN = (a -> LOOP), LOOP = (h -> LOOP).
			R = (a -> c -> R).
			||BOTH = (P || R).`,
		"ba.fsp":  "S0 = (b -> S1), S1 = (a -> S0).",
		"c.scxml": `<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0"><state id="s"><transition event="a" target="s"/></state><state id="lost"/></scxml>`,
		"t.tck":   "system:s\nevent:e\nclock:1:x\nprocess:P\nlocation:P:l{initial:}\nlocation:P:m{labels:late}\nedge:P:l:m:e{provided:x>2}\n",
	}
	jobtest.Check(t, check.Verb, files, nil, []jobtest.Case{
		{Settings: "target=m.lts:BOTH", Want: `holds: "states":4,"transitions":5`},
		{Settings: "target=m.lts:BOTH compose.strategy=leaf", Want: `holds: "peak_states"`},
		{Settings: "target=m.lts:BOTH compose.strategy=leaf sc.max_steps=3", Want: "error: does not apply to a job with compose.strategy"},
		{Settings: "target=m.lts:BOTH search.max_states=2", Want: "incomplete: the limit of 2 states"},
		{Settings: "target=m.lts:DEAD", Want: `violated: "kind":"deadlock"`},
		{Settings: "target=m.lts:DEAD search.deadlock=false", Want: "holds: deadlock is not checked"},
		{Settings: "target=m.lts:P safetyListener1.property=ba.fsp", Want: `violated: "trace":["a"]`},
		{Settings: "target=m.lts:SPIN target.hide=h", Want: "holds:"},
		{Settings: "target=m.lts:SPIN target.hide=h search.livelock=true", Want: `violated: "kind":"livelock"`},
		{Settings: "target=m.lts:SPIN progress.events=h", Want: "holds:"},
		{Settings: "target=m.lts:SPIN progress.events=a", Want: `violated: "kind":"progress"`},
		{Settings: "target=c.scxml", Want: "holds: 1 state never entered: lost"},
		{Settings: "target=c.scxml sc.required=lost", Want: `violated: "kind":"coverage"`},
		{Settings: "target=t.tck", Want: "holds: no labels are given"},
		{Settings: "target=t.tck labels=late", Want: `violated: "trace":["e"]`},
	})
}
