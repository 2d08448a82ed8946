package fsp

// A definition is a primitive process, which has locals, a composite, which has a term, or a
// constraint or an ltl_property, which has a formula.
type definition struct {
	name                                       token
	parameters                                 []parameter
	property, minimal, deterministic, composed bool

	locals     []local
	extension  *set
	relabeling []relabel

	formula *proposition

	term     *term
	priority *selection // inverted for >>

	hiding *selection // inverted for @
	// operator is the first modifier, relabelling, hiding or sequence, which a flat
	// automaton cannot have.
	operator token
}

type parameter struct {
	name    string
	initial value
}

// A selection is the labels that start with one of a set or, if inverted, all others.
type selection struct {
	set      *set
	inverted bool
}

// A local defines one local process, or one for each value of its indices.
type local struct {
	name    token
	indices labels
	body    body
}

// A body is a *choice, a *branch or a *jump.
type body interface{ isBody() }

type (
	choice struct{ prefixes []prefix }
	branch struct {
		at              pos
		condition       expr
		then, otherwise body
	}
	// A jump runs some processes in sequence, and goes on as a local process.
	jump struct {
		sequence []call
		name     token
		indices  []expr
	}
)

func (*choice) isBody() {}
func (*branch) isBody() {}
func (*jump) isBody()   {}

type prefix struct {
	guard expr // may be nil
	steps []labels
	then  body
}

// A call names a process. Without arguments, its parameters have their initial values.
type call struct {
	name      token
	arguments []expr
}

// A term is an operand of a composition: a conditional, a forall, or a call or a list of
// members with the operators that apply to it.
type term struct {
	at              pos
	condition       expr
	forall          labels
	then, otherwise *term

	sharing, labelling labels
	call               *call
	members            []*term
	relabeling         []relabel
}

// A relabel is one pair, or some relabels for each value of a forall.
type relabel struct {
	to, from labels
	forall   labels
	each     []relabel
}

// labels stands for each way to pick one value from each element.
type labels []element

// An element is a word, or else has values.
type element struct {
	at        pos
	separator string // what joins it to the element before: dot or bracket
	word      string
	*values
}

// values are the members of a set, the range from low to high, or the one value low.
type values struct {
	variable  string
	set       *set
	low, high expr
}

// In the text of a label, a bracket stands before a part that was written as an index. Only
// [ParseAutomaton] tells the two apart.
const (
	dot     = "."
	bracket = "["
)

// A set lists labels, or has the members of a declared set. Those of another set may be
// taken out.
type set struct {
	at      pos
	listed  []labels
	members []string
	without *set
}

// An expr is a value, a token that names one, a *unary, a *chain, a *quote or a *pick.
type expr interface{ isExpr() }

type (
	unary struct {
		operator token
		operand  expr
	}
	// A chain applies binary operators from left to right.
	chain struct {
		first expr
		rest  []unary
	}
	// A quote is a label constant or, after #, the number of some labels.
	quote struct {
		operator token
		labels   labels
	}
	// A pick is @(labels, index).
	pick struct {
		labels labels
		index  expr
	}
)

func (value) isExpr()  {}
func (token) isExpr()  {}
func (*unary) isExpr() {}
func (*chain) isExpr() {}
func (*quote) isExpr() {}
func (*pick) isExpr()  {}

// A progress declares one property for each value of its indices.
type progress struct {
	name                     token
	indices, condition, then labels
}
