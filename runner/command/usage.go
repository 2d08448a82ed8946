package command

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
)

func (c *invocation) commands() *cobra.Command {
	root := &cobra.Command{
		Use:   "proviso FILE.jpf [+key=value ...]",
		Short: "A model checker for statecharts written in Go",
		Long: `Proviso explores every behaviour of a model, and gives the shortest trace to a
defect or the flight rules that keep the model safe.

A MODEL is DIR:Func, a Go function that returns a chart or a system; FILE.lts:PROCESS
for FSP; FILE.aut; FILE.scxml; or FILE.tck. Further FSP and .aut models run beside it.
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
	addFlags(root, slices.Concat(modelFlags, searchFlags))
	root.AddCommand(c.initCommand(), c.keysCommand())
	for _, v := range verbs {
		cmd := &cobra.Command{
			Use: v.name + " " + v.operands + " [+key=value ...]", Short: v.short, Example: v.example, ValidArgsFunction: completeKeys,
			RunE: func(cmd *cobra.Command, args []string) error {
				keyOperand(v.name, args)
				return c.run(cmd, args, "+shell="+v.name)
			},
		}
		addFlags(cmd, v.flags)
		root.AddCommand(cmd)
	}
	addCompletion(root)
	return root
}

// keyOperand turns a verb's first word into a setting, where that word is not a model.
func keyOperand(verb string, args []string) {
	if len(args) == 0 || strings.HasPrefix(args[0], "+") || strings.HasSuffix(args[0], ".jpf") {
		return
	}
	named := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "+trace.file=") })
	if verb == "adapter" {
		args[0] = "+generate.type=" + args[0]
	} else if !named && namesTrace(verb, args[0]) {
		args[0] = "+trace.file=" + args[0]
	}
}

func verbNames(root *cobra.Command) (names []string) {
	for _, cmd := range root.Commands() {
		names = append(names, cmd.Name())
	}
	return names
}

const keyAnnotation = "key"

func addFlags(cmd *cobra.Command, flags []flag) {
	set := cmd.Flags()
	for _, f := range append(slices.Clip(flags), pageFlag) {
		if usage := f.usage + " (" + f.key + ")"; f.isSwitch {
			set.Bool(f.name, false, usage)
		} else {
			set.StringArray(f.name, nil, usage) // the configuration judges a repeated one
		}
		set.Lookup(f.name).Annotations = map[string][]string{keyAnnotation: {f.key}}
	}
	completeFlags(cmd, flags)
}

// settings returns the +key=value words that a flag stands for.
func settings(f *pflag.Flag) (words []string) {
	key, ok := f.Annotations[keyAnnotation]
	if !ok {
		return nil
	}
	repeated, ok := f.Value.(pflag.SliceValue)
	if !ok {
		return []string{"+" + key[0] + "=" + f.Value.String()}
	}
	for i, value := range repeated.GetSlice() {
		words = append(words, "+"+strings.Replace(key[0], "N.", fmt.Sprint(i+1, "."), 1)+"="+value)
	}
	return words
}
