package job

import (
	"slices"

	"github.com/proviso-go/proviso/listeners/script"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/vm"
)

// An eventList is the guide of sc.events. Its state is how many have been given.
type eventList []listedEvent

type listedEvent struct {
	name   string
	labels []string
}

func (s *Subject) newEventList() (eventList, error) {
	var list eventList
	for _, name := range s.Config.List(config.EventList) {
		if s.Target.AnyEvent {
			list = append(list, listedEvent{name, []string{name}})
			continue
		}
		labels, err := s.lookUp(name)
		if err != nil {
			return nil, err
		}
		list = append(list, listedEvent{name, labels})
	}
	return list, nil
}

func (l eventList) Offer(given int, _, enabled []string) []vm.Offer {
	if given == len(l) {
		return nil
	}
	var offers []vm.Offer
	for _, label := range l[given].labels {
		if slices.Contains(enabled, label) {
			offers = append(offers, vm.Offer{Label: label, Next: given + 1})
		}
	}
	if offers == nil {
		return []vm.Offer{{Label: l[given].name, Next: given + 1, Receivers: []string{}}}
	}
	return offers
}

// A strictGuide makes it a violation when no state takes an event.
type strictGuide struct{ vm.Guide }

func (g strictGuide) Offer(state int, active, enabled []string) []vm.Offer {
	offers := slices.Clone(g.Guide.Offer(state, active, enabled))
	for i, o := range offers {
		if !script.IsNone(o) {
			offers[i].Unhandled = &vm.Violation{Kind: "unhandled", Site: o.Label, Message: "no active state takes the event " + o.Label}
		}
	}
	return offers
}
