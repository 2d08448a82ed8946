package audit

import "github.com/proviso-go/proviso/vm/figure"

// Figure is for [figure.Of].
func (c *component) Figure(most int) figure.Figure { return figure.Of(c.Component, most) }
