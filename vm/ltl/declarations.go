package ltl

// Declarations are the formulas and the fairness of a chart or a system, which may be a part of a
// larger model. They use the names that things have there.
type Declarations struct {
	Formulas     []Declared
	Weak, Strong []Mention

	Whole  bool   // it is the whole model
	Prefix string // of its charts and propositions in the whole model
	Parts  []int  // of the network
	Events []Alias
}

// A Declared formula is a Text to be parsed, or else a Formula. Words describe its violation.
type Declared struct {
	Name, Place string
	Text        string
	Formula     *Formula
	Words       string
}

// A Mention is an event, and the place that names it.
type Mention struct{ Event, Place string }

// An Alias tells what has become of a label in the whole model.
type Alias struct {
	Name  string
	Label string // if it is hidden, that by which it could be shown
	// Hidden, unless it is empty, is the label that it had when it was hidden.
	Hidden string
	Parts  []int // that take it; nil for any
}
