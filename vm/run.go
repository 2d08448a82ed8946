package vm

import (
	"context"
	"errors"
	"slices"
)

// A Run follows one path through a fresh instance of a model. Nothing is cached
// and nothing is restored: the model's code runs as it would in a plain program.
type Run struct {
	*wiring
	in        *instance
	listeners *listenerSet
	watchdog  *watchdog
	recording Recording
	deadlock  bool
	states    []int // of the monitors, and then of the guide
	flight    flight

	options []option // the steps that the current state offers
	held    []string // the labels of those that a monitor prunes
	enabled [][]int  // by part
	trace   []Record
	settled bool
	idled   bool   // in the last step
	bound   string // the constraint that cuts the current state off
	values  []bool // of the constraints and then of Sometimes
	examine func() error
	// moved is nil, unless the run is one of many that only look for a violation. It then has the parts
	// that have stepped since they were inspected, and nothing is worded that only a reader needs.
	moved bitset
}

// An option is a step that a state offers.
type option struct {
	action *action // nil if the model cannot take the offer
	offer  *Offer
	letter int // the index in the flight of the one that it takes or loses
}

func (o option) label() string {
	if o.offer != nil {
		return o.offer.Label
	}
	return o.action.label
}

// NewRun builds an instance. Of the options, it uses the monitors, the guide, the
// filters, Deadlock, Recording and StepTimeout.
func NewRun(ctx context.Context, model Model, opts Options) (*Run, error) {
	listeners, err := newListenerSet(opts.Listeners)
	if err != nil {
		return nil, err
	}
	f := newFactory(model, listeners, opts)
	var in *instance
	if err := f.watchdog.run(ctx, func() (err error) { in, err = f.build(); return err }, func() {}); err != nil {
		return nil, err
	}
	return f.run(in, opts.Deadlock), nil
}

func (f *factory) run(in *instance, deadlock bool) *Run {
	values := make([]bool, len(in.net.Constraints)+len(in.net.Sometimes))
	return &Run{
		values: values, examine: in.examiner(values),
		wiring: f.wiring, in: in, listeners: f.listeners, watchdog: f.watchdog, recording: f.recording, deadlock: deadlock,
		states: make([]int, len(f.listeners.monitors)+1), enabled: make([][]int, len(in.parts)),
	}
}

// Close puts the data back as it was built, for models that keep it in
// package-level variables. It must not be called after a step that hung.
func (r *Run) Close() { r.in.reset() }

// Alphabet returns the visible labels of the network.
func (r *Run) Alphabet() []string { return r.alphabet }

// Active names the current control states. If there are several components, each
// name begins with its component's.
func (r *Run) Active() []string { return r.in.active() }

// Settled reports whether the last step ran to its end, and so reached a state.
func (r *Run) Settled() bool { return r.settled }

// Bound names the constraint that the current state breaks, or returns "". No step follows then.
func (r *Run) Bound() string { return r.bound }

// Trace returns the steps so far, from the start on.
func (r *Run) Trace() []Record { return r.trace }

// Labels returns the label of each step that can be taken now.
func (r *Run) Labels() []string {
	labels := make([]string, len(r.options))
	for i, o := range r.options {
		labels[i] = o.label()
	}
	return labels
}

// HeldBack returns the label of each step that could be taken now, but for a monitor.
func (r *Run) HeldBack() []string { return slices.Clone(r.held) }

// Idle reports whether the step with this index in Labels is a guide's event that the
// model cannot take.
func (r *Run) Idle(index int) bool { return r.options[index].action == nil }

// Start takes the first step, which leads to an initial state. Its results are
// those of Take.
func (r *Run) Start(ctx context.Context, choose func(Choice) int) ([]*Violation, error) {
	return r.follow(ctx, option{action: &r.start}, choose)
}

// Take takes the step with this index in Labels, and asks choose for each choice
// on the way. It returns the violations of the step or, if it has none, of the
// state that it reaches. No step follows a violation, unless it is a deadlock.
func (r *Run) Take(ctx context.Context, index int, choose func(Choice) int) ([]*Violation, error) {
	return r.follow(ctx, r.options[index], choose)
}

