package gotest

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/explore"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
)

// versioned matches the major version in the name of a function, which is not what its package is called.
var versioned = regexp.MustCompile(`/v([2-9]|[1-9][0-9]+)\.`)

// What a story shows.
const (
	wholeStory   = 30  // a story of up to so many moments is not folded
	around       = 2   // moments on each side of one that matters
	ending       = 10  // last moments
	mostMoments  = 150 // of those that are left after folding
	mostCulprits = 20
	longestText  = 60 // characters of a line of source
)

// A teller words what a test binary says about its source and its goroutines.
type teller struct {
	dir     string // from which places are given
	library string // the folder of the standard library, with its slash
	modules string // the module cache, with its slash
	lines   map[string][]string
}

// capital matches a capital letter of a module's path or version, as the module cache spells it.
var capital = regexp.MustCompile(`![a-z]`)

func (t *teller) place(p protocol.Place) string {
	file := report.Shorten(p.File, t.dir)
	if rest, ok := strings.CutPrefix(p.File, t.library); ok {
		file = rest
		if strings.HasPrefix(path.Base(file), "proviso") { // the harness has added it, so no one can open it
			return ""
		}
	} else if rest, ok := strings.CutPrefix(p.File, t.modules); ok {
		file = capital.ReplaceAllStringFunc(rest, func(s string) string { return strings.ToUpper(s[1:]) })
	}
	if file == "" {
		return ""
	}
	return fmt.Sprint(file, ":", p.Line)
}

// source returns the text of a line, or "" if it cannot be had.
func (t *teller) source(p protocol.Place) string {
	lines, ok := t.lines[p.File]
	if !ok {
		text, _ := os.ReadFile(p.File)
		lines = strings.Split(string(text), "\n")
		if t.lines == nil {
			t.lines = map[string][]string{}
		}
		t.lines[p.File] = lines
	}
	if p.Line < 1 || p.Line > len(lines) {
		return ""
	}
	text := []rune(strings.Join(strings.Fields(lines[p.Line-1]), " "))
	if len(text) > longestText {
		return string(text[:longestText-3]) + "..."
	}
	return string(text)
}

// name returns that of a goroutine's lane.
func name(goroutine int) string {
	switch goroutine {
	case protocol.Timer:
		return "timer"
	case 0:
		return "main"
	}
	return fmt.Sprint("g", goroutine)
}

func action(s protocol.Step) string {
	if number, ok := strings.CutPrefix(s.Action, "starts goroutine "); ok {
		return "starts g" + number
	}
	return s.Action
}

// builtLibrary matches the folder of the standard library in a stack trace. It is gone when the report is read.
var builtLibrary = regexp.MustCompile(`\t.*` + regexp.QuoteMeta(explore.Library))

// violation words a test's counterexample. Its trace has every step, and its story those that are worth reading.
func (t *teller) violation(test string, c *explore.Counterexample) report.Violation {
	v := report.Violation{
		Kind: c.Kind, Message: strings.TrimPrefix(c.Message, c.Kind+": "), Place: t.place(c.Place),
		Trace: []string{}, Story: &report.Story{Output: builtLibrary.ReplaceAllString(c.Output, "\t")},
	}
	var moments []report.Moment
	var now int64
	steps := c.Story.Steps
	for i := 0; i < len(steps); {
		call := steps[i : i+t.callLength(steps[i:])]
		i += len(call)
		m := t.moment(call[len(call)-1])
		m.Number, m.Switch = c.Story.Omitted+i, call[0].Deviates
		// Of a call, only that step is worth a word which names another goroutine, or waits for one.
		if len(call) > 1 && !m.Waits && !strings.HasPrefix(m.Action, "starts ") {
			m.Action = "takes " + report.Count(len(call), "step") + " in the library"
		}
		if call[0].Time > now { // a goroutine may lag behind a timer that has fired early
			now = call[0].Time
			m.Time = time.Duration(now).String()
		}
		moments = append(moments, m)
	}
	for _, s := range steps {
		v.Trace = append(v.Trace, name(s.Goroutine)+" "+action(s))
	}
	story := v.Story
	for _, s := range c.Story.Culprits[:min(len(c.Story.Culprits), mostCulprits)] {
		story.Culprits = append(story.Culprits, t.moment(s))
		if s.From.File != "" {
			story.Culprits = append(story.Culprits, t.moment(protocol.Step{Goroutine: s.Goroutine, Action: "  in the call at", Place: s.From}))
		}
	}
	story.Moments = fold(moments, story.Culprits, c.Story.Omitted)
	if more := len(c.Story.Culprits) - mostCulprits; more > 0 {
		story.Culprits = append(story.Culprits, report.Moment{Action: fmt.Sprintf("and %d more", more)})
	}
	story.Goroutines = t.cast(test, c.Story.Goroutines, slices.Concat(story.Moments, story.Culprits))
	return v
}

