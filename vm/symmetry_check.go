package vm

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm/heap"
)

// This file checks a claim of symmetry. The search takes a representative to stand for its whole
// orbit. That is right if everything that the search asks in it has the same answer, but for the
// swaps, in the rest of the orbit. So each question about a local state is asked again in each
// of its images, and so is each test of the network. User code thus runs as often as it would
// without symmetry, which is little beside the states that are saved.

// An asymmetry is the error for a false claim.
type asymmetry struct {
	error
	// excuse, unless it is empty, says why the components may be interchangeable after all.
	excuse string
}

func (s *swap) asymmetry(excuse, format string, args ...any) asymmetry {
	const advice = "treat them alike, and name them only by their IDs, or leave them out of Symmetric"
	return asymmetry{fmt.Errorf("%s: %s and %s are not symmetric: %s\n%s", s.place, s.A, s.B, fmt.Sprintf(format, args...), advice), excuse}
}

// matchActions guesses what each action becomes under a swap. Any one-to-one guess will do, since
// it is checked with the rest. Among the actions with the same parties, in the order of a member's
// alphabet, the nth event goes to the nth, and its arguments are swapped. If that fails, the nth
// action goes to the nth. But events that have the two names in theirs go by those.
func (s *swap) matchActions(w *wiring, members []int) error {
	classOf := func(a *action, slots []int) string {
		parts := []int{}
		for _, p := range a.parties {
			parts = append(parts, slots[p.part])
		}
		slices.Sort(parts)
		if a.role == unrelated {
			return fmt.Sprint(parts, a.fails != nil)
		}
		return fmt.Sprint(parts, a.fails != nil, a.role, a.kind, slots[a.receiver.part])
	}
	unmoved := slices.Sorted(slices.Values(s.slots))
	classes := map[string][]*action{}
	s.actions = slices.Repeat([]int{None}, len(w.actions))
	var shared []*action
	for i := range w.actions {
		if a := &w.actions[i]; !w.isOwn(a) && a.parties != nil {
			shared = append(shared, a)
			classes[classOf(a, unmoved)] = append(classes[classOf(a, unmoved)], a)
		}
	}
	rank := func(a *action) int {
		if i := slices.IndexFunc(a.parties, func(p party) bool { return slices.Contains(members, p.part) }); i >= 0 {
			return a.parties[i].label
		}
		return a.index
	}
	for _, class := range classes {
		slices.SortFunc(class, func(a, b *action) int { return rank(a) - rank(b) })
	}
	// Properties come first, since one that hears a member's event also makes that a shared one.
	slices.SortStableFunc(shared, func(a, b *action) int { return b.parties[len(b.parties)-1].part - a.parties[len(a.parties)-1].part })
	for _, a := range shared {
		if s.actions[a.index] != None {
			continue
		}
		from, to := classes[classOf(a, unmoved)], classes[classOf(a, s.slots)]
		if len(from) != len(to) {
			return s.asymmetry(w.excuse(a.parties[len(a.parties)-1].part), "with the two swapped, no event takes the place of %s", cmp.Or(a.label, a.hidden))
		}
		for i, image := range s.match(from, to) {
			s.actions[from[i].index] = image.index
		}
	}
	return nil
}

// match returns the images of some actions, which are the others in some order.
func (s *swap) match(from, to []*action) []*action {
	same := func(name string) string { return name }
	for _, names := range [...][2][]string{{labelsOf(from, s.inWords()), labelsOf(to, same)}, {namesOf(from, s.Of), namesOf(to, same)}} {
		byName := map[string]*action{}
		for i, name := range names[1] {
			byName[name] = to[i]
		}
		var images []*action
		for _, name := range names[0] {
			images = append(images, byName[name])
			delete(byName, name)
		}
		if len(byName) == 0 && !slices.Contains(images, nil) {
			return images
		}
	}
	return to
}

