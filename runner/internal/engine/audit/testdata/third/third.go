// Package third is somebody else's module, for an older Go. The test puts it in a module cache.
package third

import (
	"math/big"
	"os"
	"strconv"
	"sync"
	"time"
)

var (
	issued int
	table  = map[string]int{}
	ten    = big.NewInt(10)
	names  = map[int]string{1: "one", 2: "two"}
	values = map[string]int{}
	pool   = sync.Pool{New: func() any { return new(int) }}
)

func init() {
	for value, name := range names {
		values[name] = value
	}
}

// These keep state.

func Next() int { issued++; return issued }

func Count(key string) int { table[key]++; return table[key] }

func Counter() func() int {
	n := 0
	return func() int { n++; return n }
}

func Pooled() int {
	p := pool.Get().(*int)
	defer pool.Put(p)
	*p++
	return *p
}

func Stored() int {
	n, _ := strconv.Atoi(os.Getenv("THIRD"))
	os.Setenv("THIRD", strconv.Itoa(n+1))
	return n
}

func Late() bool { return time.Now().Year() > 9999 }

// These are pure.

func Scale(n int) int { return int(new(big.Int).Mul(big.NewInt(int64(n)), ten).Int64()) }

func Parse(name string) int { return values[name] }

func Keys[K comparable, V any](m map[K]V) (keys []K) {
	for key := range m {
		keys = append(keys, key)
	}
	return keys
}

// A Box keeps a pointer for its user.
type Box struct{ p *int }

func NewBox(p *int) Box { return Box{p} }
func (b Box) Get() int  { return *b.p }
func (b Box) Set(n int) { *b.p = n }
