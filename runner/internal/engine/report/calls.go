package report

import "fmt"

// Watched measures what monitor has seen.
type Watched struct {
	Events  int `json:"events"`
	Objects int `json:"objects"`
}

// A Misuse is the story of a real object that has broken its interface.
type Misuse struct {
	Object  string  `json:"object,omitempty"`
	Earlier int     `json:"earlier,omitempty"` // so many calls came before those that are listed
	Calls   []Call  `json:"calls"`
	Stack   []Frame `json:"stack,omitempty"` // of the last call, innermost first
}

// A Call is an event, and the line of source or log that it came from.
type Call struct {
	Event     string `json:"event"`
	Place     string `json:"place"`
	Goroutine int64  `json:"goroutine,omitempty"`
}

// A Frame is a function on a stack.
type Frame struct {
	Function string `json:"function"`
	Place    string `json:"place"`
}

func (p *printer) misuse(m *Misuse) {
	if m.Object == "" {
		p.line("Events:")
	} else {
		p.line("Calls on %s:", m.Object)
	}
	if m.Earlier > 0 {
		p.line("     (%s)", Count(m.Earlier, "earlier call"))
	}
	width := 0
	for _, c := range m.Calls {
		width = max(width, len(c.Event))
	}
	for i, c := range m.Calls {
		if c.Goroutine != 0 {
			c.Place += fmt.Sprintf(", goroutine %d", c.Goroutine)
		}
		p.line("%3d. %-*s  %s", m.Earlier+i+1, width, c.Event, c.Place)
	}
	if m.Stack != nil {
		p.line("Stack:")
	}
	for _, f := range m.Stack {
		p.line("  %s\n      %s", f.Function, f.Place)
	}
}
