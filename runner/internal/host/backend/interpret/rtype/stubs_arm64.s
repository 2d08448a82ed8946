#include "textflag.h"
#include "repeat.h"

// R26 holds the closure of a call, and R27 is free. The first move takes two instructions.
#define X1(i) MOVD ·closures+(8*(i))(SB), R26; MOVD (R26), R27; JMP (R27)

TEXT stubs<>(SB), NOSPLIT|NOFRAME, $0-0
	X4096(0)
	X4096(1)

TEXT ·firstStub(SB), NOSPLIT, $0-8
	MOVD $stubs<>(SB), R0
	MOVD R0, ret+0(FP)
	RET