func (r *Run) follow(ctx context.Context, o option, choose func(Choice) int) ([]*Violation, error) {
	var found []*Violation
	err := r.watchdog.run(ctx, func() (err error) { found, err = r.advance(o, choose); return err }, func() {})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, nil
	}
	if found = slices.DeleteFunc(found, omitted.same); len(found) == 0 {
		return nil, errOmitted.Limit
	}
	return found, nil
}

// advance takes and records a step, and inspects the state that it reaches.
func (r *Run) advance(o option, choose func(Choice) int) ([]*Violation, error) {
	record := Record{Label: o.label()}
	if o.action != nil {
		record.Hidden = o.action.hidden
	}
	if o.action != &r.start {
		record.Choices = []Choice{{State: None, Kind: "event", Taken: slices.Index(r.options, o), Count: len(r.options), Options: r.Labels()}}
	}
	r.in.step.choose = func(c Choice) int {
		if len(record.Choices) > maxDraws {
			panic(errTooManyDraws)
		}
		r.in.heartbeat++ // a person may be asked, and may take their time
		c.Taken = choose(c)
		r.in.heartbeat++
		record.Choices = append(record.Choices, c)
		return c.Taken
	}
	faults, err := r.take(o, &record)
	r.in.step.choose = nil
	r.options = nil
	r.noteState(&record)
	r.trace = append(r.trace, record)
	if r.settled = err == nil && faults == nil; r.settled {
		faults, err = r.inspect()
	}
	for i, v := range faults {
		traced := *v
		traced.Trace = slices.Clip(r.trace)
		faults[i] = &traced
	}
	return faults, err
}

// take runs a step, and describes it in the record if there is one.
func (r *Run) take(o option, record *Record) (faults []*Violation, err error) {
	var receivers []string
	r.idled = false
	if o.offer != nil {
		receivers, r.states[len(r.states)-1] = o.offer.Receivers, o.offer.Next
	}
	if o.action == nil {
		return r.idle(o, record), nil
	}
	r.in.step.action = o.action.index
	if o.action == &r.start {
		r.flight = flight{letters: r.flight.letters[:0]}
	} else if o.action.role == taking {
		defer r.in.step.bag.hand(r.flight.letters[o.letter].letter, false)()
	}
	var undo [][]byte
	var posted []flying
	for _, p := range o.action.parties {
		if receivers != nil {
			state, err := r.in.parts[p.part].Data().Save(nil)
			if err != nil {
				return nil, err
			}
			undo = append(undo, state)
		}
		if o.action.role == losing && p == o.action.receiver {
			continue
		}
		own := record
		if slices.Contains(o.action.asked, p.part) {
			own = nil
		}
		fault, err := r.takeParty(p, receivers, own)
		if errors.Is(err, ErrPrune) {
			for i, state := range undo {
				r.in.parts[o.action.parties[i].part].Data().Load(state)
			}
			return r.idle(o, record), nil
		}
		if err != nil {
			return nil, err
		}
		if fault != nil {
			faults = append(faults, fault)
		}
		posted = r.in.step.bag.empty(posted, p.part)
	}
	if r.mail != nil {
		r.carry(o, posted, record)
	}
	for _, m := range o.action.monitors {
		answer := r.listeners.askMonitor(m, r.states[m], o.action.label)
		r.states[m] = answer.next
		if answer.fault != nil {
			faults = append(faults, answer.fault)
		}
	}
	if o.action.fails != nil {
		faults = slices.Insert(faults, 0, o.action.fails)
	}
	return faults, nil
}

func (r *Run) idle(o option, record *Record) []*Violation {
	r.idled = true
	if record != nil {
		record.Idle, record.Effects = true, nil
	}
	if o.offer.Unhandled == nil {
		return nil
	}
	return []*Violation{o.offer.Unhandled}
}

