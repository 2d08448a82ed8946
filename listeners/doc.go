// Package listeners holds the built-in listeners, which follow a search and may steer it.
//
// [Assume], [Require] and [Conform] are for users. Each returns a monitor: a listener whose
// state is part of the search state. Give it to a search in [vm.Options]. The rest of the
// package serves the command's keys. Package [vm] has the interfaces for writing other listeners.
package listeners
