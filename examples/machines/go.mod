// This example is a module of its own, so that Proviso's users do not get the two libraries.
module github.com/proviso-go/proviso/examples/machines

go 1.25.0

require (
	github.com/looplab/fsm v1.0.3
	github.com/proviso-go/proviso v0.0.0
	github.com/qmuntal/stateless v1.7.2
)

require (
	github.com/gofrs/flock v0.13.0 // indirect
	github.com/moby/sys/atomicwriter v0.1.0 // indirect
	github.com/moby/sys/sequential v0.6.0 // indirect
	golang.org/x/mod v0.39.0 // indirect
	golang.org/x/sys v0.47.0 // indirect
	golang.org/x/text v0.40.0 // indirect
	golang.org/x/tools v0.49.0 // indirect
)

replace github.com/proviso-go/proviso => ../..