func (r *Run) takeParty(p party, receivers []string, record *Record) (*Violation, error) {
	c := r.in.parts[p.part]
	if p.label != starting && !slices.Contains(r.enabled[p.part], p.label) {
		return refusal(c, p.label), nil
	}
	if r.moved != nil {
		r.moved.set(p.part)
	}
	r.in.address(p.part, receivers)
	defer r.in.address(p.part, nil)
	if record == nil {
		return asViolation(r.in.take(c, p.label))
	}
	effect := Effect{Component: c.Name()}
	note := r.recording.watch(c.Data())
	r.in.step.effect = &effect
	err := r.in.take(c, p.label)
	r.in.step.effect = nil
	note(&effect)
	record.Effects = append(record.Effects, effect)
	return asViolation(err)
}

// inspect finds the options and the violations of the current state.
func (r *Run) inspect() ([]*Violation, error) {
	r.options, r.held, r.bound = r.options[:0], r.held[:0], ""
	if r.moved == nil {
		r.options = nil // the caller may still have the last ones
	}
	for i, c := range r.in.parts {
		if r.moved != nil && !r.moved.has(i) {
			continue
		}
		var err error
		if r.enabled[i], err = r.in.inspect(c, r.enabled[i]); err != nil {
			return listed(asViolation(err))
		}
	}
	blocked := r.blocked()
	r.prioritise(blocked)
	if v, err := r.in.ask(r.examine); v != nil || err != nil {
		return listed(v, err)
	}
	if r.bound = r.brokenBound(); r.bound != "" {
		return nil, nil
	}
	if err := r.offerLetters(blocked); err != nil {
		return nil, err
	}
	clear(r.moved)
	var faults []*Violation
	if r.deadlock && r.stuck(blocked) {
		if faults, _ = listed(r.in.deadlock(), nil); faults != nil && r.moved == nil {
			faults[0].Message += r.waiting()
		}
	}
	r.list(blocked)
	if len(r.options) > 0 {
		return faults, nil
	}
	atEnd, err := listed(r.in.ask(r.in.net.AtEnd))
	return append(faults, atEnd...), err
}

func (r *Run) brokenBound() string {
	if i := slices.Index(r.values[:len(r.in.net.Constraints)], false); i >= 0 {
		return r.in.net.Constraints[i].constraintName()
	}
	if r.mail != nil && r.mail.Capacity > 0 && len(r.flight.letters) > r.mail.Capacity {
		return r.mail.capacityName()
	}
	return ""
}

// blocked returns the actions that some component cannot take. It looks only at the
// labels that are enabled, of which there may be few among many.
func (r *Run) blocked() bitset {
	blocked := slices.Clone(r.absent)
	for i, word := range r.ofComponent {
		blocked[i] |= word
	}
	refuses := func(p party) bool {
		_, ok := slices.BinarySearch(r.enabled[p.part], p.label)
		return !ok && p.part < r.components
	}
	for part, labels := range r.enabled[:r.components] {
		for _, label := range labels {
			if a := &r.actions[r.actionOf[part][label]]; a.parties[0].part == part && !slices.ContainsFunc(a.parties, refuses) {
				blocked.clear(a.index)
			}
		}
	}
	return blocked
}

func listed(v *Violation, err error) ([]*Violation, error) {
	if v == nil {
		return nil, err
	}
	return []*Violation{v}, nil
}

// list finds the options: what is not blocked, is offered, and is not pruned.
func (r *Run) list(blocked bitset) {
	guided := r.listeners.guide != nil
	for i := range blocked.others() {
		if a := &r.actions[i]; !guided || a.label == Tau {
			r.options = r.appendOptions(r.options, a, nil)
		}
	}
	if guided {
		for _, o := range r.listeners.offer(r.states[len(r.states)-1], r.in.active(), r.enabledLabels(blocked)) {
			for _, a := range r.offered(o, blocked) {
				r.options = r.appendOptions(r.options, a, &o)
			}
		}
	}
	r.options = slices.DeleteFunc(r.options, func(o option) bool {
		pruned := o.action != nil && slices.ContainsFunc(o.action.monitors, func(m int) bool {
			return r.listeners.askMonitor(m, r.states[m], o.action.label).pruned
		})
		if pruned {
			r.held = append(r.held, o.label())
		}
		return pruned
	})
}
