// Package iter is the interpreter's stand-in for the standard one.
package iter

type (
	Seq[V any]     func(yield func(V) bool)
	Seq2[K, V any] func(yield func(K, V) bool)
)

// pull is the standard Pull, for a sequence without values. The interpreter sets it.
var pull func(func(yield func(struct{}) bool)) (next func() (struct{}, bool), stop func())

func Pull2[K, V any](seq Seq2[K, V]) (next func() (K, V, bool), stop func()) {
	var key K
	var value V
	resume, stop := pull(func(yield func(struct{}) bool) {
		seq(func(k K, v V) bool {
			key, value = k, v
			return yield(struct{}{})
		})
	})
	return func() (k K, v V, ok bool) {
		if _, ok = resume(); ok {
			k, v = key, value
		}
		return k, v, ok
	}, stop
}

func Pull[V any](seq Seq[V]) (next func() (V, bool), stop func()) {
	pair, stop := Pull2(func(yield func(V, bool) bool) { seq(func(v V) bool { return yield(v, true) }) })
	return func() (V, bool) {
		v, _, ok := pair()
		return v, ok
	}, stop
}
