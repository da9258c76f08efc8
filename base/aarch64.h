/* What those who read a stack or a thread's code must know of AArch64. */
#ifndef VS_BASE_AARCH64_H
#define VS_BASE_AARCH64_H

#include <stdint.h>

/* Registers, by their numbers in DWARF. */
enum { VS_CALL_NUMBER_REGISTER = 8, VS_LINK_REGISTER = 30 };
/* A stub of the PLT has the address of its slot in the first, and loads the callee into the second.
 */
enum { VS_IP0 = 16, VS_IP1 = 17 };

/* Instructions, with all operands 0; and for those that have any, the bits that are no operand. */
#define VS_SVC 0xd4000001U
#define VS_BTI_C 0xd503245fU
#define VS_AUTIA1716 0xd503219fU
#define VS_ADRP 0x90000000U
#define VS_ADRP_MASK 0x9f000000U
#define VS_LDR 0xf9400000U
#define VS_LDR_MASK 0xffc00000U
#define VS_ADD 0x91000000U
#define VS_ADD_MASK 0xffc00000U
#define VS_BL 0x94000000U
#define VS_BL_MASK 0xfc000000U
#define VS_BLR 0xd63f0000U
#define VS_BLR_MASK 0xfffffc1fU
#define VS_BR 0xd61f0000U
#define VS_BR_MASK 0xfffffc1fU
#define VS_IS(name, instruction) (((instruction)&VS_##name##_MASK) == VS_##name)

/* The register that an instruction writes, and the first that it reads. */
#define VS_RD(instruction) ((instruction)&31)
#define VS_RN(instruction) ((instruction) >> 5 & 31)

/* A function may sign its return address, in the upper bits, before it saves it. */
static inline uint64_t vs_without_signature(uint64_t address)
{
#ifdef __aarch64__
	/* XPACLRI, which a processor without pointer authentication passes over. */
	__asm__("mov x30, %0\n\thint 7\n\tmov %0, x30" : "+r"(address) : : "x30");
#endif
	return address;
}

#endif
