package report

import (
	"fmt"
	"strconv"
	"strings"
)

// Markdown returns the flight rules of a report as tables, for a design review. The verdict's
// line comes first, since it says what the rules rest on. Places are given from dir.
func (r *Report) Markdown(model, dir string) string {
	m := &markdown{dir: dir}
	m.paragraph("# Flight rules of %s", m.text(model))
	if r.Error != "" {
		m.paragraph("Error: %s", m.text(r.Error))
		return m.finish()
	}
	m.paragraph("Verdict: %s", m.text(r.Result(dir)))
	for _, v := range r.Violations {
		m.paragraph("%s, after %s.", m.failure(v.Kind, v.Message, v.Place), m.text(Abridge(v.Trace, len(v.Trace))))
	}
	if a := r.Assumption; a != nil && a.Advice != nil {
		m.advice(a.Advice)
		m.paragraph("The interface has %s over %s.", Count(a.States, "state"), m.text(Abridge(a.Alphabet, len(a.Alphabet))))
		m.liveness(a.Liveness)
	}
	for _, a := range r.Assertions {
		m.paragraph("## %s", m.failure(a.Kind, a.Message, a.Place))
		switch {
		case a.Violation != nil:
			m.paragraph("No environment can prevent it.")
		case a.Assumption == nil:
			m.paragraph("It never fails, and needs no rule.")
		default:
			m.advice(a.Assumption.Advice)
		}
	}
	return m.finish()
}

type markdown struct {
	strings.Builder
	dir string
}

func (m *markdown) finish() string { return strings.TrimSuffix(m.String(), "\n") }

func (m *markdown) paragraph(format string, args ...any) {
	fmt.Fprintf(&m.Builder, format+"\n\n", args...)
}

// markup has the characters that could make a user's text a link, a tag, a cell or the like.
var markup = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`,
	"|", `\|`, "&", `\&`, "~", `\~`, "$", `\$`, "#", `\#`)

func (m *markdown) text(s string) string { return markup.Replace(escape(Shorten(s, m.dir))) }

func (m *markdown) failure(kind, message, place string) string {
	if place == "" {
		return m.text(kind + ": " + message)
	}
	return fmt.Sprintf("%s (%s)", m.text(kind+": "+message), m.text(place))
}

// table writes rows under a header, and nothing if there are none.
func (m *markdown) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(&m.Builder, "| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows {
		fmt.Fprintf(&m.Builder, "| %s |\n", strings.Join(row, " | "))
	}
	m.WriteString("\n")
}

func (m *markdown) advice(a *Advice) {
	var rows [][]string
	for _, h := range a.Hazards {
		for _, r := range h.Rules {
			rule := "**" + m.text(r.Text) + "**"
			if r.GivesUp != "" {
				rule += " (" + m.text(r.GivesUp) + ")"
			}
			rows = append(rows, []string{strconv.Itoa(r.Number), rule, m.failure(h.Kind, h.Message, h.Place), m.text(r.Breach())})
		}
	}
	m.table([]string{"No.", "Rule", "Prevents", "Broken by"}, rows)
	m.paragraph("%s", m.text(strings.TrimSpace(a.Summary+" "+a.Widening())))
}

func (m *markdown) liveness(l *Liveness) {
	if l == nil {
		return
	}
	m.paragraph("## Rules for %s", m.text(l.Formula))
	var rows [][]string
	for i, r := range l.Rules {
		rows = append(rows, []string{strconv.Itoa(i + 1), "**" + m.text(r.Text) + "**", m.text(r.Formula), m.text(r.Prevents.WholeRun())})
	}
	m.table([]string{"No.", "Rule", "Formula", "Broken by"}, rows)
	m.paragraph("%s", m.text(l.Summary()))
}
