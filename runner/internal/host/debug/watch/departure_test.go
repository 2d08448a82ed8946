package watch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/vm/lts"
)

// judge returns the verdict on a log of these messages, and the place or the reason.
func judge(t *testing.T, file string, messages ...string) string {
	t.Helper()
	var log strings.Builder
	for _, message := range messages {
		log.WriteString(line(message, 1))
	}
	r, err := check(watcherOf(t, file), strings.NewReader(log.String()))
	if err != nil {
		t.Fatal(err)
	}
	if r.Violations != nil {
		return r.Verdict + " " + r.Violations[0].Place + " " + r.Violations[0].Message
	}
	return r.Verdict + " " + r.Reason
}

func randomModel(r *rand.Rand, alphabet []string) *lts.LTS {
	b, states := lts.NewBuilder(alphabet), 1+r.IntN(5)
	for range states {
		var edges []lts.Edge
		for range 1 + r.IntN(5) {
			e := lts.Edge{Label: int32(r.IntN(len(alphabet))), To: int32(r.IntN(states))}
			if r.IntN(8) == 0 {
				e.To = lts.Error
			}
			edges = append(edges, e)
		}
		b.Add(edges...)
	}
	return b.LTS()
}

// after runs a model on one label, and then on its last label, which is hidden. It returns nil
// if the model cannot do that, or may fail.
func after(model *lts.LTS, from []int32, label int) (to []int32) {
	add := func(state int32, label int) {
		for _, e := range model.On(state, int32(label)) {
			if !slices.Contains(to, e.To) {
				to = append(to, e.To)
			}
		}
	}
	if from == nil {
		to = []int32{0}
	}
	for _, state := range from {
		add(state, label)
	}
	for i := 0; i < len(to); i++ {
		if to[i] == lts.Error {
			return nil
		}
		add(to[i], len(model.Alphabet())-1)
	}
	return to
}

// The reference runs the model itself.
func TestDeparturesAgainstModel(t *testing.T) {
	alphabet, seen := []string{"a", "Go", "put(1)", "hidden"}, map[string]int{}
	for seed := range uint64(80) {
		r := rand.New(rand.NewPCG(seed, 3))
		model := randomModel(r, alphabet)
		found, err := assumptions.Learn(t.Context(), assumptions.Problem{Model: model.Model("m"), Alphabet: alphabet[:3], Direct: true})
		if err != nil {
			t.Fatal(err)
		}
		if found.Automaton == nil {
			continue
		}
		file := fsp.FormatInterface(found.Automaton, found.Performable)
		if plain, err := fsp.ParseAutomaton("file.fsp", file); err != nil || plain.States() != found.Automaton.States() || !strings.HasPrefix(file, fsp.Format(found.Automaton)) {
			t.Fatalf("seed %d: the mark has changed the automaton: %v\n%s", seed, err, file)
		}
		for range 10 {
			var word []string
			want, states := "holds", after(model, nil, 0)
			for states != nil && len(word) < 7 {
				label := r.IntN(3)
				for range 3 { // most events are possible
					if after(model, states, label) == nil {
						label = r.IntN(3)
					}
				}
				word = append(word, alphabet[label])
				states = after(model, states, label)
			}
			if states == nil {
				want = fmt.Sprintf("violated log:%d ", len(word))
			}
			got := judge(t, file, word...)
			if !strings.HasPrefix(got, want) {
				t.Fatalf("seed %d: %v: %s, want %s\n%s", seed, word, got, want, file)
			}
			switch unmarked := judge(t, fsp.Format(found.Automaton), word...); {
			case strings.Contains(got, "cannot perform") != (states == nil && unmarked == "holds "):
				t.Fatalf("seed %d: %v: %s, and without the mark %s", seed, word, got, unmarked)
			case strings.Contains(got, "cannot perform"):
				seen["departs"]++
			case states == nil:
				seen["fails"]++
			default:
				seen["holds"]++
			}
		}
	}
	if len(seen) < 3 {
		t.Errorf("too few kinds of outcome: %v", seen)
	}
}

func TestMarks(t *testing.T) {
	const (
		file        = "S0 = (open -> S1 | close -> S2), S1 = (open -> S2 | close -> S0), S2 = ({open, close} -> S2).\n"
		performable = fsp.PerformableMark + "\n// P0 = (open -> P1),\n// P1 = (close -> P0).\n"
	)
	for _, c := range []struct{ file, log, want string }{
		{file, "open open", "holds"},
		{file + performable, "open close open", "holds"},
		{file + performable, "open open", "violated log:2 file.fsp is violated: it refuses open here, and allows only close; the model"},
		{strings.ReplaceAll(file+performable, "\n", "\r\n"), "close", "violated"},
		{"S0 = (open -> S1 | ping -> S0), S1 = STOP + {close}.\n" + performable, "ping open close", "violated log:3"},
		{file + fsp.UnlistedMark, "open close", "holds"},
		{file + fsp.UnlistedMark, "open open", "incomplete file.fsp allows everything after open"},
	} {
		if got := judge(t, c.file, strings.Fields(c.log)...); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s\n%s: %s, want %s", c.file, c.log, got, c.want)
		}
	}
	_, err := fsp.ParseInterface(t.Context(), "f", file+fsp.PerformableMark+"\n// P0 = (open -> P1).\n")
	if !strings.HasPrefix(fmt.Sprint(err), "f:3:18:") {
		t.Errorf("an undefined state in the mark gives %v", err)
	}
}

// The model must remember its last 16 events to know what it can perform, and never fails.
func TestUnlisted(t *testing.T) {
	b := lts.NewBuilder([]string{"a", "b", "c"})
	b.Add(lts.Edge{Label: 0, To: 0}, lts.Edge{Label: 1, To: 0}, lts.Edge{Label: 0, To: 1})
	for state := int32(1); state < 16; state++ {
		b.Add(lts.Edge{Label: 0, To: state + 1}, lts.Edge{Label: 1, To: state + 1})
	}
	b.Add(lts.Edge{Label: 2, To: 0})
	found, err := assumptions.Learn(t.Context(), assumptions.Problem{Model: b.LTS().Model("m")})
	if err != nil {
		t.Fatal(err)
	}
	if got := judge(t, fsp.FormatInterface(found.Automaton, found.Performable), "c"); !strings.HasPrefix(got, "incomplete") {
		t.Error(got)
	}
}
