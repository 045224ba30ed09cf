//go:build !purego

#include "textflag.h"

// func crcShort(b []byte) uint32
TEXT ·crcShort(SB), NOSPLIT, $0-28
	MOVQ b_base+0(FP), SI
	MOVQ b_len+8(FP), CX
	MOVL $-1, AX
	CMPQ CX, $64
	JB   rest

line:
	PREFETCHT0 2048(SI) // the batches to come; this cannot fault
	CRC32Q     (SI), AX
	CRC32Q     8(SI), AX
	CRC32Q     16(SI), AX
	CRC32Q     24(SI), AX
	CRC32Q     32(SI), AX
	CRC32Q     40(SI), AX
	CRC32Q     48(SI), AX
	CRC32Q     56(SI), AX
	ADDQ       $64, SI
	SUBQ       $64, CX
	CMPQ       CX, $64
	JAE        line

rest:
	PREFETCHT0 2048(SI)
	TESTB      $32, CX
	JZ         sixteen
	CRC32Q     (SI), AX
	CRC32Q     8(SI), AX
	CRC32Q     16(SI), AX
	CRC32Q     24(SI), AX
	ADDQ       $32, SI

sixteen:
	TESTB  $16, CX
	JZ     eight
	CRC32Q (SI), AX
	CRC32Q 8(SI), AX
	ADDQ   $16, SI

eight:
	// From here on, compute each step and keep it only if its bit of the length is set: those bits
	// are random, so branches on them would be mispredicted. The last eight bytes, shifted down,
	// hold what is left.
	MOVQ    b_base+0(FP), DI
	ADDQ    b_len+8(FP), DI
	SUBQ    $8, DI
	CMPQ    SI, DI
	CMOVQHI DI, SI
	MOVQ    AX, DX
	CRC32Q  (SI), DX
	TESTB   $8, CX
	CMOVQNE DX, AX

	MOVQ    CX, BX
	MOVQ    (DI), R8
	NEGQ    CX
	SHLQ    $3, CX
	SHRQ    CX, R8
	MOVL    AX, DX
	CRC32L  R8, DX
	MOVQ    R8, DI
	SHRQ    $32, DI
	TESTB   $4, BX
	CMOVLNE DX, AX
	CMOVQNE DI, R8

	MOVL    AX, DX
	CRC32W  R8, DX
	MOVL    R8, DI
	SHRL    $16, DI
	TESTB   $2, BX
	CMOVLNE DX, AX
	CMOVLNE DI, R8

	MOVL    AX, DX
	CRC32B  R8, DX
	TESTB   $1, BX
	CMOVLNE DX, AX

	NOTL AX
	MOVL AX, ret+24(FP)
	RET

// The factors that move a CRC past 256 and 512 bytes: x^(8n-33), modulo the polynomial.
#define PAST_256 $0xb9e02b86
#define PAST_512 $0xdd7e3b0c

// STEP takes a word into the CRC of each third of a block.
#define STEP(at) \
	CRC32Q at(SI), AX;     \
	CRC32Q (at+256)(SI), BX; \
	CRC32Q (at+512)(SI), DX

// func crcBlocks(b []byte) uint32
TEXT ·crcBlocks(SB), NOSPLIT, $0-28
	MOVQ b_base+0(FP), SI
	MOVQ b_len+8(FP), CX
	ADDQ SI, CX
	LEAQ 3072(SI), DI
	MOVL $-1, AX
	MOVL PAST_512, BX
	MOVQ BX, X2
	MOVL PAST_256, BX
	MOVQ BX, X3

block:
	XORL BX, BX
	XORL DX, DX
	LEAQ 256(SI), R8

lines:
	PREFETCHT0 (DI)
	PREFETCHT0 64(DI)
	PREFETCHT0 128(DI)
	STEP(0)
	STEP(8)
	STEP(16)
	STEP(24)
	STEP(32)
	STEP(40)
	STEP(48)
	STEP(56)
	ADDQ       $192, DI
	ADDQ       $64, SI
	CMPQ       SI, R8
	JB         lines

	// Move the first two CRCs to the end of the block, and add the third.
	MOVQ      AX, X0
	MOVQ      BX, X1
	PCLMULQDQ $0, X2, X0
	PCLMULQDQ $0, X3, X1
	PXOR      X1, X0
	MOVQ      X0, BX
	XORL      AX, AX
	CRC32Q    BX, AX
	XORL      DX, AX

	ADDQ $512, SI
	CMPQ SI, CX
	JB   block

	NOTL AX
	MOVL AX, ret+24(FP)
	RET
