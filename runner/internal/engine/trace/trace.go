// Package trace is the file format of a saved violation. docs/reference/traces.md describes it.
package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

const (
	format = "proviso trace"
	// A model's trace needs only the first version, and so older releases can read it.
	modelVersion   = 1
	testVersion    = 2
	formulaVersion = 3
	version        = 4 // has messages or crashes
)

// A Trace is a violation, with all that is needed to meet it again.
type Trace struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Settings are the keys that shape the model's behaviour. Paths are relative to
	// the file, so that the two can move together.
	Settings  map[string]string `json:"settings"`
	Violation struct {
		Kind    string `json:"kind"`
		Message string `json:"message"`
		Loop    int    `json:"loop,omitempty"`
		Wait    string `json:"wait,omitempty"`
		Formula string `json:"formula,omitempty"` // the name of that whose search has found it
	} `json:"violation"`
	Test  *Test  `json:"test,omitempty"` // in place of a model
	Steps []Step `json:"steps"`          // from the start on
}

// A Step is a step of the report. If its state offers several steps with its
// event, Variant says which it is, from 0.
type Step struct {
	report.Step
	Variant int `json:"variant,omitempty"`
}

// New returns the trace of a violation, for a file at the given path.
func New(v *vm.Violation, cfg *config.Config, path string) *Trace {
	t := &Trace{Format: format, Version: modelVersion, Settings: settings(cfg, path)}
	t.Violation.Kind, t.Violation.Message, t.Violation.Loop = v.Kind, v.Message, v.Loop
	t.Violation.Wait = report.NewViolation(v).Wait
	if t.Violation.Formula = v.Formula; v.Formula != "" || cfg.Needing(config.Temporal) != nil {
		t.Version = formulaVersion
	}
	for i, r := range v.Trace {
		step := Step{Step: report.NewStep(r, i == 0)}
		step.State, step.InFlight = nil, nil // a replay can show them
		if r.Messages != nil || r.Crashed != "" {
			t.Version = version
		}
		if len(r.Choices) > 0 && r.Choices[0].Kind == "event" {
			event := r.Choices[0]
			for _, other := range event.Options[:event.Taken] {
				if other == r.Label {
					step.Variant++
				}
			}
		}
		t.Steps = append(t.Steps, step)
	}
	return t
}

// settings returns the keys that a trace at a path must keep.
func settings(cfg *config.Config, path string) map[string]string {
	kept := map[string]string{}
	for _, key := range cfg.Keys() {
		if !key.Is(config.Shapes) || !cfg.IsSet(key) {
			continue
		}
		kept[key.Name] = cfg.Setting(key).Value
		if key.IsPath() {
			kept[key.Name] = Relative(path, kept[key.Name])
		}
	}
	return kept
}

// Relative returns the name by which a trace at a path knows a file.
func Relative(path, file string) string {
	if relative, err := filepath.Rel(filepath.Dir(path), file); err == nil {
		return filepath.ToSlash(relative)
	}
	return file
}

// Text returns the content of the trace's file.
func (t *Trace) Text() (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(t)
	return text.String(), err
}

// Parse reads the content of a trace's file.
func Parse(path, text string) (*Trace, error) {
	data := []byte(text)
	t, steps, err := parseHead(path, data)
	if err != nil {
		return nil, err
	}
	t.Steps = make([]Step, 0, steps) // growing it would take five times the memory
	if err = json.Unmarshal(data, t); err == nil {
		err = t.validateSteps()
	}
	if err != nil {
		return nil, malformed(path, data, err)
	}
	return t, nil
}

// parseHead reads all of a trace but its steps, which it only counts.
func parseHead(path string, data []byte) (t *Trace, steps int, err error) {
	var head struct {
		Trace
		Steps []struct{} `json:"steps"`
	}
	// A later version may have another shape, so its number counts before a value of the wrong type.
	switch err = json.Unmarshal(data, &head); {
	case head.Format == format && head.Version > version:
		return nil, 0, fmt.Errorf("%s has version %d of the trace format, and this Proviso reads up to %d; use a newer one", path, head.Version, version)
	case err == nil:
		err = head.validate(len(head.Steps))
	}
	if err != nil {
		return nil, 0, malformed(path, data, err)
	}
	return &head.Trace, len(head.Steps), nil
}

