package tasks

type mutex struct{ held bool }

func (m *mutex) lock()   { assert(!m.held); m.held = true }
func (m *mutex) unlock() { assert(m.held); m.held = false }

func SafeLocks(coin func() bool) {
	var a, b, c mutex
	for coin() {
		p, q, r := coin(), coin(), coin()
		if p {
			a.lock()
		}
		if q {
			b.lock()
		}
		if r {
			c.lock()
		}
		for coin() {
		}
		if p {
			a.unlock()
		}
		if q {
			b.unlock()
		}
		if r {
			c.unlock()
		}
	}
}

func SafeDriver(packets uint32, request func() bool) {
	var m mutex
	for {
		m.lock()
		old := packets
		if request() {
			m.unlock()
			packets++
		}
		if packets == old {
			break
		}
	}
	m.unlock()
}

func SafeReaders(op func() uint8) {
	readers, writer := 0, false
	for {
		switch op() {
		case 0:
			if !writer && readers < 1<<30 {
				readers++
			}
		case 1:
			if readers > 0 {
				readers--
			}
		case 2:
			writer = writer || readers == 0
		case 3:
			writer = false
		default:
			return
		}
		assert(readers >= 0 && !(writer && readers > 0))
	}
}

func peterson(who func() bool, yields bool) {
	var pc [2]uint8
	var wants [2]bool
	turn := 0
	for {
		me := 0
		if who() {
			me = 1
		}
		switch pc[me] {
		case 0:
			wants[me], pc[me] = true, 1
		case 1:
			if turn, pc[me] = me, 2; yields {
				turn = 1 - me
			}
		case 2:
			if !wants[1-me] || turn == me {
				pc[me] = 3
			}
		case 3:
			wants[me], pc[me] = false, 0
		}
		assert(pc[0] != 3 || pc[1] != 3)
	}
}

func SafePeterson(who func() bool)   { peterson(who, true) }
func UnsafePeterson(who func() bool) { peterson(who, false) }

func SafeTickets(who func() bool) {
	var next, serving, a, b uint64
	var pcA, pcB int
	step := func(pc *int, ticket *uint64) {
		switch {
		case *pc == 0:
			*ticket, *pc = next, 1
			next++
		case *pc == 1 && *ticket == serving:
			*pc = 2
		case *pc == 2:
			*pc = 0
			serving++
		}
	}
	for {
		if who() {
			step(&pcA, &a)
		} else {
			step(&pcB, &b)
		}
		assert(pcA != 2 || pcB != 2)
	}
}

type phase int

const (
	idle phase = iota
	connecting
	open
	closing
)

func SafeConnection(event func() int) {
	state, retries, fd := idle, 0, -1
	for {
		switch e := event(); {
		case state == idle && e == 1:
			state, retries = connecting, 0
		case state == connecting && e > 10:
			state, fd = open, e
		case state == connecting:
			if retries++; retries == 500 {
				state = idle
			}
		case state == open && e == 2:
			state = closing
		case state == closing:
			assert(fd > 0)
			state, fd = idle, -1
		}
		assert(retries <= 500 && (state != idle || fd == -1))
	}
}

func UnsafeCombination(key func() uint32) {
	secret := [8]uint32{0xdead, 17, 0xbeef00, 4, 99999, 31337, 5, 1 << 31}
	for n := 0; ; {
		if key()^uint32(n)*77 == secret[n] {
			n++
		} else {
			n = 0
		}
	}
}

func SafeTransfers(total int64, amount func() int64, coin func() bool) {
	if total < 0 {
		return
	}
	a, b := total, int64(0)
	for coin() {
		from, to := &a, &b
		if coin() {
			from, to = to, from
		}
		if n := amount(); 0 < n && n <= *from {
			*from -= n
			*to += n
		}
		assert(a >= 0 && b >= 0 && a+b == total)
	}
}

func UnsafeDeposits(amount func() int32, coin func() bool) {
	var balance int32
	for coin() {
		if n := amount(); 0 < n && n <= 1000 {
			balance += n
		}
		assert(balance >= 0)
	}
}

type queue struct {
	items            [16]int
	head, tail, size int
}

