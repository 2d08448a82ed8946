package draw

import (
	"fmt"
	"html"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/proviso-go/proviso/vm"
)

// The measures of a sequence diagram, in pixels.
const (
	runeWidth  = 7.9 // of a monospace font of 13 pixels
	rowHeight  = 28.0
	headHeight = 40.0
	leastLane  = 96.0
	numberSize = 44.0 // the width of a step's number
)

// A sequencePen writes a diagram as SVG. The page has the styles of its classes.
type sequencePen struct {
	strings.Builder
	*Sequence
	laneWidth float64
}

// SVG returns the diagram for a page. An arrow slants from the step that posts a message to the
// one that takes it. Each row has the attribute data-step: the prefix and the step's number.
func (s *Sequence) SVG(prefix string) string {
	p := &sequencePen{Sequence: s, laneWidth: leastLane}
	for _, name := range s.lanes {
		p.laneWidth = max(p.laneWidth, textWidth(printable(name, mostRunes))+32)
	}
	captions := float64(len(s.lanes)) * p.laneWidth
	width, height := captions, headHeight+(float64(len(s.rows))+0.5)*rowHeight
	for _, r := range s.rows {
		width = max(width, captions+numberSize+textWidth(printable(s.caption(r), mostCaption))+8)
	}
	p.add(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f">`, width, height)
	for i, r := range s.rows {
		y := p.y(r.number)
		p.add(`<g class="row" data-step="%s%d"><rect y="%.1f" width="%.0f" height="%.0f"/>`, html.EscapeString(prefix), r.number, y-rowHeight/2, width, rowHeight)
		if r.number > 0 {
			p.add(`<text class="number" x="%.1f" y="%.1f">%d</text>`, captions+numberSize-10, y+4, r.number)
		}
		p.add(`<text x="%.1f" y="%.1f">%s</text></g>`, captions+numberSize, y+4, html.EscapeString(printable(s.caption(r), mostCaption)))
		if s.loop > 0 && i == len(s.rows)-s.loop {
			p.add(`<path class="loop" d="M0 %.1fH%.0f"><title>from here on forever</title></path>`, y-rowHeight/2, width)
		}
	}
	for lane, name := range s.lanes {
		p.lane(p.x(lane), height, printable(name, mostRunes))
	}
	for _, a := range s.arrows {
		p.arrow(a)
	}
	for _, r := range s.rows {
		p.marks(r)
	}
	return p.String() + "</svg>"
}

func textWidth(text string) float64 {
	wide := 0
	for _, r := range text {
		if r >= 0x2e80 { // from the scripts of East Asia on
			wide++
		}
	}
	return float64(utf8.RuneCountInString(text)+wide) * runeWidth
}

func (p *sequencePen) add(format string, args ...any) { fmt.Fprintf(&p.Builder, format+"\n", args...) }

func (p *sequencePen) x(lane int) float64 { return (float64(lane) + 0.5) * p.laneWidth }

// y returns the middle of a step's row. That of a step which is left out is at the top.
func (p *sequencePen) y(number int) float64 {
	return headHeight + max(float64(number-p.rows[0].number)+0.5, 0)*rowHeight
}

func (p *sequencePen) lane(x, height float64, name string) {
	width := textWidth(name) + 20
	p.add(`<g class="lane"><path d="M%.1f 28V%.0f"/><rect x="%.1f" y="2" width="%.1f" height="26" rx="6"/><text x="%[1]f" y="19">%[5]s</text></g>`,
		x, height, x-width/2, width, html.EscapeString(name))
}

// marks draws a dot for each part that takes part in a step, and the line on which they meet.
func (p *sequencePen) marks(r row) {
	y := p.y(r.number)
	if len(r.lanes) > 1 && r.number > 0 {
		p.add(`<path class="meeting" d="M%.1f %.1fH%.1f"/>`, p.x(r.lanes[0]), y, p.x(r.lanes[len(r.lanes)-1]))
	}
	for _, lane := range r.lanes {
		if r.crashed {
			p.add(`<rect class="crash" x="%.1f" y="%.1f" width="12" height="12"/>`, p.x(lane)-6, y-6)
		} else {
			p.add(`<circle cx="%.1f" cy="%.1f" r="4.5"/>`, p.x(lane), y)
		}
	}
}

// arrow draws a message. One that is lost ends in a cross short of its receiver, and one in flight is a stub.
func (p *sequencePen) arrow(a *arrow) {
	x0, y0, x1, y1 := p.x(a.from), p.y(a.posted), p.x(a.to), p.y(a.ended)
	towards := math.Copysign(1, x1-x0)
	switch a.Fate {
	case vm.Lost:
		x1 -= towards * p.laneWidth / 4
	case vm.Posted:
		x1, y1 = x0+towards*p.laneWidth/3, y0+rowHeight/2/max(1, math.Abs(float64(a.to-a.from)))
	}
	// The line is a curve, so that a message to the sender itself can bulge.
	bendX, bendY := (x0+x1)/2, (y0+y1)/2
	if a.from == a.to && a.Fate != vm.Posted {
		bendX -= p.laneWidth / 2
	}
	title := fmt.Sprintf("%s from %s to %s", a.Text, a.From, a.To)
	if a.Fate == vm.Posted {
		title += ", in flight"
	}
	p.add(`<g class="message %s"><title>%s</title><path d="M%.1f %.1fQ%.1f %.1f %.1f %.1f"/>`,
		html.EscapeString(a.Fate), html.EscapeString(printable(title, 4*mostCaption)), x0, y0, bendX, bendY, x1, y1)
	if a.Fate == vm.Lost {
		p.add(`<path class="cross" d="M%.1f %.1fm-4-4l8 8m0-8l-8 8"/></g>`, x1, y1)
		return
	}
	degrees := math.Atan2(y1-bendY, x1-bendX) * 180 / math.Pi
	p.add(`<polygon points="-4,0 -13,-4 -13,4" transform="translate(%.1f %.1f) rotate(%.1f)"/></g>`, x1, y1, degrees)
}
