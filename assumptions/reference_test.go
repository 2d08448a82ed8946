package assumptions_test

// This file holds the naive references: the contract's definition of an illegal
// word, and a reading of each sentence. They share no code with the product.

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A network is up to three components. Each is one site of failure.
type network []*lts.LTS

func partName(i int) string { return fmt.Sprint("part", i) }

func (n network) model() (*vm.Network, error) {
	net := &vm.Network{Trusted: true}
	for i, l := range n {
		c, err := lts.NewComponent(partName(i), l)
		if err != nil {
			return nil, err
		}
		net.Components = append(net.Components, c)
	}
	return net, nil
}

// randomNetwork returns a network and an alphabet that hides some of its labels.
func randomNetwork(r *rand.Rand) (network, []string) {
	var n network
	var labels []string
	density := 0.4 + r.Float64()
	for range 1 + r.IntN(3) {
		own := slices.DeleteFunc([]string{"b", "a", "c(1)", "c(2)", "h"}, func(string) bool { return r.IntN(3) == 0 })
		labels = append(labels, own...)
		b, states := lts.NewBuilder(own), 1+r.IntN(5)
		for range states {
			var edges []lts.Edge
			for label := int32(lts.Tau); int(label) < len(own); label++ {
				odds := density
				if label == lts.Tau {
					odds = 0.15
				}
				for ; r.Float64() < odds; odds /= 5 {
					edges = append(edges, lts.Edge{Label: label, To: int32(r.IntN(states))})
					if r.IntN(9) == 0 {
						edges[len(edges)-1].To = lts.Error
					}
				}
			}
			b.Add(edges...)
		}
		n = append(n, b.LTS())
	}
	slices.Sort(labels)
	alphabet := slices.DeleteFunc(slices.Compact(labels), func(label string) bool { return r.IntN(8) == 0 || label == "h" })
	r.Shuffle(len(alphabet), func(i, j int) { alphabet[i], alphabet[j] = alphabet[j], alphabet[i] })
	return n, append([]string{}, alphabet...)
}

// withAlikeLabels gives the label "a" four labels with the same edges, in a network and its alphabet.
func withAlikeLabels(n network, alphabet []string) (network, []string) {
	alike := []string{"t1", "t2", "t3", "t4"}
	var wider network
	for _, l := range n {
		a := slices.Index(l.Alphabet(), "a")
		if a < 0 {
			wider = append(wider, l)
			continue
		}
		b := lts.NewBuilder(slices.Concat(l.Alphabet(), alike))
		for s := range int32(l.States()) {
			edges := slices.Clone(l.Edges(s))
			for _, e := range l.On(s, int32(a)) {
				for i := range alike {
					edges = append(edges, lts.Edge{Label: int32(len(l.Alphabet()) + i), To: e.To})
				}
			}
			b.Add(edges...)
		}
		wider = append(wider, b.LTS())
	}
	if slices.Contains(alphabet, "a") {
		alphabet = slices.Concat(alphabet, alike)
	}
	return wider, alphabet
}

type global [3]int32

// A move is a step of the whole network. It fails in the parts that are at Error.
type move struct {
	label string
	to    global
}

func (n network) moves(from global) []move {
	if slices.Contains(from[:], lts.Error) {
		return nil
	}
	var all []move
	joint := map[string][]global{}
	for i, l := range n {
		for _, e := range l.On(from[i], lts.Tau) {
			to := from
			to[i] = e.To
			all = append(all, move{vm.Tau, to})
		}
		for j, label := range l.Alphabet() {
			sofar, ok := joint[label]
			if !ok {
				sofar = []global{from}
			}
			joint[label] = nil
			for _, to := range sofar {
				for _, e := range l.On(from[i], int32(j)) {
					to[i] = e.To
					joint[label] = append(joint[label], to)
				}
			}
		}
	}
	for label, targets := range joint {
		for _, to := range targets {
			all = append(all, move{label, to})
		}
	}
	return all
}

// A reference judges words over an alphabet. Site is the part whose failures
// count, or -1 for all.
type reference struct {
	network
	alphabet []string
	site     int
	known    map[global][]move
}

func newReference(n network, alphabet []string, site int) reference {
	return reference{n, alphabet, site, map[global][]move{}}
}

// judge reports whether some run spells the word, and the length of a shortest run
// that fails while it spells a prefix, or -1 if the word is legal.
func (r reference) judge(word []string) (performed bool, failure int) {
	type at struct {
		state global
		read  int
	}
	depth := map[at]int{{}: 0}
	for queue := []at{{}}; len(queue) > 0; queue = queue[1:] {
		a := queue[0]
		if r.site < 0 && slices.Contains(a.state[:], lts.Error) || r.site >= 0 && a.state[r.site] == lts.Error {
			return true, depth[a]
		}
		performed = performed || a.read == len(word)
		if _, ok := r.known[a.state]; !ok {
			r.known[a.state] = r.moves(a.state)
		}
		for _, m := range r.known[a.state] {
			next := at{m.to, a.read}
			if slices.Contains(r.alphabet, m.label) {
				if a.read == len(word) || word[a.read] != m.label {
					continue
				}
				next.read++
			}
			if _, ok := depth[next]; !ok {
				depth[next] = depth[a] + 1
				queue = append(queue, next)
			}
		}
	}
	return performed, -1
}

func (r reference) legal(word []string) bool {
	_, failure := r.judge(word)
	return failure < 0
}

// words lists all words up to a length, the shortest first.
func words(alphabet []string, length int) [][]string {
	all := [][]string{nil}
	for i := 0; i < len(all) && len(all[i]) < length; i++ {
		for _, label := range alphabet {
			all = append(all, append(slices.Clip(all[i]), label))
		}
	}
	return all
}

