package orders

import (
	"testing"

	"example.com/table"
)

func TestAssertionOrderOfADependency(t *testing.T) {
	if table.Names[0] != "a" {
		t.Error(table.Names)
	}
}

func TestHoldsAnyOrderOfADependency(t *testing.T) {
	if len(table.Names) != 3 {
		t.Error(table.Names)
	}
}
