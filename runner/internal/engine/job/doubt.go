package job

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// heedDoubt is given the error of a verb. If the model has run code that the audit cannot see
// into, it takes back whatever rests on having seen every behaviour.
func (j *job) heedDoubt(err error) error {
	if j.is("simulate", "replay", "draw") {
		return err
	}
	j.narrowToTrusted()
	j.narrowWithout(audit.Uncallable())
	if j.source.object != nil && err == nil {
		if o, err := j.source.object(); err == nil { // the search has made many
			j.narrowToEvents(o)
		}
	}
	doubt := audit.Doubt()
	switch {
	case doubt != "" && errors.Is(err, vm.ErrUnrepeatable):
		return fmt.Errorf("%w\nthe cause may be this: %s", err, doubt)
	case doubt == "", j.trustsObjects(), err != nil:
		return err
	case j.report.Verdict == report.Incomplete, slices.ContainsFunc(j.report.Violations, isReplayed):
		return nil
	}
	j.report = &report.Report{Counts: j.report.Counts, Narrowed: j.report.Narrowed, Warnings: j.report.Warnings}
	j.outputs, j.graphs, j.proof = nil, nil, nil
	return vm.Limit("no violation was found, but the search may have missed some: " + doubt)
}

// isReplayed reports whether a run on a fresh instance has shown a violation. Others rest on the whole state space.
func isReplayed(v report.Violation) bool {
	return v.Kind != vm.Coverage && v.Kind != "progress" && v.Kind != "difference" && v.Loop == 0
}

func (j *job) trustsObjects() bool { return j.cfg.Bool("object.trusted") && audit.HasObjects() }

// narrowToTrusted puts the user's word on the verdict's line.
func (j *job) narrowToTrusted() {
	if j.target != nil || j.network != nil {
		return
	}
	if packages := j.cfg.List("vm.trusted"); len(packages) > 0 {
		j.narrow("trusting %s", strings.Join(packages, ", "))
	}
	if j.trustsObjects() {
		j.narrow("trusting all that the object calls")
	}
}
