package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/learn"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// Verb is the entry of generate in the table of verbs.
var Verb = &job.Verb{
	Name: "generate", Operands: "FILE.fsp|MODEL|TYPE|FILE.jpf",
	Summary: "Write Go code that enforces an interface, and a wrapper for a real type",
	Example: "proviso generate tar.fsp --type archive/tar.Writer --output checked.go",
	Flags: slices.Concat(sourceFlags, job.Shared("args hide include filter backend"), []job.Flag{
		{Name: "type", Key: typeKey, Usage: "also write a wrapper for this `type`"},
		{Name: "alphabet", Key: config.Alphabet, Usage: "learn the interface over these `events`"},
	}),
	Files:    []config.Key{learn.OutputFile},
	Source:   &job.Source{Key: config.Output, Owns: func(text string) bool { return strings.HasPrefix(text, Header) }},
	Supports: config.AnyFeature, // learn refuses what it cannot do
	Lead:     writeChecker,
}

// AdapterVerb is the entry of adapter in the table of verbs. The file that it writes is the user's from then on.
var AdapterVerb = &job.Verb{
	Name: "adapter", Operands: "TYPE",
	Summary:  "Write a type that supplies the arguments of another's methods, to learn from",
	Example:  "proviso adapter archive/tar.Writer --output adapter.go",
	Flags:    sourceFlags,
	Operand:  func([]string) (int, config.Key) { return 0, typeKey },
	Supports: config.AnyFeature,
	Lead:     writeAdapter,
}

var (
	typeKey    = config.NewWord("generate.type", "", "The type that gets a wrapper or an adapter, such as archive/tar.Writer or ./store.File.", config.CommandOnly)
	packageKey = config.NewWord("generate.package", "", "The package of a generated file. Empty means that of the files beside it.", config.CommandOnly)
	nameKey    = config.NewWord("generate.name", "", "What the names in a generated file begin with. Empty means the name of the type, or else of the interface.", config.CommandOnly)

	sourceFlags = []job.Flag{
		{Name: "output", Key: config.Output, Usage: "write this Go `file`"},
		{Name: "package", Key: packageKey, Usage: "the `name` of its package"},
		{Name: "name", Key: nameKey, Usage: "begin its declarations with this `name`"},
	}
)

// writeChecker writes the code for an interface, which it first learns unless it is given as flat FSP.
func writeChecker(ctx context.Context, j *job.Job) error {
	pkg, typ, err := destination(ctx, j.Config)
	if err != nil {
		return err
	}
	spec, err := interfaceOf(ctx, j)
	if spec == nil || err != nil {
		return err
	}
	path, name := j.Config.Model(config.Target)
	if spec.Unlisted {
		return fmt.Errorf("%s: what the model can perform is too much to list, so a monitor would miss a departure from it; "+
			"learn over fewer events (assumption.alphabet), or accept that by deleting the line %q from the file that learn writes", path, fsp.UnlistedMark)
	}
	// The bound that tests reach depends on the time, and the file must not.
	caveat, _, _ := strings.Cut(j.Report.Reason, ":")
	m := Monitor{Interface: spec.Automaton, Package: pkg, Type: typ, Source: cmp.Or(name, filepath.Base(path)), Caveat: caveat}
	m.Name = Camel(model.Stem(m.Source), "")
	if typ != nil {
		m.Name = Camel(typ.Name(), "")
	}
	if !token.IsIdentifier(m.Name) {
		m.Name = "Order" + m.Name
	}
	m.Name = cmp.Or(j.Config.Word(nameKey), m.Name)
	source, err := m.Generate(ctx)
	if err != nil {
		return err
	}
	j.Write(config.Output, string(source))
	j.Report.Written = j.Config.Path(config.Output)
	return nil
}

// interfaceOf reads or learns the target's interface. If there is none, the job's report says why.
func interfaceOf(ctx context.Context, j *job.Job) (*fsp.Interface, error) {
	cfg := j.Config
	path, name := cfg.Model(config.Target)
	if path == "" {
		return nil, errors.New("generate needs an interface: an FSP file, or a model to learn it from")
	}
	if fsp.FileFormat.Matches(path) {
		content, err := text.ReadFile(path)
		if err != nil {
			return nil, err
		}
		// In an interface a missing edge is forbidden, and in a model it is harmless.
		spec, err := fsp.ParseInterface(ctx, path, content)
		learns := name != "" || config.Numbered(cfg, config.Part) != nil || slices.ContainsFunc([]config.Key{config.Alphabet, config.Hide, config.Args}, cfg.IsSet)
		switch {
		case err == nil && learns:
			return nil, fmt.Errorf("%s is one automaton, and so is the interface itself; name just the file, or else run learn on it first", path)
		case err == nil:
			return spec, nil
		case name == "":
			return nil, fmt.Errorf("%w\n\tan interface is one flat process; to learn that of a model, name it as FILE:PROCESS", err)
		}
	}
	if cfg.IsSet(learn.Component) {
		return nil, cfg.Errorf(learn.Component, "generate cannot make a monitor of a timed assumption")
	}
	var err error
	if j.Response, err = delegateLearning(ctx, j); err != nil || j.Report.Verdict != report.Holds {
		return nil, err
	}
	spec, err := fsp.ParseInterface(ctx, path, j.Report.Assumption.FSP)
	if err != nil {
		return nil, err
	}
	if a := spec.Automaton; a.Transitions() == a.States()*len(a.Alphabet()) {
		j.Warn("the interface forbids nothing, so its monitor will never report an error")
	}
	return spec, nil
}

func writeAdapter(ctx context.Context, j *job.Job) error {
	if !j.Config.IsSet(typeKey) {
		return errors.New("adapter needs a type, as in: proviso adapter archive/tar.Writer --output adapter.go")
	}
	pkg, typ, err := destination(ctx, j.Config)
	if err != nil {
		return err
	}
	source, constructor, err := Adapter(pkg, cmp.Or(j.Config.Word(nameKey), Camel(typ.Name(), "")+"Adapter"), typ)
	if err != nil {
		return err
	}
	j.Write(config.Output, string(source))
	j.Report.Written = j.Config.Path(config.Output)
	j.Report.Reason = "check its arguments, and then learn from " + constructor
	return nil
}

// destination returns the package of the file to write, and the type if one is named.
func destination(ctx context.Context, cfg *config.Config) (pkg Package, typ *Type, err error) {
	output := cfg.Path(config.Output)
	if filepath.Ext(output) != ".go" {
		return pkg, nil, fmt.Errorf("%s needs a Go file to write; name one with --output FILE.go", cfg.Word(config.Shell))
	}
	if pkg, err = PackageOf(output, cfg.Word(packageKey)); err != nil {
		return pkg, nil, err
	}
	if spec := cmp.Or(cfg.Word(typeKey), typeOf(cfg)); spec != "" {
		typ, err = pkg.LoadType(ctx, spec)
	}
	return pkg, typ, err
}
