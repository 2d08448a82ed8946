package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/runner/internal/engine/folder"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
)

// mostRounds is how many of the last rounds a report keeps.
const mostRounds = 1000

// verification returns what the keys ask to have proved.
func (j *job) verification() (compositional.Verification, error) {
	v := compositional.Verification{
		Model: j.model, Strategy: j.cfg.Get("verify.strategy"), Search: j.options, Prove: j.cfg.IsSet("verify.proof"),
	}
	j.warnOfObservers()
	v.Round = func(r compositional.Round) {
		j.rounds.Lock()
		defer j.rounds.Unlock()
		j.rounds.count++
		round := report.Round{Number: j.rounds.count, What: r.What, States: r.States, Queries: r.Queries, Largest: r.Largest}
		if j.rounds.last = append(j.rounds.last, round); len(j.rounds.last) == 2*mostRounds {
			j.rounds.last = slices.Delete(j.rounds.last, 0, mostRounds)
		}
		j.progress(round.String())
		j.log(verifyLogger, Info, "%s", round)
	}
	unheeded := append([]string{"search.livelock", "progress.events"}, wholeSearchKeys...)
	if j.goals == nil { // only declared properties are checked
		unheeded = append(unheeded, "search.progress")
	}
	return v, j.refuse(unheeded...)
}

func (j *job) verify(ctx context.Context) error {
	v, err := j.verification()
	if err != nil {
		return err
	}
	verdict, err := compositional.Verify(ctx, v)
	if err != nil {
		return err
	}
	return j.verified(verdict)
}

// verified reports a verdict, and keeps its proof.
func (j *job) verified(v *compositional.Verdict) (err error) {
	if err := j.checkMonitors(); err != nil {
		return err
	}
	j.rounds.Lock()
	defer j.rounds.Unlock()
	r := j.report
	r.Strategy, r.PeakStates, r.Rounds = v.Strategy, v.Largest, j.rounds.last[max(0, len(j.rounds.last)-mostRounds):]
	if v.Queries > 0 || slices.Contains([]string{"lstar", "symmetric", "separating"}, v.Strategy) {
		r.Queries = &v.Queries
	}
	if v.Search != nil {
		r.Counts = &report.Counts{States: v.Search.States, Transitions: v.Search.Transitions, Depth: v.Search.Depth}
	}
	if a := v.Assumption; a != nil {
		r.Assumption = &report.Assumption{States: a.States(), Alphabet: append([]string{}, a.Alphabet()...), FSP: fsp.Format(a)}
	}
	switch r.Verdict, r.Reason = report.Holds, v.Incomplete; {
	case v.Incomplete != "":
		r.Verdict = report.Incomplete
	case v.Violation != nil:
		return j.violated(v.Violation)
	case v.Vacuous:
		j.warn("no component can fail whatever the others do, so nothing had to be assumed")
	}
	if v.Proof == nil {
		return nil
	}
	j.progress("writing the proof")
	j.proof, err = folder.Encode(v.Proof, j.stored.Files)
	return errors.Join(err, j.showProof(v.Proof))
}

// storedProof returns the proof in the folder, or why that cannot be used.
func (j *job) storedProof() (*proof.Proof, error) {
	if j.stored.Problem != "" {
		return nil, errors.New(j.stored.Problem)
	}
	return folder.Decode(j.cfg.Path("verify.proof"), j.stored.Files)
}

func (j *job) recheck(ctx context.Context) error {
	v, err := j.verification()
	if err != nil {
		return err
	}
	if !v.Prove {
		return errors.New("there is no proof to check; name its folder with --proof DIR")
	}
	p, err := j.storedProof()
	if err == nil {
		if j.report.PeakStates, err = compositional.Recheck(ctx, v.Model, v.Search, p); !errors.As(err, new(proof.Flaw)) {
			j.report.Verdict, j.report.Reason = report.Holds, report.Count(len(p.Premises), "premise")+" checked"
			return errors.Join(err, j.checkMonitors(), j.showProof(p))
		}
	}
	return fmt.Errorf("the proof in %s is rejected: %w", j.cfg.Path("verify.proof"), err)
}
