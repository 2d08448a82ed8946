package assumptions_test

import (
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// closable needs a second search for the rules of its second assertion, which ends at its first
// failure.
func closable() (*vm.Network, error) {
	var closed bool
	c := sc.New("c").Data(&closed)
	s := c.State("s")
	use := func(s *sc.Step) { s.Assert(!closed, "closed") }
	s.On("close").Do(func(s *sc.Step) { s.Choose(2); closed = true })
	s.On("read").Do(use)
	s.On("write").Do(use)
	s.On("reopen").Do(func(*sc.Step) { closed = false })
	s.On("seek").Do(func(s *sc.Step) { use(s); closed = true })
	return sc.Compile(c, sc.Options{})
}

// A searchCounter both steers and observes.
type searchCounter struct{ searches int }

func (*searchCounter) Keep(string, *vm.Violation) bool { return true }
func (t *searchCounter) SearchStarted([]string)        { t.searches++ }

func TestWitnessesAreFoundUnobserved(t *testing.T) {
	listener := &searchCounter{}
	b, err := assumptions.PerAssertion(t.Context(), assumptions.Problem{Model: closable, Search: vm.Options{Listeners: []vm.Listener{listener}}})
	if err != nil || len(b.Assertions) != 2 || listener.searches != 1 {
		t.Errorf("got %+v and error %v after %d observed searches, want two assertions after one", b, err, listener.searches)
	}
}

func TestLearningLosesNoHook(t *testing.T) {
	// As a value, this filter lacks the hook of its pointer.
	_, err := assumptions.Learn(t.Context(), assumptions.Problem{Model: closable, Search: vm.Options{Listeners: []vm.Listener{halfHooked{}}}})
	if err == nil || !strings.Contains(err.Error(), "SearchFinished only as a pointer") {
		t.Errorf("got error %v, want one about the hook", err)
	}
}

type halfHooked struct{}

func (halfHooked) Keep(string, *vm.Violation) bool { return true }
func (*halfHooked) SearchFinished(*vm.Result)      {}
