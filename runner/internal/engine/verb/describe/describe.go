// Package describe finds what there is to draw of a model. The command renders that.
package describe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/graphs"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/learn"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/figure"
	"github.com/proviso-go/proviso/vm/lts"
)

// Verb is the job that draw, and a report's page, delegate to. No user can ask for it.
var Verb = &job.Verb{Name: "describe", Supports: config.AnyFeature, Claim: job.NoClaim, Run: run}

// View says what is to be drawn.
var View = config.NewChoice("draw.view", []string{"auto", "charts", "network", "states", "interface"}, "What draw shows: charts, the network, the reachable states, or the interface. auto is the interface if assumption.alphabet is set, and else charts and network.")

// A search for a picture ends after so many states, or so long.
const (
	drawStates = 20_000
	drawTime   = 5 * time.Second
)

func run(ctx context.Context, j *job.Job) error {
	m, err := j.GoModel(ctx)
	if err != nil {
		return err
	}
	view := j.Config.Word(View)
	if view == "interface" || view == "auto" && (j.Config.IsSet(config.Alphabet) || m != nil && m.Object != nil) {
		return learn.Interface(ctx, j)
	}
	s, err := j.Load(ctx, job.Loading{})
	switch {
	case err != nil:
		return err
	case view == "states" && s.HasClocks:
		return s.Config.RefuseKeys("a model with clocks", View)
	case view == "states":
		return stateSpace(ctx, s)
	case s.Target.Timed != nil:
		automata(s, s.Target.Timed)
		return nil
	}
	return parts(ctx, s)
}

// parts describes the components of a network, and the events on which they meet.
func parts(ctx context.Context, s *job.Subject) error {
	net, err := s.Model()
	if err != nil {
		return err
	}
	if s.Config.Word(View) != "network" && s.Target.Charts != nil || net.Mail != nil {
		net = cmp.Or(exercised(ctx, s), net)
	}
	for i, c := range net.Parts() {
		l, isGraph := c.(*lts.Component)
		watches := i >= len(net.Components) || isGraph && l.Property
		s.Picture.Parts = append(s.Picture.Parts, report.Part{
			Figure: figure.Of(c, report.MostDrawn), Alphabet: c.Alphabet(), Property: watches,
			Measured: !watches && !isGraph, Prefix: s.NameOf(vm.Item{Component: c.Name()}),
		})
	}
	var links linker
	for _, v := range net.Vectors() {
		var parties []int
		for _, p := range v.Parties {
			parties = append(parties, p.Part)
		}
		links.add(parties, report.Label(cmp.Or(v.Label, v.Hidden)))
	}
	if net.Mail != nil {
		links.addPosts(net.Coverage(), s.Charts)
	}
	s.Picture.Links = links.all()
	s.Report.Verdict = report.Holds
	return ctx.Err()
}

// exercised returns an instance that has been searched, and so knows the targets that its
// actions pick, and where they post messages. What the search finds, or cannot do, is for check to report.
func exercised(ctx context.Context, s *job.Subject) *vm.Network {
	ctx, stop := context.WithTimeout(ctx, drawTime)
	defer stop()
	var first atomic.Pointer[vm.Network]
	build := func() (*vm.Network, error) {
		net, err := s.Model()
		first.CompareAndSwap(nil, net)
		return net, err
	}
	opts := vm.Options{Workers: 1, AllErrors: true, MaxStates: drawStates, StepTimeout: s.Options.StepTimeout}
	if s.HasClocks {
		_ = vm.UnfoldTimed(ctx, build, opts, func(t *vm.Timed) error {
			_, err := t.Search(ctx, opts)
			return err
		})
	} else {
		_, _ = vm.Search(ctx, build, opts)
	}
	return first.Load()
}

// A linker gathers the events on which the same parts meet.
type linker struct {
	links []report.Link
	known map[string]int
}

// addPosts links each chart to those that it has been seen to post messages to.
func (l *linker) addPosts(items []vm.Item, charts []string) {
	for _, item := range items {
		if from, to := slices.Index(charts, item.Component), slices.Index(charts, item.Within); item.Kind == vm.PostItem && from != to {
			l.add([]int{min(from, to), max(from, to)}, item.Name)
		}
	}
}

func (l *linker) add(parts []int, event string) {
	if len(parts) < 2 {
		return
	}
	if l.known == nil {
		l.known = map[string]int{}
	}
	key := fmt.Sprint(parts)
	if _, ok := l.known[key]; !ok {
		l.known[key] = len(l.links)
		l.links = append(l.links, report.Link{Parts: parts})
	}
	link := &l.links[l.known[key]]
	link.Events = append(link.Events, event)
}

func (l *linker) all() []report.Link {
	for i, link := range l.links {
		l.links[i].Events = slices.Compact(slices.Sorted(slices.Values(link.Events)))
	}
	return l.links
}

func stateSpace(ctx context.Context, s *job.Subject) error {
	if s.Options.MaxStates == 0 {
		s.Options.MaxStates = drawStates
	}
	l, err := graphs.StateSpace(ctx, s)
	if errors.As(err, new(vm.Limit)) {
		return fmt.Errorf("%w; %s", err, report.DrawLess)
	} else if err != nil {
		return err
	}
	c, err := lts.NewComponent("the model", l)
	if err != nil {
		return err
	}
	s.Picture.Parts = []report.Part{{Figure: c.Figure(report.MostDrawn)}}
	s.Report.Verdict = report.Holds
	s.Report.Counts = &report.Counts{States: l.States(), Transitions: l.Transitions()}
	return nil
}
