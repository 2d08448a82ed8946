package job

import (
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
)

// This file words what has made a check ask less than it seems to.

// Narrow adds to the verdict's line something that the job has left out.
func (j *Job) Narrow(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(j.Report.Narrowed, text) {
		j.Report.Narrowed = append(j.Report.Narrowed, text)
	}
}

// An omission is something that is left out, and the key that says so, if any.
type omission struct {
	key  config.Key
	text string
}

// Omit is like [Job.Narrow], for what matters only if the verdict is "holds". The key may be nil.
func (j *Job) Omit(key config.Key, text string) { j.omitted = append(j.omitted, omission{key, text}) }

// OmitDeadlock is for a verb that does not look for deadlock, where the user may think that it does.
func (j *Job) OmitDeadlock() { j.Omit(config.Deadlock, "deadlock is not checked") }

// omitRuns notes the keys that leave runs or assertions out.
func (j *Job) omitRuns() {
	cfg := j.Config
	if cfg.IsSet(config.Script) && j.verb.Claim != OnePath {
		j.Omit(config.Script, "under the script "+cfg.Path(config.Script))
	}
	if cfg.IsSet(config.EventList) && j.verb.Claim != OnePath {
		j.Omit(config.EventList, "on the events "+report.Abridge(cfg.List(config.EventList), MostNamed))
	}
	if cfg.IsSet(config.Constraint) {
		j.Omit(config.Constraint, "under the constraints "+cfg.Path(config.Constraint))
	}
	if cfg.IsSet(config.Filter) {
		j.Omit(config.Filter, "assertions count only during "+report.Abridge(cfg.List(config.Filter), MostNamed))
	}
}

// qualify adds to a verdict of "holds" the omissions, and the settings that the user may not know of.
func (j *Job) qualify() {
	j.omitRuns()
	named := map[string]bool{}
	for _, o := range j.omitted {
		if o.key != nil {
			named[o.key.Entry().Name] = true
			if s := j.Config.Setting(o.key); s.Inherited {
				o.text += " (" + s.Origin + ")"
			}
		}
		j.Narrow("%s", o.text)
	}
	var assumed, inherited, replaced []string
	for _, key := range config.Numbered(j.Config, config.Assumption) {
		if s := j.Config.Setting(key); !s.Inherited {
			assumed = append(assumed, s.Value)
		}
	}
	for _, key := range j.Config.Keys() {
		s := j.Config.Setting(key)
		if s.Inherited && key.Is(config.Scope) && !named[key.Name] {
			inherited = append(inherited, fmt.Sprintf("%s = %s (%s)", key.Name, s.Value, s.Origin))
		}
		if s.Replaced != "" {
			replaced = append(replaced, fmt.Sprintf("%s (%s)", key.Name, s.Replaced))
		}
	}
	j.narrowByList("assuming", assumed)
	j.narrowByList("inheriting", inherited)
	j.narrowByList("overriding", replaced)
}

func (j *Job) narrowByList(what string, items []string) {
	if items != nil {
		j.Narrow("%s %s", what, report.Abridge(items, MostNamed))
	}
}
