package svl

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/proviso-go/proviso/runner/internal/engine/label"
)

// reserved holds the keywords that can follow a list of gates, or stand for one.
var reserved = []string{"all", "end", "in", "of", "sync", "using"}

func (t token) isWord() bool { return t.kind == quoted || t.kind == name && !t.is(reserved...) }

func (p *parser) word() word {
	t := p.token()
	switch {
	case t.is(reserved...) && !t.is("using"):
		p.fail(t, "expected a gate, found the keyword %s; a gate of that name needs quotes", t.text)
	case !t.isWord():
		p.unexpected("a gate")
	case t.text == "":
		p.fail(t, "the string is empty")
	}
	p.take()
	return word{t.text, p.place(t), t.kind == quoted}
}

// words reads a list, which is empty if its end comes at once.
func (p *parser) words(end string) (list []word) {
	if p.token().is(end) && !p.peek(1).is(",", end) {
		return nil
	}
	for more := true; more; more = p.continues(len(list)) {
		list = append(list, p.word())
	}
	return list
}

// continues passes the comma in a list that has n items so far.
func (p *parser) continues(n int) bool {
	more := p.accept(",")
	if more && n == maxList {
		p.fail(p.token(), "a list may have at most %d items; a pattern can stand for many gates", maxList)
	}
	return more
}

// listBefore reports whether, after skipping so many tokens, a list of gates comes and then end.
func (p *parser) listBefore(ahead int, end string) bool {
	for ; p.peek(ahead).kind == name || p.peek(ahead).kind == quoted; ahead += 2 {
		if next := p.peek(ahead + 1); !next.is(",") {
			return next.is(end, "#") && !p.peek(ahead).is("hide")
		}
	}
	return false
}

// process matches NAME and FILE:NAME, with or without arguments.
var process = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(.+?)\s*:\s*)?([\pL_][\pL\pN\pM_]*)\s*(?:\((.*)\))?$`)
})

func (p *parser) operand() behaviour {
	t := p.token()
	if !t.isWord() || t.is(unsupported...) || t.is("deadlock", "livelock", "comparison") || t.text == "" {
		p.unexpected("a behaviour")
	}
	p.take()
	o := &operand{place: p.place(t), text: t.text}
	in := Input{Place: p.place(t), Path: t.text}
	switch m := process().FindStringSubmatch(t.text); {
	case t.kind == quoted && p.accept(":"):
		in.Name = p.word().text
		o.text += ":" + in.Name
	case m != nil:
		in.Path, in.Name, in.Args = m[1], m[2], label.Split(m[3])
	case t.kind == name:
		p.fail(t, "%s cannot name a process; a file's name needs quotes", t.text)
	}
	switch {
	case in.Path != "":
		in.Path = p.resolve(t, in.Path)
	case p.defaultFile == "":
		p.fail(t, `%s is in no file; write "FILE:%[1]s", or %% DEFAULT_PROCESS_FILE="FILE" before it`, in.Name)
	default:
		in.Path = p.defaultFile
	}
	p.arguments(&in)
	if p.accept("[") {
		o.actuals = p.actuals()
	}
	p.arguments(&in)
	o.name = cmp.Or(in.Name, o.text)

	if o.stored = p.assigned[in.Path]; o.stored == nil {
		o.input = p.intern(in)
		p.operands = append(p.operands, o)
	} else if in.Name != "" || in.Args != nil || o.actuals != nil {
		p.fail(t, "this file is the graph that %s assigns, which has no processes, parameters or formal gates; use rename for its gates", o.stored.place)
	}
	return o
}

func (p *parser) intern(in Input) *Input {
	key := fmt.Sprintf("%q %q %q", in.Path, in.Name, in.Args)
	if p.inputs[key] == nil {
		p.inputs[key] = &in
		p.Inputs = append(p.Inputs, &in)
	}
	return p.inputs[key]
}

// arguments reads any values in parentheses as text, for the model's language to interpret.
func (p *parser) arguments(in *Input) {
	open := p.token()
	if in.Args != nil || !p.accept("(") {
		return
	}
	var text strings.Builder
	for depth, last := 0, open; depth > 0 || !p.accept(")"); last = p.take() {
		switch t := p.token(); {
		case t.kind == endOfFile || t.kind == shellLine || t.is(";"):
			p.fail(open, "these arguments have no ) to end them")
		case t.kind == name && last.kind == name:
			p.unexpected(`"," or ")"`)
		case t.kind == quoted:
			fmt.Fprintf(&text, "%q", t.text)
			continue
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		}
		text.WriteString(p.token().text)
	}
	in.Args = label.Split(text.String())
}

// actuals reads the gates after a [.
func (p *parser) actuals() (list []actual) {
	for more := true; more; more = p.accept(",") {
		if (list == nil || list[0].formal.text != "") && p.accept("...") {
			break
		}
		t := p.token()
		a := actual{gate: p.word()}
		if p.accept("=>") {
			a = actual{a.gate, p.word()}
		}
		if list != nil && (list[0].formal.text == "") != (a.formal.text == "") {
			p.fail(t, "write all the gates as formal => actual, or none")
		}
		checkVisible(a.gate)
		list = append(list, a)
	}
	p.expect("]")
	return list
}
