package command

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/label"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/runner/internal/engine/verb"
	"github.com/proviso-go/proviso/runner/internal/host/debug"
	"github.com/proviso-go/proviso/runner/internal/host/generate"
	"github.com/proviso-go/proviso/runner/internal/host/gotest"
	"github.com/proviso-go/proviso/runner/internal/host/picture"
	"github.com/proviso-go/proviso/runner/internal/host/prove"
)

//go:generate go test -run TestListing -update

// hostVerbs are those that only the command can do. One with the name of the engine's takes its place.
var hostVerbs = []*job.Verb{
	prove.Verb,
	prove.Verify,
	prove.Upgrade,
	generate.Learn,
	generate.Verb,
	generate.AdapterVerb,
	picture.Verb,
	gotest.Verb,
	gotest.Replay,
	debug.Verb,
	debug.Monitor,
}

// verbs returns those that a user can ask for.
func verbs() []*job.Verb {
	all := slices.Clone(hostVerbs)
	for _, v := range verb.Table {
		if v.Summary != "" && job.Find(all, v.Name) == nil {
			all = append(all, v)
		}
	}
	return all
}

// verbOf returns the verb that a configuration asks for: its shell, or else the one for its script.
func verbOf(cfg *config.Config) (*job.Verb, error) {
	all := verbs()
	name := cfg.Word(config.Shell)
	path, _ := cfg.Model(config.Target)
	var names []string
	for _, v := range all {
		names = append(names, v.Name)
		switch {
		case v.Script == nil || !v.Script.Matches(path) || v.Name == name:
		case cfg.IsSet(config.Shell):
			return nil, fmt.Errorf("%s is a script and no model; run it with proviso %s", path, v.Name)
		default:
			name = v.Name
			cfg.Settings[config.Shell.Name] = config.Setting{Value: name, Origin: cfg.Origin(config.Target)}
		}
	}
	if v := job.Find(all, name); v != nil {
		return v, nil
	}
	slices.Sort(names)
	return nil, cfg.Errorf(config.Shell, "%q is not one of %s%s", name, strings.Join(names, ", "), suggest.Hint(name, names))
}

// bindOperands turns the operands that a verb treats specially into a setting. If the command line
// has that setting too, the key has two values, and is refused.
func bindOperands(args []string) []string {
	var operands []string
	var places []int
	var v *job.Verb
	for i, arg := range args {
		if name, ok := strings.CutPrefix(arg, "+shell="); ok {
			v = job.Find(verbs(), name)
		}
		if !strings.HasPrefix(arg, "+") && !strings.EqualFold(filepath.Ext(arg), ".jpf") && filepath.Ext(arg) != ".properties" {
			operands = append(operands, arg)
			places = append(places, i)
		}
	}
	switch {
	case v == nil || operands == nil:
	case v.AllOperands != nil:
		args = slices.DeleteFunc(args, func(arg string) bool { return slices.Contains(operands, arg) })
		args = append(args, "+"+v.AllOperands.Entry().Name+"="+label.Join(operands))
	case v.Operand != nil:
		if i, key := v.Operand(operands); key != nil {
			args[places[i]] = "+" + key.Entry().Name + "=" + operands[i]
		}
	}
	return args
}
