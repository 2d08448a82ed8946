package draw_test

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/picture/draw"
)

func effects(charts ...string) (list []report.Effect) {
	for _, chart := range charts {
		list = append(list, report.Effect{Chart: chart})
	}
	return list
}

// exchange has a message of each fate, one that is taken twice, a rendezvous and a crash.
func exchange(a, ping string) []report.Step {
	message := func(fate string, number int, from, to, text string) report.Message {
		return report.Message{Fate: fate, Number: number, From: from, To: to, Text: text}
	}
	return []report.Step{
		{Effects: effects(a, "idle", "b", "c"), Messages: []report.Message{message("posted", 1, a, "b", ping), message("posted", 2, a, "c", ping)}},
		{Event: "b.Ping", Effects: effects("b"), Messages: []report.Message{message("taken", 1, a, "b", ping), message("posted", 3, "b", "b", "Tick{}")}},
		{Event: "meet", Effects: effects(a, "c")},
		{Event: "c.lose", Messages: []report.Message{message("lost", 2, a, "c", ping)}},
		{Event: "b.crash", Crashed: "b", Effects: effects("b")},
		{Event: "b.Ping", Effects: effects("b"), Messages: []report.Message{message("taken", 1, a, "b", ping)}},
	}
}

func TestSequenceAsMermaid(t *testing.T) {
	const want = `sequenceDiagram
  participant p0 as a
  participant p1 as b
  participant p2 as c
  Note over p0: start
  p0->>p1: 1. Ping{N: [1]}
  Note over p0,p2: 2. meet (a, c)
  p0--xp2: 3. lost: Ping{N: [1]} (posted at the start)
  loop forever
  Note over p1: 4. b crashes and restarts
  p0->>p1: 5. Ping{N: [1]} (posted at the start)
  end
  p1--)p1: in flight: Tick{} (posted at 1)
  Note over p0,p2: ltl: never
`
	if got := draw.NewSequence(exchange("a", "Ping{N: [1]}"), 2).Mermaid("ltl: never"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestSequenceAsSVG(t *testing.T) {
	svg := draw.NewSequence(exchange("a", "Ping"), 0).SVG("step-")
	for mark, want := range map[string]int{"message taken": 2, "message lost": 1, "message posted": 1, "crash": 1, "meeting": 1, "lane": 3, "row": 6} {
		if got := strings.Count(svg, `class="`+mark+`"`); got != want {
			t.Errorf("there are %d of %s, want %d", got, mark, want)
		}
	}
}

func TestLongSequenceShowsItsEnd(t *testing.T) {
	steps := exchange("a", "Ping")
	late := steps[5]
	for len(steps) < 2*draw.MostSteps {
		steps = append(steps, steps[4])
	}
	s := draw.NewSequence(append(steps, late), 0)
	if got := s.Mermaid("end"); !strings.Contains(got, "501 earlier steps left out") || !strings.Contains(got, "p0->>p1: 1000. Ping") || strings.Contains(got, "meet") {
		t.Errorf("got %.300s", got)
	}
	if got := strings.Count(s.SVG(""), `class="row"`); got != draw.MostSteps {
		t.Errorf("there are %d rows", got)
	}
}

func TestTextStaysTextInASequence(t *testing.T) {
	const text = `</text><b a="1">;end %%{init:#1}%% wrap:$$x$$ ->> &lt; @{`
	s := draw.NewSequence(exchange(text, text), 0)

	var texts []string
	for decoder := xml.NewDecoder(strings.NewReader(s.SVG(""))); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if data, ok := token.(xml.CharData); ok && string(data) == text {
			texts = append(texts, text)
		}
	}
	if len(texts) != 3 { // the lane, and two rows
		t.Errorf("the picture has the text %d times", len(texts))
	}

	entity := regexp.MustCompile(`#\d+;`)
	lines := strings.Split(s.Mermaid(text+"\nline"), "\n")
	for _, line := range lines[1:] {
		rest := regexp.MustCompile(`^  (participant p\d as |Note over [p\d,]+: |p\d(->>|--x|--\))p\d: )`).ReplaceAllString(line, "")
		if strings.ContainsAny(entity.ReplaceAllString(rest, ""), "<>;#%$&@") {
			t.Errorf("Mermaid would read %s", line)
		}
	}
	decoded := entity.ReplaceAllStringFunc(strings.Join(lines, "\n"), func(code string) string {
		number, _ := strconv.Atoi(code[1 : len(code)-1])
		return string(rune(number))
	})
	if got := strings.Split(decoded, "\n"); !slices.Contains(got, "  p0->>p1: 1. "+text) || got[len(got)-2] != "  Note over p0,p2: "+text+`\nline` {
		t.Errorf("got\n%s", decoded)
	}
}
