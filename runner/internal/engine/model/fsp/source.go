package fsp

import (
	"errors"
	"fmt"
	"sort"
	"strconv"
	"unicode/utf8"
)

// A File is the name and the text of an FSP file. The text is UTF-8 with LF line breaks.
type File struct{ Name, Text string }

// A pos is an offset into all the sources, laid end to end.
type pos int32

// maxText bounds the bytes of all sources, so that a pos can name each.
const maxText = 1 << 30

// A source is a file that knows where its lines start.
type source struct {
	File
	base  pos
	lines []int32
}

type sources []*source

func (s *sources) add(f File) *source {
	src := &source{File: f, lines: []int32{0}}
	if n := len(*s); n > 0 {
		last := (*s)[n-1]
		src.base = last.base + pos(len(last.Text)) + 1
	}
	if int(src.base)+len(src.Text) > maxText {
		panic(bailout{fmt.Errorf("%s:1:1: a model may have at most %d bytes", f.Name, maxText)})
	}
	for i := range len(src.Text) {
		if src.Text[i] == '\n' {
			src.lines = append(src.lines, int32(i+1))
		}
	}
	*s = append(*s, src)
	return src
}

// locate returns the file:line of a position, and the text before it on that line.
func (s sources) locate(at pos) (place, before string) {
	src := s[sort.Search(len(s), func(i int) bool { return s[i].base > at })-1]
	offset := int32(at - src.base)
	line := sort.Search(len(src.lines), func(i int) bool { return src.lines[i] > offset })
	return src.Name + ":" + strconv.Itoa(line), src.Text[src.lines[line-1]:offset]
}

// place returns file:line.
func (s sources) place(at pos) string {
	place, _ := s.locate(at)
	return place
}

// sprintf returns a message that starts with file:line:column.
func (s sources) sprintf(at pos, format string, args ...any) string {
	place, before := s.locate(at)
	return fmt.Sprintf("%s:%d: %s", place, 1+utf8.RuneCountInString(before), fmt.Sprintf(format, args...))
}

// A bailout carries the first error out of the parser or the compiler, as a panic.
type bailout struct{ error }

func (s sources) fail(at pos, format string, args ...any) {
	panic(bailout{errors.New(s.sprintf(at, format, args...))})
}

// rescue, when deferred, turns a bailout into an error.
func rescue(err *error) {
	switch r := recover().(type) {
	case nil:
	case bailout:
		*err = r.error
	default:
		panic(r)
	}
}

// maxNotes bounds the warnings of one kind of work: parsing, or compiling a target.
const maxNotes = 50

// notes collects warnings, one for each position.
type notes struct {
	list []string
	seen map[pos]bool
}

// add asks for the message only if it will be shown.
func (n *notes) add(s sources, at pos, message func() string) {
	if n.seen[at] || len(n.seen) > maxNotes {
		return
	}
	if n.seen == nil {
		n.seen = map[pos]bool{}
	}
	n.seen[at] = true
	if len(n.seen) > maxNotes {
		n.list = append(n.list, s.sprintf(at, "further notes are left out"))
	} else {
		n.list = append(n.list, s.sprintf(at, "%s", message()))
	}
}
