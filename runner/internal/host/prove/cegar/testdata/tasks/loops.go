// Package tasks has functions whose names tell whether they can panic.
package tasks

func assert(ok bool) {
	if !ok {
		panic("assertion")
	}
}

func SafeMillion() {
	i := 0
	for i < 1_000_000 {
		i++
	}
	assert(i == 1_000_000)
}

func UnsafeMillion() {
	i := 0
	for i <= 1_000_000 {
		i++
	}
	assert(i == 1_000_000)
}

func SafeUpAndDown(n uint32) {
	var x uint32
	for i := uint32(0); i < n; i++ {
		x++
	}
	for j := n; j > 0; j-- {
		x--
	}
	assert(x == 0)
}

func SafeDouble(n int32) {
	if n < 0 || n > 100_000_000 {
		return
	}
	var sum int32
	for range n {
		sum += 2
	}
	assert(sum == 2*n && sum >= 0)
}

func UnsafeDouble(n int32) {
	var sum int32
	for range n {
		sum += 64
	}
	assert(sum >= 0)
}

func SafeTriple(coin func() bool) {
	var i, a, b uint64
	for coin() {
		if coin() {
			a, b = a+1, b+2
		} else {
			a, b = a+2, b+1
		}
		i++
	}
	assert(a+b == 3*i)
}

func SafeEven(coin func() bool) {
	var x uint32
	for coin() {
		if coin() {
			x += 2
		} else {
			x -= 6
		}
	}
	assert(x != 12345)
}

func SafeSevens(coin func() bool) {
	x := 0
	for coin() && x < 1_000_000 {
		x += 7
	}
	assert(x != 500_000)
}

func SafePhases() {
	x, y := 0, 500_000
	for x < 1_000_000 {
		if x++; x > 500_000 {
			y++
		}
	}
	assert(y == 1_000_000)
}

func UnsafePhases() {
	x, y := 0, 5_000_000
	for x < 10_000_000 {
		if x++; x >= 5_000_000 {
			y++
		}
	}
	assert(y == 10_000_000)
}

func UnsafeDeep(coin func() bool) {
	for n := 0; coin(); n++ {
		assert(n != 123_456)
	}
}

func UnsafeNeedle(n uint32) {
	var x uint32
	for i := uint32(0); i < n; i++ {
		x += 3
	}
	assert(x+n != 4_000_000)
}

func UnsafeShort(coin func() bool) {
	var n int16
	for coin() {
		n++
	}
	assert(n >= 0)
}

func UnsafeMixture(coin func() bool) {
	var x, y int
	for coin() {
		if coin() {
			x++
		} else {
			y++
		}
	}
	assert(x != 1000 || y != 2000)
}

func SafeNested(n, m int) {
	for i := 0; i < n; i++ {
		k := i
		for j := 0; j < m; j++ {
			assert(k >= 0 && j >= 0)
			if k < n {
				k++
			}
		}
		assert(k <= n && i <= k)
	}
}

func UnsafeNested() {
	count := 0
	for i := 0; i < 200; i++ {
		for j := 0; j < i; j++ {
			count++
		}
	}
	assert(count != 19900)
}

func SafeSwap(a, b int64, coin func() bool) {
	x, y := a, b
	for coin() {
		x, y = y, x
	}
	assert(x == a && y == b || x == b && y == a)
}

func SafeMeet(low, high int) {
	if low > high {
		return
	}
	for low < high {
		if low++; low < high {
			high--
		}
	}
	assert(low == high)
}

func SafeEuclid(a, b uint64) uint64 {
	if a == 0 {
		return 0
	}
	for b != 0 {
		a, b = b, a%b
	}
	return 100 / a
}

func SafeDigits(n uint64) {
	var digits [20]byte
	for i := 0; n > 0; n /= 10 {
		digits[i] = byte(n % 10)
		i++
	}
}

func UnsafeDigits(n uint64) {
	var digits [19]byte
	for i := 0; n > 0; n /= 10 {
		digits[i] = byte(n % 10)
		i++
	}
}

func SafeBitCount(x uint32) {
	n := 0
	for ; x != 0; x >>= 1 {
		n += int(x & 1)
	}
	assert(n <= 32)
}

func SafeSquares(n uint16) {
	var i, sum uint16
	for ; i < n; i++ {
		sum += 2*i + 1
	}
	assert(sum == i*i)
}

func SafeAverage(n int, sample func() uint8) {
	if n <= 0 || n > 1000 {
		return
	}
	sum := 0
	for range n {
		sum += int(sample())
	}
	assert(sum >= 0 && sum <= 255_000)
}

func SafeBackoff(coin func() bool) {
	delay := int32(1)
	for coin() {
		delay = min(2*delay, 1<<20)
		assert(delay > 0)
	}
}

func UnsafeBackoff(coin func() bool) int64 {
	delay := int64(1)
	for coin() {
		delay *= 2
	}
	return 1000 / delay
}

func SafeGap(coin func() bool) {
	var sent, acked uint32
	for coin() {
		if sent-acked < 8 && coin() {
			sent++
		} else if acked != sent {
			acked++
		}
		assert(sent-acked <= 8)
	}
}

func SafeXor(key uint64, next func() uint64, coin func() bool) {
	a, b := key, uint64(0)
	for coin() {
		v := next()
		a, b = a^v, b^v
	}
	assert(a^b == key)
}

func SafeDivision(x, y uint32) {
	if y == 0 {
		return
	}
	q, r := uint32(0), x
	for r >= y {
		q, r = q+1, r-y
	}
	assert(q*y+r == x && r < y)
}

func SafeCountdown(n uint64) {
	x, y := n, uint64(0)
	for x > 0 {
		x, y = x-1, y+1
	}
	assert(y == n)
}

func SafeStride(n int) {
	if n < 0 || n > 1<<40 {
		return
	}
	i := 0
	for i < n {
		i += 4
	}
	assert(i%4 == 0 && i-n < 4)
}

func SafeTriangle(n uint8) {
	sum := 0
	for i := 0; i <= int(n); i++ {
		sum += i
	}
	assert(sum <= 32640)
}

func UnsafeCollatz(n uint32) {
	for steps := 0; 1 < n && (n <= 100 || steps > 0); steps++ {
		if n%2 == 0 {
			n /= 2
		} else {
			n = 3*n + 1
		}
		assert(steps <= 115)
	}
}

func SafeFibonacci(coin func() bool) {
	for a, b := uint64(0), uint64(1); coin() && b < 1<<60; {
		a, b = b, a+b
		assert(a <= b)
	}
}

func SafeReverse(n int, from [200]byte) {
	var to [200]byte
	for i, j := 0, 199; i < n && j >= 0; i, j = i+1, j-1 {
		to[i] = from[j]
	}
}
