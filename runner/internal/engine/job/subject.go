package job

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/listeners/script"
	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/engine/label"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
	"github.com/proviso-go/proviso/vm/timed"
)

// A subject is a model made ready for a job: compiled as the keys ask, with its
// listeners.
type subject struct {
	outline
	model   vm.Model
	options vm.Options

	target  *fileModel // nil for charts
	parts   []vm.Model
	timed   bool
	network *timed.Network // of a .tck file, which has no model
	goals   []compositional.Goal

	declaring []*fileModel  // those whose files declare formulas
	formulas  []fsp.Formula // those that concern the model
	foreign   []fsp.Formula // those that are for other processes

	progressChecked bool

	specs    map[string]*fsp.Spec // by path
	included []fsp.File

	automata    []automaton
	restraints  []string // what may hold steps back, as messages name it
	script      *script.Script
	constraints *script.Constraints
	tracker     *listeners.ChoiceTracker
	monitors    []userMonitor
	required    []string
}

// An outline is what a model is made of.
type outline struct {
	labels     []string // of the whole network
	own        []string // those that some chart takes part in
	unoffered  []string // those that are named and cannot happen, with their places
	states     []string
	charts     []string
	properties []property
}

// A property is a chart or an automaton that reports violations.
type property struct {
	name   string
	labels []string
}

func (j *job) prepare(ctx context.Context) error {
	// A large trace is parsed now, while the command can still give up for lack of memory.
	if _, err := j.savedTrace(); err != nil {
		return err
	}
	j.options = vm.Options{
		DepthFirst:  j.cfg.Get("search.class") == "dfs",
		Workers:     j.cfg.Int("search.workers"),
		AllErrors:   j.cfg.Bool("search.multiple_errors"),
		MaxStates:   j.cfg.Int("search.max_states"),
		MaxDepth:    j.cfg.Int("search.depth_limit"),
		MaxMemory:   j.cfg.Bytes("search.max_memory"),
		StepTimeout: j.cfg.Duration("vm.step_timeout"),
		Progress:    j.searchProgress,
	}
	if j.cfg.Get("shell") == "svl" { // a script has models of its own
		return nil
	}
	if path, _ := j.cfg.Target(); IsTCK(path) {
		return j.loadTCK()
	}
	if err := j.loadFiles(ctx); err != nil {
		return err
	}
	if err := j.compile(ctx, statechart.Options{}, nil); err != nil {
		return err
	}
	j.selectFormulas()
	if err := j.readAutomata(); err != nil {
		return err
	}
	opts, err := j.compileOptions()
	if err != nil {
		return err
	}
	hidden, err := j.resolve("target.hide")
	if err != nil {
		return err
	}
	if j.target == nil && !reflect.ValueOf(opts).IsZero() || hidden != nil {
		if err := j.compile(ctx, opts, hidden); err != nil {
			return err
		}
	}
	return j.addListeners()
}

// compile sets the model, and builds it once to see what it is made of.
func (j *job) compile(ctx context.Context, opts statechart.Options, hidden []string) error {
	if j.target != nil {
		j.model = j.assemble(j.target.model, hidden)
	} else {
		j.model = j.assemble(audit.Model(j.source.Build, opts), hidden)
	}
	ctx, stop := vm.WithMemoryBudget(ctx, j.cfg.Bytes("search.max_memory"))
	defer stop()
	var net *vm.Network
	run, err := vm.NewRun(ctx, func() (_ *vm.Network, err error) {
		net, err = j.model()
		return net, err
	}, vm.Options{StepTimeout: j.options.StepTimeout})
	if err == nil {
		j.outline = outlineOf(net, run.Alphabet())
	} else if err = j.heedClocks(err); err == nil {
		j.outline = outlineOf(net, compose.Alphabet(net))
	}
	return err
}

