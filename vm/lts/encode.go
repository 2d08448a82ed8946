package lts

import (
	"encoding/binary"
	"encoding/json"
	"errors"
)

// An encoded LTS has, for each state, twice the number of its edges plus one if it rests,
// and then each edge's label and target, all as varints.
type encoded struct {
	Alphabet []string `json:"alphabet"`
	States   []byte   `json:"states"`
}

// MarshalJSON gives a compact form, for passing an LTS between programs.
func (l *LTS) MarshalJSON() ([]byte, error) {
	var states []byte
	for s := range int32(l.States()) {
		head := 2 * int64(len(l.Edges(s)))
		if l.Rests(s) {
			head++
		}
		states = binary.AppendVarint(states, head)
		for _, e := range l.Edges(s) {
			states = binary.AppendVarint(binary.AppendVarint(states, int64(e.Label)), int64(e.To))
		}
	}
	return json.Marshal(encoded{l.alphabet, states})
}

var errDamaged = errors.New("the encoding of an LTS is damaged")

// UnmarshalJSON reads what MarshalJSON has written.
func (l *LTS) UnmarshalJSON(text []byte) error {
	var in encoded
	if err := json.Unmarshal(text, &in); err != nil {
		return err
	}
	damaged := false
	next := func() int32 {
		n, size := binary.Varint(in.States)
		damaged = damaged || size <= 0 || n < -1 || n != int64(int32(n))
		in.States = in.States[max(size, 0):]
		return int32(n)
	}
	b, highest := NewBuilder(in.Alphabet), int32(0)
	var edges []Edge
	for len(in.States) > 0 && !damaged {
		head := next()
		for edges = edges[:0]; len(edges) < int(head/2) && !damaged; {
			e := Edge{next(), next()}
			edges = append(edges, e)
			highest = max(highest, e.To)
			damaged = damaged || int(e.Label) >= len(in.Alphabet)
		}
		b.Add(edges...)
		if head%2 == 1 {
			b.Rest()
		}
	}
	if damaged || int(highest) >= b.LTS().States() {
		return errDamaged
	}
	*l = *b.LTS()
	return nil
}
