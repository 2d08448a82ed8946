package models

import (
	crypto "crypto/rand"
	"io"
	"math/rand"
	. "math/rand/v2"
	"sync"
	"time"

	"example.com/user/lib"
	sc "github.com/proviso-go/proviso/statechart"
)

// want error:
// want a step calls time.Since
// want Step.Choose
func Clock() *sc.Chart {
	start := time.Now()
	return asker("a", func() bool {
		return time.Since(start) < time.Hour // here
	})
}

// want error:
// want lib/lib.go:22: a step calls time.Now
func ClockInAField() *sc.Chart { return asker("a", lib.NewLease().Expired) }

// want error:
// want a step calls rand.Intn
func RandomAndRecovered() *sc.Chart {
	return ticker("a", func(*sc.Step) {
		defer func() { _ = recover() }()
		rand.Intn(1) // here
	})
}

// want error:
// want a step calls rand.N
func GenericRandom() *sc.Chart { return ticker("a", func(*sc.Step) { N(1) }) }

// want error:
// want a step reads rand.Reader
func CryptoRandom() *sc.Chart {
	return ticker("a", func(*sc.Step) { _, _ = io.ReadFull(crypto.Reader, nil) })
}

// want error:
// want a step starts a goroutine
func Goroutine() *sc.Chart {
	return ticker("a", func(*sc.Step) {
		go func() {}() // here
	})
}

// want error:
// want a step starts a goroutine
func WaitGroup() *sc.Chart {
	return ticker("a", func(*sc.Step) { new(sync.WaitGroup).Go(func() {}) })
}

// want error:
// want a step uses a channel that outlives it
func BlockingReceive() *sc.Chart {
	inbox := make(chan int)
	return ticker("a", func(*sc.Step) {
		<-inbox // here
	})
}

// want error:
// want a step selects among several channels
func Select() *sc.Chart {
	return ticker("a", func(*sc.Step) {
		x, y := make(chan int, 1), make(chan int, 1)
	choice:
		select {
		case x <- 1:
			break choice
		case y <- 1:
		}
	})
}
