// Package functions has plain Go functions for prove, verify and upgrade. Their data has far too
// many values to enumerate.
package functions

// Lock never takes a lock that it holds. The proof needs to know that old equals next while it does.
func Lock(old, next uint32, contended func() bool) {
	held := false
	for old != next {
		if held {
			panic("the lock is taken twice")
		}
		held = true
		old = next
		if contended() {
			held = false
			next++
		}
	}
}

// Transfers neither makes money nor overdraws an account.
func Transfers(total int64, amount func() int64, back func() bool) {
	a, b := total, int64(0)
	for total >= 0 {
		from, to := &a, &b
		if back() {
			from, to = to, from
		}
		if n := amount(); 0 < n && n <= *from {
			*from -= n
			*to += n
		}
		if a < 0 || b < 0 || a+b != total {
			panic("the books do not balance")
		}
	}
}

// HastyRing lets its index get one too far.
func HastyRing(more func() bool) {
	var ring [1000]int
	for head := 0; more(); {
		ring[head]++
		head++
		if head > len(ring) {
			head = 0
		}
	}
}

// Bucket forgets that the smallest integer has no opposite.
func Bucket(hash int64) {
	var buckets [10]int
	if hash < 0 {
		hash = -hash
	}
	buckets[hash%10]++
}
