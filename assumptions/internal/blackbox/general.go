package blackbox

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
	"github.com/proviso-go/proviso/vm/object"
)

// A Generaliser finds the interface that an object has whatever the arguments of its calls. It learns an
// automaton over the samples and their outcomes, forgets which sample is which, and then tries to refute
// each refusal with random arguments. A call that is seen to succeed is allowed from then on.
type Generaliser struct {
	// Learner needs neither Fresh, Letters nor its log's alphabet.
	Learner
	// New returns a fresh object, which has been adapted.
	New func() (*object.Object, error)
	// Answers are words by which to know an error that is a normal answer.
	Answers []string
	// Runs is the number of random runs that must refute nothing, unless Time is over first.
	Runs int

	first    *object.Object
	samples  []sample // by call
	cautious bool     // no arguments are made up
	abstraction
}

type sample struct{ event, number int }

// A General interface refuses a call only where that is illegal whatever its arguments.
type General struct {
	Automaton *lts.LTS
	// Depends names the events whose legality was seen to depend on arguments, theirs or those of earlier calls.
	Depends []string
	// Notes tell of the samples and events that failed in every state.
	Notes []string
	Runs  int // that refuted nothing, in a row
}

// isAnswer reports whether a violation is an error whose text has one of the answers as whole words.
func isAnswer(v *vm.Violation, answers []string) bool {
	words := func(text string) string {
		isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
		return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), isGap), " ") + " "
	}
	return v != nil && v.Kind != vm.Panic && slices.ContainsFunc(answers, func(a string) bool { return strings.Contains(words(v.Message), words(a)) })
}

// excuse takes the violation from a result that is an answer. That of a method Err always is.
func (g *Generaliser) excuse(event int, r object.Result) object.Result {
	if r.Violation != nil && r.Violation.Kind != vm.Panic && g.first.Events()[event] == "err" || isAnswer(r.Violation, g.Answers) {
		r.Violation = nil
	}
	return r
}

// Generalise must run under [CallLog.Supervise].
func (g *Generaliser) Generalise(ctx context.Context) (_ *General, err error) {
	if g.first, err = Make(g.CallLog, g.New); err != nil {
		return nil, err
	}
	g.spell()
	concrete, err := g.Learn(ctx)
	// A counter has no finite automaton, but the rules that do not count can still be found.
	grows := errors.As(err, new(growth)) && g.latest != nil
	if grows {
		concrete, g.Reached = g.latest, Bound{Seed: g.Seed}
	} else if err != nil {
		return nil, err
	}
	found := new(General)
	if found.Notes, err = g.abstract(ctx, concrete, grows); err != nil {
		return nil, err
	}
	if door := g.first.Door(); door != "" {
		g.cautious = true
		found.Notes = append(found.Notes, "only the listed samples are tried, since the object has a "+door+", through which others could do harm")
	}
	if found.Runs, err = g.refute(ctx); err != nil {
		return nil, err
	}
	if found.Automaton, err = g.automaton(ctx); err != nil {
		return nil, err
	}
	for e, name := range g.events {
		if g.depends[e] {
			found.Depends = append(found.Depends, name)
		}
	}
	return found, nil
}

// spell makes a letter of each outcome of each sample.
func (g *Generaliser) spell() {
	g.CallLog.Alphabet = nil
	for e, event := range g.first.Events() {
		for number := range g.first.Samples(e) {
			name := event
			if number > 0 {
				name = g.first.Describe(e, number)
			}
			for _, outcome := range g.first.Outcomes(e) {
				g.Letters = append(g.Letters, Letter{len(g.samples), outcome})
				g.CallLog.Alphabet = append(g.CallLog.Alphabet, name)
			}
			g.samples = append(g.samples, sample{e, number})
		}
	}
	g.Fresh = func() (Instance, error) {
		o, err := g.New()
		return func(call int) object.Result {
			s := g.samples[call]
			return g.excuse(s.event, o.Try(s.event, s.number))
		}, err
	}
}

// classify returns a class for each state, and their number. States that allow the same letters are of one class if they
// count some letter, since the object's data and the sizes of the samples say how far. With all set, they need not count.
func classify(l *lts.LTS, counting, all bool) (classes []int, n int) {
	letters := make([]string, l.States())
	for state := range letters {
		for _, e := range l.Edges(int32(state)) {
			letters[state] += fmt.Sprint(e.Label, " ")
		}
	}
	merges := slices.Repeat([]bool{all}, l.States())
	for state := range int32(l.States()) {
		for _, e := range l.Edges(state) {
			if next, _ := l.Next(e.To, e.Label); counting && letters[state] == letters[e.To] && e.To != state && next != e.To {
				merges[state], merges[e.To] = true, true
			}
		}
	}
	numbers := map[string]int{}
	for state, key := range letters {
		if !merges[state] {
			key = fmt.Sprint("state ", state)
		}
		if _, ok := numbers[key]; !ok {
			numbers[key] = len(numbers)
		}
		classes = append(classes, numbers[key])
	}
	return classes, len(numbers)
}

