// Package page shows the result of a job as one HTML page, which needs no other file.
package page

import (
	"bytes"
	"cmp"
	"embed"
	"html/template"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/picture/draw"
)

// mostCharts bounds the parts that a section draws.
const mostCharts = 12

//go:embed page.html page.css page.js
var files embed.FS

// A Job is what a page tells of.
type Job struct {
	Verb, Model string
	Dir         string // from which places are given
	Report      *report.Report
	Picture     *report.Picture
	AllStates   bool // an interface shows the state that allows everything
	ExactRules  bool // its exact rules are unfolded
}

// A view is a job as the template needs it.
type view struct {
	Job
	Outcome, Result, Text string
	Automaton, Wires      *image
	Charts, Covered       []image
	Undrawn               int // parts that Covered leaves out
	Traces                []trace
	Proof                 *premise
}

// An image is a picture, or the reason why there is none.
type image struct {
	Name    string
	Part    int
	SVG     template.HTML
	Problem string
}

// Render returns the page.
func Render(job Job) ([]byte, error) {
	r, p := job.Report, job.Picture
	v := &view{
		Job: job, Traces: tracesOf(r, p), Proof: treeOf(p.Proof),
		Result: r.Result(job.Dir),
		Text:   r.Text(report.Style{Dir: job.Dir, Topics: []string{"error", "trace", "result", "statistics"}, Exact: job.ExactRules}),
	}
	v.Outcome = cmp.Or(r.Verdict, "done")
	if r.Error != "" {
		v.Outcome = "error"
	}
	v.drawAll()
	t, err := template.New("page.html").Funcs(template.FuncMap{
		"count": report.Count, "abridge": report.Abridge, "join": strings.Join, "moment": newMoment,
		"short": func(text string) string { return report.Shorten(text, job.Dir) },
	}).ParseFS(files, "page.*")
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	err = t.Execute(&b, v)
	return b.Bytes(), err
}

func (v *view) drawAll() {
	render := func(d *draw.Drawing, err error) image {
		if err != nil {
			return image{Problem: err.Error()}
		}
		return image{SVG: template.HTML(d.SVG())} // its text is escaped
	}
	ofPart := func(i int, picture image) image {
		picture.Name, picture.Part = v.Picture.Parts[i].Name, i
		return picture
	}
	if a := v.Report.Assumption; a != nil && a.Merged == nil {
		automaton := render(draw.Assumption(a, v.AllStates))
		v.Automaton = &automaton
	}
	parts := v.Picture.Parts
	if len(v.Picture.Links) > 0 {
		wires := render(draw.Network(v.Picture))
		v.Wires = &wires
	}
	for _, i := range movers(v.Traces) {
		v.Charts = append(v.Charts, ofPart(i, render(draw.Charts(parts[i]))))
	}
	if v.Report.Coverage == nil {
		return
	}
	for i, part := range parts {
		if !part.Measured {
			continue
		} else if len(v.Covered) == mostCharts {
			v.Undrawn++
			continue
		}
		v.Covered = append(v.Covered, ofPart(i, render(draw.Covered(part, missedIn(v.Report.Coverage, part.Prefix)))))
	}
}

// missedIn tells by its name whether a state or transition of one chart was missed.
func missedIn(c *report.Coverage, prefix string) func(string) bool {
	return func(name string) bool {
		return slices.Contains(c.States.Missed, prefix+name) || slices.ContainsFunc(c.Transitions.Missed, func(missed string) bool {
			// Transitions of one name and place are numbered from the second on.
			number, ok := strings.CutPrefix(missed, prefix+name)
			return ok && strings.Trim(number, " ()0123456789") == "" && (number == "" || number[0] == ' ')
		})
	}
}

// A moment is a row of a story. One that is no goroutine's has a single lane, without a name.
type moment struct {
	report.Moment
	Lanes []string
}

func newMoment(s *report.Story, m report.Moment) moment {
	if m.Goroutine == "" {
		return moment{m, []string{""}}
	}
	return moment{m, s.Lanes()}
}

// A premise is a node in the tree of a proof.
type premise struct {
	report.Premise
	Number int
	Again  bool // it has been shown above
	Below  []*premise
}

// Chain returns the premises from this one on that each assume just the next, so that the page
// can show them as a list, and not ever further to the right.
func (p *premise) Chain() []*premise {
	chain := []*premise{p}
	for ; len(p.Below) == 1; p = p.Below[0] {
		chain = append(chain, p.Below[0])
	}
	return chain
}

func treeOf(premises []report.Premise) *premise {
	if premises == nil {
		return nil
	}
	numbers := map[int]int{}
	var grow func(i int) *premise
	grow = func(i int) *premise {
		p := &premise{Premise: premises[i], Number: numbers[i], Again: numbers[i] > 0}
		if !p.Again {
			p.Number = len(numbers) + 1
			numbers[i] = p.Number
			for _, below := range p.Assumes {
				p.Below = append(p.Below, grow(below))
			}
		}
		return p
	}
	return grow(len(premises) - 1)
}
