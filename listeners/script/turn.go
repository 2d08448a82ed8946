package script

import (
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// A turn collects the offers for one state of the model.
type turn struct {
	usage           *usage
	active, enabled []string
	offers          []vm.Offer
	offered         map[offerKey]bool
}

type offerKey struct {
	label, receivers string
	addressed        bool
}

func (t *turn) offerStep(step *item) {
	for _, e := range step.events {
		t.usage.reach(e, reached)
		for _, p := range e.patterns {
			t.offerPattern(e, p)
		}
	}
}

func (t *turn) offerPattern(e *event, p pattern) {
	if p.idle() {
		// Without receivers it is idle even in a model that has an event NONE.
		t.add(none, []string{})
		t.usage.reach(e, idled)
		return
	}
	var receivers []string
	if p.receiver != nil {
		receivers = slices.DeleteFunc(append([]string{}, t.active...), func(leaf string) bool { return !p.receiver.matches(leaf) })
	}
	delivered := p.receiver == nil || len(receivers) > 0
	if delivered {
		t.usage.reach(e, received)
	}
	labels := p.labels
	if p.wild() && delivered {
		labels = slices.DeleteFunc(slices.Clone(t.enabled), func(label string) bool { return !p.matches(label) })
	}
	for _, label := range labels {
		t.add(label, receivers)
	}
	if delivered && t.usage.progress[e] < possible && slices.ContainsFunc(t.enabled, p.matches) {
		t.usage.reach(e, possible)
	}
}

func (t *turn) add(label string, receivers []string) {
	key := offerKey{label, strings.Join(receivers, "\x00"), receivers != nil}
	if t.offered[key] {
		return
	}
	if t.offered == nil {
		t.offered = map[offerKey]bool{}
	}
	t.offered[key] = true
	t.offers = append(t.offers, vm.Offer{Label: label, Receivers: receivers})
}
