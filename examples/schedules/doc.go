// Package schedules has classic mistakes with goroutines, one in each file, as ordinary Go tests:
//
//	proviso test ./examples/schedules
//
// Each test is violated on some schedule, and has a twin whose name ends in Mended, which holds.
// TestStrangers has no mistake, and shows what the search leaves out.
//
// Under go test the mistakes would show now and then, so the files need the build tag proviso, which proviso test sets.
package schedules
