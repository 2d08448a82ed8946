package protocol

// A Coder turns values into bytes or back, so that one method describes both directions.
// The usual encodings are out of reach, since they import sync, which imports the harness.
type Coder struct {
	data    []byte
	reading bool
}

// A Message is a value that can be sent.
type Message interface{ Code(*Coder) }

// Encode returns the bytes of a message.
func Encode(m Message) []byte {
	var c Coder
	m.Code(&c)
	return c.data
}

// Decode fills in a message from the bytes that [Encode] gave.
func Decode(data []byte, m Message) { m.Code(&Coder{data: data, reading: true}) }

// Send writes a message with its length.
func Send(write func([]byte) error, m Message) error {
	data := Encode(m)
	n := len(data)
	return write(append([]byte{byte(n), byte(n >> 8), byte(n >> 16), byte(n >> 24)}, data...))
}

// Receive reads what [Send] wrote, with a function that fills its argument or fails.
func Receive(fill func([]byte) error, m Message) error {
	var n [4]byte
	if err := fill(n[:]); err != nil {
		return err
	}
	data := make([]byte, int(n[0])|int(n[1])<<8|int(n[2])<<16|int(n[3])<<24)
	if err := fill(data); err != nil {
		return err
	}
	Decode(data, m)
	return nil
}

// Int codes an integer, seven bits to a byte.
func Int[T ~int | ~int64 | ~uint64 | ~byte](c *Coder, p *T) {
	if !c.reading {
		u := uint64(*p)
		for ; u >= 0x80; u >>= 7 {
			c.data = append(c.data, byte(u)|0x80)
		}
		c.data = append(c.data, byte(u))
		return
	}
	var u uint64
	for shift, more := 0, true; more; shift += 7 {
		u |= uint64(c.data[0]&0x7f) << shift
		more = c.data[0] >= 0x80
		c.data = c.data[1:]
	}
	*p = T(u)
}

// Slice codes a slice with the function for its elements.
func Slice[T any](c *Coder, p *[]T, each func(*Coder, *T)) {
	n := len(*p)
	Int(c, &n)
	if c.reading && n > 0 {
		*p = make([]T, n)
	}
	for i := range n {
		each(c, &(*p)[i])
	}
}

func (c *Coder) bool(p *bool) {
	n := 0
	if *p {
		n = 1
	}
	Int(c, &n)
	*p = n != 0
}

func (c *Coder) string(p *string) {
	b := []byte(*p)
	Slice(c, &b, Int)
	*p = string(b)
}

func optional[T any](c *Coder, p **T, code func(*Coder, *T)) {
	present := *p != nil
	c.bool(&present)
	if !present {
		return
	}
	if c.reading {
		*p = new(T)
	}
	code(c, *p)
}

// Code implements [Message].
func (r *Request) Code(c *Coder) {
	c.string(&r.Test)
	Int(c, &r.World.Epoch)
	Int(c, &r.World.Procs)
	Int(c, &r.World.Horizon)
	Slice(c, &r.Variables, Int)
	Slice(c, &r.Unseen, span)
	c.bool(&r.Once)
	c.bool(&r.Monitored)
	Slice(c, &r.Frontier, Int)
	Int(c, &r.Strategy)
	Int(c, &r.Seed)
	c.bool(&r.Vary)
	Int(c, &r.Runs)
	Int(c, &r.Time)
	Slice(c, &r.Schedule, deviation)
	c.bool(&r.Narrate)
}

// Code implements [Message].
func (r *Reply) Code(c *Coder) {
	optional(c, &r.Question, question)
	Int(c, &r.Schedules)
	c.bool(&r.Exhausted)
	c.bool(&r.Abandoned)
	c.bool(&r.Hopeless)
	c.bool(&r.Late)
	c.bool(&r.Skipped)
	c.bool(&r.Sampled)
	c.bool(&r.Parallel)
	Slice(c, &r.Doubts, doubt)
	Slice(c, &r.Samples, (*Coder).string)
	place(c, &r.Ranged)
	optional(c, &r.Finding, finding)
	c.bool(&r.Spent)
	Slice(c, &r.Frontier, Int)
}

// Code implements [Message].
func (a *Answer) Code(c *Coder) {
	Int(c, &a.State)
	c.string(&a.Violation)
}

func question(c *Coder, q *Question) {
	Int(c, &q.State)
	c.string(&q.Event)
}

func span(c *Coder, s *Span) {
	c.string(&s.File)
	Int(c, &s.From)
	Int(c, &s.To)
	c.string(&s.Reason)
	c.bool(&s.Shared)
	c.bool(&s.Early)
	c.bool(&s.Misleads)
}

func deviation(c *Coder, d *Deviation) {
	Int(c, &d.Process)
	Int(c, &d.Count)
	c.bool(&d.Choice)
	Int(c, &d.Take)
}

func doubt(c *Coder, d *Doubt) {
	c.string(&d.Reason)
	place(c, &d.Place)
}

func place(c *Coder, p *Place) {
	c.string(&p.File)
	Int(c, &p.Line)
	c.string(&p.Function)
}

func finding(c *Coder, f *Finding) {
	c.string(&f.Kind)
	c.string(&f.Message)
	place(c, &f.Place)
	Slice(c, &f.Schedule, deviation)
	Slice(c, &f.Story.Goroutines, goroutine)
	Int(c, &f.Story.Omitted)
	Slice(c, &f.Story.Steps, step)
	Slice(c, &f.Story.Culprits, step)
}

func goroutine(c *Coder, g *Goroutine) {
	c.string(&g.Function)
	Int(c, &g.Parent)
	place(c, &g.Created)
}

func step(c *Coder, s *Step) {
	Int(c, &s.Goroutine)
	c.string(&s.Action)
	place(c, &s.Place)
	place(c, &s.From)
	c.bool(&s.Library)
	Int(c, &s.Time)
	c.bool(&s.Deviates)
	c.bool(&s.Blocks)
	Slice(c, &s.WaitsFor, Int)
}
