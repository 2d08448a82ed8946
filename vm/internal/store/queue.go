package store

// A Queue holds keys in the order of their arrival, in blocks that are reused.
type Queue struct {
	width  int
	blocks [][]uint64
	head   int // words taken from the first block
	words  int
	free   []uint64
}

// keysPerBlock is the most keys that [Queue.Peek] returns.
const keysPerBlock = 1 << 17

// NewQueue returns an empty queue for keys of that many words.
func NewQueue(width int) *Queue { return &Queue{width: width, blocks: [][]uint64{nil}} }

// Len returns the number of keys.
func (q *Queue) Len() int { return q.words / q.width }

// Push adds keys at the back.
func (q *Queue) Push(keys []uint64) {
	for full := keysPerBlock * q.width; len(keys) > 0; {
		if len(q.blocks[len(q.blocks)-1]) == full {
			if q.free == nil {
				q.free = make([]uint64, 0, full)
			}
			q.blocks, q.free = append(q.blocks, q.free), nil
		}
		last := &q.blocks[len(q.blocks)-1]
		n := min(len(keys), full-len(*last))
		*last, keys = append(*last, keys[:n]...), keys[n:]
		q.words += n
	}
}

// Peek returns at least one and at most n keys from the front. How many depends
// only on how many have been pushed and dropped.
func (q *Queue) Peek(n int) []uint64 {
	keys := q.blocks[0][q.head:]
	return keys[:min(len(keys), n*q.width)]
}

// Drop removes the n keys that Peek returned.
func (q *Queue) Drop(n int) {
	q.words -= n * q.width
	q.head += n * q.width
	if q.head < keysPerBlock*q.width {
		return
	}
	q.head = 0
	if len(q.blocks) == 1 {
		q.blocks[0] = q.blocks[0][:0]
		return
	}
	q.free, q.blocks[0] = q.blocks[0][:0], nil
	q.blocks = q.blocks[1:]
}

// Recode replaces each block of keys by what recode makes of it: as many keys
// of the new width.
func (q *Queue) Recode(width int, recode func(keys []uint64) []uint64) {
	for i, block := range q.blocks {
		q.blocks[i] = recode(block)
	}
	q.head, q.words = q.head/q.width*width, q.Len()*width
	q.width, q.free = width, nil
}
