package job

import (
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/label"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
)

// This file matches the labels of parts and keys, which FSP and charts spell differently.

// assemble composes a model with the further parts, and hides some of its labels.
func (s *Subject) assemble(first vm.Model, hidden []string) vm.Model {
	if s.parts == nil && hidden == nil {
		return first
	}
	hides := map[string]bool{}
	for _, label := range hidden {
		hides[label] = true
	}
	return func() (*vm.Network, error) {
		net, err := first()
		if err != nil {
			return nil, err
		}
		nets := []*vm.Network{net}
		own := Respelling(compose.Alphabet(net))
		for _, part := range s.parts {
			if net, err = part(); err != nil {
				return nil, err
			}
			if slices.ContainsFunc(compose.Alphabet(net), func(label string) bool { return own(label) != label }) {
				net = compose.Rename(net, func(label string) []string { return []string{own(label)} })
			}
			nets = append(nets, net)
		}
		if net, err = compose.Parallel(nets...); err != nil || hidden == nil {
			return net, err
		}
		return compose.Hide(net, func(label string) bool { return hides[label] }), nil
	}
}

// Respelling returns a function that spells a label as an alphabet does. FSP has put.1 where
// a chart has put(1).
func Respelling(alphabet []string) func(string) string {
	byDotted := map[string][]string{}
	for _, label := range alphabet {
		byDotted[fsp.Dotted(label)] = append(byDotted[fsp.Dotted(label)], label)
	}
	return func(label string) string {
		if same := byDotted[fsp.Dotted(label)]; len(same) == 1 {
			return same[0]
		}
		return label
	}
}

var fspIndex = strings.NewReplacer("['", ".", "[", ".", "]", "")

// expandPrefixes lets a key name labels as FSP does: a[1] is a.1, and a stands for all that
// begin with it and a dot, unless it is a label itself.
func expandPrefixes(names, labels []string) (expanded []string) {
	known, below := map[string]bool{}, map[string][]string{}
	for _, label := range labels {
		known[label] = true
		for i := range len(label) {
			if label[i] == '.' {
				below[label[:i]] = append(below[label[:i]], label)
			}
		}
	}
	for _, name := range names {
		switch dotted := fspIndex.Replace(name); {
		case known[name] || !known[dotted] && below[dotted] == nil:
			expanded = append(expanded, name)
		case known[dotted]:
			expanded = append(expanded, dotted)
		default:
			expanded = append(expanded, below[dotted]...)
		}
	}
	return expanded
}

// Resolve returns the labels that a key's list of events stands for.
func (s *Subject) Resolve(key config.List) ([]string, error) {
	labels, err := s.lookUp(s.Config.List(key)...)
	if err != nil {
		return nil, s.Config.Errorf(key, "%w", err)
	}
	return labels, nil
}

// lookUp returns the labels that names stand for.
func (s *Subject) lookUp(names ...string) ([]string, error) {
	if s.Target.Charts == nil {
		names = expandPrefixes(names, s.Labels)
	}
	return label.Resolve(names, s.Labels)
}
