package command

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/properties"
	"github.com/proviso-go/proviso/runner/internal/host/starter"
)

// This file has what helps a newcomer, and runs no job.

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "(unknown)"
	}
	return cmp.Or(info.Main.Version, "(devel)") + ", built with " + info.GoVersion
}

const nextSteps = `Wrote %s. Check the model with:

    proviso %s

For go test, and for models that run at full speed, the folder must be in a Go module that has the library:

    go mod init example.com/models    # unless it is in one
    go mod edit -replace github.com/proviso-go/proviso=CLONE    # if you have installed from a clone
    go mod tidy
`

func (c *invocation) initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init [FOLDER]", Short: "Write a small model, its .jpf file and its test", Example: "  proviso init models",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			if err := starter.Write(dir); err != nil {
				return err
			}
			if c.json {
				return printJSON(report.Report{Written: dir})
			}
			job := filepath.Join(dir, "door.jpf")
			if strings.Contains(job, " ") {
				job = `"` + job + `"`
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), nextSteps, strings.Join(starter.Names, ", "), job)
			return err
		},
	}
}

func (c *invocation) keysCommand() *cobra.Command {
	return &cobra.Command{
		Use: "keys [FILE.jpf] [+key=value ...]", Short: "List every key with its value, and where that came from",
		Example: "  proviso keys examples/cev/las-rule.jpf +search.workers=1",
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := properties.Load(args)
			if err != nil {
				return err
			}
			if c.json {
				return printJSON(struct {
					Keys     []config.Entry `json:"keys"`
					Warnings []string       `json:"warnings,omitempty"`
				}{cfg.Entries(), cfg.Notes})
			}
			var b strings.Builder
			for _, e := range cfg.Entries() {
				fmt.Fprintf(&b, "%-60s  # %s\n", e.Key+" = "+e.Value, e.Origin)
			}
			for _, note := range cfg.Notes {
				fmt.Fprintln(&b, "warning:", note)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), report.Shorten(b.String(), workingDir()))
			return err
		},
	}
}

// addCompletion adds Cobra's verb, with an example, and an error for a shell that it does not know.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd("completion")
	if cmd, _, err := root.Find([]string{"completion"}); err == nil {
		cmd.Example, cmd.Args = "  proviso completion bash >> ~/.bash_completion", cobra.ArbitraryArgs
		cmd.RunE = func(*cobra.Command, []string) error {
			return errors.New("completion needs a shell: bash, zsh, fish or powershell")
		}
	}
}

// completeKeys completes a word that begins with a plus, and leaves any other to the shell.
func completeKeys(_ *cobra.Command, _ []string, word string) (words []string, _ cobra.ShellCompDirective) {
	name, isSetting := strings.CutPrefix(word, "+")
	if !isSetting || strings.Contains(name, "=") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	for _, e := range new(config.Config).Entries() {
		if strings.HasPrefix(e.Key, name) {
			words = append(words, cobra.CompletionWithDesc("+"+e.Key+"=", e.Comment))
		}
	}
	return words, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
}
