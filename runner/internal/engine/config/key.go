package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Spec is an entry in the table of keys. A package declares a key as it would a flag:
//
//	var Method = config.NewChoice("assumption.method", []string{"lstar", "direct"}, "How to find the interface.")
//
// and reads it with the getter for its type, as in cfg.Word(Method).
type Spec struct {
	// Name may have an N before a dot, which stands for any number from 1.
	Name    string
	Default string // in normal form
	Comment string

	// Writer is the key of the output that makes this input, if there is one.
	Writer *Spec

	traits Trait
	needs  Feature
	kind   kind
}

// A Key is a key of any type.
type Key interface{ Entry() *Spec }

// Entry returns the key's entry in the table.
func (s *Spec) Entry() *Spec { return s }

// The types of keys. Each has its getter in [Config].
type (
	Switch   struct{ *Spec }
	Int      struct{ *Spec }
	Size     struct{ *Spec }
	Duration struct{ *Spec }
	Word     struct{ *Spec }
	List     struct{ *Spec }
	Path     struct{ *Spec }
	Model    struct{ *Spec }
)

// An Option is a [Trait] that a key has, a [Feature] that it needs, or [WrittenBy].
type Option interface{ apply(*Spec) }

// WrittenBy says which output makes an input. One .jpf file may then name the same file in both, for two verbs.
type WrittenBy Path

func (w WrittenBy) apply(s *Spec) { s.Writer = w.Spec }

// A Trait says what a key means for a job. A key with none only tunes how the job is done or shown.
type Trait uint

const (
	// Demand adds to what must hold, as a property does.
	Demand Trait = 1 << iota
	// Scope says which model is checked, or which of its runs.
	Scope
	// Builds is needed to build the model at all.
	Builds
	// Shapes bears on which paths the model has, so a saved trace keeps it.
	Shapes
	// Common marks a file that every verb reads or writes. Any other is for the verbs that list its key.
	Common
	// CommandOnly marks a key that a package of the host declares. A model's driver is not given it.
	CommandOnly
	// Literal takes null and nil as text. Only an empty value unsets it.
	Literal
	// NeverEmpty refuses an empty value, which is more often a script's unset variable. Only null unsets it.
	NeverEmpty
)

func (t Trait) apply(s *Spec) { s.traits |= t }

// Is reports whether the key has one of these traits.
func (s *Spec) Is(t Trait) bool { return s.traits&t != 0 }

// A Feature is something that a key needs, and that a verb or a model may lack.
// The key is then refused, since to ignore it could turn a violation into "holds".
type Feature uint

const (
	// Arguments are those of a model's function or process.
	Arguments Feature = 1 << iota
	// Events can be hidden, filtered or sent.
	Events
	// Listeners, properties and further parts run beside the model.
	Listeners
	// Paths are followed from their start to their end, as by a script.
	Paths
	// Depth is bounded.
	Depth
	// Coverage of the model's states is checked.
	Coverage
	// Cycles are looked for: livelock, or the progress of events that a key names.
	Cycles
	// Progress properties that the model declares are checked.
	Progress
	// Temporal formulas are checked, under fairness.
	Temporal
	// Traces of violations can be saved.
	Traces
	// Clocks are in the model.
	Clocks
	// NoClocks are in the model.
	NoClocks

	// AnyFeature is all of these.
	AnyFeature = ^Feature(0)
	// Untimed is what a verb needs to work on any model without clocks, and to report a violation of it.
	Untimed = Arguments | Events | Listeners | Traces | NoClocks
)

func (f Feature) apply(s *Spec) { s.needs |= f }

// Needs reports whether the key needs one of these features.
func (s *Spec) Needs(f Feature) bool { return s.needs&f != 0 }

// Choices returns the words that the key takes, if it takes one of a few.
func (s *Spec) Choices() []string { return s.kind.words }

// IsPath reports whether the key's value names a file or a folder.
func (s *Spec) IsPath() bool { return s.kind.path }