// inWords returns a function that swaps the two names in a label, unless they are part of a longer word.
func (s *swap) inWords() func(label string) string {
	names := regexp.MustCompile(regexp.QuoteMeta(s.A) + "|" + regexp.QuoteMeta(s.B) + `|[\pL\pN]+`)
	names.Longest()
	return func(label string) string { return names.ReplaceAllStringFunc(label, s.Of) }
}

func labelsOf(actions []*action, rename func(string) string) (labels []string) {
	for _, a := range actions {
		labels = append(labels, rename(cmp.Or(a.label, a.hidden)))
	}
	return labels
}

// namesOf gives actions distinct names, which have the rank of an event in place of its text.
func namesOf(actions []*action, rename func(string) string) (names []string) {
	ranks, uses := map[string]int{}, map[string]int{}
	for _, a := range actions {
		event, args := SplitLabel(cmp.Or(a.label, a.hidden))
		if _, ok := ranks[event]; !ok {
			ranks[event] = len(ranks)
		}
		for i, arg := range args {
			args[i] = rename(UnquoteArgument(arg))
		}
		name := fmt.Sprintf("%d %q", ranks[event], args)
		uses[name]++
		names = append(names, fmt.Sprint(name, uses[name]))
	}
	return names
}

// isOwn reports whether an action is only one component's business, so that its name does not matter.
func (w *wiring) isOwn(a *action) bool {
	return len(a.parties) == 1 && a.parties[0].part < w.components && a.role == unrelated && a.fails == nil
}

// excuse returns that for an asymmetry in which a part is involved.
func (w *wiring) excuse(part int) string {
	if part >= w.components && part < len(w.actionOf) {
		return "a property tells the charts apart"
	}
	return ""
}

// An input is a question about a local state: a label, with the number of a letter plus one if it
// takes that. The label may also be inspecting, or ownLabels.
type input struct {
	part   int
	id     uint32
	label  int
	letter uint32
}

// ownLabels stands for all the labels that are a component's own business.
const ownLabels = -3

// A response is the answer to an input.
type response struct {
	flag    bool // the state rests, or else the label or letter is taken
	labels  []int
	through []int // the label of each next state
	branch
}

// A checker checks the answers that a search has used.
type checker struct {
	steppers []stepper
	used     []input // by the state being expanded, for the first time
	checked  map[input]bool
	levels   [][]uint8 // by part and local state: 1 once it has been inspected, and 2 once expanded
}

func newChecker(e *expander) checker {
	c := checker{checked: map[input]bool{}, levels: make([][]uint8, len(e.parts))}
	for i := range e.parts {
		c.steppers = append(c.steppers, newStepper(e.in, i, &e.stop, nil))
	}
	return c
}

// use notes an input whose answer the search relies on. A nil symmetry does nothing.
func (y *symmetry) use(in input) {
	if y != nil && (in.letter != 0 || y.swaps[0].actions[y.e.actionOf[in.part][in.label]] != None) {
		y.used = append(y.used, in)
	}
}

// checkUses checks all that the search has asked about the unpacked state, whose steps it may have taken.
func (y *symmetry) checkUses(stepped bool) error {
	level := uint8(1)
	if stepped {
		level = 2
	}
	for part, id := range y.e.codec.Slots[:len(y.levels)] {
		levels := y.levels[part]
		if id < uint64(len(levels)) && levels[id] >= level {
			continue
		}
		y.levels[part] = append(levels, make([]uint8, max(0, int(id)+1-len(levels)))...)
		y.levels[part][id] = level
		y.used = append(y.used, input{part, uint32(id), inspecting, 0})
		if stepped {
			y.used = append(y.used, input{part, uint32(id), ownLabels, 0})
		}
	}
	if len(y.used) == 0 {
		return nil
	}
	defer y.e.forget()
	used := y.used
	y.used = y.used[:0]
	for _, in := range used {
		if err := y.check(in); err != nil {
			return err
		}
	}
	return nil
}

