package statechart

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// This file finds the source of a guard, for pictures.

// A guardSource is the text of a guard, or else where If was called with it.
type guardSource struct {
	text    string
	place   string
	callers callers
}

// callers are the innermost calls of a stack. Those of compiled code get their places only if a picture needs them.
type callers struct {
	places []string
	pcs    [3]uintptr
}

// noteCallers returns the calls that have led to its caller.
func noteCallers() (c callers) {
	if InterpretedStack != nil {
		c.places = userStack()
	} else {
		runtime.Callers(3, c.pcs[:])
	}
	return c
}

func (c callers) list() []string {
	places := c.places
	for _, pc := range c.pcs {
		if pc != 0 {
			places = append(places, frameAt(pc).place)
		}
	}
	return places
}

// guardText returns the source of one of the transition's guards, or "if" where that cannot be found.
func (t *Transition) guardText(i int) string {
	g := t.guardSources[i]
	if g.place == "" {
		return oneLine(g.text)
	}
	// A line may have several calls of If. Unless all are this transition's, nothing tells them apart.
	onLine := func(sources []guardSource) int {
		return len(slices.DeleteFunc(slices.Clone(sources), func(other guardSource) bool { return other.place != g.place }))
	}
	file, calls := callsAt(g.place, "If")
	if len(calls) != 1 && len(calls) != onLine(t.guardSources) {
		return "if"
	}
	call := calls[onLine(t.guardSources[:i])%len(calls)]
	if len(call.Args) != 1 {
		return "if"
	}
	outer := g.callers.list()
	return file.guard(call.Args[0], outer[min(1, len(outer)):])
}

// A sourceFile is a parsed file of the user's.
type sourceFile struct {
	text  []byte
	files *token.FileSet
	tree  *ast.File
	calls map[int][]*ast.CallExpr // by the line of the opening parenthesis, from left to right
}

// sourceFiles holds a *sourceFile for each name. One whose source is not at hand has no calls.
var sourceFiles sync.Map

func parseFile(name string) *sourceFile {
	if known, ok := sourceFiles.Load(name); ok {
		return known.(*sourceFile)
	}
	f := &sourceFile{files: token.NewFileSet(), calls: map[int][]*ast.CallExpr{}}
	var err error
	if f.text, err = os.ReadFile(name); err == nil {
		f.tree, err = parser.ParseFile(f.files, name, f.text, parser.SkipObjectResolution)
	}
	if err == nil {
		for node := range ast.Preorder(f.tree) {
			if call, ok := node.(*ast.CallExpr); ok {
				line := f.files.Position(call.Lparen).Line
				f.calls[line] = append(f.calls[line], call)
			}
		}
	}
	for _, calls := range f.calls {
		slices.SortFunc(calls, func(a, b *ast.CallExpr) int { return int(a.Lparen - b.Lparen) })
	}
	sourceFiles.Store(name, f)
	return f
}

// callsAt returns the calls, at a file and line, of the functions or methods that have a name.
func callsAt(place, name string) (f *sourceFile, calls []*ast.CallExpr) {
	colon := strings.LastIndexByte(place, ':')
	line, _ := strconv.Atoi(place[colon+1:])
	f = parseFile(place[:max(colon, 0)])
	for _, call := range f.calls[line] {
		callee := call.Fun
		if method, ok := callee.(*ast.SelectorExpr); ok {
			callee = method.Sel
		}
		if id, ok := callee.(*ast.Ident); ok && id.Name == name && !call.Ellipsis.IsValid() {
			calls = append(calls, call)
		}
	}
	return f, calls
}

// source returns a node's text on one line. Package go/types could print it, but would add
// a tenth to the time that linking a driver takes.
func (f *sourceFile) source(n ast.Node) string {
	return oneLine(string(f.text[n.Pos()-f.tree.FileStart : n.End()-f.tree.FileStart]))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// guard returns the text for the expression that gives a guard. The outer places are those
// of the calls that have led to the function in which it stands.
func (f *sourceFile) guard(e ast.Expr, outer []string) string {
	if literal, ok := e.(*ast.FuncLit); ok {
		if result := soleResult(literal.Body); result != nil {
			return f.source(result)
		}
		var statements []string
		for _, s := range literal.Body.List {
			statements = append(statements, f.source(s))
		}
		return strings.Join(statements, "; ")
	}
	id, ok := e.(*ast.Ident)
	if !ok {
		return f.source(e)
	}
	switch d := f.definition(id); {
	case d.body != nil && soleResult(d.body) != nil:
		return id.Name + ": " + f.source(soleResult(d.body))
	case d.function != "" && len(outer) > 0:
		if caller, calls := callsAt(outer[0], d.function); len(calls) == 1 && d.index < len(calls[0].Args) {
			return caller.guard(calls[0].Args[d.index], outer[1:])
		}
	}
	return id.Name
}

// soleResult returns what a function returns if it does nothing else, or nil.
func soleResult(body *ast.BlockStmt) ast.Expr {
	if len(body.List) == 1 {
		if r, ok := body.List[0].(*ast.ReturnStmt); ok && len(r.Results) == 1 {
			return r.Results[0]
		}
	}
	return nil
}

// A definition is the body of the function that a name stands for, or else the function
// of which the name is a parameter, and its index.
type definition struct {
	body     *ast.BlockStmt
	function string
	index    int
}

// definition returns the zero value unless just one place can have given the name its meaning.
func (f *sourceFile) definition(id *ast.Ident) definition {
	var local, global []definition
	for _, decl := range f.tree.Decls {
		if decl.Pos() <= id.Pos() && id.Pos() < decl.End() {
			local = definitions(decl, id)
		} else if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.Name == id.Name {
			global = append(global, definition{body: fn.Body})
		}
	}
	if local == nil {
		local = global
	}
	if len(local) != 1 {
		return definition{}
	}
	return local[0]
}

// definitions has an entry for each place in a declaration that declares a name, assigns to it or takes its address.
func definitions(decl ast.Decl, id *ast.Ident) (found []definition) {
	named := func(e ast.Expr) bool {
		other, ok := e.(*ast.Ident)
		return ok && other.Name == id.Name
	}
	names := map[*ast.FuncType]string{}
	assign := func(left, value ast.Expr) {
		var d definition
		if literal, ok := value.(*ast.FuncLit); ok {
			d.body = literal.Body
			if name, ok := left.(*ast.Ident); ok {
				names[literal.Type] = name.Name
			}
		}
		if named(left) {
			found = append(found, d)
		}
	}
	valueOf := func(values []ast.Expr, i int) ast.Expr {
		if i < len(values) {
			return values[i]
		}
		return nil
	}
	for node := range ast.Preorder(decl) {
		switch n := node.(type) {
		case *ast.FuncDecl:
			names[n.Type] = n.Name.Name
		case *ast.AssignStmt:
			for i, left := range n.Lhs {
				assign(left, valueOf(n.Rhs, i))
			}
		case *ast.ValueSpec:
			for i, left := range n.Names {
				assign(left, valueOf(n.Values, i))
			}
		case *ast.RangeStmt:
			assign(n.Key, nil)
			assign(n.Value, nil)
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				assign(n.X, nil)
			}
		case *ast.FuncType:
			index := 0
			for _, field := range n.Params.List {
				for _, name := range field.Names {
					if named(name) {
						found = append(found, definition{function: names[n], index: index})
					}
					index++
				}
			}
		}
	}
	return found
}
