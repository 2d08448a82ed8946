package blackbox

import (
	"cmp"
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

// abstract fills in the abstraction, and returns the notes. If the automaton was still growing, states
// that allow the same letters become one.
func (g *Generaliser) abstract(ctx context.Context, concrete *lts.LTS, grows bool) (notes []string, err error) {
	classes, numbers := make([]int, concrete.States()), map[string]int{}
	for state := range classes {
		key := fmt.Sprint(state)
		if grows {
			key = ""
			for _, e := range concrete.Edges(int32(state)) {
				key += fmt.Sprint(e.Label, " ")
			}
		}
		if _, ok := numbers[key]; !ok {
			numbers[key] = len(numbers)
		}
		classes[state] = numbers[key]
	}
	g.abstraction = newAbstraction(g.first, len(numbers))
	works, failure := make([]bool, len(g.samples)), make([]*vm.Violation, len(g.samples))
	type refusal struct {
		state, call int
		why         *vm.Violation
	}
	var refusals []refusal
	for state, access := range accessWords(concrete) {
		for i, letter := range g.Letters {
			event := g.samples[letter.Call].event
			if to, ok := concrete.Next(int32(state), int32(i)); ok {
				g.add(classes[state], event, letter.Outcome, only(classes[to]))
				works[letter.Call] = true
				continue
			}
			_, why, err := g.ask(ctx, append(slices.Clip(access), int32(i)))
			if err != nil {
				return nil, err
			}
			if why != nil && why != otherwise {
				failure[letter.Call], refusals = cmp.Or(failure[letter.Call], why), append(refusals, refusal{classes[state], letter.Call, why})
			}
		}
	}
	for _, r := range slices.Backward(refusals) {
		if works[r.call] {
			g.refusals[[2]int{r.state, g.samples[r.call].event}] = r.why
		}
	}
	if !slices.Contains(works, true) {
		return nil, fmt.Errorf("every call fails, as in %s: %s; see that the constructor makes an object that is ready for use", g.CallLog.Alphabet[0], failure[0].Message)
	}
	for state := range g.states { // a conjecture that was given up may refuse without cause
		for event := range g.events {
			if at := only(state); grows && !g.allows(at, event) && g.refusal(at, event) == nil && g.allows(g.all(), event) {
				g.repair(at, event, object.Succeeded)
			}
		}
	}
	for call, s := range g.samples {
		if !works[call] {
			notes = append(notes, fmt.Sprintf("%s fails in every state, and is dropped: %s", g.first.Describe(s.event, s.number), failure[call].Message))
		}
	}
	for _, event := range g.guess() {
		notes = append(notes, fmt.Sprintf("no call of %s has succeeded, so it is never refused, and anything may follow it", event))
	}
	return notes, nil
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