// check asks an input in all its images.
func (y *symmetry) check(first input) error {
	if y.checked[first] {
		return nil
	}
	responses := map[input]*response{}
	ask := func(in input) (r *response, err error) {
		if r = responses[in]; r == nil {
			r, err = y.ask(in)
			responses[in] = r
		}
		return r, err
	}
	y.checked[first] = true
	for orbit := []input{first}; len(orbit) > 0; orbit = orbit[1:] {
		in := orbit[0]
		r, err := ask(in)
		if err != nil {
			return err
		}
		for k := range y.swaps {
			image, err := y.swapInput(in, k)
			if err != nil {
				return err
			}
			other, err := ask(image)
			if err != nil {
				return err
			}
			if err := y.compare(k, in, image, r, other); err != nil {
				return err
			}
			if !y.checked[image] {
				y.checked[image], orbit = true, append(orbit, image)
			}
		}
	}
	return nil
}

func (y *symmetry) swapState(part int, id uint32, k int) (uint32, error) {
	c := &y.columns[part]
	if !c.knows(uint64(id)) {
		if err := y.learn(part, id); err != nil {
			return 0, err
		}
	}
	return c.images[int(id)*len(y.swaps)+k], nil
}

// swapLabel returns what a shared label becomes.
func (y *symmetry) swapLabel(part, label, k int) int {
	s := &y.swaps[k]
	parties := y.e.actions[s.actions[y.e.actionOf[part][label]]].parties
	return parties[slices.IndexFunc(parties, func(p party) bool { return p.part == s.slots[part] })].label
}

func (y *symmetry) swapInput(in input, k int) (image input, err error) {
	image = input{part: y.swaps[k].slots[in.part], label: in.label}
	if in.label >= 0 {
		image.label = y.swapLabel(in.part, in.label, k)
	}
	if in.letter != 0 {
		letters, err := y.swapLetters([]uint32{in.letter - 1}, k)
		if err != nil {
			return image, err
		}
		image.letter = letters[0] + 1
	}
	image.id, err = y.swapState(in.part, in.id, k)
	return image, err
}

// ask runs the code for an input.
func (y *symmetry) ask(in input) (*response, error) {
	e, s, r := y.e, &y.steppers[in.part], &response{}
	if e.stop.Load() {
		return nil, errStopped
	}
	defer e.forget()
	from := e.locals[in.part].Text(in.id)
	s.data.Load(from)
	fault, err := s.inspect()
	if err == nil {
		err = s.unchanged(from)
	}
	if fault != nil || err != nil {
		r.faults = []*Violation{fault}
		return r, err
	}
	if in.letter != 0 {
		defer e.in.step.bag.hand(e.office.letter(in.letter-1), false)()
	}
	for _, label := range s.enabled {
		a := &e.actions[e.actionOf[in.part][label]]
		if in.label == inspecting && !e.isOwn(a) {
			r.labels = append(r.labels, label)
		}
		if label != in.label && (in.label != ownLabels || !e.isOwn(a)) {
			continue
		}
		s.data.Load(from)
		e.in.step.action = a.index
		if err := cmp.Or(s.explore(s.data, from, label, &s.got), s.reorder(from, label)); err != nil {
			return nil, err
		}
		r.flag = r.flag || !s.got.pruned
		e.fired[a.index] = e.fired[a.index] || !s.got.pruned
		r.faults = append(r.faults, s.got.faults...)
		e.split(&s.got, &e.locals[in.part], &r.branch)
		r.through = append(r.through, slices.Repeat([]int{label}, len(s.got.ends))...)
	}
	if in.label == inspecting {
		r.flag = s.Rests()
	}
	return r, nil
}

