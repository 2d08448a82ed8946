//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/debug/watch"
)

// An address does not make an object: *f = File{} puts a new one in an old place, and *g = *f or
// append puts an old one in a new place. No breakpoint marks these. So the object's bytes are read
// when a watched call begins and when it returns, and what changes in between is evidence.

// A history holds the images, which are snapshots of memory, that have been seen
// of the objects of one type.
type history struct {
	layout
	size int64
	// sealed says that the type has no method besides the watched ones that could change it.
	sealed bool

	uses   []use // by field
	images map[uint64]*observation
	values map[value]*observation
	shared map[value]bool // references that a copy has taken along
}

// A use says which watched calls have changed a field.
type use struct {
	moving  bool // one that changed the automaton's state
	looping bool // one that did not
}

func (u use) written() bool { return u.moving || u.looping }

// followsState reports whether the field seems to record the state, as open does, unlike a counter.
func (u use) followsState() bool { return u.moving && !u.looping }

type value struct {
	field int
	value uint64
}

// An observation says which objects have had an image, or a value in a field.
type observation struct {
	born   bool  // one had it before its first call
	states []int // of those that had it after a call
	owner  int   // the number of the only one, or else several
	// unjudged says that one of them was not judged.
	unjudged bool
}

const several = -1

// A track follows one object through its history.
type track struct {
	*watch.Object
	number      int // from 1
	birth, last image
	running     []*activeCall // its events that have not returned, in order
	interrupted bool          // one has panicked since the last image
}

func newHistory(l layout, size int64, sealed bool) *history {
	return &history{
		layout: l, size: size, sealed: sealed, uses: make([]use, len(l)),
		images: map[uint64]*observation{}, values: map[value]*observation{}, shared: map[value]bool{},
	}
}

func lookUp[K comparable](observations map[K]*observation, key K) observation {
	if s := observations[key]; s != nil {
		return *s
	}
	return observation{}
}

func entry[K comparable](observations map[K]*observation, key K) *observation {
	if observations[key] == nil {
		observations[key] = &observation{}
	}
	return observations[key]
}

// born takes an image for that of a new object.
func (h *history) born(t *track, now image) {
	t.birth, t.last = now, now
	entry(h.images, h.key(now)).born = true
	for i, v := range now {
		entry(h.values, value{i, v}).born = true
	}
}

// returned records the image that a call has left.
func (h *history) returned(t *track) {
	states := t.States()
	note := func(s *observation) {
		s.states, s.unjudged = watch.Union(s.states, states), s.unjudged || len(states) == 0
		if s.owner == 0 {
			s.owner = t.number
		} else if s.owner != t.number {
			s.owner = several
		}
	}
	note(entry(h.images, h.key(t.last)))
	for i, v := range t.last {
		if h.uses[i].written() {
			note(entry(h.values, value{i, v}))
		}
	}
}

// arrived judges the first image at an address. It reports false if the object cannot be judged.
func (h *history) arrived(t *track, now image, reason string) bool {
	// A value that only calls are known to write suggests that the object has had calls before. The
	// evidence is strong if the field follows the automaton's state.
	var used, stateful bool
	var strong, weak, behind []int
	for i, f := range h.layout {
		s := lookUp(h.values, value{i, now[i]})
		switch u := h.uses[i]; {
		case !u.written():
		case f.kind == referent:
			if u.moving && !s.born && now[i] != 0 {
				behind = watch.Union(behind, s.states)
			}
		case s.born:
			stateful = stateful || u.followsState()
		case u.followsState():
			used = true
			stateful = true
			strong = watch.Union(strong, s.states)
		default:
			used, weak = true, watch.Union(weak, s.states)
		}
	}
	t.birth, t.last = make(image, len(now)), now
	sameImage := lookUp(h.images, h.key(now))
	isCopy := used && sameImage.owner != 0
	switch {
	case h.key(now) == 0:
		h.born(t, now)
	case isCopy && (sameImage.unjudged || h.has(now, reference, elements)), !stateful && slices.ContainsFunc(behind, isLater):
		h.share(now)
		return false
	case isCopy:
		t.Presume(reason, sameImage.states, []int{watch.Initial})
	case strong != nil:
		t.MayBe(reason, strong...)
	default:
		h.born(t, now)
		t.Presume(reason, []int{watch.Initial}, watch.Union(weak, sameImage.states))
	}
	return true
}

