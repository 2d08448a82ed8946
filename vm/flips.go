package vm

import (
	"math/bits"

	"github.com/proviso-go/proviso/vm/internal/store"
)

// fireCached takes the enabled actions of a network of cached parts. A known move
// is a set of bits to flip in the key. Steps with several outcomes, or that a monitor
// hears, are left to fire.
func (e *expander) fireCached(from []uint64, out *successors) error {
	width, rows := len(from), e.flips
	for i, word := range e.blocked {
		for free := ^word; free != 0; free &= free - 1 {
			a := &e.actions[i*64+bits.TrailingZeros64(free)]
			flip, known := uint64(0), a.unheard
			for _, p := range a.parties {
				f := rows[p.part][p.label*width]
				flip, known = flip^f, known&f
			}
			if known == 0 {
				if _, err := e.fire(a, from, nil, out); err != nil {
					return err
				}
				e.noteFlips(a, width)
				continue
			}
			flip &^= knownFlip
			out.keys = append(out.keys, from[0]^flip)
			for w := 1; w < width; w++ {
				var f uint64
				for _, p := range a.parties {
					f ^= rows[p.part][p.label*width+w]
				}
				out.keys, flip = append(out.keys, from[w]^f), flip|f
			}
			out.transitions++
			if out.detailed {
				out.labels = append(out.labels, a.label)
			} else if flip == 0 {
				out.keys = out.keys[:len(out.keys)-width]
			}
		}
	}
	return nil
}

// knownFlip marks the first word of a move's flips. It is the one bit of a key that
// never changes.
const knownFlip = store.Origin

// noteFlips works out the flips of the moves that fire has just found.
func (e *expander) noteFlips(a *action, width int) {
	if a.unheard == 0 || e.codec.Overflow {
		return
	}
	for _, party := range a.parties {
		p := e.parts[party.part]
		if m, flips := p.moves[p.at*p.labels+party.label], e.flips[party.part][party.label*width:][:width]; m >= firstState && flips[0] == 0 {
			e.codec.Flip(flips, p.slot, e.codec.Slots[p.slot]^uint64(m-firstState))
			flips[0] |= knownFlip
			if e.codec.Overflow {
				clear(flips)
			}
		}
	}
}
