package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/learn"
	"github.com/proviso-go/proviso/vm/object"
)

// Learn replaces the engine's entry in the command's table of verbs. It also takes a type, as in archive/tar.Writer.
var Learn = func() *job.Verb {
	v := *learn.Verb
	v.Operands = "MODEL|TYPE|FILE.jpf"
	v.Example += "\nproviso learn archive/tar.Writer"
	v.Lead = func(ctx context.Context, j *job.Job) (err error) {
		j.Response, err = delegateLearning(ctx, j)
		return err
	}
	return &v
}()

// typeOf returns the type that a target names, as [Package.LoadType] takes it, or "" if it is a model.
func typeOf(cfg *config.Config) string {
	path, function := cfg.Model(config.Target)
	name := strings.TrimPrefix(filepath.Ext(path), ".")
	if _, err := os.Stat(path); err == nil || function != "" || !token.IsExported(name) || job.FormatOf(path).Reading != model.Source {
		return ""
	}
	// A target has been made a path from the working folder, or from that of its file. What leads to no folder is an import path.
	here, _ := os.Getwd()
	if origin := lineOf.FindStringSubmatch(cfg.Origin(config.Target)); origin != nil {
		here, _ = filepath.Abs(filepath.Dir(origin[1]))
	}
	if info, err := os.Stat(strings.TrimSuffix(path, "."+name)); err == nil && info.IsDir() {
		return path
	} else if rel, err := filepath.Rel(here, path); err == nil {
		return filepath.ToSlash(rel)
	}
	return path
}

// lineOf matches the origin of a setting that a file has made.
var lineOf = regexp.MustCompile(`^(.+):\d+$`)

// delegateLearning has the target learned. For a type, it writes an adapter in a module of its own.
func delegateLearning(ctx context.Context, j *job.Job) (job.Response, error) {
	spec := typeOf(j.Config)
	if spec == "" {
		return j.Host.Delegate(ctx, learn.Verb, j.Request), nil
	}
	j.Progress("reading " + spec)
	files, constructor, err := adapterModule(ctx, spec)
	if err != nil {
		return j.Response, err
	}
	dir, err := os.MkdirTemp("", "proviso-adapter-")
	if err != nil {
		return j.Response, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // what is left is in the temporary folder
	// No one has checked the arguments, so the files that they name are made in an empty folder.
	req := j.Request
	req.Config, req.Dir = req.Config.With(config.Target, dir+":"+constructor), filepath.Join(dir, "work")
	err = os.Mkdir(req.Dir, 0o777)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o666))
	}
	if err != nil {
		return j.Response, err
	}
	response := j.Host.Delegate(ctx, learn.Verb, req)
	if r := response.Report; r.Error != "" || r.Assumption == nil {
		r.Warnings = append(r.Warnings, "to choose the constructor and the arguments, run: proviso adapter "+spec+" --output adapter.go")
	}
	return response, nil
}

// adapterModule returns the files of a module that has an adapter for a type.
func adapterModule(ctx context.Context, spec string) (files map[string][]byte, constructor string, err error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, "", err
	}
	p := Package{Name: "provisoadapter", dir: here}
	t, err := p.loadType(ctx, spec)
	if err != nil {
		return nil, "", err
	}
	p.path = t.obj.Pkg().Path() + "/" + p.Name // from where even an internal package can be imported
	if door := cmp.Or(doorOf(t.obj.Type(), map[types.Type]bool{}), t.reachesOut()); door != "" {
		return nil, "", fmt.Errorf("%s uses %s, so calls with made-up arguments could do harm elsewhere; write them to a file, and check them first: proviso adapter %s --output adapter.go", t, door, spec)
	}
	if newImports(p).hidden(t.obj.Type()) != nil {
		return nil, "", fmt.Errorf("no other package can refer to %s; write an adapter beside it: proviso adapter %s --output adapter.go", t, t.Name())
	}
	source, constructor, err := Adapter(p, t.Name(), t)
	if err != nil {
		return nil, "", err
	}
	files = map[string][]byte{"adapter.go": source}
	if t.modules != nil {
		files["go.mod"], files["go.sum"], err = dependent(p.path, t.modules, t.work)
	}
	return files, constructor, err
}

