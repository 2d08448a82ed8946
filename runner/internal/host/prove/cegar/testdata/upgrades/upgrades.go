// Package upgrades has versions of components.
package upgrades

func Counted(n uint64, item, done func()) {
	for i := uint64(0); i < n; i++ {
		item()
	}
	done()
}

func CountedWithRetry(n uint64, item, done, retry func(), fails func() bool) {
	for i := uint64(0); i < n; i++ {
		if fails() {
			retry()
		}
		item()
	}
	done()
}

func Free(item, done func(), more func() bool) {
	for more() {
		item()
	}
	done()
}

func Capped(n uint64, item, done func()) {
	for i := uint64(0); i < min(n, 12); i++ {
		item()
	}
	done()
}

func Echo(seq uint64, ask, answer, drop func(), reply func() uint64) {
	for ; ; seq++ {
		if ask(); reply() == seq {
			answer()
		} else {
			drop()
		}
	}
}

func EchoMasked(id, key uint64, ask, answer, drop func(), reply func() uint64) {
	for ; ; id += 2 {
		if ask(); reply()-key != id {
			drop()
		} else {
			answer()
		}
	}
}

func EchoDeaf(seq uint64, ask, answer, drop func(), reply func() uint64) {
	for ; ; seq++ {
		if ask(); reply() < seq-seq {
			answer()
		} else {
			drop()
		}
	}
}

func Twins(tick, alarm func()) {
	for x, y := uint64(0), uint64(0); ; x, y = x+1, y+3 {
		if tick(); 3*x != y {
			alarm()
		}
	}
}

func Ticker(tick func()) {
	for {
		tick()
	}
}

func Ring(tick func()) {
	var seen [8]uint64
	for i := 0; ; i = (i + 1) % len(seen) {
		seen[i]++
		tick()
	}
}

func Rollover(tick, reset func()) {
	for n := uint64(0); ; n++ {
		if n == 1<<40 {
			n = 0
			reset()
		}
		tick()
	}
}

func Tiring(tick func()) {
	for n := 0; n < 100; n++ {
		tick()
	}
}

func Guarded(tick func()) {
	for x, y := uint64(0), uint64(0); x <= y; x, y = x+1, y+1 {
		tick()
	}
}

func Floating(x float64, tick func()) {
	for x*x < 0 {
		tick()
	}
}

func Once(start, stop func()) { start() }

func Dying(start, stop func()) {
	defer stop()
	start()
	panic("stop still happens")
}

func Tidy(start, stop func(), n uint8) {
	defer stop()
	start()
	_ = 1 / (n | 1)
}

// The compiler makes the call before it checks the index.
func Hasty(start, stop func(), i uint8) {
	start()
	_ = [0]int{}[i] + func() int { stop(); return 0 }()
}

func Both(start, stop func()) { start(); stop() }

func Careless(start, stop func(), n uint8) {
	start()
	_ = 1 / n
	defer stop()
}
