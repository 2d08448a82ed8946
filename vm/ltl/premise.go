package ltl

// A Premise is the left side of an implication that a formula asserts. If it is never true, that
// implication holds for no good reason.
type Premise struct {
	*Formula
	Never *Formula // says that it is not true where the implication is asserted
}

// Premises lists those at the top of the formula, and under [].
func (f *Formula) Premises() (premises []Premise) {
	type place struct {
		*Formula
		everywhere bool
	}
	seen, texts := map[place]bool{}, map[string]bool{}
	var walk func(f *Formula, everywhere bool)
	walk = func(f *Formula, everywhere bool) {
		if seen[place{f, everywhere}] {
			return
		}
		seen[place{f, everywhere}] = true
		switch f.Op {
		case OpAlways:
			walk(f.Left, true)
		case OpAnd:
			walk(f.Left, everywhere)
			walk(f.Right, everywhere)
		case OpImplies:
			never := Not(f.Left)
			if everywhere {
				never = Always(never)
			}
			// A premise without atoms, such as rigid(i != j), only picks the cases of a quantifier.
			if text := never.String(); !texts[text] && f.Left.Atoms() != nil {
				texts[text], premises = true, append(premises, Premise{f.Left, never})
			}
			walk(f.Right, everywhere)
		}
	}
	walk(f, false)
	return premises
}
