package assumptions

// A Round is one iteration of a loop that works towards an assumption or an abstraction: a
// conjecture of L*, a step of an assume-guarantee strategy, a merging of timed locations, or a
// refinement of predicates. A report's "rounds" are these.
type Round struct {
	Number int `json:"number"` // from 1
	// What says what was tried, or what came of it. For a conjecture of [Learn] it is
	// [Unsafe], [TooStrict] or [Exact].
	What    string `json:"what"`
	States  int    `json:"states"`            // of the assumption or abstraction
	Queries int    `json:"queries,omitempty"` // membership queries so far that no cache answered
	Largest int    `json:"peak_states"`       // the states of the largest graph so far, where that is measured
	// Counterexample is a word on which a conjecture of [Learn] is wrong, if there is one.
	Counterexample []string `json:"-"`
	// Abstraction is nil unless the round has searched a predicate abstraction.
	*Abstraction
}

// An Abstraction is what a [Round] of predicate abstraction has besides its states.
type Abstraction struct {
	Transitions int      `json:"transitions"`
	Predicates  []string `json:"predicates"`
}

// What the teacher may find a conjecture to be.
const (
	Unsafe    = "unsafe"     // it allows an illegal word
	TooStrict = "too strict" // it is safe, but forbids a legal word
	Exact     = "exact"
	Tested    = "not refuted" // it is about a real object, and has passed every test
)
