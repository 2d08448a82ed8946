package fsp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm/lts"
)

// A naive is an explicit process, on which each operator is done by its definition.
type naive struct {
	alphabet map[string]bool
	moves    [][]move
	end      []bool
	hasEnd   bool
}

// A move has the label "" if it is hidden, and the target -1 for ERROR.
type move struct {
	label string
	to    int
}

// explore builds the states that a key leads to. Next may return nil for ERROR.
func explore(alphabet map[string]bool, start []int, next func(key []int, add func(label string, to []int)) (end bool)) naive {
	p := naive{alphabet: alphabet}
	keys, numbers := [][]int{start}, map[string]int{fmt.Sprint(start): 0}
	for i := 0; i < len(keys); i++ {
		var moves []move
		end := next(keys[i], func(label string, to []int) {
			n, ok := numbers[fmt.Sprint(to)]
			if to == nil {
				n = -1
			} else if !ok {
				n = len(keys)
				numbers[fmt.Sprint(to)] = len(keys)
				keys = append(keys, to)
			}
			if !slices.Contains(moves, move{label, n}) {
				moves = append(moves, move{label, n})
			}
		})
		p.moves = append(p.moves, moves)
		p.end = append(p.end, end)
		p.hasEnd = p.hasEnd || end
	}
	return p
}

// edit rebuilds a process with other moves.
func (p naive) edit(alphabet map[string]bool, change func(moves []move) []move) naive {
	q := explore(alphabet, []int{0}, func(key []int, add func(string, []int)) bool {
		for _, m := range change(slices.Clone(p.moves[key[0]])) {
			if m.to < 0 {
				add(m.label, nil)
			} else {
				add(m.label, []int{m.to})
			}
		}
		return p.end[key[0]]
	})
	q.hasEnd = p.hasEnd
	return q
}

func (p naive) rename(to func(string) []string) naive {
	alphabet := map[string]bool{}
	for label := range p.alphabet {
		for _, renamed := range to(label) {
			alphabet[renamed] = true
		}
	}
	delete(alphabet, "")
	return p.edit(alphabet, func(moves []move) (renamed []move) {
		for _, m := range moves {
			if m.label == "" {
				renamed = append(renamed, m)
				continue
			}
			for _, label := range to(m.label) {
				renamed = append(renamed, move{label, m.to})
			}
		}
		return renamed
	})
}

func (p naive) prefer(preferred func(string) bool) naive {
	return p.edit(p.alphabet, func(moves []move) []move {
		if !slices.ContainsFunc(moves, func(m move) bool { return preferred(m.label) }) {
			return moves
		}
		return slices.DeleteFunc(moves, func(m move) bool { return !preferred(m.label) })
	})
}

func (p naive) property() naive {
	p.end, p.hasEnd = make([]bool, len(p.end)), false
	return p.edit(p.alphabet, func(moves []move) []move {
		for label := range p.alphabet {
			if !slices.ContainsFunc(moves, func(m move) bool { return m.label == label }) {
				moves = append(moves, move{label, -1})
			}
		}
		return moves
	})
}

func parallel(members []naive) naive {
	alphabet, ending, hasEnd := map[string]bool{}, map[string]bool{}, false
	for _, p := range members {
		maps.Copy(alphabet, p.alphabet)
		if p.hasEnd {
			maps.Copy(ending, p.alphabet)
			hasEnd = true
		}
	}
	hasEnd = hasEnd && len(ending) == len(alphabet)
	whole := explore(alphabet, make([]int, len(members)), func(key []int, add func(string, []int)) bool {
		end := hasEnd
		advance := func(keys [][]int, i int, label string) (next [][]int) {
			for _, k := range keys {
				for _, m := range members[i].moves[key[i]] {
					if m.label == label {
						next = append(next, slices.Replace(slices.Clone(k), i, i+1, m.to))
					}
				}
			}
			return next
		}
		addAll := func(label string, keys [][]int) {
			for _, k := range keys {
				end = false
				if slices.Contains(k, -1) {
					k = nil
				}
				add(label, k)
			}
		}
		for i, p := range members {
			end = end && (!p.hasEnd || p.end[key[i]])
			addAll("", advance([][]int{key}, i, ""))
		}
		for label := range alphabet {
			keys := [][]int{key}
			for i, p := range members {
				if p.alphabet[label] {
					keys = advance(keys, i, label)
				}
			}
			addAll(label, keys)
		}
		return end
	})
	whole.hasEnd = hasEnd
	return whole
}

