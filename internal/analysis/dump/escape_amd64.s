//go:build !purego

#include "textflag.h"

// REPEAT fills the low half of a register with one byte.
#define REPEAT(c, X) \
	MOVQ $(c*0x0101010101010101), AX; \
	MOVQ AX, X

// func escapeWords(room *escapeRoom, block []byte, shuffles *[256][16]byte) (read, written int)
TEXT ·escapeWords(SB), NOSPLIT, $0-56
	MOVQ room+0(FP), DI
	MOVQ block_base+8(FP), SI
	MOVQ block_len+16(FP), CX
	MOVQ shuffles+32(FP), R8
	REPEAT(0x01, X4)
	REPEAT(0x20, X5)
	REPEAT(0x22, X6) // the quote
	REPEAT(0x5c, X7) // the backslash
	XORL AX, AX      // read
	XORL BX, BX      // written
	ANDQ $-8, CX
	JZ   done

word:
	// With 1 added, only the printable bytes are above 0x20 as signed numbers.
	MOVQ     (SI)(AX*1), X0
	MOVO     X0, X1
	PADDB    X4, X1
	PCMPGTB  X5, X1
	PMOVMSKB X1, DX
	CMPL     DX, $0xff
	JNE      done

	// DX gets a bit for each quote and backslash.
	MOVO     X0, X1
	MOVO     X0, X2
	PCMPEQB  X6, X1
	PCMPEQB  X7, X2
	POR      X2, X1
	PMOVMSKB X1, DX
	MOVBLZX  DX, DX

	POPCNTL    DX, R9
	SHLL       $4, DX
	MOVOU      (R8)(DX*1), X1
	PUNPCKLQDQ X7, X0
	PSHUFB     X1, X0
	MOVOU      X0, (DI)(BX*1)
	LEAQ       8(BX)(R9*1), BX
	ADDQ       $8, AX
	CMPQ       AX, CX
	JB         word

done:
	MOVQ AX, read+40(FP)
	MOVQ BX, written+48(FP)
	RET
