package fsp

// unchecked reads a declaration that Proviso parses but does not check, such as a menu, and
// reports whether one was next.
func (p *parser) unchecked() bool {
	var rest func()
	switch p.token.text {
	case "menu":
		rest = func() { p.expect("="); p.labels() }
	case "import":
		rest = func() { p.expect("="); p.filename() }
	case "animation":
		rest = p.animation
	default:
		return false
	}
	keyword := p.next()
	name := p.name("the " + keyword.text)
	rest()
	p.spec.notes.add(p.sources, keyword.at, func() string { return keyword.text + " " + name.text + " is not checked" })
	if keyword.text == "import" {
		p.spec.imports = append(p.spec.imports, name)
	}
	return true
}

func (p *parser) filename() {
	if p.token.kind != quoted {
		p.unexpected("a file's name in double quotes")
	}
	p.next()
}

func (p *parser) animation() {
	p.expect("=")
	p.filename()
	if p.accept("target") {
		p.name("a composite")
	}
	if p.token.text == "compose" && p.peek().text == "{" {
		p.next()
		p.next()
		p.list("||", "}", func() {
			p.name("an animation")
			if p.accept("/") {
				p.relabeling()
			}
		})
	}
	for p.accept("actions") || p.accept("controls") {
		p.relabeling()
	}
}
