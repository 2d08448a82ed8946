package fsp

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	lower               // a word that names an action or a variable, or a keyword
	upper               // a word that names a process, a constant, a range or a set
	number
	quoted
	symbol
)

type token struct {
	text string
	at   pos
	kind tokenKind
}

func (t token) String() string {
	if t.kind == endOfFile {
		return "the end of the file"
	}
	return strconv.Quote(t.text)
}

// A lexer reads the tokens of one of the sources.
type lexer struct {
	sources
	src *source
}

// after returns the token that follows t.
func (l *lexer) after(t token) token {
	rest := l.skipBlanks(l.src.Text[int(t.at-l.src.base)+len(t.text):])
	at := l.posOf(rest)
	if rest == "" {
		return token{"", at, endOfFile}
	}
	run := func(kind tokenKind, has func(c byte) bool) token {
		n := 1
		for n < len(rest) && has(rest[n]) {
			n++
		}
		return token{rest[:n], at, kind}
	}
	switch c := rest[0]; {
	case isDigit(c):
		return run(number, isDigit)
	case 'A' <= c && c <= 'Z':
		return run(upper, inWord)
	case inWord(c):
		return run(lower, inWord)
	case c == '"':
		n := 1 + strings.IndexAny(rest[1:], "\"\n")
		if n == 0 || rest[n] != '"' {
			l.fail(at, "this string is never closed")
		}
		return token{rest[:n+1], at, quoted}
	}
	switch pair := rest[:min(2, len(rest))]; pair {
	case "->", "..", "::", "||", "&&", "==", "!=", "<=", ">=", "<<", ">>":
		return token{pair, at, symbol}
	}
	if strings.IndexByte(`()[]{}=,.|+-*/%\@:;'!<>&^#`, rest[0]) < 0 {
		l.refuse(rest)
	}
	return token{rest[:1], at, symbol}
}

// posOf returns the position at which a tail of the text starts.
func (l *lexer) posOf(rest string) pos { return l.src.base + pos(len(l.src.Text)-len(rest)) }

func (l *lexer) refuse(rest string) {
	switch r, _ := utf8.DecodeRuneInString(rest); {
	case r == 0: // as in UTF-16 without a byte order mark
		l.fail(l.posOf(rest), "this is not UTF-8 text; save the file as UTF-8")
	case unicode.IsLetter(r):
		l.fail(l.posOf(rest), "FSP has only ASCII letters; an event %q is spelt %s", string(r), escape(eventEscape, string(r)))
	default:
		l.fail(l.posOf(rest), "unexpected character %q", r)
	}
}

// skipBlanks skips white space and comments.
func (l *lexer) skipBlanks(rest string) string {
	for rest != "" {
		switch c := rest[0]; {
		case c == ' ' || '\t' <= c && c <= '\r':
			rest = rest[1:]
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(rest)
			if !unicode.IsSpace(r) {
				return rest
			}
			rest = rest[size:]
		case strings.HasPrefix(rest, "//"):
			_, rest, _ = strings.Cut(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			_, after, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				l.fail(l.posOf(rest), "this comment is never closed")
			}
			rest = after
		default:
			return rest
		}
	}
	return rest
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func inWord(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' }
