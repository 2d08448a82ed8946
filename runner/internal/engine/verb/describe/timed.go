package describe

import (
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/figure"
	"github.com/proviso-go/proviso/vm/timed"
)

// automata describes those of a timed network as they are written.
func automata(s *job.Subject, net *timed.Network) {
	for _, p := range net.Processes {
		s.Picture.Parts = append(s.Picture.Parts, report.Part{Figure: timedFigure(net, p)})
	}
	var links linker
	for _, v := range net.Syncs {
		var parties []int
		for _, p := range v.Parties {
			parties = append(parties, p.Process)
		}
		slices.Sort(parties)
		links.add(parties, v.Label)
	}
	s.Picture.Links = links.all()
	s.Report.Verdict = report.Holds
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
