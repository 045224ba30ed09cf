//go:build !purego

#include "textflag.h"

// MASKED takes a word of the head into its CRC, with zeros for the bytes that are not the head's.
#define MASKED(at) \
	MOVQ   at(DI), DX; \
	ANDQ   at(SI), DX; \
	CRC32Q DX, BX

// func crcShort(b []byte) uint32
//
// The head is what does not fill a line of 64 bytes. It is padded to one, has a CRC of its own, and
// is then moved to its place: branches on a length that differs in each batch would be mispredicted.
TEXT ·crcShort(SB), NOSPLIT, $0-28
	MOVQ b_base+0(FP), SI
	MOVQ b_len+8(FP), CX
	LEAQ ·crcFactors(SB), DI
	MOVL -256(DI)(CX*4), X1
	LEAQ (SI)(CX*1), R8
	ANDL $63, CX
	LEAQ headMask<>+64(SB), DI
	SUBQ CX, DI

	MOVL       $-1, BX
	PREFETCHT0 2048(SI) // the batches to come; this cannot fault
	MASKED(0)
	MASKED(8)
	MASKED(16)
	MASKED(24)
	MASKED(32)
	MASKED(40)
	MASKED(48)
	MASKED(56)
	MOVQ       BX, X0
	PCLMULQDQ  $0, X1, X0
	MOVQ       X0, DX
	XORL       BX, BX
	CRC32Q     DX, BX

	ADDQ CX, SI
	XORL AX, AX

line:
	PREFETCHT0 2048(SI)
	CRC32Q     (SI), AX
	CRC32Q     8(SI), AX
	CRC32Q     16(SI), AX
	CRC32Q     24(SI), AX
	CRC32Q     32(SI), AX
	CRC32Q     40(SI), AX
	CRC32Q     48(SI), AX
	CRC32Q     56(SI), AX
	ADDQ       $64, SI
	CMPQ       SI, R8
	JB         line

	PREFETCHT0 2048(SI)
	XORL       BX, AX
	NOTL       AX
	MOVL       AX, ret+24(FP)
	RET

// headMask is 64 bytes of ones and 64 of zeros.
DATA  headMask<>+0(SB)/8, $-1
DATA  headMask<>+8(SB)/8, $-1
DATA  headMask<>+16(SB)/8, $-1
DATA  headMask<>+24(SB)/8, $-1
DATA  headMask<>+32(SB)/8, $-1
DATA  headMask<>+40(SB)/8, $-1
DATA  headMask<>+48(SB)/8, $-1
DATA  headMask<>+56(SB)/8, $-1
GLOBL headMask<>(SB), RODATA|NOPTR, $128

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
