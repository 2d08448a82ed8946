package scxml

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// An Expr is a compiled ECMAScript expression.
type Expr func(Host) Value

func constant(v Value) Expr { return func(Host) Value { return v } }

// maxTokens bounds the length of an expression, and so the depth of a chain of
// operators.
const maxTokens = 10_000

const identifier = `[\p{L}_$][\p{L}\p{Nd}_$]*`

var (
	// tokenPattern takes the longest token as ECMAScript does, even one that is then
	// refused: a--b must not be read as a - -b.
	tokenPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(identifier + `|\d[\w.]*|'[^']*'|"[^"]*"|[=!]==?|\+\+|--|\*\*|&&|\|\||\?\?|<<|>>>?|=>|//|/\*|[-+*/%<>]=|[^\s\p{Zs}]`)
	})
	namePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^` + identifier + `$`)
	})
)

// reserved has the words that cannot name a variable, in ECMAScript or in SCXML.
const reserved = `In _event _sessionid _name _ioprocessors _x undefined NaN Infinity null true false
	break case catch class const continue debugger default delete do else enum export extends finally for
	function if import in instanceof new return super switch this throw try typeof var void while with`

func isVariableName(word string) bool {
	return namePattern().MatchString(word) && !listed(reserved, word)
}

// levels has the binary operators, from the loosest to the tightest.
var levels = [][]string{{"||"}, {"&&"}, {"==", "!=", "===", "!=="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "/", "%"}}

// A parser compiles one attribute, by recursive descent.
type parser struct {
	*Document
	element   *element
	attribute string
	tokens    []string
	depth     int
}

func (d *Document) expression(e *element, attribute string) Expr {
	p := &parser{Document: d, element: e, attribute: attribute, tokens: tokenPattern().FindAllString(e.required(attribute), maxTokens+1)}
	if d.language != "" {
		panic(p.errorf("expressions are read as ECMAScript, but the datamodel is %q", d.language))
	}
	if len(p.tokens) > maxTokens {
		panic(p.errorf("it has more than %d tokens", maxTokens))
	}
	expr := p.conditional()
	if len(p.tokens) > 0 {
		panic(p.unexpected(p.next()))
	}
	return expr
}

func (p *parser) errorf(format string, args ...any) *Error {
	text := []rune(p.element.attributes[p.attribute])
	if len(text) > 60 {
		text = append(text[:57], []rune("...")...)
	}
	return p.element.errorf("%s=%q: %s", p.attribute, string(text), fmt.Sprintf(format, args...))
}

func (p *parser) unexpected(token string) *Error {
	return p.errorf("%.40s is not supported here; an expression has integers, booleans, data, In('id') and operators without side effects", token)
}

func (p *parser) next() string {
	if len(p.tokens) == 0 {
		panic(p.errorf("it ends too soon"))
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *parser) at(tokens ...string) bool {
	return len(p.tokens) > 0 && slices.Contains(tokens, p.tokens[0])
}

func (p *parser) expect(want string) {
	if token := p.next(); token != want {
		panic(p.errorf("%s is expected, and %.40s is found", want, token))
	}
}

// nested parses a part that lies one level deeper.
func (p *parser) nested(part func() Expr) Expr {
	p.depth++
	if p.depth > maxNesting {
		panic(p.errorf("it is nested more than %d deep", maxNesting))
	}
	expr := part()
	p.depth--
	return expr
}

func (p *parser) conditional() Expr {
	cond := p.binary(0)
	if !p.at("?") {
		return cond
	}
	p.next()
	yes := p.nested(p.conditional)
	p.expect(":")
	return choice(cond, yes, p.nested(p.conditional))
}

func choice(cond, yes, no Expr) Expr {
	return func(h Host) Value {
		if cond(h).Truthy() {
			return yes(h)
		}
		return no(h)
	}
}

func (p *parser) binary(level int) Expr {
	if level == len(levels) {
		return p.operand()
	}
	left := p.binary(level + 1)
	for p.at(levels[level]...) {
		operator := p.next()
		left = p.combine(left, operator, p.binary(level+1))
	}
	return left
}

func (p *parser) combine(left Expr, operator string, right Expr) Expr {
	if compare := comparisons[operator]; compare != nil {
		return func(h Host) Value { return boolean(compare(left(h), right(h))) }
	}
	if decisive := operator == "||"; decisive || operator == "&&" {
		return func(h Host) Value {
			if v := left(h); v.Truthy() == decisive {
				return v
			}
			return right(h)
		}
	}
	return func(h Host) Value {
		a, b := left(h), right(h)
		result, problem := arithmetic(a, operator[0], b)
		if problem != "" {
			panic(p.errorf("%v %s %v %s; only integers and booleans can be checked", a, operator, b, problem))
		}
		return result
	}
}

func (p *parser) operand() Expr {
	switch token := p.next(); {
	case token == "!":
		operand := p.nested(p.operand)
		return func(h Host) Value { return boolean(!operand(h).Truthy()) }
	case token == "-" || token == "+":
		return p.combine(constant(integer(0)), token, p.nested(p.operand))
	case token == "(":
		expr := p.nested(p.conditional)
		p.expect(")")
		return expr
	case token == "true" || token == "false":
		return constant(boolean(token == "true"))
	case token == "undefined":
		return constant(undefined)
	case token == "In":
		return p.in()
	case '0' <= token[0] && token[0] <= '9':
		n, err := strconv.ParseInt(token, 10, 64)
		if err != nil || n > maxInteger || token[0] == '0' && token != "0" {
			panic(p.errorf("%.40s is not a decimal integer up to 2^53", token))
		}
		return constant(integer(n))
	case p.scope[token] != nil:
		v := p.scope[token]
		return func(Host) Value { return v.Value }
	case !isVariableName(token) || p.at("(", "."):
		panic(p.unexpected(token))
	case slices.ContainsFunc(p.Variables, func(v *Variable) bool { return v.Name == token }):
		panic(p.errorf("%s is used before it is declared", token))
	default:
		panic(p.errorf("%s is not the id of a <data>", token))
	}
}

func (p *parser) in() Expr {
	p.expect("(")
	token := p.next()
	if len(token) < 2 || token[0] != '\'' && token[0] != '"' || strings.Contains(token, `\`) {
		panic(p.errorf("In takes the id of a state, in quotes"))
	}
	s := p.byID[token[1:len(token)-1]]
	if s == nil || s.isHistory() {
		panic(p.errorf("%s is not the id of a state that can be active", token))
	}
	p.expect(")")
	return func(h Host) Value { return boolean(h.In(s)) }
}
