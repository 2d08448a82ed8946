// The random programs are added to this package.
package main

import (
	"errors"
	"fmt"
	"strings"
)

type color uint8

func (c color) String() string { return fmt.Sprint("color", uint8(c)) }
func (c color) area() int      { return int(c) * 2 }

type point struct {
	x, y int
	c    color
}

func (p point) area() int    { return p.x * p.y }
func (p *point) move(by int) { p.x += by }
func (p *point) bump() int   { p.y++; return p.y }
func (p point) moved() point { p.x++; return p }

type box struct {
	point
	next *point
	grid [3]int16
	tag  string
}

type shape interface{ area() int }

var errOdd = errors.New("odd")

type pair[K comparable, V any] struct {
	k K
	v V
}

func (p pair[K, V]) swap() (V, K) { return p.v, p.k }

func sum[T ~int | ~int8 | ~uint16](xs ...T) (total T) {
	for _, x := range xs {
		total += x
	}
	return total
}

func upTo(n int) func(func(int, color) bool) {
	return func(yield func(int, color) bool) {
		for i := range n {
			if !yield(i, color(i)) {
				return
			}
		}
	}
}

type journal struct{ strings.Builder }

func (j *journal) log(values ...any) { fmt.Fprintln(j, values...) }

func (j *journal) catch() {
	if r := recover(); r != nil {
		j.log("panic:", r)
	}
}

func main() {
	for i := range programs {
		fmt.Printf("%q\n", Run(i))
	}
}

func Run(i int) string {
	var j journal
	programs[i](&j)
	return j.String()
}
