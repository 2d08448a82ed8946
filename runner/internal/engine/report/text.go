package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Style says how to word a report.
type Style struct {
	// Topics are those to print, out of error, trace, snapshot, result, statistics
	// and coverage.
	Topics []string
	// Dir is the folder from which places are given, if they lie in it.
	Dir     string
	Elapsed time.Duration // left out if 0
	Colour  bool          // for a terminal
	Exact   bool          // an interface also lists its exact rules
}

type printer struct {
	strings.Builder
	Style
}

func (p *printer) line(format string, args ...any) {
	p.WriteString(string(Sprintf(format+"\n", args...)))
}

func (p *printer) shows(topic string) bool { return slices.Contains(p.Topics, topic) }

// paint gives a text the colour of a verdict.
func (p *printer) paint(verdict, text string) string {
	code := map[string]string{Holds: "32", Violated: "31", Incomplete: "33"}[verdict]
	if !p.Colour || code == "" {
		return text
	}
	return "\x1b[1;" + code + "m" + text + "\x1b[0m"
}

// Shorten makes the file names in a text relative to dir.
func Shorten(text, dir string) string {
	if dir == "" || dir == filepath.Dir(dir) {
		return text
	}
	for _, prefix := range []string{dir + string(filepath.Separator), filepath.ToSlash(dir) + "/"} {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			text = rest
		}
		text = strings.NewReplacer(" "+prefix, " ", "("+prefix, "(", "\n"+prefix, "\n", "\t"+prefix, "\t").Replace(text)
	}
	return text
}

// Text words a report that has a verdict.
func (r *Report) Text(style Style) string {
	p := &printer{Style: style}
	if r.Path != nil {
		p.steps(r.Path, 0)
		p.line("")
	}
	p.rounds(r.Rounds)
	p.proved(r.Proved)
	for _, v := range r.Violations {
		p.violation(v)
	}
	for _, s := range r.Statements {
		p.statement(s)
	}
	p.formulas(r.Formulas)
	p.tests(r)
	if r.Assumption != nil {
		p.assumption(r.Assumption)
	}
	for _, a := range r.Assertions {
		p.assertion(a)
	}
	if r.Explosion != nil {
		p.explosion(r.Explosion)
	}
	if r.Coverage != nil && p.shows("coverage") {
		p.tally("States", r.Coverage.States)
		p.tally("Transitions", r.Coverage.Transitions)
	}
	p.upgrade(r)
	for _, w := range r.Warnings {
		p.line("%s %s", Printable(p.paint(Incomplete, "warning:")), w)
	}
	if r.Advice != "" && p.shows("result") {
		p.line("%s", r.Advice)
	}
	p.result(r)
	return Shorten(p.String(), style.Dir)
}

// Result returns the last line of the text: the verdict and the statistics.
func (r *Report) Result(dir string) string {
	p := printer{Style: Style{Topics: []string{"result", "statistics"}}}
	p.result(r)
	return Shorten(strings.TrimSpace(p.String()), dir)
}

func (p *printer) result(r *Report) {
	var figures []string
	if r.Counts != nil {
		figures = append(figures, Count(r.States, "state"), Count(r.Transitions, "transition"))
	}
	if w := r.Walks; w != nil {
		figures = append(figures, Count(w.Count, "walk"), Count(w.Steps, "step"), fmt.Sprint("seed ", w.Seed))
	}
	if r.Watched != nil {
		figures = append(figures, Count(r.Events, "event"), Count(r.Objects, "object"))
	}
	if r.Tests != nil {
		figures = append(figures, Count(len(r.Tests), "test"), Count(r.schedules(), "schedule"))
	}
	if r.Strategy != "" {
		figures = append(figures, "by "+r.Strategy)
	}
	if r.PeakStates > 0 {
		figures = append(figures, "largest graph "+Count(r.PeakStates, "state"))
	}
	if r.Queries != nil {
		figures = append(figures, Count(*r.Queries, "query"))
	}
	if p.Elapsed > 0 && figures != nil {
		figures = append(figures, fmt.Sprintf("%.2f s", p.Elapsed.Seconds()))
	}
	var parts []string
	if p.shows("result") {
		outcome := p.paint(r.Verdict, r.Verdict)
		if r.Written != "" {
			outcome = strings.TrimSuffix(string(Sprintf("wrote %s\n", r.Written))+outcome, "\n")
		}
		if r.Reason != "" {
			outcome += ": " + string(Paragraph(r.Reason, "\t"))
		}
		for _, n := range r.Narrowed {
			outcome += "; " + string(Sprintf("%s", n))
		}
		parts = append(parts, outcome)
	}
	if p.shows("statistics") && figures != nil {
		parts = append(parts, "("+strings.Join(figures, ", ")+")")
	}
	if parts != nil {
		p.line("%s", Printable(strings.Join(parts, " ")))
	}
}

func (p *printer) statement(s Statement) {
	r := &Report{Verdict: s.Verdict, Reason: s.Reason, Counts: s.Counts, PeakStates: s.PeakStates}
	p.line("%s: %s: %s", s.Place, s.Action, Printable(r.Result("")))
	if s.Note != "" {
		p.line("  %s", s.Note)
	}
}

// Number groups the digits of a count, as in "1,024".
func Number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count words a number of things, as in "1,024 states".
func Count(n int, noun string) string {
	digits := Number(n)
	switch stem, ok := strings.CutSuffix(noun, "y"); {
	case n == 1:
		return digits + " " + noun
	case ok:
		return digits + " " + stem + "ies"
	}
	return digits + " " + noun + "s"
}

func (p *printer) explosion(e *Explosion) {
	p.line("What takes the most values, in a sample of %s:", Count(e.Sample, "state"))
	for _, s := range e.Fields {
		p.line("  field %s: %s", s.Name, Count(s.Values, "value"))
	}
	for _, s := range e.Charts {
		p.line("  chart %s: %s", s.Name, Count(s.Values, "state"))
	}
	p.line("")
}

func (p *printer) tally(title string, t Tally) {
	p.line("%s covered: %d of %d", title, t.Covered, t.Total)
	for _, name := range t.Missed {
		p.line("  missed: %s", name)
	}
}

// Abridge lists at most so many names, and counts the rest.
func Abridge(names []string, most int) string {
	if len(names) == 0 {
		return "no events"
	}
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
