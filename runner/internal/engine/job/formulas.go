package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
)

// This file leads from a job to its temporal formulas, and to their fairness.

// A Formula is a temporal property of a subject, with its atoms and its fairness resolved.
type Formula struct {
	ltl.Property
	// Model is the subject's, except that it shows the hidden events which the property names.
	// Reveals says that there are such, or that the model was built anew to find them.
	Model   vm.Model
	Reveals bool
	// Words, unless it is empty, describes a violation after the name.
	Words string
}

// A declared formula has the vocabulary that it was read with.
type declared struct {
	model.Formula
	words     *vocabulary
	violation string
}

// temporal is what a subject's models say about runs.
type temporal struct {
	whole    *vocabulary
	all      []*vocabulary
	logics   []model.Logic
	target   vm.Model // of which the vocabularies speak
	declared []declared
	fair     []fairLabels
}

// fairLabels are those of one key or one declaration.
type fairLabels struct {
	labels []string
	words  *vocabulary
	place  string
}

// Formulas returns those that the job asks for: that of the key ltl, or else each that the models
// declare. A verb that calls it must check them all, or end as incomplete. For any other verb
// that claims all properties, a declared formula makes the verdict incomplete.
func (s *Subject) Formulas(ctx context.Context) ([]Formula, error) {
	s.formulasTaken = true
	return s.resolveFormulas(ctx, s.Config.Word(config.LTL))
}

// FormulaNamed returns a formula by the name that it has among [Subject.Formulas].
func (s *Subject) FormulaNamed(ctx context.Context, name string) (f Formula, err error) {
	all, err := s.Formulas(ctx)
	if err != nil {
		return f, err
	}
	if i := slices.IndexFunc(all, func(f Formula) bool { return f.Name == name }); i >= 0 {
		return all[i], nil
	}
	if s.Config.IsSet(config.LTL) {
		return all[0], nil
	}
	return f, fmt.Errorf("the model no longer has the formula %s to check", name)
}

