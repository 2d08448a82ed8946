package simulate_test

import (
	"maps"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/job/jobtest"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/simulate"
)

var files = jobtest.Files{
	"m.lts":       "P = (a -> (b -> P | c -> ERROR)).",
	"mended.lts":  "P = (a -> (b -> P | c -> P)).",
	"without.lts": "P = (a -> b -> P) + {c}.",
}

func TestSimulate(t *testing.T) {
	jobtest.Check(t, simulate.Verb, files, nil, []jobtest.Case{
		{Settings: "target=m.lts:P sc.events=a,b", Want: `holds: {"event":"b"`},
		{Settings: "target=m.lts:P sc.events=b", Want: `holds: "idle":true`},
		{Settings: "target=m.lts:P sc.events=a,b,a,c", Want: `violated: "trace":["a","b","a","c"]`},
		{Settings: "target=mended.lts:P sc.seed=1 sc.max_steps=7", Want: "holds: the path was ended after 7 steps"},
		{Settings: "target=m.lts:P sc.events=x", Want: "error: sc.events"},
		{Settings: "target=m.lts:P search.progress=true", Want: "error: does not apply to simulate"},
	})
}

func TestReplay(t *testing.T) {
	found := jobtest.Run(t, simulate.Verb, files, nil, "target=m.lts:P sc.events=a,c trace.outputFile=t")
	saved := jobtest.Files{"t": found.Files[jobtest.Path(t, "t")]}
	maps.Copy(saved, files)
	jobtest.Check(t, simulate.Replay, saved, nil, []jobtest.Case{
		{Settings: "target=m.lts:P trace.file=t", Want: `violated: "trace":["a","c"]`},
		{Settings: "target=mended.lts:P trace.file=t", Want: "incomplete: it no longer ends in property"},
		{Settings: "target=without.lts:P trace.file=t", Want: "incomplete: parts from the trace"},
		{Settings: "target=m.lts:P", Want: "error: there is no trace to replay"},
	})
}

func TestTraceOperand(t *testing.T) {
	for operand, isTrace := range map[string]bool{"a.trace": true, "saved": true, "m:Model": false, ".": false, "m.lts": false, "m.go": false} {
		if _, key := simulate.TraceOperand([]string{operand}); (key != nil) != isTrace {
			t.Errorf("%s sets the key %v", operand, key)
		}
	}
}