func outlineOf(net *vm.Network, labels []string) outline {
	o := outline{labels: labels}
	for _, c := range net.Components {
		o.charts = append(o.charts, c.Name())
	}
	for _, c := range net.Properties {
		o.properties = append(o.properties, property{name: c.Name()})
	}
	for _, s := range net.Vectors() {
		if len(s.Parties) == 0 || s.Parties[0].Part < len(net.Components) {
			o.own = append(o.own, s.Label)
		}
		for _, p := range s.Parties {
			if i := p.Part - len(net.Components); i >= 0 {
				o.properties[i].labels = append(o.properties[i].labels, s.Label)
			}
		}
	}
	slices.Sort(o.own)
	o.own = slices.Compact(o.own)
	// What a property hears of hidden steps cannot be told from the labels.
	o.properties = slices.DeleteFunc(o.properties, func(p property) bool { return slices.Contains(p.labels, vm.Tau) })
	if net.Coverage == nil {
		return o
	}
	for _, item := range net.Coverage() {
		if item.Kind == vm.StateItem && slices.Contains(o.charts, item.Component) {
			o.states = append(o.states, o.nameOf(item))
		}
		if item.Kind == vm.UnofferedItem {
			o.unoffered = append(o.unoffered, fmt.Sprintf("%s (%s)", item.Name, item.Place))
		}
	}
	return o
}

// nameOf returns the name by which keys and reports call a state or transition.
func (o *outline) nameOf(item vm.Item) string {
	if len(o.charts) == 1 && o.charts[0] == item.Component {
		return item.Name
	}
	return item.Component + "." + item.Name
}

func (j *job) compileOptions() (opts statechart.Options, err error) {
	opts.ListAssertions = j.cfg.Bool("assumption.perAssertion")
	if opts.MustFinish = j.cfg.Bool("sc.no_active"); opts.MustFinish && j.target != nil {
		return opts, j.keyError("sc.no_active", errors.New("this key is for charts; in FSP, a path that ends short of END is a deadlock"))
	}
	for _, a := range j.automata {
		opts.Labels = append(opts.Labels, a.Alphabet()...)
	}
	if j.source.AnyEvent {
		opts.Labels = append(opts.Labels, j.cfg.List("sc.events")...)
		if path, text, ok := j.input("sc.script"); ok {
			s, err := script.Parse(path, text, script.Model{Labels: j.labels, States: j.states})
			if err != nil {
				return opts, err
			}
			opts.Labels = append(opts.Labels, s.Events()...)
		}
		if saved, err := j.savedTrace(); err != nil {
			return opts, err
		} else if saved != nil {
			opts.Labels = append(opts.Labels, saved.Events()...)
		}
	}
	var forbidden []string
	for _, s := range []struct {
		key    string
		prefix bool
		to     *[]string
	}{{"sc.never", false, &opts.Never}, {"sc.always", false, &opts.Always}, {"sc.forbidden", true, &forbidden}, {"sc.required", true, &j.required}} {
		if *s.to, err = j.findStates(j.cfg.List(s.key), s.prefix); err != nil {
			return opts, j.keyError(s.key, err)
		}
	}
	opts.Never = append(opts.Never, forbidden...)
	return opts, nil
}

// findStates returns the states with these paths. As a prefix, a path also stands
// for the states inside it or, if it is no state's, for all that begin with it.
func (o *outline) findStates(paths []string, prefix bool) ([]string, error) {
	var found []string
	for _, path := range paths {
		before, start := len(found), path
		if slices.Contains(o.states, path) {
			start += "."
		}
		for _, state := range o.states {
			if state == path || prefix && strings.HasPrefix(state, start) {
				found = append(found, state)
			}
		}
		if len(found) == before {
			return nil, fmt.Errorf("the model has no state %s%s", path, o.stateHint(path))
		}
	}
	return found, nil
}

func (o *outline) stateHint(path string) string {
	for _, state := range o.states {
		if strings.HasSuffix(state, "."+path) {
			return fmt.Sprintf("; did you mean %q?", state)
		}
	}
	return suggest.Hint(path, o.states)
}

// resolve returns the labels that a key's list of events stands for.
func (j *job) resolve(key string) ([]string, error) {
	labels, err := j.lookUp(j.cfg.List(key)...)
	if err != nil {
		return nil, j.keyError(key, err)
	}
	return labels, nil
}

// lookUp returns the labels that names stand for.
func (j *job) lookUp(names ...string) ([]string, error) {
	if j.target != nil {
		names = expandPrefixes(names, j.labels)
	}
	return label.Resolve(names, j.labels)
}
