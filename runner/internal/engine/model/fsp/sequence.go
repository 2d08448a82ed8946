package fsp

// A splicing says how the labels and the faults of another machine are numbered in this one.
type splicing struct {
	labels [][]int32
	faults int32
}

// splice inlines the P of a sequential composition P;Q. It makes a state the start of a copy of
// the process, and returns the state that stands for its END.
func (b *builder) splice(start int32, c call, in *scope) int32 {
	m := b.machineOf(b.resolve(c, in))
	if !m.ends() {
		b.fail(c.name.at, "%s cannot be part of a sequence, as it never reaches END", c.name.text)
	}
	how, ok := b.spliced[m]
	if !ok {
		b.spend(c.name.at, len(m.labels)+len(m.faults))
		how.faults = int32(len(b.faults))
		b.faults = append(b.faults, m.faults...)
		for _, label := range m.labels {
			how.labels = append(how.labels, []int32{b.number(label)})
		}
		if b.spliced == nil {
			b.spliced = map[*machine]splicing{}
		}
		b.spliced[m] = how
	}
	if m.states[0].end {
		return start
	}
	end := b.add(state{local: b.states[start].local, at: c.name.at})
	place := make([]int32, len(m.states))
	for i, s := range m.states {
		switch {
		case i == 0:
			place[i] = start
			b.states[start] = s
		case s.end:
			place[i] = end
		default:
			place[i] = b.add(s)
		}
	}
	for i, s := range m.states {
		edges := b.renumber(nil, s.edges, how.labels)
		for j, e := range edges {
			if e.to < 0 {
				edges[j].to -= how.faults
			} else {
				edges[j].to = place[e.to]
			}
		}
		b.states[place[i]].edges = edges
	}
	return end
}

// resolveAliases makes every alias and every edge lead to a state that is no alias.
func (b *builder) resolveAliases() {
	var chain []int32
	for s := range int32(len(b.states)) {
		to := s
		chain = chain[:0]
		for next, ok := b.aliases[to]; ok; next, ok = b.aliases[to] {
			chain = append(chain, to)
			to = next
			if len(chain) > len(b.aliases) {
				b.fail(b.states[s].at, "%s is defined only by a circle of names", indexed(b.states[s].local))
			}
		}
		for _, alias := range chain {
			b.aliases[alias] = to
		}
	}
	for _, s := range b.states {
		for i, e := range s.edges {
			s.edges[i].to = b.resolved(e.to)
		}
	}
}

func (b *builder) resolved(s int32) int32 {
	if to, ok := b.aliases[s]; ok {
		return to
	}
	return s
}
