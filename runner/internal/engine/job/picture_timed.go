package job

import (
	"context"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/figure"
	"github.com/proviso-go/proviso/vm/timed"
)

// drawTimed draws the automata of a model with clocks as they are written.
func (j *job) drawTimed(ctx context.Context) error {
	if j.drawsInterface() || j.cfg.Get("draw.view") == "states" {
		return j.refuseFor("a model with clocks", "assumption.alphabet", "draw.view")
	}
	if j.network == nil {
		return j.draw(ctx)
	}
	for _, p := range j.network.Processes {
		j.picture.Parts = append(j.picture.Parts, report.Part{Figure: timedFigure(j.network, p)})
	}
	var links linker
	for _, s := range j.network.Syncs {
		var parts []int
		for _, p := range s.Parties {
			parts = append(parts, p.Process)
		}
		links.add(slices.Sorted(slices.Values(parts)), s.Label)
	}
	j.picture.Links, j.report.Verdict = links.all(), report.Holds
	return nil
}

func timedFigure(net *timed.Network, p *timed.Process) figure.Figure {
	f := figure.Figure{Name: p.Name}
	if len(p.Locations) > report.MostDrawn {
		return f
	}
	for i, l := range p.Locations {
		s := figure.State{Name: l.Name, Text: l.Name, Within: vm.None, Initial: l.Initial}
		if l.Committed {
			s.Notes = append(s.Notes, "committed")
		} else if l.Urgent {
			s.Notes = append(s.Notes, "urgent")
		}
		if len(l.Invariant) > 0 {
			s.Notes = append(s.Notes, "while "+l.Invariant.String())
		}
		if len(l.Labels) > 0 {
			s.Notes = append(s.Notes, "labels "+strings.Join(l.Labels, ", "))
		}
		f.States = append(f.States, s)
		for _, e := range l.Edges {
			text := net.Events[e.Event]
			if len(e.Guard) > 0 {
				text += " [" + e.Guard.String() + "]"
			}
			if len(e.Do) > 0 {
				text += " / " + timed.Text(e.Do)
			}
			f.Arrows = append(f.Arrows, figure.Arrow{From: i, To: e.To, Text: text})
		}
	}
	return f
}
