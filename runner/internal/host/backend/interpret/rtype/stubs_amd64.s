#include "textflag.h"
#include "repeat.h"

// DX holds the closure of a call, and R12 is free.
#define X1(i) PCALIGN $16; MOVQ ·closures+(8*(i))(SB), DX; MOVQ (DX), R12; JMP R12

TEXT stubs<>(SB), NOSPLIT|NOFRAME, $0-0
	X4096(0)
	X4096(1)

TEXT ·firstStub(SB), NOSPLIT, $0-8
	LEAQ stubs<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET
