package statechart_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// busyChart has regions whose transitions have arguments, choices, targets and raised events. Guards
// and actions read every Param's variable, also where their own label does not set it.
func busyChart(seed uint64) *sc.Chart {
	r := rand.New(rand.NewPCG(seed, 23))
	var d struct {
		n    [2]uint8
		wide int64
		arg  int8 // a Param's variable among the data
	}
	var (
		odd  bool
		a    int
		b    int16
		name string
	)
	c := sc.New("busy").Data(&d, &odd).Internal("inner")
	all := c.State("all")
	for i := range 1 + r.IntN(3) {
		region := all
		if seed%3 > 0 {
			region = all.Region(fmt.Sprint("r", i))
		} else if i > 0 {
			break
		}
		states := []*sc.State{region.State("x"), region.State("y"), region.State("z")}
		if r.IntN(4) == 0 {
			states[1].Entry(func(*sc.Step) { odd = !odd })
			states[2].Exit(func(*sc.Step) { d.n[0] = 0 })
		}
		states[1].On("inner").Goto(states[2])
		sum := func() int {
			total := a + 2*int(b) + int(d.arg) + len(name) + int(d.n[i%2])
			if states[0].Active() {
				total++
			}
			return total
		}
		for _, s := range states {
			for j := range 1 + r.IntN(3) {
				t := s.On(fmt.Sprint(s, j))
				for _, param := range []func(){
					func() { t.Param(&a, 1, 2) }, func() { t.Param(&b, 1, 2) }, func() { t.Param(&d.arg, 1) }, func() { t.Param(&name, "n") },
				} {
					if r.IntN(5) == 0 {
						param()
					}
				}
				if k := r.IntN(6); k < 3 {
					t.If(func() bool { return sum()%3 != k })
				}
				to, ways, k := states[r.IntN(3)], []int{1, 2, 3, 40}[r.IntN(10)/3], r.IntN(9)
				if k > 0 && r.IntN(2) == 0 {
					t.Goto(to)
				}
				if k == 8 {
					continue
				}
				t.Do(func(s *sc.Step) {
					value := sum()
					if ways > 1 {
						value += s.Choose(ways)
					}
					d.n[k%2], a = uint8(value%3), a*2
					switch {
					case k == 0 && value%2 == 0:
						s.Goto(to)
					case k == 1 && value%2 == 0:
						s.Send("inner")
					case k == 2:
						s.Assert(seed%4 > 0 || value != 5 || !odd, "five")
					case k == 3 && value == 3:
						d.wide, odd = -int64(s.Choose(2)), !odd
					}
				})
			}
		}
	}
	return c
}

type edgeCounter struct{}

func (edgeCounter) StateAdvanced(vm.Transition) {}

// A search that is told of each edge takes the steps one by one, in the general way.
func TestBatchesAgreeWithSingleSteps(t *testing.T) {
	for seed := range uint64(300) {
		model := func() (*vm.Network, error) {
			net, err := sc.Compile(busyChart(seed), sc.Options{})
			if err == nil {
				net.Trusted = true // or else the first steps would all be repeated, and not batched
			}
			return net, err
		}
		got, err := vm.Search(t.Context(), model, vm.Options{AllErrors: true})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		want, err := vm.Search(t.Context(), model, vm.Options{AllErrors: true, Listeners: []vm.Listener{edgeCounter{}}})
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: got %+v, want %+v, %v", seed, got, want, err)
		}
	}
}