// compare returns an asymmetry, unless a swap turns the response to one input into that to the other.
func (y *symmetry) compare(k int, in, image input, r, other *response) error {
	about := in.label
	differ := func(mine, theirs string) error {
		excuse := y.e.excuse(in.part)
		if about >= 0 && in.letter == 0 {
			a := &y.e.actions[y.e.actionOf[in.part][about]]
			excuse = y.e.excuse(a.parties[len(a.parties)-1].part)
			if a.role == crashing {
				excuse = cmp.Or(y.e.disorder, excuse) // which a crash brings back
			}
		}
		return y.swaps[k].asymmetry(excuse, "these two states differ only by a swap of them, and do not behave alike\n\t%s\n\t\t%s\n\t%s\n\t\t%s",
			y.describe(in.part, in.id), mine, y.describe(image.part, image.id), theirs)
	}
	kinds := func(r *response) (kinds []string) {
		for _, v := range r.faults {
			kinds = append(kinds, v.Kind)
		}
		return slices.Compact(slices.Sorted(slices.Values(kinds)))
	}
	if !slices.Equal(kinds(r), kinds(other)) || r.flag != other.flag {
		return differ(y.summary(in, r), y.summary(image, other))
	}
	// Each label and outcome must have an image. The swap back does the same for the other's.
	for _, label := range r.labels {
		if swapped := y.swapLabel(in.part, label, k); !slices.Contains(other.labels, swapped) {
			about = label
			return differ("can take "+y.e.in.parts[in.part].Alphabet()[label], "cannot take "+y.e.in.parts[image.part].Alphabet()[swapped])
		}
	}
	outcomes := map[string]bool{}
	for i, next := range other.next {
		outcomes[fmt.Sprint(next, other.letters(i))] = true
	}
	for i, next := range r.next {
		swapped, err := y.swapState(in.part, next, k)
		if err != nil {
			return err
		}
		var posted []uint32
		if r.letters(i) != nil {
			if posted, err = y.swapLetters(r.letters(i), k); err != nil {
				return err
			}
		}
		if !outcomes[fmt.Sprint(swapped, posted)] {
			wanted := y.outcome(image.part, swapped, posted)
			return differ("on "+y.trigger(in, r.through[i])+" "+y.outcome(in.part, next, r.letters(i)), "never "+wanted+"\n\t\tbut "+y.summary(image, other))
		}
	}
	return nil
}

// describe words a local state.
func (y *symmetry) describe(part int, id uint32) string {
	y.e.parts[part].loaded = 0
	c := y.e.in.parts[part]
	c.Data().Load(y.e.locals[part].Text(id))
	var fields []string
	for _, f := range c.Data().Fields() {
		fields = append(fields, f.Path+" = "+f.Value)
	}
	if fields == nil {
		return describeState(c)
	}
	return describeState(c) + ", with " + abridge(fields, ", ")
}

func abridge(texts []string, between string) string {
	const most = 12
	if len(texts) > most {
		return fmt.Sprintf("%s%sand %d more", strings.Join(texts[:most], between), between, len(texts)-most)
	}
	return strings.Join(texts, between)
}

// summary words a response.
func (y *symmetry) summary(in input, r *response) string {
	var texts []string
	for _, v := range r.faults {
		texts = append(texts, "fails with "+v.Error())
	}
	for i := range r.next {
		texts = append(texts, "on "+y.trigger(in, r.through[i])+" "+y.outcome(in.part, r.next[i], r.letters(i)))
	}
	switch {
	case texts != nil:
		return abridge(texts, "\n\t\t")
	case in.label == inspecting && r.flag:
		return "keeps its invariants, and may rest"
	case in.label == inspecting:
		return "keeps its invariants, and may not rest"
	case in.label == ownLabels:
		return "has no event of its own enabled"
	}
	return "does not take " + y.trigger(in, in.label)
}

func (y *symmetry) trigger(in input, label int) string {
	if in.letter != 0 {
		return y.e.in.text(y.e.office.letter(in.letter - 1))
	}
	return y.e.in.parts[in.part].Alphabet()[label]
}

func (y *symmetry) outcome(part int, next uint32, posted []uint32) string {
	text := "becomes " + y.describe(part, next)
	for _, id := range posted {
		l := y.e.office.letter(id)
		text += fmt.Sprintf("; posts %s to %s", y.e.in.text(l), y.e.in.parts[l.to()].Name())
	}
	return text
}

