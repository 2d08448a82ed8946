package script

import "slices"

// maxSteps bounds the length of a section with each counted REPEAT written out.
const maxSteps int64 = 1e18

// A sequence is the steps of some items, numbered from 0 as if each counted REPEAT were
// unrolled. It is a tree, and finds a step by arithmetic, so a large count costs no memory.
// An endless REPEAT ends the sequence, and leads back to its own first step.
type sequence struct {
	step *item // if the sequence is just that

	parts  []*sequence
	starts []int64 // of the parts, in the first round
	round  int64   // the steps of all parts together

	length int64
	loops  bool
	back   int64 // the position after the last, if it loops
}

// layOut returns the sequence of count rounds through the items.
func layOut(at place, items []*item, count int64) (*sequence, error) {
	s := &sequence{}
	for _, it := range items {
		if it.empty() || s.loops {
			continue
		}
		part := &sequence{step: it, length: 1}
		if it.events == nil {
			var err error
			if part, err = layOut(it.place, it.body, it.count); err != nil {
				return nil, err
			}
		}
		s.parts = append(s.parts, part)
		s.starts = append(s.starts, s.round)
		s.loops, s.back = part.loops, s.round+part.back
		s.round += part.length
		if s.round > maxSteps {
			return nil, tooLong(it.place)
		}
	}
	s.length = s.round
	switch {
	case s.loops: // the first round never ends
	case count == endless:
		s.loops, s.back = true, 0
	case s.round > maxSteps/count:
		return nil, tooLong(at)
	default:
		s.length *= count
	}
	return s, nil
}

func tooLong(at place) error {
	return at.errorf("this makes more than %d steps; leave the count out to repeat forever", maxSteps)
}

// at returns the step at a position before the end.
func (s *sequence) at(position int64) *item {
	for s.step == nil {
		position %= s.round
		i, exact := slices.BinarySearch(s.starts, position)
		if !exact {
			i--
		}
		s, position = s.parts[i], position-s.starts[i]
	}
	return s.step
}

// after returns the next position. That of an exhausted sequence is its length.
func (s *sequence) after(position int64) int64 {
	if s.loops && position == s.length-1 {
		return s.back
	}
	return min(position+1, s.length)
}
