// Package lib is code of the user's that knows nothing of Proviso.
package lib

import "time"

var issued int

func Ticket() int {
	issued++
	return issued
}

// A Stack is ordinary code that a chart may keep in its data.
type Stack[T any] struct{ items []T }

func (s *Stack[T]) Push(x T) { s.items = append(s.items, x) }
func (s *Stack[T]) Len() int { return len(s.items) }

// A Lease has a clock that tests can replace.
type Lease struct{ Now func() time.Time }

func NewLease() *Lease         { return &Lease{Now: time.Now} }
func (l *Lease) Expired() bool { return l.Now().Unix() < 0 }
