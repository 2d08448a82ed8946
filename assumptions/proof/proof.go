// Package proof, which is not for users, is the one form of a compositional proof, and its checker.
//
// A proof shows that no component of a system ever fails. It is a tree of premises. Each
// says that some components, beside the guarantees of the premises below it, keep within a
// guarantee of its own. The checker needs nothing of how the guarantees were found.
package proof

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// A Component is a part of a system as the others see it. An edge to [lts.Error] is a
// failure. Components meet on the labels that they share.
type Component struct {
	Name  string
	Graph *lts.LTS
}

// Fallible reports whether a graph has an edge to [lts.Error].
func Fallible(l *lts.LTS) bool {
	for s := range int32(l.States()) {
		if slices.ContainsFunc(l.Edges(s), func(e lts.Edge) bool { return e.To == lts.Error }) {
			return true
		}
	}
	return false
}

// Hash identifies a graph, whatever the order of its alphabet. Two results of
// [lts.Minimise] have the same hash exactly if they have the same behaviour.
func Hash(l *lts.LTS) string {
	sorted := slices.Sorted(slices.Values(l.Alphabet()))
	text := binary.AppendUvarint(nil, uint64(len(sorted)))
	for _, label := range sorted {
		text = append(binary.AppendUvarint(text, uint64(len(label))), label...)
	}
	rank := make([]uint64, 1+len(sorted))
	for i, label := range l.Alphabet() {
		at, _ := slices.BinarySearch(sorted, label)
		rank[i+1] = uint64(at + 1)
	}
	var edges []uint64
	for s := range int32(l.States()) {
		edges = edges[:0]
		for _, e := range l.Edges(s) {
			edges = append(edges, rank[e.Label+1]<<32|uint64(e.To+1))
		}
		slices.Sort(edges)
		text = binary.AppendUvarint(text, uint64(len(edges)))
		for _, e := range edges {
			text = binary.LittleEndian.AppendUint64(text, e)
		}
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// A Proof lists its premises so that each comes after those that it assumes. The last is
// the root, and has no guarantee.
type Proof struct {
	Strategy string
	// Hashes gives the [Hash] of each component of the system, by name.
	Hashes   map[string]string
	Premises []Premise
	// Claims are about formulas, and rest on the Premises.
	Claims []Claim
}

// A Premise is about the product of its Components and of the guarantees that it Assumes.
//
// It claims two things of its Guarantee, which is deterministic. The product never takes a step
// for which the guarantee has no edge. And a watched component, which is one that this premise
// or one below it Watches, does not fail until the guarantee has taken an edge to [lts.Error].
// After that edge the guarantee promises nothing. An ordinary assumption has no such edge, and
// so claims that the watched components never fail.
type Premise struct {
	Components []string
	Watches    []string // those of the Components whose failures it accounts for
	Assumes    []int
	// Guarantee returns the graph, which may be large and seldom needed. If it is nil, the
	// guarantee allows every step and no failure.
	Guarantee func() (*lts.LTS, error)
	// Exact says that the guarantee was computed as the traces of the product.
	Exact bool
	// Stored names the file that the guarantee was read from, if any.
	Stored string
	// Table is set if the guarantee was learned.
	Table *Table
}

// A Table is the observation table of L*. A cell is '1' if a prefix and a suffix make a word
// that the assumption must allow, '0' if they make one that it must refuse, and '?' if
// either will do.
type Table struct {
	Alphabet []string   `json:"alphabet"`
	Prefixes [][]string `json:"prefixes"`
	Suffixes [][]string `json:"suffixes"`
	Cells    []string   `json:"cells"` // by prefix, and then by suffix
}