func (s *Subject) resolveFormulas(ctx context.Context, asked string) (formulas []Formula, err error) {
	fair := s.Config.Needing(config.Temporal)
	if asked == "" && fair == nil && (!s.Config.Bool(config.Formulas) || !s.mayDeclare()) {
		return nil, nil
	}
	t, err := s.temporal(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := s.choose(ctx, t, asked)
	if err != nil {
		return nil, err
	}
	if chosen != nil && s.HasClocks {
		return nil, fmt.Errorf("%s: a model with clocks cannot have the temporal formula %s; bound the time with a clock, or set search.formulas=false", chosen[0].Place, chosen[0].Name)
	}
	fairness, err := s.fairness(t)
	if err != nil {
		return nil, err
	}
	if chosen == nil && fair != nil {
		s.Warn("%s has no effect without a formula", fair[0].Entry().Name)
	}
	for _, d := range chosen {
		if d.Err != nil {
			return nil, d.Err
		}
		s.warnOfLack(d, d.Lacking, "names what never happens, since the model lacks it:")
		if lacking := slices.Compact(slices.Sorted(slices.Values(d.Lacking))); lacking != nil {
			s.Omit(nil, "the model lacks "+report.Abridge(lacking, MostNamed)+" of the formula "+d.Name)
		}
		f := Formula{Words: d.violation}
		f.Property = ltl.Property{Name: d.Name, Place: d.Place, Formula: d.Formula.Formula, Fairness: fairness, Initial: s.Target.Charts != nil}
		if err := s.view(&f, t, d.words); err != nil {
			return nil, err
		}
		formulas = append(formulas, f)
	}
	return formulas, nil
}

// mayDeclare spares a job without formulas the work of gathering them.
func (s *Subject) mayDeclare() bool {
	if s.Target.Timed != nil {
		return false
	}
	logics, err := s.logics()
	return err != nil || slices.ContainsFunc(logics, func(l model.Logic) bool { return !l.Empty() }) ||
		slices.ContainsFunc(s.first.Declarations, func(d ltl.Declarations) bool { return d.Formulas != nil })
}

// choose returns the formulas that the key asks for, or else those that are due.
func (s *Subject) choose(ctx context.Context, t *temporal, asked string) (chosen []declared, err error) {
	if asked == "" {
		if !s.Config.Bool(config.Formulas) {
			return nil, nil
		}
		for _, d := range t.declared {
			if !d.Foreign && !d.Uncomposed {
				chosen = append(chosen, d)
			}
		}
		return chosen, nil
	}
	var names []string
	for _, d := range t.declared {
		if isNamesake(d.Name, asked) && !d.Uncomposed {
			chosen = append(chosen, d)
		}
		names = append(names, d.Name)
	}
	if chosen != nil {
		return chosen, nil
	}
	f, err := t.read(ctx, config.LTL.Name, asked, t.whole)
	if err != nil && names != nil {
		err = fmt.Errorf("%w\n\tthe model declares the %s", err, wordNames(names))
	}
	f.Name = asked
	return []declared{{Formula: f, words: t.whole}}, err
}

// isNamesake reports whether a formula was declared under a name. Later ones are numbered, as in f#2.
func isNamesake(formula, name string) bool {
	number, numbered := strings.CutPrefix(formula, name+"#")
	_, err := strconv.Atoi(number)
	return formula == name || numbered && err == nil
}

// read parses a formula with the declarations of the first file that has all its names.
func (t *temporal) read(ctx context.Context, origin, text string, words *vocabulary) (_ model.Formula, first error) {
	for _, l := range t.logics {
		f, err := l.Read(ctx, origin, text, words.atom)
		if err == nil {
			return f, nil
		}
		first = cmp.Or(first, err)
	}
	return model.Formula{}, first
}

// temporal gathers the declarations, once. A mistake in a formula stays with that formula.
func (s *Subject) temporal(ctx context.Context) (t *temporal, err error) {
	if s.gathered != nil {
		return s.gathered, nil
	}
	t = &temporal{target: s.target}
	whole, err := s.wholeDeclarations(t)
	if err != nil {
		return nil, err
	}
	t.whole = s.vocabulary(whole)
	t.all = []*vocabulary{t.whole}
	if t.logics, err = s.logics(); err != nil {
		return nil, err
	}
	for _, l := range t.logics {
		for _, f := range l.Declared(ctx, t.whole.atom) {
			// Several parts may come from one file.
			i := slices.IndexFunc(t.declared, func(d declared) bool { return d.Name == f.Name && d.Place == f.Place })
			if i < 0 {
				t.declared = append(t.declared, declared{Formula: f, words: t.whole})
			}
		}
	}
	for _, d := range s.first.Declarations {
		words := s.vocabulary(d)
		t.all = append(t.all, words)
		for _, f := range d.Formulas {
			read := model.Formula{Formula: f.Formula}
			if f.Formula == nil {
				read, err = t.read(ctx, f.Place+": formula "+f.Name, f.Text, words)
				read.Err = err
			}
			read.Name, read.Place = f.Name, f.Place
			t.declared = append(t.declared, declared{read, words, f.Words})
		}
	}
	s.gathered = t
	return t, nil
}

// wholeDeclarations lists the events of the whole model, with those that it hides last of all.
func (s *Subject) wholeDeclarations(t *temporal) (whole ltl.Declarations, err error) {
	for _, label := range slices.Concat(s.Labels, s.hidden) {
		whole.Events = append(whole.Events, ltl.Alias{Name: label, Label: label})
	}
	for _, d := range s.first.Declarations {
		for _, a := range d.Events {
			if d.Whole && a.Hidden != "" {
				whole.Events = append(whole.Events, a)
			}
		}
	}
	if s.Target.ForFormulas == nil {
		return whole, nil
	}
	if t.target, err = s.Target.ForFormulas(); err != nil {
		return whole, err
	}
	net, err := t.target()
	if err != nil {
		return whole, err
	}
	seen := map[string]bool{"": true}
	for _, sync := range net.Syncs {
		if label := sync.Hidden; !seen[label] {
			seen[label] = true
			whole.Events = append(whole.Events, ltl.Alias{Name: label, Label: label, Hidden: label})
		}
	}
	return whole, nil
}

// logics returns those of the models or, if none is in FSP, that of the included files.
func (s *Subject) logics() (all []model.Logic, err error) {
	for _, m := range s.models {
		if m.Logic != nil {
			all = append(all, m.Logic)
		}
	}
	if all != nil {
		return all, nil
	}
	var files []fsp.File
	for _, key := range config.Numbered(s.Config, fsp.Include) {
		path, text, _ := s.Input(key)
		files = append(files, fsp.File{Name: path, Text: text})
	}
	l, err := fsp.Logic(files...)
	return []model.Logic{l}, err
}

// fairness joins that of the keys and that of the model.
func (s *Subject) fairness(t *temporal) (f ltl.Fairness, err error) {
	f.Choice, t.fair = s.Target.FairChoice, nil
	if s.Config.IsSet(config.FairChoice) {
		f.Choice = s.Config.Bool(config.FairChoice)
	}
	for _, kind := range []struct {
		key      config.List
		labels   *[]string
		declared func(*vocabulary) []ltl.Mention
	}{
		{config.FairWeak, &f.Weak, func(v *vocabulary) []ltl.Mention { return v.Weak }},
		{config.FairStrong, &f.Strong, func(v *vocabulary) []ltl.Mention { return v.Strong }},
	} {
		labels, err := t.whole.fair(s.Config.List(kind.key)...)
		if err != nil {
			return f, s.Config.Errorf(kind.key, "%w", err)
		}
		t.fair = append(t.fair, fairLabels{slices.Clone(labels), t.whole, kind.key.Entry().Name})
		for _, v := range t.all {
			for _, m := range kind.declared(v) {
				more, err := v.fair(m.Event)
				if err != nil {
					return f, fmt.Errorf("%s: %w", m.Place, err)
				}
				labels, t.fair = append(labels, more...), append(t.fair, fairLabels{more, v, m.Place})
			}
		}
		slices.Sort(labels)
		*kind.labels = slices.Compact(labels)
	}
	return f, nil
}

// view sets a formula's model. It refuses a formula, or fairness, that could not tell its own steps from others.
func (s *Subject) view(f *Formula, t *temporal, words *vocabulary) error {
	wanted := setOf(f.Formula.Labels(), f.Weak, f.Strong)
	reveal := func(net *vm.Network) *vm.Network {
		shown := *net
		shown.Syncs = slices.Clone(net.Vectors())
		for _, v := range t.all {
			v.reveal(shown.Syncs, wanted)
		}
		return &shown
	}
	all := reveal(s.first).Syncs
	if label := words.shared(f.Formula.Labels(), all); label != "" {
		return fmt.Errorf("%s: formula %s names %s, which other charts take by themselves too; %s", cmp.Or(f.Place, config.LTL.Name), f.Name, label, words.apart())
	}
	for _, fair := range t.fair {
		if label := fair.words.shared(fair.labels, all); label != "" {
			return fmt.Errorf("%s: %s is fair, but other charts take it by themselves too; %s", fair.place, label, fair.words.apart())
		}
	}
	revealed := slices.DeleteFunc(slices.Clone(s.hidden), func(label string) bool { return !wanted[label] })
	for _, v := range t.all {
		for _, a := range v.Events {
			if a.Hidden != "" && wanted[a.Label] {
				revealed = append(revealed, a.Label)
			}
		}
	}
	if f.Model, f.Reveals = s.Model, len(revealed) > 0 || s.Target.ForFormulas != nil; !f.Reveals {
		return nil
	}
	// A script would have to send such an event, and an automaton would take it for its own.
	if len(revealed) > 0 && (s.Script != nil || s.Config.IsSet(config.EventList)) {
		return errors.New("under a script, a formula and its fairness cannot name the hidden event " + revealed[0])
	}
	if i := slices.IndexFunc(revealed, func(label string) bool { return slices.Contains(s.Labels, label) }); i >= 0 {
		return errors.New("a formula and its fairness cannot name " + revealed[i] + ", which is hidden from an automaton that has it too")
	}
	f.Model = s.assemble(func() (*vm.Network, error) {
		net, err := t.target()
		if err != nil {
			return nil, err
		}
		return reveal(net), nil
	}, slices.DeleteFunc(slices.Clone(s.hidden), func(label string) bool { return wanted[label] }))
	return nil
}
