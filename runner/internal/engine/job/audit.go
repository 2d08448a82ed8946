package job

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// Audited is given the error of a verb's work. If the model has run code that the audit cannot
// see into, it takes back whatever rests on having seen every behaviour.
func (j *Job) Audited(err error) error {
	j.NarrowToTrusted()
	j.NarrowWithout(audit.Uncallable())
	why := audit.WhyIncomplete()
	switch {
	case why != "" && errors.Is(err, vm.ErrUnrepeatable):
		return fmt.Errorf("%w\nthe cause may be this: %s", err, why)
	case why == "", j.trustsObjects():
		return err
	case err != nil:
		j.Report.DoubtFormulas()
		return err
	case j.Report.Verdict == report.Incomplete, slices.ContainsFunc(j.Report.Violations, isReplayed):
		j.Report.DoubtFormulas()
		return nil
	}
	j.Report = &report.Report{Counts: j.Report.Counts, Narrowed: j.Report.Narrowed, Warnings: j.Report.Warnings}
	j.dropOutputs()
	return vm.Limit("no violation was found, but the search may have missed some: " + why)
}

// isReplayed reports whether a run on a fresh instance has shown a violation. Others rest on the whole state space.
func isReplayed(v report.Violation) bool {
	return v.Kind != vm.Coverage && v.Kind != "progress" && v.Kind != "difference" && v.Loop == 0
}

func (j *Job) trustsObjects() bool { return j.Config.Bool(config.TrustObjects) && audit.HasObjects() }

// NarrowToTrusted names on the verdict's line the code that the user has vouched for.
func (j *Job) NarrowToTrusted() {
	if !j.charted {
		return
	}
	if packages := j.Config.List(config.Trusted); len(packages) > 0 {
		j.Narrow("trusting %s", strings.Join(packages, ", "))
	}
	if j.trustsObjects() {
		j.Narrow("trusting all that the object calls")
	}
}

// NarrowWithout names on the verdict's line the methods of real objects that are never called.
func (j *Job) NarrowWithout(methods []string) {
	if len(methods) > 0 {
		j.Narrow("without calls of %s", report.Abridge(methods, 8))
	}
}
