// Package parts is a sibling of the models.
package parts

type Color uint8

const (
	Red Color = iota
	Green
)

func (c Color) String() string { return []string{"red", "green"}[c] }

type Lamp struct{ Color Color }

func (l *Lamp) Flip() { l.Color ^= 1 }
