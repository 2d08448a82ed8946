// Package tuning has the sizes at which a search changes its methods. They are variables so that
// tests can make a small search behave like a large one.
package tuning

import "time"

var (
	// Widest is the most words of a key that is stored as it is. Wider ones are folded into one
	// word, by tree compression.
	Widest = 4
	// CacheWords bounds the memory that one worker spends on the cached moves of one part.
	CacheWords = 8 << 20
	// ManyLabels is the number of labels beyond which it pays to clear only the moves that a
	// row of the cache has used.
	ManyLabels = 1 << 10
	// SmallBlock is the number of states below which sorting successors by shard costs more
	// than it saves.
	SmallBlock = 512
	// HeadStart is the number of states that are searched before any cycle is, so that in a small
	// model a finite violation comes before an endless one.
	HeadStart = 1 << 10
	// Nearby is how many more states are looked at, once a lasso is found, for a shorter one.
	Nearby = 1 << 13
	// MinParallelWork is the least work for which other workers are woken.
	MinParallelWork = 200 * time.Microsecond
)
