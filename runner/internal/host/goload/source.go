package goload

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file serves the interpreter and the prover, which read the source and run no compiler.

// harmless matches the compiler's flags that leave the meaning of a program alone.
var harmless = regexp.MustCompile(`^--?(N|l|m|S|e|c|v|h|C|L|W|dwarf\w*|json|trimpath|spectre|smallframes|d=checkptr)(=|$)|^[^-]`)

// CheckPlain fails if the settings make the compiler mean something else than the source says.
func (s *Settings) CheckPlain() error {
	if s.Flags.Value("toolexec") != "" {
		return errors.New("GOFLAGS has -toolexec, which may change the code as it is compiled")
	}
	if slices.Contains(strings.Split(s.GOEXPERIMENT, ","), "loopvar") {
		return errors.New("GOEXPERIMENT has loopvar, which changes what loops mean")
	}
	values, err := s.Flags.ToolFlags("gcflags")
	for _, value := range values {
		for _, arg := range value.Args {
			if !harmless.MatchString(arg) {
				return fmt.Errorf("GOFLAGS gives the compiler %s, which may change what the code means", arg)
			}
		}
	}
	return err
}

// Symbol returns the name by which the linker knows a package.
func Symbol(pkg *types.Package) string {
	if pkg.Name() == "main" {
		return "main"
	}
	return pkg.Path()
}

// Link does to a checked package what the linker's -X does to a compiled one: each
// variable of [Flags.Linked] starts with its string, in place of any constant.
func (p *Package) Link(linked map[string]string) {
	pkg, info := p.Types, p.Info
	for _, name := range pkg.Scope().Names() {
		text, isLinked := linked[Symbol(pkg)+"."+name]
		v, isVariable := pkg.Scope().Lookup(name).(*types.Var)
		if !isLinked || !isVariable || !types.Identical(v.Type(), types.Typ[types.String]) {
			continue
		}
		i := slices.IndexFunc(info.InitOrder, func(init *types.Initializer) bool { return slices.Contains(init.Lhs, v) })
		if i >= 0 && info.Types[info.InitOrder[i].Rhs].Value == nil {
			continue // its initialiser runs after the linker
		}
		value := &ast.BasicLit{ValuePos: v.Pos(), Kind: token.STRING, Value: strconv.Quote(text)}
		info.Types[value] = types.TypeAndValue{Type: v.Type(), Value: constant.MakeString(text)}
		if i >= 0 {
			info.InitOrder[i].Rhs = value
		} else {
			info.InitOrder = slices.Insert(info.InitOrder, 0, &types.Initializer{Lhs: []*types.Var{v}, Rhs: value})
		}
	}
}
