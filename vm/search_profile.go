package vm

import (
	"hash/maphash"
	"strconv"
	"strings"
	"time"
)

// A Profile explains a state explosion. It counts the distinct values of each component and
// each field in a sample of the visited states.
type Profile struct {
	Sample int // how many of the states were looked at
	Values []ValueCount
}

// A ValueCount counts the values of a field in a sample or, if Field is empty, the states
// of a component.
type ValueCount struct {
	Component, Field string
	Count            int
}

// Limits on the sample.
const (
	profileStates = 20_000
	profileTime   = 300 * time.Millisecond
)

// A valueCounter counts the distinct values of named things. Hashes will do, since no
// verdict depends on it.
type valueCounter struct {
	seed   maphash.Seed
	values []ValueCount
	index  map[ValueCount]int
	seen   map[[2]uint64]bool
}

func (c *valueCounter) add(component, field, value string) (isNew bool) {
	name := ValueCount{Component: component, Field: field}
	i, ok := c.index[name]
	if !ok {
		i = len(c.values)
		c.index[name] = len(c.values)
		c.values = append(c.values, name)
	}
	key := [2]uint64{uint64(i), maphash.String(c.seed, value)}
	if isNew = !c.seen[key]; isNew {
		c.seen[key] = true
		c.values[i].Count++
	}
	return isNew
}

// profile samples the visited states, whose order in the table is random.
func (s *search) profile() *Profile {
	e := s.workers[0]
	began := time.Now()
	memory := memoryBudget(s.opts.MaxMemory)
	result := &Profile{}
	c := &valueCounter{seed: maphash.MakeSeed(), index: map[ValueCount]int{}, seen: map[[2]uint64]bool{}}
	for key := range s.space.visited.All() {
		e.load(e.unfolded(key))
		for _, part := range e.in.parts {
			if state, err := part.Data().Save(nil); err == nil && c.add(part.Name(), "", string(state)) {
				c.addFields(part)
			}
		}
		for i := range e.boxes() {
			c.add(e.in.parts[i].Name(), "(messages in flight)", strconv.FormatUint(e.codec.Slots[e.office.slot+i], 10))
		}
		result.Sample++
		if result.Sample == profileStates || time.Since(began) > profileTime || result.Sample%1000 == 0 && memory.check(0) != nil {
			break
		}
	}
	// Of an element and its collection, keep the element if it alone explains both.
	explained := map[ValueCount]bool{}
	for _, v := range c.values {
		if whole, _, ok := strings.Cut(v.Field, "["); ok {
			explained[ValueCount{v.Component, whole, v.Count}] = true
		}
	}
	for _, v := range c.values {
		if !explained[v] {
			result.Values = append(result.Values, v)
		}
	}
	return result
}

// addFields counts each field, and each collection as a whole: a long queue has many
// values, though each of its places has few.
func (c *valueCounter) addFields(part Component) {
	var order []string
	wholes := map[string][]byte{}
	for _, f := range part.Data().Fields() {
		c.add(part.Name(), f.Path, f.Value)
		if whole, rest, ok := strings.Cut(f.Path, "["); ok {
			if wholes[whole] == nil {
				order = append(order, whole)
			}
			wholes[whole] = append(append(wholes[whole], rest...), f.Value...)
		}
	}
	for _, whole := range order {
		c.add(part.Name(), whole, string(wholes[whole]))
	}
}
