// Package language has a function for each rule of Go. Its name tells whether it can panic, or
// is refused at the line that says so, or is left open by what is not followed.
package language

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"os"
)

func assert(ok bool) {
	if !ok {
		panic(fmt.Sprintf("assertion %v", ok))
	}
}

func SafeSmallestOverMinusOne(x, y int64) {
	if x == math.MinInt64 && y == -1 {
		assert(x/y == x && x%y == 0)
	}
}

func SafeDivisionTruncates(x int32) {
	assert(x != -7 || x/2 == -3 && x%2 == -1 && x>>1 == -4 && x/-3 == 2)
}
func UnsafeRemainder(x, y uint16) { _ = x % (y + 1) }
func UnsafeNegativeShift(n int8)  { _ = 1 << n }
func SafeUnsignedShift(n uint64)  { _ = 1 << n }

func SafeWideShift(x int8, n uint64) {
	if n >= 8 {
		assert(x<<n == 0 && uint8(x)>>n == 0 && (x>>n == 0) == (x >= 0))
	}
}

func UnsafeNarrowCount(n uint8)     { assert(uint64(1)<<n != 1<<63) }
func SafeSignExtension(x int8)      { assert(x >= 0 || uint32(x) > 1<<31 && uint32(uint8(x)) < 256) }
func UnsafeTruncation(x uint64)     { assert(x == 0 || uint32(x) != 0) }
func SafeBits(x, y uintptr)         { assert(x&^y|x&y == x && ^x+1 == -x) }
func SafeMinMax(x, y, z uint32)     { assert(min(x, y, z) <= y && max(x, y, z) >= z) }
func UnsafeMin(x int8)              { assert(min(x, 0) == 0) }
func UnsafeNegativeIndex(i int8)    { _ = [200]int{}[i] }
func SafeByteIndex(i uint8)         { _ = [256]int{}[i] }
func UnsafeEmpty(a [0]int, i uint8) { _ = a[i] }
func UnsafeNilPanic()               { panic(nil) }
func SafeLibrary(x uint32)          { assert(bits.RotateLeft32(x, 32) == x && cmp.Compare(x, x) == 0) }

func SafeHugeArray(i uint16) {
	var a [1 << 16]int
	a[i]++
}

func OpenHugeArray(i uint16) {
	var a [1 << 16]int
	a[i] = 1
	assert(a[i] == 1)
}

type point struct {
	x, y int16
	_    int
	tags [2]bool
}

func (p *point) move()    { p.x++ }
func (p point) stay()     { p.x++ }
func (p *point) get() int { return int(p.x) }

func SafeCopies(p point, a [3]point) {
	q, b := p, a
	q.stay()
	assert(q == p)
	q.move()
	b[1].tags[0] = !b[1].tags[0]
	assert(q != p && a != b && a[2] == b[2])
}

func UnsafeFields(p point, next func() (point, bool)) {
	q, ok := next()
	assert(!ok || p.y != 7 || q.x != -3 || !q.tags[1])
}

func SafeRangeCopies(a [3]int) {
	last := a[2]
	for i, v := range a {
		a[2]++
		assert(i < 2 || v == last)
	}
}

func UnsafeAlias(same bool) {
	x, y := 0, 0
	p, q := &x, &y
	if same {
		q = p
	}
	*p, *q = 1, 2
	assert(*p == 1)
}

func SafeElementAlias(i, j uint8) {
	var a [4]int
	p, q := &a[i%4], &a[j%4]
	*p = 1
	assert((p == q) == (*q == 1))
}

func UnsafeNil(set bool) {
	var p *point
	if set {
		p = new(point)
	}
	p.move()
}

func UnsafeNilEmbedded() {
	var outer struct{ *point }
	outer.stay()
}

func (*point) ignore() {}

func SafeNilReceiver()        { (*point)(nil).ignore() }
func UnsafeNilStar()          { (*(*point)(nil)).ignore() }
func UnsafeNilStarAsValue()   { _ = (*(*point)(nil)).ignore }
func SafeStar(p point)        { (*&p).ignore() }
func RefusedEnormous() []byte { return make([]byte, 1<<50) } // refused

func UnsafeNilArray() {
	var a *[3]int
	for range a {
	}
	a[0] = len(a)
}

func SafeFreshEachRound(coin func() bool) {
	var last *int
	for i := 0; coin(); i++ {
		x := i
		assert(last == nil || last != &x && *last == i-1)
		last = &x
	}
}

