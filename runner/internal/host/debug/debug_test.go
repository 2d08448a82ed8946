package debug

import "testing"

func TestLoopback(t *testing.T) {
	for given, want := range map[string]string{
		"2345": "127.0.0.1:2345", ":0": "127.0.0.1:0", "localhost:1": "127.0.0.1:1", "[::1]:1": "[::1]:1",
		"0.0.0.0:1": "", "[::]:1": "", "name:1": "",
	} {
		if got, err := loopback(given); got != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %q, %v, want %q", given, got, err, want)
		}
	}
}
