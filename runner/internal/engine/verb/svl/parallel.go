package svl

import (
	"cmp"
	"slices"
)

func (c *composition) evaluate(e evaluation) (*value, error) {
	values := make([]*value, len(c.branches))
	for _, refined := range []bool{false, true} {
		for i, b := range c.branches {
			if b.refined != refined {
				continue
			}
			e.around = surroundings{composition: c, branch: i, values: values}
			var err error
			if values[i], err = b.body.evaluate(e); err != nil {
				return nil, err
			}
		}
	}
	labels := harmonise(values)
	meets := make([]map[string]bool, len(values))
	for i := range meets {
		meets[i] = c.meetsAmong(i, labels)
	}
	c.warnOfGates(e.run, values, labels, meets)
	return composed(values, labels, meets), nil
}

func (w word) isGateOf(label string) bool {
	_, ok := afterGate(w.text, label)
	return ok
}

// meets reports whether a branch must synchronise on a label, with all others that must too.
func (c *composition) meets(branch int, label string) bool {
	on := func(gate word) bool { return gate.isGateOf(label) }
	return c.all || slices.ContainsFunc(c.gates, on) || slices.ContainsFunc(c.branches[branch].gates, on)
}

func (c *composition) meetsAmong(branch int, labels []string) map[string]bool {
	set := map[string]bool{}
	for _, label := range labels {
		if c.meets(branch, label) {
			set[label] = true
		}
	}
	return set
}

// warnOfGates warns of the gates on which nothing can synchronise. A misspelt one would otherwise
// change the system silently.
func (c *composition) warnOfGates(r *run, values []*value, labels []string, meets []map[string]bool) {
	needed, able := map[string]int{}, map[string]int{}
	for i, v := range values {
		for label := range meets[i] {
			needed[label]++
		}
		for _, label := range v.labels {
			if meets[i][label] {
				able[label]++
			}
		}
	}
	check := func(gates []word, among []string) {
		for _, gate := range gates {
			switch on := slices.DeleteFunc(slices.Clone(among), func(label string) bool { return !gate.isGateOf(label) }); {
			case len(on) == 0:
				// An operand may list a gate of the others, so as to block it.
				typo := r.warnOfUnmatched(gate, among)
				if !slices.ContainsFunc(labels, gate.isGateOf) {
					r.unmatched = cmp.Or(r.unmatched, typo)
				}
			case !slices.ContainsFunc(on, func(label string) bool { return needed[label] > 1 }):
				r.warn(gate.place, "no other operand lists %s, so it happens alone", gate.text)
			case !slices.ContainsFunc(on, func(label string) bool { return able[label] == needed[label] }):
				r.warn(gate.place, "%s never happens, since the operands that must meet on it have no such label in common", gate.text)
			}
		}
	}
	check(c.gates, labels)
	for i, b := range c.branches {
		check(b.gates, values[i].labels)
	}
}
