package vm

// A depthFirst search follows one path as far as it goes, and then backtracks to
// the last state that has a successor left. It has one worker.
type depthFirst struct {
	*search
	frames  []frame
	keys    []uint64  // the successors of the states on the stack
	actions []*action // theirs, if they are asked for
	out     successors
}

// A frame is a state on the stack. Its successors end where those of the next
// frame begin.
type frame struct{ state, first, next int }

func (d *depthFirst) run() error {
	d.out.detailed = d.numbered()
	if err := d.push(None, d.origin()); err != nil {
		return err
	}
	for len(d.frames) > 0 && (d.opts.AllErrors || len(d.findings) == 0) {
		top := &d.frames[len(d.frames)-1]
		var actions []*action
		if d.out.detailed {
			actions = d.actions[top.first:]
		}
		if top.next*d.width == len(d.keys) {
			if top.state != None {
				d.listeners.stateBacktracked(top.state)
			}
			d.frames, d.keys, d.actions = d.frames[:len(d.frames)-1], d.keys[:top.first*d.width], d.actions[:len(d.actions)-len(actions)]
			continue
		}
		key := d.keys[top.next*d.width:][:d.width]
		top.next++
		state, added, err := d.visit(top.state, top.next-1-top.first, len(d.frames)-1, key, actions)
		if added {
			err = d.push(state, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// push expands a state, and puts it on the stack.
func (d *depthFirst) push(state int, key []uint64) error {
	if d.space.stop.Load() {
		return errStopped
	}
	for {
		d.out.reset()
		if err := d.workers[0].expandStored(key, state, &d.out); err != nil {
			for _, f := range d.out.faults {
				d.note(f, d.path)
			}
			return failure{err, d.path()}
		}
		if !d.overflowed() {
			break
		}
		recode := d.widen()
		key, d.keys = recode(key), recode(d.keys)
	}
	if depth := len(d.frames) - 1; depth == d.opts.MaxDepth && depth > 0 {
		d.cut(&d.out)
	}
	for _, f := range d.out.faults {
		d.report(state, f, d.path)
	}
	d.tally(&d.out)
	d.space.visited.Prefetch(d.out.keys)
	first := len(d.keys) / d.width
	d.frames = append(d.frames, frame{state, first, first})
	d.keys, d.actions = append(d.keys, d.out.keys...), append(d.actions, d.out.actions...)
	if state%1024 == 0 {
		d.publish(len(d.frames), int64(8*len(d.keys)+8*len(d.actions)+24*len(d.frames)))
	}
	return nil
}

// path returns the way to the state that is being pushed.
func (d *depthFirst) path() []int {
	path := make([]int, len(d.frames))
	for i, f := range d.frames {
		path[i] = f.next - 1 - f.first
	}
	return path
}
