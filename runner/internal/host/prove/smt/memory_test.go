package smt_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt/smttest"
	"github.com/proviso-go/proviso/vm"
)

func TestMemoryLimit(t *testing.T) {
	s, x := smttest.Solver(t), smt.Var("x", 64, false)
	query := smt.Eq(smt.Offset(x, 7), smt.Const(64, 49))
	s.Memory = func() int64 { return 0 }
	if _, err := s.Solve(query); !errors.As(err, new(vm.Limit)) || !strings.Contains(err.Error(), "search.max_memory") {
		t.Errorf("with no memory: %v", err)
	}
	s.Memory = func() int64 { return 1 << 60 }
	if m, err := s.Solve(query); err != nil || !m.Holds(query) {
		t.Errorf("with enough: %v, %v", m, err)
	}
}
