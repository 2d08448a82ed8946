package job

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions"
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

// stepLogger logs each transition of a search.
const stepLogger = "statechart"

// jpfLoggers gives JPF's name for each of our loggers.
var jpfLoggers = map[string]string{"search": "gov.nasa.jpf.search", "learn": "gov.nasa.jpf.cv", stepLogger: "gov.nasa.jpf.sc"}

// levelKeys set the level of some loggers. The first that names a logger counts.
var levelKeys = []struct {
	key   config.List
	level Level
}{
	{config.NewList("log.finest", "The same as log.config."), Debug},
	{config.NewList("log.finer", "The same as log.config."), Debug},
	{config.NewList("log.fine", "The same as log.config."), Debug},
	{config.NewList("log.config", "Patterns of logger names to log at level debug."), Debug},
	{config.NewList("log.info", "Patterns of logger names to log at level info."), Info},
	{config.NewList("log.warning", "Patterns of logger names to log at level warn."), Warn},
	{config.NewList("log.severe", "Patterns of logger names to log at level error."), Error},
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
	return level >= Debug+Level(slices.Index(config.LogLevel.Choices(), cfg.Word(config.LogLevel)))
}

// matches takes a pattern both as a regular expression and with * for any text,
// since JPF's users write both.
func matches(pattern, name string) bool {
	return slices.ContainsFunc([]string{pattern, strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")}, func(expr string) bool {
		ok, _ := regexp.MatchString("^(?:"+expr+")$", name)
		return ok && name != ""
	})
}

func (j *Job) logs(logger string, level Level) bool {
	return j.Host.Log != nil && Logs(j.Config, logger, level)
}

// Log writes an entry, if the keys ask for it.
func (j *Job) Log(logger string, level Level, format string, args ...any) {
	if j.logs(logger, level) {
		j.Host.Log(Entry{level, logger, fmt.Sprintf(format, args...)})
	}
}

// Progress says what the job is doing now.
func (j *Job) Progress(line string) {
	if j.Host.Progress != nil {
		j.Host.Progress(line)
	}
}

func (j *Job) searchProgress(p vm.Progress) {
	rate := int(float64(p.States) / p.Elapsed.Seconds())
	j.Progress(fmt.Sprintf("%s, %s/s, depth %d, queue %s, %d MiB", report.Count(p.States, "state"), report.Number(rate), p.Depth, report.Number(p.Queue), p.Memory>>20))
}

// A stepLog logs each transition of a search.
type stepLog struct{ log func(Entry) }

func isStepLog(l vm.Listener) bool {
	_, ok := l.(stepLog)
	return ok
}

func (l stepLog) StateAdvanced(t vm.Transition) {
	message := fmt.Sprintf("state %d, %s: state %d", t.From, report.Label(t.Label), t.To)
	switch {
	case t.Violation != nil:
		message = fmt.Sprintf("state %d, %s: %v", t.From, report.Label(t.Label), t.Violation)
	case t.From == vm.None:
		message = fmt.Sprintf("start: state %d", t.To)
	}
	l.log(Entry{Debug, stepLogger, message})
}

// Round shows a round as the job's progress, and logs it.
func (j *Job) Round(r assumptions.Round) {
	j.Progress(report.WordRound(r))
	j.Log("verify", Info, "%s", report.WordRound(r))
}
