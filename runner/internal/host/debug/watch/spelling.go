package watch

import (
	"maps"
	"regexp"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/label"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/vm/object"
)

// spellings finds the event that a log names. It may be spelt as in a trace, a key or an interface
// file, or as LTSA prints it: put(1,a), put(1 # "a"), put[1]['a] or put.1.a.
type spellings struct {
	// Each table gives indexes of the watcher's events.
	exact  map[string]int
	dotted map[string]int // in lower case too
	// These go by an event's name, in lower case.
	bare    map[string]int // any of its labels
	unknown map[string]int // with arguments that no label has
}

// newSpellings adds to a watcher the events that stand for several labels.
func newSpellings(w *Watcher) *spellings {
	s := &spellings{exact: map[string]int{}}
	dotted, folded, bare, stems := map[string][]int{}, map[string][]int{}, map[string][]int{}, map[string][]int{}
	for i, l := range w.alphabet {
		s.exact[MethodOf(l)] = i
		name, args := label.ParseLoosely(l)
		path := dottedPath(name, args)
		dotted[path] = append(dotted[path], i)
		folded[strings.ToLower(path)] = append(folded[strings.ToLower(path)], i)
		name = strings.ToLower(name)
		// FSP prints put[1] as put.1, so an interface that was learned from it has that label.
		if stem := numbered.ReplaceAllString(name, ""); args == nil && stem != name {
			name, args = stem, []string{}
		}
		if args != nil {
			bare[name] = append(bare[name], i)
		} else if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
			name = name[:dot] // FSP's put.a may be meant for put(a)
		} else {
			continue
		}
		stems[name] = append(stems[name], i)
	}
	for _, m := range w.Methods() {
		e := w.events[m.Event]
		s.exact[object.Failed.Label(e.name)] = len(w.events)
		w.events = append(w.events, event{name: object.Failed.Label(e.name), labels: e.labels, failed: true})
	}
	for i, l := range w.alphabet {
		s.exact[l] = i
	}
	maps.Copy(folded, dotted) // the closer spelling wins
	s.dotted = w.define(folded, false)
	s.bare = w.define(bare, false)
	s.unknown = w.define(stems, true)
	return s
}

// define returns an event for each name that stands for some labels.
func (w *Watcher) define(names map[string][]int, free bool) map[string]int {
	events := map[string]int{}
	for name, labels := range names {
		if len(labels) == 1 && !free {
			events[name] = labels[0]
			continue
		}
		events[name] = len(w.events)
		w.events = append(w.events, event{name: name, labels: labels, free: free})
	}
	return events
}

func dottedPath(name string, args []string) string {
	return strings.Join(append([]string{name}, args...), ".")
}

func lookUp(table map[string]int, name string) (event int, ok bool) {
	if event, ok = table[name]; !ok {
		event, ok = table[strings.ToLower(name)]
	}
	return event, ok
}

// numbered matches the numbers at the end of a dotted label.
var numbered = regexp.MustCompile(`(\.-?\d+)+$`)

func (s *spellings) find(text string) (event int, ok bool) {
	if text == "" { // which is what a missing field gives
		return 0, false
	}
	text = strings.TrimSpace(text)
	if event, ok = s.exact[text]; ok {
		return event, true
	}
	name, args := label.ParseLoosely(fsp.ReadLabel(text))
	if event, ok = lookUp(s.dotted, dottedPath(strings.TrimSpace(name), args)); ok {
		return event, true
	}
	if args == nil {
		if event, ok = lookUp(s.bare, name); ok {
			return event, true
		}
		name = s.stem(name)
	}
	// The text "close (forced)" has a blank at the end of its name, and stays prose.
	if event, ok = lookUp(s.unknown, name); ok && name != text {
		return event, true
	}
	return lookUp(s.dotted, name) // an event that is named without arguments takes any
}

// stem cuts the arguments off a dotted label. They are its last numbers, or all that follows an
// event which is known to have some.
func (s *spellings) stem(name string) string {
	for at, c := range name {
		if c != '.' {
			continue
		}
		if _, ok := lookUp(s.bare, name[:at]); ok {
			return name[:at]
		}
	}
	return numbered.ReplaceAllString(name, "")
}
