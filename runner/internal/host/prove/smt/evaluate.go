package smt

// A Model gives variables their values. One that it lacks is 0, which is false.
type Model map[*Term]uint64

// Assign returns the model in which the variables have these values.
func Assign(vars []*Term, values []uint64) Model { return Model{}.With(vars, values) }

// With adds values to the model, and returns it.
func (m Model) With(vars []*Term, values []uint64) Model {
	for i, v := range vars {
		m[v] = values[i]
	}
	return m
}

// Holds reports whether a formula is true.
func (m Model) Holds(f *Term) bool { return m.evaluator()(f) == 1 }

// Values returns those of the terms.
func (m Model) Values(terms ...*Term) []uint64 {
	value, values := m.evaluator(), make([]uint64, len(terms))
	for i, t := range terms {
		values[i] = value(t)
	}
	return values
}

func (m Model) evaluator() func(*Term) uint64 {
	slots, memory := map[*Term]int32{}, []uint64(nil)
	var place func(t *Term) int32
	place = func(t *Term) int32 {
		slot, ok := slots[t]
		if ok {
			return slot
		}
		value := m[t]
		if t.Op != OpVar {
			args := make([]int32, len(t.Args))
			for i, arg := range t.Args {
				args[i] = place(arg)
			}
			value = t.compute(memory, args)
		}
		slots[t] = int32(len(memory))
		memory = append(memory, value)
		return slots[t]
	}
	return func(t *Term) uint64 {
		slot := place(t)
		return memory[slot]
	}
}

// compute returns the value of a term whose arguments lie in these slots of the memory.
func (t *Term) compute(memory []uint64, args []int32) uint64 {
	switch t.Op {
	case OpConst, OpSum:
		sum := t.Value
		for i, arg := range args {
			sum += t.Factors[i] * memory[arg]
		}
		return sum & Mask(t.Width)
	case OpNot:
		return memory[args[0]] ^ 1
	case OpAnd:
		for _, arg := range args {
			if memory[arg] == 0 {
				return 0
			}
		}
		return 1
	case OpIte:
		return memory[args[2-memory[args[0]]]]
	}
	return apply(t.Op, t.Args[0].Width, memory[args[0]], memory[args[len(args)-1]]) & Mask(t.Width)
}

// A Circuit computes the same terms for many values of their variables.
type Circuit struct {
	// Memory begins with the variables, which the caller sets.
	Memory []uint64
	gates  []gate
	slots  map[*Term]int32
}

type gate struct {
	*Term
	slot int32
	args []int32
}

// Compile returns a circuit for terms that have no other variables than these.
func Compile(vars []*Term, terms ...*Term) *Circuit {
	c := &Circuit{slots: map[*Term]int32{}, Memory: make([]uint64, len(vars))}
	for i, v := range vars {
		c.slots[v] = int32(i)
	}
	Walk(func(t *Term) {
		if t.Op == OpVar {
			return
		}
		c.slots[t] = int32(len(c.Memory))
		c.Memory = append(c.Memory, t.Value)
		if !t.IsConst() {
			c.gates = append(c.gates, gate{t, c.slots[t], c.Slots(t.Args...)})
		}
	}, terms...)
	return c
}

// Slots tells where in the memory the values of compiled terms lie.
func (c *Circuit) Slots(terms ...*Term) []int32 {
	slots := make([]int32, len(terms))
	for i, t := range terms {
		slot, ok := c.slots[t]
		if !ok {
			panic("smt: the circuit lacks " + t.String())
		}
		slots[i] = slot
	}
	return slots
}

// Run computes all the terms.
func (c *Circuit) Run() {
	for _, g := range c.gates {
		c.Memory[g.slot] = g.compute(c.Memory, g.args)
	}
}