func isLater(state int) bool { return state != watch.Initial }

// share notes that the memory which an image leads to is that of two objects. A call on either may
// then change the state of both.
func (h *history) share(im image) {
	for i, f := range h.layout {
		if im[i] != 0 && (f.kind == reference || f.kind == elements) {
			h.shared[value{i, im[i]}] = true
		}
	}
}

func (h *history) isShared(im image) bool {
	for i, v := range im {
		if h.shared[value{i, v}] {
			return true
		}
	}
	return false
}

// reverts reports whether a field that has changed has a value that a constructor might give it.
func (h *history) reverts(i int, t *track, now image) bool {
	return now[i] == 0 || lookUp(h.values, value{i, now[i]}).born || t.birth[i] != 0 && h.replaces(i, t.last, now)
}

// isReset reports whether an object that had a state is now exactly a new one, and no method can
// have made it so.
func (h *history) isReset(t *track, now image) bool {
	key := h.key(now)
	return h.sealed && len(t.running) == 0 && !t.interrupted &&
		(key == 0 || lookUp(h.images, key).born && !h.has(now, reference, elements)) &&
		slices.ContainsFunc(h.changes(t.last, now), func(i int) bool { return h.uses[i].followsState() })
}

// between judges what has happened to an object while none of its watched calls was running.
// Most often another method or a client has just set a field.
func (h *history) between(t *track, now image, reason string) {
	changed := h.changes(t.last, now)
	if changed == nil {
		return
	}
	// Nothing that a call has written would outlast a plain reset.
	outlasts := false
	for i, f := range h.layout {
		outlasts = outlasts || f.kind != referent && h.uses[i].written() && now[i] == t.last[i] && now[i] != t.birth[i]
	}
	if states := t.States(); !outlasts && len(states) > 0 {
		t.Presume(reason, states, []int{watch.Initial})
	}
	sameImage := lookUp(h.images, h.key(now))
	if sameImage.born || h.key(now) == 0 {
		t.MayBe(reason, watch.Initial)
	}
	isCopy := sameImage.owner != 0 && sameImage.owner != t.number
	if isCopy {
		t.MayBe(reason, sameImage.states...)
	}
	for _, i := range changed {
		u, reverts, replaces := h.uses[i], h.reverts(i, t, now), h.replaces(i, t.last, now)
		if u.followsState() && !reverts {
			t.MayBe(reason, lookUp(h.values, value{i, now[i]}).states...)
		}
		if u.followsState() && reverts || !outlasts && (u.written() && reverts || replaces) {
			t.MayBe(reason, watch.Initial)
		}
		if isCopy && replaces {
			h.share(now)
		}
	}
}

// during learns from what has happened to an object in its running calls. They are taken to have made
// the changes, unless a callback or another goroutine may have run.
func (h *history) during(t *track, now image, goroutine int64, reason string) {
	moving := slices.ContainsFunc(t.running, func(c *activeCall) bool { return c.moves })
	concurrent := slices.ContainsFunc(t.running, func(c *activeCall) bool { return c.goroutine != goroutine })
	open := t.running[len(t.running)-1].functions != nil || !moving && (concurrent || h.has(t.last, function))
	for i, f := range h.layout {
		switch u := &h.uses[i]; {
		case now[i] == t.last[i]:
		case open && f.kind != referent && u.followsState() && h.reverts(i, t, now):
			t.MayBe(reason, watch.Initial)
		case moving:
			u.moving = true
		default:
			u.looping = true
		}
	}
}
