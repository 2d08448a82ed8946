package vm

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"time"
)

// This file ties the parts' state spaces to plain runs of the whole model.

// A JointStep is a step of the whole network: an index into [Unfolding.Syncs], and the state
// that each party reaches, or [None] if it fails. Monitors may be left out.
type JointStep struct {
	Sync int
	To   map[int]int
}

// Replay takes a path on a fresh instance. The first stride is the start, and its Sync
// is None. Replay stops at the first violation, and returns that too.
func (u *Unfolding) Replay(path []JointStep) ([]Record, *Violation, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	// The choices are all found first, since both instances may keep data in one place.
	choices, states := make([][]int, len(path)), slices.Clone(u.first.built)
	for i, stride := range path {
		for _, p := range u.actionAt(stride.Sync).parties {
			drawn, err := u.steer(p, states[p.part], stride)
			if err != nil {
				return nil, nil, err
			}
			choices[i] = append(choices[i], drawn...)
			if stride.To[p.part] != None {
				states[p.part] = u.states[p.part].Text(uint32(stride.To[p.part]))
			}
		}
	}

	in, err := u.build()
	if err != nil {
		return nil, nil, err
	}
	r := u.run(in, u.deadlock)
	for i, stride := range path {
		o := option{action: u.actionAt(stride.Sync)}
		if i > 0 && !slices.Contains(r.options, o) {
			return nil, nil, errStrays
		}
		faults, err := r.advance(o, inTurn(choices[i]))
		if err != nil {
			return nil, nil, err
		}
		if len(faults) > 0 {
			return r.trace, faults[0], nil
		}
		for _, p := range o.action.parties {
			if state, err := u.number(in, p.part); err != nil || state != stride.To[p.part] {
				return nil, nil, errStrays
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

// steer finds the choices by which a party does its share of a stride.
func (u *Unfolding) steer(p party, from []byte, stride JointStep) ([]int, error) {
	s, step, to := &u.steppers[p.part], &u.first.step, stride.To[p.part]
	s.data.Load(from)
	if p.label != starting {
		if fault, err := s.survey(); err != nil || fault != nil || !slices.Contains(s.enabled, p.label) {
			return nil, err // the run fails or strays here, with no choice
		}
	}
	step.action = stride.Sync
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
	return nil, errStrays
}

// sample follows random paths through fresh instances, and checks that the unfolding
// knows each of their steps.
func (u *Unfolding) sample() error {
	random, known := rand.New(rand.NewPCG(1, 2)), map[[2]int][]Move{}
	for i, began := 0, time.Now(); i < samplePaths && time.Since(began) < sampleTime/10; i++ {
		r, path, err := u.wander(newLeash(i, sampleSteps, began.Add(sampleTime/10)), random)
		if err != nil {
			return err
		}
		states := slices.Repeat([]int{None}, len(u.steppers))
		for n, stride := range path {
			for part, to := range stride.To {
				at := [2]int{part, states[part]}
				if known[at] == nil {
					local, err := u.Local(part, states[part])
					known[at] = local.Moves
					if err != nil {
						return err
					}
				}
				states[part] = to
				if !slices.Contains(known[at], Move{stride.Sync, to}) {
					return strayed(r.trace[:n+1])
				}
			}
		}
	}
	return nil
}

func (u *Unfolding) wander(l leash, random *rand.Rand) (*Run, []JointStep, error) {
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
		stride := JointStep{o.action.index, map[int]int{}}
		for _, p := range o.action.parties {
			if stride.To[p.part], err = u.number(in, p.part); err != nil {
				return nil, nil, err
			}
		}
		path = append(path, stride)
		if _, err := r.survey(); err != nil || l.ends(len(path)) || len(r.options) == 0 {
			return r, path, err
		}
	}
}
