package trace

import (
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
)

// A Test is a Go test, the machine that it saw, and the schedule on which it failed.
type Test struct {
	Dir     string `json:"dir"` // in which the go command knows the package
	Package string `json:"package"`
	Name    string `json:"name"`
	Run     string `json:"run"` // the pattern, which may pick subtests
	Short   bool   `json:"short,omitempty"`
	Go      string `json:"go"`
	// Sources has a hash of each file that the steps ran.
	Sources map[string]string `json:"sources,omitempty"`

	// Numbers that may be large are strings, since JavaScript would round them.
	Epoch    int64       `json:"epoch,string"`
	Procs    int         `json:"procs"`
	Horizon  int64       `json:"horizon,string"`
	Schedule []Deviation `json:"schedule"`
}

// A Deviation is a decision of the scheduler that is not its default.
type Deviation struct {
	Process int64 `json:"process,string"`
	Count   int   `json:"count"`
	Choice  bool  `json:"choice,omitempty"`
	Take    int64 `json:"take,string"`
}

// OfTest returns the trace of a test's violation, for a file at the given path.
func OfTest(test *Test, v report.Violation, cfg *config.Config, path string) *Trace {
	t := &Trace{Format: format, Version: testVersion, Settings: settings(cfg, path), Test: test, Steps: []Step{{}}}
	t.Violation.Kind, t.Violation.Message = v.Kind, v.Message
	for _, event := range v.Trace {
		t.Steps = append(t.Steps, Step{Step: report.Step{Event: event}})
	}
	return t
}

// IsOfTest reports whether a file's content is the trace of a test, and not of a model.
func IsOfTest(text string) bool {
	t, _, err := parseHead("", []byte(text))
	return err == nil && t.Test != nil
}
