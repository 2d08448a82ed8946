package script

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A place is a position in a file. Lines and columns count characters from 1.
type place struct {
	file         string
	line, column int
}

func (p place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d:%d: %s", p.file, p.line, p.column, fmt.Sprintf(format, args...))
}

func (p place) warning(format string, args ...any) string {
	return fmt.Sprintf("%s:%d: %s", p.file, p.line, fmt.Sprintf(format, args...))
}

// A scanner reads a file character by character. A copy of it marks a place to
// come back to.
type scanner struct {
	place
	rest string
}

const endOfFile = -1

func (s *scanner) peek() rune {
	if s.rest == "" {
		return endOfFile
	}
	r, _ := utf8.DecodeRuneInString(s.rest)
	return r
}

func (s *scanner) advance() {
	r, size := utf8.DecodeRuneInString(s.rest)
	s.rest = s.rest[size:]
	s.column++
	if r == '\n' {
		s.line, s.column = s.line+1, 1
	}
}

// accept passes r if it comes next.
func (s *scanner) accept(r rune) bool {
	if s.peek() != r {
		return false
	}
	s.advance()
	return true
}

// take passes the next n bytes, and returns them.
func (s *scanner) take(n int) string {
	text := s.rest[:n]
	for left := len(s.rest) - n; len(s.rest) > left; {
		s.advance()
	}
	return text
}

// while passes the characters that are ok, and returns them.
func (s *scanner) while(ok func(rune) bool) string {
	return s.take(len(s.rest) - len(strings.TrimLeftFunc(s.rest, ok)))
}

// since returns what has been passed since the mark.
func (s *scanner) since(mark scanner) string { return mark.rest[:len(mark.rest)-len(s.rest)] }

// skip passes comments and the characters that are blank. It stops at a comment
// that has no end, which nothing else accepts.
func (s *scanner) skip(blank func(rune) bool) {
	for {
		s.while(blank)
		switch {
		case strings.HasPrefix(s.rest, "//"):
			s.while(func(r rune) bool { return r != '\n' })
		case strings.HasPrefix(s.rest, "/*"):
			length := strings.Index(s.rest[2:], "*/")
			if length < 0 {
				return
			}
			s.take(length + len("/**/"))
		default:
			return
		}
	}
}

// sees passes blanks, and reports whether r comes next.
func (s *scanner) sees(r rune) bool {
	s.skip(isSeparator)
	return s.peek() == r
}

// follows passes r and the blanks around it. If r is not next, it passes nothing.
func (s *scanner) follows(r rune) bool {
	mark := *s
	if !s.sees(r) {
		*s = mark
		return false
	}
	s.advance()
	s.skip(unicode.IsSpace)
	return true
}

// keyword passes a word if it stands next, and is not the start of a longer one.
func (s *scanner) keyword(word string) bool {
	mark := *s
	if s.while(isPlain) != word || startsPiece(s.peek()) {
		*s = mark
		return false
	}
	return true
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' }

// isPlain reports whether a name can hold a character without quotes.
func isPlain(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number) || strings.ContainsRune("_.-+$#", r)
}

func startsPiece(r rune) bool { return isPlain(r) || strings.ContainsRune(`*"<[`, r) }

// expected is the error for whatever stands next in place of what should.
func (s *scanner) expected(what string) error {
	switch r, size := utf8.DecodeRuneInString(s.rest); {
	case size == 0:
		return s.errorf("expected %s, but the file ends", what)
	case r == 0: // as in UTF-16 without a byte order mark
		return s.errorf("the byte 0x00 is not UTF-8 text; save the file as UTF-8")
	case strings.HasPrefix(s.rest, "/*"):
		return s.errorf("this comment is never closed with */")
	case r == '#':
		return s.errorf("a comment begins with //, not #")
	case r == '\'' || unicode.In(r, unicode.Pi, unicode.Pf):
		return s.errorf(`%c is not a quotation mark here; use "`, r)
	case !unicode.IsGraphic(r) && !unicode.IsSpace(r):
		return s.errorf("expected %s, found the invisible character %U", what, r)
	case startsPiece(r) || isSeparator(r) || strings.ContainsRune("{}()>]|:~", r):
		return s.errorf("expected %s, found %q", what, r)
	default:
		return s.errorf("expected %s, found %q; a name or argument with this character needs double quotes", what, r)
	}
}