func UnsafeStaleRound(coin func() bool) {
	var last *int
	for i := 0; coin(); i++ {
		assert(last == nil || *last == i)
		last = &i
	}
}

func SafeTwoInstances(coin func() bool) {
	var last, older *[3][2]int
	for coin() {
		assert(older == nil || older[0][0] == 0 && older[2][0] == 1 && last[0][0] == 0 && last[2][0] == 1)
		older, last = last, &[3][2]int{2: {1, 1}}
	}
}

func OpenForever(coin func() bool) {
	for n := int64(0); coin(); n++ {
		assert(n >= 0)
	}
}

func SafePointerInLoop(i uint8, coin func() bool) {
	var a [4]uint8
	p := &a[i%4]
	for coin() {
		*p++
	}
	assert(a[(i+1)%4] == 0)
}

func SafeClosure(coin func() bool) {
	n := 0
	step := func() { n = (n + 1) % 3 }
	for coin() {
		step()
	}
	assert(n < 3)
}

func UnsafeNilFunction(set bool) {
	var f func()
	if set {
		f = func() {}
	}
	f()
}

func UnsafeMethodValue(p point) {
	get := p.get
	p.move()
	assert(get() != 5)
}

type mover interface{ move() }

func UnsafeInterface(set bool) {
	var m mover
	if set {
		m = &point{}
	}
	m.move()
}

func twice[T int8 | int64](x T) T { return x + x }

func SafeGeneric(x int8)   { assert(x < 0 || twice(int64(x)) >= 0) }
func UnsafeGeneric(x int8) { assert(x < 0 || twice(x) >= 0) }

func widened[T int8]() int64    { return int64(T(-1)) }
func wrapped[T int8]() int      { return int(uint8(T(-1))) }            // refused
func rounded[T float64]() int32 { return int32(float32(T(1<<24 + 1))) } // refused
func flags() (all [300]bool)    { return all }

func SafeFixedValues()     { assert(widened[int8]() == -1 && len(flags()) == 300) }
func RefusedWrapped()      { assert(wrapped[int8]() != 255) }
func RefusedRounded()      { assert(rounded[float64]() != 1<<24) }
func RefusedLength() uint8 { return uint8(len(flags())) } // refused

func UnsafeBeforeDeferred(x int, last func() bool) {
	defer last()
	assert(x != 3)
}

func deferring(x *int) (r int) {
	defer func(old int) { r, *x = r*2, old }(*x)
	defer func() { r++ }()
	*x = 9
	return 3
}

func SafeDefer(x int) {
	y := x
	r := deferring(&y)
	assert(r == 8 && y == x)
}

func UnsafeDeferred(x int) { defer assert(x != 3) }

func SafeFallthrough(x int) {
	n := 0
	switch x {
	case 1, 2:
		n++
		fallthrough
	case 3:
		n++
	default:
		n = 7
	}
	assert((n == 2) == (x == 1 || x == 2))
}

func UnsafeIntoTheMiddle(coin func() bool) {
	n := 0
	if coin() {
		goto second
	}
first:
	n += 2
second:
	if n++; coin() {
		goto first
	}
	assert(n != 7)
}

