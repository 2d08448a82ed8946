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
	// Formulas returns those that the file declares: the ones that are due for a system which
	// has some labels, and the ones that are meant for other processes.
	Formulas func(has func(label string) bool) (due, foreign []Formula)

	// Another loads a further model of the same file, without parsing that again.
	Another func(context.Context, Input) (*Model, error)
}

// A Formula is a temporal property that a file declares.
type Formula struct{ Name, Place string }
