package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/proviso-go/proviso/vm/heap"
)

// A sliceAnalysis finds how much of a slice the steps of one model can observe, so that the
// state can leave out the rest. The capacity shows when code calls cap, or appends to an array
// that has an alias: after snap = log, whether log = append(log, x) copies decides whether snap
// sees later writes. The elements beyond the length show when a bound exceeds the length.
//
// It is a unification-based alias analysis with a borrow check. Places between which an array
// may pass form a class. A short-lived alias, such as an argument, is a loan, and harmless
// unless the array grows meanwhile. Any use that is not understood counts as a lasting alias.
type sliceAnalysis struct {
	*sideEffects
	least  heap.Detail
	owners map[holder][]typedClass
	all    []*aliasClass
	loans  []loan
	events []event

	borrowers map[*types.Var]bool // the variables that may have an array on loan
	hasBuffer bool                // the model names a library type that hides a slice
}

// A holder is a kind of place that keeps a slice: a *types.Var, the name of a field, or one of these.
type holder any

const (
	anyElement = "[]" // of a slice, array or map
	anyTarget  = "*"  // of a pointer, which may be any place but a private variable
)

// An aliasClass is the set of places between which an array may pass.
type aliasClass struct {
	parent *aliasClass
	traits trait
}

type typedClass struct {
	elem types.Type
	*aliasClass
}

type trait uint8

const (
	restored trait = 1 << iota // its arrays may come from an earlier step
	shared                     // two of its places may refer to one array
	grown                      // appended to
	measured                   // passed to cap
	extended                   // sliced beyond the length
	buffered                   // it has the array of a library's buffer
)

// A loan is a second reference to an array, which lasts while some code runs.
type loan struct {
	*aliasClass
	provenance
	span []ast.Node
	// moves says that the lender is overwritten at the end, as in q = push(q, x). Growth
	// is then harmless, unless the code also reads a lasting place of the class.
	moves bool
}

// An event is something that happens to an array of a class, and may invalidate a loan.
type event struct {
	*aliasClass
	provenance
	pos    token.Pos
	change bool // it grows, or moves to another place; or else it is only read
}

// A provenance is what is known of the place that a slice is read from.
type provenance struct {
	lasting  bool       // it outlives the call: it is no part of a private variable
	variable *types.Var // if it is one that is private
}

// disjoint reports whether one is a lasting place, and the other a variable that has its array to itself.
func (s *sliceAnalysis) disjoint(x, y provenance) bool {
	return x.lasting && y.variable != nil && !s.borrowers[y.variable]
}

// sliceDetail returns the least detail with which the search of a model is exact.
func (a *analysis) sliceDetail(m model) heap.Detail {
	s := &sliceAnalysis{sideEffects: a.newSideEffects(m.steps), least: heap.Elements, owners: map[holder][]typedClass{}, borrowers: map[*types.Var]bool{}}
	for _, u := range m.all {
		s.noteLibraryTypes(u)
	}
	if s.hasBuffer && slices.ContainsFunc(m.objects(), callsBuffer) {
		s.require(heap.Buffers)
	}
	s.noteTypeArguments(m)
	s.noteUnknownCallers(m)
	for _, u := range m.steps {
		for _, c := range u.code {
			s.noteLibraryUse(c)
			s.noteFlow(c)
		}
	}
	for _, l := range s.loans {
		if t := l.root().traits; t&shared == 0 && t&(grown|buffered) != 0 && s.invalidated(l) {
			l.mark(shared)
		}
	}
	for _, f := range s.all {
		switch t := f.root().traits; {
		case t&restored == 0:
		case t&buffered != 0 && t&(shared|measured|extended) != 0:
			s.require(heap.Buffers)
		case t&extended != 0:
			s.require(heap.Tail)
		case t&measured != 0, t&shared != 0 && t&grown != 0:
			s.require(heap.Capacity)
		}
	}
	return s.least
}

func (s *sliceAnalysis) require(detail heap.Detail) { s.least = max(s.least, detail) }

// invalidated reports whether an array may grow or move while it is lent.
func (s *sliceAnalysis) invalidated(l loan) bool {
	code := s.during(l.span...)
	var changed, read bool
	for _, e := range s.events {
		if e.root() == l.root() && !s.disjoint(e.provenance, l.provenance) && !s.disjoint(l.provenance, e.provenance) &&
			slices.ContainsFunc(code, func(n ast.Node) bool { return contains(n, e.pos) }) {
			changed = changed || e.change
			read = read || !e.change
		}
	}
	return changed && (read || !l.moves)
}

func (s *sliceAnalysis) newClass(traits trait) *aliasClass {
	f := &aliasClass{traits: traits}
	s.all = append(s.all, f)
	return f
}

func (f *aliasClass) root() *aliasClass {
	for f.parent != nil {
		f = f.parent
	}
	return f
}

func (f *aliasClass) mark(t trait) { f.root().traits |= t }