// checkTests is called after the examiner has tested the unpacked state, with the violation that
// it has found, if any. It makes the same tests on the local states in each of its images, and
// shows each of these to remember.
func (y *symmetry) checkTests(found *Violation, remember func(slots []uint64)) error {
	e, x := y.e, y.e.examiner
	values, first := slices.Clone(x.values), slices.Clone(e.codec.Slots[:len(e.parts)])
	for part, id := range first {
		if _, err := y.swapState(part, uint32(id), 0); err != nil {
			return err
		}
	}
	seen := map[string]bool{string(x.name(first)): true}
	orbit := [][]uint64{first}
	for i := 0; i < len(orbit); i++ {
		for k := range y.swaps {
			image := y.other[:len(first)]
			y.image(image, orbit[i], k)
			if seen[string(x.name(image))] {
				continue
			}
			if e.stop.Load() {
				return errStopped
			}
			seen[string(x.text)], orbit = true, append(orbit, slices.Clone(image))
			v, err := e.testAt(x.test, e.cached, image)
			if err != nil {
				return err
			}
			if (v == nil) != (found == nil) || v == nil && y.unlike(values) != None {
				return y.testsDiffer(k, orbit[i], orbit[len(orbit)-1], cmp.Or(found, v), found != nil, values)
			}
			if v == nil {
				x.note()
			}
		}
	}
	for _, slots := range orbit {
		remember(slots)
	}
	return nil
}

// unlike returns the index of a value that tells a state from the image that the examiner has just
// tested, or None. Each member may have a constraint or a Sometimes of its own, so only the numbers
// of those that hold must agree. That needs a symmetric start, or else the image may be unreachable.
func (y *symmetry) unlike(values []bool) int {
	image, n := y.e.examiner.values, len(y.e.in.net.Constraints)
	for _, kind := range [...]struct{ first, end int }{{0, n}, {n, len(values)}} {
		first, surplus := None, 0
		for i := kind.end - 1; i >= kind.first; i-- {
			switch {
			case values[i] && !image[i]:
				first, surplus = i, surplus+1
			case !values[i] && image[i]:
				first, surplus = i, surplus-1
			}
		}
		if surplus != 0 || first != None && y.e.disorder != "" {
			return first
		}
	}
	return None
}

// testsDiffer words the asymmetry of a test. Either one of the states has a violation, or else
// the first has the given values and the second the examiner's.
func (y *symmetry) testsDiffer(k int, first, second []uint64, v *Violation, firstFails bool, values []bool) error {
	net := y.e.in.net
	var what, excuse string
	holdsFirst := !firstFails
	switch {
	case v != nil && v.Kind == Invariant:
		what = fmt.Sprintf("the invariant %q (%s)", v.Message, v.Place)
	case v != nil:
		what = fmt.Sprintf("the test that fails with %v (%s)", v, v.Place)
	default:
		i := y.unlike(values)
		excuse = y.e.disorder
		p := slices.Concat(net.Constraints, net.Sometimes)[i]
		what, holdsFirst = fmt.Sprintf("%s (%s)", p.Condition, p.Place), values[i]
	}
	if !holdsFirst {
		first, second = second, first
	}
	return y.swaps[k].asymmetry(excuse, "these two states differ only by a swap of them, and %s holds in\n\t%s\nbut not in\n\t%s",
		what, y.describeAll(first), y.describeAll(second))
}

func (y *symmetry) describeAll(slots []uint64) string {
	var texts []string
	for part, id := range slots {
		texts = append(texts, y.describe(part, uint32(id)))
	}
	return strings.Join(texts, "\n\t")
}

