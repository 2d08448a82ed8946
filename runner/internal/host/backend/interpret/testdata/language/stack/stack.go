// Package stack is a sibling of the main one.
package stack

import (
	"fmt"
	"iter"
	"slices"
)

var Made int

func init() { Made = 100 }

type Stack[T any] struct{ items []T }

func Of[T any](items ...T) *Stack[T] { Made++; return &Stack[T]{items} }
func (s *Stack[T]) Push(x T)         { s.items = append(s.items, x) }
func (s *Stack[T]) Top() T           { return s.items[len(s.items)-1] }
func (s *Stack[T]) All() iter.Seq[T] { return slices.Values(s.items) }
func (s Stack[T]) String() string    { return fmt.Sprint("stack", s.items) }
