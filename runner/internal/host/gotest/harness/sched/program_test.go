package sched_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A program is some goroutines that share two objects of each kind. Each logs all that it observes.
type program struct {
	sizes      [2]int // of the channels
	goroutines [][]instruction
}

type instruction struct {
	op   string
	x, y int // objects, or a value
}

func (p program) String() string {
	var b strings.Builder
	fmt.Fprintln(&b, "channels of", p.sizes)
	for _, g := range p.goroutines {
		fmt.Fprintln(&b, g)
	}
	return b.String()
}

// The families of instructions. One with a slash comes with its partner, which follows it later.
var (
	locks    = []string{"lock/unlock", "lock/unlock", "rlock/runlock", "trylock"}
	channels = []string{"send", "send", "receive", "receive", "close", "len", "select", "select2", "poll", "offer"}
	signals  = []string{"receive", "receive", "close", "select2", "poll"}
	atomics  = []string{"load", "store", "swap", "cas", "spin", "spinlock"}
	groups   = []string{"add/done", "add", "done", "wait", "wait", "once", "load", "store"}
	conds    = []string{"condwait", "condwait", "signal", "broadcast", "store"}
	tables   = []string{"get", "put", "count", "clear", "choose"}
	times    = []string{"sleep", "sleep", "now", "timer", "ticker", "stop", "tick", "tickpoll", "after", "cancel", "load", "store", "spin"}
	// A lock that is held over a sleep has waiters that cannot have come later.
	overdue = []string{"nap", "nap", "sleep", "lock/unlock", "lock/unlock", "rlock/runlock", "trylock"}
	// A goroutine that spins must not keep timers from firing early.
	restless = []string{"sleep", "sleep", "after", "ticker", "now", "load", "store", "spin", "spin"}
	readings = []string{"stamp", "stamp", "since", "since", "sleep", "load", "store", "yield"}
	alarms   = []string{"timer", "timer", "stop", "ticker", "timeout", "timeout", "tickpoll", "send", "close", "sleep"}
	things   = []string{"give", "take", "take", "effect", "inspect", "append", "tryrlock", "lock/unlock", "rlock/runlock"}
	monitors = []string{"await", "await", "notify", "notify", "signal", "broadcast", "lock/unlock"}
	bubbles  = []string{"bubble", "load", "store", "sleep", "now", "lock/unlock"}
	accesses = []string{"read", "write"}
)

func randomProgram(r *rand.Rand, ops []string, length int) program {
	p := program{sizes: [2]int{r.IntN(3), r.IntN(2)}, goroutines: make([][]instruction, 2+r.IntN(2))}
	objects := 1 + r.IntN(2)
	for range length {
		g := &p.goroutines[r.IntN(len(p.goroutines))]
		op, partner, paired := strings.Cut(ops[r.IntN(len(ops))], "/")
		in := instruction{op, r.IntN(objects), r.IntN(2)}
		if paired {
			at := r.IntN(len(*g) + 1)
			*g = append((*g)[:at:at], append([]instruction{in}, (*g)[at:]...)...)
			in.op = partner
		}
		*g = append(*g, in)
	}
	return p
}

// durations are those of sleeps and timers, around a horizon of 1000.
var durations = [2][2]int64{{600, 1000}, {1500, 5000}}
