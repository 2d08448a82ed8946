// Package verify has the verbs that prove a system part by part: verify, recheck and upgrade.
package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/folder"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// Verb is the entry of verify in the table of verbs.
var Verb = &job.Verb{
	Name: "verify", Operands: "MODEL|FILE.jpf",
	Summary:  "Prove a system's properties part by part, or find a violation",
	Example:  "proviso verify examples/clientserver:System --args 50 --proof proof",
	Flags:    append(job.Shared(job.PartFlags+" property ltl"), strategyFlag, proofFlag),
	Supports: supports,
	Run:      verify,
}

// Recheck is the entry of recheck in the table of verbs.
var Recheck = &job.Verb{
	Name: "recheck", Operands: "MODEL|FILE.jpf",
	Summary:  "Check a stored proof against a system, premise by premise",
	Example:  "proviso recheck examples/clientserver:System --args 50 --proof proof",
	Flags:    append(job.Shared(job.PartFlags+" property ltl"), proofFlag),
	Supports: supports, ReadsProof: true,
	Run: recheck,
}

const supports = config.Untimed | config.Progress | config.Temporal

var (
	strategy = config.NewChoice("verify.strategy", []string{"auto", "monolithic", "lstar", "weakest", "agar", "symmetric", "separating", "reduce"}, "How verify and upgrade prove a system: auto, monolithic, lstar, weakest, agar, symmetric, separating or reduce.")

	strategyFlag = job.Flag{Name: "strategy", Key: strategy, Usage: "prove by this `strategy`: auto, monolithic, lstar, weakest, agar, symmetric, separating or reduce"}
	proofFlag    = job.Flag{Name: "proof", Key: config.Proof, Usage: "the `folder` of the proof"}
)

// A verification is a subject, and what the keys ask to have proved of it.
type verification struct {
	*job.Subject
	task     compositional.Verification
	rounds   history
	formulas []job.Formula
}

func load(ctx context.Context, j *job.Job) (*verification, error) {
	subject, err := j.Load(ctx, job.Loading{Versioned: true})
	if err != nil {
		return nil, err
	}
	if subject.Goals == nil { // only declared progress properties are checked
		if err := j.Supporting(supports &^ config.Progress); err != nil {
			return nil, err
		}
	}
	s := &verification{Subject: subject}
	s.WarnOfObservers()
	s.task = compositional.Verification{
		Model: s.Model, Search: s.Options,
		Strategy: s.Config.Word(strategy),
		Prove:    s.Config.IsSet(config.Proof),
		Round:    func(r assumptions.Round) { s.Round(s.rounds.add(r)) },
	}
	if s.formulas, err = s.Formulas(ctx); err != nil {
		return nil, err
	}
	for _, f := range s.formulas {
		if len(s.Abstractions) == 0 {
			s.task.Formulas = append(s.task.Formulas, compositional.Formula{Property: &f.Property, Model: f.Model})
		}
	}
	return s, nil
}

// mostRounds is how many of the last rounds a report keeps.
const mostRounds = 1000

// A history numbers the rounds of strategies that run at once, and keeps the last ones.
type history struct {
	mu    sync.Mutex
	count int
	last  []assumptions.Round
}

func (h *history) add(r assumptions.Round) assumptions.Round {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.count++
	r.Number = h.count
	h.last = append(h.last, r)
	if len(h.last) == 2*mostRounds {
		h.last = slices.Delete(h.last, 0, mostRounds)
	}
	return r
}

// latest returns a copy, since a search that has hung leaves its goroutines behind.
func (h *history) latest() []assumptions.Round {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.last[max(0, len(h.last)-mostRounds):])
}

func verify(ctx context.Context, j *job.Job) error {
	s, err := load(ctx, j)
	if err != nil {
		return err
	}
	verdict, err := compositional.Verify(ctx, s.task)
	if err != nil {
		return err
	}
	if err := s.verified(ctx, verdict); err != nil {
		return err
	}
	return s.checkAskedDeadlock(ctx)
}

func recheck(ctx context.Context, j *job.Job) error {
	s, err := load(ctx, j)
	if err != nil {
		return err
	}
	if !s.task.Prove {
		return errors.New("there is no proof to check; name its folder with --proof DIR")
	}
	rejected := func(why error) error {
		return fmt.Errorf("the proof in %s is rejected: %w", s.Config.Path(config.Proof), why)
	}
	p, err := s.storedProof()
	if err != nil {
		return rejected(err)
	}
	s.Report.PeakStates, err = compositional.Recheck(ctx, s.Model, s.Options, p)
	var outcomes []compositional.Outcome
	if err == nil {
		outcomes, err = compositional.RecheckFormulas(ctx, s.task.Formulas, s.Options, p)
	}
	if errors.As(err, new(proof.Flaw)) {
		return rejected(err)
	}
	if err := errors.Join(err, s.CheckMonitors(), s.showProof(p)); err != nil {
		return err
	}
	premises := len(p.Premises)
	for _, c := range p.Claims {
		premises += len(c.Premises)
	}
	s.Report.Verdict, s.Report.Reason = report.Holds, report.Count(premises, "premise")+" checked"
	if err := s.judged(ctx, outcomes); err != nil {
		return err
	}
	return s.checkAskedDeadlock(ctx)
}

