package blackbox

import (
	"math/rand/v2"

	"github.com/proviso-go/proviso/vm/lts"
)

// walk returns a random word of at most so many events. The conjecture allows it, up to a
// last event that it refuses, if it refuses any there.
//
// What hides deep in an object is mostly a count, which a uniform walk seldom drives far. So
// each walk has favourite events, and its own liking for repeating the latest.
func walk(l *lts.LTS, random *rand.Rand, length int) (word []int32) {
	weights := make([]float64, len(l.Alphabet()))
	for letter := range weights {
		weights[letter] = [...]float64{1, 1, 0.1, 0.001}[random.IntN(4)]
	}
	repeats := [...]float64{0, 0, 0.7, 0.95}[random.IntN(4)]
	var state int32
	for len(word) < length-1 && len(l.Edges(state)) > 0 {
		var chosen lts.Edge
		var total float64
		for _, e := range l.Edges(state) {
			total += weights[e.Label]
			if random.Float64()*total < weights[e.Label] {
				chosen = e
			}
		}
		if len(word) > 0 && random.Float64() < repeats {
			if again := l.On(state, word[len(word)-1]); len(again) > 0 {
				chosen = again[0]
			}
		}
		word = append(word, chosen.Label)
		state = chosen.To
	}
	last := int32(random.IntN(len(weights)))
	for _, letter := range random.Perm(len(weights)) {
		if _, ok := l.Next(state, int32(letter)); !ok {
			last = int32(letter)
		}
	}
	return append(word, last)
}