// callLength returns how many of the first steps read as one: those that the standard library takes in one call.
func (t *teller) callLength(steps []protocol.Step) int {
	first, n := steps[0], 1
	for first.Library && n < len(steps) && !steps[n-1].Blocks && !strings.HasPrefix(steps[n-1].Action, "starts ") {
		s := steps[n]
		isSameCall := s.Place == first.Place || strings.HasPrefix(s.Place.File, t.library) && strings.HasPrefix(first.Place.File, t.library)
		if !s.Library || !isSameCall || s.Deviates && !first.Deviates || s.Goroutine != first.Goroutine || s.Time != first.Time {
			break
		}
		n++
	}
	return n
}

func (t *teller) moment(s protocol.Step) report.Moment {
	m := report.Moment{Goroutine: name(s.Goroutine), Action: action(s), Place: t.place(s.Place), Source: t.source(s.Place), Waits: s.Blocks}
	for _, other := range s.WaitsFor {
		m.WaitsFor = append(m.WaitsFor, name(other))
	}
	return m
}

// fold keeps the moments near a switch, near each culprit's last and near the end, and counts the others.
func fold(moments, culprits []report.Moment, omitted int) (folded []report.Moment) {
	matters := make([]bool, len(moments))
	unseen := map[string]bool{}
	for _, c := range culprits {
		unseen[c.Goroutine] = true
	}
	for i, m := range slices.Backward(moments) {
		matters[i] = m.Switch || unseen[m.Goroutine] || len(moments) <= wholeStory || i >= len(moments)-ending+around
		delete(unseen, m.Goroutine)
	}
	skip := func(steps int) {
		if len(folded) == 0 || folded[len(folded)-1].Folded == 0 {
			folded = append(folded, report.Moment{})
		}
		folded[len(folded)-1].Folded += steps
	}
	for i, m := range slices.Backward(moments) {
		steps := m.Number - omitted
		if i > 0 {
			steps = m.Number - moments[i-1].Number
		}
		isNear := slices.Contains(matters[max(i-around, 0):min(i+around+1, len(moments))], true)
		if isNear && len(folded) < mostMoments {
			folded = append(folded, m)
		} else {
			skip(steps)
		}
	}
	if omitted > 0 {
		skip(omitted)
	}
	slices.Reverse(folded)
	return folded
}

// cast returns the goroutines that appear in some moments.
func (t *teller) cast(test string, goroutines []protocol.Goroutine, moments []report.Moment) (cast []report.Goroutine) {
	appears := map[string]bool{}
	for _, m := range moments {
		appears[m.Goroutine] = true
		for _, other := range m.WaitsFor {
			appears[other] = true
		}
	}
	for i, g := range goroutines {
		if !appears[name(i)] {
			continue
		}
		function := versioned.ReplaceAllString(g.Function, ".")
		function = function[strings.LastIndexByte(function, '/')+1:]
		function = strings.TrimSuffix(function, "-fm") // the compiler's mark on a method value
		member := report.Goroutine{Name: name(i), Function: function, Parent: name(g.Parent), Place: t.place(g.Created)}
		switch {
		case i == 0:
			member = report.Goroutine{Name: name(i), Function: "the goroutine of init and TestMain"}
		case function == "testing.tRunner" && g.Parent == 0:
			member = report.Goroutine{Name: name(i), Function: test}
		case function == "testing.tRunner":
			member.Function = "a subtest"
		case strings.HasPrefix(function, "sync.(*WaitGroup).Go"):
			member.Function = "a task of a wait group"
		}
		cast = append(cast, member)
	}
	if timer := name(protocol.Timer); appears[timer] {
		cast = append(cast, report.Goroutine{Name: timer})
	}
	return cast
}
