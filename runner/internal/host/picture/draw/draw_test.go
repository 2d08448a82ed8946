package draw_test

import (
	"encoding/xml"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/picture/draw"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/figure"
)

// shown lays a drawing out, and returns its texts and how many edges it has.
func shown(t *testing.T, d *draw.Drawing, tooLarge error) (texts []string, edges int) {
	t.Helper()
	if tooLarge != nil {
		t.Fatal(tooLarge)
	}
	svg := d.SVG()
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		switch token, err := decoder.Token(); token := token.(type) {
		case xml.CharData:
			if text := strings.TrimSpace(string(token)); text != "" {
				texts = append(texts, text)
			}
		case xml.StartElement:
			if !slices.Contains([]string{"svg", "g", "text", "path", "polygon", "rect"}, token.Name.Local) {
				t.Fatalf("an element %s in\n%s", token.Name.Local, svg)
			}
		case nil:
			if err != io.EOF {
				t.Fatalf("%v in\n%s", err, svg)
			}
			return texts, strings.Count(svg, `class="edge`)
		}
	}
}

// dotLabel matches a label in quotes, or one in angle brackets with the tags that notes have.
var dotLabel = regexp.MustCompile(`(?m)label=(?:"((?:[^"\\]|\\["\\])*)"|<((?:[^<>\\]|\\\\|</?font[^<>]*>|<br [^<>]*>)*)>)[] ]`)

// dotTexts returns the lines of all labels, as Graphviz reads them.
func dotTexts(dot string) (texts []string) {
	for _, m := range dotLabel.FindAllStringSubmatch(dot, -1) {
		for _, line := range append(regexp.MustCompile(`<[^>]*>`).Split(m[2], -1), m[1]) {
			line = strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(strings.TrimSpace(line))
			if line != "" {
				texts = append(texts, html.UnescapeString(line))
			}
		}
	}
	return texts
}

func TestNamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		`say "hi"`: "", `<script>alert(1)</script>`: "", `*/ --> ]]>`: "", `a\`: "", `\N\G\l`: "", `&amp; &#60;`: "", `"]; x -> y [`: "",
		`é漢字`: "", "%%{init}%% `x` #35;": "", `<g id="x">`: "", "two\nlines": `two\nlines`, "nul\x00\xff": `nul\x00�`,
	} {
		if want == "" {
			want = name
		}
		part := report.Part{Figure: figure.Figure{
			Name:   name,
			States: []figure.State{{Text: name, Within: vm.None}, {Text: name}, {Text: name, Within: vm.None, Notes: []string{name}}},
			Arrows: []figure.Arrow{{From: 1, To: 2, Text: name}},
		}}
		d, err := draw.System(&report.Picture{Parts: []report.Part{part, part}, Links: []report.Link{{Parts: []int{0, 1}, Events: []string{name}}}})
		const times = 2*6 + 3
		texts, _ := shown(t, d, err)
		if texts = slices.DeleteFunc(texts, func(text string) bool { return text == "shared events" }); !slices.Equal(texts, slices.Repeat([]string{want}, times)) {
			t.Errorf("%q shows in SVG as %q", name, texts)
		}
		texts = nil
		for _, label := range regexp.MustCompile(`"([\pL\d #;(),.]|<br>)*"`).FindAllString(d.Mermaid(), -1) {
			for line := range strings.SplitSeq(strings.Trim(label, `"`), "<br>") {
				texts = append(texts, html.UnescapeString(strings.ReplaceAll(line, "#", "&#")))
			}
		}
		if !slices.Equal(texts[1:], slices.Repeat([]string{want}, times)) {
			t.Errorf("%q shows in Mermaid as %q", name, texts)
		}
		if texts := dotTexts(d.DOT()); !slices.Equal(texts[1:], slices.Repeat([]string{want}, times)) {
			t.Errorf("%q shows in DOT as %q", name, texts)
		}
	}
}

func TestRandomChartsLoseNothing(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		var f figure.Figure
		var want []string
		entered := map[int]bool{}
		for i := range 1 + r.IntN(14) {
			s := figure.State{Text: fmt.Sprint("s", i), Within: r.IntN(i+1) - 1}
			s.Initial, entered[s.Within] = !entered[s.Within], true
			f.States, want = append(f.States, s), append(want, s.Text)
		}
		pairs := map[[2]int]bool{}
		for i := range r.IntN(16) {
			a := figure.Arrow{From: r.IntN(len(f.States)), To: r.IntN(len(f.States)), Text: fmt.Sprint("e", i)}
			if pairs[[2]int{a.From, a.To}] {
				continue
			}
			pairs[[2]int{a.From, a.To}] = true
			parallel := figure.Arrow{From: a.From, To: a.To, Text: a.Text + "too"}
			f.Arrows, want = append(f.Arrows, a, parallel), append(want, a.Text, parallel.Text)
		}
		d, err := draw.Charts(report.Part{Figure: f})
		texts, edges := shown(t, d, err)
		slices.Sort(texts)
		slices.Sort(want)
		if !slices.Equal(slices.Compact(texts), want) || edges != len(pairs)+len(entered) {
			t.Fatalf("seed %d: %d edges and %q; want %d and %q\n%s", seed, edges, texts, len(pairs)+len(entered), want, d.DOT())
		}
	}
}

func TestInterfaceLeavesOutTheOpenState(t *testing.T) {
	a := &report.Assumption{FSP: "S0 = (arm -> S2 | quit -> S1), S1 = ({arm, fire, quit} -> S1), S2 = (fire -> S0)."}
	for all, want := range map[bool][]string{
		false: {"S0", "S2", "anything after quit", "arm", "fire", "forbids arm", "forbids fire", "forbids quit"},
		true:  {"S0", "S1", "S2", "arm", "arm", "fire", "fire", "forbids arm", "forbids fire", "forbids quit", "quit", "quit"},
	} {
		d, err := draw.Assumption(a, all)
		if texts, _ := shown(t, d, err); !slices.Equal(slices.Sorted(slices.Values(texts)), want) {
			t.Errorf("with all=%v: got %q, want %q", all, texts, want)
		}
	}
}

func TestManyForbiddenEventsHideNoAllowedOne(t *testing.T) {
	d, err := draw.Assumption(&report.Assumption{FSP: "S0 = (y -> S1), S1 = ({a, b, c, d, e, f, g, h, i, j, k[1..3], y} -> S1)."}, false)
	if texts, _ := shown(t, d, err); !slices.Contains(texts, "anything after y") || !slices.Contains(texts, "forbids 5 more") {
		t.Errorf("got %q", texts)
	}
}

func TestLongInterfaceRunsDownThePage(t *testing.T) {
	a := &report.Assumption{FSP: "S = C[0], C[i:0..21] = (when (i < 21) advance -> C[i+1] | when (i == 21) finish -> C[0])."}
	d, err := draw.Assumption(a, false)
	if err != nil {
		t.Fatal(err)
	}
	var width, height int
	if _, err := fmt.Sscanf(d.SVG(), `<svg width="%dpt" height="%dpt"`, &width, &height); err != nil || width > 800 || height < width {
		t.Errorf("the picture is %d by %d points (%v)", width, height, err)
	}
}
