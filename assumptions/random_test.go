package assumptions_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// seeds returns how many random cases a test tries: fewer with -short.
func seeds(full uint64) uint64 {
	if testing.Short() {
		return full / 6
	}
	return full
}

func learn(t *testing.T, p assumptions.Problem) *assumptions.Interface {
	t.Helper()
	result, err := assumptions.Learn(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func texts(set *assumptions.RuleSet) []string {
	var all []string
	for _, r := range set.List {
		all = append(all, r.Text)
	}
	return all
}

func TestRandomNetworks(t *testing.T) {
	seen := map[string]int{}
	for seed := range seeds(600) {
		n, alphabet := randomNetwork(rand.New(rand.NewPCG(seed, 1)))
		if seed%4 == 0 {
			n, alphabet = withAlikeLabels(n, alphabet)
		}
		learned := learn(t, assumptions.Problem{Model: n.model, Alphabet: alphabet})
		direct := learn(t, assumptions.Problem{Model: n.model, Alphabet: alphabet, Direct: true})
		direct.Queries = learned.Queries
		if !reflect.DeepEqual(learned, direct) {
			t.Fatalf("seed %d: L* gives %+v, and the direct construction %+v", seed, learned.Automaton, direct.Automaton)
		}
		if err := audit(newReference(n, alphabet, -1), learned, seen); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	for _, outcome := range []string{"hopeless", "whole", "not whole", "safe", "not safe", "advice", "watched", "no order", "a set of labels", "alternate", "E only after L", "never E after E"} {
		if seen[outcome] == 0 {
			t.Errorf("no network gave %q", outcome)
		}
	}
}

// audit checks all that an interface claims against the reference.
func audit(ref reference, got *assumptions.Interface, seen map[string]int) error {
	if _, failure := ref.judge(nil); failure >= 0 || got.Automaton == nil {
		seen["hopeless"]++
		if got.Automaton != nil || got.Violation == nil {
			return fmt.Errorf("the empty word is illegal, but got %+v", got)
		}
		if trace := got.Violation.Labels(); len(trace) != failure || len(project(trace, ref.alphabet)) > 0 {
			return fmt.Errorf("the trace is %q, and should have %d hidden steps", trace, failure)
		}
		return nil
	}

	var legal, performed, illegal [][]string
	for _, word := range words(ref.alphabet, 4-len(ref.alphabet)/7) {
		can, failure := ref.judge(word)
		switch {
		case accepts(got.Automaton, word) != (failure < 0):
			return fmt.Errorf("the automaton is wrong about %v", word)
		case accepts(got.Performable, word) != (can && failure < 0):
			return fmt.Errorf("the performable words are wrong about %v", word)
		case failure >= 0:
			illegal = append(illegal, word)
		case can:
			performed = append(performed, word)
			fallthrough
		default:
			legal = append(legal, word)
		}
	}
	if len(illegal) > 0 && len(got.Rules.List) == 0 {
		return fmt.Errorf("%v is illegal, but there is no rule", illegal[0])
	}
	if err := auditAdvice(ref, got, seen); err != nil {
		return fmt.Errorf("the advice %q, watching %v: %w", texts(got.Lead()), got.Lead().Watched, err)
	}
	if got.Rules.Complete != (got.Practical == nil) {
		return fmt.Errorf("the second list is %v, though the first is %+v", got.Practical, got.Rules)
	}
	seen[map[bool]string{true: "whole", false: "not whole"}[got.Rules.Complete]]++
	if err := auditRules(ref, got.Automaton, &got.Rules, legal, illegal, seen); err != nil || got.Practical == nil {
		return err
	}
	seen[map[bool]string{true: "safe", false: "not safe"}[got.Practical.Complete]]++
	return auditRules(ref, got.Automaton, got.Practical, performed, illegal, seen)
}

// auditAdvice follows the network's runs, and reads the rules on what they show of each.
func auditAdvice(ref reference, got *assumptions.Interface, seen map[string]int) error {
	set := got.Lead()
	visible := slices.Concat(ref.alphabet, set.Watched)
	wide := newReference(ref.network, visible, ref.site)
	obeysAll := func(word []string) bool {
		return !slices.ContainsFunc(set.List, func(r assumptions.Rule) bool {
			_, obeys := read(r.Text)
			return !obeys(word)
		})
	}
	if got.Advice != nil {
		seen["advice"]++
		seen["watched"] += len(set.Watched)
		for _, word := range words(visible, 4-len(visible)/7) {
			can, failure := wide.judge(word)
			if set.Complete && failure >= 0 && obeysAll(word) {
				return fmt.Errorf("%v obeys it, and fails", word)
			}
			if can && ref.legal(project(word, ref.alphabet)) && !obeysAll(word) {
				return fmt.Errorf("it forbids %v, which the interface allows", word)
			}
		}
	}
	for _, r := range set.List {
		if obeysAll(project(r.Violation.Labels(), visible)) {
			return fmt.Errorf("the trace of %q breaks no rule", r.Text)
		}
		if (r.GivesUp == nil) != (r.Remark == "") {
			return fmt.Errorf("%q gives up %v, because %q", r.Text, r.GivesUp, r.Remark)
		}
		if !strings.HasPrefix(r.Remark, "no order of events") {
			continue
		}
		seen["no order"]++
		all := ref.labels()
		whole := newReference(ref.network, all, ref.site)
		for _, word := range words(all, 3) {
			if can, failure := whole.judge(word); can && failure < 0 && len(project(word, r.GivesUp)) > 0 {
				return fmt.Errorf("%q has no order, though %v is safe", r.Text, word)
			}
		}
	}
	return nil
}

func auditRules(ref reference, a *lts.LTS, set *assumptions.RuleSet, allowed, illegal [][]string, seen map[string]int) error {
	var tests []func([]string) bool
	for _, rule := range set.List {
		form, obeys := read(rule.Text)
		seen[form]++
		seen["a set of labels"] += strings.Count(rule.Text, "{")
		tests = append(tests, obeys)
		if i := slices.IndexFunc(allowed, func(word []string) bool { return !obeys(word) }); i >= 0 {
			return fmt.Errorf("%v is legal, and breaks %q", allowed[i], rule.Text)
		}
		trace := rule.Violation.Labels()
		word := project(trace, ref.alphabet)
		if obeys(word) || !ref.legal(word[:len(word)-1]) || !obeys(word[:len(word)-1]) {
			return fmt.Errorf("%q is not broken by the last event of %q", rule.Text, trace)
		}
		// No run that breaks the rule so reaches the same violation sooner.
		site := newReference(ref.network, ref.alphabet, siteOf(rule.Violation.Message))
		if _, failure := site.judge(word); failure != len(trace) {
			return fmt.Errorf("%q: the trace %q could have %d steps", rule.Text, trace, failure)
		}
		for _, other := range illegal {
			if len(other) >= len(trace) || obeys(other) || !accepts(a, other[:len(other)-1]) {
				continue
			}
			if _, failure := site.judge(other); failure >= 0 && failure < len(trace) {
				return fmt.Errorf("%q: %v has a shorter trace than %q", rule.Text, other, trace)
			}
		}
	}
	obeysAll := func(word []string) bool {
		return !slices.ContainsFunc(tests, func(obeys func([]string) bool) bool { return !obeys(word) })
	}
	for i, rule := range set.List {
		onlyBreaks := func(word []string) bool {
			for j, obeys := range tests {
				if obeys(word) == (i == j) {
					return false
				}
			}
			return true
		}
		if !onlyBreaks(project(rule.Violation.Labels(), ref.alphabet)) && !slices.ContainsFunc(illegal, onlyBreaks) && !findsIllegal(a, onlyBreaks) {
			return fmt.Errorf("%q seems to be needless in %q", rule.Text, texts(set))
		}
	}
	gap := slices.IndexFunc(illegal, obeysAll)
	if set.Complete && gap >= 0 {
		return fmt.Errorf("%v is illegal, and obeys %q", illegal[gap], texts(set))
	}
	if !set.Complete && gap < 0 && !findsIllegal(a, obeysAll) {
		return fmt.Errorf("no illegal word seems to obey %q", texts(set))
	}
	return nil
}

// findsIllegal takes random walks to look for a long illegal word that is wanted.
func findsIllegal(a *lts.LTS, wanted func([]string) bool) bool {
	r := rand.New(rand.NewPCG(1, 1))
	free := int32(slices.Index(strings.Split(listing(a), "; "), "any"))
	for range 5000 {
		word, state := []string{}, int32(0)
		for range 60 {
			label := r.IntN(len(a.Alphabet()))
			longer := append(word, a.Alphabet()[label])
			if to, ok := a.Next(state, int32(label)); ok && to != free {
				word, state = longer, to
			} else if !ok && wanted(longer) {
				return true
			}
		}
	}
	return false
}

func siteOf(message string) int {
	return number(strings.TrimPrefix(strings.Fields(message)[0], "part"))
}

func TestRandomNetworksPerAssertion(t *testing.T) {
	seen := map[string]int{}
	for seed := range seeds(200) {
		n, alphabet := randomNetwork(rand.New(rand.NewPCG(seed, 2)))
		b, err := assumptions.PerAssertion(t.Context(), assumptions.Problem{Model: n.model, Alphabet: alphabet, Direct: seed%2 == 0})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		listed := map[int]bool{}
		for _, a := range b.Assertions {
			site := siteOf(a.Message)
			if listed[site] || a.Kind != vm.Property || !a.Smallest {
				t.Fatalf("seed %d: %+v", seed, a)
			}
			listed[site] = true
			events := alphabet
			if a.Interface.Automaton != nil {
				events = a.Interface.Automaton.Alphabet()
				if want := fewest(n, alphabet, site); len(events) != want || !suffices(n, alphabet, events, site) {
					t.Fatalf("seed %d: %v for %s; want %d events", seed, events, a.Message, want)
				}
				seen[fmt.Sprint(len(alphabet)-len(events), " dropped")]++
			}
			if err := audit(newReference(n, events, site), a.Interface, seen); err != nil {
				t.Fatalf("seed %d: %s: %v", seed, a.Message, err)
			}
		}
		for site := range n {
			if listed[site] == newReference(n, nil, site).legal(nil) {
				t.Fatalf("seed %d: part %d is listed: %v", seed, site, listed[site])
			}
		}
	}
	if seen["0 dropped"] == 0 || seen["2 dropped"] == 0 || seen["hopeless"] == 0 {
		t.Errorf("too few kinds of outcome: %v", seen)
	}
}

// suffices follows the sets of states that a word reaches, over both alphabets, and
// reports whether the smaller forbids no run that the larger allows.
func suffices(n network, alphabet, events []string, site int) bool {
	after := func(from []global, visible []string, label string) (to []global, fails bool) {
		add := func(from global, wanted func(string) bool) {
			for _, m := range n.moves(from) {
				if wanted(m.label) && !slices.Contains(to, m.to) {
					fails = fails || m.to[site] == lts.Error
					to = append(to, m.to)
				}
			}
		}
		if slices.Contains(visible, label) {
			for _, s := range from {
				add(s, func(l string) bool { return l == label })
			}
		} else {
			to = slices.Clone(from)
		}
		for i := 0; i < len(to); i++ {
			add(to[i], func(l string) bool { return !slices.Contains(visible, l) })
		}
		slices.SortFunc(to, func(a, b global) int { return slices.Compare(a[:], b[:]) })
		return to, fails
	}
	labels, seen := []string{vm.Tau}, map[string]bool{}
	for queue := [][2][]global{{{{}}, {{}}}}; len(queue) > 0; queue, labels = queue[1:], alphabet {
		for _, label := range labels {
			wide, illegal := after(queue[0][0], alphabet, label)
			if illegal || wide == nil {
				continue
			}
			narrow, forbidden := after(queue[0][1], events, label)
			if forbidden {
				return false
			}
			if key := fmt.Sprint(wide, narrow); !seen[key] {
				seen[key] = true
				queue = append(queue, [2][]global{wide, narrow})
			}
		}
	}
	return true
}

func fewest(n network, alphabet []string, site int) int {
	best := len(alphabet)
	for mask := range 1 << len(alphabet) {
		var events []string
		for i, label := range alphabet {
			if mask>>i&1 == 1 {
				events = append(events, label)
			}
		}
		if len(events) < best && suffices(n, alphabet, events, site) {
			best = len(events)
		}
	}
	return best
}