func (f *aliasClass) join(g *aliasClass) {
	if f, g = f.root(), g.root(); f != g {
		g.parent = f
		f.traits = f.traits | g.traits
	}
}

// classOf returns the class of the slices of an element type that a holder keeps.
func (s *sliceAnalysis) classOf(h holder, elem types.Type) *aliasClass {
	for _, known := range s.owners[h] {
		if types.Identical(known.elem, elem) {
			return known.aliasClass
		}
	}
	f := s.newClass(restored)
	// Growing a slice of slices copies them, however new it is.
	if s.private(h) && !carriesSlices(elem) {
		f.traits = 0
	}
	for other, list := range s.owners {
		for _, known := range list {
			if s.mayCoincide(h, other) && alike(known.elem, elem) {
				known.join(f)
			}
		}
	}
	s.owners[h] = append(s.owners[h], typedClass{elem, f})
	return f
}

// held returns the classes of a value of type t in a holder: its own if it is a slice,
// and those of its parts if it is a struct or an array.
func (s *sliceAnalysis) held(h holder, t types.Type) (classes []*aliasClass) {
	if hidesSlice(t) {
		return []*aliasClass{s.newClass(restored | shared | buffered)} // a copy has the same array
	}
	switch t := under(t).(type) {
	case *types.Slice:
		return []*aliasClass{s.classOf(h, t.Elem())}
	case *types.Array:
		return s.held(anyElement, t.Elem())
	case *types.Struct:
		for f := range t.Fields() {
			classes = append(classes, s.held(f.Name(), f.Type())...)
		}
	}
	return classes
}

// carriesSlices reports whether a copy of a t is a copy of some slice.
func carriesSlices(t types.Type) bool {
	return inside(t, is[*types.Slice])
}

// inside reports whether t, or a field or array element of it, passes the test.
func inside(t types.Type, test func(types.Type) bool) bool {
	switch u := under(t).(type) {
	case *types.Array:
		return test(t) || inside(u.Elem(), test)
	case *types.Struct:
		return test(t) || slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return inside(f.Type(), test) })
	}
	return test(t)
}

// alike reports whether two types may be the same once their type parameters are known.
func alike(x, y types.Type) bool {
	generic := func(t types.Type) bool { _, ok := t.(*types.TypeParam); return ok }
	return types.IdenticalIgnoreTags(x.Underlying(), y.Underlying()) || mentionsType(x, generic) || mentionsType(y, generic)
}

// mentionsType reports whether t, or a type that is named in writing it, passes the test.
func mentionsType(t types.Type, test func(types.Type) bool) bool {
	t = types.Unalias(t)
	list := slices.Collect(parts(t))
	if named, ok := t.(*types.Named); ok {
		list = slices.Collect(named.TypeArgs().Types())
	}
	return test(t) || slices.ContainsFunc(list, func(part types.Type) bool { return mentionsType(part, test) })
}

// noteTypeArguments deals with generic code, which may copy a slice without knowing that it is one.
func (s *sliceAnalysis) noteTypeArguments(m model) {
	for id, instance := range s.info.Instances {
		obj := s.info.Uses[id]
		if obj == nil || s.local[obj.Pkg()] == nil || !slices.ContainsFunc(m.all, func(u *unit) bool { return u == s.nodes[obj] }) {
			continue
		}
		for arg := range instance.TypeArgs.Types() {
			share(s.held(anyTarget, arg))
		}
	}
}

// noteUnknownCallers lends to each function with callers that are not known whatever it takes.
func (s *sliceAnalysis) noteUnknownCallers(m model) {
	values := map[*unit]bool{}
	for _, u := range m.all {
		for _, l := range u.edges {
			values[l.to] = values[l.to] || l.kind&(makes|hooks) != 0
		}
	}
	for key, u := range s.nodes {
		if len(u.code) == 0 || !slices.Contains(m.steps, u) {
			continue
		}
		var taken []*types.Var
		switch f := key.(type) {
		case *ast.FuncLit:
			if _, ok := s.callers(u.code[0].Parent()); !ok {
				taken = slices.Collect(s.typeOf(f).(*types.Signature).Params().Variables())
			}
		case *types.Func:
			if values[u] {
				taken = slices.Collect(f.Signature().Params().Variables())
			}
			if recv := f.Signature().Recv(); recv != nil {
				taken = append(taken, recv)
			}
		}
		for _, v := range taken {
			s.bind(s.held(anyTarget, v.Type()), v, loan{span: []ast.Node{u.code[0].Node()}})
		}
	}
}

func share(classes []*aliasClass) {
	for _, f := range classes {
		f.mark(shared)
	}
}

func (s *sliceAnalysis) lend(classes []*aliasClass, l loan) {
	for _, l.aliasClass = range classes {
		s.loans = append(s.loans, l)
	}
}

func (s *sliceAnalysis) record(classes []*aliasClass, e event) {
	for _, e.aliasClass = range classes {
		s.events = append(s.events, e)
	}
}
