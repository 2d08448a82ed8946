// Package timer has the standard library start a goroutine.
package timer

import "time"

var n int

func init() { time.AfterFunc(time.Hour, func() { n = 0 }) }

func OpenTimer() { n = 1; _ = 1 / n }