func (q *queue) push(v int) {
	q.items[q.tail] = v
	q.tail, q.size = (q.tail+1)%len(q.items), q.size+1
}

func (q *queue) pop() int {
	v := q.items[q.head]
	q.head, q.size = (q.head+1)%len(q.items), q.size-1
	return v
}

func SafeQueue(coin func() bool) {
	var q queue
	for coin() {
		if coin() && q.size < len(q.items) {
			q.push(1)
		} else if q.size > 0 {
			q.pop()
		}
		assert(q.size != 0 || q.head == q.tail)
	}
}

func SafeStack(op func() int) {
	var stack [1000]int
	for top := 0; ; {
		if v := op(); v > 0 && top < len(stack) {
			stack[top] = v
			top++
		} else if top > 0 {
			top--
			_ = stack[top]
		}
	}
}

func UnsafeStack(op func() int) {
	var stack [1000]int
	for top := 0; ; {
		if v := op(); v > 0 && top <= len(stack) {
			stack[top] = v
			top++
		} else if top > 0 {
			top--
		}
	}
}

func SafeSearch(table [100]int32, key int32) int {
	low, high := 0, len(table)
	for low < high {
		if middle := low + (high-low)/2; table[middle] < key {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

func UnsafeSearch(table [100]int32, key int32) int {
	low, high := 0, len(table)
	for low <= high {
		if middle := (low + high) / 2; table[middle] < key {
			low = middle + 1
		} else {
			high = middle - 1
		}
	}
	return low
}

func SafeSort(a [4]int8) {
	for i := 1; i < len(a); i++ {
		for j := i; j > 0 && a[j-1] > a[j]; j-- {
			a[j-1], a[j] = a[j], a[j-1]
		}
	}
	assert(a[0] <= a[1] && a[1] <= a[2] && a[2] <= a[3])
}

func SafeMaximum(a [16]int) {
	best := 0
	for i, v := range a {
		if v > a[best] {
			best = i
		}
	}
	assert(a[best] >= a[7])
}

func SafeHistogram(next func() uint8, coin func() bool) {
	var counts [8]int
	for coin() {
		if i := next() % 8; counts[i] < 100 {
			counts[i]++
		}
	}
	for _, n := range counts {
		assert(0 <= n && n <= 100)
	}
}

func SafeFill(i uint8) {
	var a [32]int
	for k := range a {
		a[k] = k + 1
	}
	_ = 100 / a[i%32]
}

func SafeModulo(size int, coin func() bool) {
	var ring [64]int
	if size < 1 || size > len(ring) {
		return
	}
	for i := 0; coin(); i = (i + 1) % size {
		ring[i]++
	}
}

func UnsafeHash(h int64) {
	var buckets [10]int
	if h < 0 {
		h = -h
	}
	buckets[h%10]++
}

func UnsafeArea(w, h int32) {
	if 0 < w && w < 50_000 && 0 < h && h < 50_000 {
		assert(w*h > 0)
	}
}

func SafeArea(w, h int32) {
	if 0 < w && 0 < h {
		assert(int64(w)*int64(h) > 0)
	}
}

func SafeOneHot(coin func() bool) {
	for bit := uint32(1); coin(); bit = bit<<1 | bit>>31 {
		assert(bit != 0 && bit&(bit-1) == 0)
	}
}

func SafeClock(coin func() bool) {
	var t struct{ h, m, s uint8 }
	for coin() {
		if t.s++; t.s == 60 {
			if t.s, t.m = 0, t.m+1; t.m == 60 {
				t.m, t.h = 0, (t.h+1)%24
			}
		}
		assert(int(t.h)*3600+int(t.m)*60+int(t.s) < 86400)
	}
}

func UnsafeClock(coin func() bool) {
	var t struct{ h, m, s uint8 }
	for coin() {
		if t.s++; t.s == 60 {
			if t.s, t.m = 0, t.m+1; t.m == 60 {
				t.m, t.h = 0, (t.h+1)%25
			}
		}
		assert(t.h < 24)
	}
}

func SafeToggle(coin func() bool) {
	var x, y uint32
	odd := false
	for coin() {
		if odd {
			y++
		} else {
			x++
		}
		odd = !odd
	}
	assert(odd || x == y)
}
