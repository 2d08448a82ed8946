// Package compose, which is not for users, has the operators of process algebra on networks:
// parallel composition, renaming, hiding and priority.
//
// They rewrite synchronisation vectors and explore nothing, so a result is still a
// flat network of the same components, which a search runs on the fly. Operands are
// left as they are, but share their components with the result.
package compose

import (
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// Alphabet returns the visible labels of a network.
func Alphabet(net *vm.Network) []string {
	var labels []string
	seen := map[string]bool{vm.Tau: true}
	for _, s := range net.Vectors() {
		if !seen[s.Label] {
			seen[s.Label] = true
			labels = append(labels, s.Label)
		}
	}
	return labels
}

// Rename gives each step with a visible label every label that to returns for it.
// [vm.Tau] hides it. Steps that come to share a label do not meet.
func Rename(net *vm.Network, to func(label string) []string) *vm.Network {
	renamed := *net
	renamed.Syncs = []vm.Sync{}
	for _, s := range net.Vectors() {
		if s.Label == vm.Tau {
			renamed.Syncs = append(renamed.Syncs, s)
			continue
		}
		old := s.Label
		for _, s.Label = range to(old) {
			s.Hidden = ""
			if s.Label == vm.Tau {
				s.Hidden = old
			}
			renamed.Syncs = append(renamed.Syncs, s)
		}
	}
	return &renamed
}

// Hide turns some labels into [vm.Tau].
func Hide(net *vm.Network, hidden func(label string) bool) *vm.Network {
	return Rename(net, func(label string) []string {
		if hidden(label) {
			label = vm.Tau
		}
		return []string{label}
	})
}

// Prefer is priority: it disables all other steps while one with a preferred label is possible.
// It asks about [vm.Tau] too. What the network is later composed with plays no part in it.
func Prefer(net *vm.Network, preferred func(label string) bool) *vm.Network {
	ranked := *net
	ranked.Syncs = slices.Clone(net.Vectors())
	var first []vm.Sync
	for i, s := range ranked.Syncs {
		if preferred(s.Label) {
			first = append(first, s)
		} else {
			ranked.Syncs[i].Yields = append(slices.Clip(s.Yields), len(net.Priorities))
		}
	}
	if first == nil {
		return net
	}
	ranked.Priorities = append(slices.Clip(net.Priorities), first)
	return &ranked
}
