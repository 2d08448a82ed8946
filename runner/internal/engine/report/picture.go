package report

import "github.com/proviso-go/proviso/vm/figure"

// MostDrawn is the number of states that a picture may have.
const MostDrawn = 200

// A Picture is what can be drawn of a job.
type Picture struct {
	Parts []Part
	Links []Link
	// Proof lists each premise after those that it assumes.
	Proof []Premise
}

// A Part is a component or a property. Its figure has no states if it is too large.
type Part struct {
	figure.Figure
	Alphabet []string
	Property bool
	// Measured says that coverage counts its states and transitions, with this Prefix on their names.
	Measured bool
	Prefix   string
}

// A Link is the events on which the same parts meet.
type Link struct {
	Parts  []int
	Events []string
}

// A Premise is a step of a proof. Without States, it guarantees only that nothing fails.
type Premise struct {
	Components []string
	Assumes    []int
	States     int
	Alphabet   []string
}

// DrawLess is the advice on what is too large to draw.
const DrawLess = "draw a reduction: proviso reduce MODEL --hide EVENTS --equivalence branching --output small.aut"
