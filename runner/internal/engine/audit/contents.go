package audit

import (
	"hash/maphash"
	"maps"
	"math"
	"reflect"
	"slices"
)

// contents sums up what the closures of one instance have captured, by variable.
type contents map[int]content

type content struct {
	captures int
	sum      uint64
}

func contentsOf(captures []capture) contents {
	all, h := contents{}, hasher{}
	for _, c := range captures {
		if c.variable >= 0 && !plan.Variables[c.variable].Sink {
			old := all[c.variable]
			all[c.variable] = content{old.captures + 1, old.sum + h.hash(reflect.ValueOf(c.value), mostDepth)}
		}
	}
	return all
}

// difference returns a variable that two instances have captured equally often, with other values.
func (a contents) difference(b contents) (Variable, bool) {
	for _, id := range slices.Sorted(maps.Keys(a)) {
		if a[id].captures == b[id].captures && a[id].sum != b[id].sum {
			return plan.Variables[id], true
		}
	}
	return Variable{}, false
}

// A hasher hashes values as far as code with probes can see them. It keeps the hash of each reference.
type hasher map[reference]uint64

type reference struct {
	visit
	depth int
}

// transparent lists the packages whose unexported fields are hashed too, since their methods reveal these.
var transparent = []string{"container/list", "container/ring", "math/big", "math/rand", "math/rand/v2", "sync/atomic"}

var seed = maphash.MakeSeed()

func mix(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }

func (h hasher) hash(v reflect.Value, depth int) (sum uint64) {
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
		return 0
	case v.CanInt():
		return mix(1, uint64(v.Int()))
	case v.CanUint():
		return mix(1, v.Uint())
	case v.CanFloat():
		return mix(1, math.Float64bits(v.Float()))
	case kind == reflect.String:
		return maphash.String(seed, v.String())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if f := v.Type().Field(i); visible(f) || slices.Contains(transparent, f.PkgPath) {
				sum = mix(sum, h.hash(v.Field(i), depth))
			}
		}
		return sum
	case kind == reflect.Array:
		return h.elements(v, depth)
	case v.IsZero():
		return 0
	case depth == 0:
	case kind == reflect.Interface:
		return mix(maphash.String(seed, v.Elem().Type().String()), h.hash(v.Elem(), depth-1))
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map:
		return h.target(v, depth)
	}
	return 1
}

func (h hasher) elements(v reflect.Value, depth int) (sum uint64) {
	for i := range v.Len() {
		sum = mix(sum, h.hash(v.Index(i), depth))
	}
	return sum
}

// target hashes what a pointer, slice or map refers to.
func (h hasher) target(v reflect.Value, depth int) uint64 {
	key := reference{visit{address: v.Pointer(), typ: v.Type()}, depth}
	if v.Kind() == reflect.Slice {
		key.size = uintptr(v.Len())
	}
	sum, ok := h[key]
	switch {
	case ok:
		return sum
	case v.Kind() == reflect.Pointer:
		sum = mix(1, h.hash(v.Elem(), depth-1))
	case v.Kind() == reflect.Slice:
		sum = h.elements(v, depth-1)
	default:
		for key, value := range v.Seq2() {
			sum += mix(h.hash(key, depth-1), h.hash(value, depth-1))
		}
	}
	h[key] = sum
	return sum
}
