package svl

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind int

const (
	endOfFile kind = iota
	name           // also a keyword or a number
	quoted
	symbol
	shellLine
)

// A token's text lacks the quotes of a string, and the % of a shell line.
type token struct {
	kind         kind
	text         string
	line, column int
}

func (t token) String() string {
	switch t.kind {
	case endOfFile:
		return "the end of the file"
	case shellLine:
		return "a % line"
	case quoted:
		return `the string "` + t.text + `"`
	}
	return fmt.Sprintf("%q", t.text)
}

// symbols are those of more than one character. A longer one comes before its prefix.
var symbols = []string{"|||", "||", "|[", "]|", "->", "=>", "==", "<=", ">=", "..."}

// scan fills p.tokens, and ends them with endOfFile. The text is UTF-8 with LF line breaks.
func (p *parser) scan(text string) {
	at := token{line: 1, column: 1}
	for text != "" {
		t, length := p.next(text, at)
		if t.kind != endOfFile {
			p.tokens = append(p.tokens, t)
		}
		for _, r := range text[:length] {
			at.column++
			if r == '\n' {
				at.line, at.column = at.line+1, 1
			}
		}
		text = text[length:]
	}
	p.tokens = append(p.tokens, at)
}

// next reads the start of a text. It leaves the token as it is for blanks and comments.
func (p *parser) next(text string, t token) (_ token, length int) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case unicode.IsSpace(r) || r == '\uFEFF': // scripts that are concatenated each bring their byte order mark
		return t, size
	case strings.HasPrefix(text, "--"):
		return t, lineLength(text)
	case strings.HasPrefix(text, "(*"):
		inside := strings.Index(text[2:], "*)")
		if inside < 0 {
			p.fail(t, "this comment has no *) to end it")
		}
		return t, inside + 4
	case r == '%':
		length = lineLength(text)
		t.kind, t.text = shellLine, strings.TrimSpace(text[1:length])
	case r == '"':
		length = p.stringLength(text, t)
		t.kind, t.text = quoted, strings.ReplaceAll(text[1:length-1], `\"`, `"`)
	case r == '→':
		t.kind, t.text, length = symbol, "->", size
	case r == '“' || r == '”':
		p.fail(t, `%c is a typographic quote; write " instead`, r)
	case inName(r):
		length = nameLength(text)
		t.kind, t.text = name, text[:length]
	default:
		length = size
		for _, s := range symbols {
			// In P [a]||Q the bracket ends the gates.
			if strings.HasPrefix(text, s) && (s != "]|" || p.inBars) {
				length = len(s)
				break
			}
		}
		t.kind, t.text = symbol, text[:length]
		p.inBars = t.text == "|[" || p.inBars && t.text != "]|"
	}
	return t, length
}

func lineLength(text string) int {
	line, _, _ := strings.Cut(text, "\n")
	return len(line)
}

func (p *parser) stringLength(text string, t token) int {
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		switch {
		case text[i] == '"':
			return i + 1
		case text[i] == '\\' && !strings.HasPrefix(text[i+1:], "\n"):
			i++
		}
	}
	p.fail(t, `this string has no " to end it on its line`)
	return 0
}

func inName(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// nameLength takes in dots between the parts of a name, as in phil.0.left.
func nameLength(text string) int {
	for i, r := range text {
		if r == '.' {
			r, _ = utf8.DecodeRuneInString(text[i+1:])
		}
		if !inName(r) {
			return i
		}
	}
	return len(text)
}
