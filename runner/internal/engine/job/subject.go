package job

import (
	"context"
	"errors"
	"reflect"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/listeners/script"
	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/trace"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Subject is a job's model made ready: composed with the further parts, compiled as the keys
// ask, and with its listeners.
type Subject struct {
	*Job
	Outline
	// Target is the first model, as its format gave it.
	Target *model.Model
	// Model is nil if the target is a [model.Model.Timed].
	Model     vm.Model
	Options   vm.Options
	HasClocks bool
	Symmetric bool
	WholeOnly string // as [vm.Network.WholeOnly] has it

	Goals    []compositional.Goal // the progress properties
	Required []string             // the states that a search must enter
	Saved    *trace.Trace         // that is to be replayed, if any

	Script      *script.Script
	Constraints *script.Constraints

	loading         Loading
	parts           []vm.Model
	models          []*model.Model // the target, and the further parts
	target          vm.Model       // alone, as it was last compiled
	first           *vm.Network    // an instance of that, for its names
	hidden          []string       // by target.hide
	progressChecked bool

	gathered                     *temporal
	formulasTaken, omitsFormulas bool

	automata    []automaton
	restrictors []string // what may hold steps back, as messages name it
	tracker     *listeners.ChoiceTracker
	monitors    []userMonitor
}

// Loading is how a verb wants its subject.
type Loading struct {
	// Open says that the model's interface is sought. Events that only a property has are then its environment's.
	Open bool
	// ListAssertions is as in [statechart.Options].
	ListAssertions bool
	// Versioned keeps the name of the target's file out of its component's name. Proofs and
	// upgrades know a component by its name, and two versions are two files.
	Versioned bool
	// Former is as in [model.Ref].
	Former bool
}

// Load returns the job's subject. What the verb then reports is reviewed, as its [Claim] says.
func (j *Job) Load(ctx context.Context, how Loading) (*Subject, error) {
	if j.Host.Loading != nil {
		defer j.Host.Loading()()
	}
	s := &Subject{Job: j, Options: j.SearchOptions(), loading: how}
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	if err := s.refuseForClocks(); err != nil {
		return nil, err
	}
	j.subject = s
	return s, nil
}

func (s *Subject) load(ctx context.Context) (err error) {
	if s.verb.Uses(config.SavedTrace) {
		if path, text, ok := s.Input(config.SavedTrace); ok {
			if s.Saved, err = trace.Parse(path, text); err != nil {
				return err
			}
		}
	}
	if s.models, err = s.loadModels(ctx); err != nil {
		return err
	}
	if s.Target.Timed != nil {
		return s.allowClocks()
	}
	// The keys name events and states, so a first compilation has to find those.
	if err := s.compile(ctx, statechart.Options{}, nil); err != nil {
		return err
	}
	for _, m := range s.models {
		s.Goals = append(s.Goals, m.Goals...)
	}
	if err := s.readAutomata(); err != nil {
		return err
	}
	opts, err := s.compileOptions()
	if err != nil {
		return err
	}
	hidden, err := s.Resolve(config.Hide)
	if err != nil {
		return err
	}
	if s.Target.Charts != nil && !reflect.ValueOf(opts).IsZero() || hidden != nil {
		if err := s.compile(ctx, opts, hidden); err != nil {
			return err
		}
	}
	return s.addListeners()
}

// loadModels returns the target and the further parts.
func (s *Subject) loadModels(ctx context.Context) (models []*model.Model, err error) {
	ref := model.Ref{Former: s.loading.Former}
	if s.loading.Versioned {
		ref.Component = config.Target.Name
	}
	if s.Target, err = s.loadTarget(ctx, ref); err != nil {
		return nil, err
	}
	models = append(models, s.Target)
	for _, key := range config.Numbered(s.Config, config.Part) {
		part, err := s.loadKey(ctx, key, model.Ref{})
		if err != nil {
			return nil, err
		}
		models = append(models, part)
		s.parts = append(s.parts, part.Network)
	}
	return models, nil
}

// compile sets the model, and builds it once to see what it is made of.
func (s *Subject) compile(ctx context.Context, opts statechart.Options, hidden []string) error {
	s.target, s.hidden = Network(s.Target, opts), hidden
	s.Model = s.assemble(s.target, hidden)
	outlined := s.assemble(func() (_ *vm.Network, err error) {
		s.first, err = s.target()
		return s.first, err
	}, hidden)
	ctx, stop := vm.WithMemoryBudget(ctx, s.Options.MaxMemory)
	defer stop()
	var net *vm.Network
	run, err := vm.NewRun(ctx, func() (_ *vm.Network, err error) {
		net, err = outlined()
		return net, err
	}, vm.Options{StepTimeout: s.Options.StepTimeout})
	switch {
	case errors.Is(err, vm.ErrClocks):
		s.Outline = outlineOf(net, compose.Alphabet(net))
		return s.allowClocks()
	case err == nil:
		s.Outline = outlineOf(net, run.Alphabet())
		return s.allowProtocol(net)
	}
	return err
}

// Network returns what builds a model for the VM. Charts are compiled with the options, and audited.
func Network(m *model.Model, opts statechart.Options) vm.Model {
	if m.Charts == nil {
		return m.Network
	}
	return audit.Model(m.Charts, opts)
}

func (s *Subject) compileOptions() (opts statechart.Options, err error) {
	opts.ListAssertions = s.loading.ListAssertions
	opts.MustFinish = s.Config.Bool(config.NoActive)
	if opts.MustFinish && s.Target.Charts == nil {
		return opts, s.Config.Errorf(config.NoActive, "this key is for charts; in FSP, a path that ends short of END is a deadlock")
	}
	for _, a := range s.automata {
		opts.Labels = append(opts.Labels, a.Alphabet()...)
	}
	if s.Target.AnyEvent {
		sent, err := s.sentEvents()
		if err != nil {
			return opts, err
		}
		opts.Labels = append(opts.Labels, sent...)
	}
	var forbidden []string
	for _, list := range []struct {
		key    config.List
		prefix bool
		to     *[]string
	}{
		{config.Never, false, &opts.Never},
		{config.Always, false, &opts.Always},
		{config.Forbidden, true, &forbidden},
		{config.Required, true, &s.Required},
	} {
		if *list.to, err = s.findStates(s.Config.List(list.key), list.prefix); err != nil {
			return opts, s.Config.Errorf(list.key, "%w", err)
		}
	}
	opts.Never = append(opts.Never, forbidden...)
	return opts, nil
}

// sentEvents returns those that the list of events, the script or the saved trace has.
func (s *Subject) sentEvents() ([]string, error) {
	events := s.Config.List(config.EventList)
	if path, text, ok := s.Input(config.Script); ok {
		parsed, err := script.Parse(path, text, script.Model{Labels: s.Labels, States: s.states})
		if err != nil {
			return nil, err
		}
		events = append(events, parsed.Events()...)
	}
	if s.Saved != nil {
		events = append(events, s.Saved.Events()...)
	}
	return events, nil
}

// Graph returns the subject's state space if the target is just that, and else nil.
func (s *Subject) Graph() *lts.LTS {
	if s.parts != nil || s.Options.Listeners != nil || s.Config.IsSet(config.Hide) {
		return nil
	}
	return s.Target.Graph
}
