package audit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Limits on the orders of one step.
const (
	// mostWork bounds the entries that its loops visit in all orders together. It allows for
	// every order of seven entries, or for each of 400 to come first.
	mostWork = 200_000
	// samples is how many orders are tried when there are too many to try all.
	samples = 24
)

// orders enumerates the ways in which the loops over maps in some code can run. A schedule has a
// digit for each time that a loop picks its next entry, and is counted through like an odometer.
// The schedule of zeros, which every run takes first, has all entries sorted.
//
// A step with choices is several calls under one schedule. Each reads it from the start.
type orders struct {
	digits  []digit
	work    int   // the entries of all loops since the first schedule
	sample  int   // if not 0, the number of the random order that stands in for a schedule
	tooMany bool  // there are too many orders
	sites   []int // of the loops that have several
	// differingSite is the site of a loop that has done what it would not do in sorted order, if differs is set.
	differingSite int
	differs       bool
	// once says that the code cannot be run again, so that there is only the first schedule.
	once bool

	// These are of the running call.
	at      int  // the next digit
	repeats bool // the rest of it is redundant: a call under another schedule does the same
	product int  // of its radixes
	latest  map[int]*Loop
	tracked []*Loop // those that are running, and whose accesses are recorded
}

type digit struct {
	value, radix int
	// exit is 1 more than the entry at which a [Finds] loop has ended in sorted order.
	// It is 0 if it never has, and -1 if calls differ.
	exit int
}

// running holds the orders of the call that is running. It is nil where maps have Go's own order.
var running = struct {
	sync.Mutex // a listener may call the same code at any time
	*orders
}{orders: &orders{once: true}}

// setOrders is called by the instance that holds the serial lock, around each call.
func setOrders(o *orders) {
	running.Lock()
	defer running.Unlock()
	if o != nil {
		o.at, o.repeats, o.product = 0, false, 1
		clear(o.latest)
		o.tracked = o.tracked[:0]
	}
	running.orders = o
	Tracking = false
}

// aside is [vm.Network.Aside].
func aside(run func()) {
	running.Lock()
	outer := running.orders
	running.orders = &orders{product: 1}
	running.Unlock()
	defer func() {
		running.Lock()
		defer running.Unlock()
		running.orders = outer
	}()
	run()
}

// exceeded is set once some step has had too many orders. No later one is then worth much work.
var exceeded atomic.Bool

func workLimit() int {
	if exceeded.Load() {
		return mostWork / 200
	}
	return mostWork
}

// open reports whether there is another order than the first.
func (o *orders) open() bool { return len(o.sites) > 0 }

// advance moves on to the next schedule. If there is none, it reports false and goes back to the first.
func (o *orders) advance() bool {
	if o.tooMany || o.work > workLimit() {
		if o.sample == 0 {
			o.giveUp()
		}
		o.sample++
		if o.sample <= samples {
			return true
		}
		o.digits = o.digits[:0]
	}
	for last := len(o.digits) - 1; last >= 0; last-- {
		if d := &o.digits[last]; d.value+1 < d.radix {
			d.value++
			o.digits = o.digits[:last+1]
			return true
		}
	}
	o.reset()
	return false
}

// reset forgets the loops that have run, and goes back to the first schedule.
func (o *orders) reset() { *o = orders{digits: o.digits[:0], sites: o.sites[:0], latest: o.latest} }

func (o *orders) giveUp() {
	o.tooMany = true
	for _, site := range o.sites {
		s := &plan.Sites[site]
		if Building.Load() {
			noteBuildSite(site)
		} else {
			s.markUnaudited("a step", "ranges over a map in more orders than can be tried (sort the keys to settle it)", s.Package)
		}
	}
	if WhyIncomplete() != "" {
		exceeded.Store(true)
	}
}

// next is [vm.Network.Reorder].
func (o *orders) next() (loops string) {
	if !o.advance() {
		return ""
	}
	return o.String()
}

func (o *orders) String() string {
	var places []string
	for _, site := range o.sites {
		places = append(places, plan.Sites[site].Place)
	}
	return "the order of the map at " + strings.Join(places, " or ") + "\n\tsort the keys, or let Step.Choose pick"
}

// draw returns the next digit of the schedule, which is below n, and its position. That
// is -1 if other values need not be tried.
func (o *orders) draw(n int) (value, position int) {
	position = o.at
	o.at++
	switch {
	case o.once:
		return 0, 0
	case o.sample == 1:
		return n - 1, -1 // backwards
	case o.sample > 1:
		return int(rand.NewPCG(uint64(o.sample), uint64(position)).Uint64() >> 32 % uint64(n)), -1
	case position == len(o.digits):
		o.digits = append(o.digits, digit{})
	}
	value = o.digits[position].value
	if value >= n { // the radix is another call's
		value, o.repeats = 0, true
	}
	if o.repeats {
		return value, -1
	}
	return value, position
}

// need notes that a digit of a loop has so many values.
func (o *orders) need(site, position, radix int) {
	switch {
	case position < 0:
	case o.once:
		noteBuildSite(site)
	default:
		o.digits[position].radix = max(o.digits[position].radix, radix)
		o.list(site)
	}
}

func (o *orders) list(site int) {
	if !slices.Contains(o.sites, site) {
		o.sites = append(o.sites, site)
	}
}

// inEveryOrder is called after guards or invariants have run. It runs them again in
// the other orders, and lastly in the first, and fails unless they say the same.
func (c *component) inEveryOrder(otherwise string, same func() bool) {
	for c.queries.advance() {
		if !same() {
			where := ""
			if c.index != nobody {
				where = " in " + c.Name() + " in " + strings.Join(c.Active(), ", ")
			}
			fail(fmt.Errorf("hidden nondeterminism%s: %s; it depends on %s", where, otherwise, &c.queries))
		}
	}
	same()
	c.queries.reset()
}
