package lts

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// mostInline is the longest part of a formula that is spelt out rather than named.
const mostInline = 60

// format writes the formula of the last split on the first line, and then its named parts.
func (x *explainer) format(eq Equivalence) string {
	texts, names := map[int32]string{}, map[string]string{}
	conjuncts := func(literals []literal) (parts []string) {
		for _, l := range literals {
			if l.negated {
				parts = append(parts, "!"+texts[l.split])
			} else {
				parts = append(parts, texts[l.split])
			}
		}
		slices.Sort(parts)
		return slices.Compact(parts)
	}
	var lines []string
	splits := slices.Sorted(maps.Keys(x.subformulas))
	for i, split := range splits {
		c := x.subformulas[split]
		text := x.step(x.blocks[split].origin, eq, conjoin(conjuncts(c.after)))
		if len(c.before) > 0 {
			text = "(" + conjoin(conjuncts(c.before)) + " until " + text + ")"
		} else if x.branching {
			text = "<tau*>" + text
		}
		if i == len(splits)-1 {
			lines = append(lines, text)
		} else if len(text) > mostInline {
			if names[text] == "" {
				names[text] = "F" + strconv.Itoa(len(names)+1)
				lines = append(lines, names[text]+" = "+text)
			}
			text = names[text]
		}
		texts[split] = text
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}

// step writes that a step like the one that made a split leads to a formula.
func (x *explainer) step(o origin, eq Equivalence, then string) string {
	label := "tau"
	if o.label == x.g.divergenceMark() {
		return "diverges"
	} else if o.label != Tau {
		label = quoteLabel(x.g.alphabet[o.label])
	}
	switch {
	case o.to == Error && eq == Weak:
		return "<tau*><" + label + ">ERROR"
	case o.to == Error:
		return "<" + label + ">ERROR"
	case eq == Weak:
		return "<<" + label + ">>" + then
	case x.mayStay(o):
		return "<tau?>" + then
	}
	return "<" + label + ">" + then
}

func conjoin(parts []string) string {
	switch len(parts) {
	case 0:
		return "true"
	case 1:
		return parts[0]
	}
	return "(" + strings.Join(parts, " && ") + ")"
}

func quoteLabel(label string) string {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' }
	if label == "tau" || strings.ContainsFunc(label, odd) {
		return strconv.Quote(label)
	}
	return label
}
