package statechart

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// This file finds the whole labels that can never happen, such as job(7) where another chart takes
// only job(0) and job(1). A property about such a label holds vacuously, so the report names it.

// An offer is what one chart takes on the labels of a port.
type offer struct {
	params, any bool // some transition has a Param, or takes any arguments
	arguments   map[string]bool
}

func argumentsOf(label string) string { return label[len(vm.EventOf(label)):] }

// findUnoffered notes such labels in the charts that name them. One that is only another
// spelling of a label is an error.
func (b portTable) findUnoffered(flat *flatModel, sets map[*Chart]*labelSet) error {
	var offers map[*port][]*offer
	for _, c := range slices.Concat(flat.charts, flat.properties) {
		for _, d := range c.wholeLabels() {
			if offers == nil {
				offers = b.offers(flat.charts, sets)
			}
			event, arguments := vm.EventOf(d.event), argumentsOf(d.event)
			all := offers[b[c][event].root()]
			refuses := func(o *offer) bool { return o.params && !o.any && !o.arguments[arguments] }
			gives := func(o *offer) bool { return o.params && o.arguments[arguments] }
			if !slices.ContainsFunc(all, refuses) || slices.ContainsFunc(all, gives) {
				continue
			}
			plain := canonical(arguments)
			for _, label := range sets[c].of(event) {
				if sets[c].bindings[label] != nil && label != d.event && canonical(argumentsOf(label)) == plain {
					return fmt.Errorf("%s: chart %s: %s would never meet a Param's label; write %s", d.place, c.name, d.event, label)
				}
			}
			c.unoffered = append(c.unoffered, d)
		}
	}
	return nil
}

// wholeLabels returns those that a chart shares with others, each at its first place.
func (c *Chart) wholeLabels() (labels []declaration) {
	seen := map[string]bool{}
	add := func(d declaration) {
		if argumentsOf(d.event) != "" && !seen[d.event] && !c.isInternal(d.event) {
			seen[d.event] = true
			labels = append(labels, d)
		}
	}
	for _, t := range c.transitions {
		if t.descriptors == nil {
			add(declaration{t.event, t.place})
		}
	}
	for _, d := range c.alphabet {
		add(d)
	}
	return labels
}

// offers returns those of the charts, by the root of their port.
func (b portTable) offers(charts []*Chart, sets map[*Chart]*labelSet) map[*port][]*offer {
	offers, own := map[*port][]*offer{}, map[*port]*offer{}
	for _, c := range charts {
		for _, t := range c.transitions {
			p := b[c][vm.EventOf(t.event)]
			if p == nil || t.message.IsValid() {
				continue
			}
			o := own[p]
			if o == nil {
				o = &offer{arguments: map[string]bool{}}
				own[p] = o
				offers[p.root()] = append(offers[p.root()], o)
			}
			o.params = o.params || t.params != nil
			o.any = o.any || sets[c].calls[t] == nil
			for _, call := range sets[c].calls[t] {
				o.arguments[argumentsOf(call.label)] = true
			}
		}
	}
	return offers
}

var oneArgument = regexp.MustCompile(quoted.String() + `|[^(),]+`)

// canonical spells arguments without quotes, and each number in one way.
func canonical(arguments string) string {
	return oneArgument.ReplaceAllStringFunc(arguments, func(text string) string {
		text = strings.Trim(text, "\"'`")
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return fmt.Sprint(number)
		}
		return text
	})
}
