package report

// Tested says how far the interface of a real object has been tested, and why it is not proved.
type Tested struct {
	Because     string `json:"because"`
	ExtraStates int    `json:"extra_states"`
	Walks       int    `json:"walks"`
	WalkLength  int    `json:"walk_length"`
	Seed        uint64 `json:"seed"`
}

func (p *printer) tested(t *Tested) {
	p.line("The object's states were not all explored: %s", t.Because)
	p.line("")
}
