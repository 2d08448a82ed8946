package svl

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

func (e evaluation) assign(s *statement) error {
	name := filepath.Base(s.file)
	v, err := s.subject.evaluate(e)
	if err == nil {
		v, err = e.generate(v, name)
	}
	if err != nil {
		return err
	}
	written := v
	if v.cut != nil && s.alone != nil {
		if written, err = e.withoutCuts(s, v); err != nil {
			return err
		}
	}
	if written.cut != nil {
		e.violated(s, written.cut)
		return nil
	}
	if written != v {
		e.warn(s.place, "%s lacks the steps that its interface cuts, and only this script can tell whether an environment needs them", name)
	} else {
		// Under its own name, a trace says which file it is in.
		v = &value{model: v.graph.Model(name), labels: v.labels, graph: v.graph, masked: v.masked}
	}
	e.line.Counts = &report.Counts{States: written.graph.States(), Transitions: written.graph.Transitions()}
	e.warnOfLosses(s, written.graph)
	e.write(s, v, written.graph)
	return nil
}

// withoutCuts drops the fail transitions of the plain abstractions that have no environment.
func (e evaluation) withoutCuts(s *statement, v *value) (*value, error) {
	v = v.changed(v.labels, func(net *vm.Network) *vm.Network {
		net.Syncs = slices.DeleteFunc(slices.Clone(net.Vectors()), func(sync vm.Sync) bool {
			return sync.Fails != nil && slices.Contains(s.alone, sync.Fails.Place)
		})
		return net
	})
	if r, ok := s.subject.(*reduction); ok {
		return e.minimise(v, titleOf(r), compositional.Whole, r.by)
	}
	return e.generate(v, titleOf(s.subject))
}

func (e evaluation) warnOfLosses(s *statement, l *lts.LTS) {
	fails, ends := false, false
	for state := range int32(l.States()) {
		fails = fails || slices.ContainsFunc(l.Edges(state), func(e lts.Edge) bool { return e.To == lts.Error })
		ends = ends || l.Rests(state) && len(l.Edges(state)) == 0
	}
	if fails {
		e.warn(s.place, "the model can fail; such steps lead to an error state, and deadlock of shows the way there")
	}
	if ends && strings.EqualFold(filepath.Ext(s.file), ".aut") {
		e.warn(s.place, "an .aut file cannot say that a state is a proper end, so outside this script that reads as a deadlock; FSP can")
	}
}

func (e evaluation) write(s *statement, v *value, l *lts.LTS) {
	e.files[s] = &file{value: v}
	e.line.File = s.file
	e.host.Write(s.file, l)
}

func (e evaluation) violated(s *statement, v *vm.Violation) {
	e.found(s, report.NewViolation(v))
	if v.Kind != compositional.Cut {
		e.diagnose(s, v.Labels(), v.Loop)
	}
}

func (e evaluation) found(s *statement, v report.Violation) {
	v.Place = cmp.Or(v.Place, s.place)
	e.line.Verdict, e.line.Reason = report.Violated, v.Message
	e.report.Violations = append(e.report.Violations, v)
}

// diagnose writes a counterexample as a graph, if the statement has a file. The last loop steps
// form a cycle.
func (e evaluation) diagnose(s *statement, path []string, loop int) {
	if s.file == "" {
		return
	}
	labels := slices.Compact(slices.Sorted(slices.Values(path)))
	labels = slices.DeleteFunc(labels, func(label string) bool { return label == vm.Tau })
	b := lts.NewBuilder(labels)
	for i, label := range path {
		edge := lts.Edge{Label: lts.Tau, To: int32(i + 1)}
		if at, visible := slices.BinarySearch(labels, label); visible {
			edge.Label = int32(at)
		}
		if i == len(path)-1 {
			edge.To -= int32(loop)
		}
		b.Add(edge)
	}
	if loop == 0 {
		b.Add()
	}
	l := b.LTS()
	e.write(s, valueOf(filepath.Base(s.file), l), l)
}

