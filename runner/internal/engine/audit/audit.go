// Package audit checks, while a model runs, what the search relies on: that a step is a
// function of its own chart's data, and changes nothing else. It reports a mistake, which is
// an error, if a step changes memory that is not in its Data, uses another chart's data, or
// consults the world outside, say by time.Now. If a step runs unaudited code, whose effects
// it cannot see, the verdict is incomplete: see [WhyIncomplete].
//
// Package instrument finds the candidates in the source, and puts a call of this package, a
// probe, at each. The probes decide by real addresses. A process with probes serves one job.
package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
)

// Version counts the changes to the probes and to [Plan].
const Version = 6

var (
	plan Plan

	// building is held while an instance is built. It guards entered.
	building sync.Mutex
	entered  []string // the functions of the plan that this build has called

	// failure is the first mistake found. Every audited step returns it from then on,
	// as one that runs in parallel may trip over its effects and take the blame.
	failure atomic.Pointer[error]
)

func fail(err error) { failure.CompareAndSwap(nil, &err) }

// Install ends package initialisation, and adopts the plan, which is JSON. It
// returns the functions, changed to say which of them builds the model.
func Install(planText string, funcs map[string]any) map[string]any {
	if err := json.Unmarshal([]byte(planText), &plan); err != nil {
		panic(fmt.Sprintf("the plan of the audit is damaged: %v", err))
	}
	heap.SetNamings(plan.Namings)
	Building.Store(false)
	setOrders(nil)
	initial = takeKept()
	for name, f := range funcs {
		funcs[name] = intercept(f, func([]reflect.Value) {
			if Building.Load() {
				entered = append(entered, name)
				scopes.Store(name, nil)
			}
		})
	}
	return funcs
}

// intercept returns a function like f that calls before first.
func intercept(f any, before func(args []reflect.Value)) any {
	v := reflect.ValueOf(f)
	return reflect.MakeFunc(v.Type(), func(args []reflect.Value) []reflect.Value {
		before(args)
		if v.Type().IsVariadic() {
			return v.CallSlice(args)
		}
		return v.Call(args)
	}).Interface()
}

// Model returns a model that compiles what build returns. If the source has
// probes, its components return an error from the first call that makes a mistake.
//
// No step of any instance may run while another is built.
func Model(build func() (statechart.Model, error), opts statechart.Options) vm.Model {
	opts.Replays = &statechart.Replays{}
	m := &model{build: build, opts: opts}
	return func() (*vm.Network, error) {
		building.Lock()
		defer building.Unlock()
		defer rewatch()
		return m.instantiate()
	}
}

type model struct {
	build func() (statechart.Model, error)
	opts  statechart.Options

	// aliases holds the variables that steps only read, but that reach the data.
	// They are given to the heap as constants, or restoring a slice might move what they see.
	// Other such variables are left out, which saves watching them.
	aliases map[int]bool
	// first holds the data of the first instance, until a second is compared with it.
	first  []*heap.Data
	trial  *trial
	common commonVariables // set by the first instance
}

func (m *model) instantiate() (*vm.Network, error) {
	m.common.mark()
	var loops orders
	built, kept, err := record(m.build, &loops)
	if err != nil {
		return nil, err
	}
	scope, err := enteredScope()
	if err != nil {
		return nil, err
	}
	roots := newRoots(scope, kept, m.aliases)
	opts := m.opts
	opts.Constants = slices.Concat(opts.Constants, roots.constants)
	opts.Slices = max(opts.Slices, scope.Slices)
	opts.Replays.Around = roots.untouchedBy
	net, err := statechart.Compile(built, opts)
	if err != nil {
		return nil, err
	}
	var data []*heap.Data
	for _, c := range slices.Concat(net.Components, net.Properties) {
		data = append(data, c.Data())
	}

	if m.trial == nil {
		m.trial = newTrial(scope, data, kept, roots.params)
		m.aliases = roots.aliases(data)
		if len(scope.Reads)+len(scope.Remembers)+len(m.aliases)+len(roots.params) > 0 || loops.open() {
			if err := m.trial.reorder(m.build, &loops); err != nil {
				return nil, err
			}
			return m.instantiate()
		}
	}
	fresh := m.trial.fresh(roots.params)
	roots.sharesParam = len(fresh) < len(roots.params)
	if m.first == nil {
		if err := m.trial.check(scope, data, kept, roots.params); err != nil {
			return nil, err
		}
		roots.checkSinks(data)
		m.first = data
		m.common = watchCommon(scope, kept, data)
	} else if len(m.first) > 0 {
		if err := roots.checkFresh(m.first, data, fresh); err != nil {
			return nil, err
		}
		m.first = []*heap.Data{}
	}
	if err := m.common.check(data); err != nil {
		return nil, err
	}
	checkRepeatable(scope)
	supervise(net, data, scope, roots)
	if strict.Load() {
		return net, firstMistake(nil)
	}
	return net, nil
}

// record calls build with its loops over maps in the current order of o, and returns the variables that its closures captured.
func record(build func() (statechart.Model, error), o *orders) (m statechart.Model, kept []capture, err error) {
	entered = nil
	Building.Store(true)
	setOrders(o)
	defer func() {
		setOrders(nil)
		Building.Store(false)
		kept = takeKept()
	}()
	m, err = build()
	return m, nil, err
}

// enteredScope merges the scopes of the functions that the last build has called.
func enteredScope() (Scope, error) {
	var all Scope
	for _, name := range entered {
		s, ok := plan.Models[name]
		if !ok {
			return all, errors.New(name + " cannot be a model: it must return a *statechart.Chart or a *statechart.System")
		}
		all.Mentions = append(all.Mentions, s.Mentions...)
		all.Reads = append(all.Reads, s.Reads...)
		all.Exposes = append(all.Exposes, s.Exposes...)
		all.Remembers = append(all.Remembers, s.Remembers...)
		all.Unrepeatable = append(all.Unrepeatable, s.Unrepeatable...)
		all.Loops = append(all.Loops, s.Loops...)
		all.Slices = max(all.Slices, s.Slices)
		all.Ranges = all.Ranges || s.Ranges
		all.Foreign = all.Foreign || s.Foreign
		all.Shares = all.Shares || s.Shares
		all.Outside = all.Outside || s.Outside
		all.WritesMaps = all.WritesMaps || s.WritesMaps
	}
	return all, nil
}
