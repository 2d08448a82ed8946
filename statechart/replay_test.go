package statechart_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

type Replay = statechart.Replay

func replayed(fresh func() Replay, events ...string) vm.Model {
	return compiled(func() Model { return statechart.Object(fresh, events...) }, statechart.Options{Replays: &statechart.Replays{}})
}

// A hider is a machine whose key may hide some of its state. A target of -1 fails, and one of -2 is not enabled.
type hider struct {
	next [][]int
	keys []int
}

var letters = []string{"a", "b", "c"}

func randomHider(r *rand.Rand) (m hider) {
	states := 2 + r.IntN(7)
	for s := range states {
		m.keys = append(m.keys, s)
		m.next = append(m.next, []int{r.IntN(states+2) - 2, r.IntN(states), r.IntN(states+1) - 2})
	}
	// One more state copies another, and takes over some of its edges. It may then differ in one of its own.
	twin := r.IntN(states)
	m.keys, m.next = append(m.keys, twin), append(m.next, slices.Clone(m.next[twin]))
	for _, row := range m.next {
		for e, to := range row {
			if to == twin && r.IntN(2) == 0 {
				row[e] = states
			}
		}
	}
	m.next[states][r.IntN(3)] = r.IntN(states+2) - 2
	return m
}

func (m hider) fresh() Replay {
	at := 0
	return Replay{
		Budget: 10_000,
		Key:    func() string { return strconv.Itoa(m.keys[at]) },
		Can:    func(event string) bool { return m.next[at][event[0]-'a'] != -2 },
		Send: func(event string) error {
			if at = m.next[at][event[0]-'a']; at == -1 {
				return errors.New("illegal")
			}
			return nil
		},
	}
}

// reference reads the table: how many keys can be reached, whether a failure can, and whether the key is right.
func (m hider) reference() (keys int, fails, right bool) {
	rows, met, right := map[int][]int{}, map[int]bool{0: true}, true
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		var row []int
		for _, to := range m.next[queue[0]] {
			fails = fails || to == -1
			if to >= 0 && !met[to] {
				met[to] = true
				queue = append(queue, to)
			}
			if to >= 0 {
				to = m.keys[to]
			}
			row = append(row, to)
		}
		if other, ok := rows[m.keys[queue[0]]]; ok && !slices.Equal(row, other) {
			right = false
		}
		rows[m.keys[queue[0]]] = row
	}
	return len(rows), fails, right
}

var (
	blamedKey = regexp.MustCompile(`first is reached by (.*)\n\tthe second is reached by (.*)\n\tthen(?:, after (".*"),)? the first`)
	repeated  = regexp.MustCompile(`(\w|\([^)]*\)) (\d+) times`)
)

// observe makes the calls that an error lists, and returns all that can then be seen.
func (m hider) observe(lists ...string) string {
	calls := repeated.ReplaceAllStringFunc(strings.ReplaceAll(strings.Join(lists, ""), "no calls", ""), func(text string) string {
		parts := repeated.FindStringSubmatch(text)
		times, _ := strconv.Atoi(parts[2])
		return strings.Repeat(parts[1], times)
	})
	in := m.fresh()
	for _, call := range calls {
		if strings.ContainsRune("abc", call) && in.Send(string(call)) != nil {
			return "fails"
		}
	}
	return fmt.Sprint(in.Key(), " ", in.Can("a"), in.Can("b"), in.Can("c"))
}

func TestReplayAgreesWithItsTable(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(200) {
		m := randomHider(rand.New(rand.NewPCG(seed, 3)))
		keys, fails, right := m.reference()
		r, err := explore(t, replayed(m.fresh, letters...))
		seen[fmt.Sprint(right, fails)]++
		if right {
			if err != nil || r.States != keys || fails != (len(r.Violations) > 0) {
				t.Fatalf("seed %d: got %+v, %v; want %d states, and a failure: %v", seed, r, err, keys, fails)
			}
			continue
		}
		words := blamedKey.FindStringSubmatch(fmt.Sprint(err))
		if words == nil {
			t.Fatalf("seed %d: the key of %v is wrong, and the error is %v", seed, m, err)
		}
		first, second := strings.Fields(m.observe(words[1])), strings.Fields(m.observe(words[2]))
		if first[0] != second[0] || m.observe(words[1], words[3]) == m.observe(words[2], words[3]) {
			t.Fatalf("seed %d: this is not true of %v: %v", seed, m, err)
		}
	}
	if len(seen) < 4 {
		t.Errorf("too few kinds of machine: %v", seen)
	}
}

