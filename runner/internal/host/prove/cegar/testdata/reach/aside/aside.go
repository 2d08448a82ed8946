// Package aside starts goroutines, and gives package log a writer of its own.
package aside

import "log"

var (
	raced, passed, lent, calm, flag int
	pointer                         *int
)

type broken struct{}

func (broken) Write([]byte) (int, error) { panic("broken") }

func clear() { raced = 0 }
func Reset() { calm = 0 }

func init() {
	start := func(f func()) { go f() }
	start(func() { passed, flag = 0, 2 })
	go func() { clear() }()
	go func(p *int) { *p = 0 }(&lent)
	log.SetOutput(broken{})
}

func OpenRaced()  { raced = 1; _ = 1 / raced }
func OpenPassed() { passed = 1; _ = 1 / passed }
func OpenLent()   { lent = 1; _ = 1 / lent }
func OpenLog()    { log.Print() }
func SafeCalm()   { calm = 1; _ = 1 / calm }
func SafeFlag()   { flag = 1; _ = 1 / flag }

func OpenTwice() {
	if raced != 0 {
		_ = 1 / raced
	}
}

func OpenPointer() {
	x := 1
	pointer = &x
	_ = 1 / x
}

func SafeOnce() {
	if n := raced; n != 0 {
		_ = 1 / n
	}
}
