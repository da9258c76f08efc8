/* What those who read a stack or a thread's code must know of AArch64. */
#ifndef VS_BASE_AARCH64_H
#define VS_BASE_AARCH64_H

#include <stdint.h>

/* Registers, by their numbers in DWARF. */
enum { VS_CALL_NUMBER_REGISTER = 8, VS_LINK_REGISTER = 30 };

/* The instruction of a system call. */
#define VS_SVC 0xd4000001U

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