func (e evaluation) compare(s *statement) error {
	sides := []behaviour{s.subject, s.other}
	values := make([]*value, len(sides))
	for i, side := range sides {
		var err error
		if values[i], err = side.evaluate(e); err != nil {
			return err
		}
	}
	harmonise(values)
	for i, side := range sides {
		var err error
		if values[i], err = e.generate(values[i], titleOf(side)); err != nil {
			return err
		}
		e.built(values[i].graph.States())
		if values[i].cut != nil {
			e.violated(s, values[i].cut)
			return nil
		}
	}
	test := lts.Includes
	switch s.relation {
	case "==":
		test = lts.Compare
	case ">=":
		slices.Reverse(values)
	}
	d, err := test(e.ctx, values[0].graph, values[1].graph, s.by, e.host.Search.MaxStates)
	if d == nil || err != nil {
		return err
	}
	d.First = d.First != (s.relation == ">=")
	e.found(s, report.NewDifference(d))
	if d.Formula == "" {
		e.diagnose(s, d.Trace, 0)
	} else if s.file != "" {
		e.warn(s.place, "%s is not written, since the difference is a formula and no path", filepath.Base(s.file))
	}
	return nil
}

// search looks for a deadlock or a livelock. Any other violation counts too, since it ends paths.
func (e evaluation) search(s *statement) error {
	subject, strategy, err := e.unminimised(s.subject)
	if err != nil {
		return err
	}
	e.exact = true
	v, err := subject.evaluate(e)
	if err != nil {
		return err
	}
	p := e.problem(v, strategy)
	p.Search.Deadlock = s.task == findDeadlock
	f, err := safety(e, p)
	if err == nil && f.Violation == nil && s.task == findLivelock {
		e.built(f.Largest.States)
		f, err = compositional.Livelock(e.ctx, p)
	}
	if err != nil {
		return err
	}
	if r := coarseIn(s.subject); r != nil {
		e.line.Note = fmt.Sprintf("the %s at %s does not keep deadlock and livelock, so the answer is about what it was applied to", r.title, r.place)
	}
	e.built(f.Largest.States)
	if strategy == compositional.Whole { // the others end with a graph in which all is hidden
		e.line.Counts = &report.Counts{States: f.Result.States, Transitions: f.Result.Transitions}
	}
	if f.Violation != nil {
		e.violated(s, f.Violation)
	} else if v.masked && s.task == findDeadlock {
		return vm.Limit("a graph was made of a system with events that only a property has, and those can mask a deadlock; ask about the system itself")
	}
	return nil
}

// unminimised returns what lies under the outer minimisations of a behaviour, and the strategy that
// they ask for. A check of that has the answer that divbranching would give, and a trace of the
// models themselves. An assigned file is replaced by its expression only if its graph may have
// lost a deadlock or a livelock.
func (e evaluation) unminimised(b behaviour) (behaviour, compositional.Strategy, error) {
	for strategy := compositional.Whole; ; {
		switch outer := b.(type) {
		case *generation:
			b = outer.body
		case *reduction:
			b = outer.body
			if outer.strategy != compositional.Whole {
				strategy = outer.strategy
			}
		case *operand:
			made := e.files[outer.stored]
			if outer.stored != nil && made == nil {
				return nil, "", outer.unmade()
			}
			if made == nil || outer.stored.coarse == nil && !made.value.masked {
				return b, strategy, nil
			}
			b = outer.stored.subject
		default:
			return b, strategy, nil
		}
	}
}

// safety checks a problem. With no compositional strategy it searches on the fly, and so can stop
// at the first violation.
func safety(e evaluation, p compositional.Problem) (*compositional.Finding, error) {
	if p.Strategy != compositional.Whole {
		return compositional.Safety(e.ctx, p)
	}
	result, err := vm.Search(e.ctx, p.Model, p.Search)
	if err != nil {
		return nil, err
	}
	size := compositional.Size{States: result.States, Transitions: result.Transitions}
	f := &compositional.Finding{Result: size, Largest: size}
	if len(result.Violations) > 0 {
		f.Violation = result.Violations[0]
	} else if result.Incomplete != "" {
		return nil, vm.Limit(result.Incomplete)
	}
	return f, nil
}