func project(trace, alphabet []string) []string {
	return slices.DeleteFunc(slices.Clone(trace), func(label string) bool { return !slices.Contains(alphabet, label) })
}

func accepts(a *lts.LTS, word []string) bool {
	state := int32(0)
	for _, label := range word {
		if state, _ = a.Next(state, int32(slices.Index(a.Alphabet(), label))); state == lts.Error {
			return false
		}
	}
	return true
}

// is reports whether a label is one of the events in "X or Y" or "X|Y".
func is(events, label string) bool {
	name, _, _ := strings.Cut(label, "(")
	for event := range strings.SplitSeq(strings.ReplaceAll(events, " or ", "|"), "|") {
		if event == label || event == name {
			return true
		}
	}
	return false
}

func count(events string, word []string) (n int) {
	for _, label := range word {
		if is(events, label) {
			n++
		}
	}
	return n
}

// since returns what follows the last of the events in a word, or all of it.
func since(events string, word []string) []string {
	for i, label := range slices.Backward(word) {
		if is(events, label) {
			return word[i+1:]
		}
	}
	return word
}

func number(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}

// A reading says whether the first event of a sentence may follow the past. It is
// given the parts that stand for E (an event), L (a list of them), N and W.
type reading func(p []string, past []string) bool

var readings = map[string]reading{
	"never E":           func(p, past []string) bool { return false },
	"E at most once":    func(p, past []string) bool { return count(p[0], past) == 0 },
	"E at most N times": func(p, past []string) bool { return count(p[0], past) < number(p[1]) },
	"E only after L":    func(p, past []string) bool { return count(p[1], past) > 0 },
	"never E after E":   func(p, past []string) bool { return count(p[1], past) == 0 },
	"never more E than E": func(p, past []string) bool {
		return count(p[0], past) < count(p[1], past)
	},
	"E only after E has happened N times": func(p, past []string) bool {
		return count(p[1], past) >= number(p[2])
	},
	"never E after E until the next L": func(p, past []string) bool {
		return count(p[1], since(p[2], past)) == 0
	},
	"E only between E and E": func(p, past []string) bool {
		return count(p[1], since(p[2], past)) > 0
	},
	"between two E there is a L": func(p, past []string) bool {
		return count(p[0], since(p[1], past)) == 0
	},
	"at most N E without a L in between": func(p, past []string) bool {
		return count(p[0], since(p[2], past)) < number(p[1])
	},
	"at most N more E than E": func(p, past []string) bool {
		return count(p[0], past)-count(p[2], past) < number(p[1])
	},
	"at most N more E than E in any stretch of events": func(p, past []string) bool {
		for i := range past {
			if count(p[0], past[i:])-count(p[2], past[i:]) >= number(p[1]) {
				return false
			}
		}
		return true
	},
	"E only while there have been more E than E": func(p, past []string) bool {
		return count(p[1], past) > count(p[2], past)
	},
	"E only right after L":       func(p, past []string) bool { return len(past) > 0 && is(p[1], past[len(past)-1]) },
	"never E right after E":      func(p, past []string) bool { return len(past) == 0 || !is(p[1], past[len(past)-1]) },
	"never E twice in a row":     func(p, past []string) bool { return len(past) == 0 || !is(p[0], past[len(past)-1]) },
	"never E as the first event": func(p, past []string) bool { return len(past) > 0 },
	"never E right after the opening sequence W": func(p, past []string) bool {
		var opening []string
		for item := range strings.SplitSeq(p[1], ", ") {
			fields := append(strings.Fields(item), "1")
			opening = append(opening, slices.Repeat(fields[:1], number(fields[1]))...)
		}
		return !slices.EqualFunc(opening, past, is)
	},
}

var (
	placeholders = strings.NewReplacer("E", `(\S+)`, "L", `(\S+(?: or \S+)*)`, "N", `(\d+)`, "W", `(.+)`)
	braces       = regexp.MustCompile(`\{.*?\}`)
	alternation  = regexp.MustCompile(`^(\S+) and (\S+) alternate, (\S+) first$`)
	patterns     = func() map[string]*regexp.Regexp {
		patterns := map[string]*regexp.Regexp{}
		for form := range readings {
			patterns[form] = regexp.MustCompile("^" + placeholders.Replace(form) + "$")
		}
		return patterns
	}()
)

// read returns the form of a sentence, and a test of whether a word obeys it.
func read(sentence string) (form string, obeys func(word []string) bool) {
	sentence = braces.ReplaceAllStringFunc(sentence, strings.NewReplacer("{", "", "}", "", ", ", "|").Replace)
	if p := alternation.FindStringSubmatch(sentence); p != nil && p[1] == p[3] {
		return "alternate", func(word []string) bool {
			turn := 0
			for _, label := range word {
				if is(p[2-turn], label) {
					return false
				} else if is(p[1+turn], label) {
					turn = 1 - turn
				}
			}
			return true
		}
	}
	for form, pattern := range patterns {
		p := pattern.FindStringSubmatch(sentence)
		if p == nil {
			continue
		}
		p = p[1:]
		if strings.HasPrefix(form, "at most N") {
			p[0], p[1] = p[1], p[0]
		}
		return form, func(word []string) bool {
			for i, label := range word {
				if is(p[0], label) && !readings[form](p, word[:i]) {
					return false
				}
			}
			return true
		}
	}
	panic("cannot read: " + sentence)
}

// labels returns those of all the parts.
func (n network) labels() (all []string) {
	for _, l := range n {
		all = append(all, l.Alphabet()...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