// ring has so many places. Its key leaves out the laps, and whether a turn was made at the start.
func ring(places int, fails func(laps int, turned bool, at int, event string) bool) vm.Model {
	return replayed(func() Replay {
		at, laps, turned := 0, 0, false
		return Replay{
			Key: func() string { return strconv.Itoa(at) },
			Send: func(event string) error {
				switch {
				case fails(laps, turned, at, event):
					return errors.New("worn out")
				case event == "go":
					at = (at + 1) % places
					laps += 1 - min(at, 1)
				default:
					turned = at == 0
				}
				return nil
			},
		}
	}, "go", "turn")
}

func TestReplayFindsWhatAKeyHides(t *testing.T) {
	for name, model := range map[string]vm.Model{
		"a limit on laps":              ring(3, func(laps int, _ bool, _ int, _ string) bool { return laps == 1000 }),
		"a limit that one edge tests":  ring(3, func(laps int, _ bool, at int, e string) bool { return laps > 99 && at == 2 && e == "turn" }),
		"a flag that is read far away": ring(40, func(_ int, turned bool, at int, e string) bool { return turned && at == 30 && e == "turn" }),
	} {
		_, err := explore(t, model)
		if text := fmt.Sprint(err); !strings.Contains(text, "does not fail, and the second fails (error: worn out)") {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}

type ticker struct {
	n    int
	tick func()
}

func (c *ticker) Up()         { c.tick() }
func (c *ticker) Down() error { return map[int]error{0: errors.New("empty")}[c.n] }

func endlessCounter() Replay {
	c := &ticker{}
	c.tick = func() { c.n++ }
	return Replay{Value: c, Key: func() string { return strconv.Itoa(c.n) }, Budget: 1000}
}

func TestReplayBeyondItsBudget(t *testing.T) {
	r, err := explore(t, replayed(endlessCounter, "up"))
	if err != nil || !strings.Contains(r.Incomplete, "ticker has more states than a Budget of 1000 calls") {
		t.Errorf("alone, it gives %+v, %v", r, err)
	}
	wantViolations(t, check(t, func() Model {
		user := statechart.New("user")
		first, second := user.State("first"), user.State("second")
		first.On("up").Goto(second)
		second.On("up").Goto(user.Final("done"))
		return statechart.Compose(user, statechart.Object(endlessCounter))
	}), "error [down] empty")
}

func TestReplayViolations(t *testing.T) {
	with := func(change func(r *Replay, n *int)) vm.Model {
		return replayed(func() Replay {
			n := 0
			r := Replay{Key: func() string { return strconv.Itoa(n) }, Can: func(string) bool { return n < 2 }, Send: func(string) error { n++; return nil }}
			change(&r, &n)
			return r
		}, "go")
	}
	for want, model := range map[string]vm.Model{
		"deadlock [go go]":     with(func(r *Replay, _ *int) { r.Rests = func() bool { return false } }),
		"invariant [] never":   with(func(r *Replay, _ *int) { r.Check = func() error { return errors.New("never") } }),
		"invariant [go] later": with(func(r *Replay, n *int) { r.Check = func() error { return map[int]error{1: errors.New("later")}[*n] } }),
		"panic [go] boom":      with(func(r *Replay, _ *int) { r.Send = func(string) error { panic("boom") } }),
	} {
		r, err := explore(t, model)
		if err != nil {
			t.Fatal(err)
		}
		wantViolations(t, r, want)
	}

	release := make(chan struct{})
	defer close(release)
	blocks := with(func(r *Replay, _ *int) { r.Send = func(string) error { <-release; return nil } })
	r, err := vm.Search(t.Context(), blocks, vm.Options{StepTimeout: 200 * time.Millisecond})
	if err != nil || !strings.Contains(r.Incomplete, `the last call of "go" on object has not returned`) {
		t.Errorf("a call that blocks gives %+v, %v", r, err)
	}
}

func TestReplayMistakes(t *testing.T) {
	key, send, made := func() string { return "" }, func(string) error { return nil }, 0
	for want, value := range map[string]any{
		"needs a Key":                   func() Replay { return Replay{Send: send} },
		"either Send or Value":          func() Replay { return Replay{Key: key} },
		"makes the object panics":       func() Replay { panic("no") },
		"pass a func() statechart.Repl": Replay{Key: key, Send: send},
		"to have an object replayed":    func() *ticker { return nil },
		"can be replayed":               &ticker{},
		"object is not repeatable": func() Replay {
			made++
			return Replay{Key: func() string { return strconv.Itoa(made) }, Send: send}
		},
	} {
		if _, err := statechart.Compile(statechart.Object(value, "up"), statechart.Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
