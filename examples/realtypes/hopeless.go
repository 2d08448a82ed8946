package realtypes

import (
	"encoding/xml"
	"io"
	"sync"
)

// No interface can be learned for these types. For each, learn ends with a message that says why.

// WaitGroup adapts a sync.WaitGroup, which is a counter, and whose Wait may block.
type WaitGroup struct{ sync.WaitGroup }

// NewWaitGroup returns a group with the count 0.
func NewWaitGroup() *WaitGroup { return &WaitGroup{} }

// Add hides the method that takes a number. Done and Wait need no adapter.
func (a *WaitGroup) Add() { a.WaitGroup.Add(1) }

// Encoder adapts an xml.Encoder, which keeps a stack of open elements.
type Encoder struct{ e *xml.Encoder }

// NewEncoder returns an encoder whose output is discarded.
func NewEncoder() Encoder { return Encoder{xml.NewEncoder(io.Discard)} }

func (a Encoder) Start() error { return a.e.EncodeToken(xml.StartElement{Name: xml.Name{Local: "a"}}) }
func (a Encoder) End() error   { return a.e.EncodeToken(xml.EndElement{Name: xml.Name{Local: "a"}}) }

// NewMutex returns a mutex. Its Lock may block, and a bad Unlock is a fatal error.
func NewMutex() *sync.Mutex { return new(sync.Mutex) }
