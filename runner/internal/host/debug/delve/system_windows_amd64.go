package delve

// Windows has neither foreground process groups nor signals.

func lendTerminal() func() { return func() {} }

func hasPendingStop(int) bool { return false }
