package draw

import (
	"fmt"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
)

// Charts returns a drawing of the states of some parts, or why there are too many.
func Charts(parts ...report.Part) (*Drawing, error) {
	d := &Drawing{}
	return d, d.addCharts(parts)
}

func (d *Drawing) addCharts(parts []report.Part) error {
	for _, part := range parts {
		if part.States == nil {
			return fmt.Errorf("%s has more than %d states", part.Name, report.MostDrawn)
		}
		d.addFigure(part.Figure, len(parts) > 1)
	}
	return d.fits()
}

// Covered is [Charts] for one part, with a mark on the states and transitions that were missed.
func Covered(part report.Part, missed func(name string) bool) (*Drawing, error) {
	d := &Drawing{missed: missed}
	return d, d.addCharts([]report.Part{part})
}

// Network returns a drawing of how the parts meet.
func Network(p *report.Picture) (*Drawing, error) {
	d := &Drawing{}
	d.addNetwork(p, false)
	return d, d.fits()
}

// System returns a drawing of how the parts meet, and of the states of each.
func System(p *report.Picture) (*Drawing, error) {
	d := &Drawing{}
	if p.Links != nil {
		d.addNetwork(p, true)
	}
	return d, d.addCharts(p.Parts)
}