// checkStart checks that swaps turn initial states into initial states. The search is right even if
// they do not, but the claim is not. If the states differ only in the order of some elements, or
// in which object is where, the claim stands and saves less. The result then says so.
func (y *symmetry) checkStart(keys []uint64, width int) (disorder string, err error) {
	initial, loose := map[string]bool{}, map[string]bool{}
	var states [][]uint64
	for key := range slices.Chunk(keys, width) {
		if err := y.represent(key); err != nil {
			return "", err
		}
		state := slices.Clone(y.reader.Slots[:len(y.state)])
		states, initial[fmt.Sprint(state)] = append(states, state), true
	}
	for _, state := range states {
		for k := range y.swaps {
			image := make([]uint64, len(state))
			y.image(image, state, k)
			if initial[fmt.Sprint(image)] {
				continue
			}
			if len(loose) == 0 {
				for _, state := range states {
					loose[y.blur(state)] = true
				}
			}
			slot := 0
			for state[slot] == image[slot] {
				slot++
			}
			if !loose[y.blur(image)] {
				return "", y.startsDiffer(k, slot, state[slot], image[slot])
			}
			disorder = cmp.Or(disorder, y.disorder(slot, state[slot], image[slot]))
		}
	}
	return disorder, nil
}

var subscript = regexp.MustCompile(`\[[0-9]+\]`)

// blur spells a state without the order of its slices and arrays, and the identity of its objects.
func (y *symmetry) blur(state []uint64) string {
	words := map[string]int{}
	for part, p := range y.e.parts {
		p.load(uint32(state[part]))
		words[describeState(p.Component)]++
		for _, f := range p.data.Fields() {
			for word := range strings.FieldsSeq(strings.Trim(f.Value, "[]")) {
				words[fmt.Sprint(part, subscript.ReplaceAllString(f.Path, "[]"), word)]++
			}
		}
	}
	for slot := len(y.e.parts); slot < len(state); slot++ {
		o := y.e.office
		for _, id := range o.boxes[slot-o.slot].read(nil, state[slot]) {
			for _, word := range strings.FieldsFunc(y.e.in.text(o.letter(id)), func(c rune) bool { return strings.ContainsRune("[]{}, ", c) }) {
				words[fmt.Sprint(slot, word)]++
			}
		}
	}
	return fmt.Sprint(words)
}

func (y *symmetry) disorder(slot int, id, image uint64) string {
	if slot >= len(y.e.parts) {
		return "the order within the first messages tells the charts apart"
	}
	p := y.e.parts[slot]
	p.load(uint32(id))
	before := p.data.Fields()
	p.load(uint32(image))
	if changes := heap.Diff(before, p.data.Fields()); len(changes) > 0 {
		name, _, _ := strings.Cut(changes[0].Path, "[")
		return fmt.Sprintf("the order of %s in %s tells the charts apart; use a map, or keep what never changes out of Data", name, p.Name())
	}
	return fmt.Sprintf("the objects that %s is built with tell the charts apart", p.Name())
}

func (y *symmetry) startsDiffer(k, slot int, id, image uint64) error {
	describe := func(id uint64) string {
		if slot < len(y.e.parts) {
			return y.describe(slot, uint32(id))
		}
		o := y.e.office
		texts := []string{"in flight to " + o.boxes[slot-o.slot].Name() + ":"}
		for _, letter := range o.boxes[slot-o.slot].read(nil, id) {
			texts = append(texts, y.e.in.text(o.letter(letter)))
		}
		return abridge(texts, " ")
	}
	return y.swaps[k].asymmetry(y.e.excuse(slot),
		"the model starts with\n\t%s\nand with the two swapped it would start with\n\t%s", describe(id), describe(image))
}

// forgoSymmetry reports whether the error is an asymmetry that has an excuse. The search then does
// without the symmetry.
func (s *search) forgoSymmetry(err error) bool {
	a := asymmetry{}
	if !errors.As(err, &a) || a.excuse == "" {
		return false
	}
	s.space.swaps, s.space.disorder, s.space.asymmetric = nil, "", noEffect+a.excuse
	return true
}