// dependent returns the go.mod and go.sum of a module that builds with just what some main modules do, in their workspace.
func dependent(path string, modules []string, work string) (mod, sum []byte, err error) {
	var own modfile.File
	err = own.AddModuleStmt(path)
	// merge takes over the replacements of a file, and the sums that go with it.
	merge := func(file string, replacements []*modfile.Replace, sumFile string) {
		for _, r := range replacements {
			if r.New.Version == "" && !filepath.IsAbs(r.New.Path) {
				r.New.Path = filepath.Join(filepath.Dir(file), r.New.Path)
			}
			err = errors.Join(err, own.AddReplace(r.Old.Path, r.Old.Version, r.New.Path, r.New.Version))
		}
		sums, _ := os.ReadFile(sumFile) // a module that requires nothing has none
		sum = append(append(sum, sums...), '\n')
	}
	var mains []*modfile.File
	versions := map[string]string{}
	for _, name := range modules {
		content, failed := os.ReadFile(name)
		if failed != nil {
			return nil, nil, failed
		}
		f, failed := modfile.Parse(name, content, nil)
		if failed != nil {
			return nil, nil, failed
		}
		mains = append(mains, f)
		if f.Go != nil && (own.Go == nil || version.Compare("go"+f.Go.Version, "go"+own.Go.Version) > 0) {
			err = errors.Join(err, own.AddGoStmt(f.Go.Version))
		}
		for _, r := range f.Require {
			if semver.Compare(r.Mod.Version, versions[r.Mod.Path]) > 0 {
				versions[r.Mod.Path] = r.Mod.Version
				err = errors.Join(err, own.AddRequire(r.Mod.Path, r.Mod.Version))
			}
		}
		merge(name, f.Replace, filepath.Join(filepath.Dir(name), "go.sum"))
	}
	if work != "" {
		content, failed := os.ReadFile(work)
		if failed != nil {
			return nil, nil, failed
		}
		f, failed := modfile.ParseWork(work, content, nil)
		if failed != nil {
			return nil, nil, failed
		}
		merge(work, f.Replace, work+".sum")
	}
	for i, f := range mains {
		name := f.Module.Mod.Path
		_, major, _ := module.SplitPathVersion(name)
		if !slices.ContainsFunc(own.Require, func(r *modfile.Require) bool { return r.Mod.Path == name }) {
			err = errors.Join(err, own.AddRequire(name, cmp.Or(module.PathMajorPrefix(major), "v0")+".0.0"))
		}
		err = errors.Join(err, own.AddReplace(name, "", filepath.Dir(modules[i]), ""))
	}
	own.Cleanup()
	return modfile.Format(own.Syntax), sum, err
}

var outward = regexp.MustCompile(`^(syscall\.[A-Z][a-z]|unix\.[A-Z][a-z]|exec\.Command|os\.(Find|Start)Process|net\.(Dial|Listen)|http\.(Get|Post|Head$|DefaultClient))`)

// reachesOut returns a call on the system or the network that stands in the same file as one of the type's methods, or "".
func (t *Type) reachesOut() string {
	for _, file := range t.usage {
		if !slices.ContainsFunc(file.Decls, t.isMethod) {
			continue
		}
		for n := range ast.Preorder(file) {
			if call, ok := n.(*ast.CallExpr); ok && outward.MatchString(types.ExprString(call.Fun)) {
				return types.ExprString(call.Fun)
			}
		}
	}
	return ""
}

func (t *Type) isMethod(d ast.Decl) bool {
	f, ok := d.(*ast.FuncDecl)
	return ok && f.Recv.NumFields() == 1 && strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*") == t.Name()
}

// doorOf is like [object.Object.Door], before any object is made.
func doorOf(t types.Type, seen map[types.Type]bool) (door string) {
	if name := types.TypeString(types.Unalias(t), nil); object.IsDoor(name) {
		return name
	} else if seen[t] {
		return ""
	}
	seen[t] = true
	switch u := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		return doorOf(u.Elem(), seen)
	case *types.Struct:
		for i := 0; i < u.NumFields() && door == ""; i++ {
			door = doorOf(u.Field(i).Type(), seen)
		}
	}
	return door
}
