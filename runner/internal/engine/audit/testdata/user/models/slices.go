package models

import (
	"bytes"
	"slices"
	"strings"

	sc "github.com/proviso-go/proviso/statechart"
)

// want 3 states
func QueueIsItsElements() *sc.Chart {
	var q []int
	return ticker("a", func(*sc.Step) {
		if q = append(q, 7); len(q) > 2 {
			q = q[1:]
		}
	}).Data(&q)
}

// want 4 states
func CapacityIsState() *sc.Chart {
	var q []int
	return ticker("a", func(*sc.Step) {
		if q == nil {
			q = make([]int, 0, 2)
		} else if len(q) < cap(q) {
			q = append(q, 7)
		}
	}).Data(&q)
}

// want violation: assertion
func TwoAppendsAlias() *sc.Chart {
	var q []int
	return ticker("a", func(s *sc.Step) {
		if q == nil {
			q = make([]int, 0, 2)
			return
		}
		one, two := append(q, 1), append(q, 2)
		s.Assert(one[0] != two[0], "the second append overwrote the first")
	}).Data(&q)
}

// want violation: assertion
func TailIsState() *sc.Chart {
	var q []int
	return ticker("a", func(s *sc.Step) {
		if q == nil {
			q = []int{1, 2}[:1]
			return
		}
		s.Assert(q[:len(q)+1][1] != 2, "the dropped element is still there")
	}).Data(&q)
}

// later returns a chart that first runs start, and in each later step the action.
func later(start func(), action func(*sc.Step)) *sc.Chart {
	c := sc.New("a")
	first, rest := c.State("first"), c.State("rest")
	first.On("start").Do(func(s *sc.Step) { start(); s.Goto(rest) })
	rest.On("tick").Do(action)
	return c
}

// want violation: assertion
func SnapshotSeesWrite() *sc.Chart {
	var log, snap []int
	return later(func() { log = make([]int, 1, 2) }, func(s *sc.Step) {
		snap = log
		log = append(log, 0)
		log[0] = 9
		s.Assert(snap[0] != 9, "the snapshot changed")
		log, snap = []int{0}, nil
	}).Data(&log, &snap)
}

func with(p []int, v int) []int { p = append(p, v); return p }

// want violation: assertion
func HelperAppendsTwice() *sc.Chart {
	var q []int
	return later(func() { q = make([]int, 0, 2) }, func(s *sc.Step) {
		one, two := with(q, 1), with(q, 2)
		s.Assert(one[0] != two[0], "the results alias")
	}).Data(&q)
}

// want violation: assertion
func InsertOverwrites() *sc.Chart {
	var q []int
	return later(func() { q = make([]int, 1, 2) }, func(s *sc.Step) {
		longer := slices.Insert(q, 0, 5)
		s.Assert(q[0] != longer[0], "q was overwritten")
	}).Data(&q)
}

// want violation: assertion
func ResliceExposes() *sc.Chart {
	buf := make([]int, 0, 2)
	return later(func() { buf = append(buf, 7)[:0] }, func(s *sc.Step) {
		k := len(buf)
		buf = buf[:k+1]
		s.Assert(buf[k] != 7, "an old element is back")
		buf = buf[:k]
	}).Data(&buf)
}

// want violation: assertion
func BufferOverwritesWhatItLent() *sc.Chart {
	var b bytes.Buffer
	var message []byte
	return later(func() { b.WriteString("ab"); message = b.Next(2) }, func(s *sc.Step) {
		b.Reset()
		b.WriteString("cd")
		s.Assert(string(message) == "ab", "the message changed")
	}).Data(&b, &message)
}

// want 6 states
func CommittedSharesLog() *sc.Chart {
	var log, committed []int
	return ticker("a", func(s *sc.Step) {
		if s.Choose(2) == 0 {
			committed = log
		} else if len(log) < 2 {
			log = append(log, len(log))
		}
		s.Assert(slices.Equal(committed, log[:min(len(committed), len(log))]), "not a prefix")
	}).Data(&log, &committed)
}

// want 7 states
func BatchSharesQueue() *sc.Chart {
	var sent []int
	q := make([]int, 0, 4)
	return ticker("a", func(s *sc.Step) {
		if len(q) < 3 {
			q = append(q, 7)
		} else {
			sent, q = q[:2], q[2:]
		}
		s.Assert(len(sent)%2 == 0, "half a batch")
	}).Data(&q, &sent)
}

// want 16 states
func BufferIsWhatIsUnread() *sc.Chart {
	var b bytes.Buffer
	return ticker("a", func(s *sc.Step) {
		if s.Choose(2) == 0 {
			_, _ = b.ReadByte()
		} else if b.Len() < 3 {
			b.WriteByte(byte(s.Choose(2)))
		}
	}).Data(&b)
}

// want 5 states
func ResliceWithinCapacity() *sc.Chart {
	var q []int
	var n int
	return later(func() { q = []int{1, 2, 3} }, func(s *sc.Step) {
		n = (n + 1) % 3
		q = q[:n]
		s.Assert(n == 0 || q[n-1] == n, "an element was lost")
	}).Data(&q, &n)
}

// want 9 states
func BuiltStringsLast() *sc.Chart {
	var d struct {
		first string
		b     strings.Builder
	}
	return ticker("a", func(s *sc.Step) {
		if d.b.Len() == 0 {
			d.b.WriteString([]string{"aa", "bb"}[s.Choose(2)])
		} else if d.first = d.b.String(); s.Choose(2) == 0 {
			d.b.Reset()
		}
	}).Data(&d)
}

// want violation: assertion
func ClosureSeesElement() *sc.Chart {
	q := []int{1, 2}
	second := &q[1]
	return later(func() { q = q[1:] }, func(s *sc.Step) {
		s.Assert(q[0] != 2 || *second != 2, "both are as they were built")
	}).Data(&q)
}
