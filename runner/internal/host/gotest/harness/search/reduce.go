package search

import "slices"

// A step is one that this execution has taken. Steps are counted from 1.
type step struct {
	process int
	node    int // where the path chose it, or -1 if there was no other
	latest  int // the last step that must come before it, or 0
}

// maxWork bounds the time and the memory that the reduction spends on one execution.
const maxWork = 1 << 26

// record notes that p takes its next step, and makes sure that each race of that step will be reversed.
func (e *Exhaustive) record(p *Process, at int) {
	e.own = p.Next.Footprint(e.own[:0])
	e.wake()

	e.rivals = e.rivals[:0]
	for _, a := range e.own {
		e.work += len(a.Object.history)
		for _, u := range a.Object.history {
			if u.step > int(p.Past.At(u.process)) && a.conflicts(u.Access) {
				e.rivals = append(e.rivals, u)
			}
		}
	}
	// A step that comes before a later rival is in no direct race.
	if len(e.rivals) > 1 {
		slices.SortFunc(e.rivals, func(u, v use) int { return v.step - u.step })
	}
	racing := e.rivals[:0]
	for _, u := range e.rivals {
		if u.step > int(p.Past.At(u.process)) {
			p.Past.Join(u.past)
			racing = append(racing, u)
		}
	}
	latest := 0
	for _, n := range p.Past {
		latest = max(latest, int(n))
	}
	// The races of the steps before the path's last node were reversed when they were first taken.
	if e.depth == len(e.path) {
		for _, u := range racing {
			e.reverse(u.step, p, latest == u.step)
		}
	}

	e.steps = append(e.steps, step{p.ID, at, latest})
	p.Past.Raise(p.ID, uint32(len(e.steps)))
	e.remember(p)
	e.work += len(p.Past) + 32
	if e.work > maxWork {
		e.Failure = "takes too many steps for an exhaustive search"
	}
}

// wake takes from the sleep set each process whose step does not commute with the one that is taken.
func (e *Exhaustive) wake() {
	if len(e.own) == 0 {
		return
	}
	asleep := e.sleep[:0]
	for _, q := range e.sleep {
		e.its = q.Next.Footprint(e.its[:0])
		if !dependent(e.own, e.its) {
			asleep = append(asleep, q)
		}
	}
	e.sleep = asleep
}

// reverse sees to it that some execution takes p's next step before the step rival. That execution
// begins, where rival was chosen, with any later step that nothing from rival on must precede.
// If rival is the latest in p's past, p's step is itself such a one.
func (e *Exhaustive) reverse(rival int, p *Process, direct bool) {
	at := e.steps[rival-1].node
	if at < 0 {
		return
	}
	n, first := &e.path[at], -1
	if direct {
		if n.covers(p.ID) {
			return
		}
		first = p.ID
	}
	e.work += (len(e.steps) - rival) / 4
	for _, s := range e.steps[rival:] {
		switch {
		case s.latest >= rival:
		case n.covers(s.process):
			return
		case first < 0:
			first = s.process
		}
	}
	if first >= 0 {
		n.todo = append(n.todo, first)
	}
}

// remember adds the step that p has just taken to the histories of its objects.
func (e *Exhaustive) remember(p *Process) {
	if len(e.own) == 0 {
		return
	}
	now := use{step: len(e.steps), process: p.ID}
	now.past.Join(p.Past)
	for _, a := range e.own {
		now.Access = a
		h := a.Object.history
		if a.Mode == Write {
			a.Object.history = append(h[:0], now)
		} else if i := slices.IndexFunc(h, func(u use) bool { return u.process == p.ID && u.Access == a }); i >= 0 {
			h[i] = now
		} else {
			a.Object.history = append(h, now)
		}
	}
}
