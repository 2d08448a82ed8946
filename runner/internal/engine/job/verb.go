package job

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/model/tck"
)

// A Verb is an entry in the table of verbs. Dispatch, help, flags, completion, the guard
// of files and the refusal of keys all follow from it.
type Verb struct {
	Name string
	// Operands, Summary and Example are for the help. A verb with no summary is only for other verbs to delegate to.
	Operands, Summary, Example string
	Flags                      []Flag
	// Files are the keys of further files that the verb reads or writes, besides those of its flags.
	Files []config.Key
	// Supports is what the verb can do. A key that needs anything else is refused.
	Supports config.Feature
	Claim    Claim

	// Run does the work beside the model: in the command, in the model's driver or in a test.
	Run func(context.Context, *Job) error
	// Lead, if there is one, is called in its place. It runs in the command, and may delegate.
	Lead func(context.Context, *Job) error

	// What follows is for a few verbs.

	// Operand picks the one operand that is no model, or not the target, and the key that it sets.
	// The key is nil if there is none.
	Operand func(operands []string) (index int, key config.Key)
	// AllOperands, if set, is the list that takes the operands, none of which is a model.
	AllOperands config.Key
	// Script is set if the target is a script, which names the models itself.
	Script *Script
	// Source is set if the verb writes a Go file that it may write again.
	Source *Source
	// TakesProgram allows a command line after --.
	TakesProgram bool
	// ReadsProof asks for [Request.Stored].
	ReadsProof bool
	// SearchesWhole says that the work is a search of the whole system, which keeps to the memory budget by itself.
	SearchesWhole bool
}

// A Claim is what a verb's "holds" says. It decides how that is reviewed.
type Claim int

const (
	// Properties all hold in the model.
	Properties Claim = iota
	// StateSpace says that the result rests on every behaviour of the model.
	StateSpace
	// OnePath has not failed.
	OnePath
	// NoClaim is made.
	NoClaim
)

// A Source is an output in Go. An old file is replaced only if the verb Owns it.
type Source struct {
	Key  config.Path
	Owns func(text string) bool
}

// A Script is a kind of target that names models and outputs.
type Script struct {
	Extension string
	// Names returns what a script reads and what it writes.
	Names func(path, text string) (inputs, outputs []Named, err error)
}

// Matches reports whether a file is named as such a script.
func (s *Script) Matches(path string) bool { return strings.EqualFold(filepath.Ext(path), s.Extension) }

// A Named file has the place that names it.
type Named struct{ Path, Place string }

// Uses reports whether the verb reads or writes the file that a key names.
func (v *Verb) Uses(key config.Key) bool {
	is := func(other config.Key) bool { return other.Entry().Name == key.Entry().Name }
	return key.Entry().Is(config.Common) || slices.ContainsFunc(v.Files, is) ||
		slices.ContainsFunc(v.Flags, func(f Flag) bool { return is(f.Key) })
}

// Find returns the verb of a name among some, or nil.
func Find(verbs []*Verb, name string) *Verb {
	for _, v := range verbs {
		if v.Name == name {
			return v
		}
	}
	return nil
}

// A Flag is another way to set a key.
type Flag struct {
	Name  string
	Key   config.Key
	Usage string
	// Repeats gives each use of the flag the next number of a numbered key. Otherwise that is always 1.
	Repeats bool
}

// Flags that many verbs have.
var (
	ModelFlags = []Flag{
		{Name: "args", Key: config.Args, Usage: "the model's `arguments`, separated by commas"},
		{Name: "hide", Key: config.Hide, Usage: "make these `events` hidden steps"},
		{Name: "include", Key: fsp.Include, Usage: "read the FSP definitions in this `file` first; may be repeated", Repeats: true},
		{Name: "filter", Key: config.Filter, Usage: "count assertions only during these `events`"},
		{Name: "script", Key: config.Script, Usage: "take the events from this guidance `file`"},
		{Name: "backend", Key: config.Backend, Usage: "run Go models by this `means`: auto, native or yaegi"},
		{Name: "save-trace", Key: config.SaveTrace, Usage: "save the first violation in this `file`"},
		{Name: "sequence", Key: config.Sequence, Usage: "also write the first trace to this `file`, as a sequence diagram for Mermaid"},
		{Name: "whole-state", Key: config.WholeState, Usage: "show the whole state after each step of a trace"},
	}
	SearchFlags = []Flag{
		{Name: "workers", Key: config.Workers, Usage: "search with this `number` of workers"},
		{Name: "max-states", Key: config.MaxStates, Usage: "stop after this `number` of states"},
		{Name: "max-depth", Key: config.MaxDepth, Usage: "follow no path beyond this `number` of steps"},
		{Name: "max-time", Key: config.MaxTime, Usage: "stop after this `time`"},
		{Name: "max-memory", Key: config.MaxMemory, Usage: "stop before using this `size`"},
	}
	otherFlags = []Flag{
		{Name: "all-errors", Key: config.AllErrors, Usage: "go on after the first violation"},
		{Name: "strategy", Key: config.Composition, Usage: "minimise parts first, by this `strategy`: whole, leaf, node or smart"},
		{Name: "property", Key: config.Property, Usage: "also check the automaton in this `file`"},
		{Name: "ltl", Key: config.LTL, Usage: "check this temporal `formula`, or the declared one of this name"},
		{Name: "labels", Key: tck.Labels, Usage: "a state of a .tck file that has all these `labels` is a violation"},
	}
)

// PartFlags names those of the model and the search that work part by part.
const PartFlags = "args hide include filter backend save-trace sequence whole-state workers max-states max-time max-memory"

// Shared returns some of the flags that several verbs have. Their names are separated by blanks.
func Shared(names string) (flags []Flag) {
	all := slices.Concat(ModelFlags, SearchFlags, otherFlags)
	for name := range strings.FieldsSeq(names) {
		flags = append(flags, all[slices.IndexFunc(all, func(f Flag) bool { return f.Name == name })])
	}
	return flags
}
