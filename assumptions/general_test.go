package assumptions_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/vm/lts"
	"github.com/proviso-go/proviso/vm/object"
)

// An effect is what a call does in one state, for one remainder of its argument.
type effect struct {
	to     int
	result bool
	err    error
}

var errMisuse, errAnswer = errors.New("not now"), errors.New("not found")

// A gadget's moves go by state, method and the remainder of the argument.
type gadget struct {
	moves [][2][3]effect
	state int
}

func (g *gadget) call(method, arg int) (bool, error) {
	m := g.moves[g.state][method][(arg%3+3)%3]
	g.state = m.to
	return m.result, m.err
}

func (g *gadget) A(arg int) (bool, error) { return g.call(0, arg) }
func (g *gadget) B(arg int) (bool, error) { return g.call(1, arg) }

// A gadgetAdapter leaves the remainder 2 to be found by chance.
type gadgetAdapter struct{ g *gadget }

func (a gadgetAdapter) A() (bool, error) { return a.g.A(0) }
func (a gadgetAdapter) B() (bool, error) { return a.g.B(0) }

func (gadgetAdapter) Samples() map[string][][]any { return map[string][][]any{"A": {{1}}, "B": {{1}}} }

func randomMoves(r *rand.Rand) [][2][3]effect {
	moves := make([][2][3]effect, 2+r.IntN(3))
	for state := range moves {
		for method := range moves[state] {
			usual, isIllegal := effect{to: r.IntN(len(moves)), result: r.IntN(2) == 0}, r.IntN(3) == 0 && state+method > 0
			for arg := range moves[state][method] {
				m := usual
				switch {
				case r.IntN(8) == 0:
					m = effect{r.IntN(len(moves)), r.IntN(2) == 0, []error{nil, nil, errAnswer, errMisuse}[r.IntN(4)]}
				case isIllegal:
					m = effect{to: state, err: errMisuse}
				}
				moves[state][method][arg] = m
			}
		}
	}
	moves[0][0][0].err = nil
	return moves
}

// wrongRefusal searches all pairs of a wrapper's state and the gadget's. It also counts the right refusals.
func wrongRefusal(a *lts.LTS, moves [][2][3]effect) (right int, found bool) {
	next := func(state int32, label string) (int32, bool) {
		return a.Next(state, int32(slices.Index(a.Alphabet(), label)))
	}
	pairs := [][2]int{{0, 0}}
	for i := 0; i < len(pairs); i++ {
		state := int32(pairs[i][0])
		for method, name := range []string{"a", "b"} {
			for _, m := range moves[pairs[i][1]][method] {
				label := map[bool]object.Outcome{true: object.True, false: object.False}[m.result].Label(name)
				if !slices.Contains(a.Alphabet(), label) {
					label = name
				}
				to, allowed := next(state, label)
				switch {
				case !allowed && m.err != errMisuse:
					return right, true
				case !allowed:
					right++
					continue
				case m.err != nil && slices.Contains(a.Alphabet(), object.Failed.Label(name)):
					to, _ = next(state, object.Failed.Label(name))
				case m.err != nil:
					to = state
				}
				if pair := [2]int{int(to), m.to}; !slices.Contains(pairs, pair) {
					pairs = append(pairs, pair)
				}
			}
		}
	}
	return right, false
}

func TestGeneralInterfacesRefuseOnlyWhatIsIllegalForAllArguments(t *testing.T) {
	gadgets := 40
	if testing.Short() {
		gadgets = 6
	}
	withRules := 0
	for seed := range uint64(gadgets) {
		moves := randomMoves(rand.New(rand.NewPCG(seed, 19)))
		found, err := assumptions.LearnObject(t.Context(), assumptions.ObjectProblem{
			New:   func() (*object.Object, error) { return object.Of(gadgetAdapter{&gadget{moves: moves}}) },
			Bound: assumptions.Bound{ExtraStates: 2}, Answers: []string{"not found"}, Refutations: 20_000,
		})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		right, isWrong := wrongRefusal(found.Automaton, moves)
		if isWrong {
			t.Errorf("seed %d: a legal call is refused, by %v", seed, found.Rules.List)
		}
		withRules += min(right, 1)
	}
	if withRules < gadgets/3 {
		t.Errorf("only %d interfaces refuse anything", withRules)
	}
}
