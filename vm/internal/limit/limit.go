// Package limit declares the one error for a limit, below all packages that return it.
// Other modules know it as vm.Limit.
package limit

import "fmt"

// An Error says which limit was hit, in the words of the report.
type Error string

func (e Error) Error() string { return string(e) }

// States is the error of a search or graph that needs more than n states.
func States(n int) Error { return Error(fmt.Sprintf("the limit of %d states was reached", n)) }

// Depth is the error of a search that needs a path of more than n steps.
func Depth(n int) Error { return Error(fmt.Sprintf("the depth limit of %d steps was reached", n)) }