func count(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

func SafeRangeFunction(n int) {
	for i := range count(n) {
		assert(i < n)
	}
}

func sum(values ...int) (total int) {
	for _, v := range values {
		total += v
	}
	return total
}

func SafeSlices(a [4]int) {
	assert(sum(a[1:3]...) == sum(a[1], a[2]) && sum() == 0 && cap(a[1:2:3]) == 2)
}

func UnsafeSliceBounds(a [4]int, n uint8) { _ = a[2:][:n%4] }

var ErrFull = errors.New("full")

func put(n int) error {
	if n > 9 {
		return ErrFull
	} else if n < 0 {
		return fmt.Errorf("%d is negative", n)
	}
	return nil
}

func SafeErrors(n int) {
	if err := put(n); err == nil {
		_ = [10]int{}[n]
	} else {
		assert((err == ErrFull) == (n > 0))
	}
}

func UnsafeFailure(first error, try func() (int8, error)) {
	n, err := try()
	assert(first != nil || err == nil || n != 3)
}

func SafeRetries(try func() error) {
	err, tries := try(), 1
	for ; err != nil && tries < 1000; tries++ {
		err = try()
	}
	assert(err == nil || tries == 1000)
}

func RefusedSentinel(try func() error) bool { return try() == ErrFull } // refused

type code int

func (code) Error() string { return "code" }

type loud int

func (l loud) String() string { panic(l) }

func RefusedStringer() string      { return fmt.Sprint(struct{ L loud }{}) } // refused
func RefusedAnything(v any) string { return fmt.Sprint(v) }                  // refused
func UnsafeStringer()              { panic(fmt.Sprint(code(1))) }

type tree struct{ children []tree }

func RefusedCycle(t tree) string          { return fmt.Sprint(t) } // refused
func SafeFormats(l *list, s []int) string { return fmt.Sprint(l, s, tree{}) }

func RefusedOwnError(err error) { assert(err != code(1)) } // refused

func SafeDigit(x uint8)       { assert("0123456789abcdef"[x>>4] >= '0' && bits.Len8(x) <= 8) }
func UnsafeDigit(x uint8)     { _ = "0123456789abcde"[x>>4] }
func SafeQuotient(a, b int64) { assert(b == 0 || a/b*b+a%b == a) }

func SafeReadBack(i uint16, v int) {
	var a [4096]int
	a[i%4096] = v
	assert(a[i%4096] == v)
}

func UnsafeReadOther(i, j uint8) {
	var a [4]int
	a[i%4] = 1
	assert(j%4 != 3 || a[j%4] == 1)
}

var (
	primes   = [...]int{2, 3, 3: 7, 11}
	origin   = point{y: 4}
	setting  = 1
	escapes  = 1
	handle   = &escapes
	later    int
	Exported = 1
)

func init() { later = 5 }

func configure() { setting, *handle = 0, 0 }

func SafeTable(i uint8)   { assert(primes[i%5] < 12 && origin.y == 4) }
func UnsafeTable(i uint8) { _ = 1 / primes[i%5] }
func OpenSetting()        { _ = 1 / setting }
func OpenEscape()         { _ = 1 / escapes }
func OpenExported()       { _ = 1 / Exported }
func UnsafeSetting(x int) { _ = 1 / (setting - x) }
func UnsafeLater()        { assert(later != 5) }

func SafeAssigned() {
	setting = 2
	_ = 1 / setting
}

func SafeFloat(x float64, text string) float64 { return 1 / x }
func OpenFloat(x float64)                      { assert(x < 1) }

func UnsafeNames(calls, spent, t int, _ bool, int func() uint8, point func(string)) {
	point("")
	assert(calls+spent+t != 1 || int() != 200)
}

func SafeOrderedCalls(p point) {
	bump := func() bool { p.move(); return true }
	if p.x > 0 && bump() {
		return
	}
}

func RefusedOrder(p point) int16 {
	bump := func() int16 { p.move(); return 0 }
	return p.x + bump() // refused
}

func RefusedRecover() {
	defer func() {
		_ = recover() // refused
	}()
	panic("caught")
}

func RefusedGo()                 { go assert(false) }                     // refused
func RefusedMap()                { map[int]int(nil)[0] = 1 }              // refused
func RefusedChannel(c chan int)  { close(c) }                             // refused
func RefusedReceive(c chan int)  { <-c }                                  // refused
func RefusedSlice(s []int)       { _ = s[0] }                             // refused
func RefusedPointer(p *int)      { *p = 1 }                               // refused
func RefusedString(s string)     { _ = s[0] }                             // refused
func RefusedAssertion(v any)     { _ = v.(int) }                          // refused
func RefusedComparison(v, w any) { _ = v == w }                           // refused
func RefusedIncomparable()       { _ = any(func() {}) == any(func() {}) } // refused
func RefusedMake(n int)          { _ = make([]int, n) }                   // refused
func RefusedLibrary()            { os.Exit(1) }                           // refused
func RefusedRecursion(n int)     { RefusedRecursion(n) }                  // refused
func RefusedLoan(f func(*int))   { f(new(int)) }                          // refused
func RefusedNilTest(f func())    { assert(f != nil) }                     // refused

func RefusedHiddenLoan(p *int, own bool, f func(*int)) {
	if own {
		p = new(int)
	}
	f(p) // refused
}

type list struct{ next *list }

func RefusedList(coin func() bool) (head *list) {
	for coin() { // refused
		head = &list{head}
	}
	return head
}
