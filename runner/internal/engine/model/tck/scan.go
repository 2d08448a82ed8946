package tck

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A scanner reads the text from at up to end. A mistake ends the reading by a panic.
type scanner struct {
	path, text string
	at, end    int
	lines      []int // where each begins
}

type mistake struct{ error }

func (s *scanner) fail(at int, format string, args ...any) {
	line := s.line(at)
	panic(mistake{fmt.Errorf("%s:%d:%d: %s", s.path, line, 1+utf8.RuneCountInString(s.text[s.lines[line-1]:at]), fmt.Sprintf(format, args...))})
}

// expected fails at what comes next.
func (s *scanner) expected(what string) {
	found := "the end of the line"
	r, _ := utf8.DecodeRuneInString(s.text[s.at:])
	if s.at == len(s.text) {
		found = "the end of the file"
	} else if word := s.peekWord(); word != "" {
		found = strconv.Quote(word)
	} else if r != '\n' {
		found = strconv.QuoteRune(r)
	}
	s.fail(s.at, "expected %s, but found %s", what, found)
}

// skip passes blanks and, if asked to, the ends of lines. It returns the place that it reaches.
func (s *scanner) skip(lines bool) int {
	for s.at < s.end && (s.text[s.at] == ' ' || s.text[s.at] == '\t' || lines && s.text[s.at] == '\n') {
		s.at++
	}
	return s.at
}

// accept passes a symbol, if it comes next.
func (s *scanner) accept(symbol string) bool {
	ok := strings.HasPrefix(s.text[s.skip(s.inValue()):s.end], symbol)
	if ok {
		s.at += len(symbol)
	}
	return ok
}

func (s *scanner) expect(symbol string) {
	if !s.accept(symbol) {
		s.expected(strconv.Quote(symbol))
	}
}

// inValue reports whether an attribute's value is being read, which may go over several lines.
func (s *scanner) inValue() bool { return s.end < len(s.text) }

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }

// peekWord returns the name or number that comes next, if one does.
func (s *scanner) peekWord() string {
	end := s.skip(s.inValue())
	for end < s.end && (isLetter(s.text[end]) || isDigit(s.text[end]) || s.text[end] == '.' && end > s.at) {
		end++
	}
	return s.text[s.at:end]
}

func (s *scanner) acceptWord(word string) bool { return s.peekWord() == word && s.accept(word) }

func (s *scanner) expectWord(word string) {
	if !s.acceptWord(word) {
		s.expected(strconv.Quote(word))
	}
}

// name reads an identifier, and also returns its place.
func (s *scanner) name(what string) (string, int) {
	word := s.peekWord()
	if word == "" || !isLetter(word[0]) {
		s.expected(what)
	}
	s.at += len(word)
	return word, s.at - len(word)
}

// integer reads a number of 32 bits, which may have a sign.
func (s *scanner) integer() int {
	at := s.skip(s.inValue())
	sign := ""
	if s.accept("-") {
		sign = "-"
	} else {
		s.accept("+")
	}
	word := s.peekWord()
	if word == "" || strings.Trim(word, "0123456789") != "" {
		s.expected("a whole number")
	}
	n, err := strconv.ParseInt(sign+word, 10, 32)
	if err != nil {
		s.fail(at, "%s is outside %d..%d", sign+word, math.MinInt32, math.MaxInt32)
	}
	s.at += len(word)
	return int(n)
}

func (s *scanner) line(at int) int {
	line, _ := slices.BinarySearch(s.lines, at+1)
	return line
}

func (s *scanner) place(at int) string { return fmt.Sprintf("%s:%d", s.path, s.line(at)) }
