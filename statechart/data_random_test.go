package statechart_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
)

type parcel struct {
	name  string
	count int8
	next  *parcel
}

// A depot is data of every kind, which a chart that is alone saves section by section.
type depot struct {
	open   bool
	stock  map[string]int
	wide   map[int8]bool // may outgrow a group of slots
	bins   map[[2]int8][]string
	queue  []*parcel
	held   *parcel
	home   *parcel // there when the model is built
	sign   string
	token  any
	spare  map[string]int
	volume [3]int8
}

func newDepot() *depot {
	return &depot{stock: map[string]int{}, wide: map[int8]bool{}, bins: map[[2]int8][]string{}, queue: make([]*parcel, 0, 1), home: &parcel{}}
}

// chores each change a depot, in one of two ways. The last ones make aliases.
var chores = []func(d *depot, way int){
	func(d *depot, way int) { d.open = way == 0 },
	func(d *depot, way int) { d.stock["ab"[way:]] = (d.stock["ab"[way:]] + 1) % 3 },
	func(d *depot, way int) { delete(d.stock, "ab"[way:]) },
	func(d *depot, _ int) { clear(d.stock) },
	func(d *depot, way int) {
		for i := range int8(8 + way) {
			d.wide[i] = way == 0
		}
	},
	func(d *depot, way int) { delete(d.wide, int8(7+way)) },
	func(d *depot, way int) { d.bins[[2]int8{1, int8(way)}] = []string{d.sign} },
	func(d *depot, way int) {
		if len(d.queue) < 2 {
			d.queue = append(d.queue, &parcel{name: "a long name"[way:]})
		}
	},
	func(d *depot, _ int) {
		if len(d.queue) > 0 {
			d.held, d.queue = d.queue[0], d.queue[1:]
		}
	},
	func(d *depot, way int) {
		if d.held != nil {
			d.held.count = int8(way)
		}
	},
	func(d *depot, way int) { d.held = [...]*parcel{nil, d.home}[way] },
	func(d *depot, way int) { d.home.next = [...]*parcel{d.home, {name: d.sign}}[way] },
	func(d *depot, way int) { d.sign = fmt.Sprint("sign", way) },
	func(d *depot, way int) { d.token = [...]any{d.sign, []int{len(d.queue)}}[way] },
	func(d *depot, way int) { d.spare = [...]map[string]int{maps.Clone(d.stock), d.stock}[way] },
	func(d *depot, way int) { d.volume[2*way] = int8(len(d.stock)) },
	func(d *depot, _ int) {
		if d.spare != nil {
			d.spare["b"] = 1
		}
	},
	func(d *depot, way int) {
		if len(d.queue) > way {
			d.held = d.queue[way]
		}
	},
	func(d *depot, way int) {
		if d.held != nil {
			d.held.next = [...]*parcel{d.held, nil}[way]
		}
	},
	func(d *depot, way int) { d.token = [...]any{d.held, d.spare}[way] },
}

// String spells all that the chores can tell, aliases included.
func (d *depot) String() string {
	var names []string
	var spell func(v any) string
	spell = func(v any) string {
		switch v.(type) {
		case *parcel, map[string]int:
		default:
			return fmt.Sprintf("%#v", v)
		}
		address := fmt.Sprintf("%T%p", v, v)
		if i := slices.Index(names, address); i >= 0 {
			return fmt.Sprint("#", i)
		}
		names = append(names, address)
		if p, _ := v.(*parcel); p != nil {
			return fmt.Sprintf("{%q %d %s}", p.name, p.count, spell(p.next))
		}
		return fmt.Sprintf("%#v", v)
	}
	text := fmt.Sprintln(d.open, spell(d.home), spell(d.stock), d.wide, d.bins, spell(d.held), d.sign, spell(d.token), spell(d.spare), d.volume)
	for _, p := range d.queue {
		text += spell(p)
	}
	return text
}

// countDepots does each sequence of chores on a new depot. It gives up at so many states.
func countDepots(picked []int, most int) (states int) {
	seen := map[string]bool{newDepot().String(): true}
	for queue := [][][2]int{nil}; len(queue) > 0 && len(seen) < most; queue = queue[1:] {
		for i := range 2 * len(picked) {
			path, d := append(slices.Clip(queue[0]), [2]int{picked[i/2], i % 2}), newDepot()
			for _, step := range path {
				chores[step[0]](d, step[1])
			}
			if text := d.String(); !seen[text] {
				seen[text], queue = true, append(queue, path)
			}
		}
	}
	return len(seen)
}

func TestRandomData(t *testing.T) {
	seeds, most := uint64(200), 600
	if testing.Short() {
		seeds, most = 30, 150
	}
	for seed := range seeds {
		r := rand.New(rand.NewPCG(seed, 0))
		picked := append(r.Perm(len(chores))[:2+r.IntN(3)], [][]int{nil, {7, 8}, {1}}[r.IntN(3)]...)
		want := countDepots(picked, most)
		if want >= most {
			continue
		}
		build := func() Model {
			d := newDepot()
			c := sc.New("depot").Data(d)
			s := c.State("s")
			for i, chore := range picked {
				if i%2 == 0 {
					s.On(fmt.Sprint("either", i)).Do(func(s *Step) { chores[chore](d, s.Choose(2)) })
					continue
				}
				s.On(fmt.Sprint("one", i)).Do(func(*Step) { chores[chore](d, 0) })
				s.On(fmt.Sprint("other", i)).Do(func(*Step) { chores[chore](d, 1) })
			}
			return c
		}
		got, err := vm.Search(t.Context(), compiled(build, sc.Options{Slices: heap.Elements}), vm.Options{Workers: 2, DepthFirst: seed%4 == 0})
		if err != nil || got.States != want {
			t.Fatalf("chores %v: got %+v and %v, want %d states", picked, got, err, want)
		}
	}
}
