package script

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// A section is a SECTION of a file, or the items outside all of them.
type section struct {
	place
	names []word // nil for the items outside
	items []*item
}

// An item is a step, which has events, or else a REPEAT.
type item struct {
	place
	events  []*event
	negated bool // ~ stands before it
	gap     bool // it is a lone *

	count int64 // or endless
	body  []*item
}

const endless = -1

// An event is one as the file writes it, such as put(1|2), with the patterns that it expands to.
type event struct {
	place
	text     string
	patterns []pattern
}

type parser struct {
	scanner
	depth  int
	budget int // the bytes that are left for expansion
}

// parse reads the grammar that scripts and constraints share.
func parse(filename, text string) ([]*section, error) {
	p := &parser{scanner: scanner{place{filename, 1, 1}, text}, budget: maxExpansion + 512*min(len(text), 1<<21)}
	var sections []*section
	var outside *section
	for !p.sees(endOfFile) {
		at := p.place
		if p.keyword("SECTION") {
			s, err := p.section(at)
			if err != nil {
				return nil, err
			}
			sections = append(sections, s)
			continue
		}
		it, err := p.item()
		if err != nil {
			return nil, err
		}
		if outside == nil {
			outside = &section{place: it.place}
			sections = append(sections, outside)
		}
		outside.items = append(outside.items, it)
	}
	return sections, nil
}

func (p *parser) descend() error {
	p.depth++
	if p.depth > maxDepth {
		return p.errorf("this is nested more than %d deep", maxDepth)
	}
	return nil
}

func (p *parser) ascend() { p.depth-- }

func (p *parser) section(at place) (*section, error) {
	s := &section{place: at}
	for what := "the name of the SECTION"; !p.sees('{') || s.names == nil; what = "{ or another name of the SECTION" {
		p.follows(':')
		names, err := p.words(what, false)
		if err != nil {
			return nil, err
		}
		s.names = append(s.names, names...)
	}
	var err error
	s.items, err = p.items()
	return s, err
}

// enclosed reads a pair of brackets, and calls each until it has read what is inside.
func (p *parser) enclosed(opening, closing rune, each func() error) error {
	if !p.sees(opening) {
		return p.expected(string(opening))
	}
	at := p.place
	for p.advance(); !p.sees(closing); {
		if p.rest == "" {
			return at.errorf("this %c is never closed with %c", opening, closing)
		}
		if err := each(); err != nil {
			return err
		}
	}
	p.advance()
	return nil
}

func (p *parser) items() (items []*item, err error) {
	err = p.enclosed('{', '}', func() error {
		it, err := p.item()
		items = append(items, it)
		return err
	})
	return items, err
}

func (p *parser) item() (*item, error) {
	it := &item{place: p.place}
	if p.keyword("REPEAT") {
		return it, p.repeat(it)
	}
	add := func() error {
		e, err := p.event()
		it.events = append(it.events, e)
		return err
	}
	it.negated = p.follows('~')
	if p.keyword("ANY") {
		if err := p.enclosed('{', '}', add); err != nil {
			return nil, err
		}
		if it.events == nil {
			return nil, it.errorf("ANY has no events to choose from")
		}
		return it, nil
	}
	if err := add(); err != nil {
		return nil, err
	}
	it.gap = !it.negated && it.events[0].text == "*"
	return it, nil
}

func (p *parser) repeat(it *item) (err error) {
	if err := p.descend(); err != nil {
		return err
	}
	defer p.ascend()
	it.count = endless
	if !p.sees('{') {
		at := p.place
		count, err := strconv.ParseUint(p.while(isPlain), 10, 63)
		if errors.Is(err, strconv.ErrRange) {
			return at.errorf("the count is too large; leave it out to repeat forever")
		} else if err != nil {
			return at.errorf("REPEAT takes a whole number from 0 up, or none to repeat forever, and then {")
		}
		it.count = int64(count)
	}
	if it.body, err = p.items(); err != nil {
		return err
	}
	it.body = slices.DeleteFunc(it.body, (*item).empty)
	if it.count == endless && it.empty() {
		return it.errorf("this endless REPEAT has no event to repeat")
	}
	return nil
}

// empty reports whether the item is a REPEAT that has no step to take.
func (it *item) empty() bool { return it.events == nil && (it.count == 0 || len(it.body) == 0) }

// steps lists the steps among the items, in the order of the file.
func steps(items []*item) []*item {
	var list []*item
	for _, it := range items {
		if it.events != nil {
			list = append(list, it)
		} else if !it.empty() {
			list = append(list, steps(it.body)...)
		}
	}
	return list
}

// events lists the events of all those steps.
func events(items []*item) (list []*event) {
	for _, it := range steps(items) {
		list = append(list, it.events...)
	}
	return list
}

func (p *parser) event() (*event, error) {
	mark := p.scanner
	for _, keyword := range []string{"SECTION", "REPEAT", "ANY"} {
		if p.keyword(keyword) {
			return nil, mark.errorf("%s cannot stand here: a } may be missing before it, and an event of this name needs quotes", keyword)
		}
	}
	e := &event{place: p.place}
	// A bar that no word has taken stands after arguments, as in a(1)|b(2).
	for more := true; more; more = p.follows('|') {
		patterns, err := p.patterns()
		if err != nil {
			return nil, err
		}
		if e.patterns = append(e.patterns, patterns...); len(e.patterns) > maxAlternatives {
			return nil, tooMany(e.place)
		}
	}
	e.text = strings.Join(strings.Fields(p.since(mark)), " ")
	if ahead := p.scanner; ahead.sees('{') {
		return nil, ahead.errorf("{ cannot follow the event %s; the keywords are SECTION, REPEAT and ANY, in capitals", e.text)
	}
	return e, nil
}

// patterns reads [receiver ":"] name ["(" {argument} ")"].
func (p *parser) patterns() ([]pattern, error) {
	at := p.place
	all := []pattern{{}}
	extend := func(words []word, with func(pattern, word) pattern) (err error) {
		all, err = cross(p, at, all, words, with)
		return err
	}
	names, err := p.words("an event", false)
	if err == nil && p.follows(':') {
		if err = extend(names, pattern.withReceiver); err == nil {
			names, err = p.words("an event after the receiver", false)
		}
	}
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(names, func(w word) bool { return vm.EventOf(w.String()) == "" }) {
		return nil, at.errorf("an event needs a name")
	}
	if err := extend(names, pattern.withName); err != nil {
		return nil, err
	}
	if ahead := p.scanner; !ahead.sees('(') {
		return all, nil
	}
	err = p.enclosed('(', ')', func() error {
		values, err := p.words("an argument or )", false)
		if err != nil {
			return err
		}
		return extend(values, pattern.withArgument)
	})
	return all, err
}
