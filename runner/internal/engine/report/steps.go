package report

import (
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

func (v Violation) headline() string {
	if v.Place == "" {
		return v.Kind + ": " + v.Message
	}
	return v.Place + ": " + v.Kind + ": " + v.Message
}

func (p *printer) violation(v Violation) {
	if p.shows("trace") && len(v.Steps) > 0 {
		length := Count(len(v.Trace), "step")
		if v.Walked > len(v.Trace) {
			length += ", shortened from " + Number(v.Walked)
		}
		p.line("Counterexample of %s:", length)
		p.steps(v.Steps, v.Loop)
		p.wait(v.Wait)
	}
	if p.shows("trace") {
		p.inputs(v.Inputs)
	}
	if p.shows("trace") && v.Story != nil {
		p.story(v.Story)
	}
	if p.shows("trace") && v.Misuse != nil {
		p.misuse(v.Misuse)
	}
	if p.shows("snapshot") && len(v.Steps) > 0 {
		p.snapshot(v.Steps)
	}
	if len(v.Choices) > 0 {
		p.line("Choices:")
		for _, c := range v.Choices {
			p.line("  %s", c)
		}
	}
	if p.shows("error") {
		v.Kind, v.Message = p.paint(Violated, v.Kind), string(Paragraph(v.Message, "\t"))
		p.line("%s", Printable(v.headline()))
	}
	for _, remark := range v.Remarks() {
		if p.shows("error") {
			p.line("  %s", remark)
		}
	}
	if v.Formula != "" {
		p.line("  %s", Paragraph(strings.TrimSpace(v.Formula), "  "))
	}
	p.line("")
}

func (p *printer) steps(steps []Step, loop int) {
	several := len(steps[0].Effects) > 1
	for i, s := range steps {
		if i == len(steps)-loop {
			p.line("     and then forever:")
		}
		p.WriteString(s.Text(i, several))
	}
}

// Title names the step with that number.
func (s Step) Title(number int) string {
	switch {
	case number == 0:
		return "start"
	case s.Idle:
		return s.Event + " (no state takes it)"
	case s.Hidden != "":
		return s.Event + " (" + s.Hidden + ")" + s.later()
	}
	return s.Event + s.later()
}

// Text words the step with that number. The start is number 0.
func (s Step) Text(number int, nameCharts bool) string {
	var p printer
	if number == 0 {
		p.line("     %s", s.Title(number))
	} else {
		p.line("%3d. %s", number, s.Title(number))
	}
	if s.Crashed != "" {
		p.line("       %s crashes and restarts", s.Crashed)
	}
	for _, m := range s.Messages {
		switch m.Fate {
		case vm.Taken:
			p.line("       %s: takes %s from %s", m.To, m.Text, m.From)
		case vm.Lost:
			p.line("       loses %s from %s to %s", m.Text, m.From, m.To)
		}
	}
	for _, c := range s.Choices {
		if c.Name == "" {
			p.line("       chooses %d of 0..%d", c.Taken, c.Of-1)
		} else {
			p.line("       chooses %s", c.Name)
		}
	}
	for _, e := range s.Effects {
		indent := "       "
		if nameCharts {
			indent += e.Chart + ": "
		}
		var moves []string
		if e.Left != nil {
			moves = append(moves, "leaves "+strings.Join(e.Left, ", "))
		}
		if e.Entered != nil {
			moves = append(moves, "enters "+strings.Join(e.Entered, ", "))
		}
		if moves != nil {
			p.line("%s%s", indent, strings.Join(moves, "; "))
		}
		for _, c := range e.Changes {
			p.line("%s%s", indent, c)
		}
	}
	p.posts(s.Messages)
	for _, line := range s.StateLines() {
		p.line("       | %s", line)
	}
	return p.String()
}

// posts prints what a step has posted, with one line for a broadcast.
func (p *printer) posts(messages []Message) {
	var receivers []string
	for i, m := range messages {
		if m.Fate != vm.Posted {
			continue
		}
		receivers = append(receivers, m.To)
		if next := i + 1; next == len(messages) || messages[next].From != m.From || messages[next].Text != m.Text {
			p.line("       %s: posts %s to %s", m.From, m.Text, strings.Join(receivers, ", "))
			receivers = nil
		}
	}
}

func (c Change) String() string {
	switch {
	case c.Old == "":
		return c.Field + " = " + c.New
	case c.New == "":
		return c.Field + " is gone (was " + c.Old + ")"
	}
	return c.Field + " = " + c.New + " (was " + c.Old + ")"
}

// snapshot prints the states that are active after the steps.
func (p *printer) snapshot(steps []Step) {
	p.line("Active at the end:")
	for _, chart := range steps[0].Effects {
		// A step can leave and enter one state several times, so count.
		var names []string
		balance := map[string]int{}
		for _, s := range steps {
			for _, e := range s.Effects {
				if e.Chart != chart.Chart {
					continue
				}
				for _, name := range e.Entered {
					if _, ok := balance[name]; !ok {
						names = append(names, name)
					}
					balance[name]++
				}
				for _, name := range e.Left {
					balance[name]--
				}
			}
		}
		p.line("  %s: %s", chart.Chart, strings.Join(slices.DeleteFunc(names, func(name string) bool { return balance[name] == 0 }), ", "))
	}
}
