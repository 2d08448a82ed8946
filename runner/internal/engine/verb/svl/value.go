package svl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
	"github.com/proviso-go/proviso/vm/lts"
)

// A value is what a behaviour stands for.
type value struct {
	model vm.Model
	// labels are the visible ones. No two are spellings of one, as put(1) and put.1 are.
	labels []string
	// graph is set if the model has been explored. It lacks the fail transitions, and cut is
	// the way to one of them.
	graph *lts.LTS
	cut   *vm.Violation
	// masked says that a graph inside has steps in which only a property took part. A state with
	// only such steps is a deadlock, but the graph no longer shows that.
	masked bool
}

func valueOf(name string, l *lts.LTS) *value {
	return &value{model: l.Model(name), labels: l.Alphabet(), graph: l}
}

// changed returns the value whose network is made from v's.
func (v *value) changed(labels []string, change func(*vm.Network) *vm.Network) *value {
	model := v.model
	return &value{labels: labels, masked: v.masked, model: func() (*vm.Network, error) {
		net, err := model()
		if err != nil {
			return nil, err
		}
		return change(net), nil
	}}
}

// spellings holds, by its dotted form, how each label is written.
type spellings map[string]string

// spellingsOf prefers put(1) to put.1, and also returns the labels so spelt, each once.
func spellingsOf(labels []string) (s spellings, distinct []string) {
	s = spellings{}
	for _, label := range labels {
		dotted := fsp.Dotted(label)
		known, ok := s[dotted]
		if !ok && label != vm.Tau {
			distinct = append(distinct, dotted)
		}
		if !ok || known == dotted {
			s[dotted] = label
		}
	}
	for i, dotted := range distinct {
		distinct[i] = s[dotted]
	}
	return s, distinct
}

func (s spellings) of(label string) string {
	if spelt, ok := s[fsp.Dotted(label)]; ok {
		return spelt
	}
	return label
}

// relabelled gives each visible label another, or hides it.
func (v *value) relabelled(to func(label string) string) *value {
	targets := make([]string, len(v.labels))
	for i, label := range v.labels {
		targets[i] = to(label)
	}
	if slices.Equal(targets, v.labels) {
		return v
	}
	spelling, labels := spellingsOf(targets)
	table := map[string][]string{}
	for i, label := range v.labels {
		table[label] = []string{spelling.of(targets[i])}
	}
	return v.renamed(labels, table)
}

// renamed gives each label those that the table has for it, and hides the others.
func (v *value) renamed(labels []string, table map[string][]string) *value {
	return v.changed(labels, func(net *vm.Network) *vm.Network {
		return compose.Rename(net, func(label string) []string {
			if to, ok := table[label]; ok {
				return to
			}
			return []string{vm.Tau}
		})
	})
}

// harmonise makes values spell their labels alike, and returns all the labels.
func harmonise(values []*value) []string {
	var all []string
	for _, v := range values {
		all = append(all, v.labels...)
	}
	spelling, labels := spellingsOf(all)
	for i, v := range values {
		values[i] = v.relabelled(spelling.of)
	}
	return labels
}

// composed returns the parallel composition of harmonised values. Each synchronises on its set in meets.
func composed(values []*value, labels []string, meets []map[string]bool) *value {
	masked := slices.ContainsFunc(values, func(v *value) bool { return v.masked })
	return &value{labels: labels, masked: masked, model: func() (*vm.Network, error) {
		operands := make([]compose.Operand, len(values))
		for i, v := range values {
			net, err := v.model()
			if err != nil {
				return nil, err
			}
			if err := checkApart(operands[:i], net); err != nil {
				return nil, err
			}
			operands[i] = compose.Operand{Network: net, Gate: func(label string) bool { return meets[i][label] }}
		}
		net, err := compose.OnGates(operands...)
		if err == nil {
			number(net.Components)
		}
		return net, err
	}}
}

// checkApart refuses Go models that keep their data in one package-level variable.
func checkApart(earlier []compose.Operand, net *vm.Network) error {
	for _, o := range earlier {
		if net.Trusted || o.Network.Trusted {
			continue
		}
		for _, a := range o.Network.Parts() {
			for _, b := range net.Parts() {
				if path, shared := a.Data().Shared(b.Data()); shared {
					return fmt.Errorf("the operands %s and %s share their data %s; declare it inside the function that builds the model", a.Name(), b.Name(), path)
				}
			}
		}
	}
	return nil
}

// A numbered component has the name of an earlier one, and so shows in traces as P#2.
type numbered struct {
	vm.Component
	name string
}

func (n numbered) Name() string { return n.name }

func number(components []vm.Component) {
	seen := map[string]int{}
	for i, c := range components {
		name, _, _ := strings.Cut(c.Name(), "#")
		seen[name]++
		if seen[name] == 1 {
			continue
		}
		if n, ok := c.(numbered); ok {
			c = n.Component
		}
		components[i] = numbered{c, fmt.Sprintf("%s#%d", name, seen[name])}
	}
}