// after returns the states that one move with the label leads to, or none for the label "",
// and then any hidden moves.
func (p naive) after(states []int, label string) (all []int) {
	follow := func(s int, label string) {
		for _, m := range p.moves[max(s, 0)] {
			if s >= 0 && m.label == label && !slices.Contains(all, m.to) {
				all = append(all, m.to)
			}
		}
	}
	for _, s := range states {
		if label == "" {
			all = append(all, s)
		} else {
			follow(s, label)
		}
	}
	for i := 0; i < len(all); i++ {
		follow(all[i], "")
	}
	slices.Sort(all)
	return all
}

func (p naive) deterministic() naive {
	return explore(p.alphabet, p.after([]int{0}, ""), func(key []int, add func(string, []int)) bool {
		if key[0] < 0 {
			add("", nil)
			return false
		}
		for label := range p.alphabet {
			if next := p.after(key, label); next != nil && next[0] < 0 {
				add(label, nil)
			} else if next != nil {
				add(label, next)
			}
		}
		return !slices.ContainsFunc(key, func(s int) bool { return !p.end[s] })
	})
}

func (p naive) minimal() naive {
	class := map[int]int{-1: -1}
	for classes := 0; ; {
		numbers, next := map[string]int{}, map[int]int{-1: -1}
		for s := range p.moves {
			closure := p.after([]int{s}, "")
			can := map[string]bool{"END": slices.ContainsFunc(closure, func(s int) bool { return s >= 0 && p.end[s] })}
			for _, label := range append(slices.Collect(maps.Keys(p.alphabet)), "") {
				for _, to := range p.after(closure, label) {
					can[fmt.Sprint(label, " ", class[to])] = true
				}
			}
			key := fmt.Sprint(class[s], can)
			if _, ok := numbers[key]; !ok {
				numbers[key] = len(numbers)
			}
			next[s] = numbers[key]
		}
		class = next
		if len(numbers) == classes {
			break
		}
		classes = len(numbers)
	}
	return explore(p.alphabet, []int{0}, func(key []int, add func(string, []int)) (end bool) {
		for s, moves := range p.moves {
			if class[s] != key[0] {
				continue
			}
			end = end || p.end[s]
			for _, m := range moves {
				if m.to < 0 {
					add(m.label, nil)
				} else if m.label != "" || class[m.to] != key[0] {
					add(m.label, []int{class[m.to]})
				}
			}
		}
		return end
	})
}

// naiveOf converts an LTS.
func naiveOf(l *lts.LTS) naive {
	p := naive{alphabet: map[string]bool{}}
	for _, label := range l.Alphabet() {
		p.alphabet[label] = true
	}
	labels := append([]string{""}, l.Alphabet()...)
	for s := range int32(l.States()) {
		var moves []move
		for _, e := range l.Edges(s) {
			moves = append(moves, move{labels[e.Label+1], int(e.To)})
		}
		p.moves = append(p.moves, moves)
		p.end = append(p.end, l.Rests(s))
	}
	return p
}

// observable returns the LTS of a process, with a loop END where it ends.
func (p naive) observable() *lts.LTS {
	labels := append(slices.Sorted(maps.Keys(p.alphabet)), "END")
	b := lts.NewBuilder(labels)
	for s, moves := range p.moves {
		var edges []lts.Edge
		if p.end[s] {
			moves = append(slices.Clip(moves), move{"END", s})
		}
		for _, m := range moves {
			edges = append(edges, lts.Edge{Label: int32(slices.Index(labels, m.label)), To: int32(m.to)})
		}
		b.Add(edges...)
	}
	return b.LTS()
}

func startsWith(label, prefix string) bool { return strings.HasPrefix(label+".", prefix+".") }