// IsModel reports whether the key's value names a model.
func (s *Spec) IsModel() bool { return s.kind.named }

// NeedsValue reports whether the key would take the "true" of a bare +key as mere text.
func (s *Spec) NeedsValue() bool { return s.kind.path || s.kind.list }

// NewSwitch declares a key that is true or false.
func NewSwitch(name, initial, comment string, options ...Option) Switch {
	return Switch{declare(boolean, name, initial, comment, options)}
}

// NewCount declares a whole number from 0 up to a maximum.
func NewCount(name, initial string, most int, comment string, options ...Option) Int {
	return Int{declare(count(most), name, initial, comment, options)}
}

// NewLimit declares a whole number for which 0 means no limit.
func NewLimit(name, initial, comment string, options ...Option) Int {
	return Int{declare(limit, name, initial, comment, options)}
}

// NewDuration declares a length of time.
func NewDuration(name, initial, comment string, options ...Option) Duration {
	return Duration{declare(duration, name, initial, comment, options)}
}

// NewWord declares a key that takes any text.
func NewWord(name, initial, comment string, options ...Option) Word {
	return Word{declare(word, name, initial, comment, options)}
}

// NewChoice declares a key that takes one of a few words. The first is the default.
func NewChoice(name string, words []string, comment string, options ...Option) Word {
	return Word{declare(oneOf(words...), name, words[0], comment, options)}
}

// NewList declares a list, which is empty by default.
func NewList(name, comment string, options ...Option) List {
	return List{declare(list, name, "", comment, options)}
}

// NewPackages declares a list of the go command's patterns. One that names a folder becomes absolute.
func NewPackages(name, comment string, options ...Option) List {
	return List{declare(packages, name, "", comment, options)}
}

// NewInput declares a file that a job reads.
func NewInput(name, comment string, options ...Option) Path {
	return Path{declare(inputFile, name, "", comment, options)}
}

// NewOutput declares a file that a job writes.
func NewOutput(name, comment string, options ...Option) Path {
	return Path{declare(outputFile, name, "", comment, options)}
}

// NewModel declares a key that names a model, as FILE, FILE:NAME or DIR:Func.
func NewModel(name, comment string, options ...Option) Model {
	return Model{declare(model, name, "", comment, options)}
}

// table holds each key that a linked package has declared.
var table = map[string]*Spec{}

func declare(k kind, name, initial, comment string, options []Option) *Spec {
	if table[name] != nil {
		panic("config: the key " + name + " is declared twice")
	}
	s := &Spec{Name: name, Default: initial, Comment: comment, kind: k}
	for _, o := range options {
		o.apply(s)
	}
	table[name] = s
	return s
}

// index matches the number in a name such as safetyListener2.property.
var index = regexp.MustCompile(`([1-9][0-9]{0,8})\.`)

// Numbered returns the key's name with a number in place of its N.
func (s *Spec) Numbered(number string) string { return strings.Replace(s.Name, "N.", number+".", 1) }

// numberIn returns the number that a name has, or else 1.
func numberIn(name string) string {
	if m := index.FindStringSubmatch(name); m != nil {
		return m[1]
	}
	return "1"
}

// unknown stands for any name that is not in the table. It has no traits and no type.
var unknown = &Spec{}

// Find returns the entry for a name in either JPF dialect. If there is none, it returns
// one with no name and no traits.
func Find(name string) *Spec { return find(Canonical(name)) }

func find(name string) *Spec {
	s := table[index.ReplaceAllString(name, "N.")]
	if s == nil || s.Numbered(numberIn(name)) != name {
		return unknown
	}
	return s
}

// IsKey reports whether a setting of this name, in any dialect, bears on a job.
func IsKey(name string) bool { return Find(name) != unknown || Canonical(name) == javaProperties }

// names returns all keys in alphabetical order, with the given number.
func names(number string) []string {
	var all []string
	for s := range maps.Values(table) {
		all = append(all, s.Numbered(number))
	}
	slices.Sort(all)
	return all
}
