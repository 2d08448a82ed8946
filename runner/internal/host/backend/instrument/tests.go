package instrument

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// isTest reports whether a test binary calls a function of its own accord. All
// that it does before it names a model counts as initialisation.
func (a *analysis) isTest(f *ast.FuncDecl) bool {
	return a.program.Tests && f.Recv == nil && strings.HasSuffix(a.program.Fset.File(f.Pos()).Name(), "_test.go") &&
		(strings.HasPrefix(f.Name.Name, "Test") || strings.HasPrefix(f.Name.Name, "Fuzz"))
}

// findTestModels returns a model for each test, by its name, which has all that
// the test may put together. A function that builds charts and needs no code from
// its maker has a narrower one, by its place.
func (a *analysis) findTestModels() []model {
	roots, unsure := map[string]*unit{}, map[string]bool{}
	add := func(name string, u *unit) {
		if roots[name] == nil {
			roots[name] = &unit{}
		}
		roots[name].link(calls, u)
	}
	// What ran before a test may have left code with a library, which hands it back.
	setUp, tests := &unit{}, map[*unit]bool{}
	for c := range a.root.Preorder((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		var key any
		var sig *types.Signature
		var alone bool
		switch f := c.Node().(type) {
		case *ast.FuncDecl:
			key = a.info.Defs[f.Name]
			if obj, ok := key.(*types.Func); ok {
				sig = obj.Signature()
				alone = f.Recv == nil && f.Type.TypeParams == nil
			}
			if a.isTest(f) && f.Name.Name != "TestMain" {
				add(f.Name.Name, a.node(key))
				add(f.Name.Name, setUp)
				tests[a.node(key)] = true
			}
		case *ast.FuncLit:
			key, alone = f, a.standsAlone(c, f)
			sig, _ = a.typeOf(f).(*types.Signature)
		}
		// A running program cannot tell the functions of one line apart.
		place := a.place(c.Node().Pos())
		switch {
		case sig == nil || sig.Results().Len() == 0:
		case alone && returnsCharts(sig):
			add(place, a.node(key))
		case !is[*types.Basic](sig.Results().At(0).Type()) && !is[*types.Signature](sig.Results().At(0).Type()):
			unsure[place] = true
		}
	}
	for _, u := range initialisers(a.units) {
		if !tests[u] {
			setUp.link(needs, u)
		}
	}
	var models []model
	for _, name := range slices.Sorted(maps.Keys(roots)) {
		if !unsure[name] {
			models = append(models, newModel(name, roots[name]))
		}
	}
	return models
}

func returnsCharts(sig *types.Signature) bool {
	if sig.Results().Len() == 0 {
		return false
	}
	return ofCharts(typeName(sig.Results().At(0).Type()))
}

// standsAlone reports whether the literal at c gets only numbers, booleans and
// strings from the function around it.
func (a *analysis) standsAlone(c cursor, lit *ast.FuncLit) bool {
	for use := range c.Preorder((*ast.Ident)(nil)) {
		if v := a.variable(use); v != nil && !global(v) && !contains(lit, v.Pos()) {
			if t, ok := v.Type().Underlying().(*types.Basic); !ok || t.Kind() == types.UnsafePointer {
				return false
			}
		}
		if name, ok := a.info.Uses[use.Node().(*ast.Ident)].(*types.TypeName); ok {
			if _, generic := name.Type().(*types.TypeParam); generic { // its methods are the maker's choice
				return false
			}
		}
	}
	return true
}
