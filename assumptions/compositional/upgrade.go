package compositional

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/proviso-go/proviso/assumptions/internal/assembly"
	"github.com/proviso-go/proviso/assumptions/internal/strategy"
	"github.com/proviso-go/proviso/assumptions/proof"
)

// An Upgraded says whether the components of a model can take the place of earlier ones.
type Upgraded struct {
	// Containment holds if no change has lost behaviour or is undecided, and Compared is true.
	Changes  []Change
	Compared bool
	// Verdict is that of the new model.
	*Verdict
	// Kept counts the premises of the old proof that needed no work, Checked those that
	// still hold with their old assumptions, and Proved the new ones.
	Kept, Checked, Proved int
	// Discarded says why the old proof turned out to be of no use.
	Discarded error
}

// repairTime is how long auto waits for a proof to be repaired before it tries other ways too.
const repairTime = time.Second

// Upgrade compares a model with the [Outlines] of an earlier one, and verifies it. If there is
// a proof of an earlier model, that is built on. With the strategy auto, what must be proved anew
// is proved as the old proof was.
func Upgrade(ctx context.Context, v Verification, old []Outline, p *proof.Proof) (*Upgraded, error) {
	w, err := v.begin()
	if err != nil {
		return nil, err
	}
	// The work may go on after a step has hung, so it must not write to what is returned.
	compared, repaired := make(chan []Change, 1), new(Upgraded)
	err = w.problem().open(ctx, func(ctx context.Context, a *assembly.Assembly) error {
		if len(compared) == 0 {
			found, err := changes(ctx, a, old, w.Search)
			if err != nil {
				return err
			}
			compared <- found
		}
		if p == nil {
			return w.byParts(ctx, a)
		}
		return w.repair(ctx, a, p, repaired)
	})
	u := &Upgraded{}
	if err == nil {
		*u = *repaired
	}
	if u.Compared = len(compared) > 0; u.Compared {
		u.Changes = <-compared
	}
	u.Verdict, err = w.end(ctx, err)
	return u, err
}

func (w *verifier) repair(ctx context.Context, a *assembly.Assembly, old *proof.Proof, u *Upgraded) error {
	s, err := w.problem().takeApart(ctx, a)
	w.prover.Count(0, s.largest.States)
	if err != nil {
		return err
	}
	old = renamed(old, s.hashes())
	name, rule := w.Strategy, rules[w.Strategy]
	if name == "auto" {
		name, rule = old.Strategy, rules[old.Strategy]
		if name == "weakest" {
			rule = (*strategy.Prover).Fold
		}
	}
	repair := func(ctx context.Context) (strategy.Answer, error) {
		return w.prover.Repair(ctx, old, s.components, rule)
	}
	var answer strategy.Answer
	w.verdict.Strategy = name
	switch {
	case w.Strategy == "auto" && name == "monolithic": // from scratch, auto races this search against others
		brief, stop := context.WithTimeout(ctx, repairTime)
		if answer, err = repair(brief); err != nil && brief.Err() != nil {
			err = strategy.ErrBeyondRepair
		}
		stop()
	case w.Strategy == "auto" && (name == "weakest" || name == "reduce"):
		answer, w.verdict.Strategy, err = w.prover.Race(ctx, s.components, repairTime, name, repair)
	default:
		answer, err = repair(ctx)
	}
	if errors.Is(err, strategy.ErrBeyondRepair) || errors.As(err, new(proof.Flaw)) {
		w.prover.ForgetTables()
		if !errors.Is(err, strategy.ErrBeyondRepair) {
			u.Discarded = err
		}
		answer, err = w.answer(ctx, s)
	}
	if err != nil {
		return err
	}
	if answer.Proof != nil {
		u.Kept, u.Checked, u.Proved = answer.Proof.Origins()
	}
	return w.conclude(ctx, s, answer)
}

// renamed returns a proof in which a component that has gone is called as a new one of its
// family, if possible one with the same hash. Only the hashes decide what is trusted.
func renamed(old *proof.Proof, hashes map[string]string) *proof.Proof {
	arrivals := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(hashes)) {
		stem := family.ReplaceAllString(name, "")
		if old.Hashes[name] == "" {
			arrivals[stem] = append(arrivals[stem], name)
		}
	}
	p := &proof.Proof{Strategy: old.Strategy, Hashes: map[string]string{}, Premises: slices.Clone(old.Premises)}
	names := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(old.Hashes)) {
		stem, now := family.ReplaceAllString(name, ""), name
		if left := arrivals[stem]; hashes[name] == "" && len(left) > 0 {
			i := max(0, slices.IndexFunc(left, func(other string) bool { return hashes[other] == old.Hashes[name] }))
			now = left[i]
			arrivals[stem] = slices.Delete(left, i, i+1)
		}
		names[name], p.Hashes[now] = now, old.Hashes[name]
	}
	for i := range p.Premises {
		own := &p.Premises[i]
		own.Components = translate(own.Components, names)
		own.Watches = translate(own.Watches, names)
	}
	return p
}
