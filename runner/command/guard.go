package command

import (
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/host/generate"
	"github.com/proviso-go/proviso/runner/internal/host/guard"
	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
)

// isOwnSource recognises the Go files that each verb may write again. An adapter is the user's.
var isOwnSource = map[string]func(string) bool{
	"generate": func(old string) bool { return strings.HasPrefix(old, generate.Header) },
	"prove":    func(old string) bool { return flow.IsTest([]byte(old)) },
}

// guardFiles refuses a job that would lose a file, before anything is written.
func (c *invocation) guardFiles(cfg *config.Config) error {
	g, err := guard.New(cfg, isOwnSource[cfg.Get("shell")])
	if err != nil {
		return err
	}
	if filepath.Base(cfg.Path("monitor.log")) == "-" {
		if err := g.Input("the log", "/dev/stdin"); err != nil {
			return err
		}
	}
	if len(c.program) > 0 {
		program, _ := exec.LookPath(c.program[0]) // monitor reports one that is missing
		return g.Input("the program", program)
	}
	return guardScript(g, cfg)
}
