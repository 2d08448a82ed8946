package job

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// A Level is the weight of a log entry. The values are zap's.
type Level int8

// The levels.
const (
	Debug Level = iota - 1
	Info
	Warn
	Error
)

// An Entry is a line of the log.
type Entry struct {
	Level           Level
	Logger, Message string
}

const (
	searchLogger  = "search"
	learnLogger   = "learn"
	stepLogger    = "statechart"
	composeLogger = "compose"
	verifyLogger  = "verify"
)

// jpfLoggers gives JPF's name for each of our loggers.
var jpfLoggers = map[string]string{searchLogger: "gov.nasa.jpf.search", learnLogger: "gov.nasa.jpf.cv", stepLogger: "gov.nasa.jpf.sc"}

var levelKeys = []struct {
	key   string
	level Level
}{
	{"log.finest", Debug}, {"log.finer", Debug}, {"log.fine", Debug}, {"log.config", Debug},
	{"log.info", Info}, {"log.warning", Warn}, {"log.severe", Error},
}

// Logs reports whether a configuration asks for a logger's entries of a level.
func Logs(cfg *config.Config, logger string, level Level) bool {
	for _, k := range levelKeys {
		for _, pattern := range cfg.List(k.key) {
			if matches(pattern, logger) || matches(pattern, jpfLoggers[logger]) {
				// JPF logs each step at level info, and its users ask for that by name.
				return level >= k.level || logger == stepLogger && k.level == Info
			}
		}
	}
	return level >= Debug+Level(slices.Index([]string{"debug", "info", "warn", "error"}, cfg.Get("log.level")))
}

// matches takes a pattern both as a regular expression and with * for any text,
// since JPF's users write both.
func matches(pattern, name string) bool {
	return slices.ContainsFunc([]string{pattern, strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")}, func(expr string) bool {
		ok, _ := regexp.MatchString("^(?:"+expr+")$", name)
		return ok && name != ""
	})
}

func (j *job) logs(logger string, level Level) bool {
	return j.host.Log != nil && Logs(j.cfg, logger, level)
}

func (j *job) log(logger string, level Level, format string, args ...any) {
	if j.logs(logger, level) {
		j.host.Log(Entry{level, logger, fmt.Sprintf(format, args...)})
	}
}

func (j *job) progress(line string) {
	if j.host.Progress != nil {
		j.host.Progress(line)
	}
}

func (j *job) searchProgress(p vm.Progress) {
	rate := int(float64(p.States) / p.Elapsed.Seconds())
	j.progress(fmt.Sprintf("%s, %s/s, depth %d, queue %s, %d MiB", report.Count(p.States, "state"), report.Number(rate), p.Depth, report.Number(p.Queue), p.Memory>>20))
}

// A stepLog logs each transition of a search.
type stepLog struct{ j *job }

func (l stepLog) StateAdvanced(t vm.Transition) {
	message := fmt.Sprintf("state %d, %s: state %d", t.From, report.Label(t.Label), t.To)
	switch {
	case t.Violation != nil:
		message = fmt.Sprintf("state %d, %s: %v", t.From, report.Label(t.Label), t.Violation)
	case t.From == vm.None:
		message = fmt.Sprintf("start: state %d", t.To)
	}
	l.j.host.Log(Entry{Debug, stepLogger, message})
}
