package lstar

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm/lts"
)

// Resume returns a closed table, or nil if the language is empty. If stored is not
// nil, this is dynamic L*: the table starts with the stored words, less the labels
// that the alphabet lacks. No stored cell is believed, so any table will do, and
// one of the same language gives its conjecture again.
func Resume(ctx context.Context, alphabet []string, oracle Oracle, stored *proof.Table) (*Table, error) {
	t := &Table{alphabet: alphabet, oracle: oracle, states: map[string]int32{}}
	if cell, err := t.ask(ctx); Verdict(cell) == Out || err != nil {
		return nil, err
	}
	if stored == nil {
		stored = &proof.Table{}
	}
	t.suffixes = t.lettersOf(stored.Suffixes)
	if err := t.revalidate(ctx, t.lettersOf(stored.Prefixes)); err != nil {
		return nil, err
	}
	if err := t.close(ctx); err != nil {
		return nil, err
	}
	t.dropRedundantSuffixes()
	return t, nil
}

// lettersOf returns the empty word, and then those of some words that differ over the alphabet.
func (t *Table) lettersOf(words [][]string) [][]int32 {
	letters := automata.Index(t.alphabet)
	spelt, seen := [][]int32{nil}, map[string]bool{key(nil): true}
	for _, labels := range words {
		var word []int32
		for _, label := range labels {
			if letter, ok := letters[label]; ok {
				word = append(word, letter)
			}
		}
		if k := key(word); !seen[k] {
			seen[k] = true
			spelt = append(spelt, word)
		}
	}
	return spelt
}

func key(word []int32) string {
	text := make([]byte, 0, len(word))
	for _, letter := range word {
		text = binary.AppendUvarint(text, uint64(letter))
	}
	return string(text)
}

// revalidate makes a state of each prefix that extends one, and whose row is new.
func (t *Table) revalidate(ctx context.Context, prefixes [][]int32) error {
	kept := map[string]int32{}
	for _, prefix := range prefixes {
		last := len(prefix) - 1
		parent, ok := kept[key(prefix[:max(0, last)])]
		if !ok && last >= 0 {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		cells := make([]byte, len(t.suffixes))
		for i, suffix := range t.suffixes {
			var err error
			if cells[i], err = t.ask(ctx, prefix, suffix); err != nil {
				return err
			}
		}
		state, again := t.states[string(cells)]
		if Verdict(cells[0]) == Out {
			state = lts.Error
		} else if !again {
			state = t.addState(prefix, cells)
			kept[key(prefix)] = state
		}
		if last >= 0 {
			t.rows[parent].next[prefix[last]] = state
		}
	}
	return nil
}

// dropRedundantSuffixes removes each column that tells no more rows apart than those
// before it. Otherwise a table would grow with each language that it has served.
func (t *Table) dropRedundantSuffixes() {
	type part struct {
		class int
		cell  byte
	}
	class, classes, kept := make([]int, len(t.rows)), 0, 0
	parts := map[part]int{}
	for i := 0; i < len(t.suffixes) && classes < len(t.rows); i++ {
		clear(parts)
		for state, r := range t.rows {
			p := part{class[state], r.cells[i]}
			if _, ok := parts[p]; !ok {
				parts[p] = len(parts)
			}
			class[state], r.cells[kept] = parts[p], p.cell
		}
		if len(parts) > classes {
			t.suffixes[kept], classes = t.suffixes[i], len(parts)
			kept++
		}
	}
	t.suffixes = t.suffixes[:kept]
	clear(t.states)
	for state := range t.rows {
		r := &t.rows[state]
		r.cells = slices.Clip(r.cells[:kept])
		t.states[string(r.cells)] = int32(state)
	}
}

// Stored returns the table as a proof keeps it.
func (t *Table) Stored() *proof.Table {
	labels := func(word []int32) []string {
		named := make([]string, len(word))
		for i, letter := range word {
			named[i] = t.alphabet[letter]
		}
		return named
	}
	stored := &proof.Table{Alphabet: t.alphabet}
	for _, r := range t.rows {
		stored.Prefixes = append(stored.Prefixes, labels(r.access))
		stored.Cells = append(stored.Cells, string(r.cells))
	}
	for _, suffix := range t.suffixes {
		stored.Suffixes = append(stored.Suffixes, labels(suffix))
	}
	return stored
}
