package script

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Limits on what a file may expand to.
const (
	maxAlternatives = 100_000  // of one word or event
	maxExpansion    = 64 << 20 // bytes for a file, beyond what is in proportion to its size
	maxDepth        = 100      // of < > and REPEAT
)

// A word is a name, a path or an argument, after its alternatives are expanded.
type word struct {
	parts  []string // what stands before, between and after the wildcards
	quoted bool     // some of it was, so it is neither a keyword nor a number
}

func literal(text string) word { return word{parts: []string{text}} }

func (w word) String() string { return strings.Join(w.parts, "*") }

func (w word) wild() bool { return len(w.parts) > 1 }

func (w word) is(keyword string) bool { return !w.quoted && !w.wild() && w.parts[0] == keyword }

func (w word) then(next word) word {
	last := len(w.parts) - 1
	parts := slices.Concat(w.parts[:last], next.parts)
	parts[last] = w.parts[last] + next.parts[0]
	return word{parts, w.quoted || next.quoted}
}

// size estimates the memory that the word takes.
func (w word) size() int {
	size := 32
	for _, part := range w.parts {
		size += 16 + len(part)
	}
	return size
}

func (w word) matches(text string) bool {
	text, ok := strings.CutPrefix(text, w.parts[0])
	if !ok || !w.wild() {
		return ok && text == ""
	}
	last := len(w.parts) - 1
	for _, part := range w.parts[1:last] {
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, w.parts[last])
}

// words reads a word, or several with bars between them, and expands them. Between
// angle brackets a word may be empty.
func (p *parser) words(what string, bracketed bool) ([]word, error) {
	var all []word
	for at, more := p.place, true; more; more = p.follows('|') {
		if !bracketed && (!startsPiece(p.peek()) || p.peek() == '#') {
			return nil, p.expected(what)
		}
		some, err := p.product()
		if err != nil {
			return nil, err
		}
		if all = append(all, some...); len(all) > maxAlternatives {
			return nil, tooMany(at)
		}
	}
	return all, nil
}

// product reads the pieces of one word, and returns their cross product.
func (p *parser) product() ([]word, error) {
	at := p.place
	words := []word{literal("")}
	for startsPiece(p.peek()) {
		endings, err := p.piece()
		if err != nil {
			return nil, err
		}
		if words, err = cross(p, at, words, endings, word.then); err != nil {
			return nil, err
		}
	}
	return words, nil
}

// cross joins each head to each tail, within the limits.
func cross[H interface{ size() int }, T any](p *parser, at place, heads []H, tails []T, join func(H, T) H) ([]H, error) {
	if len(heads) > maxAlternatives/len(tails) {
		return nil, tooMany(at)
	}
	all := make([]H, 0, len(heads)*len(tails))
	for _, head := range heads {
		for _, tail := range tails {
			joined := join(head, tail)
			p.budget -= joined.size()
			if p.budget < 0 {
				return nil, at.errorf("the alternatives up to here expand to more than %d MiB; use wildcards in place of some", maxExpansion>>20)
			}
			all = append(all, joined)
		}
	}
	return all, nil
}

func tooMany(at place) error {
	return at.errorf("this expands to more than %d alternatives; use a wildcard, or fewer values", maxAlternatives)
}

func (p *parser) piece() ([]word, error) {
	switch p.peek() {
	case '*':
		p.advance()
		return []word{{parts: []string{"", ""}}}, nil
	case '"':
		return p.quotation()
	case '<':
		return p.choice()
	case '[':
		return p.interval()
	}
	return []word{literal(p.while(isPlain))}, nil
}

func (p *parser) quotation() ([]word, error) {
	quoted, err := strconv.QuotedPrefix(p.rest)
	if err != nil {
		return nil, p.errorf(`this string is not closed on its line, or has a bad escape; a backslash is written \\`)
	}
	text, err := strconv.Unquote(p.take(len(quoted)))
	return []word{{parts: []string{text}, quoted: true}}, err
}

func (p *parser) choice() ([]word, error) {
	at := p.place
	if err := p.descend(); err != nil {
		return nil, err
	}
	defer p.ascend()
	p.advance()
	p.skip(unicode.IsSpace)
	words, err := p.words("", true)
	if err != nil {
		return nil, err
	}
	p.skip(unicode.IsSpace)
	if p.peek() == '(' {
		return nil, p.errorf("arguments cannot stand between < and >; write ANY {a(1), b(2)}")
	}
	if !p.accept('>') {
		return nil, p.expected(fmt.Sprintf("| or the > that closes the < of line %d", at.line))
	}
	return words, nil
}

var (
	numberRange = regexp.MustCompile(`^\[ *(-?\d+) *- *(-?\d+) *\]`)
	letterRange = regexp.MustCompile(`^\[(?:[a-z]-[a-z]|[A-Z]-[A-Z])\]`)
	subscript   = regexp.MustCompile(`^\[[\pL\d_]+\]`)
)

// interval reads a range such as [0-3] or [a-c], or a subscript as in the state a[0].
func (p *parser) interval() ([]word, error) {
	at := p.place
	if text := subscript.FindString(p.rest); text != "" {
		return []word{literal(p.take(len(text)))}, nil
	}
	if text := letterRange.FindString(p.rest); text != "" {
		p.take(len(text))
		return enumerate(at, int64(text[1]), int64(text[3]), "%c")
	}
	match := numberRange.FindStringSubmatch(p.rest)
	if match == nil {
		return nil, at.errorf("expected a range such as [0-3], [-2-2] or [a-c]")
	}
	p.take(len(match[0]))
	low, lowErr := strconv.ParseInt(match[1], 10, 64)
	high, highErr := strconv.ParseInt(match[2], 10, 64)
	if lowErr != nil || highErr != nil {
		return nil, at.errorf("a bound of this range does not fit in 64 bits")
	}
	if match[1][0] == '0' {
		return enumerate(at, low, high, fmt.Sprintf("%%0%dd", min(len(match[1]), 20)))
	}
	return enumerate(at, low, high, "%d")
}

func enumerate(at place, low, high int64, format string) ([]word, error) {
	if low > high {
		return nil, at.errorf("this range is empty; the lower bound comes first")
	}
	if uint64(high-low) >= maxAlternatives {
		return nil, tooMany(at)
	}
	words := make([]word, high-low+1)
	for i := range words {
		words[i] = literal(fmt.Sprintf(format, low+int64(i)))
	}
	return words, nil
}
