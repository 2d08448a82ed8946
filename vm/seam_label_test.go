package vm_test

import (
	"slices"
	"testing"

	"github.com/proviso-go/proviso/vm"
)

func TestSplitLabel(t *testing.T) {
	for label, want := range map[string][]string{
		"send":             {"send"},
		"abort(5000,true)": {"abort", "5000", "true"},
		`say("a, )", b)`:   {"say", `"a, )"`, " b"},
		"put(f(1,2),3)":    {"put", "f(1,2)", "3"},
		`size(5",8)`:       {"size", `5"`, "8"},
		"e(a),b)":          {"e", "a)", "b"},
		"e(1#2)":           {"e", "1#2"},
		"e()":              {"e", ""},
		"e(1).done":        {"e(1).done"},
		"e)":               {"e)"},
	} {
		event, args := vm.SplitLabel(label)
		if event != want[0] || !slices.Equal(args, want[1:]) {
			t.Errorf("SplitLabel(%q) = %q, %q, want %q", label, event, args, want)
		}
	}
	if _, args := vm.SplitLabelAt(`e(1#"#",2)`, ",#"); !slices.Equal(args, []string{"1", `"#"`, "2"}) {
		t.Errorf("with # between the arguments: %q", args)
	}
}

func FuzzLabel(f *testing.F) {
	for _, text := range []string{"", "a", "e(", `e(")`, "(,)", "e(a(b),c)", " a, b", "'a'", "\xff"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := vm.JoinLabel(vm.SplitLabel(text)); got != text {
			t.Errorf("%q splits and joins to %q", text, got)
		}
		arg := vm.QuoteArgument(text)
		_, args := vm.SplitLabel(vm.JoinLabel("e", []string{arg, arg}))
		if len(args) != 2 || vm.UnquoteArgument(args[1]) != text {
			t.Errorf("%q as two arguments reads back as %q", text, args)
		}
	})
}
