//go:build go1.27

package outside

import (
	"net/http/httptest"
	"testing"
)

func TestCleanTestServer(t *testing.T) {
	s := httptest.NewTestServer(t, path)
	get(t, s, s.Client())
}
