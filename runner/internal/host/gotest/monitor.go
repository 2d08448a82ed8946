package gotest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
	"github.com/proviso-go/proviso/runner/internal/host/text"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A monitor feeds the events that tests emit to the safety listeners. Its state is a number
// for the states of them all, which means the same in every process.
type monitor struct {
	properties []*property

	mu      sync.Mutex
	states  [][]int
	numbers map[string]int
	emitted map[string]bool
}

// A property is the automaton of one safety listener.
type property struct {
	path      string
	automaton *lts.LTS // deterministic, so that the listener has the same states
	listener  vm.Monitor
	labels    map[string]int32 // by dotted name
	heard     map[string]bool
}

func newMonitor(cfg *config.Config) (*monitor, error) {
	m := &monitor{numbers: map[string]int{}, emitted: map[string]bool{}}
	for _, key := range config.Numbered(cfg, config.Property) {
		p := &property{path: cfg.Path(key), labels: map[string]int32{}, heard: map[string]bool{}}
		source, err := text.ReadFile(p.path)
		if err != nil {
			return nil, cfg.Errorf(key, "%w", err)
		}
		automaton, err := fsp.ParseAutomaton(p.path, source)
		if err != nil {
			return nil, err
		}
		p.automaton, _ = lts.Determinise(context.Background(), automaton, 0) // only a context or a limit makes it fail
		p.listener = listeners.Require(p.path, p.automaton).(vm.Monitor)
		for i, label := range p.automaton.Alphabet() {
			p.labels[fsp.Dotted(label)] = int32(i)
		}
		m.properties = append(m.properties, p)
	}
	if m.properties == nil && cfg.Asks(config.Listener) {
		return nil, cfg.Errorf(config.Listener, "the safety listener needs safetyListener1.property")
	}
	m.number(make([]int, len(m.properties)))
	return m, nil
}

func (m *monitor) number(states []int) int {
	key := fmt.Sprint(states)
	if _, ok := m.numbers[key]; !ok {
		m.numbers[key] = len(m.states)
		m.states = append(m.states, states)
	}
	return m.numbers[key]
}

func (m *monitor) answer(q protocol.Question) protocol.Answer {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.emitted[q.Event] = true
	states := slices.Clone(m.states[q.State])
	for i, p := range m.properties {
		label, ok := p.label(states[i], q.Event)
		if !ok {
			continue
		}
		p.heard[label] = true
		var err error
		states[i], err = p.listener.Advance(states[i], label)
		if v := (*vm.Violation)(nil); errors.As(err, &v) {
			return protocol.Answer{State: q.State, Violation: v.Message}
		}
	}
	return protocol.Answer{State: m.number(states)}
}

// label returns what an event is to the property, by the rule of [fsp.Match]: put(1) is put.1,
// or else put, in a state that has no edge for put.1.
func (p *property) label(state int, event string) (label string, ok bool) {
	own, hasOwn := p.labels[fsp.Dotted(event)]
	bare, hasBare := p.labels[vm.EventOf(event)]
	isOwn := func(e lts.Edge) bool { return e.Label == own }
	switch {
	case hasOwn && (!hasBare || slices.ContainsFunc(p.automaton.Edges(int32(state)), isOwn)):
		return p.automaton.Alphabet()[own], true
	case hasBare:
		return p.automaton.Alphabet()[bare], true
	}
	return "", false
}

// review warns of the events that no test has emitted. If a property has heard none at all, it
// returns the reason why the tests prove nothing about that.
func (m *monitor) review(warn func(format string, args ...any)) (reason string) {
	emitted := slices.Sorted(maps.Keys(m.emitted))
	for _, p := range m.properties {
		var missing []string
		for _, label := range p.automaton.Alphabet() {
			if !p.heard[label] {
				missing = append(missing, label)
			}
		}
		switch {
		case len(p.heard) == 0 && emitted == nil:
			reason = "no test calls provisotest.Emit, so " + p.path + " was not checked"
		case len(p.heard) == 0:
			reason = fmt.Sprintf("no test emits an event of %s, so it was not checked; they emit %s", p.path, report.Abridge(emitted, job.MostNamed))
		case missing != nil:
			unknown := slices.DeleteFunc(slices.Clone(emitted), func(event string) bool { return p.heard[event] })
			warn("no test has emitted %s, of %s%s", report.Abridge(missing, job.MostNamed), p.path, suggest.Hint(missing[0], unknown))
		}
	}
	return reason
}
