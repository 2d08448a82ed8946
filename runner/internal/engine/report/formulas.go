package report

// A Formula is a temporal property, and the verdict on it alone.
type Formula struct {
	Name    string `json:"name"`
	Verdict string `json:"verdict"`
	// Method says how verify has decided it.
	Method string `json:"method,omitempty"`
}

// DoubtFormulas takes back "holds" from each formula, since the searches were empty or may have missed runs.
func (r *Report) DoubtFormulas() {
	for i, f := range r.Formulas {
		if f.Verdict == Holds {
			r.Formulas[i].Verdict = Incomplete
		}
	}
}

func (p *printer) formulas(formulas []Formula) {
	if len(formulas) == 0 || !p.shows("result") {
		return
	}
	p.line("Formulas:")
	for _, f := range formulas {
		if f.Method != "" {
			f.Name += " (" + f.Method + ")"
		}
		p.line("  %s: %s", Printable(p.paint(f.Verdict, f.Verdict)), f.Name)
	}
	p.line("")
}

// mostUntaken is how many events or charts a remark lists.
const mostUntaken = 20

// Remarks say, in sentences, how the run that violates a formula goes on.
func (v Violation) Remarks() (remarks []string) {
	if v.Ends {
		remarks = append(remarks, "The run ends here, and nothing happens ever after.")
	}
	if v.Starved != nil {
		remarks = append(remarks, "Taking no step in the loop: "+Abridge(v.Starved, mostUntaken)+".")
	}
	if v.Untaken != nil {
		remarks = append(remarks, "Enabled in the loop and never taken: "+Abridge(v.Untaken, mostUntaken)+".",
			"If that cannot go on for ever, make these events fair: fair.weak or fair.strong, and in Go Fair or StronglyFair.")
	}
	return remarks
}
