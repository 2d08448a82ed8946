// Package model says what a format of models is. Each format is a package below this one,
// and an entry in the table of package job.
package model

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
	"github.com/proviso-go/proviso/vm/lts"
	"github.com/proviso-go/proviso/vm/object"
	"github.com/proviso-go/proviso/vm/timed"
)

// A Format is an entry in the table of formats.
type Format struct {
	Name string // for messages, as in "a .tck file"
	Form string // of a target, as in FILE.lts:PROCESS
	// Extensions are in lower case. Go has none, since its models are named by a folder.
	Extensions []string
	Reading    Reading

	// Has is those of [Features] that its models have. A key that needs another is refused.
	// A model with arguments may also be picked by a name after the colon.
	Has config.Feature
	// Keys are refused for a model of any other format.
	Keys []OwnKey
	// Part says that such a model can run beside the target. It is then a [Model.Network].
	Part bool

	Load func(context.Context, Input) (*Model, error)
	// Write is nil unless the format can hold any graph.
	Write func(w io.Writer, name string, l *lts.LTS) error
	// Rests says that a graph which is written keeps the states in which it may end.
	Rests bool
}

// Features are those that depend on a model's format.
const Features = config.Arguments | Composable

// Composable is what a model has if it is made of components that meet on events.
const Composable = config.Events | config.Listeners | config.Coverage

// Reading is how the command reads the files of a format.
type Reading int

const (
	Text   Reading = iota // whole, as UTF-8
	XML                   // whole, in the encoding that the file declares
	Stream                // by [Input.Open], since it may be very large
	Source                // not at all: a Go package is compiled
)

// An OwnKey is for one format. Its Advice is for whoever sets it with another.
type OwnKey struct {
	config.Key
	Advice string
}

// Matches reports whether a file is named as one of this format.
func (f *Format) Matches(path string) bool {
	return slices.Contains(f.Extensions, strings.ToLower(filepath.Ext(path)))
}

// Stem returns a file's name without its folder and its extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// A Ref names a model: a file, a process in one, or a function in a Go package's folder.
type Ref struct {
	Path, Name string
	Args       []string
	// Usage shows how arguments are written where this was, as in +target.args=3,true.
	Usage string
	// Component is the name of a model that has none of its own.
	Component string
	// Former marks the model before an upgrade, which may lack events that keys name.
	Former bool
}

// An Input is all that a format has to load a model from.
type Input struct {
	Ref
	Config *config.Config
	// Files has the text of the job's input files, by path.
	Files map[string]string
	// Open streams the model's file.
	Open func() (io.ReadCloser, error)
	// Funcs are the functions of the Go package that the job was compiled with.
	Funcs map[string]any
	Warn  func(format string, args ...any)
}

// An ArgumentError says that the arguments do not suit a model.
type ArgumentError struct{ Err error }

func (e ArgumentError) Error() string { return e.Err.Error() }

// A Model is what a format has loaded. It has one of Charts, Network and Timed.
type Model struct {
	// Charts returns fresh charts. Their code is audited as it runs.
	Charts  func() (statechart.Model, error)
	Network vm.Model
	Timed   *timed.Network

	// Object returns a fresh real object, if Charts stands for one.
	Object func() (*object.Object, error)
	// Listener returns one that the user has written beside the model.
	Listener func(name string) (vm.Listener, error)
	// AnyEvent says that the charts may be sent events that they do not name.
	AnyEvent bool

	// Graph is set if Network is just that.
	Graph *lts.LTS
	// Gates returns labels in the order in which the text has them, for a script's formal gates.
	Gates func() []string
	// Goals are the progress properties that the file declares.
	Goals []compositional.Goal
	// Logic has the formulas and fluents that the file declares.
	Logic Logic
	// ForFormulas, if not nil, returns the Network as formulas see it. The steps that the model itself
	// hides, and no others, remember their labels there, and no loop of hidden steps is dropped.
	ForFormulas func() (vm.Model, error)
	// FairChoice is the default of fair.choice.
	FairChoice bool

	// Another loads a further model of the same file, without parsing that again.
	Another func(context.Context, Input) (*Model, error)
}

// A Logic reads temporal formulas, with the declarations of some files.
type Logic interface {
	// Empty reports whether the files declare no formula.
	Empty() bool
	// Declared returns the formulas that the files ask to be checked.
	Declared(context.Context, Vocabulary) []Formula
	// Read parses a text, which may name the declarations. Its errors begin with the origin.
	Read(ctx context.Context, origin, text string, words Vocabulary) (Formula, error)
}

// A Vocabulary returns the atom that a name stands for in a model, or says why there is none.
type Vocabulary func(name string) (*ltl.Atom, error)

// A Formula is a temporal property.
type Formula struct {
	Name, Place string
	Formula     *ltl.Formula
	Err         error    // why there is no Formula
	Lacking     []string // the events that a file gives it, and the model has not
	Homeless    []string // those of them that no process of the files has
	Foreign     bool     // it is meant for another target
	Uncomposed  bool     // it is a process, and no part of the target
}
