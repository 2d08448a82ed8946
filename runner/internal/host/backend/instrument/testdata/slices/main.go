// This program runs the steps that the test generates beside it, along every short path,
// once with backtracking and once without, and prints where the two differ.
package main

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm/heap"
)

type node struct{ q []int }

type data struct {
	a, b  []int
	m     map[int][]int
	nodes map[int]node
	rows  [][]int
	n, o  node
	p     *int
	box   any
	i, x  int
	buf   bytes.Buffer
	text  []byte
}

// newData gives the slices no array, or one with or without room.
func newData(room int) *data {
	d := &data{m: map[int][]int{}, nodes: map[int]node{}, rows: make([][]int, 2)}
	if room > 0 {
		d.a, d.m[0], d.rows[0], d.n.q = make([]int, 1, room), make([]int, 1, room), make([]int, 1, room), make([]int, 1, room)
	}
	return d
}

// A Program is a model without a chart.
type Program struct {
	d     *data
	steps []func()
}

func (p *Program) Steps() int { return len(p.steps) }

func with(p []int, v int) []int { p = append(p, v); return p }
func rest(p []int) []int        { return p[min(1, len(p)):] }
func push(p *[]int, v int)      { *p = append(*p, v) }
func same[T any](v T) T         { return v }

func total(p []int) (sum int) {
	for _, v := range p {
		sum += v
	}
	return sum
}

func (n *node) push(v int) { n.q = append(n.q, v) }
func (n node) get() []int  { return n.q }

// take runs a step, and returns all that plain code can see afterwards.
func (p *Program) take(step int) (seen string) {
	defer func() {
		if recover() != nil {
			seen = "panic"
		}
	}()
	p.steps[step]()
	d, target := p.d, -1
	if d.p != nil {
		target = *d.p
	}
	return fmt.Sprint(d.a, d.b, d.m, d.nodes, d.rows, d.n, d.o, target, d.box, d.i, d.x, d.buf.Bytes(), d.text)
}

func (p *Program) capture(detail heap.Detail) *heap.Data {
	roots := []heap.Root{{Name: "d", Pointer: p.d}}
	constants := heap.NewConstants(roots, nil)
	constants.Keep(detail)
	return must(heap.New(roots, constants))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

const depth = 5

// compare returns a path on which backtracking goes astray, or nil.
func compare(build func() *Program, detail heap.Detail) []int {
	searcher := build()
	data := searcher.capture(detail)
	var visit func(path []int, state []byte) []int
	visit = func(path []int, state []byte) []int {
		for step := range searcher.Steps() {
			path, plain := append(slices.Clip(path), step), build()
			var plainData *heap.Data
			if len(path) < depth { // which is slow, and the last step would only show it sooner
				plainData = plain.capture(detail)
			}
			for _, step := range path[:len(path)-1] {
				plain.steps[step]()
			}
			data.Load(state)
			want := plain.take(step)
			if searcher.take(step) != want {
				return path
			}
			if want == "panic" || plainData == nil {
				continue
			}
			next := must(data.Save(nil))
			if !bytes.Equal(next, must(plainData.Save(nil))) {
				return path
			}
			if astray := visit(path, next); astray != nil {
				return astray
			}
		}
		return nil
	}
	return visit(nil, must(data.Save(nil)))
}

type trial struct {
	name   string
	build  func() *Program
	detail heap.Detail
}

var trials []trial

func main() {
	for _, t := range trials {
		if path := compare(t.build, t.detail); path != nil {
			fmt.Println(t.name, "with detail", t.detail, "goes astray after steps", path)
		}
	}
}