// malformed says why a file is no trace, and if it can, in which line.
func malformed(path string, data []byte, err error) error {
	if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
		path = fmt.Sprintf("%s:%d", path, 1+bytes.Count(data[:syntax.Offset], []byte("\n")))
	} else if value := (*json.UnmarshalTypeError)(nil); errors.As(err, &value) {
		path = fmt.Sprintf("%s:%d", path, 1+bytes.Count(data[:value.Offset], []byte("\n")))
		err = fmt.Errorf("this %s is not the kind of value that belongs here", value.Value)
	}
	return fmt.Errorf("%s: not a saved trace: %w", path, err)
}

func (t *Trace) validate(steps int) error {
	if t.Format != format || t.Version < 1 {
		return errors.New("it does not begin with a trace's format and version")
	}
	if steps == 0 || t.Violation.Kind == "" {
		return errors.New("it lacks the steps or the violation")
	}
	if t.Violation.Kind == vm.Temporal && t.Violation.Formula == "" {
		return errors.New("it does not name its formula")
	}
	if t.Violation.Loop < 0 || t.Violation.Loop >= steps {
		return errors.New("its loop is longer than its steps")
	}
	if t.Test != nil && (t.Test.Package == "" || t.Test.Name == "" || t.Test.Procs < 1 || t.Test.Horizon < 0) {
		return errors.New("its test lacks a package, a name, its processors or its horizon")
	}
	for key := range t.Settings {
		if !config.Find(key).Is(config.Shapes) {
			return fmt.Errorf("a trace cannot set %s", key)
		}
	}
	if length(t.Violation.Wait) == nil {
		return errors.New("its wait is not a length of time such as 3/2")
	}
	return nil
}

func (t *Trace) validateSteps() error {
	for i, s := range t.Steps {
		if s.Delay != "" && (length(s.Delay) == nil || i == 0 && length(s.Delay).Sign() != 0) {
			return fmt.Errorf("step %d has a delay that is not a length of time such as 3/2, or comes before the start", i)
		}
		if s.Variant < 0 || slices.ContainsFunc(s.Choices, func(c report.Choice) bool { return c.Taken < 0 || c.Taken >= c.Of }) {
			return fmt.Errorf("step %d has a choice that is out of range", i)
		}
	}
	return nil
}

var fraction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(0|[1-9][0-9]{0,99})(/[1-9][0-9]{0,99})?$`)
})

// length reads a length of time. It is 0 if there is none, and nil if the text is something else.
func length(text string) *big.Rat {
	if text = cmp.Or(text, "0"); !fraction().MatchString(text) {
		return nil
	}
	r, _ := new(big.Rat).SetString(text)
	return r
}

// TimedSteps returns the steps of a model with clocks, and the time that passes after them.
func (t *Trace) TimedSteps() (steps []vm.ReplayStep, wait *big.Rat) {
	for _, s := range t.Steps {
		steps = append(steps, vm.ReplayStep{Delay: length(s.Delay), Label: s.Event, Variant: s.Variant})
	}
	return steps, length(t.Violation.Wait)
}

// Events returns the event of each step after the start.
func (t *Trace) Events() []string {
	var events []string
	for _, s := range t.Steps[1:] {
		events = append(events, s.Event)
	}
	return events
}

// Supply sets, in the configuration of a replay, those keys of a trace's file that it lacks.
func Supply(cfg *config.Config, path, text string) error {
	t, _, err := parseHead(path, []byte(text))
	if err != nil {
		return err
	}
	var b config.Builder
	for _, key := range slices.Sorted(maps.Keys(t.Settings)) {
		b.Set(key, t.Settings[key], config.Place{Origin: path, Dir: filepath.Dir(path)})
	}
	saved, err := b.Config()
	if err != nil {
		return err
	}
	for _, key := range saved.Keys() {
		if !cfg.IsSet(key) {
			cfg.Settings[key.Name] = saved.Setting(key)
		}
	}
	return nil
}
