package learn_test

import (
	"errors"
	"maps"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/job/jobtest"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/learn"
)

var files = jobtest.Files{
	"m.lts":   "LOCK = (take -> HELD | give -> ERROR), HELD = (give -> LOCK | take -> ERROR).\nDOOMED = (slip -> ERROR | ok -> DOOMED).",
	"log.lts": "LOG = (open -> OPEN | write -> ERROR), OPEN = (write -> OPEN | close -> flush -> LOG).\nassert SAVED = [](write -> <>flush)",
	"t.tck":   timed("2"), "early.tck": timed("0"),
}

// timed has a process that sends after so long, and one that fails if that is before time 1.
func timed(delay string) string {
	return `system:s
event:e
clock:1:x
clock:1:y
process:M
location:M:wait{initial:}
location:M:done{}
edge:M:wait:done:e{provided:x>=` + delay + `}
process:E
location:E:ready{initial:}
location:E:fine{}
location:E:hit{labels:bad}
edge:E:ready:fine:e{provided:y>=1}
edge:E:ready:hit:e{provided:y<1}
sync:M@e:E@e
`
}

type lock struct{ held bool }

func (l *lock) Take() error {
	if l.held {
		return errors.New("held")
	}
	l.held = true
	return nil
}

func (l *lock) Give() { l.held = false }

func TestLearn(t *testing.T) {
	funcs := map[string]any{"New": func() *lock { return &lock{} }}
	jobtest.Check(t, learn.Verb, files, funcs, []jobtest.Case{
		{Settings: "target=m.lts:LOCK", Want: `holds: "assumption":{"states":2`},
		{Settings: "target=m.lts:LOCK assumption.method=direct", Want: `holds: "transitions":4,"assumption":{"states":2`},
		{Settings: "target=m.lts:LOCK search.deadlock=true", Want: "holds: deadlock is not checked"},
		{Settings: "target=m.lts:LOCK search.max_states=1", Want: "incomplete: the limit of 1 state"},
		{Settings: "target=m.lts:DOOMED assumption.alphabet=ok", Want: "violated: no environment can make the model safe"},
		{Settings: "target=m.lts:LOCK sc.events=take", Want: "error: does not apply to learn"},
		{Settings: "target=.:New object.walks=5", Want: `holds: "assumption":{"states":2`},
		{Settings: "target=.:New object.walks=5", Want: "holds: tested, not proved"},
		{Settings: "target=.:New sc.never=x", Want: "error: does not apply to learning a real object"},
		{Settings: "target=t.tck labels=bad", Want: "error: set assumption.component to one of M, E"},
		{Settings: "target=early.tck labels=bad assumption.component=M", Want: `violated: "property":"violated"`},
	})
}

func TestLiveness(t *testing.T) {
	const log = "target=log.lts:LOG assumption.alphabet=open,write,close "
	jobtest.Check(t, learn.Verb, files, map[string]any{"New": func() *lock { return &lock{} }}, []jobtest.Case{
		{Settings: log + "ltl=SAVED", Want: `holds: "text":"each write is eventually followed by close"`},
		{Settings: log + "ltl=[](close-><>flush)", Want: `holds: "rules":[]`},
		{Settings: log + "ltl=[]!flush", Want: "incomplete: no liveness rules were found"},
		{Settings: log, Want: "holds: without the formula SAVED"},
		{Settings: log + "fair.weak=flush", Want: "error: does not apply"},
		{Settings: "target=.:New ltl=<>Take", Want: "error: does not apply to learning a real object"},
		{Settings: "target=t.tck labels=bad assumption.component=M ltl=<>e", Want: "error: does not apply"},
	})
}

func TestRevalidate(t *testing.T) {
	learned := jobtest.Run(t, learn.Verb, files, nil, "target=t.tck labels=bad assumption.component=M assumption.outputFile=a.tck")
	changed := jobtest.Files{"a.tck": learned.Files[jobtest.Path(t, "a.tck")], "late.tck": timed("3")}
	maps.Copy(changed, files)
	jobtest.Check(t, learn.Revalidate, changed, nil, []jobtest.Case{
		{Settings: "target=late.tck assumption.file=a.tck", Want: "holds: the assumption covers all that M can do"},
		{Settings: "target=early.tck assumption.file=a.tck", Want: "incomplete: not known to cover the change"},
		{Settings: "target=late.tck", Want: "error: name it in assumption.file"},
		{Settings: "target=m.lts:LOCK", Want: "error: for a model with clocks"},
	})
}
