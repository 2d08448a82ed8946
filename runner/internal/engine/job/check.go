package job

import (
	"cmp"
	"context"
	"strings"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

func (j *job) check(ctx context.Context) error {
	p, err := j.problem()
	if err = cmp.Or(err, j.prepareLoops()); err != nil {
		return err
	}
	if p.Strategy == compositional.Whole {
		err = j.search(ctx)
	} else {
		err = j.checkParts(ctx, p)
	}
	if err != nil {
		return err
	}
	return j.checkLoops(ctx, p)
}

func (j *job) search(ctx context.Context) error {
	opts := j.searchOptions()
	opts.Deadlock, opts.Reduce = j.cfg.Bool("search.deadlock"), j.cfg.Bool("search.reduction")
	j.log(searchLogger, Info, "searching %s over %s", report.Count(len(j.charts), "chart"), report.Count(len(j.labels), "label"))
	result, err := vm.Search(ctx, j.model, opts)
	if err != nil {
		return err
	}
	return j.searched(result)
}

// searched reports the result of a search.
func (j *job) searched(result *vm.Result) error {
	j.log(searchLogger, Info, "searched %s to depth %d", report.Count(result.States, "state"), result.Depth)
	if err := j.checkMonitors(); err != nil {
		return err
	}

	r := j.report
	r.Counts = &report.Counts{States: result.States, Transitions: result.Transitions, Depth: result.Depth}
	r.Verdict, r.Reason, r.Explosion = report.Holds, result.Incomplete, j.explosion(result.Spread)
	if result.Unreduced != "" {
		j.warn("search.reduction has no effect: %s", result.Unreduced)
	}
	if err := j.violated(result.Violations...); err != nil {
		return err
	}
	if result.Incomplete != "" && r.Verdict == report.Holds {
		r.Verdict = report.Incomplete
	}
	j.cover(result)
	if r.Verdict == report.Holds {
		j.warnOfScripts()
	}
	return nil
}

// searchOptions adds sc.max_steps to the options. It is a depth limit within which
// every path counts, and only a breadth-first search gives that.
func (j *job) searchOptions() vm.Options {
	opts := j.options
	if steps := j.cfg.Int("sc.max_steps"); steps > 0 {
		if opts.DepthFirst {
			j.warn("sc.max_steps makes the search breadth-first, so that it misses no path within the bound")
		}
		if opts.DepthFirst = false; opts.MaxDepth == 0 || steps < opts.MaxDepth {
			opts.MaxDepth = steps
		}
	}
	return opts
}

// violated reports violations, if there are any, and saves the first one's trace.
func (j *job) violated(violations ...*vm.Violation) error {
	if len(violations) == 0 {
		return nil
	}
	first := j.report.Violations == nil
	j.report.Verdict = report.Violated
	var tracked []string
	for _, v := range violations {
		worded := report.NewViolation(v)
		if j.tracker != nil {
			j.tracker.ViolationFound(v)
			lines := j.tracker.Lines[len(j.tracker.Lines)-1]
			if tracked = append(tracked, v.Error()+"\n"+strings.Join(lines, "\n")+"\n"); j.cfg.Path("choice.trace") == "" {
				worded.Choices = lines
			}
		}
		j.report.Violations = append(j.report.Violations, worded)
	}
	if tracked != nil {
		j.write("choice.trace", j.outputs[j.cfg.Path("choice.trace")]+strings.Join(tracked, "\n"))
	}
	if !first {
		return nil
	}
	return j.saveTrace(violations[0])
}
