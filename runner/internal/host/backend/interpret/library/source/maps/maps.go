// Package maps is the interpreter's stand-in for the standard one.
package maps

import "iter"

func All[M ~map[K]V, K comparable, V any](m M) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for key, value := range m {
			if more := yield(key, value); !more {
				break
			}
		}
	}
}

func Keys[M ~map[K]V, K comparable, V any](m M) iter.Seq[K] {
	return func(yield func(K) bool) { All(m)(func(key K, _ V) bool { return yield(key) }) }
}

func Values[M ~map[K]V, K comparable, V any](m M) iter.Seq[V] {
	return func(yield func(V) bool) { All(m)(func(_ K, value V) bool { return yield(value) }) }
}

func Insert[M ~map[K]V, K comparable, V any](m M, entries iter.Seq2[K, V]) {
	entries(func(key K, value V) bool {
		m[key] = value
		return true
	})
}

func Collect[K comparable, V any](entries iter.Seq2[K, V]) map[K]V {
	result := map[K]V{}
	Insert(result, entries)
	return result
}

func Copy[To ~map[K]V, From ~map[K]V, K comparable, V any](to To, from From) { Insert(to, All(from)) }

func Clone[M ~map[K]V, K comparable, V any](m M) M {
	if m == nil {
		return nil
	}
	return Collect(All(m))
}

func DeleteFunc[M ~map[K]V, K comparable, V any](m M, unwanted func(K, V) bool) {
	for key, value := range m {
		if unwanted(key, value) {
			delete(m, key)
		}
	}
}

func Equal[A, B ~map[K]V, K, V comparable](a A, b B) bool {
	return EqualFunc(a, b, func(x, y V) bool { return x == y })
}

func EqualFunc[A ~map[K]V, B ~map[K]W, K comparable, V, W any](a A, b B, equal func(V, W) bool) bool {
	same := len(a) == len(b)
	for key, x := range a {
		y, found := b[key]
		same = same && found && equal(x, y)
	}
	return same
}
