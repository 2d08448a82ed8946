// Package aut reads and writes labelled transition systems in the Aldebaran format:
// a header, and then a line for each transition.
//
//	des (INITIAL, TRANSITIONS, STATES)
//	(FROM, "LABEL", TO)
package aut

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"github.com/proviso-go/proviso/vm/lts"
)

const (
	// errorLabel is on the loop of the state that stands for [lts.Error].
	errorLabel  = "<ERROR>"
	longestLine = 16 << 20
)

// Read reads an LTS from a stream whose line breaks are LF. The name is for errors.
// It refuses a label that is not UTF-8, since nothing has checked a stream before.
//
// States keep their numbers, except that the initial state swaps with 0. If the
// header has more states than its transitions could mention, those that do appear
// are numbered in order of appearance.
func Read(ctx context.Context, name string, r io.Reader) (*lts.LTS, error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), longestLine)
	var g *graph
	var c cursor
	number := 0
	for lines.Scan() {
		number++
		if number%4096 == 1 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		c.reset(lines.Bytes())
		if c.at == c.end {
			continue
		}
		if g == nil {
			g = newGraph(c.header())
		} else {
			c.transition(g)
		}
		if c.problem != "" && lines.Err() == nil {
			return nil, fmt.Errorf("%s:%d:%d: %s", name, number, 1+utf8.RuneCount(c.line[:c.problemAt]), c.problem)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s:%d: the line is longer than %d MiB", name, number+1, longestLine>>20)
	case err != nil:
		return nil, fmt.Errorf("%s:%d: %w", name, number+1, err)
	case g == nil:
		return nil, fmt.Errorf("%s:1: the file is empty; %s", name, wantHeader)
	case int64(len(g.edges)) < g.transitions:
		return nil, fmt.Errorf("%s:%d: the file ends after %d of the header's %d transitions", name, number, len(g.edges), g.transitions)
	}
	return g.lts(), nil
}

type header struct{ initial, transitions, states int64 }

const (
	wantHeader     = "want the header des (INITIAL, TRANSITIONS, STATES)"
	wantTransition = "want a transition (FROM, LABEL, TO)"
)

// A cursor reads a line from both ends. What is left in the middle is the label, which may
// thus hold commas and quotes. It keeps the first problem that it meets.
type cursor struct {
	line      []byte
	at, end   int // of what is left, which neither starts nor ends with a blank
	problem   string
	problemAt int
}

func (c *cursor) reset(line []byte) {
	c.line, c.at, c.end = line, 0, len(line)
	c.skip(0)
	c.skipLast(0)
}

func blank(b byte) bool { return b <= ' ' && (b == ' ' || b == '\t') }

func digit(b byte) bool { return b-'0' <= 9 }

func (c *cursor) skip(n int) {
	for c.at += n; c.at < c.end && blank(c.line[c.at]); {
		c.at++
	}
}

func (c *cursor) skipLast(n int) {
	for c.end -= n; c.at < c.end && blank(c.line[c.end-1]); {
		c.end--
	}
}

func (c *cursor) fail(at int, problem string) {
	if c.problem == "" {
		c.problem, c.problemAt = problem, at
	}
}

func (c *cursor) take(b byte, problem string) {
	if c.at < c.end && c.line[c.at] == b {
		c.skip(1)
	} else {
		c.fail(c.at, problem)
	}
}

func (c *cursor) takeLast(b byte, problem string) {
	if c.at < c.end && c.line[c.end-1] == b {
		c.skipLast(1)
	} else {
		c.fail(max(c.at, c.end-1), problem)
	}
}

// number reads a number that must be below a bound.
func (c *cursor) number(bound int64) (n int64) {
	line, i := c.line[:c.end], c.at
	for ; i < len(line) && digit(line[i]); i++ {
		if n >= math.MaxInt64/10 {
			c.fail(c.at, "the number is too large")
			return 0
		}
		n = 10*n + int64(line[i]-'0')
	}
	if i == c.at {
		c.fail(c.at, "want a number")
	} else if n >= bound {
		c.fail(c.at, fmt.Sprintf("there is no state %d: the header has %d states, from 0", n, bound))
	}
	c.skip(i - c.at)
	return n
}

func (c *cursor) lastNumber(bound int64) int64 {
	at, start := c.at, c.end
	for start > at && digit(c.line[start-1]) {
		start--
	}
	c.at = start
	n := c.number(bound)
	c.at = at
	c.skipLast(c.end - start)
	return n
}

func (c *cursor) header() (h header) {
	if !bytes.HasPrefix(c.line[c.at:], []byte("des")) {
		c.fail(c.at, wantHeader)
		return h
	}
	c.skip(len("des"))
	c.take('(', wantHeader)
	initialAt := c.at
	h.initial = c.number(math.MaxInt64)
	c.take(',', wantHeader)
	h.transitions = c.number(math.MaxInt64)
	c.take(',', wantHeader)
	h.states = c.number(math.MaxInt64)
	c.take(')', wantHeader)
	if c.at < c.end {
		c.fail(c.at, "want a new line after the header")
	}
	c.at = initialAt
	c.number(h.states)
	return h
}

func (c *cursor) transition(g *graph) {
	start := c.at
	c.take('(', wantTransition)
	from := c.number(g.states)
	c.take(',', "want a comma after the first state")
	c.takeLast(')', "the transition does not end with )")
	to := c.lastNumber(g.states)
	c.takeLast(',', "want a label, a comma and a state's number before )")
	text := c.line[c.at:c.end]
	label, ok := g.spellings[string(text)]
	if !ok {
		label = c.label(g, text)
	}
	switch n := int64(len(g.edges)); {
	case n == g.transitions:
		c.fail(start, fmt.Sprintf("there are more transitions than the header's %d", n))
	case n == mostTransitions:
		c.fail(start, fmt.Sprintf("there are more transitions than the limit of %d", n))
	case c.problem == "":
		g.add(from, label, to)
	}
}

// label reads a spelling that has not come up before.
func (c *cursor) label(g *graph, text []byte) int32 {
	name, quoted := bytes.CutPrefix(text, []byte(`"`))
	closed := false
	if quoted {
		name, closed = bytes.CutSuffix(name, []byte(`"`))
	}
	switch {
	case quoted && !closed:
		c.fail(c.at, "the label lacks its closing quote")
	case len(name) == 0:
		c.fail(c.at, "the label is empty")
	case !utf8.Valid(name):
		c.fail(c.at, "the label is not UTF-8")
	}
	return g.label(string(text), string(name))
}