// A refusal is an illegal call in a state of the abstraction.
type refusal struct {
	state, call int
	why         *vm.Violation
}

// abstract fills in the abstraction, and returns the notes.
func (g *Generaliser) abstract(ctx context.Context, concrete *lts.LTS, grows bool) (notes []string, err error) {
	classes, n := classify(concrete, g.first.HasSamples(), grows)
	g.abstraction = newAbstraction(g.first, n)
	works := make([]bool, len(g.samples))
	var refusals []refusal
	for state, access := range accessWords(concrete) {
		for i, letter := range g.Letters {
			if to, ok := concrete.Next(int32(state), int32(i)); ok {
				g.add(classes[state], g.samples[letter.Call].event, letter.Outcome, only(classes[to]))
				works[letter.Call] = true
			} else if _, why, err := g.ask(ctx, append(slices.Clip(access), int32(i))); err != nil {
				return nil, err
			} else if why != nil && why != otherwise {
				refusals = append(refusals, refusal{classes[state], letter.Call, why})
			}
		}
	}
	if !slices.Contains(works, true) {
		return nil, fmt.Errorf("every call fails, as in %s: %s; see that the constructor makes an object that is ready for use", g.CallLog.Alphabet[0], refusals[0].why.Message)
	}
	for _, r := range slices.Backward(refusals) {
		if works[r.call] {
			g.refusals[[2]int{r.state, g.samples[r.call].event}] = r.why
		}
	}
	for event := range g.events {
		for state := range g.states { // a conjecture that was given up may refuse without cause
			if at := only(state); grows && !g.allows(at, event) && g.refusal(at, event) == nil && g.allows(g.all(), event) {
				g.repair(at, event, object.Succeeded)
			}
		}
		dropped := slices.DeleteFunc(slices.Clone(refusals), func(r refusal) bool { return works[r.call] || g.samples[r.call].event != event })
		if len(dropped) > 0 {
			notes = append(notes, g.noteDropped(event, dropped))
		}
	}
	for _, event := range g.guess() {
		notes = append(notes, fmt.Sprintf("no call of %s has succeeded, so it is never refused, and anything may follow it", event))
	}
	return notes, nil
}

// noteDropped names the samples of an event that fail in every state. It tells why from a state in which others do not.
func (g *Generaliser) noteDropped(event int, dropped []refusal) string {
	var names []string
	for _, r := range dropped {
		if name := g.first.Describe(event, g.samples[r.call].number); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	telling := max(0, slices.IndexFunc(dropped, func(r refusal) bool { return g.allows(only(r.state), event) }))
	return fmt.Sprintf("dropped for failing in every state: %s (%s)", strings.Join(names, "; "), dropped[telling].why.Message)
}

// refute makes random runs until enough of them in a row have shown nothing new, and returns how many that was.
func (g *Generaliser) refute(ctx context.Context) (runs int, err error) {
	g.CallLog.Alphabet = g.events
	random := rand.New(rand.NewPCG(g.Seed, 0))
	g.Time *= 2 // there is only one kind of test now
	for deadline := g.deadline(); runs < g.Runs && !passed(deadline) && err == nil; runs++ {
		var refuted bool
		if refuted, err = g.wander(ctx, random); refuted {
			runs, deadline = -1, g.deadline()
		}
	}
	return runs, err
}

// wander makes one run, which ends at the first call that is rightly refused.
func (g *Generaliser) wander(ctx context.Context, random *rand.Rand) (refuted bool, err error) {
	g.collect()
	o, err := Make(g.CallLog, func() (*object.Object, error) {
		o, err := g.New()
		if err == nil {
			o.Vary(random)
		}
		return o, err
	})
	if err != nil {
		return false, err
	}
	var word []int32
	favourite, length := random.IntN(len(g.events)), 1+random.IntN(4<<random.IntN(4))
	for at, number := only(0), g.CallLog.calls; len(word) < length; {
		event := favourite
		if random.IntN(3) > 0 {
			event = random.IntN(len(g.events))
		}
		allowed := g.allows(at, event)
		if !allowed && random.IntN(length) > 0 {
			continue
		}
		word = append(word, int32(event))
		number = g.CallLog.begin(number, g.events[event], func() []int32 { return word })
		result := g.excuse(event, o.TryRandom(event, random, g.cautious))
		g.CallLog.end()
		if v := result.Violation; v != nil && (!allowed || v.Kind == vm.Panic) { // which may have left a lock held
			break
		}
		if !allowed {
			g.repair(at, event, result.Outcome)
			refuted = true
		}
		at = g.after(at, event, result.Outcome)
	}
	return refuted, ctx.Err()
}
