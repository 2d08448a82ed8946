package functions

// Sender has at most two messages under way. Its sequence numbers start anywhere, and wrap around.
func Sender(first uint64, send, ack func(), ready func() bool) {
	sent, acked := first, first
	for {
		if sent-acked < 2 && ready() {
			send()
			sent++
		} else if acked != sent {
			ack()
			acked++
		}
	}
}

// Receiver has room for two messages, and panics if it gets a third.
func Receiver(first uint64, send, ack func(), listening func() bool) {
	got, done := first, first
	for {
		if listening() {
			send()
			got++
			if got-done > 2 {
				panic("the buffer overflows")
			}
		} else if done != got {
			done++
			ack()
		}
	}
}

// Probing counts credits in place of messages, and may probe the line when it has none left. It
// can do all that Sender can.
func Probing(send, ack, probe func(), ready, worried func() bool) {
	credits := int64(2)
	for {
		if credits > 0 && ready() {
			send()
			credits--
		} else if credits == 0 && worried() {
			probe()
		} else if credits < 2 {
			ack()
			credits++
		}
	}
}

// Cautious waits for each acknowledgement. It is safe, but never has two messages under way.
func Cautious(first uint64, send, ack func(), ready func() bool) {
	sent, acked := first, first
	for {
		if sent == acked && ready() {
			send()
			sent++
		} else if acked != sent {
			ack()
			acked++
		}
	}
}

// Greedy is Sender with a comparison that goes wrong when the numbers wrap around.
func Greedy(first uint64, send, ack func(), ready func() bool) {
	sent, acked := first, first
	for {
		if (sent < acked || sent-acked < 2) && ready() {
			send()
			sent++
		} else if acked != sent {
			ack()
			acked++
		}
	}
}