// checkAskedDeadlock looks for deadlock after a proof of safety, if the key is set.
func (s *verification) checkAskedDeadlock(ctx context.Context) error {
	if s.Report.Verdict != report.Holds || !s.AsksForDeadlock() {
		return nil
	}
	if len(s.Abstractions) > 0 {
		return vm.Limit("no violation was found, but deadlock cannot be checked with a function as a component; to do without, unset search.deadlock")
	}
	s.Progress("looking for deadlock")
	p := s.ProblemBy(compositional.Smart)
	p.Search.Deadlock = true
	f, err := compositional.Safety(ctx, p)
	if err != nil {
		return err
	}
	if f.Violation != nil {
		s.Report.Reason, s.Proof = "", nil
	}
	return s.Found(p, f)
}

// verified reports a verdict, and keeps its proof.
func (s *verification) verified(ctx context.Context, v *compositional.Verdict) (err error) {
	if err := s.CheckMonitors(); err != nil {
		return err
	}
	r := s.Report
	r.Strategy = v.Strategy
	r.PeakStates = v.Largest
	r.Rounds = s.rounds.latest()
	if v.Queries > 0 || slices.Contains([]string{"lstar", "symmetric", "separating"}, v.Strategy) {
		r.Queries = &v.Queries
	}
	if v.Search != nil {
		r.Counts = &report.Counts{States: v.Search.States, Transitions: v.Search.Transitions, Depth: v.Search.Depth}
	}
	if a := v.Assumption; a != nil && (s.formulas == nil || !v.Vacuous) {
		r.Assumption = &report.Assumption{States: a.States(), Alphabet: append([]string{}, a.Alphabet()...), FSP: fsp.Format(a)}
	}
	r.Verdict = report.Holds
	switch {
	case v.Incomplete != "":
		r.Verdict, r.Reason = report.Incomplete, v.Incomplete
	case v.Violation != nil && v.Outcomes == nil:
		return s.Violated(v.Violation)
	case v.Vacuous && s.formulas == nil:
		s.Warn("no component can fail whatever the others do, so nothing had to be assumed")
	}
	if err := s.judged(ctx, v.Outcomes); err != nil || v.Proof == nil || r.Verdict != report.Holds {
		return err
	}
	s.Progress("writing the proof")
	s.Proof, err = folder.Encode(v.Proof, s.Stored.Files)
	return errors.Join(err, s.showProof(v.Proof))
}

// judged reports what has become of the formulas, and how each was decided.
func (s *verification) judged(ctx context.Context, outcomes []compositional.Outcome) error {
	r := s.Report
	for i, o := range outcomes {
		if err := s.Judged(ctx, s.formulas[i], o.Result); err != nil {
			return err
		}
		r.PeakStates = max(r.PeakStates, o.States)
		r.Formulas[i].Method = "part by part"
		if o.Whole != "" {
			r.Formulas[i].Method = "by a search of the whole system, as " + o.Whole
		}
	}
	if r.Verdict == report.Holds && len(outcomes) < len(s.formulas) { // an abstraction keeps neither ends nor loops
		r.Verdict, r.Reason = report.Incomplete, "no violation was found, but formulas cannot be checked with a function as a component; to do without, set search.formulas=false"
	}
	return nil
}

// storedProof returns the proof in the folder, or why that cannot be used.
func (s *verification) storedProof() (*proof.Proof, error) {
	if s.Stored.Problem != "" {
		return nil, errors.New(s.Stored.Problem)
	}
	return folder.Decode(s.Config.Path(config.Proof), s.Stored.Files)
}

// showProof keeps the tree of a proof, if there is a page to show it on.
func (s *verification) showProof(p *proof.Proof) error {
	if !s.Config.IsSet(config.Page) {
		return nil
	}
	for _, premise := range p.Premises {
		shown := report.Premise{Components: premise.Components, Assumes: premise.Assumes}
		if premise.Guarantee != nil {
			l, err := premise.Guarantee()
			if err != nil {
				return err
			}
			shown.States, shown.Alphabet = l.States(), l.Alphabet()
		}
		s.Picture.Proof = append(s.Picture.Proof, shown)
	}
	return nil
}
