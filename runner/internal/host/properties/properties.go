// Package properties builds a configuration from files and a command line, in
// JPF's layers and syntax.
package properties

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/label"
)

const projectFile = "jpf.properties"

// Load reads the layers, each overriding those before it: the defaults, the site
// file, the jpf.properties of its extensions, the nearest jpf.properties, the
// .jpf file, and the command line.
//
// The arguments are +key=value words, at most one .jpf or .properties file, and
// models. The first is the target, and those after it run in parallel with it.
func Load(args []string) (*config.Config, error) {
	wd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	here := config.Place{Origin: config.CommandLine, Dir: wd}
	cmd, err := parseCommand(args, here)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", here.Origin, err)
	}
	l := &loader{wd: wd}
	var app *file
	if cmd.app != "" {
		if app, err = l.open(cmd.app, here); err != nil {
			return nil, err
		}
		l.done = append(l.done, app.info)
	}
	if err := l.readSite(cmd, app, here); err != nil {
		return nil, err
	}
	if dir, ok := nearestProject(wd); ok {
		if err := l.readProject(dir, here); err != nil {
			return nil, err
		}
	}
	if app != nil {
		if err := l.read(app, config.Place{}); err != nil {
			return nil, err
		}
	}
	part := 1
	for i, model := range cmd.models {
		if i == 0 {
			l.Set(config.Target.Name, model, here)
			continue
		}
		for l.IsSet(partKey(part)) {
			part++
		}
		l.Set(partKey(part), model, here)
	}
	for _, p := range cmd.settings {
		if err := l.apply(p, here); err != nil {
			return nil, err
		}
	}
	return l.Config()
}

func partKey(n int) string { return config.Part.Numbered(strconv.Itoa(n)) }

// A command is a command line, sorted.
type command struct {
	app      string
	models   []string
	site     *property
	settings []property
}

func parseCommand(args []string, here config.Place) (command, error) {
	var cmd command
	var apps []string
	for _, arg := range args {
		word, isSetting := strings.CutPrefix(arg, "+")
		key, value, hasValue := strings.Cut(word, "=")
		p := property{key: strings.TrimSpace(key), value: strings.TrimSpace(value)}
		if !hasValue {
			p.value = "true"
		}
		shell, isMain := config.MainClass(arg)
		switch ext := strings.ToLower(filepath.Ext(arg)); {
		case isSetting && !hasValue && (config.Find(p.key).NeedsValue() || p.key == "app" || p.key == "site"):
			return cmd, fmt.Errorf("%s needs a value: write %s=VALUE", arg, arg)
		case isSetting && p.key == "app":
			apps = append(apps, p.value)
		case isSetting && p.key == "site":
			cmd.site = &p
		case isSetting:
			cmd.settings = append(cmd.settings, p)
		case hasValue && config.IsKey(key):
			return cmd, fmt.Errorf("a setting starts with a plus: write +%s", arg)
		case isMain:
			if shell != "" {
				cmd.settings = append(cmd.settings, property{key: config.Shell.Name, value: shell})
			}
		case arg == "":
			return cmd, errors.New("an argument is empty")
		case strings.HasPrefix(arg, "-"):
			return cmd, fmt.Errorf("unknown flag %s", arg)
		case ext == ".jpf" || ext == ".properties":
			apps = append(apps, arg)
		default:
			cmd.models = append(cmd.models, arg)
		}
	}
	if len(apps) > 1 {
		return cmd, fmt.Errorf("two properties files, %q and %q; give one, which may @include the other", apps[0], apps[1])
	}
	for _, p := range cmd.settings {
		if p.key == config.Target.Name && len(cmd.models) > 0 {
			return cmd, twoModels(cmd.models[0], p.value)
		}
	}
	for _, model := range cmd.models[min(1, len(cmd.models)):] {
		if !strings.ContainsAny(model, ".:") {
			return cmd, twoModels(cmd.models[0], model)
		}
	}
	var err error
	if len(apps) == 1 {
		cmd.app, err = here.Resolve(apps[0])
	}
	return cmd, err
}

func twoModels(first, second string) error {
	return fmt.Errorf("two models, %q and %q; give one, and quote a setting that has blanks", first, second)
}

// readSite reads the site file, if there is one, and its extensions.
func (l *loader) readSite(cmd command, app *file, here config.Place) error {
	path, at, err := l.findSite(cmd, app, here)
	if path == "" || err != nil {
		return err
	}
	site, err := l.open(path, at)
	if err != nil {
		return err
	}
	if err := l.read(site, config.Place{Shared: true}); err != nil {
		return err
	}
	at = config.Place{Origin: site.name, Dir: l.Dir("extensions"), Shared: true}
	for _, item := range label.Split(l.Value("extensions")) {
		dir, err := at.Resolve(item)
		if err != nil || !isFile(filepath.Join(dir, projectFile)) {
			l.Note(at, "extensions: %s has no %s, and is ignored", item, projectFile)
		} else if err := l.readProject(dir, at); err != nil {
			return err
		}
	}
	return nil
}

// findSite returns the site file and the place that names it. An empty site key means none.
func (l *loader) findSite(cmd command, app *file, here config.Place) (string, config.Place, error) {
	site, at := cmd.site, here
	if site == nil && app != nil {
		for _, p := range app.properties {
			if p.key == "site" {
				site, at = &p, app.place(p, config.Place{})
			}
		}
	}
	if site == nil {
		if home, err := os.UserHomeDir(); err == nil {
			for _, dir := range []string{"jpf", ".jpf"} {
				if path := filepath.Join(home, dir, "site.properties"); isFile(path) {
					return path, at, nil
				}
			}
		}
		return "", at, nil
	}
	early := loader{wd: l.wd}
	if site != cmd.site {
		early.reading = []*file{app}
	}
	if err := early.apply(*site, at); err != nil || !early.IsSet("site") {
		return "", at, err
	}
	path, err := at.Resolve(early.Value("site"))
	return path, at, placed(at, err)
}

func nearestProject(dir string) (string, bool) {
	for !isFile(filepath.Join(dir, projectFile)) {
		if dir == filepath.Dir(dir) {
			return "", false
		}
		dir = filepath.Dir(dir)
	}
	return dir, true
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// placed puts a place before an error.
func placed(at config.Place, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", at.Origin, err)
}
