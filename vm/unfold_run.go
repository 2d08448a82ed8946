package vm

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"time"
)

// This file checks the parts' state spaces against runs of the whole model, by replaying a
// counterexample or by random walks.

// A JointStep is a step of the whole network: an index into [Unfolding.Syncs], and the state
// that each party reaches, or [None] if it fails. Monitors may be left out.
type JointStep struct {
	Sync int
	To   map[int]int
}

// Replay takes a path on a fresh instance. The first step is the start, and its Sync
// is None. Replay stops at the first violation, and returns that too.
func (u *Unfolding) Replay(path []JointStep) ([]Record, *Violation, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	// The choices are all found first, since both instances may keep data in one place.
	choices, states := make([][]int, len(path)), slices.Clone(u.first.built)
	for i, joint := range path {
		for _, p := range u.actionAt(joint.Sync).parties {
			drawn, err := u.findChoices(p, states[p.part], joint)
			if err != nil {
				return nil, nil, err
			}
			choices[i] = append(choices[i], drawn...)
			if joint.To[p.part] != None {
				states[p.part] = u.states[p.part].Text(uint32(joint.To[p.part]))
			}
		}
	}

	in, err := u.build()
	if err != nil {
		return nil, nil, err
	}
	r := u.run(in, u.deadlock)
	for i, joint := range path {
		o := option{action: u.actionAt(joint.Sync)}
		if i > 0 && !slices.Contains(r.options, o) {
			return nil, nil, errNotReproduced
		}
		faults, err := r.advance(o, inTurn(choices[i]))
		if err != nil {
			return nil, nil, err
		}
		if len(faults) > 0 {
			return r.trace, faults[0], nil
		}
		for _, p := range o.action.parties {
			if state, err := u.number(in, p.part); err != nil || state != joint.To[p.part] {
				return nil, nil, errNotReproduced
			}
		}
	}
	return r.trace, nil, nil
}

func (u *Unfolding) actionAt(sync int) *action {
	if sync == None {
		return &u.wiring.start
	}
	return &u.wiring.actions[sync]
}

// number returns the state in which another instance has a part.
func (u *Unfolding) number(in *instance, part int) (int, error) {
	state, err := in.parts[part].Data().Save(nil)
	return int(u.states[part].ID(state)), err
}

// findChoices finds the choices by which a party does its side of a joint step.
func (u *Unfolding) findChoices(p party, from []byte, joint JointStep) ([]int, error) {
	s, step, to := &u.steppers[p.part], &u.first.step, joint.To[p.part]
	s.data.Load(from)
	if p.label != starting {
		if fault, err := s.inspect(); err != nil || fault != nil || !slices.Contains(s.enabled, p.label) {
			return nil, err // the run fails or departs from the path here, with no choice
		}
	}
	step.action = joint.Sync
	step.rewind()
	defer step.rewind()
	for more := true; more; more = step.backtrack() {
		s.data.Load(from)
		fault, err := asViolation(u.first.take(s.Component, p.label))
		if err == nil && fault == nil {
			s.scratch, err = s.data.Save(s.scratch[:0])
		}
		if err != nil {
			return nil, err
		}
		if fault != nil && to == None || fault == nil && to != None && bytes.Equal(s.scratch, u.states[p.part].Text(uint32(to))) {
			return step.taken(), nil
		}
	}
	return nil, errNotReproduced
}

// checkByWalks follows random paths through fresh instances, and checks that the unfolding
// knows each of their steps.
func (u *Unfolding) checkByWalks() error {
	random, known := rand.New(rand.NewPCG(1, 2)), map[[2]int][]Move{}
	for i, began := 0, time.Now(); i < walkCount && time.Since(began) < walkTime/10; i++ {
		r, path, err := u.randomWalk(newWalkLength(i, walkSteps, began.Add(walkTime/10)), random)
		if err != nil {
			return err
		}
		states := slices.Repeat([]int{None}, len(u.steppers))
		for n, joint := range path {
			for part, to := range joint.To {
				at := [2]int{part, states[part]}
				if known[at] == nil {
					local, err := u.Local(part, states[part])
					known[at] = local.Moves
					if err != nil {
						return err
					}
				}
				states[part] = to
				if !slices.Contains(known[at], Move{joint.Sync, to}) {
					return notReproduced(r.trace[:n+1])
				}
			}
		}
	}
	return nil
}

func (u *Unfolding) randomWalk(l walkLength, random *rand.Rand) (*Run, []JointStep, error) {
	in, err := u.build()
	if err != nil {
		return nil, nil, err
	}
	r := u.run(in, false)
	in.step.walking = true
	in.step.choose = func(c Choice) int { return random.IntN(c.Count) }
	var path []JointStep
	for o := (option{action: &r.start}); ; o = r.options[random.IntN(len(r.options))] {
		r.trace = append(r.trace, Record{Label: o.label()})
		if faults, err := r.take(o, nil); err != nil || faults != nil {
			return r, path, err
		}
		joint := JointStep{o.action.index, map[int]int{}}
		for _, p := range o.action.parties {
			if joint.To[p.part], err = u.number(in, p.part); err != nil {
				return nil, nil, err
			}
		}
		path = append(path, joint)
		if _, err := r.inspect(); err != nil || l.ends(len(path)) || len(r.options) == 0 {
			return r, path, err
		}
	}
}
