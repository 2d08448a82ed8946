package driver

import (
	"iter"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// The names in this file are for generated code only. The command adds calls of
// them to a copy of the model's source, to find the mistakes that
// docs/reference/soundness.md lists.

// ProbeVersion is for generated code only. It changes whenever a probe or the
// plan does, and the command refuses a module that has another.
const ProbeVersion = audit.Version

// Funcs is for generated code only. It is the argument of [Main].
type Funcs = map[string]any

// Audited is for generated code only. It ends package initialisation, and ties
// each of the functions to its part of the plan.
func Audited(plan string, funcs Funcs) Funcs { return audit.Install(plan, funcs) }

// Tested is for generated code only. It keeps the plan of a test binary.
func Tested(plan string) { audit.TestPlan = plan }

// Building is for generated code only. It reports whether packages are being
// initialised or a model is being built.
func Building() bool { return audit.Building.Load() }

// Keep is for generated code only. It registers a variable that outlives the
// steps, and returns true.
func Keep(variable int, value any) bool { return audit.Keep(variable, value) }

// KeepReceiver is for generated code only. It registers the receiver of a
// method value, or the variable of a Param.
func KeepReceiver[T any](x T, variable int) T {
	if audit.Building.Load() {
		audit.Keep(variable, x)
	}
	return x
}

// Then is for generated code only. It lets a probe run inside an expression.
func Then[T any](_ bool, x T) T { return x }

// Sharing is for generated code only. It reports whether [Use] or [Touch] does anything.
func Sharing() bool { return audit.Sharing || audit.Tracking }

// Use is for generated code only. It checks that what x refers to is not
// another chart's.
func Use[T any](x T, site int) T {
	if audit.Sharing {
		audit.Use(x, site)
	}
	return x
}

// Touch is for generated code only. It is [Use], and also records the access for
// a loop over a map that is running.
func Touch[T any](x T, site int) T {
	if audit.Tracking || audit.Sharing && !audit.Building.Load() {
		audit.Touch(x, site)
	}
	return x
}

// TouchEntry is for generated code only. It is [Touch] for one entry of a map.
func TouchEntry[M, K any](m M, site int, key K) M {
	if audit.Tracking || audit.Sharing && !audit.Building.Load() {
		audit.TouchEntry(m, key, site)
	}
	return m
}

// Try is for generated code only. It runs a probe on a copy of an expression,
// leaves any panic to the original, and returns true.
func Try(probe func()) (ok bool) {
	defer func() { _, ok = recover(), true }()
	probe()
	return
}

// Outside is for generated code only. It marks a place that the audit cannot follow.
func Outside[T any](x T, site int) T {
	audit.Outside(site)
	return x
}

// Func is for generated code only. It returns a function that probes each call
// of f, which has no probes of its own. The receiver is nil unless f is a method value.
func Func[F any](f F, site int, receiver any) F { return audit.Func(f, site, receiver).(F) }

// Made is for generated code only. It is [Func] for a function that a library has
// just made from an operand, which may be nil.
func Made[F any](f F, site int, operand any) F { return audit.Made(f, site, operand).(F) }

// NewChannel is for generated code only. It notes where a channel was made.
func NewChannel[C any](c C) C {
	audit.NewChannel(c)
	return c
}

// Channel is for generated code only. It ends a step that uses a channel which
// no step made.
func Channel[C any](c C, site int) C {
	audit.Channel(c, site)
	return c
}

// Timer is for generated code only. It ends a step that stops or resets a real timer.
func Timer[T any](x T, site int) T {
	audit.Timer(x, site)
	return x
}

// All is for generated code only. It ranges over a map in the order that the audit
// picks, which is always one that Go allows.
func All[M ~map[K]V, K comparable, V any](m M, site, shape int) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		keys, values := make([]K, 0, len(m)), make([]V, 0, len(m))
		for key, value := range m {
			keys, values = append(keys, key), append(values, value)
		}
		grew := func() bool {
			added := len(m)
			for _, key := range keys {
				if _, ok := m[key]; ok || key != key {
					added--
				}
			}
			return added > 0
		}
		loop := audit.NewLoop(keys, values, site, shape)
		defer loop.End()
		for i := loop.Next(); i >= 0; i = loop.Next() {
			if audit.Tracking {
				loop.Visit(m, keys[i])
			}
			value, ok := m[keys[i]]
			if key := keys[i]; key != key { // a NaN cannot be looked up
				value, ok = values[i], len(m) > 0
			}
			if ok && !yield(keys[i], value) {
				loop.Leave()
				return
			}
			if loop.ChecksGrowth() && grew() {
				loop.Grew()
			}
		}
		if !grew() || !loop.Grew() {
			return
		}
		old := map[K]bool{}
		for _, key := range keys {
			old[key] = true
		}
		for key, value := range m {
			if !old[key] && key == key && !yield(key, value) {
				return
			}
		}
	}
}

// Keys is for generated code only. It is maps.Keys by way of [All].
func Keys[M ~map[K]V, K comparable, V any](m M, site, shape int) iter.Seq[K] {
	return func(yield func(K) bool) { All(m, site, shape)(func(key K, _ V) bool { return yield(key) }) }
}

// Values is for generated code only. It is maps.Values by way of [All].
func Values[M ~map[K]V, K comparable, V any](m M, site, shape int) iter.Seq[V] {
	return func(yield func(V) bool) { All(m, site, shape)(func(_ K, value V) bool { return yield(value) }) }
}

// DeleteFunc is for generated code only. It is maps.DeleteFunc by way of [All].
func DeleteFunc[M ~map[K]V, K comparable, V any](m M, unwanted func(K, V) bool, site, shape int) {
	for key, value := range All(m, site, shape) {
		if unwanted(key, value) {
			delete(m, key)
		}
	}
}

// Equal is for generated code only. It is maps.Equal by way of [All].
func Equal[M1, M2 ~map[K]V, K, V comparable](a M1, b M2, site, shape int) bool {
	return EqualFunc(a, b, func(x, y V) bool { return x == y }, site, shape)
}

// EqualFunc is for generated code only. It is maps.EqualFunc by way of [All].
func EqualFunc[M1 ~map[K]V1, M2 ~map[K]V2, K comparable, V1, V2 any](a M1, b M2, equal func(V1, V2) bool, site, shape int) bool {
	if len(a) != len(b) {
		return false
	}
	for key, x := range All(a, site, shape) {
		if y, ok := b[key]; !ok || !equal(x, y) {
			return false
		}
	}
	return true
}

// Key is for generated code only. It notes under which key or index a loop over a map writes.
func Key[K any](key K, site int) K {
	audit.Wrote(key, site)
	return key
}

// Less is for generated code only. It checks how package sort is about to order a list.
func Less[S ~[]E, E any](less func(i, j int) bool, site int, list S) func(i, j int) bool {
	audit.Sorts(site, len(list), less)
	return less
}

// Compare is for generated code only. It checks how package slices is about to order a list.
func Compare[S ~[]E, E any](compare func(a, b E) int, site int, list S) func(a, b E) int {
	audit.Sorts(site, len(list), func(i, j int) bool { return compare(list[i], list[j]) < 0 })
	return compare
}
