package properties

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
)

// A property is one logical line of a file.
type property struct {
	line       int
	key, value string
	// mistake says why the line may not mean what its author thinks.
	mistake error
	// dropped is the first character before which Java drops a backslash
	// without need. That is harmless, except in a path or a variable that may hold one.
	dropped rune
}

var assignment = regexp.MustCompile(`^\+?([\w.]+)\s*\+?=`)

// parse reads Java's properties syntax. It keeps order and repeats, on which
// += and @include depend.
func parse(text string) []property {
	var all []property
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		line := trimLeft(lines[i])
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		p := property{line: i + 1}
		var logical strings.Builder
		for continues(line) {
			logical.WriteString(line[:len(line)-1])
			line = ""
			i++
			if i < len(lines) {
				line = trimLeft(lines[i])
			}
			if m := assignment.FindStringSubmatch(line); m != nil && config.IsKey(m[1]) {
				p.suspect(fmt.Errorf("the backslash that ends line %d makes %s part of this value; remove it", i, m[1]))
			}
			if strings.HasPrefix(line, "#") {
				p.suspect(fmt.Errorf("the backslash that ends line %d makes a comment part of this value; move the comment", i))
			}
		}
		if continues(strings.TrimSpace(line)) {
			p.suspect(errors.New("a blank follows the backslash, so the line does not continue; remove the blank"))
		}
		logical.WriteString(line)
		if logical.Len() > 0 {
			p.split(logical.String(), len(line))
			all = append(all, p)
		}
	}
	return all
}

func trimLeft(s string) string { return strings.TrimLeftFunc(s, unicode.IsSpace) }

// continues reports whether a line ends in an odd number of backslashes.
func continues(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

func (p *property) suspect(mistake error) {
	if p.mistake == nil {
		p.mistake = mistake
	}
}

// split finds the key and the value of a logical line, whose last physical
// line has the given length.
func (p *property) split(line string, lastLength int) {
	end, escaped := len(line), false
	for i, r := range line {
		if !escaped && (r == '=' || r == ':' || unicode.IsSpace(r)) {
			end = i
			break
		}
		escaped = !escaped && r == '\\'
	}
	key, value := line[:end], trimLeft(line[end:])
	switch {
	case value == "":
		p.suspect(fmt.Errorf("%q has no value; write key = value", line))
	case strings.HasPrefix(value, "+="):
		key, value = key+"+", value[2:]
	case value[0] == '=' || value[0] == ':':
		value = value[1:]
	}
	whole := len(value)
	if value = p.cutComment(value); whole-len(value) > lastLength {
		p.suspect(errors.New("a comment cannot stand inside a value that continues on the next line"))
	}
	if strings.Contains(key+value, "\x00") { // as in UTF-16 without a byte order mark
		p.mistake = errors.New("this is not UTF-8 text; save the file as UTF-8")
	}
	p.key, p.value = p.unescape(key), p.unescape(strings.TrimSpace(value))
}

// cutComment drops a "# comment" after a value, which Java would keep. In
// parentheses or quotes, # is text: JPF writes it between arguments.
func (p *property) cutComment(value string) string {
	var (
		depth          int
		quoted, escape bool
		previous       rune
	)
	for i, r := range value {
		switch {
		case escape:
			escape = false
		case r == '\\':
			escape = true
		case r == '"':
			quoted = !quoted && strings.Contains(value[i+1:], `"`)
		case quoted:
		case r == '(':
			depth++
		case r == ')':
			depth--
		case depth > 0 || !unicode.IsSpace(previous):
		case r == '#':
			if next, _ := utf8.DecodeRuneInString(value[i+1:] + " "); unicode.IsSpace(next) {
				return value[:i]
			}
			p.suspect(fmt.Errorf(`%q may be a comment or part of the value; put a blank after the #, or write \#`, value[i:]))
			return value
		case strings.HasPrefix(value[i:], "// ") || strings.HasPrefix(value[i:], "! "):
			p.suspect(fmt.Errorf("%q would be part of the value; start a comment with #", value[i:]))
			return value
		}
		previous = r
	}
	return value
}

func (p *property) unescape(s string) string {
	var out []uint16 // \u escapes are UTF-16, and may come in pairs
	runes := []rune(s)
	for i := 0; i < len(runes); i++ {
		r := runes[i]
		if r == '\\' && i+1 < len(runes) {
			i++
			r = runes[i]
			switch control := strings.IndexRune("tnrf", r); {
			case control >= 0:
				r = rune("\t\n\r\f"[control])
			case r == 'u':
				digits := string(runes[i+1 : min(i+5, len(runes))])
				if unit, err := strconv.ParseUint(digits, 16, 16); err == nil && len(digits) == 4 {
					out = append(out, uint16(unit))
					i += 4
					continue
				}
				p.suspect(notAnEscape(r))
			case unicode.IsLetter(r) || unicode.IsDigit(r):
				p.suspect(notAnEscape(r))
			case p.dropped == 0 && !strings.ContainsRune(`\:=#! `, r):
				p.dropped = r
			}
		}
		out = utf16.AppendRune(out, r)
	}
	return string(utf16.Decode(out))
}

func notAnEscape(r rune) error {
	return fmt.Errorf(`\%c is not an escape here; write / between folders, or \\ for a backslash`, r)
}
