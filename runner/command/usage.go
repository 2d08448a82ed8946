package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
)

func (c *invocation) commands() *cobra.Command {
	root := &cobra.Command{
		Use:   "proviso FILE.jpf [+key=value ...]",
		Short: "A model checker for statecharts written in Go",
		Long: `Proviso explores every behaviour of a model, and gives the shortest trace to a
defect or the flight rules that keep the model safe.

A MODEL is ` + job.Forms() + `.
DIR:Func is a Go package's folder, and a function in it that returns a chart or a system.
Further FSP and .aut models run beside the first.
A .jpf file holds keys; +key=value sets one. proviso keys lists them all.

Exit status: 0 holds, 1 violated, 2 bad input or usage, 3 incomplete.`,
		Example: "  proviso examples/cev/las-rule.jpf\n  proviso check examples/tutorial:HastyChannel",
		Args:    cobra.ArbitraryArgs,
		Version: version(), ValidArgsFunction: completeKeys,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				cmd.SetOut(os.Stderr)
				return errors.Join(cmd.Help(), errors.New("name a verb or a .jpf file"))
			}
			if _, err := os.Stat(args[0]); err != nil && !strings.ContainsAny(args[0], `+.:/\`) {
				return fmt.Errorf("unknown verb %q%s", args[0], suggest.Hint(args[0], verbNames(cmd)))
			}
			return c.run(cmd, args)
		},
	}
	root.PersistentFlags().BoolVar(&c.json, "json", false, "print the report as one JSON object")
	addFlags(root, slices.Concat(job.ModelFlags, job.SearchFlags))
	root.AddCommand(c.initCommand(), c.keysCommand())
	for _, v := range verbs() {
		cmd := &cobra.Command{
			Use:     v.Name + " " + v.Operands + " [+key=value ...]",
			Short:   v.Summary,
			Example: "  " + strings.ReplaceAll(v.Example, "\n", "\n  "),
			RunE:    func(cmd *cobra.Command, args []string) error { return c.run(cmd, args, "+shell="+v.Name) },

			ValidArgsFunction: completeKeys,
		}
		addFlags(cmd, v.Flags)
		root.AddCommand(cmd)
	}
	addCompletion(root)
	return root
}

func verbNames(root *cobra.Command) (names []string) {
	for _, cmd := range root.Commands() {
		names = append(names, cmd.Name())
	}
	return names
}

const keyAnnotation = "key"

var pageFlag = job.Flag{Name: "html", Key: config.Page, Usage: "also write the report as a page to this `file`"}

func addFlags(cmd *cobra.Command, flags []job.Flag) {
	set := cmd.Flags()
	for _, f := range append(slices.Clip(flags), pageFlag) {
		key := f.Key.Entry()
		name := key.Name
		if !f.Repeats {
			name = key.Numbered("1")
		}
		usage := f.Usage + " (" + name + ")"
		if _, isSwitch := f.Key.(config.Switch); isSwitch {
			set.Bool(f.Name, false, usage)
		} else {
			set.Var(new(values), f.Name, usage) // the configuration judges a repeated one
		}
		set.Lookup(f.Name).Annotations = map[string][]string{keyAnnotation: {name}}
		if words := key.Choices(); words != nil {
			// This fails only for a flag that is unknown, or has been registered.
			_ = cmd.RegisterFlagCompletionFunc(f.Name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
		}
	}
}

// values are those that a flag was given. Unlike pflag's StringArray, it costs nothing to declare.
type values []string

func (v *values) String() string { return strings.Join(*v, ",") }
func (v *values) Type() string   { return "stringArray" } // cobra completes such a flag again

func (v *values) Set(value string) error {
	*v = append(*v, value)
	return nil
}

// settings returns the +key=value words that a flag stands for.
func settings(f *pflag.Flag) (words []string) {
	key, ok := f.Annotations[keyAnnotation]
	if !ok {
		return nil
	}
	repeated, ok := f.Value.(*values)
	if !ok {
		return []string{"+" + key[0] + "=" + f.Value.String()}
	}
	for i, value := range *repeated {
		words = append(words, "+"+strings.Replace(key[0], "N.", fmt.Sprint(i+1, "."), 1)+"="+value)
	}
	return words
}

// refuseEmpty keeps a script's unset variable from switching a check off.
func refuseEmpty(f *pflag.Flag) error {
	given, ok := f.Value.(*values)
	if !ok {
		return nil
	}
	key := config.Find(strings.Replace(f.Annotations[keyAnnotation][0], "N.", "1.", 1))
	for _, value := range *given {
		if value = strings.TrimSpace(value); value == "" && key.Is(config.Demand) || config.IsNull(value) && key.Is(config.NeverEmpty) {
			return fmt.Errorf("--%s is %s, so it would check nothing", f.Name, cmp.Or(value, "empty"))
		}
	}
	return nil
}
