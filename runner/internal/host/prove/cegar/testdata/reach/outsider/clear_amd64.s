TEXT ·clear(SB), 4, $0
	MOVQ $0, reach·written(SB)
	RET
