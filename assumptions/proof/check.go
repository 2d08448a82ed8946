package proof

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// Why a proof that passes is right. Suppose that a run of the system ends in its first failure, of
// the component X. By induction over the premises, the product of each can follow that run, so its
// guarantee can too, and has reached Error by the end if the premise watches X. But the root
// watches X, and its guarantee has no Error. So there is no such run.
//
// The checker shares no construction on graphs with the strategies but symmetry reduction, so
// that a defect in one of theirs cannot both make a wrong proof and pass it.

// A Flaw is the reason why a proof does not show a system to hold.
type Flaw string

func (f Flaw) Error() string { return string(f) }

func flaw(format string, args ...any) error { return Flaw(fmt.Sprintf(format, args...)) }

// A Checker checks a proof against the components of a system.
type Checker struct {
	*Proof
	graphs  map[string]*lts.LTS
	watched []map[string]bool       // by premise; see representatives
	all     map[int]map[string]bool // by premise, what Watches has worked out
}

// NewChecker checks the shape of a proof.
func NewChecker(p *Proof, system []Component) (*Checker, error) {
	c := &Checker{Proof: p, graphs: map[string]*lts.LTS{}, all: map[int]map[string]bool{}}
	for _, component := range system {
		if c.graphs[component.Name] != nil {
			return nil, fmt.Errorf("two components are named %s", component.Name)
		}
		c.graphs[component.Name] = component.Graph
	}
	for i, premise := range p.Premises {
		components := setOf(premise.Components)
		for _, name := range premise.Watches {
			if !components[name] {
				return nil, flaw("premise %d watches %s, which is not one of its components", i+1, name)
			}
		}
		for _, below := range premise.Assumes {
			if below < 0 || below >= i {
				return nil, flaw("premise %d assumes one that does not come before it", i+1)
			}
		}
	}
	if len(p.Premises) == 0 || p.Premises[len(p.Premises)-1].Guarantee != nil {
		return nil, flaw("the proof does not end in a premise without a guarantee")
	}
	c.watched = representatives(p.Premises)
	return c, nil
}

// representatives returns, for each premise, the components that it or one below it watches.
// Some are watched elsewhere only by way of this premise. Higher up, the same operands watch all of
// those, so it keeps just one of them. A deep proof would otherwise take quadratic time.
func representatives(premises []Premise) []map[string]bool {
	ways, uses := map[string]int{}, make([]int, len(premises))
	for _, premise := range premises {
		for _, name := range premise.Watches {
			ways[name]++
		}
		for _, below := range premise.Assumes {
			uses[below]++
		}
	}
	watched := make([]map[string]bool, len(premises))
	for i, premise := range premises {
		names := slices.Clone(premise.Watches)
		for _, below := range premise.Assumes {
			names = slices.AppendSeq(names, maps.Keys(watched[below]))
		}
		watched[i] = map[string]bool{}
		represented := false
		for _, name := range names {
			if ways[name] == 1 {
				if represented {
					continue
				}
				represented, ways[name] = true, uses[i]
			}
			watched[i][name] = true
		}
	}
	return watched
}

func setOf(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

// Watches reports whether a premise, or one below it, watches a component.
func (c *Checker) Watches(premise int, name string) bool {
	if c.all[premise] == nil {
		all, seen := map[string]bool{}, map[int]bool{premise: true}
		for queue := []int{premise}; len(queue) > 0; queue = queue[1:] {
			for _, name := range c.Premises[queue[0]].Watches {
				all[name] = true
			}
			for _, below := range c.Premises[queue[0]].Assumes {
				if !seen[below] {
					seen[below] = true
					queue = append(queue, below)
				}
			}
		}
		c.all[premise] = all
	}
	return c.all[premise][name]
}

// Check returns nil if a proof shows that no component of a system fails, and a [Flaw] if
// it does not. It also returns the most states that one premise had. Of the options, only
// MaxStates, MaxMemory and Workers apply.
func Check(ctx context.Context, p *Proof, system []Component, opts vm.Options) (largest int, err error) {
	hashes := map[string]string{}
	for _, c := range system {
		hashes[c.Name] = Hash(c.Graph)
		if p.Hashes[c.Name] == "" {
			return 0, flaw("the proof is out of date: it does not know %s", c.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Hashes)) {
		if hashes[name] != p.Hashes[name] {
			return 0, flaw("the proof is out of date: %s has changed or gone", name)
		}
	}
	c, err := NewChecker(p, system)
	if err != nil {
		return 0, err
	}
	root := len(p.Premises) - 1
	for _, component := range system {
		if !c.Watches(root, component.Name) && Fallible(component.Graph) {
			return 0, flaw("no premise shows that %s never fails", component.Name)
		}
	}
	for i := range p.Premises {
		states, err := c.Premise(ctx, i, opts)
		largest = max(largest, states)
		if err != nil {
			return largest, err
		}
	}
	return largest, nil
}

// Premise checks one premise by a search, and returns the number of its states.
func (c *Checker) Premise(ctx context.Context, i int, opts vm.Options) (states int, err error) {
	operands, err := c.operands(i)
	if err != nil {
		return 0, err
	}
	guarantee, err := c.guarantee(i)
	if err != nil {
		return 0, err
	}
	p := newProduct(operands, guarantee)
	result, err := vm.Search(ctx, p.model, vm.Options{Workers: opts.Workers, MaxStates: opts.MaxStates, MaxMemory: opts.MaxMemory})
	switch {
	case err != nil:
		return 0, err
	case len(result.Violations) > 0:
		return result.States, flaw("premise %d does not hold, after [%s]", i+1, strings.Join(p.trace(result.Violations[0]), ", "))
	case result.Incomplete != "":
		return result.States, vm.Limit(result.Incomplete)
	}
	return result.States, nil
}

func (c *Checker) operands(i int) (operands []operand, err error) {
	premise := c.Premises[i]
	watches := setOf(premise.Watches)
	for _, name := range premise.Components {
		o := operand{graph: c.graphs[name]}
		if o.graph == nil {
			return nil, flaw("premise %d has the component %s, which the system lacks", i+1, name)
		}
		if watches[name] {
			o.watches = map[string]bool{name: true}
		}
		operands = append(operands, o)
	}
	for _, below := range premise.Assumes {
		o := operand{watches: c.watched[below], assumed: true}
		if o.graph, err = c.guarantee(below); err != nil {
			return nil, err
		}
		operands = append(operands, o)
	}
	return operands, nil
}

// guarantee returns that of a premise. One that fails at once promises nothing, whatever its edges.
func (c *Checker) guarantee(i int) (*lts.LTS, error) {
	if c.Premises[i].Guarantee == nil {
		b := lts.NewBuilder(nil)
		b.Add()
		return b.LTS(), nil
	}
	l, err := c.Premises[i].Guarantee()
	if err != nil || l.Fails() {
		return l, err
	}
	for s := range int32(l.States()) {
		for j, e := range l.Edges(s) {
			if e.Label == lts.Tau || j > 0 && l.Edges(s)[j-1].Label == e.Label {
				return nil, flaw("the guarantee of premise %d is not deterministic", i+1)
			}
		}
	}
	return l, nil
}
