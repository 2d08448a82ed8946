#include "textflag.h"

TEXT ·Increment(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
	INCQ (AX)
	RET
