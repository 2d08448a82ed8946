package tck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm/timed"
)

// Format returns the text of a network. All its locations must have been explored, and its
// names must be identifiers of the format.
func Format(net *timed.Network) string {
	var b strings.Builder
	fmt.Fprintf(&b, "system:%s\n\n", net.Name)
	for _, event := range net.Events {
		fmt.Fprintf(&b, "event:%s\n", event)
	}
	for _, v := range slices.Concat(net.Clocks, net.Integers) {
		b.WriteString(declaration(v) + "\n")
	}
	for _, p := range net.Processes {
		b.WriteString("\n" + formatProcess(net, p, true))
	}
	if syncs := formatSyncs(net); syncs != nil {
		b.WriteString("\n" + strings.Join(syncs, "\n") + "\n")
	}
	return b.String()
}

func declaration(v *timed.Variable) string {
	if v.Kind == timed.Clock {
		return fmt.Sprintf("clock:%d:%s", v.Size, v.Name)
	}
	return fmt.Sprintf("int:%d:%d:%d:%d:%s", v.Size, v.Min, v.Max, v.Initial, v.Name)
}

// attributes are those of one declaration.
type attributes []string

func (a *attributes) add(present bool, key, value string) {
	if present {
		*a = append(*a, key+":"+value)
	}
}

func (a attributes) String() string {
	if a == nil {
		return ""
	}
	return "{" + strings.Join(a, " : ") + "}"
}

func formatProcess(net *timed.Network, p *timed.Process, notes bool) string {
	var b strings.Builder
	fmt.Fprintf(&b, "process:%s\n", p.Name)
	for _, l := range p.Locations {
		var a attributes
		a.add(l.Initial, "initial", "")
		a.add(l.Urgent, "urgent", "")
		a.add(l.Committed, "committed", "")
		a.add(len(l.Invariant) > 0, "invariant", l.Invariant.String())
		a.add(len(l.Labels) > 0, "labels", strings.Join(l.Labels, ","))
		fmt.Fprintf(&b, "location:%s:%s%s", p.Name, l.Name, a)
		if notes && l.Note != "" {
			b.WriteString(" # " + strings.Join(strings.Fields(l.Note), " "))
		}
		b.WriteString("\n")
	}
	for _, l := range p.Locations {
		for _, e := range l.Edges {
			var a attributes
			a.add(len(e.Guard) > 0, "provided", e.Guard.String())
			a.add(len(e.Do) > 0, "do", timed.Text(e.Do))
			fmt.Fprintf(&b, "edge:%s:%s:%s:%s%s\n", p.Name, l.Name, p.Locations[e.To].Name, net.Events[e.Event], a)
		}
	}
	return b.String()
}

// formatSyncs leaves out a sync of one party that is in no other, since the format implies it.
func formatSyncs(net *timed.Network) (lines []string) {
	joint, written := map[timed.Party]bool{}, map[string]bool{}
	for _, s := range net.Syncs {
		for _, p := range s.Parties {
			key := timed.Party{Process: p.Process, Event: p.Event}
			joint[key] = joint[key] || len(s.Parties) > 1 || p.Weak
		}
	}
	for _, s := range net.Syncs {
		if len(s.Parties) == 0 || len(s.Parties) == 1 && !s.Parties[0].Weak && !joint[s.Parties[0]] {
			continue
		}
		line := "sync"
		for _, p := range s.Parties {
			line += ":" + net.Processes[p.Process].Name + "@" + net.Events[p.Event]
			if p.Weak {
				line += "?"
			}
		}
		if !written[line] {
			lines = append(lines, line)
			written[line] = true
		}
	}
	return lines
}

// Surroundings describes the environment of one process, as sorted lines of the format: the other
// processes, the variables that they use, and all synchronisations. Given -1, it describes them all.
func Surroundings(net *timed.Network, process int) []string {
	lines := formatSyncs(net)
	for i, p := range net.Processes {
		if i == process {
			continue
		}
		lines = slices.AppendSeq(lines, strings.SplitSeq(formatProcess(net, p, false), "\n"))
		for v := range p.Uses() {
			lines = append(lines, declaration(v))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
