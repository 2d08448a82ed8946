package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/figure"
	"github.com/proviso-go/proviso/vm/lts"
)

// A search for a picture ends after so many states, or so long.
const (
	drawStates = 20_000
	drawTime   = 5 * time.Second
)

// draw finds what the command is to draw.
func (j *job) draw(ctx context.Context) error {
	view := j.cfg.Get("draw.view")
	switch {
	case j.drawsInterface():
		return j.learn(ctx)
	case view == "states":
		return j.drawSpace(ctx)
	}
	net, err := j.model()
	if err != nil {
		return err
	}
	if view != "network" && j.target == nil {
		net = cmp.Or(j.exercised(ctx), net)
	}
	for i, c := range net.Parts() {
		l, isGraph := c.(*lts.Component)
		watches := i >= len(net.Components) || isGraph && l.Property
		j.picture.Parts = append(j.picture.Parts, report.Part{
			Figure: figure.Of(c, report.MostDrawn), Alphabet: c.Alphabet(), Property: watches,
			Measured: !watches && !isGraph, Prefix: j.nameOf(vm.Item{Component: c.Name()}),
		})
	}
	var links linker
	for _, s := range net.Vectors() {
		var parts []int
		for _, p := range s.Parties {
			parts = append(parts, p.Part)
		}
		links.add(parts, report.Label(cmp.Or(s.Label, s.Hidden)))
	}
	j.picture.Links, j.report.Verdict = links.all(), report.Holds
	return ctx.Err()
}

func (j *job) drawsInterface() bool {
	view := j.cfg.Get("draw.view")
	return j.cfg.Get("shell") == "draw" && (view == "interface" || view == "auto" && (j.cfg.IsSet("assumption.alphabet") || j.source.object != nil))
}

// exercised returns an instance that has been searched, and so knows the targets that its
// actions pick. What the search finds, or cannot do, is for check to report.
func (j *job) exercised(ctx context.Context) *vm.Network {
	ctx, stop := context.WithTimeout(ctx, drawTime)
	defer stop()
	var first atomic.Pointer[vm.Network]
	model := func() (*vm.Network, error) {
		net, err := j.model()
		first.CompareAndSwap(nil, net)
		return net, err
	}
	opts := vm.Options{Workers: 1, AllErrors: true, MaxStates: drawStates, StepTimeout: j.options.StepTimeout}
	if j.timed {
		_ = vm.UnfoldTimed(ctx, model, opts, func(t *vm.Timed) error { _, err := t.Search(ctx, opts); return err })
	} else {
		_, _ = vm.Search(ctx, model, opts)
	}
	return first.Load()
}

// A linker gathers the events on which the same parts meet.
type linker struct {
	links []report.Link
	known map[string]int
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
		l.known[key], l.links = len(l.links), append(l.links, report.Link{Parts: parts})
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

// showProof keeps the tree of a proof, if there is a page to show it on.
func (j *job) showProof(p *proof.Proof) error {
	if !j.cfg.IsSet("report.html.file") {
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
		j.picture.Proof = append(j.picture.Proof, shown)
	}
	return nil
}

func (j *job) drawSpace(ctx context.Context) error {
	if j.options.MaxStates == 0 {
		j.options.MaxStates = drawStates
	}
	l, err := j.generate(ctx)
	if errors.As(err, new(vm.Limit)) {
		return vm.Limit(fmt.Sprintf("%v; %s", err, report.DrawLess))
	} else if err != nil {
		return err
	}
	c, err := lts.NewComponent("the model", l)
	if err != nil {
		return err
	}
	j.picture.Parts = []report.Part{{Figure: c.Figure(report.MostDrawn)}}
	j.report.Verdict, j.report.Counts = report.Holds, &report.Counts{States: l.States(), Transitions: l.Transitions()}
	return nil
}
