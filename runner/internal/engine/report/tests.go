package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Test is the outcome of exploring the schedules of one Go test.
type Test struct {
	Package    string      `json:"package"`
	Name       string      `json:"name"`
	Verdict    string      `json:"verdict"`
	Schedules  int         `json:"schedules"`
	Reason     string      `json:"reason,omitempty"`
	Violations []Violation `json:"violations,omitempty"`
	Output     string      `json:"output,omitempty"` // of a binary that has failed outside the test
}

// Skipped is a test that has skipped itself, an example or a fuzz target. It has no verdict.
type Skipped struct {
	Package string `json:"package"`
	Name    string `json:"name"`
	Reason  string `json:"reason"`
}

// A Story tells how goroutines came to a violation.
type Story struct {
	Goroutines []Goroutine `json:"goroutines"`
	Moments    []Moment    `json:"moments"`
	// Culprits are the two accesses of a race, the goroutines that wait or spin for ever, or the one that failed.
	Culprits []Moment `json:"culprits,omitempty"`
	Output   string   `json:"output,omitempty"`
}

// A Goroutine is a lane of a story. The timers share one.
type Goroutine struct {
	Name     string `json:"name"`
	Function string `json:"function,omitempty"`
	Parent   string `json:"parent,omitempty"`
	Place    string `json:"place,omitempty"` // where it was started
}

// A Moment is a step of a goroutine, or else it stands for so many Folded steps.
type Moment struct {
	Number    int      `json:"number,omitempty"`
	Goroutine string   `json:"goroutine,omitempty"`
	Action    string   `json:"action,omitempty"`
	Place     string   `json:"place,omitempty"`
	Source    string   `json:"source,omitempty"` // the text of that line
	Time      string   `json:"time,omitempty"`   // since the start, if the clock has moved
	Switch    bool     `json:"switch,omitempty"` // the violation needs the schedule to leave its default here
	Waits     bool     `json:"waits,omitempty"`
	WaitsFor  []string `json:"waits_for,omitempty"`
	Folded    int      `json:"folded,omitempty"`
}

// Text words what happens in a moment.
func (m Moment) Text() string {
	text := m.Action
	switch {
	case m.Folded > 0:
		return "(" + Count(m.Folded, "step") + ")"
	case m.WaitsFor != nil:
		text += ", and waits for " + Abridge(m.WaitsFor, mostLanes)
	case m.Waits && !strings.HasPrefix(text, "waits") && !strings.HasPrefix(text, "sleeps"):
		text += ", and waits"
	}
	if m.Time != "" {
		text = "at " + m.Time + ", " + text
	}
	return text
}

// Text says who a goroutine is.
func (g Goroutine) Text() string {
	if g.Parent == "" || g.Place == "" {
		return g.Function
	}
	return g.Function + ", started by " + g.Parent + " at " + g.Place
}

// mostLanes bounds the width of a story.
const mostLanes = 8

// Lanes returns the name of each column of a story. If there are too many goroutines, they all share one.
func (s *Story) Lanes() (names []string) {
	if len(s.Goroutines) > mostLanes {
		return []string{""}
	}
	for _, g := range s.Goroutines {
		names = append(names, g.Name)
	}
	return names
}

// Summary says how long a story is, and what it hinges on.
func (s *Story) Summary() string {
	steps, switches := 0, 0
	for _, m := range s.Moments {
		steps = max(steps+m.Folded, m.Number)
		if m.Switch {
			switches++
		}
	}
	if switches == 0 {
		return Count(steps, "step") + ", on the default schedule"
	}
	return fmt.Sprintf("%s, which leaves the default schedule at each >", Count(steps, "step"))
}

func (r *Report) schedules() (n int) {
	for _, t := range r.Tests {
		n += t.Schedules
	}
	return n
}

// tests prints the counterexamples, and then a line for each test.
func (p *printer) tests(r *Report) {
	for _, t := range r.Tests {
		for _, v := range t.Violations {
			p.line("--- %s (%s)", t.Name, t.Package)
			p.violation(v)
		}
	}
	if !p.shows("result") {
		return
	}
	var lastOutput string
	for _, t := range r.Tests {
		verdict := p.paint(t.Verdict, fmt.Sprintf("%-10s", t.Verdict))
		p.line("%s  %s %s (%s)", Printable(verdict), t.Package, t.Name, Count(t.Schedules, "schedule"))
		if t.Reason != "" {
			p.line("    %s", Paragraph(t.Reason, "    "))
		}
		if t.Output != lastOutput { // a TestMain that fails does so for each test
			p.output(t.Output)
		}
		lastOutput = t.Output
	}
	for _, s := range r.Skipped {
		p.line("%-10s  %s %s (%s)", "skipped", s.Package, s.Name, s.Reason)
	}
}

func (p *printer) output(text string) {
	for line := range strings.Lines(text) {
		p.line("    | %s", strings.TrimRight(line, "\r\n"))
	}
}

func (p *printer) story(s *Story) {
	if len(s.Moments) > 0 {
		p.line("Counterexample of %s:", s.Summary())
	}
	nameWidth := 0
	for _, g := range s.Goroutines {
		nameWidth = max(nameWidth, len(g.Name))
		if g.Function != "" {
			p.line("  %s is %s", g.Name, g.Text())
		}
	}
	const widest = 48 // a longer text pushes its place aside
	var numberWidth, textWidth, placeWidth int
	for _, m := range slices.Concat(s.Moments, s.Culprits) {
		numberWidth = max(numberWidth, len(fmt.Sprint(m.Number))+1)
		textWidth = max(textWidth, min(len(m.Text()), widest))
		placeWidth = max(placeWidth, min(len(m.Place), widest))
	}
	rows := func(title string, moments []Moment) {
		if len(moments) > 0 {
			p.line("%s", title)
		}
		for _, m := range moments {
			var mark, number, lanes string
			if m.Switch {
				mark = ">"
			}
			if m.Number > 0 {
				number = fmt.Sprint(m.Number, ".")
			}
			for _, lane := range s.Lanes() {
				cell := "|"
				if lane == "" || lane == m.Goroutine || m.Folded > 0 {
					cell = cmp.Or(m.Goroutine, ":")
				}
				lanes += fmt.Sprintf("%-*s ", cmp.Or(len(lane), nameWidth), cell)
			}
			row := fmt.Sprintf("%1s %*s %s %-*s  %-*s  %s", mark, numberWidth, number, lanes, textWidth, m.Text(), placeWidth, m.Place, m.Source)
			p.line("%s", strings.TrimRight(row, " "))
		}
	}
	rows("", s.Moments)
	rows("In the end:", s.Culprits)
	if s.Output != "" {
		p.line("It printed:")
		p.output(s.Output)
	}
}
