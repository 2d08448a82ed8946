package lower

import (
	"reflect"
	"runtime"
	"strings"
	"sync"
)

// The goroutine's own stack tells where interpreted code is: an operation runs
// under a chain of calls to zero and one, which spell the number of its place. So
// goroutines share nothing, and a panic keeps its place until it is recovered.

// places holds the file and line of each number.
var places = struct {
	sync.RWMutex
	list    []string
	numbers map[string]int
}{list: []string{""}}

func placeNumber(place string) int {
	places.Lock()
	defer places.Unlock()
	if places.numbers == nil {
		places.numbers = map[string]int{}
	}
	if places.numbers[place] == 0 {
		places.numbers[place] = len(places.list)
		places.list = append(places.list, place)
	}
	return places.numbers[place]
}

// mark calls run under the chain for n, which begins with its lowest bit.
func mark(n int, run func(*Frame), f *Frame) {
	if n&1 == 0 {
		zero(n>>1, run, f)
	} else {
		one(n>>1, run, f)
	}
}

//go:noinline
func zero(rest int, run func(*Frame), f *Frame) {
	if rest&1 == 0 {
		zero(rest>>1, run, f)
	} else {
		one(rest>>1, run, f)
	}
}

//go:noinline
func one(rest int, run func(*Frame), f *Frame) {
	switch {
	case rest == 0:
		run(f)
	case rest&1 == 0:
		zero(rest>>1, run, f)
	default:
		one(rest>>1, run, f)
	}
}

// functionNames holds the name of the function at each return address.
var functionNames sync.Map

func functionName(pc uintptr) string {
	name, ok := functionNames.Load(pc)
	if !ok {
		frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
		name = frame.Function
		functionNames.Store(pc, name)
	}
	return name.(string)
}

// Stack returns the places of the interpreted calls on this goroutine, innermost
// first. They end at the first compiled function among them whose name has the prefix.
func Stack(prefix string) []string {
	pcs := make([]uintptr, 128)
	n := runtime.Callers(2, pcs)
	for ; n == len(pcs); n = runtime.Callers(2, pcs) {
		pcs = make([]uintptr, 4*n)
	}
	zeroName, oneName := functionName(reflect.ValueOf(zero).Pointer()+1), functionName(reflect.ValueOf(one).Pointer()+1)
	places.RLock()
	defer places.RUnlock()
	var found []string
	number := 0
	for _, pc := range pcs[:n] {
		switch name := functionName(pc); {
		case name == zeroName:
			number <<= 1
		case name == oneName:
			number = number<<1 | 1
		case number > 0:
			found = append(found, places.list[number])
			number = 0
		case found != nil && strings.HasPrefix(name, prefix):
			return found
		}
	}
	return found
}
